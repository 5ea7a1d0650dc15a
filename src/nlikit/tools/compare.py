"""Saved results side by side: paired differences, the release gate, and a ranking."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from nlikit.cache import digest
from nlikit.checking.reading import Reading
from nlikit.data.evalset import resolve_names
from nlikit.data.files.notices import readable
from nlikit.errors import InputError
from nlikit.report.prose import listed
from nlikit.report.summary import Shown, comparison_table, gate_sentences, ranking_table
from nlikit.report.table import Table, number
from nlikit.scoring import comparison, gate
from nlikit.scoring.comparison import Difference, Place, ranked
from nlikit.scoring.entailed import balanced_accuracy, has_both_classes
from nlikit.scoring.scores import Scorecard, Scored
from nlikit.tools.check import CheckedFile
from nlikit.tools.compare_systems import (
    SystemComparison,
    SystemRanking,
    are_checked,
    compare_systems,
    rank_systems,
)
from nlikit.tools.inputs import several
from nlikit.tools.result import Evaluation, Result, opened

Side = Result | CheckedFile | Sequence[Result | CheckedFile]


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """`comparison["IS-SD"]` has the `difference` (second minus first), `ci`, `p` and `p_holm`.

    With `fail_below`, the sets in `failed` lost more than that many points, in their score or their balanced
    accuracy. Those in `undecided` did not, but their intervals allow such a loss.
    """

    first: Scorecard
    second: Scorecard
    sets: dict[str, Difference]
    averages: dict[str, Difference]
    fail_below: float | None = None
    notes: Sequence[str] = ()

    def __getitem__(self, name: str) -> Difference:
        found = self.averages | self.sets
        return found[resolve_names([name], list(found))[0]]

    @cached_property
    def checks(self) -> list[gate.Criterion]:
        return [] if self.fail_below is None else gate.checks(self.first, self.second, self.fail_below)

    @property
    def failed(self) -> list[str]:
        return gate.failed(self.checks)

    @property
    def undecided(self) -> list[str]:
        return gate.undecided(self.checks)

    def gate(self) -> list[str]:
        """What the gate found, in sentences."""
        return gate_sentences(self.checks, several_seeds=max(self.first.seeds, self.second.seeds) > 1)

    def table(self) -> Table:
        remarks = [*self.notes, *self.gate()]
        return comparison_table(self.first, self.second, self.sets | self.averages, remarks)

    def to_json(self) -> dict[str, Any]:
        found = {
            "sets": {name: self._summary(name) for name in self.sets},
            "averages": {name: self._summary(name) for name in self.averages},
            "not_compared": sorted(self.first.sets.keys() ^ self.second.sets.keys()),
            "notes": list(self.notes),
        }
        if self.fail_below is not None:
            found["gate"] = gate.to_json(self.checks, self.fail_below)
        return found

    def _summary(self, name: str) -> dict[str, Any]:
        sides = {"first": self.first[name], "second": self.second[name]}
        scores = {side: {"score": found.score, "seeds": list(found.seeds)} for side, found in sides.items()}
        return asdict(self[name]) | scores


def compare(first: Side, second: Side, *, fail_below: float | None = None) -> Comparison | SystemComparison:
    """The paired differences between two models' results from `evaluate`, or two systems' from `check`.

    Args:
        first: A result, its folder, or a result of `study.score`. Several are the runs of one method.
        second: The same, for the other side.
        fail_below: The loss, in points, beyond which the gate fails.
    """
    if fail_below is not None and not 0 <= fail_below <= 100:
        raise InputError(
            f"--fail-below is the loss that is tolerated, from 0 to 100 points, not {fail_below:g}."
        )
    if are_checked([*several(first), *several(second)]):
        return compare_systems(several(first), several(second), fail_below)
    firsts, seconds = ([opened(result) for result in several(side)] for side in (first, second))
    unlike_readings = _unlike_readings([*firsts, *seconds])
    if unlike_readings:
        raise InputError(f"{unlike_readings[0]} Score both sides again, with the same options.")
    if fail_below is not None:
        _require_comparable(firsts, seconds)
    cards, notes = like_with_like([*firsts, *seconds])
    before, after = _seeds(cards[: len(firsts)]), _seeds(cards[len(firsts) :])
    if not before.sets.keys() & after.sets.keys():
        sides = " against ".join(", ".join(card.sets) or "none" for card in (before, after))
        raise InputError(f"No set with labels is on both sides: {sides}.")
    notes += [_about_seeds([one.model for one in side]) for side in (firsts, seconds) if len(side) > 1]
    averages = comparison.compare(before, after, [name for name in before.averages if name in after])
    return Comparison(before, after, comparison.compare(before, after), averages, fail_below, notes)


def like_with_like(evaluations: Sequence[Evaluation]) -> tuple[list[Scorecard], list[str]]:
    """Their cards on the same rows and the same task, and what a reader must know about that."""
    own, notes = [evaluation.card for evaluation in evaluations], []
    cards = comparison.on_shared_rows(own)
    if gate.unlike_sets(cards):
        cards = list(map(gate.as_two_way, cards))
        notes.append("Some results are two-way, so all are scored as entailed or not.")
    shared = {name: part for name, part in cards[0].sets.items() if all(name in card for card in cards)}
    if alone := sorted({name for card in own for name in card.sets} - shared.keys()):
        notes.append(f"Not scored in every result, and so not compared: {', '.join(alone)}.")
    sizes = {name: len(part.test_set.rows) for name, part in shared.items()}
    cut = [name for name in shared if any(len(card.sets[name].test_set.rows) > sizes[name] for card in own)]
    if cut:
        rows = ", ".join(f"{sizes[name]:,} of {name}" for name in cut)
        notes.append(f"The samples differ in size, so the rows that they share are compared: {rows}.")
    return cards, [*notes, *_unlike_readings(evaluations), *_unlike_thresholds(evaluations)]


_MODES = {
    "whole": "whole",
    "claims if long": "whole where a pair fits",
    "claims": "claim by claim (as with --windows, or a file of answers)",
}


def _readings_by_set(evaluations: Sequence[Evaluation]) -> dict[str, list[Reading]]:
    by_set = defaultdict(list)
    for evaluation in evaluations:
        for name, reading in evaluation.readings.items():
            by_set[name].append(reading)
    return by_set


def _unlike_readings(evaluations: Sequence[Evaluation]) -> list[str]:
    """A sentence on the first set that checkpoints read in different ways. A function's way is its own."""
    for name, readings in _readings_by_set(evaluations).items():
        modes = dict.fromkeys(_MODES[reading.mode] for reading in readings if reading.mode != "own")
        if len(modes) > 1:
            return [f"The results read {name} differently: {' against '.join(modes)}."]
        if len({reading.version for reading in readings if reading.mode == "claims"}) > 1:
            return [f"The results come from releases of nlikit that read the claims of {name} differently."]
    return []


