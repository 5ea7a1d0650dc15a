"""Predictions from answers in the forms that other programs give: labels, probabilities, logits, records."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from nlikit.data.files.answers import NUMBER
from nlikit.data.labels import CLASSES, ENTAILMENT_OR_NOT, UNREADABLE, Order, label_name, parse_order
from nlikit.errors import InputError
from nlikit.progress import log
from nlikit.scoring.predictions import from_labels, from_probabilities, probability_columns

# A record's answer is its prediction or its numbers, and only then its label, which may be the gold one.
_PREDICTED = re.compile(r"(model|y|label)?(pred(icted|ictions?|s)?|answer|output|response)(label|class)?")
_NUMBERS = ("probabilities", "probability", "probs", "prob", "proba", "scores", "logits")
GOLD_NAMES = ("label", "labels", "goldlabel")
_AFFIX = r"(?:p|prob|proba|probability|score|logit)s?"
_LABEL_WORD = r"(?:no[nt][ _-]?)?(?:entail(?:ment|ed|s)|contradict(?:ion|ed|s|ory))|neutral"
# A label that opens an answer, or follows words like "the answer is". Elsewhere it may be denied.
_STATED = re.compile(
    rf"(?:^|\b(?:answer|label|relation(?:ship)?|verdict|this|it)(?: is(?: an?)?|:| is:))[\s*`'\"]*"
    rf"({_LABEL_WORD})[*`'\"]*(?:\s*$|[.!,;\n]| because\b| since\b)"
)
_EXAMPLE = "entailment,neutral,contradiction"

Reading = str | float | dict[str, float] | None  # a label, a number, or a number for each label


def plain_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()


def names_answers(name: object) -> bool:
    """Whether a column or a key of this name holds answers."""
    plain = plain_name(name)
    return bool(plain in (*_NUMBERS, *GOLD_NAMES, "score") or _PREDICTED.fullmatch(plain) or _class_in(name))


def is_readable(answer: Any, order: Order) -> bool:
    return _Reader(order, "labels=", in_sentences=True).read(answer) is not None


def from_answers(
    answers: Sequence[Any], order: Order, option: str, from_a_function: bool = False
) -> pd.DataFrame:
    """A row for each answer. `order` says what integers and unnamed numbers mean, and `option` sets it.

    A function may answer in sentences, and an answer of its that cannot be read is kept as `UNREADABLE`.
    Elsewhere that is an error, but numbers may be logits.
    """
    readings = _settled(list(map(_Reader(order, option, from_a_function).read, answers)), option)
    unread = [row for row, reading in enumerate(readings) if reading is None]
    if unread and not from_a_function:
        raise InputError(
            f"Prediction {unread[0] + 1} is {str(answers[unread[0]])[:80]!r}, which is not a label."
        )
    table = from_labels([reading if isinstance(reading, str) else UNREADABLE for reading in readings])
    if numbers := {row: reading for row, reading in enumerate(readings) if isinstance(reading, dict)}:
        found = _probabilities(pd.DataFrame(list(numbers.values()), list(numbers)), not from_a_function)
        table = found.reindex(table.index).fillna({"prediction": table.prediction})
    if unread:
        table["answer"] = pd.Series({row: repr(answers[row])[:200] for row in unread}, dtype="str")
    return table


def without_strays(table: pd.DataFrame, gold: pd.Series) -> pd.DataFrame:
    """A two-way answer among three-way ones does not answer a three-way set, and so is unreadable there."""
    stray = table.prediction.str.startswith("non-") & ~table.prediction.isin(gold.unique())
    if not 0 < stray.sum() <= table.prediction.isin(CLASSES[1:]).sum() or probability_columns(table):
        return table
    answer = table.prediction.map(repr).where(stray, table.get("answer"))
    return table.assign(prediction=table.prediction.mask(stray, UNREADABLE), answer=answer)


class _Reader:
    def __init__(self, order: Order, option: str, in_sentences: bool) -> None:
        self.order, self.option, self.in_sentences = parse_order(order) if order else (), option, in_sentences
        self._word = cache(self._read_word)

    def read(self, answer: Any) -> Reading:
        if isinstance(answer, Mapping):
            return self._record(answer)
        if isinstance(answer, list | tuple) or (not isinstance(answer, str) and np.ndim(answer)):
            return self._several(list(answer))
        return self._word(str(answer.item() if hasattr(answer, "item") else answer).strip().lower())

    def _read_word(self, text: str) -> str | float | None:
        if NUMBER.fullmatch(digits := text.removeprefix("label_")):
            number = float(digits)
            return dict(enumerate(self.order)).get(int(number)) if self.order and number % 1 == 0 else number
        if self.in_sentences and len(stated := set(map(label_name, _STATED.findall(text)))) == 1:
            return stated.pop()
        return label_name(text.strip(".!*`'\"") if self.in_sentences else text)

    def _several(self, items: list[Any]) -> Reading:
        if len(items) == 1:
            return self.read(items[0])
        if all(isinstance(item, Mapping) and {"label", "score"} <= item.keys() for item in items):
            return self._record({item["label"]: item["score"] for item in items})  # a pipeline's, with top_k
        if not self.order:
            raise InputError(f"Name the columns of the probabilities with {self.option}, like {_EXAMPLE}.")
        if len(items) != len(self.order):
            raise InputError(
                f"Each answer must be {len(self.order)} probabilities, for {', '.join(self.order)}."
            )
        return _numbers(self.order, items)

    def _record(self, record: Mapping[Any, Any]) -> Reading:
        fields = {plain_name(name): value for name, value in record.items()}
        stated = [self.read(value) for name, value in fields.items() if _PREDICTED.fullmatch(name)]
        if len(stated) > 1 and len({str(reading) for reading in stated} - {"None"}) > 1:
            rivals = " and ".join(name for name in fields if _PREDICTED.fullmatch(name))
            raise InputError(f"The columns {rivals} could each be the prediction. Keep one.")
        said = next((reading for reading in stated if reading is not None), None)
        numbers = self._numbers_in(record, fields, needed=not stated)
        if isinstance(numbers, dict) and said in (None, max(numbers, key=numbers.__getitem__)):
            return numbers
        if stated:
            return said
        if isinstance(numbers, float) and ("label" not in fields or any(map(_class_in, record))):
            return numbers
        return next((self.read(fields[name]) for name in GOLD_NAMES if name in fields), None)

    def _numbers_in(self, record: Mapping[Any, Any], fields: Mapping[str, Any], needed: bool) -> Reading:
        classes = {found: value for name, value in record.items() if (found := _class_in(name))}
        if len(classes) > 1 and (self.order or needed or not any(map(str.isdigit, classes))):
            if not all(isinstance(self._word(name), str) for name in classes):
                raise InputError(
                    f"Name the columns of the probabilities with {self.option}, like {_EXAMPLE}."
                )
            return _numbers(parse_order([str(self._word(name)) for name in classes]), list(classes.values()))
        given = [*[classes.get("entailment")] * (len(classes) == 1), *map(fields.get, [*_NUMBERS, "score"])]
        usable = (
            part for part in given if part is not None and (self.order or needed or isinstance(part, Mapping))
        )
        return self.read(next(usable, None))


def _settled(readings: list[Reading], option: str) -> list[Reading]:
    """Lone numbers with fractions are probabilities of entailment, as a consistency scorer gives them."""
    lone = [reading for reading in readings if isinstance(reading, float)]
    are_chances = any(number % 1 for number in lone)
    if lone and not are_chances and 2 * len(lone) > len(readings):
        raise InputError(
            f"The prediction {lone[0]:g} is not a label. State what the integers mean with {option}, "
            f"like {_EXAMPLE}."
        )

    def settle(p: float) -> Reading:
        return dict(zip(ENTAILMENT_OR_NOT, [p, 1 - p], strict=True)) if are_chances and 0 <= p <= 1 else None

    return [settle(reading) if isinstance(reading, float) else reading for reading in readings]


def _class_in(name: object) -> str | None:
    """`entailment` for a column like `p_entailment` or `Entailment score`, and `1` for `LABEL_1`."""
    bare = re.sub(rf"^{_AFFIX}[ _.]|[ _.]{_AFFIX}$", "", str(name).strip().lower()).removeprefix("label_")
    return bare if bare in ("0", "1", "2") else label_name(bare)


def _numbers(labels: Sequence[str], values: Sequence[Any]) -> Reading:
    try:
        numbers = [float(value) for value in values]
    except (TypeError, ValueError):
        return None
    return dict(zip(labels, numbers, strict=True)) if np.isfinite(numbers).all() else None


def _probabilities(numbers: pd.DataFrame, may_be_logits: bool) -> pd.DataFrame:
    values = numbers.to_numpy(float)
    if (lacking := np.isnan(values).any(axis=1)).any():
        row = numbers.index[lacking.argmax()] + 1
        raise InputError(f"Answer {row} lacks a probability. Give each answer one for {', '.join(numbers)}.")
    sound = (values >= 0).all(axis=1) & np.isclose(values.sum(axis=1), 1, atol=0.02)
    if may_be_logits and sound.mean() < 0.5:
        percentages = (values >= 0).all() and np.allclose(values.sum(axis=1), 100, atol=2)
        log.info(
            "The numbers do not add up to 1, and are taken for %s.",
            "percentages" if percentages else "logits",
        )
        values = values / 100 if percentages else softmax(values, axis=1)
    elif not sound.all():
        raise InputError(
            f"Answer {numbers.index[sound.argmin()] + 1} is {values[sound.argmin()].tolist()}, which are not "
            "probabilities that add up to 1. Apply a softmax to logits."
        )
    return from_probabilities(values, list(numbers)).set_axis(numbers.index)
