"""What a network is asked to learn from each pair."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from nlikit.data.labels import CLASSES, LABELS, covered, label_codes
from nlikit.errors import InputError
from nlikit.models.network import Network, Output
from nlikit.training.losses import Batch, cross_entropy, weighted_loss

# A bias of exactly zero would make the loss infinite.
_SMALLEST_BIAS = 1e-6


class Objective(nn.Module):
    """The loss of `network` on rows of `pairs`.

    `weights` and `bias` (probabilities of the three classes) have a row for each pair. `soft` gives class
    probabilities to learn in place of the label, in the rows where it is not NaN. `losses` gives the loss of
    each pair of a batch, by default the cross-entropy. If it is `gated`, a linear gate is trained too.
    """

    def __init__(
        self,
        network: Network,
        pairs: pd.DataFrame,
        *,
        weights: np.ndarray | None = None,
        bias: np.ndarray | None = None,
        soft: np.ndarray | None = None,
        losses: Callable[[Batch], Tensor] = lambda batch: cross_entropy(batch.log_p, batch.targets),
        gated: bool = False,
    ) -> None:
        super().__init__()
        self.network = network
        self.examples = network.encode(pairs)
        # The output that covers each class. A two-way label's probability is shared between its classes.
        covers = covered(network.labels)
        self.order = covers.argmax(axis=0).tolist()
        self.log_shares = -np.log(covers.sum(axis=1))[self.order]
        self.targets = np.eye(len(LABELS), dtype=np.float32)[label_codes(pairs.label)]
        if soft is not None:
            given = ~np.isnan(soft).any(axis=1)
            self.targets[given] = np.pad(soft[given], [(0, 0), (0, len(LABELS) - len(CLASSES))])
        self.weights = np.ones(len(pairs)) if weights is None else np.asarray(weights, dtype=float)
        if not (np.isfinite(self.weights).all() and self.weights.min() >= 0):
            raise InputError("Every training weight must be a number that is at least 0.")
        bias = np.full((len(pairs), len(CLASSES)), 1 / len(CLASSES)) if bias is None else bias
        self.log_bias = np.log(np.maximum(bias, _SMALLEST_BIAS))
        self.losses = losses
        self.gate = nn.Linear(network.width, 1) if gated else None

    def forward(self, rows: Sequence[int], batch_weight: float) -> Tensor:
        """The share of `rows` in the loss of a batch whose weights add up to `batch_weight`."""
        output: Output = self.network([self.examples[row] for row in rows])

        def of_rows(values: np.ndarray) -> Tensor:
            return torch.as_tensor(values[list(rows)], dtype=torch.float32, device=output.logits.device)

        logits = output.logits.float()[:, self.order]
        log_p = (logits + logits.new_tensor(self.log_shares)).log_softmax(-1)
        gate = log_p.new_zeros(len(rows), 1) if self.gate is None else self.gate(output.pooled).float()
        losses = self.losses(Batch(log_p, of_rows(self.targets), of_rows(self.log_bias), gate))
        if not isinstance(losses, Tensor) or losses.shape != (len(rows),):
            raise InputError("`losses` must give a tensor with one loss for each pair, and not their mean.")
        return weighted_loss(losses, of_rows(self.weights), batch_weight)
