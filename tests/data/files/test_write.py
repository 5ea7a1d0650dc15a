import csv
import gzip
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nlikit.data.files import read_pairs, read_table, write_table
from nlikit.errors import InputError

FORMATS = ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"]
AWKWARD = [*"\"'\t\r\n,;|=+-@ \\\0\x1a\x85\u2028\ufeff", "_x000D_", "_x", "n/a", "null", "1", "```", "label"]
texts = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=6).map("".join)


def rows(width):
    # An empty row is no row.
    row = st.lists(texts, min_size=width, max_size=width).filter(lambda cells: "".join(cells).strip())
    return st.lists(row, min_size=1, max_size=6)


@pytest.mark.parametrize("suffix", FORMATS)
@given(cells=st.integers(2, 4).flatmap(rows))
@example(cells=[[text, "x"] for text in AWKWARD])
@example(cells=[['"a"', "b"]])
@example(cells=[["a\tb\tc\nd\te\tf", "g", "h"]])
@example(cells=[["a;b;c", "d"], ["e;f;g", "h"]])
@example(cells=[["a,b"], ["c\td"], ["e"]])
def test_any_text_reads_back_equal(tmp_path_factory, suffix, cells):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    table = pd.DataFrame(cells).add_prefix("text ")
    write_table(table, path)
    assert read_table(path).to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("packing", ["", ".gz"])
def test_pairs_read_back_equal(tmp_path, suffix, packing):
    hypotheses = ["n/a", "None", "null", "NaN", "a\u2028b", "a\x85b", " padded ", "=1+1", "007"]
    pairs = pd.DataFrame({"premise": "p", "hypothesis": hypotheses, "label": [None] + ["neutral"] * 8})
    path = tmp_path / "new" / f"pairs.{suffix}{packing}"
    write_table(pairs.set_axis([5] * 9), path)
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes().startswith(b"\x1f\x8b") == bool(packing)
    pd.testing.assert_frame_equal(read_pairs(path, labelled=False), pairs)


@pytest.mark.parametrize("suffix", FORMATS)
def test_numbers_keep_every_digit(tmp_path, suffix):
    write_table(pd.DataFrame({"id": [2**60 + 1, -1], "p": [0.1 + 0.2, 1.0]}), tmp_path / f"a.{suffix}")
    table = read_table(tmp_path / f"a.{suffix}")
    assert list(map(int, table["id"])) == [2**60 + 1, -1]
    assert list(map(float, table["p"])) == [0.1 + 0.2, 1.0]


def test_a_csv_cell_cannot_start_a_formula(tmp_path):
    write_table(
        pd.DataFrame({"=a": ["=1+1", " @x", "-x", "+x", "'=x", "-1.5", "-", "'x"]}), tmp_path / "a.csv"
    )
    written = [cell for [cell] in csv.reader((tmp_path / "a.csv").read_text().splitlines())]
    assert written == ["'=a", "'=1+1", "' @x", "'-x", "'+x", "''=x", "-1.5", "-", "'x"]
    assert read_table(tmp_path / "a.csv").columns.tolist() == ["=a"]


def test_json_lines_are_plain_json_one_a_line(tmp_path):
    table = pd.DataFrame({"a": ["x\u2028y", None], "b": [np.nan, 0.5], "c": [np.array([1, 2]), [3]]})
    write_table(table, tmp_path / "a.jsonl.gz")
    lines = gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()).decode().splitlines()
    assert list(map(json.loads, lines)) == [
        {"a": "x\u2028y", "b": None, "c": [1, 2]},
        {"a": None, "b": 0.5, "c": [3]},
    ]


def test_a_column_of_mixed_types_goes_into_parquet_as_text(tmp_path):
    write_table(pd.DataFrame({"a": [1, "b"]}), tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet")["a"].tolist() == ["1", "b"]


@pytest.mark.parametrize(
    ("name", "table", "message"),
    [
        ("a.pkl", pd.DataFrame({"a": [1]}), "End it with .csv"),
        ("a.csv", pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns are called 'a'"),
        ("a.jsonl", pd.DataFrame({"a": pd.Series(["x", "\ud83d"], dtype="object")}), "not valid Unicode"),
    ],
)
def test_a_failed_write_leaves_the_old_file(saved, name, table, message):
    path = saved("old", name)
    with pytest.raises(InputError, match=message):
        write_table(table, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
