"""A model's labels for rows that need have none."""

from pathlib import Path

import numpy as np
import pandas as pd

from nlikit.checking.reading import Reading
from nlikit.data.files.columns import Columns
from nlikit.data.files.given import EditedTable
from nlikit.data.files.nli import Source, every_row
from nlikit.data.labels import Order
from nlikit.scoring.predictions import probability_columns
from nlikit.tools.checkpoints import load_checkpoint


def predict(
    model: str | Path,
    file: Source,
    *,
    threshold: float | None = None,
    windows: bool = False,
    labels: Order = None,
    prompt: str | Path | None = None,
    columns: Columns = None,
    fast: bool = False,
) -> pd.DataFrame:
    """The rows of `file` with all their columns, and then `prediction` and each label's `p_<label>`.

    Args:
        model: A checkpoint's name or folder.
        file: A path, a hub name, a DataFrame or a Dataset.
        threshold: The probability from which a pair counts as entailed.
        windows: Read every pair claim by claim, and not only long pairs and answers.
        labels: The order of the model's outputs, where its configuration does not say.
        prompt: Ask a generative model with this prompt: `default`, or a file.
        columns: The file's columns, like `premise=a,hypothesis=b`.
        fast: Score in 16 or 8 bits, and the close calls again in float32.
    """
    return predicted_rows(model, file, threshold, windows, labels, prompt, columns, fast).table


def predicted_rows(
    model: str | Path,
    file: Source,
    threshold: float | None,
    windows: bool,
    labels: Order,
    prompt: str | Path | None,
    columns: Columns,
    fast: bool,
) -> EditedTable:
    """The table of `predict`, which explains the parameters, ready to be saved as a copy of `file`."""
    rows = every_row(file, columns)
    reading = Reading("claims" if windows else rows.mode, threshold)
    predictions = reading.predict(load_checkpoint(str(model), labels, prompt, fast=fast), rows.pairs)
    probabilities = predictions[probability_columns(predictions)].add_prefix("p_")
    added = predictions[["prediction"]].join(probabilities)
    is_pair = np.isin(range(len(rows.table)), rows.pairs.index)  # A repeated header is none.
    return rows.given.edited(is_pair, added)
