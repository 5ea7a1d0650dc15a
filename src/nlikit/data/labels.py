"""The five labels, their spellings, and which of the three classes each one covers."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from nlikit.errors import InputError

# A model's labels in the order of its outputs, as a list or with commas between.
Order = str | Sequence[str] | None

CLASSES = ("entailment", "neutral", "contradiction")
ENTAILMENT_OR_NOT = ("entailment", "non-entailment")

COVERS = {
    "entailment": (True, False, False),
    "neutral": (False, True, False),
    "contradiction": (False, False, True),
    "non-entailment": (False, True, True),
    "non-contradiction": (True, True, False),
}
LABELS = tuple(COVERS)

_SPELLINGS = {
    "entailment": "e entail entails entailed entailment",
    "neutral": "n neutral",
    "contradiction": "c contradict contradicts contradicted contradictory contradiction",
    "non-entailment": "nonentailment notentailment noentailment nonentailed notentailed notentails",
    "non-contradiction": "noncontradiction notcontradiction noncontradicted notcontradicted",
}
_NAMES = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings.split()}


def label_name(spelling: object) -> str | None:
    """The label that `spelling` stands for, or None."""
    return _NAMES.get(re.sub(r"[\s_-]", "", str(spelling)).lower())


def parse_order(order: str | Sequence[str]) -> tuple[str, ...]:
    """The labels that the integers 0, 1... stand for, from text like `contradiction,entailment,neutral`."""
    spellings = order.split(",") if isinstance(order, str) else list(order)
    labels = tuple(label for spelling in spellings if (label := label_name(spelling)))
    if len(labels) < max(len(spellings), 2) or covered(labels).sum(axis=0).max() > 1:
        raise InputError(
            f"{','.join(map(str, spellings))!r} is not a label order. Name each class once, like "
            "contradiction,entailment,neutral or entailment,non-entailment."
        )
    return labels


def label_codes(labels: Iterable[str]) -> np.ndarray:
    """Each label's position in `LABELS`."""
    names = labels if isinstance(labels, pd.Series) else list(labels)
    codes = pd.Index(LABELS).get_indexer(names)
    if (codes < 0).any():
        row = int(codes.argmin())
        raise InputError(f"Row {row + 1} has the label {list(names)[row]!r}; use {', '.join(LABELS)}.")
    return codes


def covered(labels: Iterable[str]) -> np.ndarray:
    """For each label, which of `CLASSES` it allows: booleans of shape (n, 3)."""
    return np.array(list(COVERS.values()))[label_codes(labels)]
