import math

import numpy as np
import pytest
import tiny
import torch

from nlikit.chapters.debias import BiasProduct, LearnedMixin, bias_product, learned_mixin
from nlikit.data.labels import CLASSES
from nlikit.errors import InputError
from nlikit.models.packed import PackedBert
from nlikit.training.losses import cross_entropy, weighted_loss
from nlikit.training.objective import Objective

LOG_P = torch.tensor([[0.5, 0.3, 0.2]]).log()
LOG_B = torch.tensor([[0.8, 0.1, 0.1]]).log()


@pytest.mark.parametrize(
    ("target", "loss"),
    [
        ([0, 1, 0, 0, 0], -math.log(0.3)),
        ([0, 0, 0, 1, 0], -math.log(0.3 + 0.2)),
        ([0, 0, 0, 0, 1], -math.log(0.5 + 0.3)),
        ([0.25, 0, 0.75, 0, 0], -0.25 * math.log(0.5) - 0.75 * math.log(0.2)),
    ],
    ids=["hard", "non-entailment", "non-contradiction", "soft"],
)
def test_cross_entropy(target, loss):
    assert cross_entropy(LOG_P, torch.tensor([target])).item() == pytest.approx(loss)


def test_weighted_loss():
    assert weighted_loss(torch.tensor([1.0, 3.0]), torch.tensor([0.2, 0.6]), 0.8).item() == pytest.approx(2.5)


def test_bias_product():
    assert bias_product(LOG_P, LOG_B).exp()[0].tolist() == pytest.approx([40 / 45, 3 / 45, 2 / 45])


def test_learned_mixin():
    # A gate of 2 squares the bias, to (64, 1, 1) / 66.
    mixed, entropy = learned_mixin(LOG_P, LOG_B, torch.tensor([[math.log(math.e**2 - 1)]]))
    assert mixed.exp()[0].tolist() == pytest.approx([320 / 325, 3 / 325, 2 / 325], rel=1e-5)
    assert entropy.item() == pytest.approx(math.log(66) - 64 / 66 * math.log(64), rel=1e-5)


def loss_of(labels=CLASSES, **terms):
    network = PackedBert(tiny.classifier(), tiny.tokenizer(), labels)
    objective = Objective(network, tiny.PAIRS, **terms).eval()
    loss = objective(range(6), objective.weights.sum())
    loss.backward()
    assert all(p.grad.isfinite().all() for p in objective.parameters() if p.grad is not None)
    return loss.item()


PRODUCT = {"losses": BiasProduct.model_construct().losses}
MIXIN = {"losses": LearnedMixin.model_construct().losses, "gated": True}


def test_a_uniform_bias_is_plain_cross_entropy():
    uniform = np.full((6, 3), 1 / 3)
    assert loss_of(bias=uniform, **PRODUCT) == pytest.approx(loss_of())
    assert loss_of(bias=uniform, **MIXIN) == pytest.approx(loss_of() + 0.03 * math.log(3))


@pytest.mark.parametrize("loss", [PRODUCT, MIXIN])
def test_a_bias_that_is_sure_and_wrong_leaves_the_loss_large_but_finite(loss):
    assert loss_of() + 1 < loss_of(bias=np.tile([1.0, 0, 0], (6, 1)), **loss) < math.inf


def test_a_loss_that_gives_the_batchs_mean_is_refused():
    with pytest.raises(InputError, match="one loss for each pair"):
        loss_of(losses=lambda batch: cross_entropy(batch.log_p, batch.targets).mean())


def test_a_batch_without_weight_has_no_loss():
    assert loss_of(weights=np.zeros(6)) == 0


def test_soft_labels_replace_only_their_own_rows():
    soft = np.full((6, 3), np.nan)
    soft[0] = [1, 0, 0]
    assert loss_of(soft=soft) == pytest.approx(loss_of())
    soft[0] = [0, 1, 0]
    assert loss_of(soft=soft) != pytest.approx(loss_of())


def test_the_loss_follows_the_heads_own_order():
    order = ("contradiction", "entailment", "neutral")
    model = tiny.classifier()
    inputs = tiny.tokenizer()(
        [*tiny.PAIRS.premise], [*tiny.PAIRS.hypothesis], padding=True, return_tensors="pt"
    )
    expected = model(**inputs, labels=torch.tensor([order.index(label) for label in tiny.PAIRS.label])).loss
    assert loss_of(order) == pytest.approx(expected.item(), rel=1e-5)
