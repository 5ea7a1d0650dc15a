"""From an xlsx workbook to a table of text."""

import re
import warnings
import zlib
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple
from zipfile import BadZipFile, ZipFile

import pandas as pd

from nlikit.data.files.notices import check, listed, quoted, rows_at, warn
from nlikit.data.files.sheets import (
    SAMPLE_ROWS,
    Row,
    SheetChoice,
    cell_text,
    expected_header,
    filled,
    grid_table,
    header_position,
)
from nlikit.errors import InputError

_DAMAGE = (BadZipFile, zlib.error, EOFError, SyntaxError, LookupError, ValueError, TypeError, RuntimeError)
# A workbook spells the characters that XML cannot hold like _x000D_.
_ESCAPED = re.compile(r"_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4})_")


class Sheet(NamedTuple):
    table: pd.DataFrame
    title: str
    header: Row


def read_workbook(stream: BinaryIO, expected: Collection[str], choice: SheetChoice) -> Sheet:
    try:
        members = ZipFile(stream).infolist()
        if not any(member.filename == "xl/workbook.xml" for member in members):
            raise InputError("this is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx.")
        check("bytes when unpacked", sum(member.file_size for member in members))
        # openpyxl warns of every style and extension that it skips.
        with warnings.catch_warnings(action="ignore"):
            return _best_sheet(stream, expected, choice)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"the workbook is damaged or cut short ({error}). Save it again.") from error


def _best_sheet(stream: BinaryIO, expected: Collection[str], choice: SheetChoice) -> Sheet:
    """The first sheet with the expected header, or else the first with anything on it; hidden ones last."""
    sheets = sorted(open_workbook(stream).worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    rows = {sheet.title: filled(_sheet_rows(sheet, stream)) for sheet in sheets}
    samples = {title: sample for title in rows if (sample := list(islice(rows[title], SAMPLE_ROWS)))}
    if not samples:
        raise InputError("the workbook is empty.")
    titles = [title for title in samples if expected_header(samples[title], expected) is not None] or [
        *samples
    ]
    title = (choice(titles) if choice else titles)[0]
    if others := [quoted(other) for other in samples if other != title]:
        warn(f"read the sheet {quoted(title)}, and left out {listed(others)}.")
    sample = samples[title]
    position = header_position(sample, expected)
    table = grid_table(sample[:position], chain(sample[position:], rows[title]), "row")
    return Sheet(table, title, header=sample[position])


def open_workbook(stream: BinaryIO, results: bool = False) -> Any:
    """For reading only. With `results`, a formula's cell has its stored result."""
    import openpyxl  # It is slow to load.

    return openpyxl.load_workbook(stream, read_only=True, data_only=results, keep_links=False)


def _sheet_rows(sheet: Any, stream: BinaryIO) -> Iterator[Row]:
    """Rows of text. A formula gives its stored result or, if it was never calculated, itself."""

    def results() -> Iterator[tuple[int, Any]]:
        calculated = open_workbook(stream, results=True)[sheet.title]
        calculated.reset_dimensions()
        yield from enumerate(calculated.iter_rows(), 1)

    sheet.reset_dimensions()
    stored, width, failed = results(), 0, []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        check("lines or rows", number)
        values = [cell.value for cell in cells]
        types = {cell.data_type for cell in cells}
        if "f" in types:
            row = next(row for at, row in stored if at == number)
            both = zip(values, row, strict=True)
            values = [result.value if has_result(result) else value for value, result in both]
            types |= {result.data_type for result in row}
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


def has_result(cell: Any) -> bool:
    """Whether a formula was ever calculated. openpyxl gives an empty text as None, but keeps its type."""
    return cell.value is not None or cell.data_type == "str"
