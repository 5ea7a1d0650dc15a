"""From any table to the table of pairs."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from nlikit.data.files.cells import as_text
from nlikit.data.files.columns import expected_names, find_columns, parse_columns
from nlikit.data.files.notices import about, listed, quoted, rows_at, warn
from nlikit.data.files.parquet import arrow_table
from nlikit.data.files.read import numbered_table
from nlikit.data.labels import LABELS, Order, label_name, parse_order
from nlikit.data.pairs import COLUMNS, TEXT
from nlikit.errors import InputError

Columns = Mapping[str, str] | str | None

_ZERO_FRACTION = r"(?:[.,]0+)?(?:e\+?0+)?"
_UNLABELLED = re.compile(r"|[-–\u2014]|[-−]1" + _ZERO_FRACTION)
_INTEGER = re.compile(r"\+?(\d{1,9})" + _ZERO_FRACTION)


def read_pairs(
    path: Path | str, *, columns: Columns = None, order: Order = None, labelled: bool = True
) -> pd.DataFrame:
    """The pairs in a file of any supported format. The options are those of `as_pairs`."""
    named, labels = parse_columns(columns), parse_order(order) if order else ()
    with about(path):
        return _pairs(numbered_table(Path(path), expected_names(named)), named, labels, labelled)


def as_pairs(
    table: Any, *, columns: Columns = None, order: Order = None, labelled: bool = True
) -> pd.DataFrame:
    """A DataFrame or a `datasets.Dataset` as `premise`, `hypothesis`, `label` and its other columns.

    `columns` names columns that have unusual names, like `premise=text_a,label=y`. `order` gives the labels
    that 0, 1... stand for. Unlabelled rows are dropped with a warning or, if `labelled` is False, kept with
    a missing label.
    """
    named, labels = parse_columns(columns), parse_order(order) if order else ()
    with about(type(table).__name__):
        return _pairs(_frame(table), named, labels, labelled)


def _frame(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table.rename(columns=str).set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))
    if hasattr(table, "features") and hasattr(table, "__len__"):
        return arrow_table(
            table.with_format("arrow")[:].replace_schema_metadata(table.features.arrow_schema.metadata)
        )
    if isinstance(table, Mapping) and hasattr(table, "column_names"):
        raise InputError(f"choose one of the splits {listed(list(table))}.")
    raise InputError("this is not a table. Pass a pandas DataFrame or a datasets.Dataset.")


def _pairs(
    table: pd.DataFrame, named: dict[str, str], order: tuple[str, ...], labelled: bool
) -> pd.DataFrame:
    if table.columns.has_duplicates:
        raise InputError(
            f"two columns are called {table.columns[table.columns.duplicated()][0]!r}. Drop one."
        )
    found = find_columns(table, named, required=COLUMNS if labelled else TEXT)
    pairs = _only_pairs(_renamed(table, found), found)
    if pairs.empty:
        raise InputError("there are no pairs, only column names.")
    class_names = table.attrs.get("class_names", {}).get(found.get("label"), ())
    pairs["label"] = _labels(pairs["label"], _order(order, class_names))
    unlabelled = pairs["label"].isna()
    if labelled and unlabelled.all():
        raise InputError(
            f"no row has a label in the column {quoted(found['label'])}. Use a labelled split, or name "
            "another column with --columns label=NAME."
        )
    if labelled and unlabelled.any():
        warn(f"dropped {_rows_where(unlabelled, 'unlabelled row')}.")
        pairs = pairs[~unlabelled]
    for role in TEXT:
        if (empty := _blank(pairs[role])).any():
            warn(f"the {role} is empty in {_rows_where(empty)}.")
    return pairs.reset_index(drop=True)


def _renamed(table: pd.DataFrame, found: dict[str, str]) -> pd.DataFrame:
    """The columns that have a role, as text and under its name, and then the others."""
    for role in TEXT:
        if table[found[role]].dtype == "object" and table[found[role]].map(pd.api.types.is_list_like).any():
            raise InputError(
                f"the column {quoted(found[role])} holds lists or objects. Give the {role} as text."
            )
    columns = {role: as_text(table[found[role]]) if role in found else "" for role in COLUMNS}
    roles = {name: role for role, name in found.items()}
    for name, column in table.items():
        if name not in roles:
            while name in columns or name in found:
                name = f"file_{name}"
            columns[name] = column
        elif roles[name] not in COLUMNS:
            columns[roles[name]] = as_text(column)
    return pd.DataFrame(columns, copy=False)


def _only_pairs(pairs: pd.DataFrame, found: dict[str, str]) -> pd.DataFrame:
    """Without the headers that stand in the middle of joined files, and rows with no text, like totals."""
    names = {role: [found[role], "\ufeff" + found[role]] for role in COLUMNS if role in found}
    headers = pairs[list(names)].isin(names).all(axis="columns")
    textless = _blank(pairs["premise"]) & _blank(pairs["hypothesis"])
    if headers.any():
        warn(f"skipped {_rows_where(headers, 'repeated header')}.")
    if textless.any():
        warn(f"skipped {_rows_where(textless)} with neither premise nor hypothesis.")
    return pairs[~(headers | textless)]


def _blank(texts: pd.Series) -> pd.Series:
    return texts.eq("") | texts.str.isspace()


def _order(given: tuple[str, ...], class_names: Sequence[str]) -> tuple[str, ...]:
    """The order that was given, or else the data set's own, unless its names are like LABEL_0."""
    stored = parse_order(class_names) if class_names and all(map(label_name, class_names)) else ()
    if given and stored and given != stored:
        warn(f"its own label order is {','.join(stored)}, but {','.join(given)} was given and is used.")
    return given or stored


def _labels(texts: pd.Series, order: tuple[str, ...]) -> pd.Series:
    codes, spellings = pd.factorize(texts)
    labels = []
    for code, spelling in enumerate(spellings):
        try:
            labels.append(_label(spelling, order))
        except InputError as error:
            place = f"{texts.index.name} {texts.index[(codes == code).argmax()]}"
            raise InputError(f"{place} has the label {quoted(spelling)}. {error}") from None
    return pd.Series(pd.array(labels, dtype="str").take(codes), index=texts.index)


def _label(spelling: str, order: tuple[str, ...]) -> str | None:
    text = re.sub(r"[\0\u200b\ufeff]", "", normalize("NFKC", spelling)).strip().lower().removesuffix(".")
    if _UNLABELLED.fullmatch(text):
        return None
    if label := label_name(text):
        return label
    number = _INTEGER.fullmatch({"false": "0", "true": "1"}.get(text, text))
    if not number:
        raise InputError(
            f"Use {', '.join(LABELS)}, or - for none. If the labels are in another column, name it with "
            "--columns label=NAME."
        )
    if not order:
        raise InputError(
            "Corpora number their labels differently, so say what 0, 1... stand for, like "
            "--file-labels entailment,neutral,contradiction."
        )
    if int(number[1]) >= len(order):
        raise InputError(
            f"The label order (--file-labels) covers only 0 to {len(order) - 1}: {', '.join(order)}."
        )
    return order[int(number[1])]


def _rows_where(chosen: pd.Series, kind: str = "row") -> str:
    return rows_at(chosen.index[chosen].tolist(), chosen.index.name, kind)
