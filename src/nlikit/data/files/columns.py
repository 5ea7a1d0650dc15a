"""Which columns of a table hold the premise, the hypothesis, the label and the id."""

import re
from collections.abc import Mapping

import pandas as pd

from nlikit.data.files.cells import as_text
from nlikit.data.files.grid import name_key
from nlikit.data.files.notices import listed, quoted
from nlikit.errors import InputError, choose

# Names on one line are rivals. A later line counts only where the table has none from an earlier one.
_USUAL = {
    "premise": ["premise premises prem sentence1 sentencea sent1 s1 context", "text1 text"],
    "hypothesis": ["hypothesis hypotheses hypo hyp sentence2 sentenceb sent2 s2", "text2"],
    "label": ["label labels goldlabel gold entailmentjudgment entailmentlabel", "labeltext relation class"],
    "id": ["id", "pairid", "uid", "guid", "idx", "index"],
    "split": ["split"],
}
_EXAMPLE = "--columns premise=NAME,hypothesis=NAME,label=NAME"


def parse_columns(columns: Mapping[str, str] | str | None) -> dict[str, str]:
    """Column names by role, from a mapping or from text like `premise=text_a,label=y`."""
    if not columns:
        return {}
    if isinstance(columns, str):
        parts = [part.partition("=") for part in re.split(r",(?=[^,=]*=)", columns.strip(" ,"))]
        given = [(role, name.strip()) for role, _, name in parts]
    else:
        given = [(role, str(name)) for role, name in columns.items()]
    if not all(name for _, name in given):
        raise InputError(f"{columns!r} does not name columns. Write it like {_EXAMPLE}.")
    named = {choose("role in --columns", role, _USUAL): name for role, name in given}
    if len(set(named.values())) < len(given):
        raise InputError(f"{columns!r} repeats a role or a column. Write it like {_EXAMPLE}.")
    return named


def expected_names(named: Mapping[str, str]) -> set[str]:
    usual = (
        key for role in ("premise", "hypothesis", "label") for line in _USUAL[role] for key in line.split()
    )
    return {*usual, *map(name_key, named.values())}


def find_columns(table: pd.DataFrame, named: Mapping[str, str], required: list[str]) -> dict[str, str]:
    """The column of each role that the table has."""
    found = {role: _named_column(table, name) for role, name in named.items()}
    for role in _USUAL:
        if role not in found and (name := _usual_column(table, role, taken=list(found.values()))):
            found[role] = name
    if missing := [role for role in required if role not in found]:
        option = ",".join(f"{role}=NAME" for role in missing)
        header = " If that is a row of data, add a header above it." if "premise" in missing else ""
        raise InputError(
            f"there is no {' or '.join(missing)} column among {_names(table)}. "
            f"Say which to use with --columns {option}.{header}"
        )
    return found


def _named_column(table: pd.DataFrame, name: str) -> str:
    matches = [name] if name in table else [other for other in table if name_key(other) == name_key(name)]
    if len(matches) != 1:
        raise InputError(f"--columns names {quoted(name)}, but the columns are {_names(table)}.")
    return matches[0]


def _usual_column(table: pd.DataFrame, role: str, taken: list[str]) -> str | None:
    keys = {name: name_key(re.sub(r" \(\d+\)$", "", name)) for name in table if name not in taken}
    for line in _USUAL[role]:
        if rivals := [name for name, key in keys.items() if key in line.split()]:
            first, *others = rivals
            if role != "id" and any(
                not as_text(table[name]).equals(as_text(table[first])) for name in others
            ):
                raise InputError(
                    f"the columns {' and '.join(map(quoted, rivals))} could each be the {role}. "
                    f"Choose one, like --columns {role}={first}."
                )
            return first
    return None


def _names(table: pd.DataFrame) -> str:
    return listed([quoted(name) for name in table], most=20)
