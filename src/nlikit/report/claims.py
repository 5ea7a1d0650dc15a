"""A paper's claims, each with a verdict computed from the results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from nlikit.report.findings import Judgement, Mark
from nlikit.report.names import glossed
from nlikit.report.prose import Prose, say
from nlikit.report.table import Cell, Table, interval, number, verdict_cell, whose
from nlikit.scoring.comparison import LEVEL, Difference, mean_difference
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.statistics import holm

SMALLER, UNDECIDED = "smaller than the paper's", "undecided"
VERDICTS = ("holds", "reversed", SMALLER, UNDECIDED)


@dataclass(frozen=True)
class Claim:
    """`text` says that `found` has the `expected` sign, or else that it lies `within` a margin of 0.

    `paper` is the same quantity in the paper's own figures.
    """

    text: str
    found: Difference
    expected: Literal[1, -1] = 1
    digits: int = 1
    within: float | None = None
    paper: float | None = None

    @property
    def verdict(self) -> str:
        if self.within:
            return self.found.within(self.within).replace("inconclusive", UNDECIDED)
        low, high = self.found.times(self.expected).ci
        if low > 0 or high < 0:
            return "holds" if low > 0 else "reversed"
        return SMALLER if self.falls_short else UNDECIDED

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
) -> Claim | None:
    """That `methods` differ from `against` on the mean of the sets `names`. None if one was not run.

    `paper` is the paper's table of the same methods and sets.
    """
    if not {*methods, *against} <= cards.keys():
        return None
    first, second = ([cards[method] for method in side] for side in (against, methods))
    published = None if paper is None else paper_effect(paper, methods, names, against)
    return Claim(text, mean_difference(first, second, names), expected, within=within, paper=published)


def paper_effect(
    paper: pd.DataFrame, methods: Sequence[str], names: Sequence[str], against: Sequence[str]
) -> float:
    first, second = (paper.loc[list(side), list(names)].to_numpy().mean() for side in (against, methods))
    return float(second - first)


def verdicts(stated: Iterable[Claim | None], card: Scorecard, note: str = "") -> Table | Prose:
    """`card` is any scorecard of the study, and tells whether its data is synthetic."""
    if not (claims := list(filter(None, stated))):
        return say("No claim concerns only the methods that were run.")
    rows, reached = {}, []
    adjusted = iter(holm([claim.found.p for claim in claims if not claim.within]))
    for claim in claims:
        found, text = claim.found, glossed(claim.text)
        here = Cell(number(found.difference, True, claim.digits), (interval(found.ci, claim.digits),))
        paper = "–" if claim.paper is None else number(claim.paper, True, claim.digits)
        remarks = _remarks(claim, 0 if claim.within else next(adjusted))
        rows[text] = {
            "measured": here,
            "the paper's": paper,
            "p": f"margin ±{claim.within:g}" if claim.within else _p(found.p),
            "verdict": verdict_cell(claim.verdict, found.provisional, remarks),
        }
        mark = mark_of(found, claim.paper, is_correlation=claim.digits > 1)
        reached.append(
            Judgement(text, str(here), claim.verdict, found.provisional, True, paper, remarks, mark)
        )
    methods = {
        False: "Each claim has one test, whose 95% interval gives the verdict for this setting only.",
        True: "A claim with a margin holds if all of its interval is inside, and is reversed if none is.",
    }
    method = " ".join(methods[kind] for kind in sorted({bool(claim.within) for claim in claims}))
    sets = [scored.test_set for scored in card.sets.values()]
    caption = f"{whose(sets)} {method} {note}".strip()
    return Table(pd.DataFrame(rows).T.rename_axis("claim"), caption, verdicts=tuple(reached))


def mark_of(found: Difference, paper: float | None = None, is_correlation: bool = False) -> Mark:
    # A notebook is JSON, which has no infinity.
    estimate, low, high = np.nan_to_num([found.difference, *found.ci]).tolist()
    return Mark(estimate, low, high, paper, is_correlation)


def _remarks(claim: Claim, p_holm: float) -> tuple[str, ...]:
    if claim.verdict == UNDECIDED:
        return (f"could have found {number(claim.found.detectable, digits=claim.digits)}",)
    remarks = {
        "but less than in the paper": claim.verdict == "holds" and claim.falls_short and not claim.within,
        "not after Holm's correction": claim.verdict != SMALLER and p_holm >= LEVEL,
    }
    return tuple(remark for remark, applies in remarks.items() if applies)


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"
