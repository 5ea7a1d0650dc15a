"""Where the people who labelled an answer found it unsupported: in spans, or sentence by sentence."""

import json
from ast import literal_eval
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd

from nlikit.data.files.notices import quoted
from nlikit.data.labels import label_name
from nlikit.errors import InputError

Span = tuple[int, int]

_SPAN_COLUMNS = ("spans", "hallucinations", "hallucinated_spans", "unsupported_spans")
_SENTENCE_COLUMNS = ("sentences", "sentence_labels")
_SENTENCE_LABELS = ("label", "supported")


def marked_faults(answers: pd.DataFrame) -> list[list[Span] | None]:
    """For each of `answers`, the spans that are marked as unsupported. None where nobody marked any part."""
    faults: list[list[Span] | None] = [None] * len(answers)
    for column in answers.columns.intersection([*_SPAN_COLUMNS, *_SENTENCE_COLUMNS]):
        read = _spans if column in _SPAN_COLUMNS else _unsupported_sentences
        for row, (answer, cell) in enumerate(zip(answers.hypothesis, answers[column], strict=True)):
            try:
                marks = _as_list(cell)
                if marks is not None and faults[row] is None:
                    faults[row] = read(answer, marks)
            except (ValueError, TypeError, KeyError, SyntaxError) as error:
                raise InputError(
                    f"Cannot read {column!r} of the answer {quoted(answer)}: {error}."
                ) from error
    return faults


def has_marks(table: pd.DataFrame) -> bool:
    """Whether `table` has a column of marks, going by its name."""
    return any(column in table for column in (*_SPAN_COLUMNS, *_SENTENCE_COLUMNS))


def marks_answers(table: pd.DataFrame) -> bool:
    """Whether `table` marks faults by their offsets, and so holds answers whatever its columns are called."""
    for column in table.columns.intersection(_SPAN_COLUMNS):
        with suppress(ValueError, SyntaxError):
            first = next((marks[0] for marks in map(_as_list, table[column]) if marks), None)
            return isinstance(first, Mapping) and {"start", "end"} <= first.keys()
    return False


def with_labels_from_marks(answers: pd.DataFrame) -> pd.DataFrame:
    """`answers`, where one without a label is supported unless a part of it is marked."""
    implied = [
        None if faults is None else "non-entailment" if faults else "entailment"
        for faults in marked_faults(answers)
    ]
    return answers.assign(label=answers.label.fillna(pd.Series(implied, answers.index, "str")))


def _as_list(cell: Any) -> list[Any] | None:
    """A CSV file or a sheet holds a list as JSON or Python prints it."""
    if isinstance(cell, str) and cell.strip():
        is_json = '"' in cell.partition("'")[0]
        cell = json.loads(cell) if is_json else literal_eval(cell.strip())
    if pd.api.types.is_list_like(cell) and not isinstance(cell, Mapping):
        return list(cell)
    if isinstance(cell, str) or pd.isna(cell):
        return None
    raise ValueError("it is no list")


def _spans(answer: str, marks: list[Any]) -> list[Span]:
    return [_place(answer, mark) for mark in marks]


def _unsupported_sentences(answer: str, sentences: list[Any]) -> list[Span] | None:
    """None unless the sentences have labels."""
    if not all(isinstance(one, Mapping) and set(one) & set(_SENTENCE_LABELS) for one in sentences):
        return None
    faults, position = [], 0
    for sentence in sentences:
        start, position = _place(answer, sentence, position)
        label = next(sentence[key] for key in _SENTENCE_LABELS if key in sentence)
        if not _is_supported(label):
            faults.append((start, position))
    return faults if sentences else None


def _is_supported(label: Any) -> bool:
    if isinstance(label, bool):
        return label
    name = label_name(str(label))
    if name is None:
        raise ValueError(f"the label {quoted(label)} is neither supported nor unsupported")
    return name == "entailment"


def _place(answer: str, mark: Any, after: int = 0) -> Span:
    """A mark has its offsets, its text, or both. Where they disagree, as after an emoji, the text decides."""
    if isinstance(mark, str):
        mark = {"text": mark}
    elif not isinstance(mark, Mapping):
        mark = dict(zip(("start", "end"), mark, strict=True))
    text, has_offsets = mark.get("text"), mark.get("start") is not None
    if has_offsets:
        start, end = int(mark["start"]), int(mark["end"])
        if 0 <= start < end <= len(answer) and (not text or answer[start:end] == text):
            return start, end
    if not text:
        raise ValueError(f"{quoted(mark)} lies outside it")
    start = answer.find(text, after) if text in answer[after:] else answer.find(text)
    if start < 0:
        raise ValueError(f"{quoted(text)} does not stand in it")
    return start, start + len(text)
