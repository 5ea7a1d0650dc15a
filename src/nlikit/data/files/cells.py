"""The columns of a table as passages, answers and questions."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from nlikit.data.answers import Passage
from nlikit.data.files.messages import is_message, question_of, text_of
from nlikit.data.files.notices import note, quoted, rows_at, warn
from nlikit.data.files.objects import is_empty, is_missing, items_of
from nlikit.data.files.passages import is_reference, passages_in
from nlikit.data.files.printed import is_printed, unprinted
from nlikit.data.files.sheets import as_text, cell_text
from nlikit.errors import InputError

_CODE = re.compile(r"(?=\D*\d)[\w:#/.-]{1,100}", re.ASCII)
_TABLE_RULE = re.compile(r"\| ?:?-{2,}:? ?\|")
_TABLE_ROW = r"(?:^|(?<=\|))\|(?:[^|\n]+\|)+(?=[ \t\r]*$|\|)"
# A bar with a space on both sides is part of the text.
_JOINING_BAR = r"((?<! )\||\|(?! ))"
_SAMPLE = 200


def premises_as_passages(column: pd.Series) -> pd.Series | None:
    """Each premise of a file of pairs as a tuple of passages. None if all are plain texts."""
    if not _holds_objects(column):
        filled = (cell for cell in column if not is_empty(cell))
        if not all(isinstance(unprinted(cell), list) for cell in filled) or not any(map(is_printed, column)):
            return None
        note("read each premise as a list of texts.")
        column = _each(column, unprinted)
    return _each(column, _passages)


def documents_as_passages(column: pd.Series, joined_by_bars: bool = False) -> pd.Series:
    """Each cell of a file of answers as a tuple of passages, whether it holds them or has them printed.

    `joined_by_bars` says that a text is several passages with `|` between them, as deepeval saves them.
    """
    values = _each(column, unprinted)
    has_lists = any(isinstance(value, list) for value in values)

    def passages(cell: Any, value: Any) -> tuple[Passage, ...]:
        if isinstance(value, str):
            _refuse_cut_list(value, has_lists)
            return passages_in(_split_at_bars(value) if joined_by_bars and not has_lists else value)
        read = _passages(value)
        if isinstance(cell, str) and len(read) == 1 and unprinted(read[0].text) == value and '{"' in cell[:2]:
            return (replace(read[0], text=passages_in(cell)[0].text),)  # JSON text keeps its offsets.
        return read

    return _each(column, passages, values)


def hypotheses_as_text(column: pd.Series) -> pd.Series:
    """Each hypothesis of a file of pairs as text."""
    return _each(column, text_of).astype("str") if _holds_objects(column) else as_text(column)


def answers_as_text(column: pd.Series) -> pd.Series:
    """Each answer as text. A printed message or list of blocks is read, and other JSON stays as it is."""

    def text(cell: Any) -> str:
        value = unprinted(cell)
        is_one_text = isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)
        if is_message(value) or is_one_text or (isinstance(value, list) and not value):
            return text_of(value)
        if isinstance(cell, str) and cell.startswith("{'"):  # Python printed it, so no model wrote it.
            with suppress(InputError):
                return text_of(value)
        return text_of(cell)

    return _each(column, text).astype("str")


def questions_as_text(column: pd.Series) -> pd.Series:
    """Each question as text. One that cannot be read is left out, since most answers do without."""

    def text(cell: Any) -> str | None:
        with suppress(InputError):
            return question_of(unprinted(cell))
        return cell if isinstance(cell, str) else None

    questions = _each(column, text)
    if questions.isna().any():
        unread = rows_at(column.index[questions.isna()].tolist(), column.index.name)
        warn(f"the column {quoted(column.name)} holds no question as text in {unread}.")
    return questions.fillna("").astype("str")


def first_reference(column: pd.Series, needs_prose: bool = False) -> str | None:
    """An example, if `column` mostly names documents, by ids, addresses or files, and does not hold them.

    With `needs_prose`, a column without a sentence, like one of titles, counts as names too.
    """
    texts = [text for cell in filled_cells(column) for text in _texts_or_names(cell)]
    names = [text for text in texts if is_reference(text) or _CODE.fullmatch(text)]
    if 2 * len(names) > len(texts):
        return names[0]
    return texts[0] if texts and needs_prose and not any(map(_is_prose, texts)) else None


def filled_cells(column: pd.Series) -> list[Any]:
    """The first cells of `column` that hold something, with what is printed in them read."""
    cells = []
    for cell in column:
        value = unprinted(cell)
        parts = items_of(value)
        if not all(map(_is_blank, [value] if parts is None else parts)):
            cells.append(value)
        if len(cells) == _SAMPLE:
            break
    return cells


def _is_blank(value: Any) -> bool:
    return is_empty(value) or (isinstance(value, str) and value.isspace())


def _texts_or_names(cell: Any) -> list[str]:
    """What cannot be read has no texts here. It is refused with its row once its column is chosen."""
    items = items_of(cell)
    if items and all(map(pd.api.types.is_integer, items)):
        return list(map(str, items))
    with suppress(InputError):
        texts = (passage.text.strip() for passage in _passages(cell))
        return [part for text in texts if text for part in _listed_names(text)]
    return []


def _listed_names(text: str) -> list[str]:
    """The names in a text like `a.pdf, b.pdf`. Any other text stays whole."""
    parts = re.split(r"\s*[,;|\n]\s*", text) if len(text) < 2000 else [text]
    return parts if all(map(is_reference, parts)) else [text]


def _is_prose(text: str) -> bool:
    ends_a_sentence = text[-1] in ".!?。" and (" " in text or not text.isascii())
    return ends_a_sentence or len(text.split()) > 7 or len(text.encode()) > 80 or is_printed(text)


def _passages(cell: Any) -> tuple[Passage, ...]:
    is_number = pd.api.types.is_scalar(cell) and not isinstance(cell, str) and not is_missing(cell)
    return passages_in(cell_text(cell) if is_number else cell)


def _refuse_cut_list(cell: str, beside_lists: bool) -> None:
    """A spreadsheet cuts a cell at 32,767 characters, and NumPy and pandas print `...` for the rest."""
    text = cell.strip()
    if not is_printed(text) or not text.startswith("["):
        return
    if "]" not in text or text.endswith("]") or len(cell) == 32_767 or (beside_lists and text[1] in "'{"):
        raise InputError(
            f"{quoted(text)} is a printed list that is cut short, or holds more than texts and records. "
            "Save the file as JSON Lines."
        )


def _split_at_bars(text: str) -> list[str]:
    """The bars of a Markdown table join nothing."""
    pattern = f"{_TABLE_ROW}|{_JOINING_BAR}" if _TABLE_RULE.search(text) else _JOINING_BAR
    bars = [match.start() for match in re.finditer(pattern, text, re.MULTILINE) if match[1]]
    parts = [text[start + 1 : end] for start, end in zip([-1, *bars], [*bars, len(text)], strict=True)]
    return parts if text.strip() else []


def _holds_objects(column: pd.Series) -> bool:
    return column.dtype == "object" and not all(map(pd.api.types.is_scalar, column))


def _each(column: pd.Series, read: Callable[..., Any], *beside: pd.Series) -> pd.Series:
    """`read` of each cell, and of those `beside` it. An error names the cell."""
    values = []
    for place, *cells in zip(column.index, column, *beside, strict=True):
        try:
            values.append(read(*cells))
        except InputError as error:
            raise InputError(f"{column.index.name} {place}, column {quoted(column.name)}: {error}") from None
    return pd.Series(values, column.index, "object", column.name)
