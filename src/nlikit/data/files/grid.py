"""From rows of text cells, as in a CSV file or a sheet, to a table: titles, header, empty and ragged rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import multimode

import pandas as pd
import pyarrow as pa

from nlikit.data.files.limits import check
from nlikit.data.files.notices import quoted, rows_at, warn
from nlikit.errors import InputError

Row = tuple[int, list[str]]
"""A line or row number, and the cells there."""

SAMPLE_ROWS = 100
BATCH_ROWS = 5_000
_ANNOTATORS = ["label1", "label2", "label3", "label4", "label5"]


def name_key(name: object) -> str:
    """A column's name without case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", str(name)).casefold() or str(name)


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row[1])))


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


def grid_table(rows: Iterable[Row], expected: Collection[str], unit: str) -> pd.DataFrame:
    """A table of text, indexed by the numbers of its rows."""
    rows = filled(rows)
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        raise InputError("the file is empty.")
    position = header_position(sample, expected)
    if position:
        titles = rows_at([number for number, _ in sample[:position]], unit)
        warn(f"skipped {titles} above the header, starting {quoted(''.join(sample[0][1]))}.")
    header = [cell.strip() for cell in sample[position][1]]
    check("columns", len(header))
    return _table(header, chain(sample[position + 1 :], rows), unit)


def _table(header: list[str], rows: Iterator[Row], unit: str) -> pd.DataFrame:
    # GLUE's rows have one to five annotators' labels, whatever the header says, and then the gold label.
    first_annotator = header.index("label1") if "label1" in header else 0
    annotators = header[first_annotator:-1]
    ragged = header[-1] == "gold_label" and bool(annotators) and annotators == _ANNOTATORS[: len(annotators)]
    columns = [*header[:first_annotator], *_ANNOTATORS, header[-1]] if ragged else header
    width = len(columns)
    numbers: list[int] = []
    short: list[int] = []
    chunks: list[list[pa.Array]] = [[] for _ in columns]
    while batch := list(islice(rows, BATCH_ROWS)):
        for number, cells in batch:
            if len(cells) == width:
                continue
            if _extent(cells) > width:
                raise InputError(
                    f"{unit} {number} has {_extent(cells)} cells, but the header has {len(header)}. Name "
                    "every column, and put double quotes around text that holds the delimiter."
                )
            padding = [""] * (width - len(cells))
            if ragged and first_annotator < len(cells) < width:
                cells[-1:-1] = padding
            else:
                short += [number] if len(cells) < _extent(header) else []
                cells[width:] = padding
        numbers += (number for number, _ in batch)
        check("lines or rows", len(numbers))
        for chunk, values in zip(chunks, zip(*(cells for _, cells in batch), strict=True), strict=True):
            chunk.append(pa.array(values, pa.large_string()))
    if short:
        warn(f"the last cells of {rows_at(short, unit)} are missing, and were read as empty.")
    table = {}
    for given, name, chunk in zip(columns, _distinct(columns), chunks, strict=True):
        column = pd.Series(pa.chunked_array(chunk, pa.large_string()), dtype="str")
        if (given and given in header) or column.str.strip().ne("").any():
            table[name] = column
    return pd.DataFrame(table, copy=False).set_axis(pd.Index(numbers, dtype="int64", name=unit))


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
