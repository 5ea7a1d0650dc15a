"""The one training loop, for every network and loss, with its update step and its checkpoints."""

import json
import math
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from accelerate import Accelerator
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from nlikit.cache import atomic, unwritable
from nlikit.errors import InputError
from nlikit.messages import log, progress
from nlikit.models.device import Precision, autocast, compute_dtype, default_precision
from nlikit.models.network import (
    Weights,
    checksum,
    micro_batches,
    probabilities,
    readable,
    restore,
    trained_weights,
    within_memory,
)
from nlikit.scoring.metrics import has_learnt, is_correct
from nlikit.training.objective import Objective
from nlikit.training.settings import Training


class Stepper:
    def __init__(self, objective: Objective, training: Training, precision: Precision) -> None:
        self.accelerator = Accelerator(cpu=not torch.cuda.is_available())
        self.objective = objective.to(self.accelerator.device)
        self.training, self.precision = training, precision
        self.parameters = [parameter for parameter in objective.parameters() if parameter.requires_grad]
        self.optimiser = _optimiser(self.parameters, training)
        self.scaler = torch.amp.GradScaler(enabled=compute_dtype(precision) == torch.float16)

    def step(self, batch: Sequence[int], rate: float) -> float:
        loss = self.gradients(batch)
        _require_finite(loss)
        self.scaler.unscale_(self.optimiser)
        norm = torch.nn.utils.get_total_norm([p.grad for p in self.parameters if p.grad is not None])
        if norm > self.training.clip:
            torch.nn.utils.clip_grads_with_norm_(self.parameters, self.training.clip, norm)
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return loss

    def require_sound(self, batch: Sequence[int]) -> None:
        """A step can ruin the weights, which only the next loss would show. Kept weights may have no next."""
        with torch.no_grad(), autocast(self.precision):
            _require_finite(float(self.objective.eval()(batch[:1], 1.0)))

    def gradients(self, batch: Sequence[int]) -> float:
        """Leave the gradients of the whole batch on the parameters, and return its loss."""
        mine = batch[self.accelerator.process_index :: self.accelerator.num_processes]
        lengths = [len(self.objective.examples[row]) for row in mine]
        batch_weight = float(self.objective.weights[list(batch)].sum())

        def accumulate(shrink: int) -> torch.Tensor:
            self.objective.train().zero_grad()
            total = torch.zeros((), device=self.accelerator.device)
            for micro_batch in micro_batches(self.objective.network, lengths, shrink):
                with autocast(self.precision):
                    loss = self.objective([mine[place] for place in micro_batch], batch_weight)
                self.accelerator.backward(self.scaler.scale(loss))
                total += loss.detach()
            return total

        loss = within_memory(accumulate)
        if self.accelerator.num_processes > 1:
            self._sum_over_processes()
        return float(self.accelerator.reduce(loss, "sum"))

    def _sum_over_processes(self) -> None:
        # Each micro-batch is already divided by the whole batch's weight, so the shares add up.
        shares = [torch.zeros_like(p) if p.grad is None else p.grad for p in self.parameters]
        total = self.accelerator.reduce(torch.nn.utils.parameters_to_vector(shares), "sum")
        for parameter, part in zip(self.parameters, total.split([s.numel() for s in shares]), strict=True):
            parameter.grad = part.view_as(parameter)


def _require_finite(loss: float) -> None:
    if not math.isfinite(loss):
        raise InputError("The loss is no longer a number, so training stopped. Lower the learning rate.")


def _optimiser(parameters: list[torch.nn.Parameter], training: Training) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in parameters if p.ndim > 1], "weight_decay": training.weight_decay},
        {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
    ]
    if training.optimiser == "adamw":
        return torch.optim.AdamW(groups, training.rate, fused=True)
    if training.optimiser == "adagrad":
        return torch.optim.Adagrad(groups, training.rate, initial_accumulator_value=0.1)
    return torch.optim.SGD(groups, training.rate)


@dataclass
class State:
    step: int = 0
    losses: list[float] = field(default_factory=list)  # of the steps since the last check
    checks: list[dict[str, float]] = field(default_factory=list)
    best: Weights = field(default_factory=dict)

    @property
    def dev_scores(self) -> list[float]:
        return [check["dev"] for check in self.checks if "dev" in check]


def save_tensors(tensors: Weights, path: Path, metadata: dict[str, str] | None = None) -> None:
    metadata = metadata or {}
    try:
        with atomic(path) as scratch:
            save_file(tensors, scratch, metadata | {"checksum": checksum(tensors, metadata)})
    except (SafetensorError, OSError) as error:
        raise unwritable(path, error) from error


