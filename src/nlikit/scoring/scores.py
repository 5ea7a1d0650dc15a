"""Scores with their uncertainty: on one test set, and as a scorecard of several with the paper's averages."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nlikit.data.evalset import ADVERSARIAL, GENERALISATION, INDEPENDENT, STRESS, EvalSet, resolve_names
from nlikit.data.labels import CLASSES, UNREADABLE
from nlikit.errors import InputError, choose
from nlikit.scoring.metrics import METRICS, is_correct
from nlikit.scoring.predictions import two_way_label
from nlikit.scoring.statistics import (
    Influence,
    Interval,
    clustered_wilson,
    standard_error,
    student,
    weighted_sum,
    wilson_interval,
)


@dataclass(frozen=True, eq=False)
class Estimate:
    """`score` is the median of `seeds`, on the paper's scale of 0 to 100, and `ci` its 95% interval."""

    score: float
    ci: tuple[float, float]
    seeds: tuple[float, ...]
    measurement: Influence = field(repr=False)

    @classmethod
    def of(cls, score: float, measurement: Influence, lowest: float = 0) -> "Estimate":
        """The interval lies around the seeds' mean."""
        low, high = student(measurement.seeds.mean(), *standard_error([measurement]))[0]
        ci = (max(min(low, score), lowest), min(max(high, score), 100))
        return cls(score, ci, tuple(measurement.seeds.tolist()), measurement)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """Its score is the mean of medians, as in the paper, and so need not be the median of its seeds."""
    measurement = weighted_sum((1 / len(estimates), estimate.measurement) for estimate in estimates)
    score = float(np.mean([estimate.score for estimate in estimates]))
    return Estimate.of(score, measurement, lowest=min(0, *(estimate.ci[0] for estimate in estimates)))


def rate(hits: np.ndarray, premises: np.ndarray) -> Estimate:
    """The percentage of rows that are `hits`."""
    score = 100 * float(hits.mean())
    measurement = Influence.of_rows(np.array([score]), premises, (100 * hits[:, None] - score) / len(hits))
    return Estimate(score, _wilson(score, len(hits), measurement), (score,), measurement)


