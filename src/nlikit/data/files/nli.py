"""From any table to the table of pairs."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.answers import MODE, PASSAGES, QUESTION, Mode
from nlikit.data.files.answer_columns import question_column
from nlikit.data.files.cells import first_reference
from nlikit.data.files.columns import (
    ROLES,
    Columns,
    expected_names,
    find_columns,
    mode_of,
    names_answers,
    parse_columns,
    unnested,
)
from nlikit.data.files.given import GivenTable
from nlikit.data.files.marks import has_marks, marks_answers, with_labels_from_marks
from nlikit.data.files.notices import about, listed, note, quoted, rows_at, warn
from nlikit.data.files.originals.delimited import DelimitedOriginal
from nlikit.data.files.originals.workbook import WorkbookOriginal
from nlikit.data.files.read import given_dataset, read_given
from nlikit.data.files.sheets import as_text, name_key
from nlikit.data.files.splits import Split, only_split, suited
from nlikit.data.files.texts import texts_of
from nlikit.data.labels import FileLabels, Meanings, file_label, label_key, label_name, parse_meanings
from nlikit.data.pairs import COLUMNS, TEXT
from nlikit.errors import InputError

_POSITION = "\0position"
_ANSWERS_ROLES = {"hypothesis": "answers", "premise": "documents", QUESTION: "questions", "label": "labels"}
_SHEETS = DelimitedOriginal | WorkbookOriginal
Source = Any  # a path, a hub name like hf:OWNER/NAME:SPLIT, a DataFrame or a datasets.Dataset


def read_pairs(
    path: Path | str, *, columns: Columns = None, order: FileLabels = None, labelled: bool = True
) -> pd.DataFrame:
    """The pairs in a file, a `save_to_disk` folder or `hf:OWNER/NAME:SPLIT`. `as_pairs` gives the options."""
    return pairs_from(path, columns, order, labelled)


def as_pairs(
    table: Any, *, columns: Columns = None, order: FileLabels = None, labelled: bool = True
) -> pd.DataFrame:
    """A DataFrame or a `datasets.Dataset` as `premise`, `hypothesis`, `label` and its other columns.

    `columns` names columns that have unusual names, like `premise=text_a,label=y`. `order` gives the labels
    that 0, 1... stand for, or names any labels, like `yes=entailment,no=non-entailment`. Unlabelled rows are
    dropped with a warning or, if `labelled` is False, kept with a missing label.
    """
    if isinstance(table, str | Path):
        raise InputError(f"{quoted(table)} is not a table. `read_pairs` reads a file.")
    return pairs_from(table, columns, order, labelled)


def pairs_from(
    source: Source,
    columns: Columns = None,
    order: FileLabels = None,
    labelled: bool = True,
    *,
    split: Split | None = None,
    one_of_several: bool = False,
) -> pd.DataFrame:
    """The pairs of `labelled_rows`, which explains the parameters, each with its premise as one text."""
    rows = labelled_rows(source, columns, order, labelled, split=split, one_of_several=one_of_several)
    return rows.plain_pairs().reset_index(drop=True)


@dataclass(frozen=True)
class FileRows:
    """A user's file or table, as it was read.

    Attributes:
        given: The user's own rows and columns, which are its `table`, and what they were read from.
        pairs: Indexed by their positions in `table`. They keep the passages of a premise that is a list.
        mode: How a checkpoint is to read them.
        columns: The user's column for each role.
    """

    given: GivenTable
    pairs: pd.DataFrame
    mode: Mode
    columns: dict[str, str]

    @property
    def table(self) -> pd.DataFrame:
        return self.given.table

    def plain_pairs(self) -> pd.DataFrame:
        return self.pairs.drop(columns=PASSAGES, errors="ignore")

    def own_rows(self) -> pd.DataFrame:
        """The row of `table` behind each pair."""
        return self.table.iloc[self.pairs.index]

    def ids(self) -> list[Any]:
        """Each pair's id in the type that the file gave it, or None."""
        if "id" not in self.columns:
            return [None] * len(self.pairs)
        ids = unnested(self.own_rows(), self.columns)[self.columns["id"]].astype("object")
        return ids.where(ids.notna(), None).tolist()


def labelled_rows(
    source: Source,
    columns: Columns = None,
    order: FileLabels = None,
    labelled: bool = True,
    *,
    split: Split | None = None,
    one_of_several: bool = False,
) -> FileRows:
    """The rows of a file or a table, with their labels.

    Args:
        source: A path, a hub name, a DataFrame or a `datasets.Dataset`.
        columns: The names of the columns that have unusual ones.
        order: What the file's labels stand for.
        labelled: Whether rows without a label are dropped, with a warning.
        split: If the source holds several splits, only those that serve as this one are taken.
        one_of_several: Whether `order` serves other files too. This file's own classes then come first.
    """
    named, given = parse_columns(columns), parse_meanings(order)
    with about(_subject(source)):
        table = _given(source, named, split)
        needs_labels = labelled and not has_marks(table.table)
        rows = _rows(table, columns, required=COLUMNS if needs_labels else TEXT)
        pairs = _with_text(rows)
        pairs["label"] = _labels(pairs["label"], _meanings(rows, given, one_of_several))
        if labelled and rows.mode == "claims" and pairs["label"].isna().any():
            pairs = with_labels_from_marks(pairs)
        if split:
            pairs = only_split(pairs, split)
        _warn_if_two_way(pairs["label"], given)
        if labelled:
            pairs = _with_labels(pairs, rows.columns.get("label", "label"))
        _warn_of_empty_texts(replace(rows, pairs=pairs))
        return replace(rows, pairs=_by_position(pairs))


