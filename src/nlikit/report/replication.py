"""A paper's claims, each with a verdict computed from the results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import pandas as pd

from nlikit.report.prose import AT_CHANCE, Prose, at_chance, listed, say, spelt_out
from nlikit.report.table import (
    Cell,
    Judgement,
    Table,
    data_origin,
    glossed,
    interval,
    number,
    verdict_cell,
)
from nlikit.scoring.comparison import LEVEL, Difference, mean_difference
from nlikit.scoring.scores import Scorecard
from nlikit.scoring.statistics import holm, seeds_needed

SMALLER, UNDECIDED, NO_VERDICT = "smaller than the paper's", "undecided", "no verdict"
VERDICTS = ("holds", "reversed", SMALLER, UNDECIDED, NO_VERDICT)
SCRATCH, FINISHED = "from scratch", "on a finished model"
# What two cores compute in a day.
_DAY_SECONDS = 2 * 24 * 3600


@dataclass(frozen=True)
class Replication:
    """`text` says that `found` has the `expected` sign, or else that it lies `within` a margin of 0.

    With `loss_holds`, any loss satisfies the margin too. `paper` is the same quantity in the paper's own
    figures. It was measured on the sets `names` of the `cards`, whose control is `at_chance` on some.
    """

    text: str
    found: Difference
    expected: Literal[1, -1] = 1
    digits: int = 1
    within: float | None = None
    paper: float | None = None
    loss_holds: bool = False
    cards: Sequence[Scorecard] = ()
    names: Sequence[str] = ()
    at_chance: Sequence[str] = ()
    caveat: str = ""
    # Why the experiment could not have contradicted the claim, if that is so.
    untestable: str = ""

    @property
    def verdict(self) -> str:
        if self.obstacle:
            return NO_VERDICT
        low, high = self.found.times(self.expected).ci
        if self.within and self.loss_holds:
            return "holds" if high < self.within else "reversed" if low > self.within else UNDECIDED
        if self.within:
            return self.found.within(self.within).replace("inconclusive", UNDECIDED)
        if low > 0 or high < 0:
            return "holds" if low > 0 else "reversed"
        return SMALLER if self.falls_short else UNDECIDED

    @property
    def obstacle(self) -> str | None:
        """Why there is no verdict to give."""
        if self.untestable:
            return self.untestable
        if self.paper is not None and not self.within and round(self.expected * self.paper, self.digits) <= 0:
            return "the paper's own table does not show it"
        learnt = {run.key: run.learnt for card in self.cards for run in card.runs}
        if failed := list(learnt.values()).count(False):
            return f"{failed} of its {len(learnt)} runs did not learn"
        if self.at_chance:
            return f"{AT_CHANCE} on {listed(map(spelt_out, self.at_chance))}"
        return None

    @property
    def falls_short(self) -> bool:
        """Whether the interval rules out an effect as large as the paper's."""
        return self.paper is not None and self.found.times(self.expected).ci[1] < self.expected * self.paper


def claim(
    text: str,
    cards: Mapping[str, Scorecard],
    methods: Sequence[str],
    names: Sequence[str],
    expected: Literal[1, -1] = 1,
    against: Sequence[str] = ("control",),
    within: float | None = None,
    paper: pd.DataFrame | None = None,
    loss_holds: bool = False,
) -> Replication | None:
    """That `methods` differ from `against` on the mean of the sets `names`. None if one was not scored.

    `paper` is the paper's table of the same methods and sets.
    """
    if not all(one in cards and name in cards[one] for one in [*methods, *against] for name in names):
        return None
    first, second = ([cards[method] for method in side] for side in (against, methods))
    return Replication(
        text,
        mean_difference(first, second, names),
        expected,
        within=within,
        paper=None if paper is None else paper_effect(paper, methods, names, against),
        loss_holds=loss_holds,
        cards=[*first, *second],
        names=names,
        at_chance=[name for name in names if all(at_chance(cards, one, name, paper) for one in against)],
    )


def paper_effect(
    paper: pd.DataFrame, methods: Sequence[str], names: Sequence[str], against: Sequence[str]
) -> float:
    first, second = (paper.loc[list(side), list(names)].to_numpy().mean() for side in (against, methods))
    return float(second - first)


