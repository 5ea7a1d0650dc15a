"""From JSON and JSON Lines to a table."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import reduce
from itertools import chain, islice
from operator import getitem
from typing import Any, NamedTuple

import pandas as pd

from nlikit.data.files.notices import LIMITS, beyond, check, listed, quoted, warn
from nlikit.data.files.sheets import BATCH_ROWS, name_key
from nlikit.errors import InputError

# Joined files leave byte-order marks between values.
_VALUE_START = re.compile(r"[^\s\ufeff]")
_DTYPES = {str: "str", int: "Int64", float: "float64", bool: "boolean"}

Record = tuple[int, Any]
Keys = tuple[str, ...]


class Value(NamedTuple):
    """A JSON value, the line on which it starts, and its span in the text."""

    line: int
    content: Any
    start: int
    end: int


class Layout(Enum):
    """How a JSON value holds a table. All but the first are layouts that pandas writes."""

    RECORDS = auto()  # [{"a": 1}]
    SPLIT = auto()  # {"columns": ["a"], "data": [[1]]}
    LISTS = auto()  # {"a": [1]}
    BY_ROW = auto()  # {"0": {"a": 1}}
    BY_COLUMN = auto()  # {"a": {"0": 1}}


def read_records(text: str, expected: Collection[str]) -> tuple[pd.DataFrame, Keys | None]:
    """The table, and the keys that lead to it in a JSON document. JSON Lines has None for those."""
    try:
        values = json_values(text)
        first = list(islice(values, 2))
        keys = _keys_of_table(first[0].content, expected) if len(first) == 1 else None
        if keys is None:
            return _table(((value.line, value.content) for value in chain(first, values)), "line"), None
        rows = as_rows(reduce(getitem, keys, first[0].content))
        return _table(enumerate(rows, 1), "record"), keys
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 20].partition("\n")[0]
        fault = f"{error.msg.removesuffix(' at')} at {quoted(rest)}" if rest else "the line ends too soon"
        raise InputError(f"line {error.lineno} is not valid JSON ({fault}). Correct it.") from error
    except RecursionError:
        raise beyond("levels of nesting") from None


def json_values(text: str) -> Iterator[Value]:
    """The values of JSON Lines. A JSON document is a single one."""
    decode = json.JSONDecoder(object_pairs_hook=_object, strict=False).raw_decode
    line, start, end = 1, 0, 0
    while match := _VALUE_START.search(text, end):
        line, start = line + text.count("\n", start, match.start()), match.start()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError:
            raise
        except ValueError as error:
            raise InputError(f"line {line} cannot be read: {error}. Correct it.") from error
        yield Value(line, value, start, end)


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    unique = dict(members)
    for key, value in members if len(unique) < len(members) else ():
        if unique[key] is not value and unique[key] != value:
            raise InputError(f"the key {quoted(key)} stands twice, with different values")
    return unique


def _keys_of_table(document: Any, expected: Collection[str]) -> Keys | None:
    """The keys that lead to the rows of a lone value; None if it is a row itself."""
    if isinstance(document, list):
        return ()
    tables = list(_tables(document, expected)) if expected else []
    if not tables and not _holds_pair(document, expected):
        any_tables = list(_tables(document, ()))
        depth = min(map(len, any_tables), default=0)
        tables = [keys for keys in any_tables if len(keys) == depth]
    if len(tables) > 1:
        places = listed([quoted(".".join(keys)) for keys in tables])
        raise InputError(f"there are several lists of records ({places}). Save each by itself.")
    keys = tables[0] if tables else None
    if keys and (others := [quoted(key) for key in document if key != keys[0]]):
        warn(f"read the records under {quoted('.'.join(keys))}, and left out {listed(others)}.")
    return keys


def _tables(value: Any, expected: Collection[str], *keys: str) -> Iterator[Keys]:
    """The keys that lead to each innermost table; to tables of pairs only, if columns are `expected`."""
    if _is_pair(value, expected):
        return
    members = value.items() if isinstance(value, dict) else ()
    if inner := [table for key, member in members for table in _tables(member, expected, *keys, key)]:
        yield from inner
    elif any(
        _holds_pair(row, expected) if expected else isinstance(row, dict) for row in as_rows(value)[:100]
    ):
        yield keys


def _is_pair(value: Any, expected: Collection[str]) -> bool:
    """Whether it has two of the expected keys, and one has a single value where a table has a column."""
    cells = (
        [cell for key, cell in value.items() if name_key(key) in expected] if isinstance(value, dict) else []
    )
    texts = [cell for cell in cells if isinstance(cell, str | int | list)]
    return len(texts) > 1 and not all(isinstance(cell, list) for cell in texts)


def _holds_pair(value: Any, expected: Collection[str]) -> bool:
    members = value.values() if isinstance(value, dict) else ()
    return _is_pair(value, expected) or any(_holds_pair(member, expected) for member in members)


def layout_of(value: Any) -> Layout | None:
    """None if the JSON value is no table."""
    if not isinstance(value, dict) or not value:
        return Layout.RECORDS if isinstance(value, list) else None
    members, names, rows = list(value.values()), value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        return Layout.SPLIT if all(isinstance(row, list) and len(row) == len(names) for row in rows) else None
    if all(isinstance(member, list) and len(member) == len(members[0]) for member in members):
        return Layout.LISTS
    if not all(isinstance(member, dict) for member in members):
        return None
    return Layout.BY_COLUMN if all(key.isdigit() for key in members[0]) else Layout.BY_ROW


def as_rows(value: Any) -> list[Any]:
    """The rows of a JSON value in any layout. A value that is no table has none."""
    match layout_of(value):
        case Layout.RECORDS:
            return value
        case Layout.SPLIT:
            names = list(map(str, value["columns"]))
            return [_object(list(zip(names, row, strict=True))) for row in value["data"]]
        case Layout.LISTS:
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        case Layout.BY_ROW:
            return list(value.values())
        case Layout.BY_COLUMN:
            check("columns", len(value))
            numbers = dict.fromkeys(chain.from_iterable(value.values()))
            return [{name: column[row] for name, column in value.items() if row in column} for row in numbers]
    return []


def _table(records: Iterator[Record], unit: str) -> pd.DataFrame:
    names: dict[str, None] = {}
    parts: list[pd.DataFrame] = []
    while batch := list(islice(records, BATCH_ROWS)):
        for number, record in batch:
            if not isinstance(record, dict):
                raise InputError(
                    f"{unit} {number} holds {quoted(record)} in place of an object. Write each row like "
                    '{"premise": "...", "hypothesis": "...", "label": "..."}.'
                )
        batch = [(number, record) for number, record in batch if record]
        keys = dict.fromkeys(chain.from_iterable(record for _, record in batch))
        names |= keys
        check("columns", len(names))
        # Absent keys take room too: eight bytes a cell.
        check("bytes when unpacked", 8 * len(names) * BATCH_ROWS * len(parts))
        index = pd.Index([number for number, _ in batch], dtype="int64", name=unit)
        columns = {key: _column([record.get(key) for _, record in batch], index) for key in keys}
        part = pd.DataFrame({key: column for key, column in columns.items() if column is not None})
        parts.append(part.reindex(range(len(index))).set_axis(index))
    if not names:
        raise InputError("the file is empty.")
    return pd.concat(parts).reindex(columns=list(names))


def _column(values: list[Any], index: pd.Index) -> pd.Series | None:
    """The values under the one type that holds them all unchanged; None if all are null."""
    types = set(map(type, values)) - {type(None)}
    if not types:
        return None
    dtype = _DTYPES.get(types.pop(), "object") if len(types) == 1 else "object"
    if dtype != "object":
        with suppress(OverflowError, TypeError, UnicodeEncodeError):
            return pd.Series(values, dtype=dtype)
    for number, value in zip(index, values, strict=True):
        _inspect(value, f"{index.name} {number}", LIMITS["levels of nesting"])
    return pd.Series(values, dtype="object")


def _inspect(value: Any, place: str, levels_left: int) -> None:
    if isinstance(value, str):
        check("characters in a field", len(value), place)
        if not value.isascii() and re.search(r"[\ud800-\udfff]", value):
            raise InputError(f"{place} has half of a surrogate pair, in {quoted(value)}. Remove it.")
    elif isinstance(value, list | dict):
        if levels_left == 1:
            raise beyond("levels of nesting", place)
        for member in value.values() if isinstance(value, dict) else value:
            _inspect(member, place, levels_left - 1)
