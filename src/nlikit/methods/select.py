"""Choosing a checkpoint by its dev scores (section 6.2 of the paper)."""

from typing import Literal, get_args

import pandas as pd

from nlikit.errors import InputError

Rule = Literal["origin", "mixed", "oracle"]
RULES: tuple[Rule, ...] = get_args(Rule)


def pooled_accuracy(curves: pd.DataFrame) -> pd.Series:
    """By step, over all the rows of the sets in `curves`, which has `step`, `set`, `right` and `rows`."""
    sums = curves.groupby("step")[["right", "rows"]].sum()
    return 100 * sums.right / sums.rows


def chosen_step(curves: pd.DataFrame, rule: Rule, origin: str, tested: str | None) -> int:
    """For a model trained on `origin` and tested on `tested`. Of equal checkpoints the first is chosen."""
    judges = {"origin": [origin], "mixed": curves.set, "oracle": [tested]}[rule]
    if not curves.set.isin(judges).any():
        raise InputError(f"The rule {rule} has no dev set to select on for {tested or 'these pairs'}.")
    return int(pooled_accuracy(curves[curves.set.isin(judges)]).idxmax())
