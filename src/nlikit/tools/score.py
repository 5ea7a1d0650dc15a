"""Scoring predictions that were made elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.evalset import SET_NAMES, EvalSet
from nlikit.data.files.answers import read_answers
from nlikit.data.files.columns import Columns
from nlikit.data.files.notices import readable
from nlikit.data.labels import FileLabels, Order, label_name
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.progress import log
from nlikit.scoring.answers import from_answers, names_answers, plain_name
from nlikit.scoring.scores import Scored
from nlikit.tools.evaluation import PREDICTIONS, Evaluation, predictions_in
from nlikit.tools.inputs import Source, chosen_sets, pairs_from, several

_IDS = ("id", "pairid", "uid", "guid", "exampleid", "idx", "index")


def score(
    predictions: str | Path | Sequence[Any] | np.ndarray | pd.DataFrame,
    sets: str | Sequence[str] | None = None,
    *,
    file: Source = None,
    labels: Order = None,
    resample: bool = False,
    data: str | Path | None = None,
    columns: Columns = None,
    file_labels: FileLabels = None,
    stress: bool = False,
    two_way: bool = False,
    precision: float | None = None,
) -> Evaluation:
    """Score labels, probabilities or logits, from a file, a table or a list, by id or by position."""
    name, answers = _answers(predictions)
    records = (
        pd.DataFrame(answers) if all(isinstance(answer, Mapping) for answer in answers) else pd.DataFrame()
    )

    left_out: dict[str, str] = {}

    def chosen(default: str | Sequence[str], stress: bool = stress) -> list[EvalSet]:
        found, unsuited = chosen_sets(sets, file, data, columns, file_labels, default, stress=stress)
        left_out.update(unsuited)
        return found

    if {"set", "position"} <= set(records):
        scored = _own(records, chosen, bool(several(file)))
    else:
        table, ids = from_answers(answers, labels, "--labels"), _ids(records)
        test_sets = chosen("adversarial" if ids is None else "IS-SD")
        # The user may have predicted the unlabelled rows too.
        if len(several(file)) == 1 and not stress and len(table) > sum(found.total for found in test_sets):
            labelled = (
                pairs_from(several(file)[0], columns, file_labels, labelled=False).label.notna().to_numpy()
            )
            if ids is None and len(table) == len(labelled):
                table, records = table[labelled], records[labelled] if len(records) else records
            elif ids is not None and "id" in test_sets[0].rows and len(table) == len(labelled):
                known = ids.isin(test_sets[0].rows["id"].astype("str"))
                table, ids = table[known], ids[known]
        scored = _by_position(table, test_sets, records) if ids is None else [_by_id(table, ids, test_sets)]
    return Evaluation.of(name, scored, resample, two_way, precision, left_out)


def _answers(predictions: Any) -> tuple[str, list[Any]]:
    if isinstance(predictions, str | Path):
        path = Path(predictions) / PREDICTIONS if Path(predictions).is_dir() else Path(predictions)
        name, answers = readable(path.name), read_answers(path, _is_heading)
    elif isinstance(predictions, pd.DataFrame):
        name, answers = "predictions", predictions.to_dict("records")
    else:  # `Trainer.predict` gives its logits as `predictions`.
        given = getattr(predictions, "predictions", predictions)
        name, answers = "predictions", given.tolist() if hasattr(given, "tolist") else list(given)
    if not answers:
        raise InputError("There are no predictions.")
    return name, answers


def _is_heading(field: str) -> bool:
    is_numbered = plain_name(field) in ("label0", "label1", "label2")
    return (names_answers(field) or plain_name(field) in _IDS) and not label_name(field) and not is_numbered


def _ids(records: pd.DataFrame) -> pd.Index | None:
    """None if the predictions go by position. run_glue's `index` only counts its lines."""
    names = {plain_name(name): name for name in records}
    if not (found := next((name for name in _IDS if name in names), None)):
        return None
    ids = pd.Index(records[names[found]].astype("str").str.strip())
    if found == "index" and ids.tolist() == list(map(str, range(len(ids)))):
        log.info("`index` counts the predictions, so they are matched to the rows by position.")
        return None
    return ids


def _by_position(table: pd.DataFrame, test_sets: list[EvalSet], records: pd.DataFrame) -> list[Scored]:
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
    if set(TEXT) <= set(records):
        lines = _lines_by_text(records, pd.concat([s.rows[TEXT] for s in test_sets]))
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
    if len(test_sets) > 1 or not (counted or ("id" in rows and rows["id"].is_unique)):
        raise InputError(
            "Predictions by id need one test set whose ids are unique, such as --sets IS-SD. "
            "Without their id column they are matched by position."
        )
    ids = pd.Index((pd.RangeIndex(len(rows)) if counted else rows["id"]).astype("str"))
    _require_count(len(given), len(rows), test_sets[0].name)
    if not (missing := ids.difference(given)).empty:
        raise InputError(f"There is no prediction for the id {missing[0]!r} of {test_sets[0].name}.")
    return Scored(test_sets[0], [table.iloc[given.get_indexer(ids)].reset_index(drop=True)])


def _own(
    table: pd.DataFrame, chosen: Callable[[list[str], bool], list[EvalSet]], has_file: bool
) -> list[Scored]:
    if missing := [column for column in ["prediction", *TEXT] if column not in table]:
        raise InputError(f"These are not nlikit's own predictions: they have no {', '.join(missing)}.")
    names = table["set"].unique().tolist()
    if not has_file and not set(names) <= set(SET_NAMES):
        raise InputError(f"The predictions are for {', '.join(names)}. Give that file with --file.")
    stressed = any(name.rpartition(":")[0] in names for name in names)
    return [
        _matched(table, found)
        for found in chosen(names, stressed)
        if found.name in names or not found.derived_from
    ]


def _matched(table: pd.DataFrame, test_set: EvalSet) -> Scored:
    part = table[table["set"] == test_set.name]
    if part.empty:
        raise InputError(
            f"There are no predictions for {test_set.name}, only for {', '.join(table['set'].unique())}."
        )
    rows = test_set.rows.reindex(pd.to_numeric(part["position"], errors="coerce"))
    if not rows.index.is_unique or (rows[TEXT].to_numpy() != part[TEXT].to_numpy()).any():
        raise InputError(f"The predictions for {test_set.name} were made on other rows than this data has.")
    return Scored(replace(test_set, rows=rows), [predictions_in(part)])


def _require_count(given: int, rows: int, names: str) -> None:
    if given != rows:
        raise InputError(f"There are {given} predictions, but {rows} rows in {names}.")
