"""A file of answers as `check` takes it: with its other columns, and labels on any of its rows."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.answers import MODE, PASSAGES, QUESTION, Answer, answers_in
from nlikit.data.files.answer_columns import called
from nlikit.data.files.columns import Columns, unnested
from nlikit.data.files.nli import FileRows, Source, every_row
from nlikit.data.files.notices import about, quoted, warn
from nlikit.data.files.sheets import as_text, cell_text
from nlikit.data.labels import FileLabels, Meanings, file_label, label_name, parse_meanings
from nlikit.errors import InputError, choose

_LABEL_COLUMNS = "label labels goldlabel"
# `non-contradiction` does not say whether the documents support an answer.
_FAULTY = {"entailment": 0.0, "neutral": 1.0, "contradiction": 1.0, "non-entailment": 1.0}
_ROWS_AT_A_TIME = 1000


@dataclass(frozen=True)
class AnswerLog:
    """Each of its fields has an entry for each row of the file.

    Attributes:
        ids: In the type that the file gave them, or None.
        faulty: 1 or 0 where the row has a label, and NaN elsewhere.
        label_column: The column that the labels were read from, if any were.
        columns: The user's columns but for the id, the question, the documents and the answer.
        groups: The values, as text, of the column that the summary is broken down by. It has that name.
    """

    answers: list[Answer]
    ids: list[Any]
    faulty: np.ndarray
    label_column: str | None
    columns: pd.DataFrame
    groups: pd.Series | None = None

    @property
    def by(self) -> str | None:
        return None if self.groups is None else str(self.groups.name)

    def label(self, row: int) -> str | None:
        return {0: "supported", 1: "unsupported"}.get(self.faulty[row])

    def records(self, rows: np.ndarray) -> Iterator[dict[str, Any]]:
        """The `columns` of these `rows`, in the types of JSON."""
        for start in range(0, len(rows), _ROWS_AT_A_TIME):
            part = self.columns.iloc[rows[start : start + _ROWS_AT_A_TIME]]
            for cells in part.astype("object").to_numpy():
                yield dict(zip(part.columns, map(as_plain, cells), strict=True))


def read_log(
    source: Source, columns: Columns = None, file_labels: FileLabels = None, by: str | None = None
) -> AnswerLog:
    """Every row of `source`.

    Args:
        source: A path, a hub name, a DataFrame or a `datasets.Dataset`.
        columns: The names of the columns that have unusual ones.
        file_labels: What the file's labels stand for.
        by: The column to break the summary down by. `a.b` is the field `b` of the column `a`.
    """
    meanings = parse_meanings(file_labels)
    rows = every_row(source, columns)
    table = unnested(rows.own_rows(), rows.columns)
    roles = {QUESTION: QUESTION} | rows.columns  # In a file of plain pairs, too, this column is the question.
    read = [roles[role] for role in ("premise", "hypothesis", "id", QUESTION) if role in roles]
    with about(source if isinstance(source, str | Path) else type(source).__name__):
        label_column, faulty = _labels(rows, table, meanings)
        groups = None if by is None else _groups(table, by)
    others = table.drop(columns=[*read, MODE, PASSAGES], errors="ignore").reset_index(drop=True)
    return AnswerLog(list(answers_in(rows.pairs)), rows.ids(), faulty, label_column, others, groups)


def as_plain(value: Any) -> Any:
    """A cell in the types of JSON, which has no NaN, dates or bytes."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str | int):
        return value
    return None if pd.isna(value) is True else cell_text(value)


def _labels(rows: FileRows, table: pd.DataFrame, meanings: Meanings) -> tuple[str | None, np.ndarray]:
    """A log's `label` may mean anything, so it is an error only where the user said that it holds labels."""
    usual = called(table.columns, _LABEL_COLUMNS)
    if "." not in rows.columns["hypothesis"]:  # The field of an object counts only beside nested answers.
        usual = [name for name in usual if "." not in name]
    column = rows.columns.get("label", next(iter(usual), None))
    unlabelled = np.full(len(table), np.nan)
    if column is None:
        if meanings:
            raise InputError("--file-labels needs a column of labels. Name it with --columns label=NAME.")
        return None, unlabelled
    classes = rows.table.attrs.get("class_names", {}).get(column, ())
    own = {str(number): label_name(name) for number, name in enumerate(classes) if label_name(name)}
    try:
        return column, _as_faults(as_text(table[column]), own | meanings)
    except InputError as error:
        if meanings or "label" in rows.columns:
            raise
        warn(f"the column {quoted(column)} is not read as labels: {error}")
        return None, unlabelled


def _as_faults(cells: pd.Series, meanings: Meanings) -> np.ndarray:
    faults = {}
    for place, spelling in cells.drop_duplicates().items():
        try:
            faults[spelling] = _FAULTY.get(file_label(spelling, meanings) or "", np.nan)
        except InputError:
            raise InputError(
                f"{cells.index.name} {place} has the label {quoted(spelling)}. Write supported, unsupported "
                "or nothing, or say what each label stands for, like --file-labels 1=supported,0=unsupported."
            ) from None
    return cells.map(faults).to_numpy(float)


def _groups(table: pd.DataFrame, by: str) -> pd.Series:
    outer, *fields = [by] if by in table else by.split(".")
    column = outer if outer in table else choose("column for --by", outer, table.columns)
    values = table[column].astype("object").tolist()
    for field in fields:
        values = [value.get(field) if isinstance(value, Mapping) else None for value in values]
    values = list(map(as_plain, values))
    if fields and all(value is None for value in values):
        raise InputError(f"no row has the field {quoted(by)}, which --by names.")
    return pd.Series(list(map(cell_text, values)), dtype="object", name=".".join([column, *fields]))
