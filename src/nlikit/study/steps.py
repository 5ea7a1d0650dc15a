"""The kinds of specification that a study is made of."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

from nlikit.data.labels import CLASSES
from nlikit.spec import Spec

if TYPE_CHECKING:
    from nlikit.models.model import Model
    from nlikit.study.results import Results

SOFT_TARGETS = [f"target_{label}" for label in CLASSES]


class Step(Spec):
    """Work whose result is stored. The result holds no corpus text, so that it may be published."""

    @abstractmethod
    def compute(self, study: "Results") -> pd.DataFrame:
        """A table. Its `attrs` are stored with it."""

    def is_whole(self, table: pd.DataFrame) -> bool:
        """Whether a stored table has every column that `compute` gives. A live run replaces one that lacks any."""
        return True


class Input(Spec):
    """Something that is named here and kept elsewhere, so that it can change under the same name."""

    # Whether a study reads it once, and so needs its fingerprint once.
    fixed: ClassVar[bool] = False

    @abstractmethod
    def fingerprint(self, study: "Results") -> str: ...


class Pairs(Spec):
    @abstractmethod
    def load(self, study: "Results") -> pd.DataFrame:
        """A table of pairs. In training, a `weight` column weighs them, and `SOFT_TARGETS` replace labels."""


class Predictor(Spec):
    @abstractmethod
    def model(self, study: "Results") -> "Model":
        """The model itself, after any training that it needs."""

    def predictions(self, study: "Results", rows: Pairs) -> pd.DataFrame:
        return study.model(self).predict(rows.load(study))
