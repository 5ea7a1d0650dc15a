"""The table of predictions: a `prediction` column and, where known, each label's probability."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nlikit.data.labels import LABELS, covered, label_name, parse_order
from nlikit.errors import InputError


def from_probabilities(probabilities: np.ndarray, labels: Sequence[str]) -> pd.DataFrame:
    table = pd.DataFrame(probabilities, columns=list(labels))
    table = table[probability_columns(table)]
    prediction = table.columns.to_numpy()[table.to_numpy().argmax(axis=1)]
    table.insert(0, "prediction", pd.Series(prediction, dtype="str"))
    return table


def from_labels(
    answers: Sequence[object], order: str | Sequence[str] | None = None, option: str = "--labels"
) -> pd.DataFrame:
    """From labels in any spelling, or from the integers that `order` names."""
    spelt = pd.Series([str(answer).strip() for answer in answers], dtype="str")
    numbered = {str(number): label for number, label in enumerate(parse_order(order))} if order else {}
    labels = spelt.map({answer: numbered.get(answer) or label_name(answer) for answer in spelt.unique()})
    if labels.isna().any():
        row = int(labels.isna().argmax())
        hint = f" State what the integers mean with {option}, like entailment,neutral,contradiction."
        raise InputError(
            f"Prediction {row + 1} is {spelt[row][:80]!r}, which is not a label."
            + hint * (spelt[row].isdigit() and not order)
        )
    return pd.DataFrame({"prediction": labels.astype("str")})


def probability_columns(predictions: pd.DataFrame) -> list[str]:
    return [label for label in LABELS if label in predictions]


def class_probabilities(predictions: pd.DataFrame) -> np.ndarray:
    """Shape (rows, 3). A two-way label's probability is shared equally between its classes."""
    labels = probability_columns(predictions)
    shares = covered(labels) / covered(labels).sum(axis=1, keepdims=True)
    return predictions[labels].to_numpy(np.float64) @ shares


def two_way_label(predictions: pd.DataFrame) -> str | None:
    """`non-entailment` or `non-contradiction` if the model merges two classes under that label."""
    used = {*probability_columns(predictions), *predictions.prediction.unique()}
    return next((label for label in ("non-entailment", "non-contradiction") if label in used), None)


def mean_predictions(members: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """An ensemble's predictions: the mean of its members' probabilities."""
    labels = probability_columns(members[0])
    if not labels or any(probability_columns(member) != labels for member in members):
        raise InputError("The members of an ensemble must give probabilities over the same labels.")
    mean = np.mean([member[labels].to_numpy(np.float32) for member in members], axis=0)
    cut = [member.truncated.to_numpy() for member in members if "truncated" in member]
    return from_probabilities(mean, labels).assign(**{"truncated": np.any(cut, axis=0)} if cut else {})
