"""The one meaning of "no worse": like is compared with like, and no measured loss exceeds the margin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from nlikit.data.labels import covered
from nlikit.scoring.comparison import Difference, compare, independent_difference
from nlikit.scoring.entailed import balanced_accuracy, entailed_or_not, has_both_classes, mean_recall
from nlikit.scoring.predictions import two_way_label
from nlikit.scoring.scores import Scorecard


@dataclass(frozen=True)
class Criterion:
    """How one `measure` of one set changed. It fails on the measured loss, however wide its interval is."""

    name: str
    measure: str
    change: Difference
    rows: int
    margin: float

    @property
    def failed(self) -> bool:
        return self.change.difference < -self.margin

    @property
    def sure(self) -> bool:
        """Whether the whole interval lies on one side of the margin."""
        return not self.change.ci[0] < -self.margin <= self.change.ci[1]

    @property
    def supported_margin(self) -> float:
        """The least margin that chance alone would seldom exceed: the interval's half-width."""
        return max(abs(bound - self.change.difference) for bound in self.change.ci)

    @property
    def rows_needed(self) -> int | None:
        """For that to shrink to the margin."""
        return math.ceil(self.rows * (self.supported_margin / self.margin) ** 2) if self.margin else None

    def to_json(self) -> dict[str, Any]:
        facts = ("measure", "rows", "failed", "sure", "supported_margin", "rows_needed")
        change = {"difference": self.change.difference, "ci": list(self.change.ci)}
        return {"set": self.name, **change, **{fact: getattr(self, fact) for fact in facts}}


def checks(old: Scorecard, new: Scorecard, margin: float) -> list[Criterion]:
    """The score and the balanced accuracy of every set of `old`."""
    return [
        Criterion(name, measure, change, len(scored.test_set.rows), margin)
        for name, scored in old.sets.items()
        for measure, change in _changes(old, new, name)
    ]


def failed(criteria: Sequence[Criterion]) -> list[str]:
    """The names that fail any of their `criteria`."""
    return list(dict.fromkeys(criterion.name for criterion in criteria if criterion.failed))


def undecided(criteria: Sequence[Criterion]) -> list[str]:
    """The names that fail none of their `criteria`, though an interval allows it."""
    unsure = dict.fromkeys(criterion.name for criterion in criteria if not criterion.sure)
    failing = failed(criteria)
    return [name for name in unsure if name not in failing]


def to_json(criteria: Sequence[Criterion], margin: float) -> dict[str, Any]:
    """What a gate with these `criteria` and this `margin` found."""
    return {
        "fail_below": margin,
        "failed": failed(criteria),
        "undecided": undecided(criteria),
        "checks": [criterion.to_json() for criterion in criteria],
    }


def _changes(old: Scorecard, new: Scorecard, name: str) -> Iterator[tuple[str, Difference]]:
    yield "score", compare(old, new, [name])[name]
    before, after = old.sets[name], new.sets[name]
    labels, two_classes = (
        before.test_set.rows.label.nunique(),
        has_both_classes(before) and has_both_classes(after),
    )
    if two_classes:
        yield "balanced accuracy", independent_difference(balanced_accuracy(before), balanced_accuracy(after))
    if labels > (2 if two_classes else 1):
        yield "balanced accuracy over labels", independent_difference(mean_recall(before), mean_recall(after))


def unlike_sets(cards: Sequence[Scorecard]) -> list[str]:
    """The sets on which some answers are two-way and others are not, and that makes the task easier."""

    def merges(table: pd.DataFrame, gold: pd.Series) -> str | None:
        merged = two_way_label(table)
        finer = covered(gold[gold != merged].unique()) & covered([merged]) if merged else None
        return merged if finer is not None and finer.any() else None

    ways: dict[str, set[str | None]] = {}
    for card in cards:
        for name, scored in card.sets.items():
            gold = scored.test_set.rows.label
            ways.setdefault(name, set()).update(merges(table, gold) for table in scored.predictions)
    return [name for name, found in ways.items() if len(found) > 1]


def as_two_way(card: Scorecard) -> Scorecard:
    sets = card.sets.values()
    return Scorecard(replace(one, predictions=list(map(entailed_or_not, one.predictions))) for one in sets)
