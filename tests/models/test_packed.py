"""Each fast path against plain transformers, on values and on gradients."""

import pytest
import tiny
import torch
from tiny import PAIRS

from nlikit.data.labels import CLASSES
from nlikit.models.load import load_trainable
from nlikit.models.packed import PackedBert, PackedDeberta, PackedModernBert
from nlikit.models.transformer import Transformer

CASES = {
    "BERT": ("bert", {}, PackedBert),
    "RoBERTa": ("roberta", {}, PackedBert),
    "DeBERTa-v3": ("deberta-v2", {}, PackedDeberta),
    "DeBERTa-v2": ("deberta-v2", {"conv_kernel_size": 3, "conv_act": "gelu"}, PackedDeberta),
    "ModernBERT": ("modernbert", {"classifier_pooling": "cls"}, PackedModernBert),
    "ModernBERT, mean": ("modernbert", {"classifier_pooling": "mean"}, PackedModernBert),
}
GOLD = torch.tensor([CLASSES.index(label) for label in PAIRS.label])


@pytest.mark.parametrize("frozen", [None, 1, 2])
@pytest.mark.parametrize("case", CASES)
def test_logits_and_gradients_are_those_of_plain_transformers(case, frozen, tmp_path):
    kind, config, path = CASES[case]
    plain = tiny.classifier(kind, **config)
    network = load_trainable(tiny.save(plain, tmp_path), order=CLASSES).eval()
    assert type(network) is path
    if frozen:
        network.freeze(frozen)

    encode = tiny.tokenizer_of(kind)
    expected = torch.cat(
        [plain(**encode(*pair[:2], return_tensors="pt")).logits for pair in PAIRS.to_numpy()]
    )
    found = network(network.encode(PAIRS)).logits
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)

    for logits in (found, expected):
        torch.nn.functional.cross_entropy(logits, GOLD).backward()
    trained = {name: ours for name, ours in network.model.named_parameters() if ours.requires_grad}
    assert (len(trained) < len(list(plain.parameters()))) == bool(frozen)
    for name, ours in trained.items():
        # A key's bias adds the same to every score, so its gradient is zero, or is never computed.
        gradient = torch.zeros_like(ours) if ours.grad is None else ours.grad
        torch.testing.assert_close(gradient, plain.get_parameter(name).grad, atol=1e-4, rtol=1e-3, msg=name)


def test_a_deberta_with_other_attention_runs_its_own_forward_pass(tmp_path, caplog):
    model = tiny.classifier("deberta-v2", share_att_key=False)
    assert type(load_trainable(tiny.save(model, tmp_path), order=CLASSES)) is Transformer
    assert "plain transformers" not in caplog.text
    tiny.assert_scores_as(tmp_path, tiny.plain(model))
