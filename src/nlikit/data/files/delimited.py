"""CSV, TSV and their relatives."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice, pairwise
from typing import Any, TextIO

import pandas as pd

from nlikit.data.files.formulas import unguarded
from nlikit.data.files.grid import SAMPLE_ROWS, Row, expected_header, filled, grid_table, header_position
from nlikit.data.files.limits import LIMITS, beyond
from nlikit.data.files.notices import rows_at, warn
from nlikit.data.files.quoting import joins_whole_rows, quotes_are_text
from nlikit.data.files.streams import lines
from nlikit.errors import InputError

_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read_delimited(text: TextIO, suffix: str, expected: Collection[str]) -> pd.DataFrame:
    hint = _EXCEL_HINT.fullmatch(next(lines(text), ""))
    top = 2 if hint else 1
    candidates = hint[1] if hint else ",\t;|" if suffix == ".csv" else "\t,;|"
    with _field_limit():
        samples = {delimiter: _sample(text, top, delimiter) for delimiter in candidates}
        delimiter = max(samples, key=lambda delimiter: _fit(samples[delimiter], expected))
        sample = samples[delimiter]
        start, header = sample[header_position(sample, expected)] if sample else (top, [])
        literal = delimiter == "\t" and quotes_are_text(lines(text, start), len(header))
        body = _rows(
            lines(text, start),
            start,
            delimiter=delimiter,
            strict=True,
            quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
            skipinitialspace=len(header) > 1 and all(name.startswith(" ") for name in header[1:]),
        )
        titles = [row for row in sample if row[0] < start]
        return unguarded(grid_table(titles, _watched(body, delimiter), "line"))


@contextmanager
def _field_limit() -> Iterator[None]:
    previous = csv.field_size_limit(LIMITS["characters in a field"])
    try:
        yield
    finally:
        csv.field_size_limit(previous)


def _rows(source: Iterable[str], start: int, **dialect: Any) -> Iterator[Row]:
    """Each row with the line on which it starts."""
    reader = csv.reader(source, **dialect)
    number = start
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            place = f"line {number}, which may have an unclosed quote,"
            raise beyond("characters in a field", place) from error
        raise InputError(
            f"line {number} has a quote that is not closed at the end of a cell. Put quotes around the "
            'whole cell, and write "" for each quote inside it.'
        ) from error


def _watched(rows: Iterator[Row], delimiter: str) -> Iterator[Row]:
    """The rows, with a warning of any that may be several rows between two stray quotes."""
    suspects = []
    for (number, cells), (following, _) in pairwise(chain(rows, [(0, [])])):
        # Only a row that spans lines is worth a look.
        if following != number + 1 and joins_whole_rows(
            delimiter.join(cells).split("\n"), delimiter, len(cells)
        ):
            suspects.append(number)
        yield number, cells
    if suspects:
        warn(f"quotes join lines that look like whole rows in {rows_at(suspects, 'line')}. Check them.")


def _sample(text: TextIO, top: int, delimiter: str) -> list[Row]:
    sample: list[Row] = []
    # A fault is reported by the real pass; here it may only mean that the delimiter is wrong.
    with suppress(InputError):
        sample.extend(islice(filled(_rows(lines(text, top), top, delimiter=delimiter)), SAMPLE_ROWS))
    return sample


def _fit(sample: list[Row], expected: Collection[str]) -> tuple[bool, float]:
    """How well a delimiter splits: whether it shows the expected header, and how many rows it makes alike."""
    widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
    alike = max(widths.values()) / len(sample) if 2 * widths.total() > len(sample) else 0
    return expected_header(sample, expected) is not None, alike
