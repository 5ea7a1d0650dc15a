"""Running a model over test sets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from nlikit.data.corpora import DataFolders
from nlikit.data.evalset import EvalSet
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source
from nlikit.data.files.notices import readable
from nlikit.data.labels import FileLabels, Order
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.messages import collecting_notices
from nlikit.models.checkpoint import hub_commit
from nlikit.models.classifier import Classifier, MeanModel, Model
from nlikit.models.function import BATCH, FunctionModel
from nlikit.models.windows import THRESHOLD, Windowed
from nlikit.plugins import imported, is_plugin
from nlikit.report.card import Command
from nlikit.scoring.entailed import entailed_or_not
from nlikit.scoring.model_outputs import without_strays
from nlikit.scoring.predictions import check_threshold, with_threshold
from nlikit.scoring.scores import Scored
from nlikit.tools.inputs import check_limit, chosen_sets, several
from nlikit.tools.predict import load_checkpoint
from nlikit.tools.result import Evaluation, check_precision


def evaluate(
    model: str | Path | Callable | Sequence[str | Path | Callable],
    sets: str | Sequence[str] | None = None,
    *,
    file: Source | Sequence[Source] = None,
    limit: int | None = None,
    labels: Order = None,
    resample: bool = False,
    data: DataFolders = None,
    columns: Columns = None,
    file_labels: FileLabels = None,
    stress: bool = False,
    windows: bool = False,
    prompt: str | Path | None = None,
    two_way: bool = False,
    precision: float | None = None,
    threshold: float | None = None,
    batch: int = BATCH,
    cache: str | None = None,
    fast: bool = False,
) -> Evaluation:
    """Score a checkpoint, or a function of a list of (premise, hypothesis), on `sets` or on `file`.

    A list of models is scored as their ensemble. `limit` takes a fixed, stratified sample of each set.
    `labels` is the order of the model's outputs. A function is given `batch` pairs at a time, and its answers
    are kept under the name `cache`. The other options are those of `nlikit eval`.
    """
    check_limit(limit)
    check_precision(precision)
    check_threshold(threshold)
    members = several(model)
    if not members or batch < 1:
        raise InputError("Name a model, and a batch of at least 1.")
    if len(members) > 1 and (cache or fast):
        raise InputError("--cache and --fast take one model, and not an ensemble.")
    with collecting_notices() as notices:
        read = partial(
            chosen_sets, sets, file, data, columns, file_labels, "all", limit, stress, only_available=True
        )
        # A file is quicker to check than a model, and a model quicker than the benchmark's downloads.
        own_sets = read() if several(file) else None
        loaded = [_model(one, labels, prompt, windows, batch, cache, fast) for one in members]
        names, models = zip(*loaded, strict=True)
        test_sets, absent = own_sets or read()
        scored = _scored(models, test_sets, windows, threshold, two_way)
        checkpoints = [one for one in members if not (callable(one) or is_plugin(one))]
        commit = " + ".join(filter(None, map(hub_commit, checkpoints))) or None
    options: dict[str, object] = {
        "windows": windows,
        "two_way": two_way,
        "fast": fast,
        "prompt": prompt,
        "labels": labels,
    }
    options |= {
        "columns": columns,
        "file_labels": file_labels,
        "precision": precision,
        "threshold": threshold,
    }
    name = names[0] if len(members) == 1 and not callable(members[0]) else "MODEL"
    command = Command(name, options, trainable=len(checkpoints) == len(members) == 1 and not prompt)
    evaluation = Evaluation.of(" + ".join(names), scored, resample, precision, absent, command)
    return replace(evaluation, notices=notices, commit=commit)


def _scored(
    models: Sequence[Model],
    test_sets: Sequence[EvalSet],
    windows: bool,
    threshold: float | None,
    two_way: bool,
) -> list[Scored]:
    def reading(test_set: EvalSet) -> str:
        """The paper's own sets are read as the paper read them."""
        return "claims" if windows or test_set.of_documents else "plain" if test_set.in_benchmark else "whole"

    def answers_to(pairs: pd.DataFrame, way: str) -> pd.DataFrame:
        readers = [
            Windowed(model, way == "claims", threshold)
            if isinstance(model, Classifier) and way != "plain"
            else model
            for model in models
        ]
        if len(readers) > 1:
            usual = THRESHOLD if way == "claims" else None
            return with_threshold(
                MeanModel(readers).predict(pairs), usual if threshold is None else threshold
            )
        table = readers[0].predict(pairs)
        return table if isinstance(readers[0], Windowed) else with_threshold(table, threshold)

    scored: dict[str, Scored] = {}
    # One call for many sets: they share pairs, and pairs of like length batch well.
    is_function = not any(isinstance(model, Classifier) for model in models)
    ways = ["plain" if is_function else reading(test_set) for test_set in test_sets]
    for way in dict.fromkeys(ways):
        sets, start = [test_set for test_set, own in zip(test_sets, ways, strict=True) if own == way], 0
        table = answers_to(pd.concat([test_set.rows[TEXT] for test_set in sets], ignore_index=True), way)
        table = entailed_or_not(table) if two_way else table
        for test_set in sets:
            answers = table.iloc[start : (start := start + len(test_set.rows))].reset_index(drop=True)
            scored[test_set.name] = Scored(test_set, [without_strays(answers, test_set.rows.label)])
    return [scored[test_set.name] for test_set in test_sets]


def _model(
    model: object,
    labels: Order,
    prompt: str | Path | None,
    windows: bool,
    batch: int,
    cache: str | None,
    fast: bool,
) -> tuple[str, Model]:
    if callable(model) or is_plugin(model):
        function = model if callable(model) else imported(str(model))
        if not callable(function) or isinstance(function, type):
            raise InputError(f"{model} must be a function of a list of (premise, hypothesis).")
        if prompt or windows or fast:
            raise InputError("--prompt, --windows and --fast need a checkpoint, and not a function.")
        name = str(model) if is_plugin(model) else getattr(model, "__name__", type(model).__name__)
        return name, FunctionModel(function, labels, batch, cache)
    if cache:
        raise InputError("--cache is for a function. A checkpoint's answers are always cached.")
    classifier = load_checkpoint(str(model), labels, prompt, "full" if fast else None)
    if fast:
        from nlikit.models.fast import Fast

        classifier = Fast(classifier)
    return readable(model), classifier
