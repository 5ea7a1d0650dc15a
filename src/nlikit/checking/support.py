"""How well its evidence supports each claim, and so each answer.

The best window supports a claim, and the weakest claim decides the answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import pandas as pd

from nlikit.checking.windows import NO_WINDOW, Window
from nlikit.data.labels import LABELS
from nlikit.data.pairs import TEXT
from nlikit.models.classifier import Model
from nlikit.scoring.predictions import probability_columns

Probabilities = dict[str, float]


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


def judge_windows(model: Model, claims: Sequence[tuple[str, Sequence[Window]]]) -> list[list[Judgement]]:
    """What `model` makes of each window of each of the `claims`. It is asked once, about them all."""
    pairs = [(window.premise, claim) for claim, windows in claims for window in windows]
    if not pairs:
        return [[] for _ in claims]
    predictions = model.predict(pd.DataFrame(pairs, columns=TEXT))
    labels = probability_columns(predictions)
    rows = iter(predictions.to_dict("records"))

    def judged(window: Window) -> Judgement:
        row = next(rows)
        probabilities = {label: row[label] for label in labels}
        return Judgement(row["prediction"], probabilities, window, row.get("truncated", False))

    return [[judged(window) for window in windows] for _, windows in claims]


def unasked(labels: Sequence[str], holds: bool, window: Window = NO_WINDOW) -> Judgement:
    """A judgement over these `labels` that needs no model.

    It `holds` where nothing is claimed. It does not where nothing could support the claim, and that is no
    contradiction.
    """
    probabilities = dict.fromkeys((label for label in LABELS if label in labels), 0.0)
    positive = _positive_label(probabilities)
    is_about_support = positive == "entailment"
    label = (
        positive if holds or not is_about_support else next(one for one in probabilities if one != positive)
    )
    return Judgement(label, probabilities | {label: 1.0}, window, truncated=False)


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
