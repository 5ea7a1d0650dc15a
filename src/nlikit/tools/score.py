"""Scoring predictions that were made elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from logging import INFO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlikit.checking.reading import Reading
from nlikit.data.corpora import DataFolders
from nlikit.data.evalset import KNOWN_SETS, EvalSet
from nlikit.data.files.columns import Columns, find_columns, parse_columns
from nlikit.data.files.nli import Source, pairs_from
from nlikit.data.files.notices import readable
from nlikit.data.files.predictions import UNNAMED, read_predictions
from nlikit.data.files.splits import rows_for
from nlikit.data.labels import FileLabels, Order, label_name
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.messages import collecting_notices, notice
from nlikit.report.next_steps import Command
from nlikit.scoring.entailed import entailed_or_not
from nlikit.scoring.model_outputs import GOLD_NAMES, from_outputs, names_outputs, plain_name
from nlikit.scoring.scores import Scored
from nlikit.tools.inputs import chosen_sets, several
from nlikit.tools.result import PREDICTIONS, Evaluation, predictions_in

_IDS = ("id", "pairid", "uid", "guid", "exampleid", "idx", "index")


def score(
    predictions: str | Path | Sequence[Any] | np.ndarray | pd.DataFrame,
    sets: str | Sequence[str] | None = None,
    *,
    file: Source = None,
    labels: Order = None,
    resample: bool = False,
    data: DataFolders = None,
    columns: Columns = None,
    file_labels: FileLabels = None,
    stress: bool = False,
    two_way: bool = False,
    precision: float | None = None,
) -> Evaluation:
    """Score labels, probabilities or logits, from a file, a table or a list, by id or by position."""
    left_out: dict[str, str] = {}

    def chosen(default: str | Sequence[str], stress: bool = stress) -> list[EvalSet]:
        found, unsuited = chosen_sets(sets, file, data, columns, file_labels, default, stress=stress)
        left_out.update(unsuited)
        return found

    def every_row() -> pd.DataFrame | None:
        is_one_file = len(several(file)) == 1 and not stress
        return pairs_from(several(file)[0], columns, file_labels, labelled=False) if is_one_file else None

    with collecting_notices() as notices:
        name, answers = _answers(predictions)
        records = pd.DataFrame(answers if all(isinstance(answer, Mapping) for answer in answers) else [])
        if {"set", "position"} <= set(records):
            scored = _own(records, chosen, bool(several(file)), two_way)
        else:
            table, ids = from_outputs(answers, labels, "--labels"), _ids(records)
            table = entailed_or_not(table) if two_way else table
            test_sets = chosen("adversarial" if ids is None else "IS-SD")
            every = every_row() if len(table) > sum(found.total for found in test_sets) else None
            if (texts := _texts(records, columns)) is None and ids is None:
                _require_order(records)
            scored = _aligned(table, ids, texts, test_sets, every)
            _refuse_the_gold_labels(records, scored)
    options = {"two_way": two_way, "columns": columns, "file_labels": file_labels}
    command = Command(options=options, files=several(file), data=several(data))
    evaluation = Evaluation.of(name, scored, resample, precision, left_out, command)
    readings = {one.test_set.name: Reading("own") for one in scored}
    return replace(evaluation, notices=notices, readings=readings)


def _aligned(
    table: pd.DataFrame,
    ids: pd.Index | None,
    texts: pd.DataFrame | None,
    test_sets: list[EvalSet],
    every: pd.DataFrame | None,
) -> list[Scored]:
    """The user may have predicted `every` row of the file, with its unlabelled rows and its other splits."""
    if every is not None and len(table) == len(every):
        kept = every.label.notna().to_numpy() & rows_for(every, "test")
        if ids is not None and "id" in every:
            kept = ids.isin(_id_texts(every["id"][kept]))
        elif texts is not None:
            kept = np.isin(range(len(texts)), _lines_by_text(texts, every)[kept])
        table, ids, texts = (part if part is None else part[kept] for part in (table, ids, texts))
    return _by_position(table, test_sets, texts) if ids is None else [_by_id(table, ids, test_sets)]


def _answers(predictions: Any) -> tuple[str, list[Any]]:
    if isinstance(predictions, str | Path):
        path = Path(predictions) / PREDICTIONS if Path(predictions).is_dir() else Path(predictions)
        name, answers = readable(path.name), read_predictions(path, _is_heading)
    elif isinstance(predictions, pd.DataFrame):
        name, answers = "predictions", predictions.to_dict("records")
    else:  # `Trainer.predict` gives its logits as `predictions`.
        given = getattr(predictions, "predictions", predictions)
        given = given[0] if given is not predictions and isinstance(given, tuple) else given
        name, answers = "predictions", given.tolist() if hasattr(given, "tolist") else list(given)
    if not answers:
        raise InputError("There are no predictions.")
    return name, answers


def _is_heading(field: str) -> bool:
    is_numbered = plain_name(field).removeprefix("label").isdigit()
    return (names_outputs(field) or plain_name(field) in _IDS) and not label_name(field) and not is_numbered


def _ids(records: pd.DataFrame) -> pd.Index | None:
    """None if the predictions go by position. run_glue's `index` only counts its lines."""
    names = {plain_name(name): name for name in records}
    if not (found := next((name for name in _IDS if name in names), None)):
        return None
    ids = _id_texts(records[names[found]])
    if found == "index" and ids.tolist() == list(map(str, range(len(ids)))):
        notice("`index` counts the predictions, so they are matched to the rows by position.", INFO)
        return None
    return ids


