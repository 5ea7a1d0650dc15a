"""Excel workbooks. Imported on first use, because openpyxl is slow to load."""

import re
import warnings
import zlib
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

import openpyxl
import pandas as pd
from openpyxl.cell import WriteOnlyCell

from nlikit.data.files.cells import cell_text
from nlikit.data.files.grid import SAMPLE_ROWS, Row, expected_header, filled, grid_table, header_position
from nlikit.data.files.limits import check
from nlikit.data.files.notices import listed, quoted, rows_at, warn
from nlikit.errors import InputError

_DAMAGE = (BadZipFile, zlib.error, EOFError, SyntaxError, LookupError, ValueError, TypeError, RuntimeError)
_MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
# A workbook spells the characters that XML cannot hold like _x000D_.
_ESCAPED = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def read_workbook(stream: BinaryIO, expected: Collection[str]) -> pd.DataFrame:
    try:
        members = ZipFile(stream).infolist()
        if not any(member.filename == "xl/workbook.xml" for member in members):
            raise InputError("this is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx.")
        check("bytes when unpacked", sum(member.file_size for member in members))
        # openpyxl warns of every style and extension that it skips.
        with warnings.catch_warnings(action="ignore"):
            return _best_sheet(stream, expected)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"the workbook is damaged or cut short ({error}). Save it again.") from error


def _best_sheet(stream: BinaryIO, expected: Collection[str]) -> pd.DataFrame:
    """The first sheet with the expected header, or else the first with anything on it; hidden ones last."""
    sheets = sorted(_open(stream).worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    rows = {sheet.title: filled(_rows(sheet, stream)) for sheet in sheets}
    samples = {title: sample for title in rows if (sample := list(islice(rows[title], SAMPLE_ROWS)))}
    if not samples:
        raise InputError("the workbook is empty.")
    title = min(samples, key=lambda title: expected_header(samples[title], expected) is None)
    if others := [quoted(other) for other in samples if other != title]:
        warn(f"read the sheet {quoted(title)}, and left out {listed(others)}.")
    sample = samples[title]
    position = header_position(sample, expected)
    return grid_table(sample[:position], chain(sample[position:], rows[title]), "row")


def _open(stream: BinaryIO, results: bool = False) -> Any:
    return openpyxl.load_workbook(stream, read_only=True, data_only=results, keep_links=False)


def _rows(sheet: Any, stream: BinaryIO) -> Iterator[Row]:
    """Rows of text. A formula gives its stored result or, if it was never calculated, itself."""

    def results() -> Iterator[tuple[int, Any]]:
        calculated = _open(stream, results=True)[sheet.title]
        calculated.reset_dimensions()
        yield from enumerate(calculated.iter_rows(values_only=True), 1)

    sheet.reset_dimensions()
    stored, width, failed = results(), 0, []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        check("lines or rows", number)
        values = [cell.value for cell in cells]
        types = {cell.data_type for cell in cells}
        if "f" in types:
            row = next(row for at, row in stored if at == number)
            values = [value if result is None else result for value, result in zip(values, row, strict=True)]
        if "e" in types:
            failed.append(number)
        while values and values[-1] is None:
            values.pop()
        check("columns", len(values), f"row {number}")
        texts = [_ESCAPED.sub(lambda match: chr(int(match[1], 16)), cell_text(value)) for value in values]
        width = max(width, len(texts))
        yield number, texts + [""] * (width - len(texts))
    if failed:
        warn(f"the spreadsheet shows an error, like #NAME?, in {rows_at(failed, 'row')}.")


def write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) >= _MOST_ROWS:
        raise InputError(f"a sheet holds at most {_MOST_ROWS:,} rows. Write CSV or Parquet instead.")
    rows = [
        [_storable(value, number) for value in row]
        for number, row in enumerate(chain([table.columns], table.itertuples(index=False, name=None)), 1)
    ]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    def text_cell(text: str) -> Any:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    book.save(path)


def _storable(value: Any, number: int) -> str | float:
    """A number, if a sheet holds it to the last digit, or else text."""
    text = cell_text(value)
    if pd.api.types.is_number(value) and re.fullmatch(r"-?[\d.]{1,15}", text) and not text.endswith(".0"):
        return float(text)
    text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text) > _LONGEST_CELL:
        raise InputError(
            f"row {number} has a cell of over {_LONGEST_CELL:,} characters, which a sheet cannot hold. "
            "Write CSV or Parquet instead."
        )
    return text
