"""Training that goes on from a trained model: where it starts, and a step back towards the start."""

from typing import TYPE_CHECKING

import pandas as pd
from pydantic import Field

from nlikit.cache import digest
from nlikit.models.model import Model
from nlikit.study.run import Architecture, Run, as_model
from nlikit.study.steps import Predictor

if TYPE_CHECKING:
    from nlikit.models.network import Network
    from nlikit.study.results import Results


class AfterRun(Architecture):
    """The transformer that `run` trains, as the start of another run."""

    run: Run

    @classmethod
    def of(cls, run: Run) -> "AfterRun":
        return cls(run=run, **dict(run.network))

    def build(self, study: "Results", pairs: pd.DataFrame) -> "Network":
        network = self.run.trained(study).requires_grad_(True)
        return self.prepared(network)


class Unchanged(Predictor):
    """`network` before training. Unlike its checkpoint, it shares its frozen layers' output with its runs."""

    network: Architecture

    def model(self, study: "Results") -> Model:
        from nlikit.models.weights import weights_fingerprint

        network = self.network.build(study, pd.DataFrame()).eval()
        # The checkpoint's own fingerprint covers its tokeniser.
        return as_model(
            network, digest(weights_fingerprint(network.state_dict()), self.network.fingerprint(study))
        )


class Blend(Predictor):
    """Weights that lie a `share` of the way from a run's start to its end (Wortsman et al., 2022)."""

    run: Run
    share: float = Field(default=1, gt=0, le=1)

    def network(self, study: "Results") -> "Network":
        from nlikit.models.weights import restore, trained_weights

        network = self.run.trained(study)
        if self.share < 1:
            start, end = trained_weights(self.run.untrained(study)), trained_weights(network)
            restore(network, {name: start[name].lerp(end[name], self.share) for name in end})
        return network

    def model(self, study: "Results") -> Model:
        return as_model(self.network(study))
