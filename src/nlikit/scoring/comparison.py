"""Paired differences: between two scorecards, and between a set and its stress tests."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, product
from typing import Literal, NamedTuple

import numpy as np

from nlikit.data.evalset import LINEAGE, EvalSet
from nlikit.data.labels import covered
from nlikit.data.pairs import TEXT
from nlikit.data.rebuild.edits import swapped_label
from nlikit.data.stress import kind_of
from nlikit.errors import InputError
from nlikit.scoring.scores import AVERAGES, Estimate, Scorecard, Scored, mean_of, rate
from nlikit.scoring.statistics import Influence, detectable, holm, standard_error, student, weighted_sum

LEVEL = 0.05
Verdict = Literal["holds", "reversed", "not detectable", "inconclusive"]


@dataclass(frozen=True)
class Difference:
    """The mean of the second's seeds minus that of the first's. It is `provisional` when a side has one seed.

    `ci` and `p` come from one test, which would find a true difference of `detectable` four times in five.
    """

    difference: float
    ci: tuple[float, float]
    p: float
    p_holm: float
    provisional: bool
    detectable: float = field(default=100, compare=False)
    # Its variance, split between what more seeds and what more rows would remove.
    seed_variance: float = field(default=0, compare=False)
    row_variance: float = field(default=0, compare=False)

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
        return replace(
            self,
            difference=factor * self.difference,
            ci=(low, high),
            detectable=abs(factor) * self.detectable,
            seed_variance=factor**2 * self.seed_variance,
            row_variance=factor**2 * self.row_variance,
        )


def compare(first: Scorecard, second: Scorecard, names: Sequence[str] | None = None) -> dict[str, Difference]:
    """Differences on `names` (sets or averages; by default the common sets), with Holm's correction."""
    names = [name for name in first.sets if name in second.sets] if names is None else names
    return corrected({name: mean_difference([first], [second], [name]) for name in names})


def compare_by_table(
    first: Scorecard, second: Scorecard, tables: Sequence[Sequence[str]]
) -> dict[str, Difference]:
    """Each of the `tables` is corrected by itself, and a set is judged in the first that has it."""
    return dict(ChainMap(*(compare(first, second, names) for names in tables)))


def corrected(found: Mapping[str, Difference]) -> dict[str, Difference]:
    """With Holm's correction over them all."""
    adjusted = holm([change.p for change in found.values()])
    return {name: replace(found[name], p_holm=p) for name, p in zip(found, adjusted, strict=True)}


def mean_difference(
    firsts: Sequence[Scorecard], seconds: Sequence[Scorecard], names: Sequence[str]
) -> Difference:
    """One test for a claim about several methods and sets: the mean of `seconds` less that of `firsts`."""
    for card, name in product([*firsts, *seconds], names):
        require_same_rows(firsts[0], card, name)
    # Each group of terms has seeds of its own.
    groups: dict[object, list[tuple[float, Influence]]] = {}
    for sign, side in [(-1, firsts), (1, seconds)]:
        for card, name in product(side, names):
            term = (sign / len(side) / len(names), card[name].measurement)
            groups.setdefault(card.seeds if card.paired else card, []).append(term)
    return _tested([weighted_sum(terms) for terms in groups.values()])


def change(first: Estimate, second: Estimate) -> Difference:
    """Between two scores of the same runs, such as those on a set and on its edited copy."""
    return _tested([weighted_sum([(-1, first.measurement), (1, second.measurement)])])


def independent_difference(first: Estimate, second: Estimate) -> Difference:
    """Between two scores on the same rows, whose seeds have nothing to do with each other."""
    return _tested([weighted_sum([(-1, first.measurement)]), second.measurement])


def _tested(parts: Sequence[Influence]) -> Difference:
    value = round(float(sum(part.seeds.mean() for part in parts)), 10)
    error, df = standard_error(parts)
    ci, p = student(value, error, df)
    widest = max(100, abs(value))
    low, high = np.clip(ci, -widest, widest).tolist()
    provisional = any(len(part.seeds) == 1 for part in parts)
    of_seeds = float(sum(part.seeds.var(ddof=1) / len(part.seeds) for part in parts if len(part.seeds) > 1))
    of_rows = max(min(float(error), 100) ** 2 - of_seeds, 0)
    return Difference(
        value, (low, high), p, p, provisional, min(detectable(error, df), 100), of_seeds, of_rows
    )


