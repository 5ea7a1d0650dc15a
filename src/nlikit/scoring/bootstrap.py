"""One bootstrap for every set and model, so that any two results are paired.

Each draw gives a source row a Poisson(1) weight that depends only on the source and the row's number. Sets
that derive from the same rows are therefore resampled together, whichever of them are scored.
"""

import math
from functools import lru_cache

import numpy as np
import pandas as pd
import xxhash

DRAWS = 2000
_BLOCK = 512
_POISSON_CDF = np.cumsum([math.exp(-1) / math.factorial(count) for count in range(10)])
_POISSON = np.searchsorted(_POISSON_CDF, (np.arange(1 << 16) + 0.5) / (1 << 16)).astype(np.uint8)


def resampled_sums(rows: pd.DataFrame, values: np.ndarray) -> np.ndarray:
    """The column sums of `values` in each draw of `rows`: (draws, columns)."""
    sums = np.zeros((DRAWS, values.shape[1]))
    blocks, places = np.divmod(rows.source_row.to_numpy(), _BLOCK)
    for (source, block), members in rows.groupby([rows.source.to_numpy(), blocks]).indices.items():
        weights = _weights(source, int(block))[places[members]]
        sums += weights.T.astype(np.float32) @ values[members].astype(np.float32)
    return sums


def resampled_median(draws: np.ndarray) -> np.ndarray:
    """From (seeds, draws) to (draws,): the median of seeds drawn with replacement, alike for every method."""
    picks = np.random.RandomState(0).randint(len(draws), size=draws.shape)
    return np.median(np.take_along_axis(draws, picks, axis=0), axis=0)


def percentile_interval(draws: np.ndarray) -> tuple[float, float]:
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return float(low), float(high)


def two_sided_p(differences: np.ndarray) -> float:
    rarer_side = min((differences <= 0).sum(), (differences >= 0).sum())
    return float(min(1, 2 * (rarer_side + 1) / (len(differences) + 1)))


@lru_cache(maxsize=160)  # 1 MB each
def _weights(source: str, block: int) -> np.ndarray:
    generator = np.random.SFC64([xxhash.xxh32_intdigest(source.encode()), block])
    return _POISSON[generator.random_raw(_BLOCK * DRAWS // 4).view(np.uint16)].reshape(_BLOCK, DRAWS)
