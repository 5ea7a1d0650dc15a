"""Scoring predictions that were made elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nlikit.data.evalset import SET_NAMES, EvalSet
from nlikit.data.files import read_lines, read_table
from nlikit.data.labels import Order
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.scoring.predictions import from_labels
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.tools.evaluation import PREDICTIONS, Evaluation, predictions_in
from nlikit.tools.inputs import Columns, Source, chosen_sets, pairs_from


def score(
    predictions: str | Path | Sequence[str] | pd.DataFrame,
    sets: str | Sequence[str] | None = None,
    *,
    file: Source = None,
    labels: Order = None,
    resample: bool = False,
    data: str | Path | None = None,
    columns: Columns = None,
    file_labels: Order = None,
) -> Evaluation:
    """Score a list of labels, or a file: one label a line, HANS's `pairID,gold_label`, or nlikit's own."""

    def chosen(default: str | Sequence[str]) -> list[EvalSet]:
        return chosen_sets(sets, file, data, columns, file_labels, default)

    def by_position(answers: Sequence[str]) -> list[Scored]:
        test_sets, table = chosen("adversarial"), from_labels(answers, labels)
        if file is not None and len(table) > sum(test_set.total for test_set in test_sets):
            # The user may have predicted the unlabelled rows too.
            labelled = pairs_from(file, columns, file_labels, labelled=False).label.notna().to_numpy()
            table = table[labelled] if len(table) == len(labelled) else table
        return _by_position(table, test_sets)

    def own(table: pd.DataFrame) -> list[Scored]:
        if missing := [column for column in ["set", "position", "prediction", *TEXT] if column not in table]:
            raise InputError(f"These are not nlikit's own predictions: they have no {', '.join(missing)}.")
        names = table["set"].unique().tolist()
        if file is None and not set(names) <= set(SET_NAMES):
            raise InputError(f"The predictions are for {', '.join(names)}. Give that file with --file.")
        return [_matched(table, test_set) for test_set in chosen(names)]

    if not isinstance(predictions, str | Path):
        scored = own(predictions) if isinstance(predictions, pd.DataFrame) else by_position(list(predictions))
        return Evaluation("predictions", Scorecard(scored), resample)
    path = Path(predictions) / PREDICTIONS if Path(predictions).is_dir() else Path(predictions)
    lines = [line.strip() for line in read_lines(path)]
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise InputError(f"{path} holds no predictions.")
    if lines[0].startswith("{"):
        scored = own(read_table(path))
    elif len(_fields(lines[0])) == 2:
        scored = [_by_id(lines, chosen("IS-SD"), labels)]
    else:
        headed = lines[0].lower() in ("label", "prediction", "gold_label")
        scored = by_position(lines[headed:])
    return Evaluation(path.name, Scorecard(scored), resample)


def _by_position(table: pd.DataFrame, test_sets: list[EvalSet]) -> list[Scored]:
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
    if all("file_row" in test_set.rows for test_set in test_sets):  # One file's sets may be interleaved.
        lines = np.concatenate([test_set.rows.file_row for test_set in test_sets]).argsort().argsort()
    parts = np.split(lines, np.cumsum(sizes)[:-1])
    return [
        Scored(s, [table.iloc[part].reset_index(drop=True)]) for s, part in zip(test_sets, parts, strict=True)
    ]


def _by_id(lines: list[str], test_sets: list[EvalSet], order: Order) -> Scored:
    rows = test_sets[0].rows
    if len(test_sets) > 1 or "id" not in rows or not rows["id"].is_unique:
        raise InputError("Predictions by id need one test set whose ids are unique, such as --sets IS-SD.")
    ids = pd.Index(rows["id"].astype("str"))
    fields = [_fields(line) for line in lines if line]
    if ragged := [number for number, row in enumerate(fields, 1) if len(row) != 2]:
        raise InputError(f"Line {ragged[0]} of the predictions is not an id and a label.")
    headed = fields[0][0].lower() in ("pairid", "id", "idx", "index", "uid")
    given, labels = zip(*fields[headed:], strict=True) if fields[headed:] else ((), ())
    _require_count(len(given), len(rows), test_sets[0].name)
    if not (missing := ids.difference(given)).empty:
        raise InputError(f"There is no prediction for the id {missing[0]!r} of {test_sets[0].name}.")
    table = from_labels(labels, order).iloc[pd.Index(given).get_indexer(ids)]
    return Scored(test_sets[0], [table.reset_index(drop=True)])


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


def _fields(line: str) -> list[str]:
    return [field.strip(' "') for field in line.replace("\t", ",").replace(";", ",").split(",")]
