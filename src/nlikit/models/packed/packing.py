"""Examples that lie end to end in one matrix, and attention over them in groups of like length."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nlikit.models.batching import by_length
from nlikit.models.kernels import dropout, dropout_rate

# oneDNN compiles a kernel for each shape that it meets, so keep the shapes few.
_ROW_MULTIPLE = 32


class Packing:
    """Where each example lies in the matrix of tokens, and in the padded groups that attention takes."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = np.array(lengths)
        self.tokens = int(self.lengths.sum())
        self.filler = -self.tokens % _ROW_MULTIPLE
        starts = self.lengths.cumsum() - self.lengths
        groups = by_length(lengths, math.inf, max_padding=0.15 if device.type == "cpu" else 1)

        masks = [np.arange(self.lengths[group[0]]) < self.lengths[group, None] for group in groups]
        slots = [
            starts[group, None] + (mask.cumsum(1) - 1) for group, mask in zip(groups, masks, strict=True)
        ]
        spread = np.concatenate([slot.ravel() for slot in slots])
        real = np.concatenate([mask.ravel() for mask in masks])
        collect = np.zeros(self.tokens + self.filler, dtype=np.int64)
        collect[spread[real]] = np.flatnonzero(real)

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        self.device, self.starts = device, tensor(starts)
        self.masks = [tensor(mask)[:, None, None, :] for mask in masks]
        self.spread, self.collect = tensor(spread), tensor(collect)
        self.groups = [tensor(np.array(group)) for group in groups]
        self.ungrouping = tensor(np.concatenate(groups).argsort())

    def row(self, parts: Iterable[Sequence[int] | np.ndarray]) -> Tensor:
        """A number for each token, from those of each example."""
        values = np.concatenate([*parts, np.zeros(self.filler, dtype=np.int64)])
        return torch.from_numpy(values).to(self.device)

    @cached_property
    def positions(self) -> Tensor:
        return self.row(map(np.arange, self.lengths))

    def grouped(self, rows: Tensor, heads: int) -> list[Tensor]:
        """One (examples, heads, length, head width) tensor a group."""
        parts = rows.index_select(0, self.spread).split([mask.numel() for mask in self.masks])
        return [
            part.view(len(mask), mask.shape[-1], heads, -1).transpose(1, 2)
            for part, mask in zip(parts, self.masks, strict=True)
        ]

    def ungrouped(self, groups: list[Tensor]) -> Tensor:
        rows = torch.cat([group.transpose(1, 2).flatten(2).flatten(0, 1) for group in groups])
        return rows.index_select(0, self.collect)


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, drop: nn.Module) -> Tensor:
    rate = dropout_rate(drop)
    # The fused CPU kernel has no dropout, and its backward pass is slow in 16 bits.
    if query.is_cpu and (rate or (query.requires_grad and query.dtype != torch.float32)):
        return attention_weights((query * query.shape[-1] ** -0.5) @ key.mT, mask, drop) @ value
    return functional.scaled_dot_product_attention(query, key, value, mask, dropout_p=rate)


def attention_weights(scores: Tensor, mask: Tensor, drop: nn.Module) -> Tensor:
    return dropout(scores.masked_fill(~mask, -math.inf).softmax(-1), drop)
