"""Several tables of pairs as one."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Literal

import pandas as pd
from pydantic import Field, NonNegativeFloat

from nlikit.data.evalset import STRESS
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError
from nlikit.methods.merge import performance_weights, size_weights
from nlikit.scoring.scorecard import Scorecard
from nlikit.study.rows import SetRows
from nlikit.study.steps import SOFT_TARGETS, Pairs, Predictor, Step

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Performance(Step):
    """A `weight` for each corpus, from the mean `score` on `sets` of the seeds that trained on it alone."""

    runs: tuple[tuple[Predictor, ...], ...] = Field(min_length=1)
    sets: tuple[SetRows, ...] = Field(min_length=1)

    def compute(self, study: "Results") -> pd.DataFrame:
        scores = [_mean_score(study.score(seeds, self.sets)) for seeds in self.runs]
        return pd.DataFrame({"score": scores, "weight": performance_weights(scores)})


def _mean_score(card: Scorecard) -> float:
    """The stress tests count once, as they do in the paper's table."""
    names = {"ST" if name in STRESS and "ST" in card else name for name in card.sets}
    return fmean(card[name].score for name in sorted(names))


class Merged(Pairs):
    """`weights` has a number for each part, or is `size` to give each part the same total weight."""

    tables: tuple[Pairs, ...] = Field(min_length=1)
    weights: Literal["size"] | Performance | tuple[NonNegativeFloat, ...] | None = None

    def load(self, study: "Results") -> pd.DataFrame:
        parts = [table.load(study).filter([*COLUMNS, "weight", *SOFT_TARGETS]) for table in self.tables]
        weights = self.weights_of(study, [len(part) for part in parts])
        if len(weights) != len(parts) or not any(weights):
            raise InputError(f"Give a weight for each of the {len(parts)} training sets, and not all 0.")
        weighted = zip(parts, weights, strict=True)
        return pd.concat(
            (part.assign(weight=weight * part.get("weight", 1)) for part, weight in weighted),
            ignore_index=True,
        )

    def weights_of(self, study: "Results", sizes: Sequence[int]) -> Sequence[float]:
        """The weight of a pair from each part."""
        if isinstance(self.weights, Performance):
            return study.result(self.weights).weight.tolist()
        if self.weights == "size":
            return size_weights(sizes)
        return self.weights or [1.0] * len(sizes)
