"""A paper's claims, each with a verdict computed from the results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from nlikit.report.findings import Judgement
from nlikit.report.prose import Prose, say
from nlikit.report.table import Cell, Table, interval, number, whose
from nlikit.scoring.comparison import Difference, mean_difference
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.statistics import holm

_TONES = {"holds": "up", "reversed": "down"}


@dataclass(frozen=True)
class Claim:
    """`text` says that `found` has the `expected` sign, or else that it lies `within` a margin of 0."""

    text: str
    found: Difference
    expected: Literal[1, -1] = 1
    digits: int = 1
    within: float | None = None


def claim(
    text: str,
    cards: Mapping[str, Scorecard],
    methods: Sequence[str],
    names: Sequence[str],
    expected: Literal[1, -1] = 1,
    against: Sequence[str] = ("control",),
    within: float | None = None,
) -> Claim | None:
    """That `methods` differ from `against` on the mean of the sets `names`. None if one was not run."""
    if not {*methods, *against} <= cards.keys():
        return None
    first, second = ([cards[method] for method in side] for side in (against, methods))
    return Claim(text, mean_difference(first, second, names), expected, within=within)


def verdicts(stated: Iterable[Claim | None], card: Scorecard, note: str = "") -> Table | Prose:
    """`card` is any scorecard of the study, and tells whether its data is synthetic."""
    if not (claims := list(filter(None, stated))):
        return say("No claim concerns only the methods that were run.")
    rows, reached = {}, []
    adjusted = iter(holm([claim.found.p for claim in claims if not claim.within]))
    for claim in claims:
        if claim.within:
            found, verdict, p = claim.found, claim.found.within(claim.within), f"margin ±{claim.within:g}"
        else:
            found = replace(claim.found, p_holm=next(adjusted))
            verdict = found.verdict(claim.expected)
            p = "< 0.001" if found.p_holm < 0.001 else f"{found.p_holm:.3f}"
        doubts = ("at this scale",) * (verdict not in _TONES) + ("provisional: one seed",) * found.provisional
        rows[claim.text] = {
            "measured": Cell(
                number(found.difference, True, claim.digits), (interval(found.ci, claim.digits),)
            ),
            "p": p,
            "verdict": Cell(verdict, doubts, _TONES.get(verdict, "")),
        }
        reached.append(
            Judgement(claim.text, str(rows[claim.text]["measured"]), verdict, bool(found.provisional))
        )
    methods = {
        False: "A verdict needs p < 0.05 after Holm's correction across these claims.",
        True: "A claim with a margin holds if all of its interval is inside, and is reversed if none is.",
    }
    method = " ".join(methods[kind] for kind in sorted({bool(claim.within) for claim in claims}))
    sets = [scored.test_set for scored in card.sets.values()]
    caption = f"{whose(sets)} {method} {note}".strip()
    return Table(pd.DataFrame(rows).T.rename_axis("claim"), caption, verdicts=tuple(reached))
