"""A score with its uncertainty, for one model or for the seeds of one method."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nlikit.data.evalset import EvalSet
from nlikit.data.labels import CLASSES
from nlikit.errors import InputError, choose
from nlikit.scoring.metrics import METRICS, is_correct
from nlikit.scoring.predictions import two_way_label
from nlikit.scoring.statistics import Interval, clustered_wilson, student, wilson_interval
from nlikit.scoring.uncertainty import Measurement, standard_error, weighted_sum


@dataclass(frozen=True, eq=False)
class Estimate:
    """`score` is the median of `seeds`, on the paper's scale of 0 to 100, and `ci` its 95% interval."""

    score: float
    ci: tuple[float, float]
    seeds: tuple[float, ...]
    measurement: Measurement = field(repr=False)

    @classmethod
    def of(cls, score: float, measurement: Measurement, lowest: float = 0) -> "Estimate":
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
    measurement = Measurement.of_rows(np.array([score]), premises, (100 * hits[:, None] - score) / len(hits))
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
        measurement = Measurement.of_rows(seeds, self.test_set.premises, influence)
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

    def oddities(self) -> list[str]:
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
        return [
            f"The model {fault}{f', in {count} of {runs} runs' * (runs > 1)}."
            for fault, count in found.items()
        ]

    def _lacks_contradictions(self, predictions: pd.DataFrame) -> bool:
        """Whether its `neutral` may stand for all that is not entailed, and that costs over 5 points."""
        gold = self.test_set.rows.label
        lost = gold.eq("neutral").to_numpy() & predictions.prediction.eq("contradiction").to_numpy()
        return set(gold.unique()) == {"entailment", "neutral"} and lost.mean() > 0.05

    def _below_chance(self, right: int) -> bool:
        gold = self.test_set.rows.label
        chance = 100 * np.mean([is_correct([label] * len(gold), gold).mean() for label in CLASSES])
        return wilson_interval(right, len(gold))[1] < 0.75 * chance


def _wilson(score: float, rows: int, measurement: Measurement) -> Interval:
    variance = (measurement.mean().influence ** 2).sum()
    return clustered_wilson(score, rows, len(measurement.premises), variance)


# Their rows were chosen because models get them wrong, so a sound model may fall below chance.
_BUILT_TO_DEFEAT = ("ANLI", "PI-CD", "PI-SP", "IS-CS", "LI-LI")