def verdicts(
    stated: Iterable[Replication | None],
    card: Scorecard,
    note: str = "",
    finished: Iterable[Replication | None] = (),
    second_stage: bool = False,
) -> Table | Prose:
    """`card` tells whether the data is synthetic. `finished` has the same claims on a finished model.

    With `second_stage`, the models of the `stated` claims knew NLI before, too.
    """
    if not (claims := list(filter(None, stated))):
        return say("No claim concerns only the methods that were run.")
    second = list(filter(None, finished))
    settings = {SCRATCH: claims, FINISHED: second} if second else {"": claims}
    rows: dict[str, dict[str, object]] = {
        glossed(one.text): {"the paper's": _published(one)} for one in claims
    }
    reached = []
    for setting, tested in settings.items():
        for one, remarks in zip(tested, _remarks(tested), strict=True):
            found, text = one.found, glossed(one.text)
            here = Cell(number(found.difference, True, one.digits), (interval(found.ci, one.digits),))
            verdict = verdict_cell(one.verdict, found.provisional and not one.obstacle, remarks)
            if setting:
                rows[text] |= {setting: here, f"verdict {setting}": verdict}
            else:
                p = f"margin {one.within:g}" if one.within else _p(found.p)
                rows[text] |= {"measured": here, "p": p, "verdict": verdict}
            where, paper = setting or (FINISHED if second_stage else ""), _published(one)
            reached.append(Judgement(text, str(here), one.verdict, found.provisional, where, paper, remarks))
    methods = {
        False: "Each claim has one test, whose 95% interval gives the verdict for its own setting only.",
        True: "A claim with a margin holds if all of its interval is inside, and is reversed if none is.",
    }
    method = " ".join(methods[kind] for kind in sorted({bool(one.within) for one in claims}))
    origin = data_origin(scored.test_set for scored in card.sets.values())
    caption = say(origin, method, "The models knew NLI before." if second_stage else "", note).markdown
    cells = pd.DataFrame(rows).T.fillna("–").rename_axis("claim")
    words = tuple(column for column in cells if column.startswith("verdict"))
    return Table(cells, caption, words, tuple(reached))


def _remarks(claims: Sequence[Replication]) -> Iterable[tuple[str, ...]]:
    tested = [one for one in claims if not (one.within or one.obstacle)]
    adjusted = dict(zip((one.text for one in tested), holm([one.found.p for one in tested]), strict=True))
    for one in claims:
        if one.obstacle:
            yield (one.obstacle,)
            continue
        remarks = [one.caveat] if one.caveat else []
        if one.verdict == UNDECIDED:
            smallest = number(one.found.detectable, digits=one.digits)
            remarks += [f"these runs could miss an effect below {smallest}", *_cost(one)]
        if one.verdict == "holds" and one.falls_short and not one.within:
            remarks.append("but less than in the paper")
        if one.verdict in ("holds", "reversed") and adjusted.get(one.text, 0) >= LEVEL:
            remarks.append("not after Holm's correction")
        yield tuple(remarks)


def _cost(claim: Replication) -> list[str]:
    """What it would take to find the paper's effect four times in five, with every row of the sets."""
    if not (claim.paper and claim.names) or claim.found.provisional:
        return []
    sets = [scored.test_set for name in claim.names for scored in claim.cards[0].behind(name)]
    # A set's part of the variance falls with its rows.
    left = sum(1 / one.total for one in sets) / sum(1 / len(one.rows) for one in sets)
    seeds = claim.cards[0].seeds
    needed = seeds_needed(claim.paper, claim.found.seed_variance * seeds, claim.found.row_variance * left)
    if needed is None:
        return ["its test sets are too small to show the paper's effect"]
    seconds = [run.seconds for card in claim.cards for run in card.runs if run.seconds]
    runs = len({run.key for card in claim.cards for run in card.runs}) * needed / seeds
    slow = ", more than a day on two cores" if seconds and runs * fmean(seconds) > _DAY_SECONDS else ""
    return [f"the paper's effect needs whole test sets and {needed:,} seeds{slow}"]


def _published(claim: Replication) -> str:
    return "–" if claim.paper is None else number(claim.paper, True, claim.digits)


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
