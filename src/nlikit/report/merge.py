"""What went into each mixture of corpora."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nlikit.report.table import Cell, Table, number, origin

if TYPE_CHECKING:
    from nlikit.study import Merged, Study


def weight_table(study: "Study", mixtures: Mapping[str, "Merged"]) -> Table:
    """Mixtures of the same corpora: a row a corpus, and a column for each way to weigh them."""
    from nlikit.study import Counts, Performance, Rows

    tables = next(iter(mixtures.values())).tables
    counts = [study.result(Counts(rows=rows)) for rows in tables if isinstance(rows, Rows)]
    sizes = [int(table.rows.item()) for table in counts]
    columns: dict[str, list] = {"training pairs": [f"{size:,}" for size in sizes]}
    for name, mixture in mixtures.items():
        if isinstance(mixture.weights, Performance):
            columns["score alone"] = list(map(number, study.result(mixture.weights).score))
        weights = np.array(mixture.weights_of(study, sizes))
        columns[name] = [
            Cell(f"{number(100 * share)}%", (f"weight {weight:.3g}",))
            for weight, share in zip(weights, weights * sizes / (weights @ sizes), strict=True)
        ]
    corpora = [table.attrs["corpus"].upper().replace("DNC", "DNC, for DNLI") for table in counts]
    method = "Each corpus's share of the total weight, and under it the weight of one of its pairs."
    return Table(pd.DataFrame(columns, corpora), f"{origin(bool(study.generated))} {method}")
