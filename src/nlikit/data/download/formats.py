"""The formats in which corpora are published. Parse trees, which are most of the bytes, are left out."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import IO

import pandas as pd

Parser = Callable[[IO[bytes]], pd.DataFrame]


def parquet(file: IO[bytes]) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file)
    return table.read([name for name in table.schema_arrow.names if _wanted(name)]).to_pandas()


def json_lines(file: IO[bytes]) -> pd.DataFrame:
    return _table(map(json.loads, filter(str.strip, _lines(file))))


def json_array(file: IO[bytes]) -> pd.DataFrame:
    return _table(json.load(file))


def tsv(file: IO[bytes], header: Sequence[str] = ()) -> pd.DataFrame:
    """Tab-separated fields, with quotation marks as plain text. The first line is the default `header`."""
    rows = (line.split("\t") for line in _lines(file) if line)
    names = header or next(rows, [])
    return _table(dict(zip(names, row, strict=False)) for row in rows)


def records(file: IO[bytes]) -> pd.DataFrame:
    """Lines of `key: value`, with a blank line between records."""
    blocks = (lines for filled, lines in groupby(map(str.strip, _lines(file)), bool) if filled)
    fields = ((line.partition(":") for line in lines) for lines in blocks)
    return _table({key: value.strip() for key, _, value in record} for record in fields)


def _lines(file: IO[bytes]) -> Iterable[str]:
    # Split as bytes, because U+2028 and U+0085 are text here.
    return (line.decode().removeprefix("\ufeff").rstrip("\r\n") for line in file)


def _table(rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    return pd.DataFrame([{name: row[name] for name in row if _wanted(name)} for row in rows])


def _wanted(column: str) -> bool:
    return not column.endswith("_parse")
