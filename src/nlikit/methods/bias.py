"""Bias-only models that read a few features: word overlap and sentence length."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nlikit.data.pairs import words
from nlikit.data.vectors import WordVectors
from nlikit.errors import InputError
from nlikit.scoring.predictions import from_probabilities

Features = Callable[[pd.DataFrame], np.ndarray]


class FeatureModel:
    """A logistic regression. With a handful of weights it cannot memorise, so it may score its own rows."""

    def __init__(self, features: Features, pairs: pd.DataFrame, balanced: bool = False) -> None:
        if pairs.label.nunique() < 2:
            raise InputError("A bias-only model needs training pairs of at least two labels.")
        regression = LogisticRegression(C=100, class_weight="balanced" if balanced else None, max_iter=1000)
        self.features = features
        self.pipeline = make_pipeline(StandardScaler(), regression).fit(
            features(pairs), pairs.label.to_numpy()
        )

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        return from_probabilities(self.pipeline.predict_proba(self.features(pairs)), self.pipeline.classes_)


def overlap_model(features: Features, pairs: pd.DataFrame, balanced: bool = True) -> FeatureModel:
    """It tells entailment from the rest. Clark et al. (2019) weigh the two equally, which is `balanced`."""
    binary = pairs.label.where(pairs.label == "entailment", "non-entailment")
    return FeatureModel(features, pairs.assign(label=binary)[pairs.label != "non-contradiction"], balanced)


def length_features(pairs: pd.DataFrame) -> np.ndarray:
    premise, hypothesis = np.array([[len(first), len(second)] for first, second in _words(pairs)]).T
    return np.column_stack([premise, hypothesis, (premise + hypothesis) / 2, premise - hypothesis])


def overlap_features(
    pairs: pd.DataFrame, vectors: WordVectors | None, kind: Literal["liu", "clark"] = "liu"
) -> np.ndarray:
    """Liu et al.'s five features or Clark et al.'s seven. Without `vectors`, a word is near only itself."""
    similarities = _similarities(vectors)
    rows = []
    for premise, hypothesis in _words(pairs):
        present = set(premise)
        found = [word in present for word in hypothesis] or [False]
        nearest = np.sort(similarities(premise, hypothesis, found))
        row = [f" {' '.join(hypothesis)} " in f" {' '.join(premise)} ", all(found), sum(found) / len(found)]
        if kind == "liu":
            rows.append([*row, 1 - nearest.mean(), 1 - nearest[0]])
        else:
            longer = math.log(max(len(premise) - len(hypothesis), 1))
            rows.append([*row, longer, nearest.mean(), nearest[0], nearest[1] if len(nearest) > 1 else 0])
    return np.array(rows, dtype=float)


def _similarities(vectors: WordVectors | None) -> Callable[[list[str], list[str], list[bool]], np.ndarray]:
    """A function that gives each hypothesis word's best cosine with a premise word."""

    @cache
    def unit(word: str) -> np.ndarray:
        assert vectors is not None
        row = vectors.row(word)
        vector = np.zeros(vectors.width) if row is None else np.array(vectors.matrix[row])
        return vector / (np.linalg.norm(vector) or 1)

    def best(premise: list[str], hypothesis: list[str], found: list[bool]) -> np.ndarray:
        if vectors is None or not premise or not hypothesis:
            return np.array(found, dtype=float)
        cosines = np.array([unit(word) for word in hypothesis]) @ np.array([unit(word) for word in premise]).T
        return np.where(found, 1, cosines.max(axis=1))

    return best


def _words(pairs: pd.DataFrame) -> Iterator[tuple[list[str], list[str]]]:
    for premise, hypothesis in zip(pairs.premise.tolist(), pairs.hypothesis.tolist(), strict=True):
        yield _lower_words(premise), _lower_words(hypothesis)


def _lower_words(text: str) -> list[str]:
    # The closing stop would hide that a hypothesis is a run of words from the middle of the premise.
    return words(text.lower().rstrip(" .!?"))
