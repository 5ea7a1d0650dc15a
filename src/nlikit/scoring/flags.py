"""How many answers a checker flags, and what a few labels say about the true share of faulty ones."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from nlikit.scoring.statistics import Interval, wilson_interval

VERDICTS = ("supported", "unsupported", "contradicted", "no claim")
FLAGGED = ("unsupported", "contradicted")
# One random sample in a thousand is taken for a chosen one.
_TOO_UNLIKELY = 0.001


@dataclass(frozen=True)
class Share:
    """`n` answers out of `of`, as a percentage with its 95% interval."""

    n: int
    of: int
    share: float
    ci: Interval


@dataclass(frozen=True)
class EstimatedShare:
    """An estimated percentage of the answers, with its 95% interval."""

    share: float
    ci: Interval


@dataclass(frozen=True)
class LabelledSummary:
    """What the answers that have a label say about the checker, and about the other answers.

    Attributes:
        faulty: The share that the labels alone give.
        flags_right: The faulty answers among the flagged ones, or None if none is flagged.
        faults_caught: The flagged answers among the faulty ones, or None if none is faulty.
        estimate: For all answers. It is None if the labelled ones are plainly no random sample.
    """

    answers: int
    faulty: Share
    flags_right: Share | None
    faults_caught: Share | None
    estimate: EstimatedShare | None


@dataclass(frozen=True)
class Summary:
    """The share of each verdict. `labelled` is None where no answer has a label."""

    answers: int
    verdicts: dict[str, Share]
    flagged: Share
    wrong_citations: Share
    labelled: LabelledSummary | None


def summarise(answers: pd.DataFrame) -> Summary:
    """Of a table with `verdict`, `support`, `wrong_citation` and `faulty`, which is NaN without a label."""
    verdicts = answers.verdict.to_numpy()
    flagged = np.isin(verdicts, FLAGGED)
    faulty = answers.faulty.to_numpy(float)
    return Summary(
        answers=len(answers),
        verdicts={verdict: share_of(verdicts == verdict) for verdict in VERDICTS},
        flagged=share_of(flagged),
        wrong_citations=share_of(answers.wrong_citation.to_numpy(bool)),
        labelled=None if np.isnan(faulty).all() else _labelled(flagged, faulty, answers.support),
    )


def share_of(hits: np.ndarray) -> Share:
    count = int(hits.sum())
    return Share(count, len(hits), 100 * count / len(hits), wilson_interval(count, len(hits)))


def worst_first(answers: pd.DataFrame) -> np.ndarray:
    """The positions of the flagged answers and then of the others, each from the least support up."""
    return np.lexsort((answers.support, ~answers.verdict.isin(FLAGGED)))


def estimate_faulty(flagged: np.ndarray, faulty: np.ndarray) -> EstimatedShare:
    """Prediction-powered inference: the labels' mean, corrected by how the flags of all answers differ.

    With the flags as predictions, and their weight tuned for the least variance, this is the share of faults
    among the labelled flags and among the other labelled answers, each weighted by its share of all answers.
    The interval joins those of the three shares, since a normal one is too narrow with few faults.

    Args:
        flagged: Whether the checker flags each answer.
        faulty: 1 or 0 for a random sample of the answers, and NaN for the rest.
    """
    labelled = ~np.isnan(faulty)
    labels, flags = faulty[labelled], flagged[labelled]
    if labelled.all() or flags.all() or not flags.any():  # The flags can add nothing.
        return _cautious_share(labels)
    weight = _cautious_share(flagged)
    among_flagged, among_others = _cautious_share(labels[flags]), _cautious_share(labels[~flags])
    slope = (among_flagged.share - among_others.share) / 100
    estimate = among_others.share + slope * weight.share
    terms = [(weight.share / 100, among_flagged), (1 - weight.share / 100, among_others), (slope, weight)]
    moves = np.sort([factor * (np.array(part.ci) - part.share) for factor, part in terms])
    down, up = np.sqrt((moves**2).sum(axis=0)).tolist()
    return EstimatedShare(estimate, (max(estimate - down, 0), min(estimate + up, 100)))


def _cautious_share(hits: np.ndarray) -> EstimatedShare:
    """With Agresti and Coull's interval. Joined, Wilson's miss the truth too often where faults are rare."""
    z = float(ndtri(0.975))
    count = len(hits) + z**2
    centre = 100 * (float(hits.sum()) + z**2 / 2) / count
    half = z * (centre * (100 - centre) / count) ** 0.5
    return EstimatedShare(100 * float(hits.mean()), (max(centre - half, 0), min(centre + half, 100)))


def _labelled(flagged: np.ndarray, faulty: np.ndarray, support: pd.Series) -> LabelledSummary:
    labelled = ~np.isnan(faulty)
    flags, faults = flagged[labelled], faulty[labelled] == 1
    return LabelledSummary(
        answers=len(flags),
        faulty=share_of(faults),
        flags_right=share_of(faults[flags]) if flags.any() else None,
        faults_caught=share_of(flags[faults]) if faults.any() else None,
        estimate=estimate_faulty(flagged, faulty) if _may_be_random(labelled, support) else None,
    )


def _may_be_random(labelled: np.ndarray, support: pd.Series) -> bool:
    """A rank-sum test. People tend to label the worst answers first, and those say nothing of the rest."""
    ranks, count = support.rank().to_numpy(), labelled.sum()
    if labelled.all() or ranks.var() == 0:
        return True
    error = (ranks.var(ddof=1) / count * (1 - count / len(ranks))) ** 0.5
    return bool(2 * ndtr(-abs(ranks[labelled].mean() - ranks.mean()) / error) >= _TOO_UNLIKELY)
