"""Folders, hub names and odd file names, wherever pairs are taken."""

import json
import os
import sys
from pathlib import Path

import datasets
import pandas as pd
import pytest

from nlikit.data.corpora import Corpora
from nlikit.data.files import read_pairs, write_table
from nlikit.errors import InputError
from nlikit.tools.inputs import name_of
from nlikit.tools.splits import Splits

CLASSES = ["entailment", "neutral", "contradiction"]
PAIRS = pd.DataFrame({"premise": ["a", "b", "c"], "hypothesis": "h", "label": CLASSES})


@pytest.fixture(autouse=True)
def offline_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


@pytest.fixture
def dataset():
    numbered = datasets.Dataset.from_pandas(PAIRS.assign(label=[2, 1, 0]))
    return numbered.cast_column("label", datasets.ClassLabel(names=CLASSES[::-1]))


@pytest.fixture
def repository():
    """A data set laid out as on the hub, which `datasets` finds in the current folder under the same name."""
    files = {"small": {"train": PAIRS[:1], "test": PAIRS}, "other": {"test": PAIRS[2:]}}
    configs = []
    for config, splits in files.items():
        paths = [{"split": split, "path": f"{config}/{split}.parquet"} for split in splits]
        configs.append({"config_name": config, "data_files": paths, "default": config == "small"})
        for split, table in splits.items():
            write_table(table, f"ann/pairs/{config}/{split}.parquet")
    Path("ann/pairs/README.md").write_text(f"---\nconfigs: {json.dumps(configs)}\n---\n")


def trained_on(source):
    return {
        name: len(table) for name, table in Splits(Corpora(), source, [], [], None, None, None).train.items()
    }


def test_saved_folders_are_read_with_their_own_label_order(dataset):
    dataset.save_to_disk("one")
    datasets.DatasetDict(test=dataset).save_to_disk("only")
    datasets.DatasetDict(train=dataset.select([0]), test=dataset).save_to_disk("snli")
    for folder in "one", "only", "snli/test":
        pd.testing.assert_frame_equal(read_pairs(folder), PAIRS)
    assert trained_on(["one", "snli/train"]) == {"one": 3, "train": 1}
    with pytest.raises(InputError, match="choose one of its splits: snli/train, snli/test"):
        read_pairs("snli")


def test_a_damaged_folder_is_refused(dataset):
    dataset.save_to_disk("one")
    next(Path("one").glob("*.arrow")).unlink()
    with pytest.raises(InputError, match="one: cannot load the data set"):
        read_pairs("one")


@pytest.mark.usefixtures("repository")
def test_a_hub_name_chooses_the_config_and_the_split(nlikit_command):
    pd.testing.assert_frame_equal(read_pairs("hf:ann/pairs:test"), PAIRS)
    assert trained_on(["hf:ann/pairs:small:test[:2]"]) == {"pairs-small-test[:2]": 2}
    status, printed, _ = nlikit_command("data", "cat", "hf://datasets/ann/pairs:other:test")
    assert (status, json.loads(printed)) == (0, PAIRS.iloc[2].to_dict())
    with pytest.raises(InputError, match="hf:ann/pairs:train, hf:ann/pairs:test"):
        read_pairs("hf:ann/pairs")
    with pytest.raises(InputError, match=r"Unknown split.*hf:OWNER/NAME:CONFIG:SPLIT"):
        read_pairs("hf:ann/pairs:other")


@pytest.mark.parametrize("name", ["piars.csv", "data/piars", "data/piars.jsonl", "data/a/b"])
def test_a_mistyped_path_is_never_taken_for_a_hub_name(monkeypatch, name):
    monkeypatch.setitem(sys.modules, "datasets", None)
    Path("data").mkdir()
    for read in read_pairs, trained_on:
        with pytest.raises(InputError, match=f"{name}: No such file"):
            read(name)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_file_name_that_is_not_utf_8_is_spelt_out(nlikit_command):
    name = os.fsdecode(b"caf\xe9.csv")
    write_table(PAIRS, name)
    Path("answers.txt").write_text("\n".join(CLASSES))
    assert nlikit_command("score", "answers.txt", "--file", name, "--out", "out")[0] == 0
    assert list(json.loads(Path("out/scores.json").read_text())["sets"]) == [name_of(name)] == [r"caf\xe9"]
    with pytest.raises(InputError, match=r"caf\\xe9.csv.gz: No such file"):
        read_pairs(name + ".gz")
