"""From a file, a folder or a hub name to a table. A file's format is told by its content before its name."""

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from nlikit.data.files.content import decode, read_content
from nlikit.data.files.delimited import lines, read_delimited
from nlikit.data.files.notices import LIMITS, about, beyond, check, listed, quoted, warn
from nlikit.data.files.sheets import BATCH_ROWS, SheetChoice, name_key, read_workbook
from nlikit.errors import InputError

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_HUB_FORMS = "hf:OWNER/NAME:SPLIT or hf:OWNER/NAME:CONFIG:SPLIT"


def read_table(path: Path | str) -> pd.DataFrame:
    """The table in a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, plain or gzipped, or in a data set.

    The cells of CSV, TSV and xlsx files are text, and empty ones are "". The others keep their types.
    """
    with about(path):
        return numbered_table(path).reset_index(drop=True)


def read_lines(path: Path | str) -> list[str]:
    """The lines of a plain or gzipped text file, without their ends. Empty lines are kept."""
    with about(path):
        text, _ = decode(read_content(Path(path).expanduser()))
        return [line.rstrip("\r\n") for line in lines(text)]


def numbered_table(
    source: Path | str, expected: Collection[str] = (), sheets: SheetChoice = None
) -> pd.DataFrame:
    """The table, indexed by the line, row or record where the user will find each row.

    `expected` holds name keys of likely columns, which tell the header from a title. `sheets` chooses
    among a workbook's sheets that have such a header.
    """
    path = Path(source).expanduser()
    if hub_parts(source) or is_saved_dataset(path):
        table = dataset_table(_dataset(path))
    elif path.is_dir():
        raise InputError("this is a folder, and not one that `save_to_disk` wrote. Name a file in it.")
    elif not path.exists() and re.fullmatch(r"\w[\w.-]*/[\w:-]+", path.as_posix()):
        raise InputError(f"No such file or directory. A data set on the hub is named like {_HUB_FORMS}.")
    else:
        table = _file_table(path, expected, sheets)
    for _, column in table.select_dtypes("str").items():
        too_long = column.str.len() > LIMITS["characters in a field"]
        if too_long.any():
            raise beyond("characters in a field", f"{table.index.name} {too_long.idxmax()}")
    return table


def format_suffix(path: Path) -> str:
    """`.csv` for `pairs.csv` and for `PAIRS.CSV.GZ`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def hub_parts(source: Path | str) -> list[str]:
    """The name, config and split in `hf:OWNER/NAME:CONFIG:SPLIT`, as far as given. A path has none."""
    match = re.fullmatch(r"hf:/*(?:datasets/)?(.+)", Path(source).as_posix())
    # A split may be sliced, like test[:100].
    return re.split(r":(?![^\[]*\])", match[1], maxsplit=2) if match else []


def is_saved_dataset(path: Path) -> bool:
    return (path / "state.json").is_file() or (path / "dataset_dict.json").is_file()


def dataset_table(dataset: Any) -> pd.DataFrame:
    rows = dataset.with_format("arrow")[:]
    return _arrow_table(rows.replace_schema_metadata(dataset.features.arrow_schema.metadata))


def _dataset(path: Path) -> Any:
    import datasets

    parts = hub_parts(path)
    try:
        if parts:
            name, *options = parts
            config, split = [None, None, *options][-2:]
            found = datasets.load_dataset(name, config, split=split or None)
        else:
            found = datasets.load_from_disk(str(path))
    except Exception as error:  # The library passes on those of every file format and HTTP client.
        advice = f"Name it like {_HUB_FORMS}." if parts else "Save it again."
        raise InputError(f"cannot load the data set ({error}). {advice}") from error
    if not isinstance(found, dict):
        return found
    if len(found) != 1:
        names = [f"{path}{':' if parts else '/'}{split}" for split in found]
        raise InputError(f"choose one of its splits: {listed(names, most=20)}.")
    return next(iter(found.values()))


def _file_table(path: Path, expected: Collection[str], sheets: SheetChoice) -> pd.DataFrame:
    content = read_content(path)
    if content.startswith(b"PAR1\x15"):
        return _parquet_table(content)
    if content.startswith(b"PK\x03\x04"):
        return read_workbook(io.BytesIO(content), expected, sheets)
    text, _ = decode(content)
    suffix = format_suffix(path)
    del content
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return read_records(text, expected)
    return read_delimited(text, suffix, expected)


def _parquet_table(content: bytes) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check("lines or rows", file.metadata.num_rows)
        check("columns", len(file.schema_arrow))
        _check_unpacked_size(content, file.metadata)
        return _arrow_table(file.read())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet data is damaged or cut short ({error}). Copy it again.") from error


def _check_unpacked_size(content: bytes, metadata: Any) -> None:
    """A small file can unpack to any size, so it is measured before it is read."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    check(
        "bytes when unpacked", sum(chunk.total_uncompressed_size + 4 * chunk.num_values for chunk in chunks)
    )
    # A text that repeats is measured in its dictionary, and never copied.
    coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    size = 0
    for batch in pyarrow.parquet.ParquetFile(io.BytesIO(content), read_dictionary=coded).iter_batches(500):
        size += sum(map(_unpacked_size, batch.columns))
        check("bytes when unpacked", size)