class Place(NamedTuple):
    name: str
    estimate: Estimate
    beats: list[str]


def ranked(cards: Mapping[str, Scorecard], names: Sequence[str]) -> list[Place]:
    """By the mean of the sets `names`, best first. Holm's correction is over all pairs of cards."""
    means = {
        title: card[names[0]] if len(names) == 1 else mean_of([card[name] for name in names])
        for title, card in cards.items()
    }
    order = sorted(cards, key=lambda title: -means[title].score)
    pairs = list(combinations(order, 2))
    adjusted = holm([mean_difference([cards[worse]], [cards[better]], names).p for better, worse in pairs])
    sure = [pair for pair, p in zip(pairs, adjusted, strict=True) if p < LEVEL]
    return [
        Place(title, means[title], [worse for better, worse in sure if better == title]) for title in order
    ]


def on_shared_rows(cards: Sequence[Scorecard]) -> list[Scorecard]:
    """Where the samples of a set lie one within another, every card is cut to the smallest.

    Equal rows become one set, whatever their files were called, so that they are paired.
    """
    smallest: dict[str, EvalSet] = {}
    for test_set in sorted(
        (part.test_set for card in cards for part in card.sets.values()), key=lambda found: len(found.rows)
    ):
        smallest.setdefault(test_set.name, test_set)

    def cut(name: str, scored: Scored) -> Scored:
        shared, own = smallest[name], scored.test_set
        if own.same_rows(shared):
            return replace(scored, test_set=shared)
        places = own.rows.index.get_indexer(shared.rows.index)
        if (places < 0).any():
            return scored
        part = scored.part(places)
        # A recorded set has no text, so there its rows are known by their sources.
        known_by = ["label", *(LINEAGE if own.text_fingerprint else TEXT)]
        if (part.test_set.rows[known_by].to_numpy() != shared.rows[known_by].to_numpy()).any():
            return scored
        return replace(part, test_set=shared)

    return [Scorecard([cut(*item) for item in card.sets.items()], card.paired) for card in cards]


def require_same_rows(first: Scorecard, second: Scorecard, name: str) -> None:
    if name not in first.sets:
        for part in AVERAGES[name]:
            require_same_rows(first, second, part)
    elif not first.sets[name].test_set.same_rows(second.sets[name].test_set):
        sizes = " and ".join(f"{len(card.sets[name].test_set.rows):,}" for card in (first, second))
        raise InputError(
            f"{name} was scored on different rows ({sizes} of them), so the results cannot be paired. "
            "Score both on the same data."
        )


@dataclass(frozen=True)
class Stress:
    """`before` is the source set's rows behind `after`; for a subset, the rest. A `change` needs labels.

    `flipped` says of each row whether the answer changed as it is scored. A subset has none.
    """

    before: Scored
    after: Scored
    change: Difference | None
    flipped: np.ndarray | None

    @property
    def flip_rate(self) -> Estimate | None:
        return None if self.flipped is None else rate(self.flipped, self.after.test_set.premises)


def stresses(card: Scorecard) -> dict[str, Stress]:
    """For each derived set whose source was scored too."""
    return {
        name: _stress(card.answered[source], scored)
        for name, scored in card.answered.items()
        if (source := scored.test_set.derived_from) in card.answered
    }


def _stress(source: Scored, derived: Scored) -> Stress:
    test_set = derived.test_set
    places = source.test_set.rows.index.get_indexer(test_set.rows.index)
    if kind_of(test_set).subset:
        rest = source.part(np.setdiff1d(np.arange(len(source.test_set.rows)), places))
        return Stress(rest, derived, change(rest.estimate, derived.estimate), None)
    before = source.part(places)
    swapped = test_set.name.endswith(":swap")
    if swapped and test_set.labelled:  # Both sides are asked only whether a pair is a contradiction.
        before = before.relabelled(before.test_set.rows.label.map(swapped_label))
    answers = [covered(side.predictions[0].prediction) for side in (before, derived)]
    told_apart = [2] if swapped else [0] if test_set.rows.label.eq("non-entailment").any() else [0, 1, 2]
    flipped = (answers[0] != answers[1])[:, told_apart].any(axis=1)
    return Stress(
        before, derived, change(before.estimate, derived.estimate) if test_set.labelled else None, flipped
    )
