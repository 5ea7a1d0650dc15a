"""Which columns of a table hold the premise, the hypothesis, the label and the id."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import islice

import pandas as pd

from nlikit.data.answers import MODE, QUESTION, Mode
from nlikit.data.files.answer_columns import (
    ANSWERS,
    DOCUMENTS,
    EVIDENCE,
    PASSAGES,
    QUESTIONS,
    SOURCES,
    answer_column,
    called,
    column_key,
    could_be_answers,
    documents_column,
)
from nlikit.data.files.cells import filled_cells, first_reference
from nlikit.data.files.messages import is_message
from nlikit.data.files.notices import check, listed, note, quoted
from nlikit.data.files.printed import unprinted
from nlikit.data.files.sheets import as_text, name_key
from nlikit.data.pairs import COLUMNS, TEXT
from nlikit.errors import InputError, choose

Columns = Mapping[str, str] | str | None

_CLAIM = "claim claims claimtext statement"
_SOURCE = f"{SOURCES} reference"
# Names on one line are rivals. A later line counts only where the table has none from an earlier one.
_USUAL = {
    "premise": [
        "premise premises prem sentence1 sentencea sent1 s1 context",
        "text1 text",
        EVIDENCE,
        PASSAGES,
    ],
    "hypothesis": [
        "hypothesis hypotheses hypo hyp sentence2 sentenceb sent2 s2",
        "text2",
        _CLAIM,
    ],
    "label": [
        "label labels goldlabel gold entailmentjudgment entailmentlabel",
        "labeltext relation class",
        "verdict claimlabel majoritylabel",
    ],
    "id": ["id", "pairid", "uid", "guid", "idx", "index", "traceid"],
    "split": ["split"],
}
ROLES = tuple(_USUAL)
_SAMPLE = 20
_HYPOTHESES = " ".join(_USUAL["hypothesis"])
_PREMISES = " ".join([*_USUAL["premise"], SOURCES])
# To name one of these roles is to say that the file holds answers.
_ROLES_OF_ANSWERS = {"answer": "hypothesis", "documents": "premise", QUESTION: QUESTION}
_EXAMPLE = "--columns premise=NAME,hypothesis=NAME,label=NAME"


def parse_columns(columns: Columns) -> dict[str, str]:
    """Column names by role, from a mapping or from text like `premise=text_a,label=y`.

    `documents` is another name for the role `premise`, and `answer` for `hypothesis`.
    """
    given = _given_roles(columns)
    named = {_ROLES_OF_ANSWERS.get(role, role): name for role, name in given}
    if len(set(named.values())) < len(given):
        raise InputError(f"{columns!r} repeats a role or a column. Write it like {_EXAMPLE}.")
    return named


def names_answers(columns: Columns) -> bool:
    """Whether `columns` names a role that only a file of answers has."""
    return any(role in _ROLES_OF_ANSWERS for role, _ in _given_roles(columns))


def _given_roles(columns: Columns) -> list[tuple[str, str]]:
    if not columns:
        return []
    if isinstance(columns, str):
        parts = [part.partition("=") for part in re.split(r",(?=[^,=]*=)", columns.strip(" ,"))]
        given = [(role, name.strip()) for role, _, name in parts]
    else:
        given = [(role, str(name)) for role, name in columns.items()]
    if not all(name for _, name in given):
        raise InputError(f"{columns!r} does not name columns. Write it like {_EXAMPLE}.")
    return [(choose("role in --columns", role, [*_USUAL, *_ROLES_OF_ANSWERS]), name) for role, name in given]


def expected_names(named: Mapping[str, str]) -> set[str]:
    """The keys of the names by which a header is known: the usual ones, and those that are `named`."""
    usual = " ".join([*_USUAL["label"], _PREMISES, _HYPOTHESES, ANSWERS, "reference question query input"])
    return {*usual.split(), *map(name_key, named.values()), *map(column_key, named.values())}


def unnested(table: pd.DataFrame, named: Mapping[str, str]) -> pd.DataFrame:
    """With columns like `example.premise` in place of objects, unless all that is needed lies outside.

    `named` has the columns that the user chose, by role. A record of documents and a chat message stay whole.
    """
    if table.columns.has_duplicates:
        raise InputError(
            f"two columns are called {table.columns[table.columns.duplicated()][0]!r}. Drop one."
        )
    if _suffices([name for name in table if not _is_nested(table, name, named)], named):
        return table
    while (name := next((name for name in table if _is_nested(table, name, named)), None)) is not None:
        objects = [value if isinstance(value, dict) else {} for value in map(unprinted, table[name])]
        check("columns", len(table.columns) + len(set().union(*objects)))
        inner = pd.DataFrame(objects, table.index, dtype="object").add_prefix(f"{name}.")
        table = table.drop(columns=name).assign(
            **{key: column.infer_objects() for key, column in inner.items()}
        )
    return table


def _suffices(columns: list[str], named: Mapping[str, str]) -> bool:
    has_named = {*map(name_key, named.values())} <= {*map(name_key, columns)}
    has_hypothesis = "hypothesis" in named or called(columns, _HYPOTHESES) or could_be_answers(columns)
    has_premise = "premise" in named or called(columns, " ".join(_USUAL["premise"]))
    return bool(has_named and has_hypothesis and has_premise)


def _is_nested(table: pd.DataFrame, name: str, named: Mapping[str, str]) -> bool:
    """Whether the column holds objects whose fields are columns in their own right."""
    objects = _objects_in(table[name])
    if not objects or name_key(name) in map(name_key, named.values()):
        return False
    if any(column.startswith(f"{name}.") for column in named.values()):
        return True
    fields = [str(field) for value in objects for field in value]
    if called([name], _PREMISES):
        is_beside_answers = could_be_answers(list(table)) and not called(table, _HYPOTHESES)
        return not is_beside_answers and bool(called(fields, f"{_PREMISES} {_HYPOTHESES} {ANSWERS}"))
    if called([name], f"{ANSWERS} {QUESTIONS}"):
        holds_a_role = called(fields, " ".join([*DOCUMENTS[:-1], "sources", _HYPOTHESES]))
        holds_objects = any(isinstance(field, dict) for field in objects[0].values())
        is_text = table[name].dtype == "str" and called([name], ANSWERS)
        return bool(holds_a_role) or (holds_objects and not is_text and not is_message(objects[0]))
    return True


def _objects_in(column: pd.Series) -> list[dict]:
    """Some of its dicts. A CSV file holds them printed."""
    if column.dtype == "object":
        return list(islice((value for value in column if isinstance(value, dict)), _SAMPLE))
    if column.dtype != "str" or called([str(column.name)], _PREMISES):  # JSON text may be the premise.
        return []
    cells = filled_cells(column[:_SAMPLE])
    return cells if all(isinstance(cell, dict) for cell in cells) else []


def find_columns(
    table: pd.DataFrame,
    named: Mapping[str, str],
    required: list[str],
    roles: Collection[str] = ROLES,
    of_answers: bool = False,
) -> dict[str, str]:
    """The column of each role that the table has.

    Args:
        table: It has been `unnested`.
        named: The columns that the user chose, by role.
        required: The roles whose absence is an error.
        roles: The roles to look for.
        of_answers: Whether the user said that the table holds answers.
    """
    columns = {role: _named_column(table, name) for role, name in named.items()}
    if of_answers or _holds_answers(table, columns):
        try:
            columns = _with_answer_columns(table, columns)
        except InputError:
            if required:
                raise
        roles = [role for role in roles if role not in TEXT]
        is_flat = not any("." in columns.get(role, "") for role in TEXT)
        columns |= _usual_columns(table, columns, roles, name_key)
        columns |= {} if is_flat else _usual_columns(table, columns, {"label"} & {*roles}, column_key)
        spelt = {"premise": "documents", "hypothesis": "answer"}
    else:
        columns, spelt = _with_pair_columns(table, columns, roles), {}
    if missing := [spelt.get(role, role) for role in required if role not in columns]:
        option = ",".join(f"{role}=NAME" for role in missing)
        header = " If that is a row of data, add a header above it." if "premise" in missing else ""
        raise InputError(
            f"there is no {' or '.join(missing)} column among {_names(table)}. "
            f"Say which to use with --columns {option}.{header}"
        )
    return columns


def _holds_answers(table: pd.DataFrame, columns: Mapping[str, str]) -> bool:
    free = [name for name in table if name not in columns.values()]
    if "hypothesis" not in columns:
        return not called(free, _HYPOTHESES) and bool(could_be_answers(list(table)))
    hypothesis = [columns["hypothesis"]]
    is_beside_passages = called(free, PASSAGES) and not called(hypothesis, _HYPOTHESES)
    return bool(called(hypothesis, ANSWERS) or is_beside_passages)


def _with_answer_columns(table: pd.DataFrame, named: Mapping[str, str]) -> dict[str, str]:
    free = [name for name in table if name not in named.values()]
    answer = (
        named.get("hypothesis") or next(iter(called(free, _HYPOTHESES)), None) or answer_column(table, free)
    )
    documents = named.get("premise") or documents_column(table, free)
    texts = {"premise": documents, "hypothesis": answer}
    return {**named, **{role: name for role, name in texts.items() if name}}


def _with_pair_columns(table: pd.DataFrame, named: dict[str, str], roles: Collection[str]) -> dict[str, str]:
    outside = named | _usual_columns(table, named, roles, name_key)
    if all(role in outside and "." not in outside[role] for role in TEXT):
        return outside
    others = named | {role: name for role, name in outside.items() if role not in TEXT}
    inner = _usual_columns(table, others, [role for role in COLUMNS if role in roles], column_key)
    if taken := [f"the {role} from {quoted(name)}" for role, name in inner.items() if "." in name]:
        note(f"read {listed(taken)}.")
    return outside | inner


def mode_of(table: pd.DataFrame, columns: Mapping[str, str]) -> Mode:
    """Answers are read claim by claim. Unless `table` says so, the names of its `columns` tell them."""
    if MODE in table:
        return "claims" if as_text(table[MODE]).eq("claims").any() else "claims if long"
    premise, hypothesis = ([columns[role]] for role in TEXT)
    names_documents = called(
        premise, f"{PASSAGES} source sources article reference context doc document spans"
    )
    is_answer = called(hypothesis, f"{ANSWERS} result")
    return (
        "claims"
        if is_answer or (names_documents and not called(hypothesis, _HYPOTHESES))
        else "claims if long"
    )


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
        sources = [
            name
            for name in called(keys, "source sources reference")
            if first_reference(table[name], needs_prose=True)
        ]
        keys = {name: key for name, key in keys.items() if name not in sources}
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


def _names(table: pd.DataFrame) -> str:
    return listed([quoted(name) for name in table], most=20)