@dataclass(frozen=True, eq=False)
class Scored:
    """A test set, and a table of predictions for it from each seed."""

    test_set: EvalSet
    predictions: Sequence[pd.DataFrame]

    def __post_init__(self) -> None:
        for table in self.predictions:
            merged, said = two_way_label(table), set(table.prediction.unique())
            within = [label for label in said - {merged} if merged and is_correct([label], [merged])[0]]
            if within and merged not in set(self.test_set.rows.label.unique()):
                raise InputError(
                    f"The predictions for {self.test_set.name} have both {merged} and {min(within)}. "
                    "Answer with three labels throughout, or with two."
                )

    @cached_property
    def right(self) -> np.ndarray:
        """(seeds, rows)"""
        return np.array(
            [is_correct(table.prediction, self.test_set.rows.label) for table in self.predictions]
        )

    @cached_property
    def estimate(self) -> Estimate:
        rows, metric = self.test_set.rows, METRICS[self.test_set.metric]
        tallies = [metric.tally(table, rows.label) for table in self.predictions]
        seeds = np.array([metric.score(tally.sum(axis=0)) for tally in tallies])
        influence = np.column_stack([metric.influence(tally) for tally in tallies])
        measurement = Influence.of_rows(seeds, self.test_set.premises, influence)
        if self.test_set.metric != "accuracy":
            return Estimate.of(float(np.median(seeds)), measurement, lowest=-100)
        found = Estimate.of(float(np.median(seeds)), measurement)
        # Wilson's interval holds near 0 and 100, so one model has it, and several have none narrower.
        low, high = _wilson(found.score, len(rows), measurement)
        several = (min(low, found.ci[0]), max(high, found.ci[1]))
        return replace(found, ci=several if len(seeds) > 1 else (low, high))

    @property
    def majority(self) -> float:
        """The accuracy of the best constant answer among the labels that these predictions could give."""
        gold, merged = self.test_set.rows.label, two_way_label(self.predictions[0])
        answers = [merged, merged.removeprefix("non-")] if merged else CLASSES
        return 100 * max(is_correct([answer] * len(gold), gold).mean() for answer in answers)

    def part(self, positions: np.ndarray, one_label: bool = False) -> "Scored":
        # Within one gold label a correlation is undefined, so such a part is scored by accuracy.
        name = f"{self.test_set.name} by label" if one_label else self.test_set.name
        part = replace(self.test_set, name=name, rows=self.test_set.rows.iloc[positions])
        return Scored(part, [table.iloc[positions] for table in self.predictions])

    def relabelled(self, labels: pd.Series) -> "Scored":
        return replace(self, test_set=replace(self.test_set, rows=self.test_set.rows.assign(label=labels)))

    def breakdown(self, *by: str) -> pd.DataFrame:
        """`n`, `score` and its interval for each value of the set's own categories, or of `label`."""
        columns = [choose("category", column, ["label", *self.test_set.categories]) for column in by]
        tags = self.test_set.rows[columns].reset_index(drop=True)
        # A row of DIAG may be in several categories. A user's category is whatever the cell says.
        for column in columns if self.test_set.name == "DIAG" and self.test_set.in_benchmark else ():
            tags = tags.assign(**{column: tags[column].str.split(";")}).explode(column)
        tags = tags[tags[columns].ne("").all(axis=1)]
        estimates = {
            key: (len(part), self.part(part.index.to_numpy(), one_label="label" in columns).estimate)
            for key, part in tags.groupby(columns)
        }
        records = [(size, found.score, *found.ci) for size, found in estimates.values()]
        index = pd.DataFrame(list(estimates), columns=columns).set_index(columns).index
        return pd.DataFrame(records, index, ["n", "score", "low", "high"])

    def warnings(self) -> list[str]:
        """What suggests a broken model or a wrong label order. `{}` stands for the set's name."""
        runs = len(self.predictions)
        known = self.test_set.in_benchmark and self.test_set.name in _BUILT_TO_DEFEAT
        built_to_defeat = known or self.test_set.derived_from
        varied = len(self.test_set.rows) >= 20 and self.test_set.rows.label.nunique() > 1
        found: Counter[str] = Counter()
        for table, right in zip(self.predictions, self.right, strict=True):
            if varied and table.prediction.nunique() == 1:
                found[f"predicts {table.prediction.iloc[0]} for every row of {{}}"] += 1
            elif self._lacks_contradictions(table):
                fault = (
                    "answers contradiction, which counts as wrong on {} since no pair there has that label"
                )
                found[f"{fault} (`--two-way` counts it as not entailed)"] += 1
            elif not built_to_defeat and self._below_chance(int(right.sum())):
                found["is far below chance on {}, as it would be with its labels in the wrong order"] += 1
        if runs == 1:
            return [f"The model {fault}." for fault in found]
        return [f"The model {fault}, in {count} of {runs} runs." for fault, count in found.items()]

    def _lacks_contradictions(self, predictions: pd.DataFrame) -> bool:
        """Whether its `neutral` may stand for all that is not entailed, and that costs over 5 points."""
        gold = self.test_set.rows.label
        lost = gold.eq("neutral").to_numpy() & predictions.prediction.eq("contradiction").to_numpy()
        return set(gold.unique()) == {"entailment", "neutral"} and lost.mean() > 0.05

    def _below_chance(self, right: int) -> bool:
        gold = self.test_set.rows.label
        chance = 100 * np.mean([is_correct([label] * len(gold), gold).mean() for label in CLASSES])
        return wilson_interval(right, len(gold))[1] < 0.75 * chance


def _wilson(score: float, rows: int, measurement: Influence) -> Interval:
    variance = (measurement.mean().influence ** 2).sum()
    return clustered_wilson(score, rows, len(measurement.premises), variance)


# Their rows were chosen because models get them wrong, so a sound model may fall below chance.
_BUILT_TO_DEFEAT = ("ANLI", "PI-CD", "PI-SP", "IS-CS", "LI-LI")


