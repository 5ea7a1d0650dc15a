"""Paired differences between two scorecards, and what they say about a claim."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

from nlikit.errors import InputError
from nlikit.scoring.scorecard import AVERAGES, Scorecard
from nlikit.scoring.scores import mean_of
from nlikit.scoring.statistics import holm, mcnemar

LEVEL = 0.05
Verdict = Literal["holds", "reversed", "not detectable", "inconclusive"]


@dataclass(frozen=True)
class Difference:
    """The second minus the first. It is `provisional` when a side has one seed."""

    difference: float
    ci: tuple[float, float]
    p: float
    p_holm: float
    provisional: bool

    @property
    def significant(self) -> bool:
        return self.p_holm < LEVEL

    def verdict(self, expected: Literal[1, -1] = 1) -> Verdict:
        """On the claim that the difference has the `expected` sign."""
        if not self.significant:
            return "not detectable"
        return "holds" if expected * self.difference > 0 else "reversed"

    def within(self, margin: float) -> Verdict:
        """On the claim that the two sides differ by less than `margin` points."""
        low, high = self.ci
        if -margin < low and high < margin:
            return "holds"
        return "reversed" if low > margin or high < -margin else "inconclusive"

    def times(self, factor: float) -> "Difference":
        low, high = sorted(factor * bound for bound in self.ci)
        return replace(self, difference=factor * self.difference, ci=(low, high))

    def no_worse(self, margin: float) -> Verdict:
        """On the claim that less than `margin` points were lost."""
        if self.ci[0] > -margin:
            return "holds"
        return "reversed" if self.ci[1] < -margin else "not detectable"


def compare(first: Scorecard, second: Scorecard, names: Sequence[str] | None = None) -> dict[str, Difference]:
    """Differences on `names` (sets or averages; by default the common sets), with Holm's correction."""
    names = [name for name in first.sets if name in second.sets] if names is None else names
    found = {name: _difference(first, second, name) for name in names}
    adjusted = holm([p for _, _, p in found.values()])
    return {
        name: Difference(*found[name], p_holm, min(len(first[name].seeds), len(second[name].seeds)) == 1)
        for name, p_holm in zip(found, adjusted, strict=True)
    }


def mean_difference(
    firsts: Sequence[Scorecard], seconds: Sequence[Scorecard], names: Sequence[str]
) -> Difference:
    """One test for a claim about several methods and sets: the mean of `seconds` less that of `firsts`."""
    for card, name in product([*firsts, *seconds], names):
        require_same_rows(firsts[0], card, name)
    first, second = (mean_of([card[name] for card in side for name in names]) for side in (firsts, seconds))
    difference, ci, p = second.minus(first)
    return Difference(difference, ci, p, p, min(len(first.seeds), len(second.seeds)) == 1)


def _difference(first: Scorecard, second: Scorecard, name: str) -> tuple[float, tuple[float, float], float]:
    require_same_rows(first, second, name)
    difference, ci, p = second[name].minus(first[name])
    if name in first.sets and first.sets[name].binomial and second.sets[name].binomial:
        p = mcnemar(first.sets[name].right[0], second.sets[name].right[0])
    return difference, ci, p


def require_same_rows(first: Scorecard, second: Scorecard, name: str) -> None:
    if name not in first.sets:
        for part in AVERAGES[name]:
            require_same_rows(first, second, part)
    elif not first.sets[name].test_set.same_rows(second.sets[name].test_set):
        sizes = " and ".join(f"{len(card.sets[name].test_set.rows):,}" for card in (first, second))
        raise InputError(
            f"{name} was scored on different rows ({sizes} of them), so the results cannot be paired. "
            "Score both on the same data, with the same --limit."
        )
