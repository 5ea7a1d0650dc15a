"""A model that stays loaded in a service."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd

from nlikit.checking.checked import CheckedAnswer
from nlikit.checking.reading import Reading
from nlikit.data.answers import Answer, Mode, Passage
from nlikit.data.files.messages import question_of
from nlikit.data.files.nli import every_row
from nlikit.data.files.notices import quoted
from nlikit.data.files.objects import valid_unicode
from nlikit.data.files.passages import passages_of, text_of
from nlikit.data.labels import Order
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.models.checkpoint import DEFAULT
from nlikit.models.classifier import Classifier
from nlikit.scoring.predictions import check_threshold, probability_columns
from nlikit.tools.checkpoints import load_checkpoint


class Checker:
    """A model that stays loaded. Threads may share it, and it writes nothing to disk.

    A pair counts as entailed, and a sentence as supported, from a probability of `threshold`.
    """

    def __init__(self, classifier: Classifier, threshold: float | None = None) -> None:
        self._classifier, self.threshold = classifier, threshold
        # A tokeniser takes one caller at a time, and one forward pass fills every core anyway.
        self._turn = Lock()

    def predict(
        self, pairs: Iterable[tuple[str, str]] | pd.DataFrame, threshold: float | None = None
    ) -> pd.DataFrame:
        """For each pair, the `label` and a column for each label's probability.

        Args:
            pairs: Tuples of (premise, hypothesis), or a DataFrame, whose index the result keeps.
            threshold: In place of the checker's own.
        """
        if not isinstance(pairs, pd.DataFrame):
            return self._predictions(_as_table(pairs), "claims if long", threshold)
        rows = every_row(pairs)
        predictions = self._predictions(rows.pairs, rows.mode, threshold)
        return predictions.set_axis(pairs.index[rows.pairs.index])

    def check(
        self, documents: Any, answer: Any, threshold: float | None = None, *, question: Any = None
    ) -> CheckedAnswer:
        """Whether the documents support each sentence of an answer.

        Args:
            documents: One text, or a list of passages: texts, or a retriever's records. With none, every
                claim is unsupported.
            answer: The text to check, or a chat model's message.
            threshold: In place of the checker's own.
            question: What was asked. A short answer, like "Yes" or "1954", is read with it.
        """
        if isinstance(threshold, str):
            raise InputError(
                f"The threshold must be a number. If {quoted(threshold)} was asked, write question=."
            )
        text = answer if isinstance(answer, str) else text_of(answer)
        asked = Answer(_as_given(documents), text, question_of(question))
        reading = self._reading("claims", threshold)
        with self._turn:
            (checked,) = reading.check(self._classifier, [asked])
        return checked

    def _predictions(self, pairs: pd.DataFrame, mode: Mode, threshold: float | None) -> pd.DataFrame:
        reading = self._reading(mode, threshold)
        with self._turn:
            predictions = reading.predict(self._classifier, pairs)
        shown = predictions[["prediction", *probability_columns(predictions)]]
        return shown.rename(columns={"prediction": "label"})

    def _reading(self, mode: Mode, threshold: float | None) -> Reading:
        return Reading(mode, self.threshold if threshold is None else threshold)


def load(
    model: str | Path = DEFAULT,
    *,
    labels: Order = None,
    prompt: str | Path | None = None,
    threshold: float | None = None,
    fast: bool = False,
) -> Checker:
    """Load a checkpoint once, for a service.

    Args:
        model: A checkpoint's name or folder. By default nlikit's own checker.
        labels: The order of its outputs, where its configuration does not say.
        prompt: Ask a generative model with this prompt: `default`, or a file.
        threshold: The probability from which a pair counts as entailed, and a sentence as supported.
        fast: Score in 16 or 8 bits, and the close calls again in float32.
    """
    check_threshold(threshold)
    return Checker(load_checkpoint(str(model), labels, prompt, fast=fast, cached=False), threshold)


def _as_given(documents: Any) -> tuple[Passage, ...]:
    """The passages. A plain text keeps any half of a surrogate pair, so that evidence quotes it exactly."""
    passages = passages_of(documents)
    given = list(documents) if isinstance(documents, list | tuple) else [documents]
    if len(given) != len(passages):
        return passages
    return tuple(
        replace(passage, text=text)
        if isinstance(text, str) and valid_unicode(text) == passage.text
        else passage
        for passage, text in zip(passages, given, strict=True)
    )


def _as_table(pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
    rows = list(pairs)
    for number, pair in enumerate(rows, 1):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"Give a list of (premise, hypothesis). Item {number} is {quoted(pair)}.")
        for role, text in zip(TEXT, pair, strict=True):
            _require_text(text, f"The {role} of pair {number} has")
    return pd.DataFrame(rows, columns=TEXT, dtype="str")


def _require_text(text: object, subject: str) -> None:
    if not isinstance(text, str) or not text.strip():
        raise InputError(f"{subject} no text.")
