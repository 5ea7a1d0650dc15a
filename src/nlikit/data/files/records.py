"""JSON and JSON Lines, read one record at a time so that memory follows the size of the table."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TextIO

import pandas as pd

from nlikit.data.files.grid import BATCH_ROWS, name_key
from nlikit.data.files.limits import LIMITS, beyond, check
from nlikit.data.files.notices import listed, quoted, warn
from nlikit.errors import InputError

_BLOCK = 1 << 20
# Between records: white space, commas, comments, code fences, and the marks that joined files leave.
_GAP = re.compile(r"(?:[\s,\ufeff\x1a]+|(?://|#)[^\n]*\n|```[a-z]*)*")
_DTYPES = {str: "str", int: "Int64", float: "float64", bool: "boolean"}

Record = tuple[int, Any]


def read_records(text: TextIO, expected: Collection[str]) -> pd.DataFrame:
    records = _values(text)
    first = list(islice(records, 2))
    if len(first) == 1 and (inner := _unwrapped(first[0][1], expected)) is not None:
        return _table(enumerate(inner, 1), "record")
    return _table(chain(first, records), "line")


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    unique = dict(members)
    if len(unique) < len(members):
        for key, value in members:
            if unique[key] is not value and unique[key] != value:
                raise ValueError(f"the key {quoted(key)} stands twice, with different values")
    return unique


def _values(text: TextIO) -> Iterator[Record]:
    """Each value of the file, or of its outer arrays, with the line on which it starts."""
    decode = json.JSONDecoder(object_pairs_hook=_object, strict=False).raw_decode
    buffer, at, line, in_array = "", 0, 1, False
    while True:
        start = _GAP.match(buffer, at).end()  # type: ignore[union-attr]
        line += buffer.count("\n", at, start)
        at = start
        if buffer.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        try:
            value, at = decode(buffer, start)
        except json.JSONDecodeError as error:
            check("characters in a JSON object", len(buffer) - start, f"line {line}")
            # The value may go on in the next block. Doubling keeps the retries linear.
            cut_short = error.msg.startswith("Unterminated") or len(buffer) - error.pos < 4096
            if cut_short and (more := text.read(max(_BLOCK, len(buffer) - start))):
                buffer, at = buffer[start:] + more, 0
                continue
            if start == len(buffer) and not in_array:
                return
            line += buffer.count("\n", start, error.pos)
            fault = "the file ends too soon" if error.pos == len(buffer) else error.msg.removesuffix(" at")
            raise InputError(f"line {line} is not valid JSON ({fault}). Correct it.") from error
        except RecursionError:
            raise beyond("levels of nesting", f"line {line}") from None
        except ValueError as error:
            raise InputError(f"line {line} cannot be read: {error}. Correct it.") from error
        yield line, value
        line += buffer.count("\n", start, at)


def _unwrapped(document: Any, expected: Collection[str]) -> list[Any] | None:
    """The records inside a lone object, in the layouts that pandas writes; None if it is a record itself."""
    if not isinstance(document, dict) or not document:
        return None
    if sum(name_key(key) in expected and isinstance(value, str) for key, value in document.items()) > 1:
        return None
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if {"columns", "data"} <= lists.keys() and all(isinstance(row, list) for row in lists["data"]):
        return _zipped(list(map(str, lists["columns"])), lists["data"])
    tables = [key for key, value in lists.items() if isinstance(value[0], dict)]
    if len(tables) > 1:
        raise InputError(f"there are several lists of records ({listed(tables)}). Save each by itself.")
    if tables:
        if others := [quoted(key) for key in document if key not in tables]:
            warn(f"read the records under {quoted(tables[0])}, and left out {listed(others)}.")
        return lists[tables[0]]
    members = list(document.values())
    if len(lists) == len(members):
        if len(set(map(len, members))) > 1:
            raise InputError("the lists differ in length. Give every column a value for every row.")
        return _zipped(list(document), zip(*members, strict=True))
    if not all(isinstance(member, dict) for member in members):
        return None
    if not all(key.isdigit() for key in members[0]):
        return members
    check("columns", len(members))
    rows = dict.fromkeys(chain.from_iterable(members))
    return [{name: column[row] for name, column in document.items() if row in column} for row in rows]


def _zipped(names: list[str], rows: Iterable[Sequence[Any]]) -> list[dict[str, Any]]:
    try:
        return [_object(list(zip(names, row, strict=True))) for row in rows]
    except ValueError as error:
        raise InputError("the rows do not match the column names. Give each name one value a row.") from error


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
