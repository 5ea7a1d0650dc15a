"""Writing a table in the format that its file name asks for."""

import base64
import csv
import gzip
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, time
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nlikit.cache import atomic
from nlikit.data.files.content import format_suffix
from nlikit.data.files.delimited import FORMULA
from nlikit.data.files.notices import about, quoted, warn
from nlikit.data.files.sheets import BATCH_ROWS, as_json, as_text, cell_text
from nlikit.errors import InputError

_HARMLESS = r"-|[+-][0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?"
# Valid in JSON, but many tools take these for line ends.
_LINE_BREAKS = {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}
_MOST_ROWS = 1_048_576
_LONGEST_CELL = 32_767
# What a workbook must spell like _x000D_.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_table(table: pd.DataFrame, path: Path | str) -> None:
    """Write the table, without its index, whole or not at all. A name that ends in `.gz` is gzipped."""
    path = Path(path).expanduser()
    with writing(path) as file:
        table = table.rename(columns=str).reset_index(drop=True)
        if table.columns.has_duplicates:
            raise InputError(f"two columns are called {table.columns[table.columns.duplicated()][0]!r}.")
        suffix = format_suffix(path)
        WRITERS[suffix](table if suffix == ".parquet" else _without_binary(table), file)


@contextmanager
def writing(path: Path) -> Iterator[Any]:
    """A binary file that becomes `path` once the block has ended well. It gzips if the name asks for that."""
    require_writable(path)
    packed = partial(gzip.GzipFile, compresslevel=6, mtime=0) if path.suffix.lower() == ".gz" else open
    with about(path), atomic(path) as scratch, packed(scratch, "wb") as file:
        yield file


def require_writable(path: Path) -> None:
    with about(path):
        if format_suffix(path) not in WRITERS:
            raise InputError(f"the name does not say a format. End it with {', '.join(WRITERS)}.")


def _without_binary(table: pd.DataFrame) -> pd.DataFrame:
    """Only Parquet holds bytes. Elsewhere, a column whose bytes are not all UTF-8 is spelt in Base64."""
    table = table.copy(deep=False)
    for name in table.columns[table.dtypes == "object"]:
        try:
            for cell in table[name]:
                _with_bytes_as(bytes.decode, cell)
        except UnicodeDecodeError:
            table[name] = table[name].map(partial(_with_bytes_as, _base64))
            warn(f"the bytes in the column {quoted(name)} are written in Base64.")
    return table


def _with_bytes_as(text_of: Callable[[bytes], str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_bytes_as(text_of, member) for key, member in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == "object"):
        return [_with_bytes_as(text_of, member) for member in value]
    return text_of(value) if isinstance(value, bytes) else value


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _delimited(table: pd.DataFrame, file: io.BufferedIOBase, delimiter: str) -> None:
    header = _guarded(table.columns.to_series())
    columns = {name: _guarded(column) for name, column in table.items()}
    # Quoting everything settles what a reader would otherwise have to infer. It also covers a lone CR.
    unclear = r"[\t\r\n]" if delimiter == "\t" else r"\r"
    quote_all = len(columns) == 1 or any(c.str.contains(unclear).any() for c in [header, *columns.values()])
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    pd.DataFrame(columns).to_csv(
        file, sep=delimiter, header=header.tolist(), index=False, lineterminator="\n", quoting=quoting
    )


def _guarded(column: pd.Series) -> pd.Series:
    texts = as_text(column)
    risky = texts.str.match(FORMULA) & ~texts.str.fullmatch(_HARMLESS)
    return texts.mask(risky, "'" + texts) if risky.any() else texts


def json_text(value: Any, indent: str | None = None) -> str:
    text = as_json(value, indent)
    return text if text.isascii() else text.translate(_LINE_BREAKS)


def _objects(table: pd.DataFrame) -> Iterator[str]:
    for start in range(0, len(table), BATCH_ROWS):
        part = table[start : start + BATCH_ROWS]
        yield from map(json_text, part.astype("object").where(part.notna(), None).to_dict("records"))


def _json_lines(table: pd.DataFrame, file: io.BufferedIOBase) -> None:
    file.writelines(f"{text}\n".encode() for text in _objects(table))


def _json(table: pd.DataFrame, file: io.BufferedIOBase) -> None:
    file.write(b"[")
    file.writelines((b",\n" if at else b"\n") + text.encode() for at, text in enumerate(_objects(table)))
    file.write(b"\n]\n")


def _parquet(table: pd.DataFrame, file: io.BufferedIOBase) -> None:
    def of_one_type(column: pd.Series) -> pd.Series:
        try:
            pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return as_text(column).where(column.notna())
        return column

    file.write(pd.DataFrame({name: of_one_type(table[name]) for name in table}).to_parquet(index=False))


def _workbook(table: pd.DataFrame, file: io.BufferedIOBase) -> None:
    import openpyxl

    if len(table) >= _MOST_ROWS:
        raise InputError(f"a sheet holds at most {_MOST_ROWS:,} rows. Write CSV or Parquet instead.")
    rows = [
        [_storable(value, number) for value in row]
        for number, row in enumerate(chain([table.columns], table.itertuples(index=False, name=None)), 1)
    ]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()

    for row in rows:
        sheet.append([set_cell(openpyxl.cell.WriteOnlyCell(sheet), value) for value in row])
    save_workbook(book, file)


def save_workbook(book: Any, file: io.BufferedIOBase) -> None:
    # A zip archive is not written front to back, as gzip needs.
    archive = io.BytesIO()
    book.save(archive)
    file.write(archive.getvalue())


def set_cell(cell: Any, value: Any) -> Any:
    """The cell with `value`. openpyxl alone would take some texts for formulas, and cut a 17th digit."""
    is_number = type(value) in (int, float)
    cell.value = repr(value) if is_number else value
    if is_number or isinstance(value, str):
        cell.data_type = "n" if is_number else "s"
    return cell


def _storable(value: Any, number: int) -> Any:
    """The value, if a sheet holds it exactly, or else its text. `number` is its row."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if pd.isna(value) is True:
        return None
    if isinstance(value, int) and abs(value) < 10**15:  # Excel keeps 15 digits of a whole number.
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if _is_sheet_time(value):
        return value
    text = cell_text(value)
    text = _TO_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text) > _LONGEST_CELL:
        raise InputError(
            f"row {number} has a cell of over {_LONGEST_CELL:,} characters, which a sheet cannot hold. "
            "Write CSV or Parquet instead."
        )
    return text


def _is_sheet_time(value: Any) -> bool:
    """A sheet has no time zones, nothing finer than a millisecond, and a wrong calendar before March 1900."""
    if not isinstance(value, date | time) or getattr(value, "tzinfo", None):
        return False
    is_too_fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
    return not is_too_fine and getattr(value, "year", 2000) > 1900


WRITERS: dict[str, Callable[[pd.DataFrame, io.BufferedIOBase], None]] = {
    ".csv": partial(_delimited, delimiter=","),
    ".tsv": partial(_delimited, delimiter="\t"),
    ".txt": partial(_delimited, delimiter="\t"),
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
