"""Several annotators' labels for the same items: a table with a row an item and a column an annotator."""

import numpy as np
import pandas as pd

from nlikit.data.labels import CLASSES


def majority(votes: pd.DataFrame) -> pd.Series:
    """Missing where the commonest labels tie."""
    counts = _counts(votes)
    alone = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return pd.Series(np.array(CLASSES)[counts.argmax(axis=1)], votes.index).where(alone)


def fleiss_kappa(votes: pd.DataFrame) -> float:
    """Each item counts once, however many labelled it. It needs two labels."""
    counts = _counts(votes)
    voters = counts.sum(axis=1)
    observed = ((counts * (counts - 1)).sum(axis=1) / (voters * (voters - 1))).mean()
    expected = ((counts / voters[:, None]).mean(axis=0) ** 2).sum()
    return float((observed - expected) / (1 - expected)) if expected < 1 else np.nan


def _counts(votes: pd.DataFrame) -> np.ndarray:
    return np.column_stack([(votes == label).sum(axis=1) for label in CLASSES])