def _unpacked_size(values: Any) -> int:
    if pa.types.is_struct(values.type):
        return sum(map(_unpacked_size, values.flatten()))
    if pa.types.is_nested(values.type):
        return _unpacked_size(values.values)
    if pa.types.is_dictionary(values.type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    return values.nbytes


def _arrow_table(table: pa.Table) -> pd.DataFrame:
    """The table, with the class names that `datasets` stores beside integer columns in `attrs`."""
    whole_numbers = {pa.int64(): pd.Int64Dtype()}
    frame = table.replace_schema_metadata().to_pandas(types_mapper=whole_numbers.get)
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
        frame.attrs["class_names"] = {
            name: kind["names"] for name, kind in features.items() if "names" in kind
        }
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))


# Joined files leave byte-order marks between values.
_VALUE_START = re.compile(r"[^\s\ufeff]")
_DTYPES = {str: "str", int: "Int64", float: "float64", bool: "boolean"}

Record = tuple[int, Any]


def read_records(text: str, expected: Collection[str]) -> pd.DataFrame:
    try:
        values = _values(text)
        first = list(islice(values, 2))
        if len(first) == 1 and (rows := _rows_in(first[0][1], expected)) is not None:
            return _table(enumerate(rows, 1), "record")
        return _table(chain(first, values), "line")
    except json.JSONDecodeError as error:
        rest = text[error.pos : error.pos + 20].partition("\n")[0]
        fault = f"{error.msg.removesuffix(' at')} at {quoted(rest)}" if rest else "the line ends too soon"
        raise InputError(f"line {error.lineno} is not valid JSON ({fault}). Correct it.") from error
    except RecursionError:
        raise beyond("levels of nesting") from None


def _values(text: str) -> Iterator[Record]:
    """Each value with the line on which it starts. A JSON document is a single one."""
    decode = json.JSONDecoder(object_pairs_hook=_object, strict=False).raw_decode
    line, start, end = 1, 0, 0
    while found := _VALUE_START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError:
            raise
        except ValueError as error:
            raise InputError(f"line {line} cannot be read: {error}. Correct it.") from error
        yield line, value


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    unique = dict(members)
    for key, value in members if len(unique) < len(members) else ():
        if unique[key] is not value and unique[key] != value:
            raise InputError(f"the key {quoted(key)} stands twice, with different values")
    return unique


def _rows_in(document: Any, expected: Collection[str]) -> list[Any] | None:
    """The rows of a lone value; None if it is a row itself."""
    if isinstance(document, list):
        return document
    tables = dict(_tables(document, expected)) if expected else {}
    if not tables and not _holds_pair(document, expected):
        found = dict(_tables(document, ()))
        depth = min(map(len, found), default=0)
        tables = {keys: rows for keys, rows in found.items() if len(keys) == depth}
    if len(tables) > 1:
        places = listed([quoted(".".join(keys)) for keys in tables])
        raise InputError(f"there are several lists of records ({places}). Save each by itself.")
    keys, rows = next(iter(tables.items()), ((), None))
    if keys and (others := [quoted(key) for key in document if key != keys[0]]):
        warn(f"read the records under {quoted('.'.join(keys))}, and left out {listed(others)}.")
    return rows


def _tables(value: Any, expected: Collection[str], *keys: str) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The innermost tables, with the keys that lead to each; of pairs only, if columns are `expected`."""
    if _is_pair(value, expected):
        return
    members = value.items() if isinstance(value, dict) else ()
    if inner := [table for key, member in members for table in _tables(member, expected, *keys, key)]:
        yield from inner
    elif (rows := _as_rows(value)) and any(
        _holds_pair(row, expected) if expected else isinstance(row, dict) for row in rows[:100]
    ):
        yield keys, rows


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


def _as_rows(value: Any) -> list[Any] | None:
    """The rows of a list, or of an object in one of the layouts that pandas writes."""
    if not isinstance(value, dict) or not value:
        return value if isinstance(value, list) else None
    members, names, rows = list(value.values()), value.get("columns"), value.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        square = all(isinstance(row, list) and len(row) == len(names) for row in rows)
        return [_object(list(zip(map(str, names), row, strict=True))) for row in rows] if square else None
    if all(isinstance(member, list) and len(member) == len(members[0]) for member in members):
        return [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)]
    if not all(isinstance(member, dict) for member in members):
        return None
    if not all(key.isdigit() for key in members[0]):
        return members
    check("columns", len(members))
    numbers = dict.fromkeys(chain.from_iterable(members))
    return [{name: column[row] for name, column in value.items() if row in column} for row in numbers]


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
