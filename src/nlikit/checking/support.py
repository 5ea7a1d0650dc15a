"""How well its evidence supports each claim, and so each answer.

A window is the one, two or four sentences that are closest to a claim. The best window supports a claim, and
the weakest claim decides the answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from statistics import fmean

import pandas as pd

from nlikit.checking.claims import claims_in
from nlikit.checking.evidence import Document, Evidence
from nlikit.checking.fitting import Fits, most_that_fit
from nlikit.checking.sentences import Span
from nlikit.data.answers import Answer
from nlikit.data.pairs import TEXT
from nlikit.models.classifier import Model
from nlikit.scoring.predictions import probability_columns

WINDOW_SIZES = (1, 2, 4)
Probabilities = dict[str, float]


@dataclass(frozen=True)
class Window:
    """The `premise` that the model reads beside a claim, which is made of `evidence`, closest first.

    The closest sentence is number `place` of the document's `sentences`, counted from 1. `span` marks it,
    with any neighbours that are in the window too.
    """

    premise: str
    evidence: list[Evidence]
    place: int
    sentences: int
    span: Span


@dataclass(frozen=True)
class Judgement:
    """What the model makes of a claim or of an answer, and the `window` that decided it."""

    label: str
    probabilities: Probabilities
    window: Window
    truncated: bool

    @property
    def support(self) -> float:
        return self.probabilities[_positive_label(self.probabilities)]

    @property
    def contradiction(self) -> float:
        return self.probabilities.get("contradiction", 0)


def judge_claims(
    model: Model, fits: Fits, answers: Sequence[Answer], threshold: float
) -> list[dict[Span, Judgement]]:
    """For each of `answers`, each claim's place in it and its judgement.

    Args:
        model: It is asked once, about every window of every claim.
        fits: Whether a pair fits that model.
        answers: Those to judge.
        threshold: The support from which a claim is entailed.
    """
    document_of = lru_cache(16)(partial(Document, fits=fits))
    claims = [
        {
            span: windows_for(
                document_of(tuple(one.text for one in answer.passages)), answer.text[slice(*span)], fits
            )
            for span in spans
        }
        for answer in answers
        for spans in [claims_in(answer.text, fits)]
    ]
    pairs = [
        (window.premise, answer.text[start:end])
        for answer, own in zip(answers, claims, strict=True)
        for (start, end), windows in own.items()
        for window in windows
    ]
    predictions = model.predict(pd.DataFrame(pairs, columns=TEXT))
    labels = probability_columns(predictions)
    rows = iter(predictions.to_dict("records"))

    def judged(window: Window) -> Judgement:
        row = next(rows)
        probabilities = {label: row[label] for label in labels}
        return Judgement(row["prediction"], probabilities, window, row.get("truncated", False))

    return [
        {span: of_claim([judged(window) for window in windows], threshold) for span, windows in own.items()}
        for own in claims
    ]


def windows_for(document: Document, claim: str, fits: Fits) -> list[Window]:
    """The windows of `document` that `claim` is read against, smallest first. Each one `fits` the model."""
    closest = document.closest(claim, max(WINDOW_SIZES))
    if not closest:
        return [Window("", [], 0, 0, (0, 0))]
    premises = [document.premise(closest[:size]) for size in range(1, len(closest) + 1)]
    largest = most_that_fit(fits, premises, [claim] * len(premises))
    sizes = sorted({min(size, largest) for size in WINDOW_SIZES})
    return [_window(document, closest[:size]) for size in sizes]


def of_claim(windows: Sequence[Judgement], threshold: float) -> Judgement:
    """A claim's judgement, from those of its `windows`. It is entailed from a support of `threshold`."""
    support = max(window.support for window in windows)
    # One window of unrelated text often looks like a contradiction, so that takes the windows' mean.
    contradiction = fmean(window.contradiction for window in windows)
    probabilities = _adding_up(windows[0].probabilities, support, contradiction)
    truncated = any(window.truncated for window in windows)
    return Judgement(_label(probabilities, threshold), probabilities, _deciding(windows).window, truncated)


def of_answer(claims: Sequence[Judgement]) -> Judgement:
    """One contradicted claim among `claims` contradicts the answer. Otherwise its weakest claim decides."""
    contradicted = [claim for claim in claims if claim.label == "contradiction"]
    deciding = min(contradicted or claims, key=lambda claim: claim.support)
    support = min(claim.support for claim in claims)
    contradiction = max(claim.contradiction for claim in claims)
    probabilities = _adding_up(deciding.probabilities, support, contradiction)
    truncated = any(claim.truncated for claim in claims)
    return Judgement(deciding.label, probabilities, deciding.window, truncated)


def _deciding(windows: Sequence[Judgement]) -> Judgement:
    """The smallest window that entails; or else the surest that contradicts; or else the likeliest."""
    entailing = [window for window in windows if window.support >= 0.5]
    if entailing:
        return entailing[0]
    contradicting = [window for window in windows if window.label == "contradiction"]
    if contradicting:
        return max(contradicting, key=lambda window: window.contradiction)
    return max(windows, key=lambda window: window.support)


def _adding_up(like: Probabilities, support: float, contradiction: float) -> Probabilities:
    """Probabilities for the labels of `like`. The support has the first call on them."""
    rest = 1 - support
    if "neutral" not in like:
        return {label: support if label == _positive_label(like) else rest for label in like}
    contradiction = min(contradiction, rest)
    return {"entailment": support, "neutral": rest - contradiction, "contradiction": contradiction}


def _label(probabilities: Probabilities, threshold: float) -> str:
    """Falling short of the threshold does not make a claim contradicted."""
    positive = _positive_label(probabilities)
    if probabilities[positive] >= threshold:
        return positive
    likeliest = max(probabilities, key=probabilities.__getitem__)
    if likeliest != positive:
        return likeliest
    return next(label for label in probabilities if label != positive)


def _positive_label(probabilities: Probabilities) -> str:
    return "entailment" if "entailment" in probabilities else "non-contradiction"


def _window(document: Document, numbers: Sequence[int]) -> Window:
    sentences = document.sentences
    beside = {number for number in numbers if sentences[number].passage == sentences[numbers[0]].passage}
    first = last = numbers[0]
    while first - 1 in beside:
        first -= 1
    while last + 1 in beside:
        last += 1
    return Window(
        premise=document.premise(numbers),
        evidence=[sentences[number] for number in numbers],
        place=numbers[0] + 1,
        sentences=len(sentences),
        span=(sentences[first].start, sentences[last].end),
    )