def every_row(source: Source, columns: Columns = None) -> FileRows:
    """All rows of `source`, whatever their label or split. A pair that lacks a text is an error.

    In a file of answers it is none, since a retriever may find nothing, and a model may say nothing.

    `columns` gives the names of the columns that have unusual ones.
    """
    named = parse_columns(columns)
    with about(_subject(source)):
        rows = _rows(_given(source, named), columns, required=TEXT, roles=[*TEXT, "id"])
        if rows.pairs.empty:
            raise InputError("there are no rows, only column names.")
        if rows.mode == "claims":
            _warn_of_empty_texts(rows)
        else:
            _require_texts(rows)
            if any(rows.columns[role] != role for role in TEXT):
                _say_columns(rows.columns, {role: role for role in TEXT})
        return replace(rows, pairs=_by_position(rows.pairs))


def _subject(source: Source) -> object:
    return source if isinstance(source, str | Path) else type(source).__name__


def _given(source: Source, named: dict[str, str], split: Split | None = None) -> GivenTable:
    if not isinstance(source, str | Path):
        return _frame(source)
    sheets = partial(suited, split=split) if split else None
    return read_given(source, expected_names(named), sheets)


def _frame(table: Any) -> GivenTable:
    if isinstance(table, pd.DataFrame):
        return GivenTable(table.rename(columns=str).set_axis(pd.RangeIndex(1, len(table) + 1, name="row")))
    if hasattr(table, "features") and hasattr(table, "__len__"):
        return given_dataset(table)
    if isinstance(table, Mapping) and hasattr(table, "column_names"):
        raise InputError(f"choose one of the splits {listed(list(table))}.")
    raise InputError("this is not a table. Pass a pandas DataFrame or a datasets.Dataset.")


def _rows(
    given: GivenTable, chosen: Columns, required: list[str], roles: Collection[str] = ROLES
) -> FileRows:
    """Its pairs are still indexed as the table is, so that a message can name their lines."""
    named, of_answers = parse_columns(chosen), names_answers(chosen)
    flat = unnested(given.table, named)
    columns = find_columns(flat, named, required, roles, of_answers)
    mode = "claims" if of_answers or marks_answers(flat) else mode_of(flat, columns)
    if mode == "claims":
        question = columns.get(QUESTION) or question_column(flat, columns)
        columns |= {QUESTION: question} if question else {}
        _say_columns(columns, _ANSWERS_ROLES)
        if "premise" in named and (example := first_reference(flat[columns["premise"]])):
            warn(f"its documents seem to be mere names, like {quoted(example)}, which support nothing.")
    texts = texts_of(flat, columns, mode, is_sheet=isinstance(given.original, _SHEETS))
    pairs = _renamed(flat, columns, texts).assign(**{_POSITION: range(len(flat))})
    return FileRows(given, _without_headers(pairs, columns), mode, columns)


def _say_columns(columns: dict[str, str], words: dict[str, str]) -> None:
    taken = [f"the {word} from {quoted(columns[role])}" for role, word in words.items() if role in columns]
    note(f"read {', '.join(taken[:-1])} and {taken[-1]}.")


def _require_texts(rows: FileRows) -> None:
    for role in TEXT:
        empty = _blank(rows.pairs[role])
        if empty.any():
            raise InputError(f"the column {quoted(rows.columns[role])} has no text in {_rows_where(empty)}.")


def _warn_of_empty_texts(rows: FileRows) -> None:
    empty = {role: _blank(rows.pairs[role]) for role in TEXT}
    faults = {role: f"the {role} is empty" for role in TEXT}
    if rows.mode == "claims":
        documents, answers = (quoted(rows.columns[role]) for role in TEXT)
        if empty["premise"].all():
            raise InputError(
                f"no row has documents in the column {documents}. Name another with --columns documents=NAME."
            )
        faults = {"premise": f"{documents} has no documents", "hypothesis": f"{answers} has no answer"}
    for role in TEXT:
        if empty[role].any():
            warn(f"{faults[role]} in {_rows_where(empty[role])}.")


def _by_position(pairs: pd.DataFrame) -> pd.DataFrame:
    return pairs.set_index(_POSITION).rename_axis(None)


def _renamed(table: pd.DataFrame, role_columns: dict[str, str], texts: dict[str, pd.Series]) -> pd.DataFrame:
    """The columns that have a role, as text and under its name, and then the others."""
    columns = dict(texts)
    columns["label"] = as_text(table[role_columns["label"]]) if "label" in role_columns else ""
    roles = {name: role for role, name in role_columns.items()}
    for name, column in table.drop(columns=[MODE, PASSAGES], errors="ignore").items():
        if name not in roles:
            while name in columns or name in role_columns:
                name = f"file_{name}"
            columns[name] = column
        elif roles[name] not in columns:
            columns[roles[name]] = as_text(column)
    return pd.DataFrame(columns, copy=False)


