"""Whether a model is as often right as it is sure."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from nlikit.data.labels import covered
from nlikit.scoring.predictions import probability_columns, with_probabilities
from nlikit.scoring.scores import Scored

_BINS = 10


def confidence(scored: Scored) -> np.ndarray:
    """The probability of the answer as it is scored, or NaN. On a two-way set it is that of both classes."""
    table, gold = scored.predictions[0], scored.test_set.rows.label
    labels, answers = probability_columns(table), covered(table.prediction)
    for merged in {"non-entailment", "non-contradiction"} & set(gold.unique()):
        classes = covered([merged])
        answers = np.where((answers & classes).any(axis=1, keepdims=True), answers | classes, answers)
    sure = (table[labels].to_numpy(float) * (answers @ covered(labels).T)).sum(axis=1)
    return np.where(with_probabilities(table), sure, np.nan)


def reliability(sets: Iterable[Scored]) -> pd.DataFrame:
    """The `rows`, mean `confidence` and `accuracy` in each tenth of confidence."""
    rows = pd.concat(
        pd.DataFrame({"confidence": confidence(part), "accuracy": part.right[0]}) for part in sets
    )
    rows = rows.dropna()  # those without probabilities
    bins = rows.groupby(np.minimum(rows.confidence.to_numpy() * _BINS, _BINS - 1).astype(int))
    return (100 * bins.mean()).assign(rows=bins.size())


def calibration_error(bins: pd.DataFrame) -> float:
    """The expected calibration error, in points."""
    return float(np.average((bins.confidence - bins.accuracy).abs(), weights=bins.rows))
