"""`predict` and `audit` give the user's rows back as they came."""

import csv
import io
import json
from datetime import UTC, date, datetime, time
from decimal import Decimal
from zipfile import ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tiny
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

import nlikit
from nlikit.data.files import read_pairs, read_table, write_table
from nlikit.data.files.read import read_given
from nlikit.data.files.write import set_cell
from nlikit.data.labels import CLASSES
from nlikit.models.load import load_classifier
from nlikit.tools import predict as predict_tool

ADDED = ["prediction", *(f"p_{label}" for label in CLASSES)]
PAIR = {"premise": "a dog runs", "hypothesis": "a cat sings"}
BIG = 9007199254740993
PAIRS = tiny.cued_pairs(12)[["premise", "hypothesis", "label"]]
# The third row repeats the first.
WITH_A_REPEAT = PAIRS.iloc[[0, 1, 0, *range(2, 12)]].reset_index(drop=True)

AWKWARD = [*"\"'\t\n,;|=+-@ é", "\r\n", "007", "1.10", "TRUE", "n/a", "2024-05-01"]
texts = st.lists(st.sampled_from(AWKWARD), max_size=4).map("".join)
floats = st.floats(allow_nan=False, allow_infinity=False)
seconds = st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(lambda at: at.replace(microsecond=0))
quickly = settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])


def grids(cells):
    return st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return load_classifier(str(tiny.save(tiny.classifier(), tmp_path_factory.mktemp("model"))), None)


@pytest.fixture
def predicted(classifier, tmp_path, monkeypatch, nlikit_command):
    """Runs `nlikit predict` on a file, with a model that is loaded once, and returns the written file."""
    monkeypatch.setattr(predict_tool, "load_checkpoint", lambda *_, **__: classifier)

    def run(file, suffix=None):
        out = tmp_path / f"out{suffix or file.suffix}"
        status, _, messages = nlikit_command("predict", "model", "--file", file, "--out", out, "--overwrite")
        assert status == 0, messages
        return out

    return run


def cleaned(file):
    result = nlikit.audit(file)
    result.save(file.parent / "audit")
    return file.parent / "audit" / result.clean_file


@quickly
@given(
    grid=grids(texts),
    delimiter=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_predict_only_adds_to_each_row_of_a_csv_file(
    predicted, tmp_path, grid, delimiter, encoding, end, quoting
):
    def spelt(cells):
        csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(cells)
        return line.getvalue().removesuffix("\r\n")

    rows = [spelt([*PAIR, "", "b", "b"]), *(spelt([*PAIR.values(), *cells]) for cells in grid)]
    (tmp_path / "in.csv").write_bytes("".join(row + end for row in rows).encode(encoding))
    out = predicted(tmp_path / "in.csv")
    added = [ADDED, *read_table(out)[ADDED].to_numpy().tolist()]
    expected = "".join(delimiter.join([row, *cells]) + end for row, cells in zip(rows, added, strict=True))
    assert out.read_bytes() == expected.encode(encoding)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(BIG) | floats | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=4,
)


@pytest.mark.parametrize("given_as", [".json", ".jsonl"])
@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
@quickly
@given(others=st.lists(st.dictionaries(st.sampled_from("abc"), json_values), min_size=1, max_size=4))
@example(others=[{"a": "é😀", "b": BIG}, {"a": 1.0, "c": None}])
def test_predict_keeps_each_json_value_and_adds_no_null(predicted, tmp_path, given_as, suffix, others):
    records = [PAIR | other for other in others]
    file = tmp_path / f"in{given_as}"
    file.write_text(json.dumps(records) if given_as == ".json" else "\n".join(map(json.dumps, records)))
    text = predicted(file, suffix).read_text("utf-8")
    written = json.loads(text) if suffix == ".json" else list(map(json.loads, text.splitlines()))
    assert all(list(record)[-4:] == ADDED for record in written)
    # Unlike the values, their spellings tell 1 from 1.0 and from true.
    assert repr([dict(list(record.items())[:-4]) for record in written]) == repr(records)


