"""Chapter 6: what each layer of a transformer knows (Figure 2 of the paper)."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeInt

from nlikit.errors import InputError
from nlikit.messages import progress
from nlikit.report.papers import HIGHER_LAYERS_ON_ANLI
from nlikit.report.plots import Plot, panels
from nlikit.report.replication import Replication, claim
from nlikit.report.scores import Cards, caption
from nlikit.report.table import number, titled
from nlikit.runs.predictors import Predictor, System, trained_runs
from nlikit.runs.profile import Section, Size
from nlikit.runs.results import Results, Step
from nlikit.runs.rows import EvalSetSpec, Pairs
from nlikit.scoring.predictions import from_labels
from nlikit.scoring.scores import Scorecard, Scored

if TYPE_CHECKING:
    from nlikit.models.transformer import Transformer

_PENALTIES = np.logspace(0, 5, 11)


class ProbeChapter(Section):
    """The model is a checkpoint or a learner."""

    model: str
    rows: Size = None
    test_rows: dict[str, Size] = Field(default_factory=dict)


def sentence_vectors(network: "Transformer", pairs: pd.DataFrame) -> dict[str, np.ndarray]:
    """From one forward pass: the vectors of layer `1`, `2` and so on, and their element-wise `max`."""
    from nlikit.models.device import default_precision
    from nlikit.models.network import run_micro_batches

    stacked: np.ndarray = np.empty(0)
    with progress("Reading layers", len(pairs)) as bar:
        examples = network.encode(pairs)
        for piece, values in run_micro_batches(network, examples, network.layer_vectors, default_precision()):
            if not stacked.size:
                stacked = np.empty((len(pairs), *values.shape[1:]), np.float32)
            stacked[piece] = values
            bar.update(len(piece))
    layers = {str(layer + 1): stacked[:, layer] for layer in range(stacked.shape[1])}
    return layers | {"max": stacked.max(axis=1)}


class LinearProbes:
    """A ridge classifier a layer, and its control, which learns the same labels in a shuffled order.

    The penalty is chosen by leaving out one training row at a time. The control takes the same one: left to
    choose, it would learn nothing by design.
    """

    def __init__(self, vectors: dict[str, np.ndarray], labels: pd.Series, seed: int) -> None:
        from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        true = labels.to_numpy(str)
        shuffled = np.random.RandomState(seed).permutation(true)
        self.probes = {}
        for layer, features in vectors.items():
            probe = make_pipeline(StandardScaler(), RidgeClassifierCV(_PENALTIES)).fit(features, true)
            control = make_pipeline(StandardScaler(), RidgeClassifier(probe[-1].alpha_))
            self.probes[layer] = (probe, control.fit(features, shuffled))

    def predict(self, vectors: dict[str, np.ndarray]) -> pd.DataFrame:
        """The labels from each layer, in columns like `3` and `3 shuffled`."""
        labels = {}
        for layer, (probe, control) in self.probes.items():
            labels[layer] = probe.predict(vectors[layer])
            labels[f"{layer} shuffled"] = control.predict(vectors[layer])
        return pd.DataFrame(labels, dtype="str")


class Probes(System):
    """A linear classifier on each layer of `model`, trained on `data`. `seed` is for their controls."""

    model: Predictor
    data: Pairs
    seed: NonNegativeInt = 0

    def scored_on(self, rows: Pairs) -> Step:
        return LayerLabels(probes=self, rows=rows)

    def fitted(self, study: Results) -> LinearProbes:
        def fit() -> LinearProbes:
            return LinearProbes(self.vectors(study, self.data), self.data.load(study).label, self.seed)

        return study.once((self, *study.fingerprints(self)), fit)

    def vectors(self, study: Results, rows: Pairs) -> dict[str, np.ndarray]:
        from nlikit.models.transformer import Transformer

        network = getattr(self.model.loaded(study), "network", None)
        if not isinstance(network, Transformer):
            raise InputError("Only a single transformer has layers to probe. Name a checkpoint.")
        return sentence_vectors(network, rows.load(study))


class LayerLabels(Step):
    probes: Probes
    rows: Pairs

    def compute(self, study: Results) -> pd.DataFrame:
        return self.probes.fitted(study).predict(self.probes.vectors(study, self.rows))


def score_layers(study: Results, seeds: Sequence[Probes], sets: Sequence[EvalSetSpec]) -> tuple[Cards, Cards]:
    """A scorecard for each layer's probe, and one for its shuffled-label control."""
    by_seed = [[study.result(LayerLabels(probes=probes, rows=rows)) for rows in sets] for probes in seeds]
    test_sets, runs = [rows.stored(study) for rows in sets], trained_runs(study, seeds, sets)

    def card(column: str) -> Scorecard:
        scored = [
            Scored(test_set, [from_labels(table[column]) for table in tables])
            for test_set, *tables in zip(test_sets, *by_seed, strict=True)
        ]
        return Scorecard(scored, paired=True, runs=runs)

    layers = [column for column in by_seed[0][0] if not column.endswith("shuffled")]
    return {layer: card(layer) for layer in layers}, {layer: card(f"{layer} shuffled") for layer in layers}


def claims(cards: Cards) -> list[Replication | None]:
    """The top third of the layers against the bottom third."""
    layers = [layer for layer in cards if layer != "max"]
    third = max(len(layers) // 3, 1)
    says = partial(claim, cards=cards, methods=layers[-third:], against=layers[:third])
    on_anli = says("Higher layers score lower on ANLI", names=["ANLI"], expected=-1)
    return [
        says("Higher layers score higher on the adversarial sets", names=["adversarial"]),
        says("Higher layers generalise better", names=["generalisation"]),
        says("Higher layers score higher on SNLI and MNLI", names=["SNLI", "MNLI"]),
        on_anli and replace(on_anli, paper=HIGHER_LAYERS_ON_ANLI),
    ]


def layer_plot(cards: Cards, controls: Cards, names: Sequence[str]) -> Plot:
    """A heat map of the probes' scores, a row a set and a column a layer, beside one of their controls'."""
    figure, axes = panels(max(7.6, 2.8 + 0.7 * len(cards)), 1.1 + 0.3 * len(names), columns=2)
    for panel, title, shown in zip(axes, ["True labels", "Shuffled labels"], [cards, controls], strict=True):
        scores = np.array([[card[name].score for card in shown.values()] for name in names])
        image = panel.imshow(scores, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        for (row, column), score in np.ndenumerate(scores):
            colour = "w" if score > 62 else "k"
            panel.text(column, row, number(score, digits=0), ha="center", va="center", size=9, color=colour)
        panel.set_xticks(range(len(shown)), list(shown))
        panel.set_title(title, size=10)
        panel.set_xlabel("Layer")
    axes[0].set_yticks(range(len(names)), [titled(name) for name in names])
    figure.colorbar(image, ax=axes, label="Score", shrink=0.7)
    return Plot(figure, caption(cards, names, "Darker is higher."))
