"""The five labels, their spellings, and which of the three classes each one covers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd

from nlikit.errors import InputError

# A model's labels in the order of its outputs, as a list or with commas between.
Order = str | Sequence[str] | None
# What a file's labels stand for: an order for its integers, or a mapping, also like `yes=entailment`.
FileLabels = Order | Mapping[Any, str | None]
# The same, parsed: the label, or None for an unlabelled row, by `label_key`.
Meanings = dict[str, str | None]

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
# The prediction where a function's answer was no label. It covers no class, and so is always wrong.
UNREADABLE = "unreadable"

_SPELLINGS = {
    "entailment": "e entail entails entailed entailment support supports supported",
    "neutral": "n neutral nei noinfo notenoughinfo notenoughinformation notenoughevidence",
    "contradiction": "c contradict contradicts contradicted contradictory contradiction "
    "refute refutes refuted",
    "non-entailment": "nonentailment notentailment noentailment nonentailed notentailed notentails "
    "unsupported notsupported",
    "non-contradiction": "noncontradiction notcontradiction noncontradicted notcontradicted",
}
_NAMES = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_WHOLE_NUMBER = re.compile(r"\+?(-?\d{1,9})(?:[.,]0+)?(?:e\+?0+)?")
_UNLABELLED = ("", "-", "–", "\u2014", "-1")
_EXAMPLE = "--file-labels yes=entailment,no=non-entailment"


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


def label_key(spelling: object) -> str:
    """A file's label without case, padding, a full stop, or the zeros after a whole number."""
    text = re.sub(r"[\0\u200b\ufeff]", "", normalize("NFKC", str(spelling))).strip().lower().removesuffix(".")
    number = _WHOLE_NUMBER.fullmatch(text.replace("−", "-"))
    return str(int(number[1])) if number else re.sub(r"[\s_]+", " ", text)


def parse_meanings(given: FileLabels) -> Meanings:
    if isinstance(given, Mapping):
        items = [(spelling, "-" if label is None else label) for spelling, label in given.items()]
    elif isinstance(given, str) and "=" in given:
        items = [part.rpartition("=")[::2] for part in given.strip(" ,").split(",")]
    else:
        return {str(number): label for number, label in enumerate(parse_order(given) if given else ())}
    meanings: Meanings = {}
    for spelling, name in items:
        key, label = label_key(spelling), label_name(name)
        if not key or not (label or label_key(name) == "-") or meanings.setdefault(key, label) != label:
            raise InputError(
                f"{given!r} does not name labels. Give each of the file's labels one of {', '.join(LABELS)}, "
                f"or - to drop its rows, like {_EXAMPLE}."
            )
    return meanings


def file_label(spelling: object, meanings: Meanings) -> str | None:
    """The label that a cell of a file stands for; None if it marks the row as unlabelled."""
    key = label_key(spelling)
    label, number = label_name(key), {"false": "0", "true": "1"}.get(key, key)
    for candidate in (key, number, label):
        if candidate is not None and candidate in meanings:
            return meanings[candidate]
    if label or key in _UNLABELLED:
        return label
    if not number.isdigit():
        raise InputError(
            f"Use {', '.join(LABELS)}, or - for none, or say what it stands for, like {_EXAMPLE}. If the "
            "labels are in another column, name it with --columns label=NAME."
        )
    if known := [key for key in meanings if key.isdigit()]:
        raise InputError(f"The label order (--file-labels) covers only {', '.join(known)}.")
    raise InputError(
        "Corpora number their labels differently, so say what 0, 1... stand for, like "
        "--file-labels entailment,neutral,contradiction."
    )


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
    names = labels if isinstance(labels, pd.Series) else pd.Series(list(labels), dtype=object)
    read = names.ne(UNREADABLE).to_numpy(bool, na_value=True)
    allowed = np.array(list(COVERS.values()))[
        label_codes(names if read.all() else names.where(read, LABELS[0]))
    ]
    return allowed & read[:, None]
