"""The ways to train against bias-only models (section 3 of the paper)."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, NonNegativeFloat

from nlikit.methods.debias import instance_weights, joint_bias
from nlikit.scoring.predictions import class_probabilities
from nlikit.spec import Spec
from nlikit.study.predictors import Predictions
from nlikit.study.steps import Pairs, Predictor

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Debias(Spec):
    biases: tuple[Predictor, ...] = Field(min_length=1)

    @abstractmethod
    def terms(self, study: "Results", data: Pairs) -> dict[str, Any]:
        """Arguments for the `Objective` on `data`."""

    def probabilities(self, study: "Results", data: Pairs) -> list[np.ndarray]:
        return [class_probabilities(study.result(Predictions(model=bias, rows=data))) for bias in self.biases]


class Reweight(Debias):
    """Instance reweighting. With several biases it is the paper's MixWeight."""

    def terms(self, study: "Results", data: Pairs) -> dict[str, Any]:
        return {"weights": instance_weights(self.probabilities(study, data), data.load(study).label)}


class BiasProduct(Debias):
    """The product of experts. With several biases it is the paper's AddProduct."""

    def terms(self, study: "Results", data: Pairs) -> dict[str, Any]:
        return {"bias": joint_bias(self.probabilities(study, data))}


class LearnedMixin(BiasProduct):
    """Clark et al.'s product in which the model learns, pair by pair, how far to trust the bias."""

    entropy: NonNegativeFloat = 0.03

    def terms(self, study: "Results", data: Pairs) -> dict[str, Any]:
        return super().terms(study, data) | {"mixin_entropy": self.entropy}