ARROW_CELLS = {
    pa.int8(): st.integers(-128, 127),
    pa.int64(): st.just(BIG),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float32(): st.floats(width=32),
    pa.bool_(): st.booleans(),
    pa.binary(): st.binary(max_size=4),
    pa.large_string(): texts,
    pa.dictionary(pa.int32(), pa.string()): texts,
    pa.decimal128(9, 2): st.just(Decimal("1.10")),
    pa.date32(): st.dates(),
    pa.timestamp("us", "UTC"): seconds,
    pa.list_(pa.int64()): st.lists(st.none() | st.just(BIG), max_size=2),
    pa.struct({"bytes": pa.binary()}): st.fixed_dictionaries({"bytes": st.binary(max_size=4)}),
}


@quickly
@given(data=st.data(), size=st.integers(1, 4))
def test_predict_keeps_each_parquet_type(predicted, tmp_path, data, size):
    columns = {name: [text] * size for name, text in PAIR.items()}
    for kind, cells in ARROW_CELLS.items():
        columns[str(kind)] = pa.array(
            data.draw(st.lists(st.none() | cells, min_size=size, max_size=size)), kind
        )
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    before, after = pq.read_table(tmp_path / "in.parquet"), pq.read_table(predicted(tmp_path / "in.parquet"))
    assert after.column_names == [*columns, *ADDED]
    assert after.drop_columns(ADDED).schema == before.schema
    assert repr(after.drop_columns(ADDED).to_pylist()) == repr(before.to_pylist())


def cells_of(path, title="Pairs"):
    rows = openpyxl.load_workbook(path)[title].iter_rows()
    return [[(repr(cell.value), cell.data_type, cell.number_format) for cell in row] for row in rows]


def workbook(rows):
    book = openpyxl.Workbook()
    book.active.title = "Pairs"
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            set_cell(book.active.cell(number, column), value)
    return book


@quickly
@given(
    grid=grids(
        st.none()
        | st.booleans()
        | st.integers()
        | floats
        | seconds
        | st.just(time(9, 30))
        | texts.filter(bool)
    )
)
def test_predict_keeps_each_cell_of_a_sheet(predicted, tmp_path, grid):
    workbook([[*PAIR, *"abc"], *([*PAIR.values(), *cells] for cells in grid)]).save(tmp_path / "in.xlsx")
    written = cells_of(predicted(tmp_path / "in.xlsx"))
    assert [row[:5] for row in written] == cells_of(tmp_path / "in.xlsx")
    assert [[kind for _, kind, _ in row[5:]] for row in written[1:]] == [list("snnn")] * len(grid)


def test_another_format_gets_whole_numbers_exactly_and_bytes_in_base64(predicted, tmp_path):
    columns = {
        **{name: [text] * 2 for name, text in PAIR.items()},
        "id": pa.array([BIG, None], pa.uint64()),
        "small": pa.array([1, None], pa.int32()),
        "list": [[BIG, None], []],
        "image": [{"bytes": b"\x89PNG"}, None],
        "when": [date(2024, 5, 1), None],
        "zoned": [datetime(2024, 5, 1, 9, tzinfo=UTC), None],
        "flag": [True, None],
    }
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    first = json.loads(predicted(tmp_path / "in.parquet", ".jsonl").read_text().splitlines()[0])
    assert repr(list(first.values())[2:6]) == repr([BIG, 1, [BIG, None], {"bytes": "iVBORw=="}])
    _, row, _ = openpyxl.load_workbook(predicted(tmp_path / "in.parquet", ".xlsx")).active.values
    assert repr(row[2:4] + row[6:9]) == repr(
        (str(BIG), 1, datetime(2024, 5, 1), "2024-05-01 09:00:00+00:00", True)
    )
    assert sum(row[-3:]) == pytest.approx(1)


