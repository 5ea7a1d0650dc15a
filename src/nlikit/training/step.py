"""One update: a random batch, computed in pieces that avoid padding and shared between processes."""

import math
from collections.abc import Sequence

import torch
from accelerate import Accelerator

from nlikit.errors import InputError
from nlikit.models.batching import pieces, within_memory
from nlikit.models.device import Precision, autocast, compute_dtype, keep_freed_memory
from nlikit.training.objective import Objective
from nlikit.training.settings import Training


class Stepper:
    def __init__(self, objective: Objective, training: Training, precision: Precision) -> None:
        keep_freed_memory()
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
            for piece in pieces(self.objective.network, lengths, shrink):
                with autocast(self.precision):
                    loss = self.objective([mine[place] for place in piece], batch_weight)
                self.accelerator.backward(self.scaler.scale(loss))
                total += loss.detach()
            return total

        loss = within_memory(accumulate)
        if self.accelerator.num_processes > 1:
            self._sum_over_processes()
        return float(self.accelerator.reduce(loss, "sum"))

    def _sum_over_processes(self) -> None:
        # Each piece is already divided by the whole batch's weight, so the shares add and are not averaged.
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
