"""The quality of augmented rows."""

from collections.abc import Mapping

import pandas as pd

from nlikit.report.papers import HUMAN_AGREEMENT, JUDGE_AGREEMENT
from nlikit.report.scores import difference_cell, score_cell
from nlikit.report.table import Cell, Table, interval, number, whose
from nlikit.scoring.comparison import compare
from nlikit.scoring.metrics import is_correct
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.statistics import wilson_interval
from nlikit.scoring.votes import fleiss_kappa, majority


def example_table(tables: Mapping[str, pd.DataFrame]) -> Table:
    rows = pd.concat(tables).swaplevel().sort_index(level=0, sort_remaining=False).droplevel(0)
    return Table(rows, "The original pairs were written for this book.", words=tuple(rows.columns))


def quality_table(
    edits: Mapping[str, pd.DataFrame], before: Scorecard, after: Mapping[str, Scorecard]
) -> Table:
    rows = {}
    for method, table in edits.items():
        rows[method] = {
            "unchanged rows": f"{(~table.changed).sum():,} of {len(table):,}",
            "words replaced (%)": "–" if method == "swap" else number(100 * table.replaced.mean()),
            "judge agrees": score_cell(after[method]["agreement"]) if method in after else "not judged",
            "before": score_cell(before["agreement"]) if method in after else "",
            "difference": difference_cell(compare(before, after[method])["agreement"])
            if method in after
            else "",
            "paper": number(JUDGE_AGREEMENT[method]) if method in JUDGE_AGREEMENT else "–",
        }
    judged = before.sets["agreement"].test_set
    method_note = (
        f"The judge saw the same {len(judged.rows):,} rows before and after. Brackets hold 95% intervals."
    )
    return Table(pd.DataFrame(rows).T, f"{whose([judged])} {method_note}")


def vote_table(key: pd.DataFrame, votes: pd.DataFrame, who: str) -> Table:
    """`who` says where the labels came from, and opens the caption."""
    rows = {}
    for method, items in key.groupby("method"):
        decided = majority(votes.loc[items.index]).dropna()
        right, kappa = (
            int(is_correct(decided, items.label[decided.index]).sum()),
            fleiss_kappa(votes.loc[items.index]),
        )
        bounds = (interval(wilson_interval(right, len(items))),)
        rows[method] = {
            "items": len(items),
            "ties": len(items) - len(decided),
            "Fleiss' kappa": "–" if pd.isna(kappa) else number(kappa, digits=2),
            "majority agrees": Cell(number(100 * right / len(items)), bounds),
            "the paper's annotators": number(HUMAN_AGREEMENT[str(method)]),
        }
    return Table(pd.DataFrame(rows).T, f"{who} A tie does not confirm a label. Brackets hold 95% intervals.")
