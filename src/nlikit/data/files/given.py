"""A user's own table, and that table with rows removed or columns added."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nlikit.data.files.content import format_suffix
from nlikit.data.files.originals import Edit, Original
from nlikit.data.files.write import write_table, writing


@dataclass(frozen=True, repr=False)
class GivenTable:
    """The `table` as it was read, and the `original` that it was read from. A DataFrame has no original."""

    table: pd.DataFrame
    original: Original | None = None

    def edited(self, kept: np.ndarray, added: pd.DataFrame | None = None) -> "EditedTable":
        """The table with only some of its rows, and perhaps with more columns.

        Args:
            kept: Whether each row stays.
            added: New columns, with a row for each one that stays. A column of the user's that has one of
                their names stays too, and gets `file_` before its name.
        """
        added = pd.DataFrame(index=range(kept.sum())) if added is None else added.reset_index(drop=True)
        renamed = {}
        for name in added.columns.intersection(self.table.columns):
            renamed[name] = f"file_{name}"
            while renamed[name] in self.table:
                renamed[name] = f"file_{renamed[name]}"
        return EditedTable(self, Edit(self.table.index.to_numpy(), kept, added, renamed))


@dataclass(frozen=True, repr=False)
class EditedTable:
    given: GivenTable
    edit: Edit

    def __len__(self) -> int:
        return len(self.edit.added)

    @property
    def table(self) -> pd.DataFrame:
        table, original = self.given.table, self.given.original
        table = original.typed(table) if original else table
        rows = table[self.edit.kept].rename(columns=self.edit.renamed).reset_index(drop=True)
        return rows.assign(**self.edit.added)

    @property
    def suffix(self) -> str:
        """That of the format which the table came in."""
        suffixes = self.given.original.suffixes(self.edit) if self.given.original else []
        return suffixes[0] if suffixes else ".jsonl"

    def save(self, path: Path) -> None:
        """Write a copy of the original if `path` names its format, and else convert the table."""
        original, suffix = self.given.original, format_suffix(path)
        if original is None or suffix not in original.suffixes(self.edit):
            write_table(self.table, path)
            return
        with writing(path) as file:
            original.write(self.edit, file, suffix)
