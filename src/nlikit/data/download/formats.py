"""From the formats in which corpora are published to a table of pairs.

Parse trees, which are most of the bytes, are left out.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import IO

import pandas as pd

from nlikit.data.labels import label_name
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError

Parser = Callable[[IO[bytes]], pd.DataFrame]

# What publishers call each column, in order of preference.
_ALIASES = {
    "id": ("pairid", "pair_id", "uid", "id", "idx", "index"),
    "premise": ("premise", "sentence1", "sentence_a", "context", "prem", "text"),
    "hypothesis": ("hypothesis", "sentence2", "sentence_b", "hypo"),
    "label": ("gold_label", "label", "entailment_label", "entailed"),
}
_NO_GOLD_LABEL = ("-", "-1")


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


def with_usual_columns(table: pd.DataFrame, label: str | None = None) -> pd.DataFrame:
    """`table` with an `id`, `premise`, `hypothesis` and `label`, whatever its publisher calls them."""
    table = table.rename(columns=lambda name: re.sub(r"\W", "_", name.strip().lower()))
    aliases = _ALIASES | ({"label": (label,)} if label else {})
    found = {
        column: next((name for name in names if name in table), None) for column, names in aliases.items()
    }
    return table.assign(**{column: table[name] for column, name in found.items() if name})


def with_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` numbered from 0, and with those numbers as ids if it has none."""
    rows = rows.reset_index(drop=True)
    return rows.assign(id=rows.get("id", rows.index).astype("str"))


def checked(rows: pd.DataFrame, order: Sequence[str] = ()) -> pd.DataFrame:
    """`rows` with each label under its usual name, or missing if it is marked as having no gold label."""
    for column in COLUMNS:
        absent = rows[column].isna() if column in rows else pd.Series([True])
        if absent.any():
            raise InputError(f"row {absent.argmax() + 1} has no {column}")
    numbered = dict(enumerate(order))
    names = {value: numbered.get(value) or label_name(value) for value in rows["label"].unique().tolist()}
    for value, name in names.items():
        if not name and str(value) not in _NO_GOLD_LABEL:
            raise InputError(f"row {rows['label'].eq(value).argmax() + 1} has the unknown label {value!r}")
    return rows.assign(label=rows["label"].map(names).astype("str"))


def labelled(rows: pd.DataFrame) -> pd.DataFrame:
    if rows["label"].isna().all():
        raise InputError("no row has a gold label")
    return rows.dropna(subset="label", ignore_index=True)


def _lines(file: IO[bytes]) -> Iterable[str]:
    # Split as bytes, because U+2028 and U+0085 are text here.
    return (line.decode().removeprefix("\ufeff").rstrip("\r\n") for line in file)


def _table(rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    return pd.DataFrame([{name: row[name] for name in row if _wanted(name)} for row in rows])


def _wanted(column: str) -> bool:
    return not column.endswith("_parse")
