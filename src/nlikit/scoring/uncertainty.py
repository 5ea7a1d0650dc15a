"""How far a score would move with other seeds and other test rows.

Seeds and premises are crossed random effects. The variance between the seeds' scores holds the seeds' own
noise and that of their disagreements on single rows; the premises add only what all the seeds share.
`benchmarks/intervals.py` is the simulation that chose this method.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Measurement:
    """A score under each seed, and how far each of its `premises` moves it: `influence` is (premises, seeds).

    `grain` is the variance that one more premise could add. It keeps a few rows that happen to agree from
    looking certain, as Agresti and Min's pseudo-counts do.
    """

    seeds: np.ndarray
    premises: np.ndarray
    influence: np.ndarray
    grain: float

    @classmethod
    def of_rows(cls, seeds: np.ndarray, premises: np.ndarray, influence: np.ndarray) -> "Measurement":
        """From each row's premise and influence."""
        distinct, summed = _by_premise(premises, influence)
        return cls(seeds, distinct, summed, (100 / max(len(distinct), 1)) ** 2)

    def mean(self) -> "Measurement":
        """Over the seeds, as if it came from one."""
        return Measurement(
            self.seeds.mean(keepdims=True), self.premises, self.influence.mean(1, keepdims=True), self.grain
        )


def weighted_sum(terms: Iterable[tuple[float, Measurement]]) -> Measurement:
    """Seed by seed. A premise that stands in several terms stays one, so derived sets move together."""
    terms = list(terms)
    premises, influence = _by_premise(
        np.concatenate([part.premises for _, part in terms]),
        np.concatenate([weight * part.influence for weight, part in terms]),
    )
    seeds = np.sum([weight * part.seeds for weight, part in terms], axis=0)
    return Measurement(seeds, premises, influence, sum(weight**2 * part.grain for weight, part in terms))


def standard_error(parts: Sequence[Measurement]) -> tuple[float, float]:
    """Of the sum of the parts' means, whose seeds are independent; and its degrees of freedom."""
    total = weighted_sum((1, part.mean()) for part in parts)
    count = len(total.premises)
    if count < 2:
        return np.inf, 1
    of_rows = (total.influence**2).sum() * count / (count - 1)

    several = [part for part in parts if len(part.seeds) > 1]
    # One seed shows no spread, so it is given that of the seeds that it is compared with.
    lone = (len(parts) - len(several)) / max(len(several), 1)
    shares = np.array([1 / len(part.seeds) + lone for part in several])
    of_seeds = shares * [part.seeds.var(ddof=1) for part in several]
    counted_twice = shares * [part.influence.var(axis=1, ddof=1).sum() for part in several]
    shared = max(of_rows - counted_twice.sum(), 0) + total.grain

    variance, doubt = shared + of_seeds.sum(), shared**2 / (count - 1)
    if of_seeds.sum() > 1e-12:
        doubt += of_seeds.sum() ** 2 / _freedom(of_seeds, np.array([len(part.seeds) - 1 for part in several]))
    # Satterthwaite's rule: the degrees of freedom are few where the seeds are what varies.
    freedom = min(variance**2 / doubt, count - 1)
    # One set of a few seeds too often agrees by chance, so it counts for no less than the rows alone.
    return (variance if len(several) > 1 else max(variance, of_rows + total.grain)) ** 0.5, freedom


def _freedom(variances: np.ndarray, freedoms: np.ndarray) -> float:
    """Of a sum of variances (Welch, 1947). It pools the methods' seeds as far as their spreads are alike."""
    return min(variances.sum() ** 2 / (variances**2 / (freedoms + 2)).sum() - 2, freedoms.sum())


def _by_premise(premises: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places, distinct = pd.factorize(premises)
    return distinct, np.column_stack([np.bincount(places, column, len(distinct)) for column in values.T])
