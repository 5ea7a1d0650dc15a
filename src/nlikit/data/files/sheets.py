"""From the cells of a sheet or a CSV file to a table of text: titles, header, empty and ragged rows."""

import json
import re
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import islice
from statistics import multimode
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from nlikit.data.files.notices import check, quoted, rows_at, warn
from nlikit.errors import InputError

Row = tuple[int, list[str]]
"""A line or row number, and the cells there."""

SheetChoice = Callable[[list[str]], list[str]] | None

SAMPLE_ROWS = 100
BATCH_ROWS = 5_000
_FENCE = re.compile(r"```(csv|tsv|txt|text)?")
_ANNOTATORS = ["label1", "label2", "label3", "label4", "label5"]


def as_json(value: Any, indent: str | None = None) -> str:
    def plain(part: Any) -> Any:
        return part.tolist() if isinstance(part, np.ndarray | np.generic) else cell_text(part)

    return json.dumps(value, ensure_ascii=False, default=plain, indent=indent)


def cell_text(value: Any) -> str:
    """A value of any type as the text that a cell would show."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict | np.ndarray):
        return as_json(value)
    if pd.isna(value):
        return ""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def as_text(column: pd.Series) -> pd.Series:
    """The column as text, with missing values empty."""
    if column.dtype == "str" or column.dtype.kind in "iufb":
        return column.astype("str").fillna("")
    return pd.Series(list(map(cell_text, column)), index=column.index, dtype="str", name=column.name)


def name_key(name: object) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(name)).casefold() or str(name)


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are neither empty nor the fence of a Markdown code block."""
    for number, cells in rows:
        if any(map(str.strip, cells)) and not (len(cells) == 1 and _FENCE.fullmatch(cells[0])):
            yield number, cells


def expected_header(sample: Sequence[Row], expected: Collection[str]) -> int | None:
    """The position of the first row that has two of the `expected` name keys."""
    matches = (
        len({name_key(cell) for cell in cells if len(cell) < 200} & {*expected}) for _, cells in sample
    )
    return next((position for position, count in enumerate(matches) if count > 1), None)


def header_position(sample: Sequence[Row], expected: Collection[str]) -> int:
    """Where the header is: the row with the expected names, or else the first that spans the table."""
    if (position := expected_header(sample, expected)) is not None:
        return position
    extents = [_extent(cells) for _, cells in sample]
    usual = max(multimode(extents))
    return next(at for at, (_, cells) in enumerate(sample) if len(cells) >= usual and 2 * extents[at] > usual)


def grid_table(titles: Sequence[Row], rows: Iterable[Row], unit: str) -> pd.DataFrame:
    """A table of text, indexed by the numbers of its rows. The first of `rows` is the header."""
    rows = filled(rows)
    header = [cell.strip() for cell in next(rows, (0, []))[1]]
    if not header:
        raise InputError("the file is empty.")
    check("columns", len(header))
    if titles:
        skipped = rows_at([number for number, _ in titles], unit)
        warn(f"skipped {skipped} above the header, starting {quoted(' '.join(titles[0][1]).strip())}.")
    names = _with_all_annotators(header)
    # Unlike a list, an array is not walked again by every garbage collection.
    numbers = array("q")
    chunks: list[list[pa.Array]] = [[] for _ in names]
    rows, size = _squared(rows, header, unit), 0
    while batch := list(islice(rows, BATCH_ROWS)):
        numbers.extend(number for number, _ in batch)
        for chunk, values in zip(chunks, zip(*(cells for _, cells in batch), strict=True), strict=True):
            chunk.append(pa.array(values, pa.large_string()))
            size += chunk[-1].nbytes
        check("bytes when unpacked", size)
    table = {}
    for given, name, chunk in zip(names, _distinct(names), chunks, strict=True):
        column = pd.Series(pa.chunked_array(chunk, pa.large_string()), dtype="str")
        if (given and given in header) or column.str.strip().ne("").any():
            table[name] = column
    return pd.DataFrame(table, copy=False).set_axis(pd.Index(numbers, dtype="int64", name=unit))


def column_names(header: list[str]) -> list[str]:
    """The name that `grid_table` gives the column under each cell of the header."""
    return list(_distinct(_with_all_annotators([cell.strip() for cell in header])))


def annotator_columns(header: list[str]) -> int:
    """How many columns like `label1` precede a final `gold_label`.

    That is GLUE's layout, whose rows have one to five of them whatever the header says.
    """
    endings = ([*_ANNOTATORS[:count], "gold_label"] for count in range(1, len(_ANNOTATORS) + 1))
    return next((len(ending) - 1 for ending in endings if header[-len(ending) :] == ending), 0)


def _with_all_annotators(header: list[str]) -> list[str]:
    count = annotator_columns(header)
    return [*header[:-1], *_ANNOTATORS[count:], header[-1]] if count else header


def _squared(rows: Iterable[Row], header: list[str], unit: str) -> Iterator[Row]:
    """The rows, each with one cell for every column."""
    width, needed = len(_with_all_annotators(header)), _extent(header)
    ragged_from = width - len(_ANNOTATORS) + 1 if annotator_columns(header) else width
    short = []
    for number, cells in rows:
        if len(cells) > width:
            if _extent(cells) > width:
                raise InputError(
                    f"{unit} {number} has {_extent(cells)} cells, but the header has {len(header)}. Name "
                    "every column, and put double quotes around text that holds the delimiter."
                )
            del cells[width:]
        elif ragged_from <= len(cells) < width:
            # A delimiter at the end of the line does not move the gold label.
            del cells[max(_extent(cells), len(header)) :]
            cells[-1:-1] = [""] * (width - len(cells))
        elif len(cells) < width:
            if len(cells) < needed:
                short.append(number)
            cells += [""] * (width - len(cells))
        yield number, cells
    if short:
        warn(f"the last cells of {rows_at(short, unit)} are missing, and were read as empty.")


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _distinct(header: list[str]) -> Iterator[str]:
    """A name for every column: `column 3` for an unnamed one, `label (2)` for a second `label`."""
    taken = set(header)
    seen: Counter[str] = Counter()
    for position, given in enumerate(header, 1):
        seen[given] += 1
        name = given
        if not given or seen[given] > 1:
            name = f"{given} ({seen[given]})" if given else f"column {position}"
            while name in taken:
                name += "_"
            taken.add(name)
        yield name
