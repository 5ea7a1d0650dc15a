"""CSV and TSV, copied line by line."""

import io
import re
from dataclasses import dataclass
from itertools import pairwise

from nlikit.data.files.delimited import Dialect, field_limit, lines
from nlikit.data.files.originals import Edit, Original
from nlikit.data.files.sheets import annotator_columns, cell_text


@dataclass(frozen=True)
class DelimitedOriginal(Original):
    text: str
    encoding: str
    suffix: str
    dialect: Dialect

    def suffixes(self, edit: Edit) -> list[str]:
        if not edit.added.columns.empty and self._is_ragged_glue():
            return []
        own = [self.suffix] if self.suffix in (".csv", ".tsv", ".txt") else []
        return [*own, ".tsv", ".txt"] if self.dialect.delimiter == "\t" else [*own, ".csv"]

    def write(self, edit: Edit, file: io.BufferedIOBase, suffix: str) -> None:
        all_lines, widths = list(lines(self.text)), self._widths()
        widest = max(widths.values())
        additions = dict(zip(edit.numbers.tolist(), edit.additions(), strict=True))
        parts = all_lines[: self.dialect.header_line - 1]
        for start, following in pairwise([*widths, len(all_lines) + 1]):
            row = "".join(all_lines[start - 1 : following - 1])
            padding = widest - widths[start]
            if start == self.dialect.header_line:
                parts.append(self._extended(self._renamed(row, edit.renamed), padding, list(edit.added)))
            elif start not in additions:  # It is empty, and so no row of the table.
                parts.append(row)
            elif (cells := additions[start]) is not None:
                parts.append(self._extended(row, padding, list(cells.values())))
        file.write("".join(parts).encode(self.encoding))

    def _widths(self) -> dict[int, int]:
        """The number of cells in each row, by the line on which it starts."""
        with field_limit():
            return {start: len(cells) for start, cells in self.dialect.rows(self.text)}

    def _is_ragged_glue(self) -> bool:
        """There the gold label is known by being last, so no column can be added after it."""
        with field_limit():
            _, header = next(self.dialect.rows(self.text))
        return annotator_columns(header) > 0 and len(set(self._widths().values()) - {0}) > 1

    def _extended(self, row: str, padding: int, values: list[object]) -> str:
        """The row with `padding` empty cells and then `values`, which are labels and numbers."""
        if not values:
            return row
        body = row.rstrip("\r\n")
        separator = self.dialect.delimiter + " " * self.dialect.space_after_delimiter
        texts = [f'"{text}"' if self.dialect.delimiter in text else text for text in map(cell_text, values)]
        return separator.join([body, *[""] * padding, *texts]) + row[len(body) :]

    def _renamed(self, header: str, renamed: dict[str, str]) -> str:
        delimiter = re.escape(self.dialect.delimiter)
        for old, new in renamed.items():
            cell = rf'((?:^|{delimiter})[\s"]*){re.escape(old)}(?=[\s"]*(?:{delimiter}|$))'
            header = re.sub(cell, rf"\g<1>{new}", header)
        return header
