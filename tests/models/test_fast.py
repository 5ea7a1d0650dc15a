"""`--fast`, and answers from the cache without torch."""

import json
import subprocess
import sys

import numpy as np
import pytest
import tiny
import torch

import nlikit
from nlikit.data.labels import CLASSES
from nlikit.models import fast
from nlikit.models.classifier import Classifier
from nlikit.models.load import load_classifier

PAIRS = tiny.cued_pairs(300).drop_duplicates(["premise", "hypothesis"], ignore_index=True)


@pytest.fixture
def without_16_bits(monkeypatch):
    monkeypatch.setattr(fast, "compute_dtype", lambda precision: torch.float32)


@pytest.mark.parametrize("bias", [True, False])
@torch.no_grad()
def test_an_outlying_token_costs_the_others_no_precision(bias):
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 32, bias), torch.randn(2, 5, 64)
    inputs[0, 0] *= 1000
    errors = (fast.Int8Linear(layer)(inputs) - layer(inputs)).norm(dim=-1) / layer(inputs).norm(dim=-1)
    assert errors.min() > 1e-4 and errors.max() < 0.03


@pytest.mark.parametrize("kind", ["bert", "deberta-v2", "modernbert", "bart"])
def test_the_labels_stay_and_the_close_calls_are_exact(kind, tmp_path, without_16_bits):
    folder = tiny.save(tiny.classifier(kind), tmp_path)
    found = fast.Fast(load_classifier(folder, precision="full")).predict(PAIRS)
    exact = load_classifier(folder).predict(PAIRS)
    gaps = (found[list(CLASSES)] - exact[list(CLASSES)]).abs().max(axis=1)
    assert found.prediction.eq(exact.prediction).mean() >= 0.99
    assert set(found.fast) == {"int8", "float32"}
    assert gaps[found.fast == "float32"].max() == 0 < gaps[found.fast == "int8"].min()


@pytest.mark.skipif(torch.cuda.is_available(), reason="is about processors")
@pytest.mark.parametrize("kind", ["bert", "deberta-v2", "modernbert", "bart"])
def test_in_bfloat16_the_weights_are_rounded_once_and_few_pairs_are_scored_twice(kind, tmp_path, monkeypatch):
    """A processor without bfloat16 emulates it."""
    for module in ("fast", "device", "classifier"):
        monkeypatch.setattr(
            f"nlikit.models.{module}.compute_dtype",
            lambda precision: torch.bfloat16 if precision == "mixed" else torch.float32,
        )
    pairs = PAIRS.head(150)
    exact = load_classifier(tiny.save(tiny.classifier(kind), tmp_path), precision="full")
    quick = fast.Fast(exact)
    table = quick.predict(pairs)
    assert table.prediction.equals(exact.predict(pairs).prediction)
    assert 4 <= table.fast.eq("float32").sum() < 32
    formats = [{weight.dtype for weight in model.network.parameters()} for model in (exact, quick)]
    assert formats == [{torch.float32}, {torch.float32, torch.bfloat16}]
    by_autocast = Classifier(lambda: exact.network, None, exact.labels, "mixed")
    assert np.array_equal(quick.outputs(pairs), by_autocast.outputs(pairs))


def test_a_model_that_int8_ruins_is_scored_again_whole(tmp_path, without_16_bits, monkeypatch):
    folder = tiny.save(tiny.classifier(), tmp_path / "model")
    other = load_classifier(tiny.save(tiny.classifier(seed=5), tmp_path / "other")).network
    monkeypatch.setattr(fast, "in_int8", lambda network: other)
    classifier = fast.Fast(load_classifier(folder, precision="full"))
    found, exact = classifier.predict(PAIRS), load_classifier(folder).predict(PAIRS)
    assert np.mean(np.array(CLASSES)[classifier.outputs(PAIRS)[:, :3].argmax(1)] == exact.prediction) < 0.8
    assert found.prediction.equals(exact.prediction)


def test_fast_is_told_and_kept_and_never_answers_a_plain_run(tmp_path, without_16_bits):
    model = tiny.classifier()
    folder = tiny.save(model, tmp_path / "model")
    nlikit.evaluate(folder, file=PAIRS, fast=True).save(tmp_path / "out")
    facts = json.loads((tmp_path / "out" / "scores.json").read_text())
    assert facts["fast"]["format"] == "int8" and 32 <= facts["fast"]["scored_again"] < len(PAIRS)
    assert f"scored {facts['fast']['scored_again']} of {len(PAIRS)} pairs again" in " ".join(facts["notes"])
    assert nlikit.Evaluation.load(tmp_path / "out").card.fast == facts["fast"]
    tiny.assert_scores_as(folder, tiny.plain(model, pairs=PAIRS), pairs=PAIRS)
    with pytest.raises(nlikit.InputError, match="need a checkpoint"):
        nlikit.evaluate(lambda pairs: ["neutral"] * len(pairs), file=PAIRS, fast=True)


def test_cached_pairs_are_scored_without_torch(tmp_path):
    folder, file = tiny.save(tiny.classifier(), tmp_path / "model"), tmp_path / "pairs.csv"
    PAIRS.head(100).to_csv(file, index=False)
    expected = nlikit.evaluate(folder, file=file)["pairs"].score
    command = ["-X", "importtime", "-m", "nlikit", "eval", folder, "--file", file, "--json"]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert json.loads(done.stdout)["sets"]["pairs"]["score"] == expected
    assert "pandas" in imported and not {"torch", "transformers", "sklearn"} & imported
