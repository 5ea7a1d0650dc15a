"""A model before and after hardening."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from nlikit.report.scores import Cards, caption, difference_cell, difference_table, score_cell
from nlikit.report.table import Table, number, verdict_cell, whose
from nlikit.report.target import GUARDED, no_worse
from nlikit.scoring.comparison import compare
from nlikit.scoring.scorecard import Scorecard

_PAIRED = (
    "Differences have paired 95% intervals, and * is significant after Holm's correction down the table."
)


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
            row["no worse"] = verdict_cell(no_worse(change, size)) if name in GUARDED else ""
    return Table(pd.DataFrame(rows).T, caption({"after": after}, names, _PAIRED))


def held_out_table(before: Scorecard, after: Scorecard) -> Table:
    edits = (
        "The pairs were held out of training. All but `ordinary` are edited as the training pairs were, so "
        "their gains are targeted. `nlikit eval` gives an independent test."
    )
    return replace(change_table(before, after, list(after.sets)), caption=f"{_PAIRED} {edits}")


def search_table(cards: Cards) -> Table:
    """Each recipe that was tried, against the `unchanged` model. An edit that suited no pair is left out."""
    sets = [scored.test_set for scored in cards["unchanged"].sets.values() if len(scored.test_set.rows)]
    table = difference_table(cards, [test_set.name for test_set in sets], against="unchanged")
    sizes = sorted(len(test_set.rows) for test_set in sets)
    method = (
        "Dev sets, from MNLI matched; the generated one is always synthetic. One run each, on "
        f"{sizes[0]:,} to {sizes[-1]:,} rows a set. Columns give the difference from the unchanged model, "
        "with a paired 95% interval. * is significant after Holm's correction down its column."
    )
    return replace(table, cells=table.cells.T, caption=f"{whose(sets[:1])} {method}")


def parts(card: Scorecard, name: str, groups: pd.Series) -> Scorecard:
    """The set `name` as several sets. `groups` names each row's."""
    pieces = {
        str(group): card.sets[name].part(rows) for group, rows in groups.groupby(groups).indices.items()
    }
    named = [replace(piece, test_set=replace(piece.test_set, name=group)) for group, piece in pieces.items()]
    return Scorecard(named, card.paired)