def _unlike_thresholds(evaluations: Sequence[Evaluation]) -> list[str]:
    """Two models may rightly have different thresholds, but a reader must know of it."""
    for readings in _readings_by_set(evaluations).values():
        thresholds = [one.claim_threshold if one.mode == "claims" else one.threshold for one in readings]
        if len(set(thresholds)) > 1:
            spelt = " against ".join(
                "the likeliest label" if one is None else f"{one:g}" for one in thresholds
            )
            return [f"The results have different thresholds, which may explain a difference: {spelt}."]
    return []


def _require_comparable(olds: Sequence[Evaluation], news: Sequence[Evaluation]) -> None:
    if unlike := gate.unlike_sets([one.card for one in [*olds, *news]]):
        raise InputError(
            f"The gate cannot compare {', '.join(unlike)}: some results are two-way, which is an easier "
            "task. Score both sides with --two-way, or both without."
        )
    wanted = dict.fromkeys(name for old in olds for name in old.card.answered)
    if unlabelled := [name for name in wanted if all(name not in old.card.sets for old in olds)]:
        raise InputError(f"The gate needs labels, and there are none in {', '.join(unlabelled)}.")
    for new in news:
        if missing := [name for name in wanted if name not in new.card.sets]:
            reasons = new.card.to_json()["why_left_out"]
            why = "".join(f" {name} was left out: {reasons[name]}" for name in missing[:1] if name in reasons)
            raise InputError(
                f"The gate must compare every set of the old side, and the new side lacks "
                f"{', '.join(missing)}. Score both with the same data and options, like --stress.{why}"
            )


def _seeds(cards: Sequence[Scorecard]) -> Scorecard:
    if not cards or any(card.sets.keys() != cards[0].sets.keys() for card in cards):
        raise InputError("The seeds on one side must have been scored on the same sets.")
    for name in cards[0].sets:
        for card in cards[1:]:
            comparison.require_same_rows(cards[0], card, name)
    answers = {
        digest([card.sets[name].predictions[0].prediction.tolist() for name in cards[0].sets])
        for card in cards
    }
    if len(answers) == 1:  # Copies of one result would pass for seeds that agree perfectly.
        return cards[0]
    return Scorecard(
        Scored(scored.test_set, [table for card in cards for table in card.sets[name].predictions])
        for name, scored in cards[0].sets.items()
    )


