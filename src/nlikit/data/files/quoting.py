"""Whether the quotes in a TSV file are syntax, as from a spreadsheet, or text, as in published corpora."""

import csv
from collections.abc import Iterator
from enum import Enum, auto

from nlikit.data.files.notices import warn


class Sign(Enum):
    BROKEN = auto()  # "Stop," he said.
    ESCAPED = auto()  # "He said ""stop"".", or a tab or line break within quotes
    BARE_QUOTE = auto()  # He said "stop".
    WRAPPED = auto()  # "Stop."
    WRAPPED_COMMA = auto()  # "Stop, thief."
    BARE_COMMA = auto()  # Stop, thief.


def quotes_are_text(lines: Iterator[str], width: int) -> bool:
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


def joins_whole_rows(record: list[str], delimiter: str, width: int) -> bool:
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
            len(cells) < width or joins_whole_rows(record, "\t", min(width, 3))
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