def save_state(state: State, stepper: Stepper, path: Path) -> None:
    groups = {"now": trained_weights(stepper.objective), "best": state.best}
    groups |= {str(index): moments for index, moments in stepper.optimiser.state_dict()["state"].items()}
    tensors = {f"{group}/{name}": value for group, part in groups.items() for name, value in part.items()}
    counters = [state.step, state.losses, state.checks, stepper.scaler.state_dict()]
    save_tensors(tensors, path, {"counters": json.dumps(counters)})


def load_state(stepper: Stepper, path: Path | None) -> State:
    """The saved state, put into `stepper`; or a fresh one if there is none that can be read."""
    if path is None or not path.exists():
        return State()
    if not readable(path):
        log.warning("The training checkpoint %s is damaged, so the run starts again.", path.name)
        return State()
    groups: dict[str, Weights] = {}
    with safe_open(path, "pt") as file:
        step, losses, checks, scaler = json.loads(file.metadata()["counters"])
        for key in file.keys():  # noqa: SIM118 (it is not a mapping)
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    restore(stepper.objective, groups.pop("now"))
    best = groups.pop("best", {})
    moments = {int(index): part for index, part in groups.items()}
    stepper.optimiser.load_state_dict(stepper.optimiser.state_dict() | {"state": moments})
    if scaler:  # Only a run in float16 has one, and this run may be on another device.
        stepper.scaler.load_state_dict(scaler)
    log.info("Resuming from step %d.", step)
    return State(step, losses, checks, best)


def train(
    objective: Objective,
    training: Training,
    *,
    seed: int = 0,
    dev: pd.DataFrame | None = None,
    precision: Precision | None = None,
    checkpoint: Path | None = None,
    on_check: Callable[[int], None] = lambda step: None,
) -> pd.DataFrame:
    """Train, and leave the network at its best check on `dev`. Returns a row for each check.

    A run that was stopped goes on from the file `checkpoint`, and ends as an unbroken one does.
    """
    network, rows = objective.network, len(objective.examples)
    stepper = Stepper(objective, training, precision or training.precision or default_precision())
    state = load_state(stepper, checkpoint)
    dev_examples = [] if dev is None else network.encode(dev)
    steps, check_steps = training.steps(rows), training.check_steps(rows)
    saved, leads = time.monotonic(), stepper.accelerator.is_main_process

    with progress("Training", steps - state.step, unit="step", shown=leads) as bar:
        for batch in islice(batches(rows, training.batch, seed), state.step, steps):
            # Dropout depends on nothing but the step, so no generator's state has to be saved.
            entropy = np.random.SeedSequence([seed, state.step, stepper.accelerator.process_index])
            torch.manual_seed(int(entropy.generate_state(1)[0]))
            state.losses.append(stepper.step(batch, training.rate_at(state.step, steps, state.dev_scores)))
            state.step += 1
            bar.update()
            if state.step in check_steps:
                stepper.require_sound(batch)
                _check(state, stepper, dev, dev_examples)
                if leads:
                    on_check(state.step)
                if training.exhausted(state.dev_scores):
                    break
            due = time.monotonic() - saved >= training.seconds_between_saves
            if checkpoint and due and leads:
                save_state(state, stepper, checkpoint)
                saved = time.monotonic()

    if state.best:
        restore(network, state.best)
    objective.eval().zero_grad()
    return pd.DataFrame(state.checks)


def batches(rows: int, size: int, seed: int) -> Iterator[list[int]]:
    """Random batches without end. Each epoch holds every row once."""
    for epoch in count():
        order = np.random.RandomState([seed, epoch]).permutation(rows).tolist()
        yield from (order[start : start + size] for start in range(0, rows, size))


def _check(state: State, stepper: Stepper, dev: pd.DataFrame | None, examples: Sequence[Sized]) -> None:
    check = {"step": state.step, "loss": float(np.mean(state.losses))}
    if dev is not None:
        right = _right(stepper, examples, dev.label)
        check |= {"dev": 100 * int(right.sum()) / len(right), "learnt": has_learnt(right, dev.label)}
        if check["dev"] > max(state.dev_scores, default=-math.inf):
            state.best = trained_weights(stepper.objective.network)
    state.checks.append(check)
    state.losses = []


def _right(stepper: Stepper, examples: Sequence[Sized], gold: pd.Series) -> np.ndarray:
    """Whether each row is answered rightly. Each process scores its share of them."""
    accelerator, network = stepper.accelerator, stepper.objective.network
    mine = slice(accelerator.process_index, None, accelerator.num_processes)
    predicted = np.array(network.labels)[probabilities(network, examples[mine], stepper.precision).argmax(1)]
    right = np.zeros(len(examples), dtype=int)
    right[mine] = is_correct(predicted, gold.iloc[mine])
    return accelerator.reduce(torch.tensor(right, device=accelerator.device), "sum").cpu().numpy() > 0
