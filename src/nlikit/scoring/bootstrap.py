"""One bootstrap for every set and model, so that any two results are paired.

Each draw gives a source row a Poisson(1) weight that depends only on the source and the row's number. Sets
that derive from the same rows are therefore resampled together, whichever of them are scored.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import xxhash

from nlikit.scoring.statistics import Interval, student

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


def resampled_median(draws: np.ndarray, stream: int) -> np.ndarray:
    """From (seeds, draws) to (draws,): the median of seeds that are drawn with replacement.

    Methods on the same `stream` draw the same seeds, and so are paired.
    """
    picks = np.random.RandomState(stream).randint(len(draws), size=draws.shape)
    return np.median(np.take_along_axis(draws, picks, axis=0), axis=0)


def read_draws(value: float, draws: np.ndarray, *seeds: Sequence[float]) -> tuple[Interval, float]:
    """The 95% interval of `value`, and the two-sided p that it is 0.

    Percentiles cannot see beyond a few seeds: three that agree by chance would look certain. So where the
    draws resample `seeds`, they give the standard error, and Student's t has Satterthwaite's degrees of
    freedom, which are few when the seeds are what varies.
    """
    samples, variance = [sample for sample in seeds if len(sample) > 1], np.nanvar(draws)
    if not samples or variance < 1e-12:
        low, high = np.nanpercentile(draws, [2.5, 97.5])
        rarer_side = min((draws <= 0).sum(), (draws >= 0).sum())
        return (float(low), float(high)), float(min(1, 2 * (rarer_side + 1) / (len(draws) + 1)))
    # A median varies up to twice as much as a mean.
    doubt = sum((2 * np.var(sample, ddof=1) / len(sample)) ** 2 / (len(sample) - 1) for sample in samples)
    freedom = max(variance**2 / max(doubt, 1e-12), min(map(len, samples)) - 1)
    return student(value, variance**0.5, freedom)


@lru_cache(maxsize=160)  # 1 MB each
def _weights(source: str, block: int) -> np.ndarray:
    generator = np.random.SFC64([xxhash.xxh32_intdigest(source.encode()), block])
    return _POISSON[generator.random_raw(_BLOCK * DRAWS // 4).view(np.uint16)].reshape(_BLOCK, DRAWS)