AVERAGES = {
    "ST": STRESS,
    "adversarial": ("ST", *(name for name in ADVERSARIAL if name not in STRESS)),
    "generalisation": GENERALISATION,
    "independent": INDEPENDENT,
}


class TrainedRun(NamedTuple):
    """What is known of a training run behind a scorecard."""

    key: str
    learnt: bool
    seconds: float | None = None


class Scorecard:
    """`card["IS-SD"]` or `card["adversarial"]` is an `Estimate`. An average needs all of its sets.

    Cards that are `paired` have the same seeds in the same order, as the methods of a study have. `absent`
    says why other sets were not scored. `answered` has the `sets`, and also those without labels.
    """

    def __init__(
        self,
        scored: Iterable[Scored],
        paired: bool = False,
        absent: Mapping[str, str] | None = None,
        runs: Sequence[TrainedRun] = (),
    ) -> None:
        self.runs = runs
        scored, self.paired, self.absent = list(scored), paired, dict(absent or {})
        self.two_way = next(filter(None, map(_merging, scored)), None)
        self.left_out = [part.test_set.name for part in scored if _inexpressible(part)]
        self.answered = {
            part.test_set.name: part for part in scored if part.test_set.name not in self.left_out
        }
        self.sets = {name: part for name, part in self.answered.items() if part.test_set.labelled}

    @property
    def learnt(self) -> bool:
        return all(run.learnt for run in self.runs)

    def __contains__(self, name: str) -> bool:
        return name in self.sets or (name in AVERAGES and all(part in self for part in AVERAGES[name]))

    def __getitem__(self, name: str) -> Estimate:
        if name in self.sets:
            return self.sets[name].estimate
        if name not in self:
            return self[self.named([name])[0]]
        return mean_of([self[part] for part in AVERAGES[name]])

    def named(self, names: Sequence[str]) -> list[str]:
        """Its sets and averages, from their codes or their common names."""
        return resolve_names(names, [*self.sets, *self.averages])

    def behind(self, name: str) -> list[Scored]:
        """The set `name`, or the sets that the average `name` is made of."""
        if name in self.sets:
            return [self.sets[name]]
        return [scored for part in AVERAGES.get(name, ()) for scored in self.behind(part)]

    def has_benchmark(self, name: str) -> bool:
        """Whether it has the paper's set or average `name`, and not just a user's set that is called so."""
        if name in self.sets:
            return self.sets[name].test_set.in_benchmark
        return name in AVERAGES and all(map(self.has_benchmark, AVERAGES[name]))

    @property
    def seeds(self) -> int:
        return max((len(part.predictions) for part in self.sets.values()), default=0)

    @property
    def averages(self) -> list[str]:
        return [name for name in AVERAGES if name in self and name not in self.sets]

    @property
    def fast(self) -> dict[str, Any] | None:
        """Under `--fast`: the first pass's number format, and how many pairs were scored again."""
        formats = [part.predictions[0].get("fast") for part in self.answered.values()]
        if not formats or any(column is None for column in formats):
            return None
        counts = pd.concat(formats).value_counts()
        return {
            "format": next(iter(counts.index.difference(["float32"])), "float32"),
            "pairs": int(counts.sum()),
            "scored_again": int(counts.get("float32", 0)),
        }

    def notes(self) -> list[str]:
        """What a reader must know before trusting the scores."""
        notes = []
        if failed := sum(not run.learnt for run in self.runs):
            notes.append(f"Of the {len(self.runs)} runs behind these scores, {failed} did not learn.")
        if self.two_way:
            notes.append(f"These predictions are two-way: {self.two_way} is right for either of its classes.")
        if self.left_out:
            notes.append(f"Left out, since a two-way model cannot answer them: {', '.join(self.left_out)}.")
        for reason in dict.fromkeys(self.absent.values()):
            names = ", ".join(name for name, why in self.absent.items() if why == reason)
            notes.append(f"Left out: {names}, because {reason.rstrip('.')}.")
        if cut := {name: count for name, part in self.answered.items() if (count := _truncated(part))}:
            counts = ", ".join(f"{count:,} in {name}" for name, count in cut.items())
            notes.append(f"Pairs were truncated to fit the model: {counts}.")
        if fast := self.fast:
            again = f"--fast scored {fast['scored_again']:,} of {fast['pairs']:,} pairs again in float32."
            rest = f" The others' probabilities are from {fast['format']}, and only approximate."
            notes.append(again + rest if fast["scored_again"] < fast["pairs"] else again)
        notes += filter(None, map(_unreadable, self.answered.values()))
        return notes + self._warnings()

    def _warnings(self) -> list[str]:
        """One sentence for each fault, with all the sets that show it."""
        sets: dict[str, list[str]] = {}
        for name, part in self.sets.items():
            for note in part.warnings():
                sets.setdefault(note, []).append(name)
        return [note.format(", ".join(names)) for note, names in sets.items()]

    def to_json(self) -> dict[str, Any]:
        return {
            "sets": {name: self._summary(name) for name in self.answered},
            "averages": dict.fromkeys(["ST", "adversarial", "generalisation"])
            | {name: self[name].score for name in self.averages},
            "average_ci": {name: list(self[name].ci) for name in self.averages},
            "two_way": self.two_way is not None,
            "left_out": [*self.left_out, *self.absent],
            "why_left_out": dict.fromkeys(self.left_out, "a two-way model cannot answer it") | self.absent,
            "notes": self.notes(),
            **({"fast": self.fast} if self.fast else {}),
        }

    def _summary(self, name: str) -> dict[str, Any]:
        scored, estimate = self.answered[name], self[name] if name in self.sets else None
        return {
            "n": len(scored.test_set.rows),
            "metric": scored.test_set.metric,
            "score": estimate and estimate.score,
            "ci": estimate and list(estimate.ci),
            "origin": scored.test_set.origin,
            "total": scored.test_set.total,
            "truncated": _truncated(scored),
            "unreadable": int(scored.predictions[0].prediction.eq(UNREADABLE).sum()),
            "breakdowns": {by[0]: _records(scored.breakdown(*by)) for by in groupings(scored) if estimate},
        }


