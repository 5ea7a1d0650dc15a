"""The parts that a text is made of, whichever markup it came in."""

from dataclasses import dataclass
from typing import Literal

from nlikit.checking.located import Located, Span


@dataclass(frozen=True)
class Prose:
    """Its `text` still has its line breaks. `level` is a heading's rank, or the number of lists around it."""

    kind: Literal["paragraph", "heading", "item", "header", "code"]
    text: Located
    level: int = 0


@dataclass(frozen=True)
class Row:
    """The `cells` of a table's row, and its `header`, which is empty if the table has none."""

    cells: list[Located]
    header: list[str]


@dataclass(frozen=True)
class Field:
    """A field of a record. Its `name` is in words. `within` has its record's name and its outer fields."""

    name: str
    value: Located | bool | None
    span: Span
    within: tuple[str, ...]


@dataclass(frozen=True)
class Unread:
    """What a reader of the text does not see, or does not take for its statement."""

    reason: Literal["reasoning", "hidden"]
    span: Span


Block = Prose | Row | Field | Unread
