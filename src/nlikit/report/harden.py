"""A model before and after hardening, and the target that it was set."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from nlikit.data.evalset import ADVERSARIAL, GENERALISATION
from nlikit.report.findings import Verdict
from nlikit.report.prose import listed, signed
from nlikit.report.scores import Cards, caption, difference_cell, difference_table, score_cell
from nlikit.report.table import Cell, Table, number, whose
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scorecard import Scorecard

GAIN, MARGIN, MNLI_MARGIN, MINUTES, ENOUGH_ROWS = 4, 2, 1, 20, 3000
_PAIRED = (
    "Differences have paired 95% intervals, and * is significant after Holm's correction down the table."
)
_TONES = {"met": "up", "not met": "down", "yes": "up", "no": "down"}


def change_table(before: Scorecard, after: Scorecard, names: Sequence[str], judged: bool = False) -> Table:
    """A row a set. `judged` adds whether each is no worse, by the target's margin."""
    rows = {}
    for name, change in compare(before, after, names).items():
        size = len(after.sets[name].test_set.rows) if name in after.sets else 0
        row = rows[name if size else f"{name} average"] = {
            "rows": f"{size:,}" if size else "",
            "before": score_cell(before[name]),
            "after": score_cell(after[name]),
            "difference": difference_cell(change),
        }
        if after.seeds > 1:
            row["seeds"] = ", ".join(map(number, after[name].seeds))
        if judged:
            verdict = _no_worse(change, size) if name in (*ADVERSARIAL, *GENERALISATION) else ""
            row["no worse"] = Cell(verdict, tone=_TONES.get(verdict, ""))
    return Table(pd.DataFrame(rows).T, caption({"after": after}, names, _PAIRED))


def held_out_table(before: Scorecard, after: Scorecard) -> Table:
    edits = (
        "The pairs were held out of training. All but `ordinary` are edited as the training pairs were, so "
        "their gains are targeted. `nlikit eval` gives an independent test."
    )
    return replace(change_table(before, after, list(after.sets)), caption=f"{_PAIRED} {edits}")


def search_table(cards: Cards) -> Table:
    """Each recipe that was tried, against the `unchanged` model."""
    sets = [scored.test_set for scored in cards["unchanged"].sets.values()]
    table = difference_table(cards, [test_set.name for test_set in sets], against="unchanged")
    sizes = sorted(len(test_set.rows) for test_set in sets)
    method = (
        "Dev sets, from MNLI matched; the generated one is always synthetic. One run each, on "
        f"{sizes[0]:,} to {sizes[-1]:,} rows a set. Rows give the difference from the unchanged model, with "
        "a paired 95% interval. * is significant after Holm's correction along its row."
    )
    return replace(table, caption=f"{whose(sets[:1])} {method}")


def parts(card: Scorecard, name: str, groups: pd.Series) -> Scorecard:
    """The set `name` as several sets. `groups` names each row's."""
    pieces = {
        str(group): card.sets[name].part(rows) for group, rows in groups.groupby(groups).indices.items()
    }
    return Scorecard(
        replace(piece, test_set=replace(piece.test_set, name=group)) for group, piece in pieces.items()
    )


def target_table(before: Scorecard, after: Scorecard, timed: Mapping[str, float] | None) -> Table:
    """`timed` has the command's `minutes` and `cores`."""
    changes = compare(before, after, [*ADVERSARIAL, *GENERALISATION, "adversarial", "MNLI"])
    sets: dict[str, list[str]] = {"yes": [], "no": [], "inconclusive": []}
    for name in (*ADVERSARIAL, *GENERALISATION):
        sets[_no_worse(changes[name], len(after.sets[name].test_set.rows))].append(name)
    others = [f"{verdict}: {listed(sets[verdict])}" for verdict in ("no", "inconclusive") if sets[verdict]]
    gain, mnli = changes["adversarial"], changes["MNLI"]
    found = [
        Verdict(
            f"The adversarial average rises by at least {GAIN} points",
            signed(gain),
            _met(gain.difference >= GAIN),
        ),
        Verdict(
            f"No adversarial or generalisation set is worse, by a margin of {MARGIN} points",
            "; ".join([f"yes: {len(sets['yes'])} sets", *others]),
            "not met" if sets["no"] else "inconclusive" if sets["inconclusive"] else "met",
        ),
        Verdict(
            f"MNLI falls by at most {MNLI_MARGIN} point", signed(mnli), _met(mnli.difference >= -MNLI_MARGIN)
        ),
        Verdict(
            f"The command takes at most {MINUTES} minutes on two cores",
            f"{timed['minutes']:.1f} minutes on {timed['cores']:g} cores" if timed else "",
            _met(timed["minutes"] <= MINUTES) if timed and timed["cores"] <= 2 else "not measured",
        ),
    ]
    rows = {
        part.claim: {
            "measured": part.measured,
            "verdict": Cell(part.verdict, tone=_TONES.get(part.verdict, "")),
        }
        for part in found
    }
    method = "The first and third parts are judged on the measured difference, whatever its interval."
    text = caption({"after": after}, ["adversarial", "generalisation", "MNLI"], method)
    return Table(pd.DataFrame(rows).T.rename_axis("target"), text, ("measured",), tuple(found))


def _no_worse(change: Difference, rows: int) -> str:
    """A set with enough rows fails unless it passes. A smaller one fails only if it is surely worse."""
    verdict = change.no_worse(MARGIN)
    if verdict == "holds":
        return "yes"
    return "no" if verdict == "reversed" or rows >= ENOUGH_ROWS else "inconclusive"


def _met(condition: bool) -> str:
    return "met" if condition else "not met"
