"""Linear classifiers on the sentence vector of each layer (Figure 2 of the paper)."""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier, RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nlikit.models.device import default_precision
from nlikit.models.inference import run_pieces
from nlikit.models.transformer import Transformer
from nlikit.progress import progress

_PENALTIES = np.logspace(0, 5, 11)


def sentence_vectors(network: Transformer, pairs: pd.DataFrame) -> dict[str, np.ndarray]:
    """From one forward pass: the vectors of layer `1`, `2` and so on, and their element-wise `max`."""
    stacked: np.ndarray = np.empty(0)
    with progress("Reading layers", len(pairs)) as bar:
        examples = network.encode(pairs)
        for piece, values in run_pieces(network, examples, network.layer_vectors, default_precision()):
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
