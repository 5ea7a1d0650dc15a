"""One model's scores, or one comparison, with a row a set."""

from collections.abc import Mapping

import pandas as pd

from nlikit.report.scores import difference_cell
from nlikit.report.table import Cell, Table, interval, number
from nlikit.scoring.comparison import Difference
from nlikit.scoring.resample import resampled_test_set
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Estimate


def summary_table(card: Scorecard, resample: bool = False) -> Table:
    rows = {}
    for name in [*card.sets, *card.averages]:
        row = {"score": number(card[name].score), "95% interval": interval(card[name].ci)}
        if name in card.sets:
            test_set = card.sets[name].test_set
            size = f"{len(test_set.rows):,}" + f" of {test_set.total:,}" * test_set.sampled
            row |= {"rows": size, "metric": test_set.metric, "origin": test_set.origin}
            if resample:
                mean, ci, _ = resampled_test_set(card.sets[name])
                row["mean of ten 90% draws"] = f"{number(mean)} {interval(ci)}"
        rows[name if name in card.sets else f"{name} average"] = row
    return Table(pd.DataFrame(rows).T.fillna(""), " ".join(card.notes()))


def comparison_table(first: Scorecard, second: Scorecard, found: Mapping[str, Difference]) -> Table:
    def cell(estimate: Estimate) -> Cell:
        seeds = (f"({', '.join(map(number, estimate.seeds))})",) * (len(estimate.seeds) > 1)
        return Cell(number(estimate.score), seeds)

    rows = {
        name if name in first.sets else f"{name} average": {
            "first": cell(first[name]),
            "second": cell(second[name]),
            "difference": difference_cell(difference),
            "p": f"{difference.p:.3g}",
            "p (Holm)": f"{difference.p_holm:.3g}",
        }
        for name, difference in found.items()
    }
    caption = "Second minus first, with a paired 95% interval. * is significant after Holm's correction."
    if max(first.seeds, second.seeds) > 1:
        caption += (
            " Results on one side are taken for seeds. Scores are medians, and differences are of means."
        )
    one_seed = " With one run on a side, this says nothing of other seeds." * (
        min(first.seeds, second.seeds) == 1
    )
    return Table(pd.DataFrame(rows).T, caption + one_seed)
