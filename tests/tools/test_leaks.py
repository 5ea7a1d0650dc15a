"""No job reads rows that are meant for another, loses work, or passes on what is private."""

import errno
import json
import resource
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import tiny
from datasets import ClassLabel, Dataset

import nlikit
from nlikit.cache import atomic
from nlikit.chapters.harden.recipe import load_recipe
from nlikit.data.files import read_pairs
from nlikit.data.labels import CLASSES
from nlikit.data.pairs import pair_keys, words
from nlikit.models import network
from nlikit.runs.results import Results
from nlikit.tools.harden_data import gather

E, N, C = CLASSES
BOTH = tiny.cued_pairs(60).assign(split=["train"] * 45 + ["Test"] * 15)


def by_cue(pairs):
    return [{"today": E, "maybe": N, "never": C}[hypothesis.split()[-1]] for _, hypothesis in pairs]


@pytest.fixture
def model(tmp_path):
    return tiny.save(tiny.classifier(), tmp_path / "model")


@pytest.fixture(params=["column", "other column", "sheets"])
def both(request, tmp_path):
    if request.param != "sheets":
        BOTH.rename(columns={"split": "Set"} if request.param != "column" else {}).to_csv(tmp_path / "x.csv")
        return tmp_path / "x.csv"
    with pd.ExcelWriter(tmp_path / "x.xlsx") as book:
        for name, part in BOTH.groupby("split", sort=False):
            part.drop(columns="split").to_excel(book, sheet_name=name, index=False)
    return tmp_path / "x.xlsx"


def test_each_job_takes_its_own_split_and_says_so(both, model, tmp_path):
    result = nlikit.evaluate(by_cue, file=both)
    assert result.predictions().hypothesis.tolist() == BOTH.hypothesis[45:].tolist()
    assert "'Test'" in result.to_json()["notes"][0]
    nlikit.train(model, both, tmp_path / "out", epochs=1)
    assert "x (45)" in (tmp_path / "out/README.md").read_text()
    with pytest.raises(nlikit.InputError, match="no dev split"):
        nlikit.train(model, both, tmp_path / "other", dev=both)


def test_predictions_may_be_for_every_split_or_for_the_test_rows():
    answers = [E] * 45 + BOTH.label[45:].tolist()
    assert [nlikit.score(given, file=BOTH)["pairs"].score for given in (answers, answers[45:])] == [100, 100]


def test_a_test_split_without_labels_gives_way_to_the_dev_split():
    pairs = pd.concat([BOTH.replace("Test", "validation"), tiny.PAIRS.assign(split="test", label=None)])
    assert len(nlikit.evaluate(by_cue, file=pairs).predictions()) == 15


def test_dev_and_test_pairs_are_not_trained_on(model, tmp_path):
    pairs = tiny.cued_pairs(60)
    nlikit.train(model, pairs, tmp_path / "out", dev=pairs[:12], test=pairs[9:20], epochs=1)
    card = (tmp_path / "out/README.md").read_text()
    assert "pairs (40)" in card and "Left out 20 training pairs" in card and "Left out 3 dev pairs" in card
    with pytest.raises(nlikit.InputError, match="Every training pair"):
        nlikit.train(model, pairs, tmp_path / "other", dev=pairs)


def test_a_part_of_a_corpus_is_called_one(model, tmp_path):
    (data := tmp_path / "data" / "rte").mkdir(parents=True)
    for split in ("train", "dev"):
        tiny.cued_pairs(50, seed=len(split)).to_json(data / f"{split}.jsonl.gz", orient="records", lines=True)
    assert nlikit.evaluate(by_cue, "RTE", data=data.parent).to_json()["sets"]["RTE"]["origin"] == "partial"
    nlikit.train(model, "rte", tmp_path / "out", data=data.parent, epochs=1)
    assert "50 of its 2,490 pairs" in (tmp_path / "out/README.md").read_text()


def test_a_kept_set_is_known_by_its_content(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    def kept(train, keep):
        edits_alone = load_recipe().without([*load_recipe().real_pairs(), "wide replay"])
        return gather(Results(), train, None, keep, None, None, None, edits_alone)

    first, second = (Dataset.from_pandas(tiny.cued_pairs(60, seed)) for seed in (0, 1))
    assert str(first) == str(second) and list(kept(first, second).kept) == ["pairs"]
    first.to_csv("x.csv")
    assert list(kept("x.csv", "./x.csv").kept) == list(kept("x.csv", first).kept) == ["held out"]
    with pytest.raises(nlikit.InputError, match="give --keep the same as --train"):
        kept("x.csv", None)


def test_file_labels_leave_a_second_files_own_classes_alone():
    pairs, reverse = tiny.cued_pairs(30), CLASSES[::-1]
    numbered = pairs.assign(label=pairs.label.map(CLASSES.index))
    named = Dataset.from_pandas(pairs.assign(label=pairs.label.map(reverse.index)))
    files = [numbered, named.cast_column("label", ClassLabel(names=list(reverse)))]
    result = nlikit.evaluate(by_cue, file=files, file_labels=CLASSES)
    assert [result[name].score for name in result.card.sets] == [100, 100]


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Sales rose 2.5%", "Sales rose 25%", False),
        ("It is -5 outside", "It is 5 outside", False),
        ("It costs $5", "It costs €5", False),
        ("x < y", "x > y", False),
        ("They won 2 1", "They won 21", False),
        ("लड़का", "लड़की", False),
        ("Don't pay 2,000 dollars!", "do n't pay 2 , 000 dollars", True),
        ("A café, well-known.", "a cafe\u0301 well known", True),
    ],
)
def test_which_pairs_are_one(first, second, same):
    assert pair_keys(pd.DataFrame({"premise": "p", "hypothesis": [first, second]})).duplicated().any() == same


