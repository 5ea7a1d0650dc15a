"""The three bias-only models (section 3.2 of the paper)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
import xxhash
from pydantic import Field

from nlikit.models.model import Model
from nlikit.study.rows import Vectors
from nlikit.study.run import Run
from nlikit.study.steps import Pairs, Predictor

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Overlap(Predictor):
    data: Pairs
    vectors: Vectors | None
    features: Literal["liu", "clark"] = "liu"
    balanced: bool = True

    def model(self, study: "Results") -> Model:
        from nlikit.methods.bias import overlap_features, overlap_model

        vectors = self.vectors.load(study) if self.vectors else None
        features = partial(overlap_features, vectors=vectors, kind=self.features)
        return overlap_model(features, self.data.load(study), self.balanced)


class Length(Predictor):
    data: Pairs

    def model(self, study: "Results") -> Model:
        from nlikit.methods.bias import FeatureModel, length_features

        return FeatureModel(length_features, self.data.load(study))


class HypothesisOnly(Predictor):
    """`run` without premises. It can memorise, so each hypothesis is scored by a copy that never saw it."""

    run: Run
    folds: int = Field(default=2, ge=2)

    @property
    def runs(self) -> list[Run]:
        parts = [OtherFolds(data=self.run.data, fold=fold, folds=self.folds) for fold in range(self.folds)]
        return [self.run.replace(data=part, dev=None) for part in parts]

    def parts(self) -> Iterable[object]:
        return self.runs

    def model(self, study: "Results") -> Model:
        return _OutOfFold([run.model(study) for run in self.runs])


class OtherFolds(Pairs):
    """The hypotheses of `data` outside one fold."""

    data: Pairs
    fold: int
    folds: int

    def load(self, study: "Results") -> pd.DataFrame:
        pairs = self.data.load(study)
        return pairs[_folds(pairs, self.folds) != self.fold].assign(premise="")


@dataclass(frozen=True)
class _OutOfFold:
    models: Sequence[Model]

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        blind = pairs.assign(premise="").reset_index(drop=True)
        parts = blind.groupby(_folds(blind, len(self.models)))
        return pd.concat(
            self.models[fold].predict(part).set_axis(part.index) for fold, part in parts
        ).sort_index()


def _folds(pairs: pd.DataFrame, count: int) -> np.ndarray:
    """By the text, so that a repeated hypothesis cannot stand on both sides."""
    return np.array(
        [xxhash.xxh32_intdigest(text.strip().lower().encode()) % count for text in pairs.hypothesis]
    )
