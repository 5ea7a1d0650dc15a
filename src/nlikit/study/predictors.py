"""Models that a study takes as they are, and any model's stored predictions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import Field

from nlikit.models import model
from nlikit.models.checkpoint import checkpoint_fingerprint
from nlikit.scoring.predictions import mean_predictions, probability_columns
from nlikit.study.steps import Input, Pairs, Predictor, Step

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Checkpoint(Predictor, Input):
    """A trained Hugging Face checkpoint. `labels` states the order of its outputs."""

    name: str
    labels: str | None = None

    def model(self, study: "Results") -> model.Model:
        from nlikit.models.load import load_classifier

        return load_classifier(self.name, self.labels)

    def fingerprint(self, study: "Results") -> str:
        return checkpoint_fingerprint(self.name)


class Ensemble(Predictor):
    """The mean of its members' probabilities."""

    members: tuple[Predictor, ...] = Field(min_length=1)

    def model(self, study: "Results") -> model.Model:
        return model.Ensemble([member.model(study) for member in self.members])

    def predictions(self, study: "Results", rows: Pairs) -> pd.DataFrame:
        return mean_predictions([study.result(Predictions(model=part, rows=rows)) for part in self.members])


class Predictions(Step):
    model: Predictor
    rows: Pairs

    def compute(self, study: "Results") -> pd.DataFrame:
        table = self.model.predictions(study, self.rows)
        return table.astype(dict.fromkeys(probability_columns(table), np.float16))
