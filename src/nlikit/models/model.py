"""The one interface that every model has, and the models that need no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import pandas as pd

from nlikit.scoring.predictions import mean_predictions


class Model(Protocol):
    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """A table of predictions (see `nlikit.scoring.predictions`), one row a pair."""


@dataclass(frozen=True)
class MeanModel:
    """An ensemble: the mean of its members' probabilities."""

    members: Sequence[Model]

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        return mean_predictions([member.predict(pairs) for member in self.members])
