"""How a network is trained."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from nlikit.spec import Spec


class Training(Spec):
    """The defaults are those of Clark et al. (2019) for BERT."""

    epochs: PositiveFloat = 3
    batch: PositiveInt = 32
    rate: PositiveFloat = 5e-5
    optimiser: Literal["adamw", "adagrad", "sgd"] = "adamw"
    # `plateau` is InferSent's: 1% less after each check, and a fifth after a check that is not the best.
    schedule: Literal["linear", "constant", "plateau"] = "linear"
    warmup: float = Field(default=0.1, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.01
    clip: PositiveFloat = 1.0
    # How often the dev set is scored, the last time at the end; and how many poor checks end the training.
    checks: PositiveInt = 3
    patience: PositiveInt | None = None
    # `mixed` trains and scores in 16 bits where the hardware has them. By default only a GPU does.
    precision: Literal["full", "mixed"] | None = None
    # Like the hardware, these are no part of a run's key. The devices share each batch.
    devices: PositiveInt = Field(default=1, exclude=True)
    seconds_between_saves: NonNegativeFloat = Field(default=120, exclude=True)

    def steps(self, rows: int) -> int:
        return math.ceil(self.epochs * math.ceil(rows / self.batch))

    def check_steps(self, rows: int) -> set[int]:
        return {math.ceil(self.steps(rows) * check / self.checks) for check in range(1, self.checks + 1)}

    def rate_at(self, step: int, steps: int, dev_scores: Sequence[float]) -> float:
        """The learning rate of a step, counted from 0. It needs no state, so a run resumes exactly."""
        if self.schedule == "constant":
            return self.rate
        if self.schedule == "plateau":
            return self.rate * 0.99 ** len(dev_scores) / 5 ** sum(_setbacks(dev_scores))
        rising = math.ceil(self.warmup * steps)
        return self.rate * ((step + 1) / rising if step < rising else (steps - step) / (steps - rising))

    def exhausted(self, dev_scores: Sequence[float]) -> bool:
        setbacks = list(_setbacks(dev_scores))
        if self.schedule == "plateau" and self.rate_at(0, 0, dev_scores) < 1e-4 * self.rate:
            return True
        return self.patience is not None and sum(setbacks[-self.patience :]) == self.patience


def _setbacks(scores: Sequence[float]) -> Iterable[bool]:
    return (score <= best for score, best in zip(scores[1:], accumulate(scores, max), strict=False))
