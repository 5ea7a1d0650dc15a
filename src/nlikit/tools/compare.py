"""Paired differences between saved results."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nlikit.cache import digest
from nlikit.data.evalset import EvalSet
from nlikit.errors import InputError
from nlikit.progress import log
from nlikit.report.summary import comparison_table
from nlikit.scoring import comparison
from nlikit.scoring.comparison import Difference
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.tools.evaluation import Evaluation

Result = Evaluation | str | Path


@dataclass(frozen=True, repr=False)
class Comparison:
    """`comparison["IS-SD"]` has the `difference` (second minus first), `ci`, `p` and `p_holm`."""

    first: Scorecard
    second: Scorecard
    sets: dict[str, Difference]
    averages: dict[str, Difference]

    def __getitem__(self, name: str) -> Difference:
        return (self.averages | self.sets)[name]

    def __repr__(self) -> str:
        return repr(comparison_table(self.first, self.second, self.sets | self.averages))

    def _repr_html_(self) -> str:
        return comparison_table(self.first, self.second, self.sets | self.averages)._repr_html_()

    def to_json(self) -> dict[str, Any]:
        groups = {"sets": self.sets, "averages": self.averages}
        return {group: {name: self._summary(name) for name in names} for group, names in groups.items()}

    def _summary(self, name: str) -> dict[str, Any]:
        sides = {"first": self.first[name], "second": self.second[name]}
        scores = {side: {"score": found.score, "seeds": list(found.seeds)} for side, found in sides.items()}
        return asdict(self[name]) | scores


def compare(first: Result | Sequence[Result], second: Result | Sequence[Result]) -> Comparison:
    """Each side is an evaluation or its folder. Several on a side are the seeds of one method."""
    before = _seeds(first)
    after = _seeds(second, like=before)
    if not before.sets.keys() & after.sets.keys():
        raise InputError(
            f"No set is on both sides: {', '.join(before.sets)} against {', '.join(after.sets)}."
        )
    if alone := sorted(before.sets.keys() ^ after.sets.keys()):
        log.warning("Scored on one side only, and so not compared: %s.", ", ".join(alone))
    if before.two_way != after.two_way:
        log.warning("One side is two-way, which is an easier task wherever a set has three labels.")
    averages = [name for name in before.averages if name in after]
    return Comparison(
        before, after, comparison.compare(before, after), comparison.compare(before, after, averages)
    )


def _seeds(side: Result | Sequence[Result], like: Scorecard | None = None) -> Scorecard:
    results = [side] if isinstance(side, Result) else side
    evaluations = [
        result if isinstance(result, Evaluation) else Evaluation.load(result) for result in results
    ]
    cards = [evaluation.card for evaluation in evaluations]
    if not cards or any(card.sets.keys() != cards[0].sets.keys() for card in cards):
        raise InputError("The seeds on one side must have been scored on the same sets.")
    for name in cards[0].sets:
        for card in cards[1:]:
            comparison.require_same_rows(cards[0], card, name)
    answers = {
        tuple(digest(part.predictions[0].prediction.tolist()) for part in card.sets.values())
        for card in cards
    }
    if len(answers) < len(cards):
        log.warning("Some results on one side are identical, but are counted as different seeds.")
    _announce_seeds([evaluation.model for evaluation in evaluations])

    def pooled(name: str, test_set: EvalSet) -> Scored:
        # Equal rows are paired whatever their files were called.
        if like and name in like.sets and like.sets[name].test_set.same_rows(test_set):
            test_set = like.sets[name].test_set
        return Scored(test_set, [card.sets[name].predictions[0] for card in cards])

    return Scorecard(pooled(name, scored.test_set) for name, scored in cards[0].sets.items())


def _announce_seeds(models: Sequence[str]) -> None:
    """Seeds' names differ in a number at most. Other names suggest models that were not trained alike."""
    if len({re.sub(r"\d+", "", model) for model in models}) > 1:
        log.warning(
            "%s look like different models, but results on one side are taken for seeds of one method. "
            "To tell the models apart, compare them one against one.",
            ", ".join(models),
        )
    elif len(models) > 1:
        log.info("%s are taken for seeds of one method.", ", ".join(models))
