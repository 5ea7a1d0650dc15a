"""Running a model over test sets."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from nlikit.data.labels import Order
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.models.function import FunctionModel
from nlikit.models.model import MeanModel, Model
from nlikit.own import imported, is_own
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.tools.evaluation import Evaluation
from nlikit.tools.inputs import Columns, Source, check_limit, chosen_sets


def evaluate(
    model: str | Path | Callable | Sequence[str | Path | Callable],
    sets: str | Sequence[str] | None = None,
    *,
    file: Source = None,
    limit: int | None = None,
    labels: Order = None,
    resample: bool = False,
    data: str | Path | None = None,
    columns: Columns = None,
    file_labels: Order = None,
) -> Evaluation:
    """Score a checkpoint, or a function of a list of (premise, hypothesis), on `sets` or on `file`.

    A list of models is scored as their ensemble. `limit` takes a fixed, stratified sample of each set.
    `labels` is the order of the model's outputs.
    """
    check_limit(limit)
    name, predictor = _model(model, labels)
    test_sets = [found.sample(limit) for found in chosen_sets(sets, file, data, columns, file_labels, "all")]
    # One call for all sets: they share pairs, and pairs of like length batch well.
    table = predictor.predict(pd.concat([test_set.rows[TEXT] for test_set in test_sets], ignore_index=True))
    ends = np.cumsum([len(test_set.rows) for test_set in test_sets])
    scored = (
        Scored(test_set, [table.iloc[end - len(test_set.rows) : end].reset_index(drop=True)])
        for test_set, end in zip(test_sets, ends, strict=True)
    )
    return Evaluation(name, Scorecard(scored), resample)


def _model(model: object, labels: Order) -> tuple[str, Model]:
    if isinstance(model, list | tuple) and model:
        names, members = zip(*(_model(member, labels) for member in model), strict=True)
        return " + ".join(names), MeanModel(members) if len(members) > 1 else members[0]
    if is_own(model):
        if not callable(function := imported(str(model))) or isinstance(function, type):
            raise InputError(f"{model} must be a function of a list of (premise, hypothesis).")
        return str(model), FunctionModel(function, labels)
    if callable(model):
        return getattr(model, "__name__", type(model).__name__), FunctionModel(model, labels)
    from nlikit.models.load import load_classifier

    return str(model), load_classifier(str(model), labels)
