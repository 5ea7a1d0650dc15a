"""The target that hardening was set, and whether each part of it is met."""

from collections.abc import Mapping

import pandas as pd

from nlikit.data.evalset import ADVERSARIAL, GENERALISATION
from nlikit.report.findings import Judgement
from nlikit.report.prose import listed, signed
from nlikit.report.scores import caption
from nlikit.report.table import Table, verdict_cell
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scorecard import Scorecard

GAIN, MARGIN, MNLI_MARGIN, MINUTES, ENOUGH_ROWS = 4, 2, 1, 20, 3000
GUARDED = (*ADVERSARIAL, *GENERALISATION)


def target_table(before: Scorecard, after: Scorecard, timed: Mapping[str, float] | None) -> Table:
    """`timed` has the command's `minutes` and `cores`."""
    changes = compare(before, after, [*GUARDED, "adversarial", "MNLI"])
    gain, mnli = changes["adversarial"], changes["MNLI"]
    scored = {
        f"The adversarial average rises by at least {GAIN} points": (
            signed(gain),
            _met(gain.difference >= GAIN),
        ),
        f"No adversarial or generalisation set is worse, by a margin of {MARGIN} points": _none_worse(
            changes, after
        ),
        f"MNLI falls by at most {MNLI_MARGIN} point": (signed(mnli), _met(mnli.difference >= -MNLI_MARGIN)),
    }
    found = [Judgement(part, *result, gain.provisional, of_a_paper=False) for part, result in scored.items()]
    found.append(
        Judgement(f"The command takes at most {MINUTES} minutes on two cores", *_in_time(timed), of_a_paper=False)
    )
    rows = {
        part.claim: {"measured": part.measured, "verdict": verdict_cell(part.verdict, part.provisional)}
        for part in found
    }
    method = "The first and third parts are judged on the measured difference, whatever its interval."
    text = caption({"after": after}, ["adversarial", "generalisation", "MNLI"], method)
    return Table(pd.DataFrame(rows).T.rename_axis("target"), text, ("measured",), tuple(found))


def no_worse(change: Difference, rows: int) -> str:
    """A set with enough rows fails unless it passes. A smaller one fails only if it is surely worse."""
    if change.no_worse(MARGIN) == "holds":
        return "yes"
    return "no" if change.ci[1] < 0 or rows >= ENOUGH_ROWS else "inconclusive"


def _none_worse(changes: Mapping[str, Difference], after: Scorecard) -> tuple[str, str]:
    sets: dict[str, list[str]] = {"yes": [], "no": [], "inconclusive": []}
    for name in GUARDED:
        sets[no_worse(changes[name], len(after.sets[name].test_set.rows))].append(name)
    others = [f"{verdict}: {listed(sets[verdict])}" for verdict in ("no", "inconclusive") if sets[verdict]]
    verdict = "not met" if sets["no"] else "inconclusive" if sets["inconclusive"] else "met"
    return "; ".join([f"yes: {len(sets['yes'])} sets", *others]), verdict


def _in_time(timed: Mapping[str, float] | None) -> tuple[str, str]:
    if not timed:
        return "", "not measured"
    verdict = _met(timed["minutes"] <= MINUTES) if timed["cores"] <= 2 else "not measured"
    return f"{timed['minutes']:.1f} minutes on {timed['cores']:g} cores", verdict


def _met(condition: bool) -> str:
    return "met" if condition else "not met"
