"""From a publisher's table to a table of pairs."""

import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from nlikit.data.download.route import File, Part, Route
from nlikit.data.labels import label_name
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError

# What publishers call each column, in order of preference.
_ALIASES = {
    "id": ("pairid", "pair_id", "uid", "id", "idx", "index"),
    "premise": ("premise", "sentence1", "sentence_a", "context", "prem", "text"),
    "hypothesis": ("hypothesis", "sentence2", "sentence_b", "hypo"),
    "label": ("gold_label", "label", "entailment_label", "entailed"),
}
_NO_GOLD_LABEL = ("-", "-1")


def read_route(route: Route, locate: Callable[[File], Path], keep: Sequence[str]) -> pd.DataFrame:
    """The route's rows, with a missing label where there is no gold one."""
    tables = [_read_part(part, locate(part.file)) for part in route.parts]
    return with_ids(route.finish(pd.concat(tables, ignore_index=True))).filter(["id", *COLUMNS, *keep])


def with_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` numbered from 0, and with those numbers as ids if it has none."""
    rows = rows.reset_index(drop=True)
    return rows.assign(id=rows.get("id", rows.index).astype("str"))


def checked(rows: pd.DataFrame, order: Sequence[str] = ()) -> pd.DataFrame:
    """`rows` with each label under its usual name, or missing if it is marked as having no gold label."""
    for column in COLUMNS:
        absent = rows[column].isna() if column in rows else pd.Series([True])
        if absent.any():
            raise InputError(f"row {absent.argmax() + 1} has no {column}")
    numbered = dict(enumerate(order))
    names = {value: numbered.get(value) or label_name(value) for value in rows["label"].unique().tolist()}
    for value, name in names.items():
        if not name and str(value) not in _NO_GOLD_LABEL:
            raise InputError(f"row {rows['label'].eq(value).argmax() + 1} has the unknown label {value!r}")
    return rows.assign(label=rows["label"].map(names).astype("str"))


def labelled(rows: pd.DataFrame) -> pd.DataFrame:
    if rows["label"].isna().all():
        raise InputError("no row has a gold label")
    return rows.dropna(subset="label", ignore_index=True)


def _read_part(part: Part, path: Path) -> pd.DataFrame:
    table = _parse(part, path).rename(columns=lambda name: re.sub(r"\W", "_", name.strip().lower()))
    aliases = _ALIASES | ({"label": (part.label,)} if part.label else {})
    found = {
        column: next((name for name in names if name in table), None) for column, names in aliases.items()
    }
    columns = {column: table[name] for column, name in found.items() if name}
    return checked(table.assign(**columns, **part.tags), part.order)


def _parse(part: Part, path: Path) -> pd.DataFrame:
    if not part.member:
        with path.open("rb") as file:
            return part.parse(file)
    with zipfile.ZipFile(path) as archive:
        members = [name for name in archive.namelist() if f"/{name}".endswith(f"/{part.member}")]
        if not members:
            raise InputError(f"the archive has no {part.member}")
        with archive.open(min(members, key=len)) as member:
            return part.parse(member)
