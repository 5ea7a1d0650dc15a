"""Splitting examples into pieces that waste little on padding."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from nlikit.errors import InputError
from nlikit.models.network import Network

T = TypeVar("T")

_GPU_TOKEN_BUDGET = 32_768


def by_length(lengths: Sequence[int], budget: float, max_padding: float) -> list[list[int]]:
    """Positions in groups, longest first. Padded, a group holds `budget` tokens or one example."""
    groups: list[list[int]] = []
    longest = tokens = 0
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        tokens += lengths[position]
        padded = longest * (len(groups[-1]) + 1) if groups else 0
        if groups and padded <= budget and padded - tokens <= max_padding * padded:
            groups[-1].append(position)
        else:
            groups.append([position])
            longest = tokens = lengths[position]
    return groups


def pieces(network: Network, lengths: Sequence[int], shrink: int = 1) -> list[list[int]]:
    """The forward passes in which `network` best takes examples of these lengths."""
    if next(network.parameters()).is_cuda:
        return by_length(lengths, _GPU_TOKEN_BUDGET / shrink, max_padding=1)
    if network.packs:
        return _packed(lengths, network.token_budget / shrink)
    return by_length(lengths, network.token_budget / shrink, network.max_padding)


def _packed(lengths: Sequence[int], budget: float) -> list[list[int]]:
    groups: list[list[int]] = []
    room = 0.0
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        if not groups or lengths[position] > room:
            groups.append([])
            room = budget
        groups[-1].append(position)
        room -= lengths[position]
    return groups


def within_memory(work: Callable[[int], T]) -> T:
    """Call `work(shrink)` with ever smaller pieces until it fits in the GPU's memory."""
    for halvings in range(_GPU_TOKEN_BUDGET.bit_length()):
        try:
            return work(2**halvings)
        except torch.OutOfMemoryError:
            pass  # Outside this block the traceback no longer holds the failed pass's tensors.
        torch.cuda.empty_cache()
    raise InputError("Even one pair at a time does not fit in the GPU's memory. Use a smaller model.")
