"""Which columns of a table hold the premise, the hypothesis, the label and the id."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping

import pandas as pd

from nlikit.data.answers import MODE, Mode
from nlikit.data.files.notices import check, listed, note, quoted
from nlikit.data.files.sheets import as_text, name_key
from nlikit.data.pairs import COLUMNS, TEXT
from nlikit.errors import InputError, choose

Columns = Mapping[str, str] | str | None

_CLAIM = "claim claims claimtext statement"
_EVIDENCE = "evidence evidences evidencetext evidencesentences goldevidence doc document"
# As the tools for retrieval-augmented generation call an answer and its documents.
_ANSWER = "answer response actualoutput generatedanswer predictedanswer generation completion summary"
_PASSAGES = (
    "contexts retrievedcontexts retrievalcontext retrievedcontext retrieveddocuments sourcedocuments "
    "documents docs passages chunks"
)
_SOURCE = "source sources article text reference"
# Names on one line are rivals. A later line counts only where the table has none from an earlier one.
_USUAL = {
    "premise": [
        "premise premises prem sentence1 sentencea sent1 s1 context",
        "text1 text",
        _EVIDENCE,
        _PASSAGES,
    ],
    "hypothesis": [
        "hypothesis hypotheses hypo hyp sentence2 sentenceb sent2 s2",
        "text2",
        _CLAIM,
        _ANSWER,
        "output",
    ],
    "label": [
        "label labels goldlabel gold entailmentjudgment entailmentlabel",
        "labeltext relation class",
        "verdict claimlabel majoritylabel",
    ],
    "id": ["id", "pairid", "uid", "guid", "idx", "index"],
    "split": ["split"],
}
ROLES = tuple(_USUAL)
_EXAMPLE = "--columns premise=NAME,hypothesis=NAME,label=NAME"


def parse_columns(columns: Columns) -> dict[str, str]:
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
    usual = (key for role in COLUMNS for line in _USUAL[role] for key in line.split())
    return {*usual, *_SOURCE.split(), *map(name_key, named.values()), *map(_inner_key, named.values())}


def unnested(table: pd.DataFrame, named: Mapping[str, str]) -> pd.DataFrame:
    """With columns like `example.premise` in place of objects, unless all that is needed lies outside."""
    if table.columns.has_duplicates:
        raise InputError(
            f"two columns are called {table.columns[table.columns.duplicated()][0]!r}. Drop one."
        )
    outside = {name_key(name) for name, column in table.items() if not _holds_objects(column)}
    if all(name_key(name) in outside for name in named.values()) and all(
        role in named or outside.intersection(" ".join(_USUAL[role]).split()) for role in TEXT
    ):
        return table
    while (name := next((name for name in table if _holds_objects(table[name])), None)) is not None:
        objects = [value if isinstance(value, dict) else {} for value in table[name]]
        check("columns", len(table.columns) + len(set().union(*objects)))
        inner = pd.DataFrame(objects, table.index, dtype="object").add_prefix(f"{name}.")
        table = table.drop(columns=name).assign(
            **{key: column.infer_objects() for key, column in inner.items()}
        )
    return table


def find_columns(
    table: pd.DataFrame, named: Mapping[str, str], required: list[str], roles: Collection[str] = ROLES
) -> dict[str, str]:
    """The column of each of the `roles` that the table has."""
    found = {role: _named_column(table, name) for role, name in named.items()}
    outside = found | _usual_columns(table, found, roles, name_key)
    if all(role in outside and "." not in outside[role] for role in TEXT):
        found = outside
    else:
        found |= {role: name for role, name in outside.items() if role not in TEXT}
        inner = _usual_columns(table, found, [role for role in COLUMNS if role in roles], _inner_key)
        found = outside | inner
        if taken := [f"the {role} from {quoted(name)}" for role, name in inner.items() if "." in name]:
            note(f"read {listed(taken)}.")
    if missing := [role for role in required if role not in found]:
        option = ",".join(f"{role}=NAME" for role in missing)
        header = " If that is a row of data, add a header above it." if "premise" in missing else ""
        raise InputError(
            f"there is no {' or '.join(missing)} column among {_names(table)}. "
            f"Say which to use with --columns {option}.{header}"
        )
    return found


def mode_of(table: pd.DataFrame, columns: Mapping[str, str]) -> Mode:
    """Answers are read claim by claim. Unless `table` says so, the names of its `columns` tell them."""
    if MODE in table:
        return "claims" if as_text(table[MODE]).eq("claims").any() else "claims if long"
    premise, hypothesis = (_inner_key(columns[role]) for role in TEXT)
    names_documents = premise in f"{_PASSAGES} {_SOURCE} context doc document".split() and premise != "text"
    names_a_hypothesis = hypothesis in " ".join(_USUAL["hypothesis"][:3]).split()
    is_answer = _names_an_answer(hypothesis) or hypothesis == "result"
    return "claims" if is_answer or (names_documents and not names_a_hypothesis) else "claims if long"


def _names_an_answer(column: str) -> bool:
    return _inner_key(column) in [*_ANSWER.split(), "output"]


def _named_column(table: pd.DataFrame, name: str) -> str:
    matches = [name] if name in table else [other for other in table if name_key(other) == name_key(name)]
    if len(matches) != 1:
        raise InputError(f"--columns names {quoted(name)}, but the columns are {_names(table)}.")
    return matches[0]


def _usual_columns(
    table: pd.DataFrame, found: Mapping[str, str], roles: Iterable[str], key: Callable[[str], str]
) -> dict[str, str]:
    """The columns with usual names, for those `roles` that are not `found` yet."""
    keys = {name: key(re.sub(r" \(\d+\)$", "", name)) for name in table if name not in found.values()}
    usual = {role: _USUAL[role] for role in roles if role not in found}
    hypothesis = _first_of(table, keys, "hypothesis", usual.get("hypothesis", []))
    if "premise" in usual and hypothesis and keys[hypothesis] in _CLAIM.split():
        # Beside a claim, `context` and `text` are no likelier to be the premise than `evidence` is.
        usual["premise"] = ["premise", " ".join(usual["premise"]), _SOURCE]
    if "premise" in usual and hypothesis and _names_an_answer(hypothesis):
        usual["premise"] = ["premise", _PASSAGES, f"context {_EVIDENCE}", _SOURCE]
    return {role: name for role, lines in usual.items() if (name := _first_of(table, keys, role, lines))}


def _first_of(table: pd.DataFrame, keys: Mapping[str, str], role: str, lines: list[str]) -> str | None:
    for line in lines:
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


def _inner_key(name: str) -> str:
    return name_key(name.rpartition(".")[2])


def _holds_objects(column: pd.Series) -> bool:
    return column.dtype == "object" and any(isinstance(value, dict) for value in column)


def _names(table: pd.DataFrame) -> str:
    return listed([quoted(name) for name in table], most=20)
