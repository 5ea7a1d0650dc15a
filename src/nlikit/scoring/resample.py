"""The two procedures that go by the name of Parrish et al. (2021)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nlikit.scoring.metrics import METRICS
from nlikit.scoring.scores import Scored
from nlikit.scoring.statistics import student


class MeanScore(NamedTuple):
    mean: float
    ci: tuple[float, float]
    scores: list[float]


def resampled_test_set(scored: Scored, draws: int = 10, share: float = 0.9, seed: int = 0) -> MeanScore:
    """Scores on draws of the test rows, with replacement.

    The interval is that of their mean. It shrinks with more draws, and is not the score's uncertainty.
    """
    metric = METRICS[scored.test_set.metric]
    tally = metric.tally(scored.predictions[0], scored.test_set.rows.label)
    rows = np.random.RandomState(seed).randint(len(tally), size=(draws, max(1, round(share * len(tally)))))
    return mean_score(metric.score(tally[rows].sum(axis=1)).tolist())


def mean_of_models(scores: Sequence[float]) -> MeanScore:
    """The paper's own: the mean score of several models, with a 95% bootstrap over the models alone."""
    means = np.random.RandomState(0).choice(scores, (10_000, len(scores))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return MeanScore(float(np.mean(scores)), (float(low), float(high)), list(scores))


def mean_score(scores: list[float]) -> MeanScore:
    """With Student's 95% interval."""
    mean, error = float(np.mean(scores)), np.std(scores, ddof=1) / len(scores) ** 0.5
    return MeanScore(mean, student(mean, error, len(scores) - 1)[0], scores)
