"""CSV, TSV and their relatives: which delimiter a file uses, and whether its quotes are syntax or text."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, TextIO

import pandas as pd

from nlikit.data.files.formulas import unguarded
from nlikit.data.files.grid import SAMPLE_ROWS, Row, expected_header, filled, grid_table, header_position
from nlikit.data.files.limits import LIMITS, beyond
from nlikit.data.files.notices import warn
from nlikit.data.files.streams import lines
from nlikit.errors import InputError

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read_delimited(text: TextIO, suffix: str, expected: Collection[str]) -> pd.DataFrame:
    with _field_limit():
        delimiter = _delimiter(text, ",\t;|" if suffix == ".csv" else "\t,;|", expected)
        sample = _sample(text, delimiter)
        start, header = sample[header_position(sample, expected)] if sample else (1, [])
        literal = delimiter == "\t" and _quotes_are_text(text, start, len(header))
        rows = _rows(
            text,
            strict_from=start,
            delimiter=delimiter,
            quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
            skipinitialspace=len(header) > 1 and all(name.startswith(" ") for name in header[1:]),
        )
        return unguarded(grid_table(rows, expected, "line"))


@contextmanager
def _field_limit() -> Iterator[None]:
    previous = csv.field_size_limit(LIMITS["characters in a field"])
    try:
        yield
    finally:
        csv.field_size_limit(previous)


def _rows(text: TextIO, strict_from: int | None = None, **dialect: Any) -> Iterator[Row]:
    """Each row with the line on which it starts. From line `strict_from` on, a stray quote is an error."""
    source = lines(text)
    number = 1
    try:
        if strict_from:
            for title in islice(source, strict_from - 1):
                yield number, [] if _EXCEL_HINT.fullmatch(title) else [title.strip()]
                number += 1
        reader = csv.reader(source, strict=bool(strict_from), **dialect)
        for cells in reader:
            yield number, cells
            number = (strict_from or 1) + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise beyond(
                "characters in a field", f"line {number}, which may have an unclosed quote,"
            ) from error
        raise InputError(
            f"line {number} has a quote that is not closed at the end of a cell. Put quotes around the "
            'whole cell, and write "" for each quote inside it.'
        ) from error


def _sample(text: TextIO, delimiter: str) -> list[Row]:
    sample: list[Row] = []
    # A fault is reported by the real pass; here it may only mean that the delimiter is wrong.
    with suppress(InputError):
        sample.extend(islice(filled(_rows(text, delimiter=delimiter)), SAMPLE_ROWS))
    return sample


def _delimiter(text: TextIO, candidates: str, expected: Collection[str]) -> str:
    if hint := _EXCEL_HINT.fullmatch(next(lines(text), "")):
        return hint[1]

    def fit(delimiter: str) -> tuple[bool, bool, float]:
        sample = _sample(text, delimiter)
        widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
        if 2 * widths.total() < len(sample) or not widths:
            return expected_header(sample, expected) is not None, False, 0
        return expected_header(sample, expected) is not None, True, max(widths.values()) / len(sample)

    return max(candidates, key=fit)


def _quotes_are_text(text: TextIO, start: int, width: int) -> bool:
    """Whether a TSV file is like the corpora, which quote nothing, or like a spreadsheet's, which does."""
    if re.match(r'(?:[^\t]*\t)?"[^"\t]*"[\t\r\n]', next(islice(lines(text), start - 1, None), "")):
        return False
    escaped = wrapped = bare = 0
    source = islice(lines(text), start - 1, None)
    for line in source:
        if '"' not in line:
            continue
        record = [line]
        try:
            cells = next(csv.reader(_continued(record, source), delimiter="\t", strict=True))
        except csv.Error:
            break
        if _swallows(record, cells, width):
            break
        plain = line.rstrip("\r\n").split("\t")
        if len(record) > 1 or len(plain) != len(cells):
            escaped += 1
            continue
        for raw, cell in zip(plain, cells, strict=True):
            escaped += raw != cell and '"' in cell
            wrapped += raw != cell and ("," in cell or not cell)
            bare += '"' in raw and (raw == cell or not (re.search('[",]', cell) or not cell))
    else:
        # Excel also wraps a cell for its commas, but for no other reason, and it leaves no quote bare.
        if escaped or not bare:
            return False
    if escaped:
        warn("some cells are quoted as by a spreadsheet and others are not, so all quotes were kept as text.")
    return True


def _continued(record: list[str], source: Iterator[str]) -> Iterator[str]:
    """The line in `record`, then as many more as a quoted cell asks for, which join `record`."""
    yield record[0]
    for line in source:
        record.append(line)
        yield line


def _swallows(record: list[str], cells: list[str], width: int) -> bool:
    """Whether two stray quotes have joined cells, or rows that are whole by themselves."""
    if not any("\t" in cell for cell in cells):
        return False
    if len(record) == 1:
        return len(cells) < width
    return all(line.count("\t") >= min(width - 1, 2) for line in record if line.strip())
