"""Paired differences between saved results."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from nlikit.cache import digest
from nlikit.errors import InputError
from nlikit.progress import log
from nlikit.report.prose import listed, signed
from nlikit.report.summary import Shown, comparison_table
from nlikit.report.table import Table
from nlikit.scoring import comparison
from nlikit.scoring.comparison import Difference, Verdict
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.tools.evaluation import Evaluation, Result, opened
from nlikit.tools.inputs import several


@dataclass(frozen=True, repr=False)
class Comparison(Shown):
    """`comparison["IS-SD"]` has the `difference` (second minus first), `ci`, `p` and `p_holm`.

    With `fail_below`, the sets in `failed` are surely worse by more than that many points, and those in
    `undecided` may be.
    """

    first: Scorecard
    second: Scorecard
    sets: dict[str, Difference]
    averages: dict[str, Difference]
    fail_below: float | None = None

    def __getitem__(self, name: str) -> Difference:
        return (self.averages | self.sets)[name]

    @property
    def failed(self) -> list[str]:
        return self._judged("reversed")

    @property
    def undecided(self) -> list[str]:
        return self._judged("not detectable")

    def _judged(self, verdict: Verdict) -> list[str]:
        if self.fail_below is None:
            return []
        return [name for name, change in self.sets.items() if change.no_worse(self.fail_below) == verdict]

    def gate(self) -> list[str]:
        """What the gate found, in sentences."""
        if self.fail_below is None:
            return []
        by = f"by more than {self.fail_below:g} point{'s' * (self.fail_below != 1)}"
        lost = listed(f"{name} ({signed(self[name])})" for name in self.failed)
        small = listed(
            f"{name} ({len(self.first.sets[name].test_set.rows):,} rows)" for name in self.undecided
        )
        verdict = (
            f"The gate fails: worse {by} on {lost}."
            if self.failed
            else f"The gate passes: no set is detectably worse {by}."
        )
        return [verdict, *[f"Too small to tell whether they are worse {by}: {small}."] * bool(self.undecided)]

    def table(self) -> Table:
        return comparison_table(self.first, self.second, self.sets | self.averages, self.gate())

    def to_json(self) -> dict[str, Any]:
        groups = {"sets": self.sets, "averages": self.averages}
        found: dict[str, Any] = {
            group: {name: self._summary(name) for name in names} for group, names in groups.items()
        }
        if self.fail_below is not None:
            found["gate"] = {
                "fail_below": self.fail_below,
                "failed": self.failed,
                "undecided": self.undecided,
            }
        return found

    def _summary(self, name: str) -> dict[str, Any]:
        sides = {"first": self.first[name], "second": self.second[name]}
        scores = {side: {"score": found.score, "seeds": list(found.seeds)} for side, found in sides.items()}
        return asdict(self[name]) | scores


def compare(
    first: Result | Sequence[Result], second: Result | Sequence[Result], *, fail_below: float | None = None
) -> Comparison:
    """Each side is an evaluation or its folder. Several on a side are the seeds of one method."""
    if fail_below is not None and not 0 <= fail_below <= 100:
        raise InputError(
            f"--fail-below is the loss that is tolerated, from 0 to 100 points, not {fail_below:g}."
        )
    firsts, seconds = ([opened(result) for result in several(side)] for side in (first, second))
    cards = comparison.on_shared_rows([evaluation.card for evaluation in [*firsts, *seconds]])
    before, after = _seeds(firsts, cards[: len(firsts)]), _seeds(seconds, cards[len(firsts) :])
    if not before.sets.keys() & after.sets.keys():
        sides = " against ".join(", ".join(card.sets) or "none" for card in (before, after))
        raise InputError(f"No set with labels is on both sides: {sides}.")
    if alone := sorted(before.sets.keys() ^ after.sets.keys()):
        log.warning("Scored on one side only, and so not compared: %s.", ", ".join(alone))
    if before.two_way != after.two_way:
        log.warning("One side is two-way, which is an easier task wherever a set has three labels.")
    averages = comparison.compare(before, after, [name for name in before.averages if name in after])
    return Comparison(before, after, comparison.compare(before, after), averages, fail_below)


def _seeds(evaluations: Sequence[Evaluation], cards: Sequence[Scorecard]) -> Scorecard:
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
    return Scorecard(
        Scored(scored.test_set, [card.sets[name].predictions[0] for card in cards])
        for name, scored in cards[0].sets.items()
    )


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
