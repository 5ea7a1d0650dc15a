import pandas as pd
import pytest
import tiny

import nlikit
from nlikit.data.corpora import Corpora
from nlikit.runs.rows import Merged
from nlikit.study import Study
from nlikit.tools.splits import Splits


@pytest.fixture
def base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed in {"a": 0, "b": 1, "dev": 2}.items():
        tiny.cued_pairs(48, seed).to_csv(f"{name}.csv", index=False)
    return tiny.save(tiny.classifier(labels=["score"], initializer_range=0.1), tmp_path / "base")


def test_the_output_is_an_ordinary_checkpoint_that_has_learnt(base, nlikit_command, tmp_path):
    from transformers import pipeline

    settings = ["--epochs", 12, "--batch", 16, "--rate", 5e-3, "--weights", "size"]
    command = ["train", base, "--train", "a.csv", "b.csv", "--dev", "dev.csv", *settings, "--out", "new"]
    status, _, messages = nlikit_command(*command)
    assert status == 0 and "also stand" not in messages
    dev = pd.read_csv("dev.csv")
    answers = pipeline("text-classification", "new")(
        [{"text": p, "text_pair": h} for p, h, _ in dev.to_numpy()]
    )
    assert (dev.label == [answer["label"] for answer in answers]).mean() > 0.8
    card = (tmp_path / "new/README.md").read_text()
    assert "a (48) and b (48)" in card and str(tmp_path) not in card
    assert nlikit_command(*command)[0] == 2


def test_each_method_changes_what_is_learnt(base):
    teacher = tiny.save(tiny.classifier(), "teacher")
    ways = [{}, {"debias": "reweight", "bias": "all"}, {"debias": "product"}, {"debias": "mixin"}]
    ways += [{"augment": "swap", "teacher": teacher}, {"frozen_layers": 2}]
    losses = [
        nlikit.train(base, "a.csv", f"out{n}", epochs=1, rate=1e-2, **way).loss.sum()
        for n, way in enumerate(ways)
    ]
    assert len(set(losses)) == len(ways)


def test_it_warns_of_rows_that_also_stand_in_a_dev_or_test_set(base, caplog):
    leaked = pd.read_csv("a.csv").head(5)
    nlikit.train(base, "a.csv", "out", dev=leaked, test=["b.csv", "a.csv"], epochs=0.1)
    warnings = [
        record.getMessage().split(" also")[0]
        for record in caplog.records
        if "also stand" in record.getMessage()
    ]
    assert warnings == ["5 of the 5 pairs in pairs", "48 of the 48 pairs in a"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--train", "mnil"], "Did you mean 'mnli'"),
        (["--train", "missing.csv"], "missing.csv"),
        (["--train", "a.csv", "--debias", "prodcut"], "Did you mean 'product'"),
        (["--train", "a.csv", "--epochs", "0"], "epochs"),
        (["--train", "a.csv", "--epochs", "inf"], "epochs"),
        (["--train", "a.csv", "--seed", 2**32], "seed"),
        (["--train", "a.csv", "--weights", "1,2"], "a weight for each"),
        (["--train", "a.csv", "--frozen-layers", "3"], "Cannot freeze"),
    ],
)
def test_bad_arguments_exit_with_2_and_write_nothing(base, nlikit_command, tmp_path, arguments, message):
    status, _, messages = nlikit_command("train", base, *arguments, "--out", "new")
    assert status == 2 and message in messages
    assert not (tmp_path / "new").exists()


def test_size_weights_give_each_corpus_the_same_total():
    study = Study()
    merged = Merged(tables=[study.give(tiny.PAIRS), study.give(tiny.PAIRS.head(2))], weights="size")
    assert merged.load(study).weight.tolist() == [8 / 6] * 6 + [4, 4]


def test_overwriting_a_model_leaves_other_files(base, tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("vocab.csv", "model_backup.safetensors", "vocab.txt"):
        (tmp_path / "out" / name).touch()
    nlikit.train(base, "a.csv", "out", epochs=0.1, overwrite=True)
    assert {path.name for path in (tmp_path / "out").glob("[vm]o*")} == {
        "vocab.csv",
        "model_backup.safetensors",
        "model.safetensors",
    }


def test_a_corpus_brings_its_dev_split_unless_that_is_a_test_set(shared):
    splits = Splits(Corpora(shared / "data"), ["rte", "sick"], None, None, 10, None, None)
    assert (list(splits.train), list(splits.dev)) == (["rte/train", "sick/train"], ["sick/dev"])