def groupings(scored: Scored) -> list[tuple[str, ...]]:
    """The breakdowns that a set is read by. HANS's heuristics mean little without the label."""
    categories = scored.test_set.categories
    return [("label",), *((name, "label") if name == "heuristic" else (name,) for name in categories)]


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    names = [f"category_{name}" if name in table else name for name in table.index.names]
    return table.rename_axis(names).reset_index().to_dict("records")


def _truncated(scored: Scored) -> int:
    return int(scored.predictions[0].get("truncated", pd.Series()).sum())


def _unreadable(scored: Scored) -> str | None:
    table = scored.predictions[0]
    if not len(places := np.flatnonzero(table.prediction == UNREADABLE)):
        return None
    shown = ", ".join(
        f"row {scored.test_set.rows.index[at] + 1} has {table.answer.iloc[at][:60]}" for at in places[:3]
    )
    count = f"{len(places):,} of the answers"
    return f"In {scored.test_set.name}, {count} could not be read, and count as wrong: {shown}."


def _merging(scored: Scored) -> str | None:
    """The model's two-way label, unless that is just how it spelt its answers to a two-way set."""
    merged = two_way_label(scored.predictions[0])
    return (
        merged
        if merged in scored.predictions[0] or merged not in set(scored.test_set.rows.label.unique())
        else None
    )


def _inexpressible(scored: Scored) -> bool:
    """Whether the set's two-way label cuts across the model's, so that most answers would count as right."""
    merged = two_way_label(scored.predictions[0])
    asked = {"non-entailment", "non-contradiction"} & set(scored.test_set.rows.label.unique())
    if scored.test_set.derived_from and scored.test_set.name.endswith(":swap"):
        asked = {"non-contradiction"}  # with or without labels
    return merged is not None and bool(asked) and merged not in asked
