"""A user's file, written again with rows removed or columns added, and with all else as it was.

A table of pandas cannot carry all that a file says: its quotes, its cells' types, or a key that is absent.
So each format keeps what it read, and the copy is made from that.
"""

import io
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Edit:
    """What changes in a table.

    Attributes:
        numbers: The line, row or record where each row of the table stands in its file.
        kept: Whether each row stays.
        added: New columns, with a row for each one that stays.
        renamed: The new name of each column that makes way for an added one.
    """

    numbers: np.ndarray
    kept: np.ndarray
    added: pd.DataFrame
    renamed: dict[str, str]

    def additions(self) -> list[dict | None]:
        """For each row of the table, its new cells by name, or None if it goes."""
        columns = {name: column.tolist() for name, column in self.added.items()}
        places = np.cumsum(self.kept) - 1
        return [
            {name: cells[place] for name, cells in columns.items()} if stays else None
            for stays, place in zip(self.kept, places, strict=True)
        ]


class Original(ABC):
    @abstractmethod
    def suffixes(self, edit: Edit) -> list[str]:
        """The suffixes of the files that it can write with this edit, with the most fitting one first."""

    @abstractmethod
    def write(self, edit: Edit, file: io.BufferedIOBase, suffix: str) -> None:
        """Write the edited copy into `file`, whose name has one of those suffixes."""

    def typed(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table that was read from it, with any types that reading turned into text."""
        return table
