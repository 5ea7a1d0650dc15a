"""Moving a trained checker's threshold to 0.5, so that it needs no setting wherever it is used."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from nlikit.checking.reading import Reading
from nlikit.models.classifier import Model

_FEWEST_OF_EACH = 10  # supported answers, and unsupported ones
_CANDIDATES = np.arange(-8, 8, 0.05)  # log-odds
# An answer this near a threshold counts partly on each side, so that a few rows do not decide it.
_BLUR = 0.4


@dataclass(frozen=True)
class Calibration:
    """The `log_odds` of support that best part the dev answers, and each set's balanced accuracy there."""

    log_odds: float
    balanced_accuracy: dict[str, float]


def calibration(model: Model, dev: Mapping[str, pd.DataFrame]) -> Calibration | None:
    """The threshold of `model` with the best mean balanced accuracy over the sets of answers in `dev`.

    It is None if no set has enough of both supported and unsupported answers.
    """
    sets = {}
    for name, answers in dev.items():
        is_supported = answers.label.eq("entailment").to_numpy()
        if min(is_supported.sum(), (~is_supported).sum()) >= _FEWEST_OF_EACH:
            support = Reading("claims").predict(model, answers).entailment.to_numpy(float)
            sets[name] = logit(support.clip(1e-6, 1 - 1e-6)), is_supported
    if not sets:
        return None

    def blurred_accuracy(threshold: float) -> float:
        return sum(_balanced(expit((odds - threshold) / _BLUR), gold) for odds, gold in sets.values())

    best = float(max(_CANDIDATES, key=blurred_accuracy))
    return Calibration(
        best, {name: 100 * _balanced(odds >= best, gold) for name, (odds, gold) in sets.items()}
    )


def move_threshold(network: Any, log_odds: float) -> bool:
    """Give a support of 0.5 to what had these `log_odds`. False if the head of `network` has no bias."""
    import torch

    outputs = network.model.config.num_labels
    heads = [
        module.bias
        for module in network.model.modules()
        if isinstance(module, torch.nn.Linear) and module.out_features == outputs
    ]
    biases = [bias for bias in heads if bias is not None and bias.requires_grad]
    if not biases:
        return False
    position = network.labels.index("entailment")
    with torch.no_grad():
        if position < outputs:
            biases[-1][position] -= log_odds
        else:  # A single output, which speaks against entailment
            biases[-1][0] += log_odds
    return True


def _balanced(passed: np.ndarray, is_supported: np.ndarray) -> float:
    return float(passed[is_supported].mean() + 1 - passed[~is_supported].mean()) / 2
