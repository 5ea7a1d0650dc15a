"""The losses, on log-probabilities over entailment, neutral and contradiction."""

from torch import Tensor
from torch.nn import functional

from nlikit.data.labels import COVERS


def cross_entropy(log_p: Tensor, targets: Tensor) -> Tensor:
    """`targets` is a distribution over the five labels. A two-way label has the sum of its classes."""
    covers = log_p.new_tensor(list(COVERS.values())).log()
    return -(targets * (log_p[:, None] + covers).logsumexp(-1)).sum(-1)


def weighted_loss(losses: Tensor, weights: Tensor, batch_weight: float) -> Tensor:
    return (weights * losses).sum() / batch_weight if batch_weight else 0 * losses.sum()


def bias_product(log_p: Tensor, log_b: Tensor) -> Tensor:
    return (log_p + log_b).log_softmax(-1)


def learned_mixin(log_p: Tensor, log_b: Tensor, gate: Tensor) -> tuple[Tensor, Tensor]:
    scaled = (functional.softplus(gate) * log_b).log_softmax(-1)
    entropy = -(scaled.exp() * scaled).sum(-1)
    return bias_product(log_p, scaled), entropy
