"""From CSV and TSV to a table. Quotes are syntax in a spreadsheet's TSV, and text in the corpora's."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import pandas as pd

from nlikit.data.files.notices import LIMITS, beyond, rows_at, warn
from nlikit.data.files.sheets import SAMPLE_ROWS, Row, expected_header, filled, grid_table, header_position
from nlikit.errors import InputError

# A spreadsheet runs a cell that starts like this, unless an apostrophe stands before it. Apostrophes that
# were there already get one more, so that taking one off restores any text.
FORMULA = r"'*[ \t\r\n]*[=+\-@]"
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_PROSE_PUNCTUATION = re.compile(r"""[,;|](?=["'”’]?\s)|(?<=\d),(?=\d{3}\b)""")


class Sign(Enum):
    BROKEN = auto()  # "Stop," he said.
    ESCAPED = auto()  # "He said ""stop"".", or a tab or line break within quotes
    BARE_QUOTE = auto()  # He said "stop".
    WRAPPED = auto()  # "Stop."
    WRAPPED_COMMA = auto()  # "Stop, thief."
    BARE_COMMA = auto()  # Stop, thief.


class Dialect(NamedTuple):
    """How a file is written, and the line on which its header starts."""

    header_line: int
    delimiter: str
    quotes_are_text: bool
    space_after_delimiter: bool

    def rows(self, text: str) -> Iterator[Row]:
        """The header and all below it, each row with the line on which it starts."""
        return _rows(
            lines(text, self.header_line),
            self.header_line,
            delimiter=self.delimiter,
            strict=True,
            quoting=csv.QUOTE_NONE if self.quotes_are_text else csv.QUOTE_MINIMAL,
            skipinitialspace=self.space_after_delimiter,
        )


def read_delimited(text: str, suffix: str, expected: Collection[str]) -> tuple[pd.DataFrame, Dialect]:
    hint = EXCEL_HINT.fullmatch(next(lines(text), ""))
    top = 2 if hint else 1
    candidates = hint[1] if hint else ",\t;|" if suffix == ".csv" else "\t,;|"
    with field_limit():
        samples = {delimiter: _sample(text, top, delimiter) for delimiter in candidates}
        delimiter = max(samples, key=lambda delimiter: _fit(samples[delimiter], expected))
        sample = samples[delimiter]
        start, header = sample[header_position(sample, expected)] if sample else (top, [])
        dialect = Dialect(
            header_line=start,
            delimiter=delimiter,
            quotes_are_text=delimiter == "\t" and _quotes_are_text(lines(text, start), len(header)),
            space_after_delimiter=len(header) > 1 and all(name.startswith(" ") for name in header[1:]),
        )
        titles = [row for row in sample if row[0] < start]
        return _unguarded(grid_table(titles, _watched(dialect.rows(text), delimiter), "line")), dialect


def lines(text: str, start: int = 1) -> Iterator[str]:
    """The lines from number `start` on, with their ends, which are LF, CRLF or CR and nothing else."""
    return (line[0] for line in islice(_LINE.finditer(text), start - 1, None))


def _unguarded(table: pd.DataFrame) -> pd.DataFrame:
    table, total = table.rename(columns=lambda name: re.sub(f"^'(?={FORMULA})", "", name)), 0
    for name, texts in table.items():
        if count := (marked := texts.str.match("'" + FORMULA)).sum():
            table[name], total = texts.mask(marked, texts.str[1:]), total + count
    if total:
        warn(f"took the apostrophe that guards against formulas (as in '=1+1) off {total:,} cell(s).")
    return table


@contextmanager
def field_limit() -> Iterator[None]:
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
        if following != number + 1:
            record = delimiter.join(_PROSE_PUNCTUATION.sub("", cell) for cell in cells)
            if _joins_whole_rows(record.split("\n"), delimiter, len(cells)):
                suspects.append(number)
        yield number, cells
    if suspects:
        warn(f"quotes join lines that look like whole rows in {rows_at(suspects, 'line')}. Check them.")


def _sample(text: str, top: int, delimiter: str) -> list[Row]:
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


def _quotes_are_text(lines: Iterator[str], width: int) -> bool:
    """The verdict on a file of `width` columns, given its lines from the header on."""
    if next(lines, "").startswith(('"', '\t"')):
        return False
    signs = set(_signs(lines, width))
    if {Sign.BROKEN, Sign.ESCAPED} <= signs:
        warn("some cells are quoted as by a spreadsheet and others are not, so all quotes were kept as text.")
    if Sign.ESCAPED in signs:
        return Sign.BROKEN in signs
    if signs & {Sign.BROKEN, Sign.BARE_QUOTE} or not signs & {Sign.WRAPPED, Sign.WRAPPED_COMMA}:
        return True
    # Only whole cells are in quotes. Excel does that to the cells with a comma, and to no others.
    as_by_excel = signs == {Sign.WRAPPED_COMMA}
    warn(
        f"the quotes around some cells were {'removed' if as_by_excel else 'kept as text'}. "
        "If that is wrong, save the file as CSV or JSON Lines."
    )
    return not as_by_excel


def _joins_whole_rows(record: list[str], delimiter: str, width: int) -> bool:
    """Whether each line of a quoted record looks like a row, as when two stray quotes happen to pair up."""
    lines = [line for line in record if line.strip()]
    return len(lines) > 1 and width > 1 and all(line.count(delimiter) >= width - 1 for line in lines)


def _signs(lines: Iterator[str], width: int) -> Iterator[Sign]:
    for line in lines:
        if '"' not in line:
            if "," in line:
                yield Sign.BARE_COMMA
            continue
        record = [line]
        try:
            cells = next(csv.reader(_continued(record, lines), delimiter="\t", strict=True))
        except csv.Error:
            yield Sign.BROKEN
            return
        written = line.rstrip("\r\n").split("\t")
        if len(record) == 1 and len(written) == len(cells):
            yield from filter(None, map(_cell_sign, written, cells))
        elif any("\t" in cell for cell in cells) and (
            # Ragged rows are narrower than the header, but none has fewer cells than a labelled pair.
            len(cells) < width or _joins_whole_rows(record, "\t", min(width, 3))
        ):
            yield Sign.BROKEN
        else:
            yield Sign.ESCAPED


def _cell_sign(written: str, cell: str) -> Sign | None:
    if written == cell:
        return Sign.BARE_QUOTE if '"' in cell else Sign.BARE_COMMA if "," in cell else None
    if '"' in cell or not cell:
        return Sign.ESCAPED
    return Sign.WRAPPED_COMMA if "," in cell else Sign.WRAPPED


def _continued(record: list[str], lines: Iterator[str]) -> Iterator[str]:
    """The line in `record`, then as many more as a quoted cell asks for, which join `record`."""
    yield record[0]
    for line in lines:
        record.append(line)
        yield line