def test_words_in_other_scripts():
    assert words("एक लड़की है। 没有iPhone Don't") == ["एक", "लड़की", "है", "।", "没", "有", "iPhone", "Do", "n't"]


def test_the_spelling_test_makes_no_real_word():
    texts = [f"The sun {row} is out" for row in range(300)]
    tests = nlikit.stress_tests(pd.DataFrame({"premise": "The sky is clear today.", "hypothesis": texts}))
    typos = set(tests.hypothesis[tests.split == "pairs:spelling"].str.split().str[1])
    assert typos and not typos & {"sun", "sin", "sum", "sub", "dun"}


def test_swahili_gets_no_english_clauses():
    pairs = tiny.cued_pairs(30).assign(
        premise="Mtoto anacheza na mpira uwanjani.", hypothesis="Mtoto yuko nje."
    )
    assert set(nlikit.stress_tests(pairs).split) <= {"pairs", "pairs:swap", "pairs:case", "pairs:punctuation"}


def test_an_interrupted_eval_keeps_every_finished_pass(model, monkeypatch):
    pairs, computed, whole = tiny.cued_pairs(900), [], network.micro_batch_probabilities
    nlikit.evaluate(model, file=tiny.PAIRS)

    def watched(*arguments):
        for piece, values in whole(*arguments):
            computed.append(len(piece))
            if len(computed) == 3:
                raise KeyboardInterrupt
            yield piece, values

    monkeypatch.setattr(network, "micro_batch_probabilities", watched)
    with pytest.raises(KeyboardInterrupt):
        nlikit.evaluate(model, file=pairs)
    nlikit.evaluate(model, file=pairs)
    assert sum(computed) - computed[2] == len(pairs.drop_duplicates())


def test_a_killed_writers_folder_is_cleared_and_a_live_ones_is_not(tmp_path):
    code = "import os, sys, pathlib, nlikit.cache as c\nwith c.atomic(pathlib.Path(sys.argv[1])): os._exit(1)"
    subprocess.run([sys.executable, "-c", code, tmp_path / "dead"])
    assert len(list(tmp_path.glob(".partial-*"))) == 1
    with atomic(tmp_path / "outer") as outer, atomic(tmp_path / "inner") as inner:
        outer.touch()
        inner.touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["inner", "outer"]


def test_a_size_limit_is_named_as_one(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    result = nlikit.evaluate(by_cue, file=tiny.cued_pairs(300))
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(nlikit.InputError, match=r"out/predictions\.jsonl: .*size limit") as caught:
            result.save(tmp_path / "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.__cause__.__cause__.errno == errno.EFBIG


@pytest.mark.parametrize("nested", [False, True])
def test_a_parquet_file_is_measured_before_it_is_unpacked(tmp_path, nested):
    texts = pa.DictionaryArray.from_arrays(pa.array([0] * 5000), ["a" * 900_000])
    texts = pa.ListArray.from_arrays(pa.array(range(5001)), texts) if nested else texts
    table = pa.table({"premise": texts, "hypothesis": ["b"] * 5000})
    pyarrow.parquet.write_table(table, tmp_path / "x.parquet", compression="zstd", store_schema=False)
    usual = pa.default_memory_pool()
    pa.set_memory_pool(counted := pa.proxy_memory_pool(usual))
    POOLS.append(counted)
    try:
        with pytest.raises(nlikit.InputError, match="bytes when unpacked"):
            read_pairs(tmp_path / "x.parquet")
    finally:
        pa.set_memory_pool(usual)
    assert 0 < counted.max_memory() < 50e6


POOLS = []  # A pool must outlive what it has allocated.


def test_an_edited_readme_stays_in_a_folder_without_its_dot_file(model, tmp_path):
    nlikit.train(model, tiny.PAIRS, out := tmp_path / "out", epochs=1)
    (out / ".nlikit-files").unlink()
    (out / "README.md").write_text(edited := (out / "README.md").read_text() + "My own words.")
    nlikit.train(model, tiny.PAIRS, out, epochs=2, overwrite=True)
    assert (out / "README.md").read_text() == edited and "epochs 2" in (out / "MODEL_CARD.md").read_text()


def test_the_folder_has_what_a_reader_needs_and_no_local_path(model, tmp_path):
    pairs = tiny.PAIRS.assign(label=[-1, 0, 2, 1, 1, 2], uid=list("abcdef")).rename(columns={"premise": "a"})
    pairs.to_csv(tmp_path / "x.csv", index=False)
    options = {"labels": CLASSES, "columns": {"premise": "a"}, "file_labels": "e,n,c"}
    nlikit.evaluate(model, file=tmp_path / "x.csv", **options).save(tmp_path / "out")
    page, scores = ((tmp_path / "out" / name).read_text() for name in ("report.html", "scores.json"))
    assert tmp_path.name not in page
    assert "--labels entailment,neutral,contradiction --columns premise=a --file-labels e,n,c" in page
    (note,) = json.loads(scores)["notes"]
    assert note == "x.csv: dropped 1 unlabelled row (line 2)." and note in page
    again = nlikit.Evaluation.load(tmp_path / "out")
    assert again.predictions().id.tolist() == list("bcdef") and again.to_json()["notes"] == [note]