def _without_headers(pairs: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    """Files that were joined have a header in their middle."""
    names = {role: [columns[role], "\ufeff" + columns[role]] for role in COLUMNS if role in columns}
    is_header = pairs[list(names)].isin(names).all(axis="columns")
    if is_header.any():
        warn(f"skipped {_rows_where(is_header, 'repeated header')}.")
    return pairs[~is_header]


def _with_text(rows: FileRows) -> pd.DataFrame:
    """Without the rows that have no text at all, like totals."""
    pairs = rows.pairs
    textless = _blank(pairs["premise"]) & _blank(pairs["hypothesis"])
    if QUESTION in rows.columns:  # A question that got nothing at all is still part of the traffic.
        textless &= _blank(pairs[QUESTION])
    if textless.any():
        warn(f"skipped {_rows_where(textless)} with neither premise nor hypothesis.")
    if textless.all():
        raise InputError("there are no pairs, only column names.")
    return pairs[~textless]


def _with_labels(pairs: pd.DataFrame, column: str) -> pd.DataFrame:
    unlabelled = pairs["label"].isna()
    if unlabelled.all():
        raise InputError(
            f"no row has a label in the column {quoted(column)}. Use a labelled split, or name "
            "another column with --columns label=NAME."
        )
    if unlabelled.any():
        warn(f"dropped {_rows_where(unlabelled, 'unlabelled row')}.")
    return pairs[~unlabelled]


def _blank(texts: pd.Series) -> pd.Series:
    return texts.eq("") | texts.str.isspace()


def _meanings(rows: FileRows, given: Meanings, one_of_several: bool) -> Meanings:
    """Those that were given, and what the table itself says that 0, 1... stand for."""
    names = rows.table.attrs.get("class_names", {}).get(rows.columns.get("label"), ())
    own = {
        str(number): file_label(name, given)
        for number, name in enumerate(names)
        if label_name(name) or (label_key(name) in given and not name.isdigit())
    }
    numbers = {key: label for key, label in given.items() if key.isdigit()}
    if not names and _is_aggrefact(rows):
        own = {"0": "non-entailment", "1": "entailment"}
        if one_of_several and numbers and own != numbers:
            raise InputError(
                "it has LLM-AggreFact's columns, where 1 is entailment, but --file-labels says "
                f"{_spelt(numbers)} for all the files. Score it apart, or spell its labels out."
            )
        if not numbers:
            note("as in LLM-AggreFact, 1 is read as entailment and 0 as non-entailment.")
    elif own and numbers and own != numbers:
        if one_of_several:
            warn(f"it names its own classes, {','.join(names)}, so those are used and not --file-labels.")
            return {key: label for key, label in given.items() if key not in numbers} | own
        warn(f"its own label order is {','.join(names)}, but {_spelt(numbers)} was given and is used.")
    return given if numbers else own | given


def _is_aggrefact(rows: FileRows) -> bool:
    if [name_key(rows.columns[role]) for role in TEXT] != ["doc", "claim"]:
        return False
    keys = {label_key(spelling) for spelling in rows.pairs["label"].unique()}
    return bool(keys & {"0", "1"}) and not any(key.isdigit() and int(key) > 1 for key in keys)


def _labels(texts: pd.Series, meanings: Meanings) -> pd.Series:
    codes, spellings = pd.factorize(texts)
    labels = []
    for code, spelling in enumerate(spellings):
        try:
            labels.append(file_label(spelling, meanings))
        except InputError as error:
            place = f"{texts.index.name} {texts.index[(codes == code).argmax()]}"
            raise InputError(f"{place} has the label {quoted(spelling)}. {error}") from None
    return pd.Series(pd.array(labels, dtype="str").take(codes), index=texts.index)


def _warn_if_two_way(labels: pd.Series, given: Meanings) -> None:
    """MED and SciTail call every pair neutral that is not entailed."""
    three_way = given.get("neutral") == "neutral" or "contradiction" in given.values()
    if set(labels.dropna().unique()) == {"entailment", "neutral"} and not three_way:
        stated = given if "neutral" in given.values() else given | {"neutral": "neutral"}
        two_way = {key: "non-entailment" if label == "neutral" else label for key, label in stated.items()}
        warn(
            "there is no contradiction, only entailment and neutral, so the answer contradiction always "
            "counts as wrong. If neutral stands for all that is not entailed, ask for the two-way reading "
            f"with --file-labels {shlex.quote(_spelt(two_way))}."
        )


def _spelt(meanings: Meanings) -> str:
    return ",".join(f"{key}={label or '-'}" for key, label in meanings.items())


def _rows_where(chosen: pd.Series, kind: str = "row") -> str:
    return rows_at(chosen.index[chosen].tolist(), chosen.index.name, kind)
