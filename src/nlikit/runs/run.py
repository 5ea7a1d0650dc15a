"""A training run: a network, its pairs and its loss."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from nlikit.cache import digest, file_digest
from nlikit.checking.fitting import fits_all
from nlikit.checking.reading import ReadsClaims
from nlikit.checking.shortening import shortened
from nlikit.errors import InputError
from nlikit.messages import log
from nlikit.models.adapter import add_adapter
from nlikit.models.checkpoint import checkpoint_fingerprint
from nlikit.models.classifier import Model
from nlikit.runs.predictors import Predictor
from nlikit.runs.results import ClusterJob, Input, Results, Step
from nlikit.runs.rows import SOFT_TARGETS, EvalSetSpec, Pairs, Vectors
from nlikit.scoring.metrics import has_learnt, is_correct
from nlikit.scoring.scores import TrainedRun
from nlikit.spec import Spec
from nlikit.training.losses import Batch, cross_entropy
from nlikit.training.settings import Training

if TYPE_CHECKING:
    from torch import Tensor

    from nlikit.models.device import Precision
    from nlikit.models.network import Network


class Architecture(Input):
    """A network before training. With `vectors`, `model` names a classic model; without, a checkpoint."""

    model: str
    dropout: float | None = Field(default=None, ge=0, lt=1)
    # For a checkpoint: the layers to keep, the layers to freeze with the embeddings, and its head's order.
    layers: PositiveInt | None = None
    frozen_layers: NonNegativeInt | None = None
    labels: str | None = None
    # In place of `frozen_layers`: how many are trained, or which share, for a checkpoint of any depth.
    top_layers: PositiveInt | None = None
    top_share: float | None = Field(default=None, gt=0, le=1)
    # Whether an adapter is trained in place of the layers' own weights.
    adapter: bool = False
    # For a classic model.
    vectors: Vectors | None = None
    hidden: PositiveInt | None = None
    elmo: str | None = None

    def describe(self) -> dict[str, Any]:
        if not self.vectors:
            return super().describe()
        from nlikit.models.classic import classic_class

        network = classic_class(self.model)
        code = {"network_version": network.version} if network.version > 1 else {}
        return super().describe() | code | network.source_key()

    def build(self, study: Results, pairs: pd.DataFrame) -> "Network":
        if self.vectors:
            from nlikit.models.classic import build_classic

            settings = self.model_dump(include={"hidden", "dropout", "elmo"})
            return build_classic(self.model, self.vectors.load(study), pairs, **settings)
        from nlikit.models.load import load_trainable

        return self.prepared(load_trainable(self.model, self.layers, order=self.labels))

    def prepared(self, network: Any) -> "Network":
        """A transformer, with this dropout and these layers frozen."""
        if self.dropout is not None:
            network.set_dropout(self.dropout)
        if trained := self.trained_layers(len(network.layers)):
            network.freeze(max(len(network.layers) - trained, 0))
        elif self.frozen_layers is not None:
            network.freeze(self.frozen_layers)
        if self.adapter:
            add_adapter(network)
        return network

    def trained_layers(self, depth: int) -> int | None:
        return self.top_layers or (max(round(self.top_share * depth), 1) if self.top_share else None)

    def fingerprint(self, study: Results) -> str:
        if not self.vectors:
            return checkpoint_fingerprint(self.model)
        files = sorted(Path(self.elmo).glob("*.*")) if self.elmo else []
        return digest([file_digest(path) for path in files])


class Shortened(Pairs, ReadsClaims):
    """`data`, where each pair that does not fit the `network` is cut to its claims and their evidence."""

    data: Pairs
    network: Architecture

    def load(self, study: Results) -> pd.DataFrame:
        network = study.once((self.network, "built"), lambda: self.network.build(study, pd.DataFrame()))
        return study.once((self, "pairs"), lambda: shortened(self.data.load(study), fits_all([network])))


class Loss(Spec):
    """What a run minimises. This one is the plain cross-entropy."""

    # Whether the loss learns a number of its own for each pair, which it finds in `batch.gate`.
    gated: ClassVar[bool] = False

    def losses(self, batch: Batch) -> "Tensor":
        """One for each pair of the batch."""
        return cross_entropy(batch.log_p, batch.targets)

    def terms(self, study: Results, data: Pairs) -> dict[str, Any]:
        """What is known of each pair of `data` before training: its `weights`, and its `bias`."""
        return {}


class Run(Step, Predictor, ClusterJob):
    """Its result is the loss and dev accuracy at each check. Its weights stay in the local store."""

    network: Architecture
    data: Pairs
    dev: Pairs | None = None
    training: Training = Training()
    debias: Loss | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    # Whether the weights of every check are kept, and not only the best.
    keep_checks: bool = Field(default=False, exclude=True)

    def job(self) -> Step:
        return self

    def train(self, study: Results) -> None:
        study.result(self)

    def compute(self, study: Results) -> pd.DataFrame:
        from nlikit.models.network import Weights, readable, trained_weights
        from nlikit.training.devices import on_devices
        from nlikit.training.loop import save_tensors, train
        from nlikit.training.objective import Objective

        pairs = self.data.load(study)
        if pairs.empty:
            raise InputError("There are no pairs to train on.")
        loss = self.debias or Loss()
        terms = loss.terms(study, self.data)
        if "weight" in pairs:
            terms["weights"] = terms.get("weights", 1) * pairs.weight.to_numpy(float)
        if SOFT_TARGETS[0] in pairs:
            terms["soft"] = pairs[SOFT_TARGETS].to_numpy(float)
        dev = self.dev.load(study) if self.dev else None
        weights = study.weights_file(self)
        if weights.exists() and not readable(weights):
            log.warning("The stored weights %s are damaged, so they are trained again.", weights.name)
        log.info("Training %s on %s pairs, seed %d.", self.network.model, f"{len(pairs):,}", self.seed)

        network = self.untrained(study, pairs)
        objective = Objective(network, pairs, losses=loss.losses, gated=loss.gated, **terms)
        # A run that kept no checks cannot be finished by one that needs them all.
        unfinished = weights.with_suffix(".checks.unfinished" if self.keep_checks else ".unfinished")

        def keep(step: int) -> None:
            if self.keep_checks:
                save_tensors(trained_weights(network), _at_step(weights, step))

        def work() -> tuple[pd.DataFrame, Weights]:
            checks = train(
                objective, self.training, seed=self.seed, dev=dev, checkpoint=unfinished, on_check=keep
            )
            return checks, trained_weights(network)

        checks, best = on_devices(self.training.devices, work)
        save_tensors(best, weights)
        unfinished.unlink(missing_ok=True)
        checks.attrs = {"rows": len(pairs)}
        return checks

    def trained_run(self, study: Results, sets: Sequence[EvalSetSpec]) -> TrainedRun | None:
        """By the check on its dev rows. A record without that check is judged by its answers to MNLI."""
        if not self.dev:
            return None
        key, entry = digest(self.describe()), study.available(self)
        seconds = entry.record.provenance.get("cpu_seconds") if entry else None
        if entry and "learnt" in entry.table:
            return TrainedRun(key, bool(entry.table.learnt[entry.table.dev.idxmax()]), seconds)
        for rows in sets:
            if rows.name == "MNLI" and (answers := study.available(self.scored_on(rows))):
                gold = rows.stored(study).rows.label
                return TrainedRun(key, has_learnt(is_correct(answers.table.prediction, gold), gold), seconds)
        return None

    def trained(self, study: Results, step: int | None = None) -> "Network":
        """The network at its best check, or at `step`. Weights that are gone or damaged are made again."""
        from safetensors.torch import load_file

        from nlikit.models.network import readable, restore

        weights = _at_step(study.weights_file(self), step)
        if step is None:
            study.ensure(self, lambda: readable(weights))
        elif step not in (steps := self.kept_steps(study)):
            raise InputError(f"The run has no check at step {step}, only at {steps}.")
        network = self.untrained(study)
        restore(network, load_file(weights))
        return network.eval()

    def kept_steps(self, study: Results) -> list[int]:
        """The steps of its checks. It is trained again unless the weights of them all are at hand."""
        from nlikit.models.network import readable

        def intact() -> bool:
            entry = study.stored(self)
            return bool(
                entry and all(readable(_at_step(study.weights_file(self), step)) for step in entry.table.step)
            )

        return study.ensure(self.replace(keep_checks=True), intact).table.step.tolist()

    def model(self, study: Results, step: int | None = None) -> Model:
        return as_model(self.trained(study, step), precision=self.training.precision)

    def untrained(self, study: Results, pairs: pd.DataFrame | None = None) -> "Network":
        import torch

        pairs = self.data.load(study) if pairs is None else pairs
        torch.manual_seed(self.seed)
        return self.network.build(study, pairs)


class AfterRun(Architecture):
    """The transformer that `run` trains, as the start of another run."""

    run: Run

    @classmethod
    def of(cls, run: Run) -> "AfterRun":
        return cls(run=run, **dict(run.network))

    def build(self, study: Results, pairs: pd.DataFrame) -> "Network":
        network = self.run.trained(study).requires_grad_(True)
        return self.prepared(network)


def as_model(
    network: "Network", fingerprint: str | None = None, precision: "Precision | None" = None
) -> Model:
    """With a `fingerprint` of its weights, its answers are cached pair by pair."""
    from nlikit.models.classifier import Classifier

    return Classifier(lambda: network, fingerprint, network.labels, precision)


def _at_step(best: Path, step: int | None) -> Path:
    return best if step is None else best.with_stem(f"{best.stem}-{step}")
