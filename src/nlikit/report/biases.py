"""How much each bias-only model can tell."""

from collections.abc import Mapping

import pandas as pd

from nlikit.report.papers import BIAS_ONLY_ACCURACY
from nlikit.report.scores import score_cell
from nlikit.report.table import Table, number, whose
from nlikit.scoring.scorecard import Scorecard


def bias_table(cards: Mapping[str, Scorecard]) -> Table:
    """Each card holds one bias-only model's scores on one dev set."""
    rows, sets = {}, []
    for bias, card in cards.items():
        (scored,) = card.sets.values()
        sets.append(scored.test_set)
        rows[bias] = {
            "classes": 2 if card.two_way else 3,
            "dev accuracy": score_cell(scored.estimate),
            "majority class": number(scored.majority),
            "paper": number(BIAS_ONLY_ACCURACY[bias]) if bias in BIAS_ONLY_ACCURACY else "–",
        }
    method = (
        f"{len(sets[0].rows):,} dev rows, with 95% intervals. The paper's figures are on MNLI mismatched."
    )
    return Table(pd.DataFrame(rows).T, f"{whose(sets)} {method}")
