"""How the sets' scores move together over many runs."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from nlikit.scoring.bootstrap import DRAWS, percentile_interval, two_sided_p
from nlikit.scoring.comparison import Difference
from nlikit.scoring.scorecard import Scorecard

SetPairs = Sequence[tuple[str, str]]


def run_scores(cards: Mapping[str, Scorecard], names: Sequence[str]) -> pd.DataFrame:
    """A row for each seed of each model that has all of `names`, indexed by the model."""
    return pd.concat(
        pd.DataFrame({name: card[name].seeds for name in names}, index=[model] * card.seeds)
        for model, card in cards.items()
        if all(name in card for name in names)
    )


def correlation(runs: pd.DataFrame, pairs: SetPairs, minus: SetPairs = ()) -> Difference:
    """The mean correlation of `pairs` of sets, less that of the pairs in `minus`.

    The seeds of one model are not independent, so the bootstrap draws whole models.
    """
    scores, (model, models) = runs.to_numpy(), pd.factorize(runs.index)
    place = runs.columns.get_loc

    def contrast(copies: np.ndarray) -> float:
        if np.count_nonzero(copies) < 3:  # Any two models lie on a line.
            return np.nan
        matrix = np.corrcoef(scores.repeat(copies[model], axis=0).T)
        means = [
            np.mean([matrix[place(a), place(b)] for a, b in part]) if part else 0 for part in (pairs, minus)
        ]
        return means[0] - means[1]

    resamples = np.random.RandomState(0).multinomial(
        len(models), np.full(len(models), 1 / len(models)), DRAWS
    )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A constant score has none.
        value, draws = contrast(np.ones(len(models), dtype=int)), np.array([*map(contrast, resamples)])
        ci = percentile_interval(draws)
    # With so few models that every draw is the whole sample, the bootstrap would claim certainty.
    p = two_sided_p(draws[~np.isnan(draws)]) if len(models) > 4 else 1.0
    return Difference(value, ci, p, p, provisional=runs.index.is_unique)
