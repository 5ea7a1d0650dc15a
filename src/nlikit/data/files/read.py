"""Reading a file of any supported format, which is told by its content before its name."""

import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from nlikit.data.files.delimited import read_delimited
from nlikit.data.files.limits import LIMITS, beyond
from nlikit.data.files.notices import about
from nlikit.data.files.parquet import read_parquet
from nlikit.data.files.records import read_records
from nlikit.data.files.streams import decoded, format_suffix, lines, peek, unpacked
from nlikit.errors import InputError

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'\s*(```\w*\s+)?(\{\s*["}]|\[\s*[{\]])')
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as plain xlsx or CSV",
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded because it can run code. Save it as Parquet or CSV",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b": "an archive other than plain gzip. Unpack it",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Download the raw file, or save it as CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull` to fetch the data",
}


def read_table(path: Path | str) -> pd.DataFrame:
    """The table in a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, plain or gzipped.

    The cells of CSV, TSV and xlsx files are text, and empty ones are "". JSON and Parquet keep their types.
    """
    with about(path):
        return numbered_table(Path(path)).reset_index(drop=True)


def read_lines(path: Path | str) -> list[str]:
    """The lines of a plain or gzipped text file, without their ends. Empty lines are kept."""
    with about(path), unpacked(Path(path).expanduser()) as stream:
        _refuse_unsupported(peek(stream))
        return [line.rstrip("\r\n") for line in lines(decoded(stream))]


def numbered_table(path: Path, expected: Collection[str] = ()) -> pd.DataFrame:
    """The table, indexed by the line, row or record where the user will find each row.

    `expected` holds name keys of likely columns, which tell the header from a title.
    """
    with unpacked(path.expanduser()) as stream:
        table = _parse(stream, format_suffix(path), expected)
    for _, column in table.select_dtypes("str").items():
        too_long = column.str.len() > LIMITS["characters in a field"]
        if too_long.any():
            raise beyond("characters in a field", f"{table.index.name} {too_long.idxmax()}")
    return table


def _parse(stream: BinaryIO, suffix: str, expected: Collection[str]) -> pd.DataFrame:
    start = peek(stream)
    _refuse_unsupported(start)
    # Both formats are read back to front, which is slow in a gzip stream.
    if start.startswith(b"PAR1\x15"):
        return read_parquet(io.BytesIO(stream.read()))
    if start.startswith(b"PK\x03\x04"):
        from nlikit.data.files.workbook import read_workbook

        return read_workbook(io.BytesIO(stream.read()), expected)
    text = decoded(stream)
    is_json = suffix in _JSON_SUFFIXES or _JSON_START.match(text.read(4096))
    text.seek(0)
    return read_records(text, expected) if is_json else read_delimited(text, suffix, expected)


def _refuse_unsupported(start: bytes) -> None:
    for signature, advice in _UNSUPPORTED.items():
        if re.match(signature, start):
            raise InputError(f"this is {advice}.")
