"""What the training loop and the predictor need from a neural model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Sized
from typing import Generic, NamedTuple, TypeVar

import pandas as pd
from torch import Tensor, nn

from nlikit.data.labels import CLASSES

Example = TypeVar("Example", bound=Sized)


class Output(NamedTuple):
    logits: Tensor  # (pairs, labels)
    pooled: Tensor  # (pairs, width): the vector that the classifier reads


class Network(nn.Module, ABC, Generic[Example]):
    """A classifier of pairs. An example is one encoded pair, and its `len` is its number of tokens."""

    labels: tuple[str, ...] = CLASSES
    width: int
    # What one forward pass may hold on a CPU, and the share of it that may be padding.
    token_budget: int = 2048
    max_padding: float = 0.25
    # A network that packs its examples end to end pays nothing for their unequal lengths.
    packs: bool = False

    @abstractmethod
    def encode(self, pairs: pd.DataFrame) -> list[Example]:
        """One example a row."""

    @abstractmethod
    def forward(self, examples: Sequence[Example]) -> Output:
        """The output for each example, which must not depend on the others."""

    def truncated(self, example: Example) -> bool:
        return False
