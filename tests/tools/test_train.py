import os
import resource
from pathlib import Path

import pandas as pd
import pytest
import tiny
import torch
from markdown_it import MarkdownIt
from safetensors.torch import load_file

import nlikit
from nlikit.data.corpora import Corpora
from nlikit.runs.rows import Merged
from nlikit.runs.run import Run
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
        (["--train", "a.csv", "--weights", "nan"], "a number of at least 0 for each"),
        (["--train", "a.csv", "--weights", "inf"], "a number of at least 0 for each"),
        (["--train", "a.csv", "--weights=-1"], "a number of at least 0 for each"),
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


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def quickly(base, out="out", **options):
    return nlikit.train(base, "a.csv", out, epochs=0.1, **options)


def test_overwriting_leaves_the_users_files_and_the_model_is_not_misled_by_them(base, caplog):
    from transformers import AutoTokenizer, BertTokenizer

    words = tiny.SPECIAL + tiny.WORDS
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(base)
    mine = {"README.md": b"My notes", "vocab.txt": b"dog\ncat\n", "model_backup.safetensors": b""}
    Path("out").mkdir()
    for name, content in mine.items():
        Path("out", name).write_bytes(content)
    weights = set()
    for seed in (0, 1):
        quickly(base, overwrite=True, seed=seed)
        assert contents("out").items() >= mine.items()
        assert f"seed {seed}" in Path("out/MODEL_CARD.md").read_text()
        weights.add(contents("out")["model.safetensors"])
    assert len(weights) == 2 and "README.md is yours" in caplog.text
    assert AutoTokenizer.from_pretrained("out")("cat dog").input_ids[1:3] == [7, 8]


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "special_tokens_map.json"])
def test_a_users_file_in_the_way_is_refused_before_training(base, nlikit_command, name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    status, _, messages = nlikit_command("train", base, "--train", "a.csv", "--out", "out", "--overwrite")
    assert status == 2 and f"holds {name}," in messages and "Training" not in messages
    assert contents("out") == {name: b"{}"}


def test_a_model_folder_without_a_manifest_is_known_by_its_card(base):
    quickly(base)
    Path("out/.nlikit-files").unlink()
    Path("out/vocab.txt").write_text("mine")
    before = contents("out")
    quickly(base, overwrite=True, seed=1)
    changed = {name for name, content in contents("out").items() if before.get(name) != content}
    assert changed == {".nlikit-files", "MODEL_CARD.md", "model.safetensors"}
    assert Path("out/vocab.txt").read_text() == "mine"


def test_a_second_run_with_the_same_out_is_refused_while_the_first_trains(base, monkeypatch):
    trained, refusals = Run.trained, []

    def meanwhile(*arguments):
        with pytest.raises(nlikit.InputError) as refusal:
            quickly(base, overwrite=True, seed=1)
        refusals.append(str(refusal.value))
        return trained(*arguments)

    monkeypatch.setattr(Run, "trained", meanwhile)
    quickly(base)
    assert refusals == ["Another run is writing to out. Wait for it, or give another --out."]
    assert "seed 0" in Path("out/README.md").read_text()


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_the_model_and_the_stored_weights_have_the_umasks_mode(base, cache, umask, mode):
    before = os.umask(umask)
    try:
        quickly(base)
    finally:
        os.umask(before)
    files = [*Path("out").iterdir(), *cache.glob("store/*/*")]
    assert {path.stat().st_mode & 0o777 for path in files} == {mode}


def test_damaged_stored_weights_are_trained_again(base, cache, caplog):
    quickly(base)
    (weights,) = cache.glob("store/weights/*")
    weights.write_bytes(weights.read_bytes()[:-8] + b"\x01" * 8)
    quickly(base, "again")
    assert contents("again") == contents("out") and "are damaged" in caplog.text


def test_a_full_disk_loses_no_training(base, nlikit_command):
    command = ["train", base, "--train", "a.csv", "--epochs", 0.1, "--out"]
    assert "Training" in nlikit_command(*command, "first")[2]
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
    try:
        status, _, messages = nlikit_command(*command, "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert status == 2 and "Cannot write the model to out" in messages and "stay in nlikit's" in messages
    assert not Path("out").exists()
    assert "Training" not in nlikit_command(*command, "out")[2]
    assert contents("out") == contents("first")


def test_a_folder_whose_name_is_not_utf8(base, nlikit_command):
    odd = os.fsdecode(b"caf\xe9")
    status, _, messages = nlikit_command("train", base, "--train", "a.csv", "--epochs", 0.1, "--out", odd)
    assert status == 0 and r"The model is in caf\udce9." in messages
    quickly(base)
    assert contents(odd) == contents("out")
    for command in (["train", odd, "--train", "a.csv", "--out", "next"], ["eval", odd, "--file", "a.csv"]):
        status, _, messages = nlikit_command(*command)
        assert status == 2 and "UTF-8" in messages.upper()


def test_names_stay_text_in_the_model_card(base):
    name = "<img src=x onerror=f()> [a](b) *c*\n# d"
    Path(base).rename(name)
    Path("a.csv").rename("<b>`x`.csv")
    nlikit.train(name, "<b>`x`.csv", "out", epochs=0.1)
    page = MarkdownIt().render(Path("out/README.md").read_text())
    assert r"<h1>An NLI model trained from &lt;img src=x onerror=f()&gt; [a](b) *c*\n# d</h1>" in page
    assert "</strong> &lt;b&gt;`x` (48)</li>" in page


def test_a_corpus_brings_its_dev_split_unless_that_is_a_test_set(shared):
    splits = Splits(Corpora(shared / "data"), ["rte", "sick"], None, None, 10, None, None)
    assert (list(splits.train), list(splits.dev)) == (["rte/train", "sick/train"], ["sick/dev"])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
def test_a_model_is_written_in_its_own_number_format(tmp_path, dtype):
    folder = tiny.save(tiny.classifier().to(dtype), tmp_path / "model")
    nlikit.train(folder, tiny.PAIRS, tmp_path / "new", epochs=1)
    assert {tensor.dtype for tensor in load_file(tmp_path / "new/model.safetensors").values()} == {dtype}
    assert "needs transformers 5" in (tmp_path / "new/README.md").read_text()


@pytest.mark.skipif(torch.cuda.is_available(), reason="is about processors")
@pytest.mark.parametrize(
    ("has_it", "precision", "expected"), [(True, None, True), (True, "full", False), (False, None, False)]
)
def test_a_processor_with_bfloat16_trains_in_it_by_default(base, monkeypatch, has_it, precision, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_it}, raising=False)
    autocasts = set()

    def note(module, inputs):
        if module.training and torch.is_grad_enabled():
            autocasts.add(torch.is_autocast_enabled("cpu"))

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        nlikit.train(base, "a.csv", "new", epochs=1, precision=precision)
    assert autocasts and any(autocasts) == expected
