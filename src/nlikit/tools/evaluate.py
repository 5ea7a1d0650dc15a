"""Running a model over test sets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from nlikit.checking.reading import Reading
from nlikit.data.answers import READ
from nlikit.data.corpora import DataFolders
from nlikit.data.evalset import EvalSet
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source
from nlikit.data.files.notices import readable
from nlikit.data.labels import FileLabels, Order
from nlikit.errors import InputError
from nlikit.messages import collecting_notices
from nlikit.models.checkpoint import hub_commit
from nlikit.models.classifier import Classifier, MeanModel, Model
from nlikit.models.function import BATCH, FunctionModel
from nlikit.plugins import imported, is_plugin
from nlikit.report.next_steps import Command
from nlikit.scoring.entailed import entailed_or_not
from nlikit.scoring.model_outputs import without_strays
from nlikit.scoring.predictions import check_threshold
from nlikit.scoring.scores import Scored
from nlikit.tools.checkpoints import load_checkpoint
from nlikit.tools.inputs import check_limit, chosen_sets, several
from nlikit.tools.result import Evaluation, check_percentage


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
    recall: float | None = None,
    threshold: float | None = None,
    batch: int = BATCH,
    cache: str | None = None,
    fast: bool = False,
) -> Evaluation:
    """Score a model on test sets or on your own pairs.

    Args:
        model: A checkpoint's name or folder, or a function of a list of (premise, hypothesis). A list of
            models is scored as their ensemble.
        sets: Names of test sets or of their groups. By default all of the benchmark.
        file: Your own pairs in place of `sets`: one or more paths, hub names, DataFrames or Datasets.
        limit: Take a fixed, stratified sample of so many rows of each set.
        labels: The order of the model's outputs, where its configuration does not say.
        resample: Also give the mean of ten draws of 90% of each set.
        data: Folders of corpora.
        columns: The file's columns, like `premise=a,hypothesis=b,label=y`.
        file_labels: What the file's labels stand for.
        stress: Also derive adversarial tests from each file.
        windows: Read every pair claim by claim, and not only long pairs and answers.
        prompt: Ask a generative model with this prompt: `default`, or a file.
        two_way: Score every set as entailed or not.
        precision: Find the threshold for entailed that has this precision, in percent.
        recall: Find the threshold at which `check` flags this percentage of the pairs that are not entailed.
            A checkpoint then reads every pair claim by claim, as `check` does.
        threshold: The probability from which a pair counts as entailed.
        batch: How many pairs a function is given at a time.
        cache: A name under which a function's predictions are kept.
        fast: Score in 16 or 8 bits, and the close calls again in float32.
    """
    check_limit(limit)
    check_percentage("--precision", precision)
    check_percentage("--recall", recall)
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
        by_claims = windows or recall is not None
        readings = {one.name: _reading(one, models, by_claims, threshold) for one in test_sets}
        scored = _scored(MeanModel(models) if len(models) > 1 else models[0], test_sets, readings, two_way)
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
        "recall": recall,
        "threshold": threshold,
    }
    name = names[0] if len(members) == 1 and not callable(members[0]) else "MODEL"
    trainable = len(checkpoints) == len(members) == 1 and not prompt
    command = Command(name, options, trainable, several(file), several(data))
    evaluation = Evaluation.of(" + ".join(names), scored, resample, precision, absent, command)
    evaluation = replace(evaluation, notices=notices, commit=commit, readings=readings, recall=recall)
    if recall is None or not len(checkpoints) == len(members) == 1:
        return evaluation
    return replace(evaluation, check_command=_check_command(command, several(file)))


def _check_command(command: Command, files: Sequence[Source]) -> list[str]:
    """The words of the `nlikit check` that reads as `command` does."""
    is_one_path = len(files) == 1 and isinstance(files[0], str | Path)
    words = ["nlikit", "check", command.model, "--file", readable(files[0]) if is_one_path else "FILE"]
    words += command.arguments("labels", "columns", "file_labels", "fast")
    if command.options["prompt"]:  # `arguments` would leave its folder out.
        words += ["--prompt", readable(command.options["prompt"])]
    return words


def _reading(test_set: EvalSet, models: Sequence[Model], windows: bool, threshold: float | None) -> Reading:
    if not any(isinstance(model, Classifier) for model in models):
        return Reading("own", threshold)
    return Reading("claims" if windows else test_set.mode, threshold)


def _scored(
    model: Model, test_sets: Sequence[EvalSet], readings: Mapping[str, Reading], two_way: bool
) -> list[Scored]:
    scored: dict[str, Scored] = {}
    # One call for many sets: they share pairs, and pairs of like length batch well.
    for reading in dict.fromkeys(readings.values()):
        sets = [test_set for test_set in test_sets if readings[test_set.name] == reading]
        pairs = pd.concat([test_set.rows.filter(READ) for test_set in sets], ignore_index=True)
        predictions = reading.predict(model, pairs)
        if two_way:
            predictions = entailed_or_not(predictions)
        start = 0
        for test_set in sets:
            end = start + len(test_set.rows)
            own = predictions.iloc[start:end].reset_index(drop=True)
            scored[test_set.name] = Scored(test_set, [without_strays(own, test_set.rows.label)])
            start = end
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
    return readable(model), load_checkpoint(str(model), labels, prompt, fast=fast)
