"""Training on answers, claim by claim."""

import json

import numpy as np
import pandas as pd
import pytest
import tiny

import nlikit
from nlikit.checking.examples import claim_pairs
from nlikit.checking.fitting import always_fits
from nlikit.checking.judge import Reader
from nlikit.checking.windows import FOR_TRAINING
from nlikit.data.corpora import Corpora
from nlikit.data.documents import held_out
from nlikit.data.files import write_table
from nlikit.data.files.nli import labelled_rows
from nlikit.models.classifier import Classifier
from nlikit.models.packed.network import PackedTransformer
from nlikit.tools import train_checker
from nlikit.tools.calibration import Calibration
from nlikit.tools.splits import SplitsByDocument

TRUE, FALSE = "The ferry leaves at noon.", "Dogs ride free."
ROW = {"contexts": ["The ferry leaves at noon.", "Dogs pay half."], "answer": f"Sure! {TRUE} {FALSE}"}
START = ROW["answer"].index(FALSE)


def labelled_claims(tmp_path, suffix="jsonl", **columns):
    write_table(pd.DataFrame([ROW | columns]), file := tmp_path / f"answers.{suffix}")
    pairs = claim_pairs(labelled_rows(file).pairs, Reader(always_fits, [FOR_TRAINING]), None)
    return dict(zip(pairs.hypothesis, pairs.label, strict=True))


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
@pytest.mark.parametrize(
    "marks",
    [
        {"spans": [{"start": START + 10, "end": START + 14}]},
        {"spans": [[START, START + 4]], "label": "unsupported"},
        {"spans": [{"start": 0, "end": 4, "text": "free"}]},
        {"hallucinations": ["ride free"]},
        {"sentences": [{"text": TRUE, "label": "supported"}, {"text": FALSE, "label": "unsupported"}]},
    ],
)
def test_a_marked_claim_is_unsupported_and_the_others_are_supported(tmp_path, suffix, marks):
    assert labelled_claims(tmp_path, suffix, **marks) == {TRUE: "entailment", FALSE: "non-entailment"}


def test_a_label_for_the_whole_answer_blames_only_its_weakest_claim(tmp_path):
    assert labelled_claims(tmp_path, label="unsupported") == {FALSE: "non-entailment"}
    assert labelled_claims(tmp_path, label="supported") == {TRUE: "entailment", FALSE: "entailment"}
    assert labelled_claims(tmp_path, spans=[]) == {TRUE: "entailment", FALSE: "entailment"}


@pytest.mark.parametrize(("spans", "cause"), [([[90, 99]], "outside"), (["cats"], "does not stand")])
def test_a_mark_that_is_not_in_its_answer_is_refused(tmp_path, spans, cause):
    with pytest.raises(nlikit.InputError, match=cause):
        labelled_claims(tmp_path, spans=spans)


def answers(count, seed=0):
    """An answer is unsupported if it ends in "never". Each two share their documents."""
    pairs = tiny.cued_pairs(count, seed)
    documents = [[f"the cat runs {seed}{row // 2} ."] for row in range(count)]
    labels = np.where(pairs.label == "contradiction", "unsupported", "supported")
    texts = [f"a cat runs . a dog sleeps {text.split()[-1]} ." for text in pairs.hypothesis]
    spans = [["never"] if label == "unsupported" else [] for label in labels]
    return pd.DataFrame({"contexts": documents, "answer": texts, "label": labels, "spans": spans})


def splits(train, dev=None):
    return SplitsByDocument(Corpora(), train, dev, None, None, None, None)


def test_no_document_stands_in_both_training_and_dev_rows():
    rows = answers(40)
    for parts in (splits(rows), splits(rows, rows)):
        (train,), (dev,) = parts.train.values(), parts.dev.values()
        assert (len(train), len(dev)) == (32, 8) and not set(train.premise) & set(dev.premise)
    other = rows[:1].assign(
        contexts=[["a bird sings .", *rows.contexts[0]]], answer="a bird sings .", spans=[[]]
    )
    assert len(splits(rows, other).train["pairs"]) == 38


def test_answers_that_one_passage_links_are_still_held_out_by_their_documents():
    rows = answers(40)
    rows["contexts"] = [[*own, "the cat sings ."] for own in rows.contexts]
    is_held_out = held_out(labelled_rows(rows).pairs)
    assert is_held_out.sum() == 8 and (is_held_out[::2] == is_held_out[1::2]).all()


@pytest.fixture
def two_way(tmp_path):
    return tiny.save(tiny.classifier(labels=("entailment", "non-entailment")), tmp_path / "start")


def test_a_checker_is_trained_on_just_what_check_reads(two_way, tmp_path, monkeypatch):
    rows, encoded = answers(8), set()
    forward = PackedTransformer.forward

    def recorded(self, examples):
        encoded.update(tuple(example.ids) for example in examples if self.training)
        return forward(self, examples)

    monkeypatch.setattr(PackedTransformer, "forward", recorded)
    nlikit.train(two_way, rows, tmp_path / "out", dev=answers(4, seed=1), epochs=1)
    checker, read = nlikit.load(tmp_path / "out"), set()
    predict = Classifier.predict

    def noted(self, pairs):
        read.update(tuple(example.ids) for example in self.network.encode(pairs))
        return predict(self, pairs)

    monkeypatch.setattr(Classifier, "predict", noted)
    for row in rows.itertuples():
        checker.check(row.contexts, row.answer)
    assert read == encoded
    assert len(read) == 4  # Every answer has the same first claim, and one of three second claims.


@pytest.mark.parametrize("adapter", [False, True])
def test_a_checker_learns_and_is_written_with_its_window(two_way, tmp_path, adapter):
    out = tmp_path / "out"
    nlikit.train(
        two_way, answers(180), out, adapter=adapter, epochs=6, batch=16, rate=1e-2 if adapter else 3e-3
    )
    assert nlikit.evaluate(out, file=answers(60, seed=1))["pairs"].score > 90
    assert json.loads((out / "config.json").read_bytes())["trained_window"] == list(FOR_TRAINING)
    assert (out / "adapter_model.safetensors").exists() == adapter != (out / "model.safetensors").exists()
    assert "threshold was chosen on dev answers" in (out / "README.md").read_text()


@pytest.mark.parametrize("adapter", [False, True])
def test_the_chosen_threshold_is_moved_to_a_half(two_way, tmp_path, monkeypatch, adapter):
    odds = []
    for threshold in (0, 1.5):
        monkeypatch.setattr(
            train_checker, "calibration", lambda *_, at=threshold: Calibration(at, {"dev": 80})
        )
        nlikit.train(two_way, answers(10), out := tmp_path / str(threshold), adapter=adapter, epochs=1)
        support = nlikit.load(out).check("the cat runs .", "a cat runs .").support
        odds.append(np.log(support / (1 - support)))
    assert odds[0] - odds[1] == pytest.approx(1.5, abs=0.01)


def test_an_adapter_needs_an_nli_model(tmp_path):
    body = tiny.save(tiny.classifier(labels=None, auto="AutoModel"), tmp_path / "body")
    with pytest.raises(nlikit.InputError, match="--adapter needs a whole NLI model"):
        nlikit.train(body, answers(10), tmp_path / "out", adapter=True)
