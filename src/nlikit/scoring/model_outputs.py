"""Predictions from answers in the forms that other programs give: labels, probabilities, logits, records."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from logging import INFO
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from nlikit.data.files.predictions import NUMBER
from nlikit.data.labels import CLASSES, UNREADABLE, Order, label_name, parse_order
from nlikit.errors import InputError
from nlikit.messages import notice
from nlikit.scoring.free_text import after_reasoning, json_object, stated_label
from nlikit.scoring.predictions import from_labels, from_probabilities, probability_columns

# A record's answer is its prediction or its numbers, and only then its label, which may be the gold one.
_PREDICTED = re.compile(
    r"(model|y|label|final)?(pred(icted|ictions?|s)?|answer|output|response)(label|class)?"
)
_NUMBERS = ("probabilities", "probability", "probs", "prob", "proba", "scores", "logits")
GOLD_NAMES = ("label", "labels", "goldlabel")
# Under these a language model may give its label, in JSON.
_VERDICTS = ("verdict", "relation", "relationship", "classification", "decision", "result")
_AFFIX = r"(?:p|prob|proba|probability|score|logit)s?"
_EXAMPLE = "entailment,neutral,contradiction"


class _Top(NamedTuple):
    """A pipeline's label and that label's score. `name` is the label as it was spelt."""

    label: "Reading"
    score: float
    name: str


Reading = str | float | dict[str, float] | _Top | None  # a label, a number, or a number for each label


# Every answer of a model has the same keys, so what is read from those is remembered.
@lru_cache(256)
def _parsed_order(*labels: object) -> tuple[str, ...]:
    return parse_order(list(map(str, labels)))


@lru_cache(256, typed=True)
def plain_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()


def names_outputs(name: object) -> bool:
    """Whether a column or a key of this name holds answers."""
    plain = plain_name(name)
    return bool(plain in (*_NUMBERS, *GOLD_NAMES, "score") or _PREDICTED.fullmatch(plain) or _class_in(name))


def is_readable(answer: Any, order: Order) -> bool:
    return _Reader(order, "labels=", in_sentences=True).read(answer) is not None


def from_outputs(
    answers: Sequence[Any], order: Order, option: str, from_a_function: bool = False
) -> pd.DataFrame:
    """A row for each answer. `order` says what integers and unnamed numbers mean, and `option` sets it.

    A function may answer in sentences, and an answer of its that cannot be read is kept as `UNREADABLE`.
    Elsewhere that is an error, but numbers may be logits.
    """
    reader = _Reader(order, option, from_a_function)
    readings = reader.settled(_without_scores(list(map(reader.read, answers))))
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

    def _read_word(self, text: str) -> Reading:
        text = after_reasoning(text) if self.in_sentences else text
        digits = {"false": "0", "true": "1"}.get(text, text).removeprefix("label_")
        if (number := _number(digits)) is not None:
            return self._indexed(number) if text.startswith("label_") and self.order else number
        if not self.in_sentences:
            return label_name(text)
        if record := json_object(text):
            verdict = next((record[name] for name in _VERDICTS if name in record), None)
            return self.read(verdict) if (found := self._record(record)) is None else found
        return stated_label(text)

    def _indexed(self, reading: Reading) -> Reading:
        """A whole number as the class that it counts."""
        if isinstance(reading, float) and reading % 1 == 0 and self.order:
            return dict(enumerate(self.order)).get(int(reading))
        return reading

    def settled(self, readings: list[Reading]) -> list[Reading]:
        """Lone numbers are classes if all are whole, and otherwise all are probabilities of entailment."""
        lone = [reading for reading in readings if isinstance(reading, float)]
        fractions = sum(number % 1 > 0 for number in lone)
        if not fractions:
            if not self.order and 2 * len(lone) > len(readings):
                raise InputError(
                    f"The prediction {lone[0]:g} is not a label. State what the integers mean with "
                    f"{self.option}, like {_EXAMPLE}. False and true count as 0 and 1."
                )
            return [None if isinstance(one, float) else one for one in map(self._indexed, readings)]
        if outside := [number for number in lone if not 0 <= number <= 1]:
            raise InputError(
                f"The score {outside[0]:g} is no probability. One number a pair must be the probability of "
                "entailment, from 0 to 1. Rescale signed scores and ratings, or apply a sigmoid to logits."
            )
        if self.order and "entailment" not in self.order:
            raise InputError("One number a pair is the probability of entailment, which the order lacks.")
        if self.order and self.order[1] != "entailment" and 10 * fractions < len(lone):
            raise InputError(
                "Nearly all predictions are 0 or 1, which could be classes or probabilities of entailment. "
                f"For probabilities, leave {self.option} out. For classes, make them all whole numbers."
            )
        return [{"entailment": p, "non-entailment": 1 - p} if isinstance(p, float) else p for p in readings]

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
        if all(
            isinstance(fields.get(name), list | np.ndarray) for name in ("labels", "scores")
        ):  # a zero-shot pipeline's
            return self._zero_shot(list(fields["labels"]), list(fields["scores"]))
        stated = [self.read(value) for name, value in fields.items() if _PREDICTED.fullmatch(name)]
        if len(stated) > 1 and len({str(reading) for reading in stated} - {"None"}) > 1:
            rivals = " and ".join(name for name in fields if _PREDICTED.fullmatch(name))
            raise InputError(f"The columns {rivals} could each be the prediction. Keep one.")
        said = next((reading for reading in stated if reading is not None), None)
        numbers = self._numbers_in(record, fields, needed=not stated)
        if isinstance(numbers, dict) and self._indexed(said) in (None, max(numbers, key=numbers.__getitem__)):
            return numbers
        if stated:
            return said
        if isinstance(numbers, float | str) and ("label" not in fields or any(map(_class_in, record))):
            return numbers
        label = next((self.read(fields[name]) for name in GOLD_NAMES if name in fields), None)
        if isinstance(numbers, float) and label is not None:
            return _Top(self._indexed(label), numbers, str(fields["label"]))
        return label

    def _zero_shot(self, names: list[Any], scores: list[Any]) -> Reading:
        labels = [self._indexed(self.read(name)) for name in names]
        if len(labels) != len(scores) or not all(isinstance(label, str) for label in labels):
            raise InputError(
                f"A zero-shot record has the labels {str(names)[:80]}. Give one score for each of the "
                f"candidate labels {_EXAMPLE}, or just the probability of entailment."
            )
        if labels == ["entailment"]:
            return self.read(scores[0])
        return _numbers(_parsed_order(*map(str, labels)), scores)

    def _numbers_in(self, record: Mapping[Any, Any], fields: Mapping[str, Any], needed: bool) -> Reading:
        classes = {found: value for name, value in record.items() if (found := _class_in(name))}
        if len(classes) > 1 and (self.order or needed or not any(map(str.isdigit, classes))):
            labels = [self._indexed(self._word(name)) for name in classes]
            if not all(isinstance(label, str) for label in labels):
                raise InputError(
                    f"Name the columns of the probabilities with {self.option}, like {_EXAMPLE}."
                )
            return _numbers(_parsed_order(*map(str, labels)), list(classes.values()))
        if isinstance(entailed := classes.get("entailment"), bool):
            return "entailment" if entailed else "non-entailment"
        alone = classes.get("entailment") if len(classes) == 1 else None
        given = [alone, *map(fields.get, [*_NUMBERS, "score"])]
        usable = (
            part for part in given if part is not None and (self.order or needed or isinstance(part, Mapping))
        )
        return self.read(next(usable, None))


def _without_scores(readings: list[Reading]) -> list[Reading]:
    """A pipeline gives its best label and that label's probability, unless the model has one output."""
    tops = [one for one in readings if isinstance(one, _Top)]
    labels = {str(top.label) for top in tops}
    lowest = min((top.score for top in tops), default=1)
    # The best of several labels has at least an even share. A logit or a margin says nothing of the kind.
    even = 1 / 2 if any(label.startswith("non-") for label in labels) else 1 / 3
    are_probabilities = all(0 <= top.score <= 1 for top in tops)
    if labels == {"entailment"} and lowest < even and label_name(tops[0].name):
        return [one.score if isinstance(one, _Top) else one for one in readings]
    # One label throughout, with scores on both sides of a half, may be a model's one output.
    one_output = len(labels) == 1 and lowest < 1 / 2 < max(top.score for top in tops) - 0.2
    if one_output or (are_probabilities and lowest < even - 0.01):
        raise InputError(
            f"A label stands beside the score {lowest:g}, so it may not be the model's answer: it may be the "
            "gold label, or the name of a model's one output. Call the answer `prediction`, or the "
            "probability of entailment `p_entailment`."
        )
    return [one.label if isinstance(one, _Top) else one for one in readings]


