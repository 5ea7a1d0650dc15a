"""Several tables of pairs as one."""

from typing import TYPE_CHECKING, Literal

import pandas as pd
from pydantic import Field, NonNegativeFloat

from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError
from nlikit.methods.merge import size_weights
from nlikit.study.steps import Pairs

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Merged(Pairs):
    """`weights` has a number for each part, or is `size` to give each part the same total weight."""

    tables: tuple[Pairs, ...] = Field(min_length=1)
    weights: Literal["size"] | tuple[NonNegativeFloat, ...] | None = None

    def load(self, study: "Results") -> pd.DataFrame:
        parts = [table.load(study).filter([*COLUMNS, "weight"]) for table in self.tables]
        weights = size_weights([len(part) for part in parts]) if self.weights == "size" else self.weights
        if weights and (len(weights) != len(parts) or not any(weights)):
            raise InputError(f"Give a weight for each of the {len(parts)} training sets, and not all 0.")
        weighted = zip(parts, weights or [1.0] * len(parts), strict=True)
        return pd.concat(
            (part.assign(weight=weight * part.get("weight", 1)) for part, weight in weighted),
            ignore_index=True,
        )
