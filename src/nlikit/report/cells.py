"""A table's cell, and the numbers that its cells stand for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

_NUMBER = r"[+−-]?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?"
_INTERVAL = re.compile(rf"\[({_NUMBER}), ({_NUMBER})\]")
_BLANKS = ("", "–")


@dataclass(frozen=True)
class Cell:
    """`notes` stand under the text in small type. `tone` is `up` or `down`.

    `value` and `ci` are the unrounded figure that the text shows, and its interval. `significant` is given
    for a difference that was tested.
    """

    text: str
    notes: tuple[str, ...] = ()
    tone: str = ""
    value: float | None = None
    ci: Sequence[float] | None = None
    significant: bool | None = None

    def __str__(self) -> str:
        return " ".join([self.text, *self.notes])


def is_interval(text: object) -> bool:
    return bool(_INTERVAL.fullmatch(str(text)))


def interval_columns(cells: pd.DataFrame) -> list[object]:
    """Those that hold nothing but the intervals of the column before them."""
    intervals, blanks = cells.map(is_interval), cells.map(str).isin(_BLANKS)
    return list(cells.columns[intervals.any() & (intervals | blanks).all()])


def as_numbers(name: str, column: Sequence[object]) -> dict[str, Sequence[object]]:
    """The column's figures, and their `low`, `high` and `significant` if it has those. Text stays text."""
    cells = [entry if isinstance(entry, Cell) else Cell(str(entry)) for entry in column]
    values = list(map(_value, cells))
    if any(value is None and cell.text not in _BLANKS for cell, value in zip(cells, values, strict=True)):
        return {name: list(map(str, cells))}
    columns = {name: pd.to_numeric(pd.Series(values, dtype=object)).to_numpy()}
    if any(map(_bounds, cells)):
        columns |= bounds_of(name, cells)
    if any(cell.significant is not None for cell in cells):
        columns[f"{name} significant"] = pd.array([cell.significant for cell in cells], dtype="boolean")
    return columns


def bounds_of(name: str, column: Sequence[object]) -> dict[str, Sequence[object]]:
    """The two ends of the column's intervals, as the columns `low` and `high` of `name`."""
    low, high = zip(*(_bounds(entry) or [float("nan")] * 2 for entry in column), strict=True)
    return {f"{name} low": low, f"{name} high": high}


def _value(cell: Cell) -> float | None:
    if cell.value is not None:
        return cell.value
    figure = re.fullmatch(rf"({_NUMBER})[*%]?", cell.text)
    return _parsed(figure[1]) if figure else None


def _bounds(entry: object) -> Sequence[float]:
    if isinstance(entry, Cell) and entry.ci is not None:
        return tuple(entry.ci)
    printed = _INTERVAL.search(str(entry))
    return tuple(map(_parsed, printed.groups())) if printed else ()


def _parsed(text: str) -> float:
    plain = text.replace("−", "-").replace(",", "")
    return int(plain) if plain.isdigit() else float(plain)