def _about_seeds(models: Sequence[str]) -> str:
    """Seeds' names differ in a number at most. Other names suggest models that were not trained alike."""
    if len({re.sub(r"\d+", "", model) for model in models}) == 1:
        return f"{', '.join(models)} are taken for seeds of one method."
    return (
        f"{', '.join(models)} look like different models, but are taken for seeds of one method. "
        "To tell the models apart, compare them one against one."
    )


@dataclass(frozen=True, repr=False)
class Ranking(Shown):
    """`places` has each result's `name`, `estimate` and the names that it `beats`, best first."""

    places: list[Place]
    cards: dict[str, Scorecard]
    models: dict[str, str]
    by: list[str]
    notes: Sequence[str] = ()

    def table(self) -> Table:
        table, balanced = ranking_table(self.places, self.cards, self.by), self._balanced()
        if balanced:
            table.cells.insert(2, "balanced accuracy", [number(balanced[name]) for name in table.cells.index])
        return replace(table, caption=" ".join([table.caption, *self._notes()]))

    def to_json(self) -> dict[str, Any]:
        balanced = self._balanced()
        ranking = [
            {
                "folder": name,
                "model": self.models[name],
                "score": found.score,
                "ci": list(found.ci),
                "beats": beats,
                "balanced_accuracy": balanced.get(name),
                "constant_on": self._constant_on(name),
            }
            for name, found, beats in self.places
        ]
        return {"ranking": ranking, "by": self.by, "notes": self._notes()}

    def _sets(self, name: str) -> list[Scored]:
        return [scored for title in self.by for scored in self.cards[name].behind(title)]

    def _balanced(self) -> dict[str, float]:
        """Each result's mean balanced accuracy, if every set has one."""
        if not all(has_both_classes(scored) for name in self.cards for scored in self._sets(name)):
            return {}
        return {name: fmean(balanced_accuracy(one).score for one in self._sets(name)) for name in self.cards}

    def _constant_on(self, name: str) -> list[str]:
        return [
            scored.test_set.name
            for scored in self._sets(name)
            if scored.predictions[0].prediction.nunique() == 1 < scored.test_set.rows.label.nunique()
        ]

    def _notes(self) -> list[str]:
        notes = [
            f"{name} is a constant on {listed(sets)}: it gives one answer to every row, so its score is only "
            "that label's share."
            for name in self.cards
            if (sets := self._constant_on(name))
        ]
        first, balanced = self.places[0].name, self._balanced()
        if balanced and balanced[first] < balanced[best := max(balanced, key=balanced.__getitem__)]:
            notes.append(f"In balanced accuracy, {best} is ahead of {first}.")
        return [*self.notes, *notes]


def rank(
    results: Side | Mapping[str, Result | CheckedFile], by: str | Sequence[str] | None = None
) -> Ranking | SystemRanking:
    """Rank models by their results from `evaluate`, or systems by their supported answers in `check`.

    Args:
        results: The results or their folders. A mapping names them.
        by: The sets whose mean ranks models. By default all that they share.
    """
    named = results if isinstance(results, Mapping) else None
    if not are_checked(list(named.values()) if named else several(results)):
        return _rank_models(results, by)
    if by:
        raise InputError("Systems are ranked by their share of supported answers. Leave --by out.")
    return rank_systems(named or several(results))


def _rank_models(results: Any, by: str | Sequence[str] | None) -> Ranking:
    evaluations: dict[str, Evaluation] = {}
    if isinstance(results, Mapping):
        evaluations, results = {name: opened(result) for name, result in results.items()}, []
    for result in several(results):
        name = readable(result) if isinstance(result, str | Path) else opened(result).model
        evaluations[f"{name} ({len(evaluations) + 1})" if name in evaluations else name] = opened(result)
    if len(evaluations) < 2:
        raise InputError("Name at least two results to rank.")
    own, notes = like_with_like(list(evaluations.values()))
    cards = dict(zip(evaluations, own, strict=True))
    shared = [name for name in own[0].sets if all(name in card.sets for card in own)]
    if not shared:
        raise InputError("No set was scored in all of these results.")
    choices = [*shared, *(name for name in own[0].averages if all(name in card for card in own))]
    names = resolve_names(by, choices) if by else shared
    models = {name: one.model for name, one in evaluations.items()}
    return Ranking(ranked(cards, names), cards, models, names, notes)
