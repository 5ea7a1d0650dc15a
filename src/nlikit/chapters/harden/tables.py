"""The tables that `nlikit harden` prints."""

import pandas as pd

from nlikit.chapters.harden.guard import Guarded
from nlikit.report.scores import difference_cell, score_cell
from nlikit.report.table import Cell, Table, number, verdict_cell
from nlikit.scoring.comparison import compare
from nlikit.scoring.gate import Criterion
from nlikit.scoring.scores import Scorecard


def held_out_table(
    before: Scorecard, after: Scorecard, kept: tuple[Scorecard, Scorecard] | None = None, share: float = 1
) -> Table:
    rows = {f"kept: {name}": row for name, row in _changes(*kept).items()} if kept else {}
    text = (
        f"The weights lie {share:.0%} of the way from the old to the trained. Differences have paired 95% "
        "intervals, and * is significant after Holm's correction. No pair here was trained on. The kept rows "
        "are those on which the guard confirms a distance. The rows after `ordinary` are edits like those of "
        "training, so their gains are targeted. `nlikit eval` gives an independent test."
    )
    return Table(pd.DataFrame(rows | _changes(before, after)).T, text)


def _changes(before: Scorecard, after: Scorecard) -> dict[str, dict[str, object]]:
    return {
        name: {
            "rows": f"{len(after.sets[name].test_set.rows):,}",
            "before": score_cell(before[name]),
            "after": score_cell(after[name]),
            "difference": difference_cell(change),
        }
        for name, change in compare(before, after).items()
    }


def guard_table(found: Guarded) -> Table:
    """A row for each distance that the guard tried."""

    def cell(checks: list[Criterion], name: str) -> Cell:
        score, *balanced = own = [check for check in checks if check.name == name]
        lowest = sorted(check.change.difference for check in balanced)[:1]
        notes = tuple(f"balanced {number(change, signed=True)}" for change in lowest)
        failed = any(check.failed for check in own)
        return Cell(number(score.change.difference, signed=True), notes, "down" if failed else "")

    rows = {
        f"{distance:.0%}": {check.name: cell(checks, check.name) for check in checks}
        | {"passes": verdict_cell("no" if found.failures(distance) else "yes")}
        for distance, checks in found.trials.items()
    }
    margin = found.trials[found.last.share][0].margin
    text = (
        "Changes on the first sample of each set or, where that passes, on the second. A set fails if its "
        f"accuracy or its balanced accuracy falls by more than {margin:g}."
    )
    return Table(pd.DataFrame(rows).T.rename_axis("distance"), text)