def _id_texts(ids: pd.Series) -> pd.Index:
    """A spreadsheet, or a column with a gap, makes `1.0` of `1`."""
    return pd.Index(ids.astype("str").str.strip().str.replace(r"^(\d+)[.,]0+$", r"\1", regex=True))


def _texts(records: pd.DataFrame, columns: Columns) -> pd.DataFrame | None:
    """The pairs that stand beside the predictions, if any do."""
    others = records[[name for name in records if isinstance(name, str) and not names_outputs(name)]]
    named = {role: name for role, name in parse_columns(columns).items() if role in TEXT and name in others}
    found = find_columns(others, named, required=[])
    if not set(TEXT) <= found.keys():
        return None
    return pairs_from(others[[found[side] for side in TEXT]].set_axis(TEXT, axis=1), labelled=False)


def _require_order(records: pd.DataFrame) -> None:
    for name in {UNNAMED, "Unnamed: 0"} & set(records):
        if not pd.to_numeric(records[name], errors="coerce").is_monotonic_increasing:
            raise InputError(
                "The predictions' unnamed first column is out of order, so their position may not be that of "
                "their rows. Call it `index` if it numbers the rows from 0, or drop it to match by position."
            )


def _refuse_the_gold_labels(records: pd.DataFrame, scored: list[Scored]) -> None:
    """A copy of the test file whose predictions stand in a column of an unknown name would score 100."""
    names = set(map(plain_name, records))
    answering = {plain_name(name) for name in records if names_outputs(name)} - {
        "score",
        "probability",
        "prob",
    }
    plain = names <= {*GOLD_NAMES, *_IDS, *TEXT} or names == {"label", "score"}
    if answering and answering <= set(GOLD_NAMES) and not plain and all(part.right.all() for part in scored):
        raise InputError(
            f"The column {answering.pop()} holds the gold labels. Among {', '.join(map(str, records))}, "
            "call the model's answers `prediction`, or its probability of entailment `p_entailment`."
        )