def _number(value: Any) -> float | None:
    """A decimal comma counts as a point."""
    if type(value) is float and math.isfinite(value):
        return value
    text = str(value).strip().replace(",", ".").replace("−", "-")
    return float(text) if NUMBER.fullmatch(text) else None


@lru_cache(256, typed=True)
def _class_in(name: object) -> str | None:
    """`entailment` for a column like `p_entailment` or `Entailment score`, and `1` for `LABEL_1`."""
    bare = re.sub(rf"^{_AFFIX}[ _.]|[ _.]{_AFFIX}$", "", str(name).strip().lower()).removeprefix("label_")
    return bare if bare in ("0", "1", "2") else label_name(bare)


def _numbers(labels: Sequence[str], values: Sequence[Any]) -> Reading:
    numbers = [_number(value.item() if hasattr(value, "item") else value) for value in values]
    found = {label: number for label, number in zip(labels, numbers, strict=True) if number is not None}
    return found if len(found) == len(labels) else None


def _probabilities(numbers: pd.DataFrame, may_be_logits: bool) -> pd.DataFrame:
    values = numbers.to_numpy(float)
    if (lacking := np.isnan(values).any(axis=1)).any():
        row = numbers.index[lacking.argmax()] + 1
        raise InputError(f"Answer {row} lacks a probability. Give each answer one for {', '.join(numbers)}.")
    sound = (values >= 0).all(axis=1) & np.isclose(values.sum(axis=1), 1, atol=0.02)
    if sound.mean() < 0.5 and ((values >= 0) & (values <= 1)).all():
        raise InputError(
            f"Answer {numbers.index[sound.argmin()] + 1} is {values[sound.argmin()].tolist()}, which do not "
            "add up to 1, like the scores of a multi-label model. Give a softmax over all the labels, or the "
            "probability of entailment alone."
        )
    if may_be_logits and sound.mean() < 0.5:
        percentages = (values >= 0).all() and np.allclose(values.sum(axis=1), 100, atol=2)
        kind = "percentages" if percentages else "logits"
        notice(f"The numbers do not add up to 1, and are taken for {kind}.", INFO)
        values = values / 100 if percentages else softmax(values, axis=1)
    elif not sound.all():
        raise InputError(
            f"Answer {numbers.index[sound.argmin()] + 1} is {values[sound.argmin()].tolist()}, which are not "
            "probabilities that add up to 1. Apply a softmax to logits."
        )
    return from_probabilities(values, list(numbers)).set_axis(numbers.index)
