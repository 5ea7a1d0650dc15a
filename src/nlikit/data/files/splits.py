"""Which rows or sheets of a file serve for training, for choosing and for testing."""

import re
from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from nlikit.data.files.notices import listed, quoted, warn
from nlikit.data.files.sheets import as_text, name_key
from nlikit.errors import InputError

Split = Literal["train", "dev", "test"]

_COLUMNS = ("split", "set", "subset", "partition", "fold", "datasplit", "dataset", "semevalset", "usage")
_NAMES = {
    "train": "train|training|trn",
    "dev": "dev|development|val|valid|validation|eval|evaluation|trial",
    "test": "test|testing|tst|hold[ _-]?out|held[ _-]?out",
}
# None stands for the names that are no usual split's.
_SUITED: dict[Split, list[str | None]] = {
    "train": ["train", None],
    "dev": ["dev", None],
    "test": ["test", "dev", None],
}


def split_of(name: str) -> str | None:
    """`dev` for `Validation` and for `dev_matched`."""
    spelt = name.strip().lower()
    return next(
        (split for split in _NAMES if re.fullmatch(rf"({_NAMES[split]})([ _.-]\w+|\d+)*", spelt)), None
    )


def suited(names: Collection[str], split: Split) -> list[str]:
    """Those of a file's splits or sheets that serve as `split`. All do, if they are not several splits."""
    splits = {name: split_of(name) for name in names}
    if len(set(splits.values())) < 2:
        return list(names)
    for wanted in _SUITED[split]:
        if chosen := [name for name in names if splits[name] == wanted]:
            return chosen
    raise InputError(f"it has the splits {listed(list(map(quoted, names)))}, and no {split} split.")


def split_column(pairs: pd.DataFrame) -> pd.Series | None:
    if "derived_from" in pairs:  # `nlikit data stress` names its sets in `split`.
        return None
    columns = (as_text(pairs[name]) for name in pairs if name_key(name) in _COLUMNS)
    return next((one for one in columns if len(set(map(split_of, one.unique()))) > 1), None)


def rows_for(pairs: pd.DataFrame, split: Split) -> np.ndarray:
    """Whether each row serves as `split`. A test split without labels gives way to a dev split with them."""
    if (column := split_column(pairs)) is None:
        return np.ones(len(pairs), dtype=bool)
    names, labelled = column.unique().tolist(), set(column[pairs.label.notna()])
    if split == "test" and "dev" in map(split_of, labelled):
        names = [name for name in names if name in labelled or split_of(name) != "test"]
    return column.isin(suited(names, split)).to_numpy()


def only_split(pairs: pd.DataFrame, split: Split) -> pd.DataFrame:
    if (column := split_column(pairs)) is None:
        return pairs
    chosen = rows_for(pairs, split)
    taken, left = (listed(list(map(quoted, column[rows].unique()))) for rows in (chosen, ~chosen))
    warn(f"took the {chosen.sum():,} rows whose {column.name} is {taken} as {split} pairs, and not {left}.")
    return pairs[chosen]