def _by_position(table: pd.DataFrame, test_sets: list[EvalSet], texts: pd.DataFrame | None) -> list[Scored]:
    # A set that nlikit put together from parts has an order of its own, too.
    if unseen := [s.name for s in test_sets if s.origin == "rebuilt" or s.rows.source.nunique() > 1]:
        raise InputError(
            f"Bare labels cannot be matched to {', '.join(unseen)}: nlikit rebuilt or assembled those "
            "rows, so they are not the rows that you predicted. Give the file that you predicted on with "
            "--file, or get the authors' with `nlikit data get robust_nli`."
        )
    sizes = [len(test_set.rows) for test_set in test_sets]
    _require_count(len(table), sum(sizes), ", ".join(test_set.name for test_set in test_sets))
    lines = np.arange(len(table))
    if all("file_row" in s.rows for s in test_sets):  # One file's sets may be interleaved.
        places = pd.concat([s.rows.file_row for s in test_sets], ignore_index=True)
        lines = places.argsort().argsort().to_numpy() if places.is_unique else lines
    if texts is not None:
        lines = _lines_by_text(texts, pd.concat([s.rows[TEXT] for s in test_sets]))
    parts = np.split(lines, np.cumsum(sizes)[:-1])
    return [
        Scored(s, [table.iloc[part].reset_index(drop=True)]) for s, part in zip(test_sets, parts, strict=True)
    ]


def _lines_by_text(records: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    def keys(table: pd.DataFrame) -> pd.MultiIndex:
        texts = table[TEXT].astype("str").apply(lambda column: column.str.strip())
        return pd.MultiIndex.from_frame(texts.assign(copy=texts.groupby(TEXT).cumcount()))

    lines = keys(records).get_indexer(keys(rows))
    if (lines < 0).any():
        raise InputError(
            f"The predictions were made on other pairs: none has the texts of row {lines.argmin() + 1}."
        )
    return lines


def _by_id(table: pd.DataFrame, given: pd.Index, test_sets: list[EvalSet]) -> Scored:
    rows = test_sets[0].rows
    counted = "id" not in rows and set(given) == set(map(str, range(len(rows))))
    if len(test_sets) > 1 or not (counted or ("id" in rows and _id_texts(rows["id"]).is_unique)):
        raise InputError(
            "Predictions by id need one test set whose ids are unique, such as --sets IS-SD. "
            "Without their id column they are matched by position."
        )
    ids = _id_texts(pd.Series(range(len(rows))) if counted else rows["id"])
    _require_count(len(given), len(rows), test_sets[0].name)
    if not (missing := ids.difference(given)).empty:
        raise InputError(f"There is no prediction for the id {missing[0]!r} of {test_sets[0].name}.")
    return Scored(test_sets[0], [table.iloc[given.get_indexer(ids)].reset_index(drop=True)])


def _own(
    table: pd.DataFrame, chosen: Callable[[list[str], bool], list[EvalSet]], has_file: bool, two_way: bool
) -> list[Scored]:
    if missing := [column for column in ["prediction", *TEXT] if column not in table]:
        raise InputError(f"These are not nlikit's own predictions: they have no {', '.join(missing)}.")
    names = table["set"].unique().tolist()
    if not has_file and not set(names) <= set(KNOWN_SETS):
        raise InputError(f"The predictions are for {', '.join(names)}. Give that file with --file.")
    stressed = any(name.rpartition(":")[0] in names for name in names)
    return [
        _matched(table, found, two_way)
        for found in chosen(names, stressed)
        if found.name in names or not found.derived_from
    ]


def _matched(table: pd.DataFrame, test_set: EvalSet, two_way: bool) -> Scored:
    part = table[table["set"] == test_set.name]
    if part.empty:
        raise InputError(
            f"There are no predictions for {test_set.name}, only for {', '.join(table['set'].unique())}."
        )
    rows = test_set.rows.reindex(pd.to_numeric(part["position"], errors="coerce"))
    if not rows.index.is_unique or (rows[TEXT].to_numpy() != part[TEXT].to_numpy()).any():
        raise InputError(f"The predictions for {test_set.name} were made on other rows than this data has.")
    answers = predictions_in(part)
    return Scored(replace(test_set, rows=rows), [entailed_or_not(answers) if two_way else answers])


def _require_count(given: int, rows: int, names: str) -> None:
    if given != rows:
        raise InputError(f"There are {given} predictions, but {rows} rows in {names}.")