def test_a_sheets_types_reach_other_formats(predicted, tmp_path):
    first, second = [7, 0.5, True, datetime(2024, 5, 1, 9), "007"], [None, 2, None, None, 8]
    header = [None, *PAIR, *"abcde"]
    workbook([header, *([None, *PAIR.values(), *row] for row in (first, second))]).save(tmp_path / "in.xlsx")
    lines = predicted(tmp_path / "in.xlsx", ".jsonl").read_text().splitlines()
    written = [[json.loads(line)[name] for name in "abcde"] for line in lines]
    assert written == [[7, 0.5, True, "2024-05-01 09:00:00", "007"], second]
    kinds = pq.read_schema(predicted(tmp_path / "in.xlsx", ".parquet")).types[2:6]
    assert list(map(str, kinds)) == ["int64", "double", "bool", "timestamp[us]"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet", "xlsx"])
def test_an_earlier_prediction_makes_way(predicted, tmp_path, suffix):
    file = tmp_path / f"in.{suffix}"
    write_table(PAIRS.assign(prediction="old", file_prediction="older"), file)
    written = read_table(predicted(file))
    assert written.columns.tolist()[3:] == ["file_file_prediction", "file_prediction", *ADDED]
    assert written.iloc[0, 3:5].tolist() == ["old", "older"] and written.prediction.isin(CLASSES).all()


def test_added_cells_stand_under_their_names_in_ragged_rows(predicted, tmp_path):
    (tmp_path / "in.csv").write_text(
        "Title\n\npremise, hypothesis, note\na, b\n\npremise, hypothesis, note\nc, d, e,,"
    )
    written = read_table(predicted(tmp_path / "in.csv"))
    assert written.iloc[:, :3].to_numpy().tolist() == [["a", "b", ""], ["c", "d", "e"]]
    assert written.columns.tolist()[3:] == ADDED and written.prediction.isin(CLASSES).all()
    (tmp_path / "in.tsv").write_text(
        "sentence1\tsentence2\tlabel1\tgold_label\na\tb\te\tn\nc\td\te\tn\tn\tc\n"
    )
    assert read_table(predicted(tmp_path / "in.tsv")).gold_label.tolist() == ["n", "c"]


@pytest.mark.parametrize(
    ("name", "encoding", "separator"),
    [
        ("a.csv", "utf-8-sig", ";"),
        ("a.csv", "cp1252", ","),
        ("a.txt", "utf-16", "\t"),
        ("a.jsonl", "utf-8", None),
    ],
)
def test_audit_takes_a_line_out_and_changes_no_other_byte(tmp_path, name, encoding, separator):
    table = WITH_A_REPEAT.assign(note="-un café à côté")
    if separator:
        lines = ["My pairs", *table.to_csv(sep=separator).splitlines()]
    else:
        lines = [
            " ",
            "",
            *table.to_json(orient="records", lines=True).replace("}", ',"n":1.10}').splitlines(),
        ]
    (tmp_path / name).write_bytes("\r\n".join(lines).encode(encoding))
    del lines[4]
    assert cleaned(tmp_path / name).read_bytes() == "\r\n".join(lines).encode(encoding)


@pytest.mark.parametrize("orient", ["records", "split", "index", "columns", "list"])
def test_a_json_document_keeps_its_layout_and_its_other_keys(tmp_path, orient):
    def document(table):
        rows = table.to_dict("list") if orient == "list" else json.loads(table.to_json(orient=orient))
        return {"version": 2, "pairs": rows}

    (tmp_path / "a.json").write_text(json.dumps(document(WITH_A_REPEAT), indent=2))
    assert (
        cleaned(tmp_path / "a.json").read_text()
        == json.dumps(document(WITH_A_REPEAT.drop(2)), indent=2) + "\n"
    )


@pytest.mark.parametrize("save", ["to_parquet", "save_to_disk"])
def test_the_clean_file_of_a_data_set_keeps_its_class_names(tmp_path, save):
    from datasets import ClassLabel, Dataset

    order = list(CLASSES[::-1])
    numbered = WITH_A_REPEAT.assign(label=WITH_A_REPEAT.label.map(order.index), image=b"\x89PNG")
    dataset = Dataset.from_pandas(numbered).cast_column("label", ClassLabel(names=order))
    getattr(dataset, save)(str(tmp_path / "mine"))
    clean = cleaned(tmp_path / "mine")
    assert clean.name == "clean.parquet" and read_pairs(clean).label.tolist() == PAIRS.label.tolist()
    assert pq.read_table(clean)["image"].to_pylist() == [b"\x89PNG"] * 12


def test_a_clean_parquet_file_keeps_the_index_of_pandas_and_types_that_arrow_cannot_filter(tmp_path):
    table = WITH_A_REPEAT.set_axis(pd.RangeIndex(100, 113, name="number"))
    rows = pa.Table.from_pandas(table).append_column("view", pa.array(["a"] * 13, pa.string_view()))
    pq.write_table(rows, tmp_path / "a.parquet")
    clean = cleaned(tmp_path / "a.parquet")
    assert pd.read_parquet(clean).drop(columns="view").equals(table.drop(102))
    assert pq.read_schema(clean).field("view").type == pa.string_view()


def test_a_clean_sheet_keeps_its_look_and_the_other_sheets(tmp_path):
    rows = [[*row, 0.1 + 0.2, datetime(2024, 5, 1 + at)] for at, row in enumerate(WITH_A_REPEAT.to_numpy())]
    book = workbook([["My pairs"], [*PAIRS, "score", "day"], *rows])
    sheet = book.active
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("F7:G7")
    sheet.add_table(Table(displayName="Pairs", ref="A2:E15"))
    sheet["A6"].font, sheet["A6"].hyperlink = Font(bold=True), "https://example.org"
    sheet["D6"].number_format, sheet.row_dimensions[6].height = "0%", 40
    sheet.column_dimensions["A"].width = 60
    book.create_sheet("Notes").append(["by", "Ann"])
    book.save(tmp_path / "a.xlsx")

    clean = cleaned(tmp_path / "a.xlsx")
    expected = cells_of(tmp_path / "a.xlsx")
    del expected[4]
    assert cells_of(clean) == expected and cells_of(clean, "Notes") == cells_of(tmp_path / "a.xlsx", "Notes")
    sheet = openpyxl.load_workbook(clean)["Pairs"]
    assert sheet["A5"].font.bold and sheet["A5"].hyperlink and not sheet["A6"].hyperlink
    assert (sheet.row_dimensions[5].height, sheet.column_dimensions["A"].width) == (40, 60)
    assert sheet.tables["Pairs"].ref == "A2:E14"
    assert sorted(map(str, sheet.merged_cells.ranges)) == ["A1:C1", "F6:G6"]


def test_a_formula_comes_back_as_its_result_if_it_has_one(tmp_path, caplog):
    book = workbook([["a", "b"], [1, None], [2, None], [3, None]])
    for row in (2, 3, 4):
        book.active[f"B{row}"] = f"=A{row}*2"
    book.save(tmp_path / "bare.xlsx")
    with ZipFile(tmp_path / "bare.xlsx") as source, ZipFile(tmp_path / "a.xlsx", "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b"<v />", b"<v></v>")
            target.writestr(name, content.replace(b"<f>A3*2</f><v>", b"<f>A3*2</f><v>4"))
    read_given(tmp_path / "a.xlsx").edited(np.array([False, True, True])).save(tmp_path / "b.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "b.xlsx").active.values)[1:] == [(2, 4), (3, "=A3*2")]
    assert "1 cell(s) hold the result of your formula" in caplog.text
