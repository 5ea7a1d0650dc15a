import gzip
import json
import os
import pickle
import subprocess
import sys
from threading import Thread
from zipfile import ZipFile

import pandas as pd
import pytest

from nlikit.data.files import read_pairs, read_table, write_table
from nlikit.data.files.notices import LIMITS
from nlikit.errors import InputError

# Counts of entailment, neutral, contradiction, non-entailment and unlabelled rows.
SAMPLES = {
    "SICK_train.txt": (6, 32, 3, 0, 0),
    "anli.R1.dev.jsonl": (12, 16, 12, 0, 0),
    "breaking_nli.dataset.jsonl": (1, 0, 39, 0, 0),
    "diagnostic-full.tsv": (17, 3, 20, 0, 0),
    "dnc.dev.recast_puns_data.json": (20, 0, 0, 20, 0),
    "glue_mnli_dev_mismatched.tsv": (2, 0, 3, 0, 0),
    "glue_mnli_test_matched.tsv": (0, 0, 0, 0, 5),
    "glue_mnli_train.tsv": (3, 2, 1, 0, 0),
    "multinli_0.9_antonym_mismatched.txt": (0, 0, 40, 0, 0),
    "rte.dev.tsv": (20, 0, 0, 20, 0),
    "snli_1.0_dev.jsonl": (12, 11, 17, 0, 0),
    "snli_1.0_dev.no_gold_label.jsonl": (0, 0, 0, 0, 5),
    "snli_1.0_dev.txt": (5, 5, 4, 0, 0),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_corpora_read_in_their_authors_formats(shared, caplog, name):
    labels = read_pairs(shared / "formats" / name, labelled=False)["label"].fillna("").tolist()
    kinds = ("entailment", "neutral", "contradiction", "non-entailment", "")
    assert tuple(map(labels.count, kinds)) == SAMPLES[name]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("name", "split"),
    [("rte.dev.tsv", "rte/dev"), ("snli_1.0_dev.txt", "snli/dev"), ("anli.R1.dev.jsonl", "anli/dev")],
)
def test_their_pairs_are_those_of_the_data_folder(shared, name, split):
    with gzip.open(shared / "data" / f"{split}.jsonl.gz") as file:
        known = {
            (row["premise"].strip(), row["hypothesis"].strip(), row["label"]) for row in map(json.loads, file)
        }
    pairs = read_pairs(shared / "formats" / name)
    assert {(row.premise.strip(), row.hypothesis.strip(), row.label) for row in pairs.itertuples()} <= known


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (pickle.dumps([1]), "a pickle, which is never loaded"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "Excel workbook"),
        (b"<!DOCTYPE html><p>Not found", "a web page"),
        (b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (b"\x7fELF\x02\x01\x01\0\0\0", "not text"),
    ],
)
def test_other_files_are_named_for_what_they_are(saved, content, message):
    with pytest.raises(InputError, match=f"pairs.csv: .*{message}"):
        read_table(saved(content))


def test_a_missing_file_a_folder_and_a_zip_are_refused(tmp_path):
    with ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", "a\n1")
    for name, message in {"absent.csv": "No such file", ".": "a folder", "a.zip": "Unpack it"}.items():
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / name)


@pytest.mark.parametrize("suffix", ["csv.gz", "parquet", "xlsx"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write_table(pd.DataFrame({"a": range(100)}), path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged or cut short"):
        read_table(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    Thread(target=(tmp_path / "pipe").write_text, args=["a,b\n1,2\n"], daemon=True).start()
    assert read_table(tmp_path / "pipe").to_dict("records") == [{"a": "1", "b": "2"}]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
def test_a_field_may_reach_its_limit_and_no_further(tmp_path, suffix):
    path, most = tmp_path / f"a.{suffix}", LIMITS["characters in a field"]
    write_table(pd.DataFrame({"a": ["x" * most], "b": "y"}), path)
    assert len(read_table(path)["a"][0]) == most
    write_table(pd.DataFrame({"a": ["x" * (most + 1)], "b": "y"}), path)
    with pytest.raises(InputError, match="more than 1,000,000 characters in a field"):
        read_table(path)


@pytest.mark.parametrize("depth", [51, 100_000])
def test_nesting_may_reach_its_limit_and_no_further(saved, depth):
    def nested(levels):
        return saved('{"a": 1, "b": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}", "a.jsonl")

    assert len(read_table(nested(50))) == 1
    with pytest.raises(InputError, match="more than 50 levels of nesting"):
        read_table(nested(depth))


@pytest.mark.parametrize(
    ("limit", "size", "suffixes"),
    [
        ("bytes when unpacked", 50_000, "csv csv.gz jsonl.gz parquet xlsx"),
        ("lines or rows", 50, "csv jsonl parquet xlsx"),
        ("columns", 1, "csv jsonl parquet xlsx"),
    ],
)
def test_the_other_limits_hold_in_every_format(tmp_path, monkeypatch, limit, size, suffixes):
    monkeypatch.setitem(LIMITS, limit, size)
    for suffix in suffixes.split():
        write_table(pd.DataFrame({"a": ["x" * 1000] * 100, "b": "y"}), tmp_path / f"a.{suffix}")
        with pytest.raises(InputError, match=f"more than {size:,} {limit}"):
            read_table(tmp_path / f"a.{suffix}")


def test_a_gzip_bomb_is_refused(saved):
    with pytest.raises(InputError, match="more than 600 bytes for each packed byte"):
        read_table(saved(gzip.compress(b"a" * (8 << 20)) * 10))


def test_the_import_is_light():
    code = "import sys, nlikit.data.files; print({'torch', 'datasets', 'openpyxl'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
