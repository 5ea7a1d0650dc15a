"""A paper's claims, each with a verdict computed from the results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from nlikit.report.prose import Prose, say
from nlikit.report.table import Cell, Table, interval, number, whose
from nlikit.scoring.comparison import Difference, mean_difference
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.statistics import holm

_TONES = {"holds": "up", "reversed": "down"}


@dataclass(frozen=True)
class Claim:
    """`text` says that `found` has the `expected` sign."""

    text: str
    found: Difference
    expected: Literal[1, -1] = 1
    digits: int = 1


def claim(
    text: str,
    cards: Mapping[str, Scorecard],
    methods: Sequence[str],
    names: Sequence[str],
    expected: Literal[1, -1] = 1,
    against: Sequence[str] = ("control",),
) -> Claim | None:
    """That `methods` differ from `against` on the mean of the sets `names`. None if one was not run."""
    if not {*methods, *against} <= cards.keys():
        return None
    first, second = ([cards[method] for method in side] for side in (against, methods))
    return Claim(text, mean_difference(first, second, names), expected)


def verdicts(stated: Iterable[Claim | None], card: Scorecard, note: str = "") -> Table | Prose:
    """`card` is any scorecard of the study, and tells whether its data is synthetic."""
    if not (claims := list(filter(None, stated))):
        return say("No claim concerns only the methods that were run.")
    rows = {}
    for claim, p_holm in zip(claims, holm([claim.found.p for claim in claims]), strict=True):
        found = replace(claim.found, p_holm=p_holm)
        verdict = found.verdict(claim.expected)
        doubts = ("at this scale",) * (verdict == "not detectable") + (
            "provisional: one seed",
        ) * found.provisional
        rows[claim.text] = {
            "measured": Cell(
                number(found.difference, True, claim.digits), (interval(found.ci, claim.digits),)
            ),
            "p": "< 0.001" if p_holm < 0.001 else f"{p_holm:.3f}",
            "verdict": Cell(verdict, doubts, _TONES.get(verdict, "")),
        }
    method = "A verdict needs p < 0.05 after Holm's correction across these claims."
    sets = [scored.test_set for scored in card.sets.values()]
    return Table(pd.DataFrame(rows).T.rename_axis("claim"), f"{whose(sets)} {method} {note}".strip())
