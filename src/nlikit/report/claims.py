"""A paper's claims, each with a verdict computed from the results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from nlikit.report.table import Cell, Table, interval, number, whose
from nlikit.scoring.comparison import Difference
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


def verdicts(claims: Sequence[Claim], card: Scorecard, note: str = "") -> Table:
    """`card` is any scorecard of the study, and tells whether its data is synthetic."""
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
            "p": f"{p_holm:.3f}",
            "verdict": Cell(verdict, doubts, _TONES.get(verdict, "")),
        }
    method = "A verdict needs p < 0.05 after Holm's correction across these claims."
    sets = [scored.test_set for scored in card.sets.values()]
    return Table(pd.DataFrame(rows).T.rename_axis("claim"), f"{whose(sets)} {method} {note}".strip())
