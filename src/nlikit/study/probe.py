"""What each layer of a transformer knows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

from nlikit.errors import InputError
from nlikit.scoring.predictions import from_labels
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.spec import Spec
from nlikit.study.rows import SetRows
from nlikit.study.steps import Pairs, Predictor, Step

if TYPE_CHECKING:
    from nlikit.methods.probe import LinearProbes
    from nlikit.study.results import Results

Cards = dict[str, Scorecard]


class Probes(Spec):
    """A linear classifier on each layer of `model`, trained on `data`. `seed` is for their controls."""

    model: Predictor
    data: Pairs
    seed: NonNegativeInt = 0

    def fitted(self, study: "Results") -> "LinearProbes":
        from nlikit.methods.probe import LinearProbes

        def fit() -> LinearProbes:
            return LinearProbes(self.vectors(study, self.data), self.data.load(study).label, self.seed)

        return study.once((self, *study.fingerprints(self)), fit)

    def vectors(self, study: "Results", rows: Pairs) -> dict[str, np.ndarray]:
        from nlikit.methods.probe import sentence_vectors
        from nlikit.models.transformer import Transformer

        network = getattr(study.model(self.model), "network", None)
        if not isinstance(network, Transformer):
            raise InputError("Only a single transformer has layers to probe. Name a checkpoint.")
        return sentence_vectors(network, rows.load(study))


class LayerLabels(Step):
    probes: Probes
    rows: Pairs

    def compute(self, study: "Results") -> pd.DataFrame:
        return self.probes.fitted(study).predict(self.probes.vectors(study, self.rows))


def score_layers(study: "Results", seeds: Sequence[Probes], sets: Sequence[SetRows]) -> tuple[Cards, Cards]:
    """A scorecard for each layer's probe, and one for its shuffled-label control."""
    by_seed = [[study.result(LayerLabels(probes=probes, rows=rows)) for rows in sets] for probes in seeds]
    test_sets = [study.test_set(rows) for rows in sets]

    def card(column: str) -> Scorecard:
        scored = [
            Scored(test_set, [from_labels(table[column]) for table in tables])
            for test_set, *tables in zip(test_sets, *by_seed, strict=True)
        ]
        return Scorecard(scored, paired=True)

    layers = [column for column in by_seed[0][0] if not column.endswith("shuffled")]
    return {layer: card(layer) for layer in layers}, {layer: card(f"{layer} shuffled") for layer in layers}
