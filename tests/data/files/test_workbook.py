from datetime import datetime
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest

from nlikit.data.files import read_pairs, read_table, write_table
from nlikit.errors import InputError


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_the_pairs_are_found_on_a_later_sheet_below_a_title(tmp_path, caplog):
    rows = [["Pairs"], [], [None, "Premise", "Hypothesis", "Label"], [None, 1984, datetime(2024, 5, 1), 1]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["by", "Ann"], ["on", "Monday"]], Data=rows)
    assert read_pairs(path, order="e,n,c").to_numpy().tolist() == [["1984", "2024-05-01", "neutral"]]
    assert "read the sheet 'Data', and left out 'Notes'" in caplog.text


def test_a_formula_gives_its_result_or_else_itself_and_errors_are_reported(tmp_path, caplog):
    path = workbook(tmp_path / "a.xlsx", Data=[["a"], ["=1+1"], ["=2+2"], ["#NAME?"]])
    with ZipFile(path) as source, ZipFile(tmp_path / "calculated.xlsx", "w") as target:
        for name in source.namelist():
            content = source.read(name).replace(b"<v />", b"<v></v>")
            target.writestr(name, content.replace(b"<f>2+2</f><v>", b"<f>2+2</f><v>4"))
    assert read_table(tmp_path / "calculated.xlsx")["a"].tolist() == ["=1+1", "4", "#NAME?"]
    assert "error, like #NAME?, in 1 row (row 4)" in caplog.text


def test_a_formula_whose_result_is_empty_gives_an_empty_cell(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=[["a", "b"], ["x", "=T(1)"]])
    with ZipFile(path) as source, ZipFile(tmp_path / "calculated.xlsx", "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(b'<c r="B2">', b'<c r="B2" t="str">'))
    assert read_table(tmp_path / "calculated.xlsx")["b"].tolist() == [""]


def test_text_is_written_as_text_and_numbers_as_numbers(tmp_path):
    write_table(pd.DataFrame({"=a": ["=1+1"], "b": ["#N/A"], "c": ["007"], "d": [0.5]}), tmp_path / "a.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows()
    assert [(cell.value, cell.data_type) for cell in (header[0], *row)] == [
        ("=a", "s"),
        ("=1+1", "s"),
        ("#N/A", "s"),
        ("007", "s"),
        (0.5, "n"),
    ]


def test_a_cell_too_long_for_a_sheet_is_refused_not_cut(tmp_path):
    with pytest.raises(InputError, match="row 2 has a cell of over 32,767 characters"):
        write_table(pd.DataFrame({"a": ["x" * 32_768]}), tmp_path / "a.xlsx")
