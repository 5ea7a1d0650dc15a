"""Writing a table in the format that its file name asks for."""

import csv
import gzip
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from nlikit.cache import atomic
from nlikit.data.files.cells import as_json, as_text
from nlikit.data.files.formulas import guarded
from nlikit.data.files.grid import BATCH_ROWS
from nlikit.data.files.notices import about
from nlikit.data.files.streams import format_suffix
from nlikit.errors import InputError


def write_table(table: pd.DataFrame, path: Path | str) -> None:
    """Write the table, without its index, whole or not at all. A name that ends in `.gz` is gzipped."""
    path = Path(path).expanduser()
    require_writable(path)
    with about(path):
        table = table.rename(columns=str).reset_index(drop=True)
        if table.columns.has_duplicates:
            raise InputError(f"two columns are called {table.columns[table.columns.duplicated()][0]!r}.")
        with atomic(path) as scratch:
            _WRITERS[format_suffix(path)](table, scratch)
            if path.suffix.lower() == ".gz":
                _compress(scratch)


def require_writable(path: Path) -> None:
    with about(path):
        if format_suffix(path) not in _WRITERS:
            raise InputError(f"the name does not say a format. End it with {', '.join(_WRITERS)}.")


def _compress(path: Path) -> None:
    plain = path.replace(path.with_suffix(""))
    with plain.open("rb") as source, gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as target:
        shutil.copyfileobj(source, target)


def _delimited(table: pd.DataFrame, path: Path, delimiter: str) -> None:
    header = guarded(as_text(table.columns.to_series()))
    columns = [guarded(as_text(column)) for _, column in table.items()]
    # Quoting everything settles what a reader would otherwise have to infer. It also covers a lone CR.
    unclear = r"[\t\r\n]" if delimiter == "\t" else r"\r"
    quote_all = len(columns) == 1 or any(texts.str.contains(unclear).any() for texts in [header, *columns])
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(
            file,
            delimiter=delimiter,
            lineterminator="\n",
            quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL,
        )
        writer.writerow(header)
        for start in range(0, len(table), BATCH_ROWS):
            writer.writerows(
                zip(*(texts[start : start + BATCH_ROWS].tolist() for texts in columns), strict=True)
            )


def _objects(table: pd.DataFrame) -> Iterator[str]:
    # Valid in JSON, but many tools take these for line ends.
    breaks = {0x85: r"\u0085", 0x2028: r"\u2028", 0x2029: r"\u2029"}
    for start in range(0, len(table), BATCH_ROWS):
        part = table[start : start + BATCH_ROWS]
        for record in part.astype("object").where(part.notna(), None).to_dict("records"):
            text = as_json(record)
            yield text if text.isascii() else text.translate(breaks)


def _json_lines(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(text + "\n" for text in _objects(table))


def _json(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("[")
        file.writelines((",\n" if at else "\n") + text for at, text in enumerate(_objects(table)))
        file.write("\n]\n")


def _parquet(table: pd.DataFrame, path: Path) -> None:
    def of_one_type(column: pd.Series) -> pd.Series:
        try:
            pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return as_text(column).where(column.notna())
        return column

    pd.DataFrame({name: of_one_type(column) for name, column in table.items()}).to_parquet(path, index=False)


def _workbook(table: pd.DataFrame, path: Path) -> None:
    from nlikit.data.files.workbook import write_workbook

    write_workbook(table, path)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": partial(_delimited, delimiter=","),
    ".tsv": partial(_delimited, delimiter="\t"),
    ".txt": partial(_delimited, delimiter="\t"),
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
