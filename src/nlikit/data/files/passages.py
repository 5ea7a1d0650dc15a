"""The passages of a premise that is given as a list, or as a retriever's records."""

import json
import re
from ast import literal_eval
from collections.abc import Mapping
from typing import Any

import pandas as pd

from nlikit.data.answers import Passage
from nlikit.data.files.notices import note, quoted
from nlikit.data.files.sheets import as_text
from nlikit.errors import InputError

_CHARACTER = r"\\[^xuUN]|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}"
_QUOTED = "|".join(rf"{mark}(?:[^{mark}\\\n]|{_CHARACTER})*{mark}" for mark in "'\"")
_PRINTED_LIST = re.compile(rf"\[(?:(?:{_QUOTED}),?\s*)*\]")
_PASSAGE_TEXT = ("page_content", "text", "content")


def passages_in(column: pd.Series) -> pd.Series | None:
    """Each cell as a tuple of passages. None if no cell is a list."""
    column = _with_lists(column)
    is_list = _holds_lists(column)
    if not is_list.any():
        return None
    texts = as_text(column.mask(is_list, ""))
    try:
        passages = [
            passages_of(cell) if several else (Passage(text),)
            for cell, text, several in zip(column, texts, is_list, strict=True)
        ]
    except TypeError as error:
        raise _not_text(column, error.args[0], "premise as text or as a list of texts") from None
    return pd.Series(passages, column.index, "object")


def hypotheses_in(column: pd.Series) -> pd.Series:
    """Each cell as text."""
    lists = column[_holds_lists(column)]
    if len(lists):
        raise _not_text(column, lists.iloc[0], "hypothesis itself as text")
    return as_text(column)


def passages_of(documents: Any) -> tuple[Passage, ...]:
    """From a text, or a list of texts or of a retriever's records. Anything else is a `TypeError`."""

    def text_of(passage: Any) -> Passage:
        fields = passage if isinstance(passage, Mapping) else getattr(passage, "__dict__", {})
        text = next((fields[name] for name in _PASSAGE_TEXT if fields.get(name) is not None), passage)
        if not isinstance(text, str):
            raise TypeError(documents)
        return Passage(text)

    is_list = pd.api.types.is_list_like(documents) and not isinstance(documents, Mapping)
    return tuple(map(text_of, documents if is_list else [documents]))


def _unquoted(text: str) -> str:
    """JSON spells a character beyond the first 65,536 as two halves."""
    return literal_eval(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _holds_lists(column: pd.Series) -> pd.Series:
    if column.dtype != "object":
        return pd.Series(False, column.index)
    return pd.Series(list(map(pd.api.types.is_list_like, column)), column.index, bool)


def _with_lists(column: pd.Series) -> pd.Series:
    """A CSV file holds a list as Python, NumPy or JSON prints it. A column of such cells becomes lists."""

    def parsed(cell: Any) -> list[str]:
        if pd.isna(cell) is True or cell == "":
            return []
        if _PRINTED_LIST.fullmatch(cell):
            return list(map(_unquoted, re.findall(_QUOTED, cell)))
        if not cell.startswith("[{"):
            raise ValueError(cell)
        records = json.loads(cell) if cell.startswith('[{"') else literal_eval(cell)
        return [passage.text for passage in passages_of(records)]

    if _holds_lists(column).any():
        return column
    try:
        lists = list(map(parsed, column))
    except (ValueError, TypeError, SyntaxError, RecursionError):
        return column
    if not any(lists) and not column.eq("[]").any():
        return column
    note("read each premise as a list of texts.")
    return pd.Series(lists, column.index, "object", column.name)


def _not_text(column: pd.Series, value: Any, wanted: str) -> InputError:
    return InputError(
        f"the column {quoted(column.name)} holds lists or objects, like {quoted(value)}. Give the {wanted}."
    )
