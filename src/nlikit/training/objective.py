"""What a network is asked to learn from each pair."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from nlikit.data.labels import CLASSES, LABELS, label_codes
from nlikit.errors import InputError
from nlikit.models.network import Network, Output
from nlikit.training.losses import bias_product, cross_entropy, learned_mixin, weighted_loss

# A bias of exactly zero would make the loss infinite.
_SMALLEST_BIAS = 1e-6


class Objective(nn.Module):
    """The loss of `network` on rows of `pairs`.

    `weights` and `bias` (probabilities of the three classes) have a row for each pair. `soft` gives class
    probabilities to learn in place of the label, in the rows where it is not NaN. With `mixin_entropy` the
    network learns how far to trust the bias, under an entropy penalty of that weight.
    """

    def __init__(
        self,
        network: Network,
        pairs: pd.DataFrame,
        *,
        weights: np.ndarray | None = None,
        bias: np.ndarray | None = None,
        soft: np.ndarray | None = None,
        mixin_entropy: float | None = None,
    ) -> None:
        super().__init__()
        self.network = network
        self.examples = network.encode(pairs)
        self.order = [network.labels.index(label) for label in CLASSES]
        self.targets = np.eye(len(LABELS), dtype=np.float32)[label_codes(pairs.label)]
        if soft is not None:
            given = ~np.isnan(soft).any(axis=1)
            self.targets[given] = np.pad(soft[given], [(0, 0), (0, len(LABELS) - len(CLASSES))])
        self.weights = np.ones(len(pairs)) if weights is None else np.asarray(weights, dtype=float)
        if not (np.isfinite(self.weights).all() and self.weights.min() >= 0):
            raise InputError("Every training weight must be a number that is at least 0.")
        self.log_bias = None if bias is None else np.log(np.maximum(bias, _SMALLEST_BIAS))
        self.mixin_entropy = mixin_entropy
        self.gate = None if mixin_entropy is None else nn.Linear(network.width, 1)

    def forward(self, rows: Sequence[int], batch_weight: float) -> Tensor:
        """The share of `rows` in the loss of a batch whose weights add up to `batch_weight`."""
        output: Output = self.network([self.examples[row] for row in rows])

        def of_rows(values: np.ndarray) -> Tensor:
            return torch.as_tensor(values[list(rows)], dtype=torch.float32, device=output.logits.device)

        log_p, penalty = output.logits.float()[:, self.order].log_softmax(-1), torch.zeros(())
        if self.log_bias is not None and self.gate is not None:
            log_p, entropy = learned_mixin(log_p, of_rows(self.log_bias), self.gate(output.pooled).float())
            penalty = entropy * (self.mixin_entropy or 0)
        elif self.log_bias is not None:
            log_p = bias_product(log_p, of_rows(self.log_bias))
        losses = cross_entropy(log_p, of_rows(self.targets)) + penalty
        return weighted_loss(losses, of_rows(self.weights), batch_weight)
