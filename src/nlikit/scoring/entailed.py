"""Beside the score: balanced accuracy, AUROC, thresholds for a precision or recall, and calibration."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.labels import UNREADABLE, covered
from nlikit.errors import InputError
from nlikit.scoring.predictions import probability_columns, two_way_label, with_probabilities
from nlikit.scoring.scores import Estimate, Scored, rate
from nlikit.scoring.statistics import Influence


def entailed_or_not(predictions: pd.DataFrame) -> pd.DataFrame:
    """The most probable of the three classes decides, as in the paper, and then the other two are merged."""
    if two_way_label(predictions) == "non-contradiction":
        raise InputError(
            "These predictions say only whether a pair is a contradiction, not if it is entailed."
        )
    labels, others = (
        predictions.prediction,
        [name for name in probability_columns(predictions) if name != "entailment"],
    )
    merged = predictions.drop(columns=others).assign(
        prediction=labels.where(labels.isin(["entailment", UNREADABLE]), "non-entailment")
    )
    # The column marks the model as two-way, even where it has no probabilities.
    return merged.assign(**{"non-entailment": predictions[others].sum(axis=1, min_count=1)})


def has_both_classes(scored: Scored) -> bool:
    """Whether the set has entailed pairs and others, and its labels and the answers tell them apart."""
    gold = scored.test_set.rows.label
    hidden = gold.eq("non-contradiction").any() or two_way_label(scored.predictions[0]) == "non-contradiction"
    return not hidden and gold.eq("entailment").nunique() == 2


def p_entailment(scored: Scored) -> np.ndarray | None:
    """Each row's probability of entailment. An answer that could not be read has 0."""
    table = scored.predictions[0]
    if "entailment" not in table:
        return None
    found = table.entailment.mask(table.prediction == UNREADABLE, 0).to_numpy(float)
    return None if np.isnan(found).any() else found


def balanced_accuracy(scored: Scored) -> Estimate:
    """The mean of the accuracies on entailed pairs and on the others."""
    entailed, said = _entailed(scored), np.array([table.prediction for table in scored.predictions])
    right = ((said == "entailment") == entailed) & (said != UNREADABLE)
    return _mean_of_classes(scored, 100.0 * right, entailed, weight=0.5)


def mean_recall(scored: Scored) -> Estimate:
    """The mean of the accuracies on each gold label that at least 1% of the rows have."""
    gold = scored.test_set.rows.label
    common = scored.part(np.flatnonzero(gold.map(gold.value_counts(normalize=True)) >= 0.01))
    labels = common.test_set.rows.label
    return _mean_of_classes(common, 100.0 * common.right, labels.to_numpy(), weight=1 / labels.nunique())


def auroc(scored: Scored) -> Estimate | None:
    """With DeLong's interval: each row's share of the other class that it is ranked rightly against."""
    if (found := p_entailment(scored)) is None:
        return None
    entailed, ranked = _entailed(scored), pd.Series(found)
    others_below = (ranked.rank() - ranked.groupby(entailed).rank()).to_numpy()
    shares = np.where(entailed, others_below / (~entailed).sum(), 1 - others_below / entailed.sum())
    return _mean_of_classes(scored, 100 * shares[None], entailed, weight=1)


def at_precision(scored: Scored, target: float) -> dict[str, Any]:
    """The lowest threshold that reaches `target` percent on half the premises, tried on the rest."""
    if (found := p_entailment(scored)) is None:
        raise InputError("--precision needs the probability of entailment, and these predictions lack it.")
    entailed, premises = _entailed(scored), scored.test_set.premises
    choosing = premises % 2 == 0
    by_value = pd.Series(entailed[choosing]).groupby(found[choosing]).agg(["sum", "size"])[::-1].cumsum()
    reaching = by_value.index[100 * by_value["sum"] >= target * by_value["size"]]
    result: dict[str, Any] = {
        "target": target,
        "threshold": None,
        "chosen_on": int(choosing.sum()),
        "n": int((~choosing).sum()),
    }
    if reaching.empty:
        return result
    accepted = found >= reaching.min()
    for name, hits, among in [("precision", entailed, accepted), ("recall", accepted, entailed)]:
        rows = among & ~choosing
        measured = rate(hits[rows], premises[rows]) if rows.any() else None
        result |= {name: measured and measured.score, f"{name}_ci": measured and list(measured.ci)}
    return result | {"threshold": float(reaching.min())}


def at_recall(scored: Scored, target: float) -> dict[str, Any]:
    """The lowest threshold that flags `target` percent of the faults on half the premises, tried on the rest.

    A pair is faulty if it is not entailed, and flagged if its probability is below the threshold.
    """
    support = p_entailment(scored)
    if support is None:
        raise InputError("--recall needs the probability of entailment, and these predictions lack it.")
    faulty, premises = ~_entailed(scored), scored.test_set.premises
    choosing = premises % 2 == 0
    faults = np.sort(support[faulty & choosing])
    result: dict[str, Any] = {
        "target": target,
        "threshold": None,
        "chosen_on": int(choosing.sum()),
        "faults_chosen_on": len(faults),
        "n": int((~choosing).sum()),
    }
    catching = faults[100 * np.arange(1, len(faults) + 1) >= target * len(faults)]
    if not len(catching) or catching[0] >= 1:
        return result
    threshold = _between(
        float(catching[0]), float(support[choosing & (support > catching[0])].min(initial=1))
    )
    flagged = support < threshold
    measures = [
        ("recall", flagged, faulty),
        ("precision", faulty, flagged),
        ("false_flags", flagged, ~faulty),
    ]
    for name, hits, among in measures:
        rows = among & ~choosing
        measured = rate(hits[rows], premises[rows]) if rows.any() else None
        result |= {name: measured and measured.score, f"{name}_ci": measured and list(measured.ci)}
    return result | {"threshold": threshold}


def _between(low: float, high: float) -> float:
    """A short number that is near neither, since another batch may round a probability differently."""
    middle = (low + high) / 2
    rounded = (round(middle, digits) for digits in count(2))
    return next(number for number in rounded if abs(number - middle) <= (high - low) / 4)


def _entailed(scored: Scored) -> np.ndarray:
    return scored.test_set.rows.label.eq("entailment").to_numpy()


def _mean_of_classes(scored: Scored, values: np.ndarray, classes: np.ndarray, weight: float) -> Estimate:
    """The mean of the classes' means of `values`, (seeds, rows). Each class's error counts `weight` times."""
    by_class = pd.DataFrame(values.T).groupby(classes)
    influence = (values.T - by_class.transform("mean")).div(by_class.transform("size"), axis=0)
    seeds = by_class.mean().mean().to_numpy()
    measurement = Influence.of_rows(seeds, scored.test_set.premises, weight * influence.to_numpy())
    return Estimate.of(float(np.median(seeds)), measurement)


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
