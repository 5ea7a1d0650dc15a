"""Predictions from answers in the forms that other programs give: labels, probabilities, logits, records."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from nlikit.data.labels import ENTAILMENT_OR_NOT, UNREADABLE, Order, label_name, parse_order
from nlikit.errors import InputError
from nlikit.progress import log
from nlikit.scoring.predictions import from_probabilities

# A record's answer is under the first of these. `label` comes last, as it may be the gold label.
_PREDICTED = "prediction predictions predictedlabel predlabel labelpred predicted pred preds ypred".split()  # noqa: SIM905
_NUMBERS = "probabilities probability probs proba scores logits".split()  # noqa: SIM905
_LABELLED = "label labels goldlabel answer output".split()  # noqa: SIM905
_AFFIX = r"(?:p|prob|proba|probability|score|logit)s?"
_IN_A_SENTENCE = re.compile(
    r"\b(?:no[nt][ _-]?)?(?:entail(?:ment|ed|s)|contradict(?:ion|ed|s|ory))\b|\bneutral\b"
)
_NEGATION = re.compile(r"\b(?:not|no|neither|nor|never|cannot)\b|n['’]t\b")
_EXAMPLE = "entailment,neutral,contradiction"

Reading = str | dict[str, float] | None  # a label, or a number for each label


def plain_name(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name)).lower()


def names_answers(name: object) -> bool:
    """Whether a column or a key of this name holds answers."""
    return plain_name(name) in (*_PREDICTED, *_NUMBERS, *_LABELLED) or bool(label_name(_bare(name)))


def from_answers(
    answers: Sequence[Any], order: Order, option: str, from_a_function: bool = False
) -> pd.DataFrame:
    """A row for each answer. `order` says what integers and unnamed numbers mean, and `option` sets it.

    A function may answer in sentences, and an answer of its that cannot be read is kept as `UNREADABLE`.
    Elsewhere that is an error, but numbers may be logits.
    """
    reader = _Reader(parse_order(order) if order else (), option, from_a_function)
    if not order and _are_chances(answers):
        answers = [
            None if p is None else dict(zip(ENTAILMENT_OR_NOT, [p, 1 - p], strict=True)) for p in answers
        ]
    readings = [reader.read(answer) for answer in answers]
    unread = [row for row, reading in enumerate(readings) if reading is None]
    if unread and not from_a_function:
        raise InputError(
            f"Prediction {unread[0] + 1} is {str(answers[unread[0]])[:80]!r}, which is not a label."
        )
    labels = [reading if isinstance(reading, str) else UNREADABLE for reading in readings]
    table = pd.DataFrame({"prediction": pd.array(labels, "str")})
    if numbers := {row: reading for row, reading in enumerate(readings) if isinstance(reading, dict)}:
        found = _probabilities(pd.DataFrame(list(numbers.values()), list(numbers)), not from_a_function)
        table = found.reindex(table.index).fillna({"prediction": table.prediction})
    if unread:
        table["answer"] = pd.Series({row: repr(answers[row])[:200] for row in unread}, dtype="str")
    return table


class _Reader:
    def __init__(self, order: tuple[str, ...], option: str, in_sentences: bool) -> None:
        self.order, self.option, self.in_sentences = order, option, in_sentences
        self.known: dict[str, str | None] = {}

    def read(self, answer: Any) -> Reading:
        if isinstance(answer, Mapping):
            return self._record(answer)
        if isinstance(answer, list | tuple) or np.ndim(answer):
            return self._several(list(answer))
        text = str(answer)
        if text not in self.known:
            self.known[text] = self._label(text.strip())
        return self.known[text]

    def _label(self, text: str) -> str | None:
        if number := re.fullmatch(r"(?:label_)?(\d+)(?:\.0+)?", text.lower()):
            if not self.order:
                raise InputError(
                    f"The prediction {text!r} is not a label. State what the integers mean with "
                    f"{self.option}, like {_EXAMPLE}."
                )
            return dict(enumerate(self.order)).get(int(number[1]))
        if self.in_sentences and not label_name(text):
            return _label_in(text.lower())
        return label_name(text)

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
        numbered = {name: value for name, value in record.items() if self._names_a_class(name)}
        if len(numbered) > 1:
            labels = parse_order([str(self._label(_bare(name))) for name in numbered])
            numbers: Reading = _numbers(labels, list(numbered.values()))
        else:
            lists = [fields[name] for name in _NUMBERS if isinstance(fields.get(name), Mapping | list)]
            usable = [
                part
                for part in lists
                if self.order or isinstance(part, Mapping) or not fields.keys() & set(_PREDICTED)
            ]
            numbers = self.read(usable[0]) if usable else None
        stated = next((self.read(fields[name]) for name in _PREDICTED if name in fields), None)
        if isinstance(numbers, dict) and stated in (None, max(numbers, key=numbers.__getitem__)):
            return numbers
        if fields.keys() & {*_PREDICTED, *_NUMBERS} or len(numbered) > 1:
            return stated
        return next((self.read(fields[name]) for name in _LABELLED if name in fields), None)

    def _names_a_class(self, name: object) -> bool:
        bare = _bare(name)
        return bool(
            re.fullmatch(r"(label_)?\d", bare)
            or (len(bare) > 1 and label_name(bare))
            or bare in ("e", "n", "c")
        )


def _bare(name: object) -> str:
    """`entailment` for `p_entailment` or `Entailment score`."""
    return re.sub(rf"^{_AFFIX}[ _.]|[ _.]{_AFFIX}$", "", str(name).strip().lower())


def _label_in(sentence: str) -> str | None:
    """The one label that a sentence names and does not deny."""
    if label := label_name(sentence.strip(" \n.!*`'\"")):
        return label
    named = set(map(label_name, _IN_A_SENTENCE.findall(sentence)))
    return named.pop() if len(named) == 1 and not _NEGATION.search(_IN_A_SENTENCE.sub("", sentence)) else None


def _numbers(labels: Sequence[str], values: Sequence[Any]) -> Reading:
    try:
        numbers = [float(value) for value in values]
    except (TypeError, ValueError):
        return None
    return dict(zip(labels, numbers, strict=True)) if np.isfinite(numbers).all() else None


def _are_chances(answers: Sequence[Any]) -> bool:
    """Whether each answer is one probability, which a consistency scorer gives to entailment."""
    given = [answer for answer in answers if answer is not None]
    return all(isinstance(p, float | np.floating) and 0 <= p <= 1 for p in given) and any(
        p % 1 for p in given
    )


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
