"""BERT's layers over examples that lie end to end in one matrix, so that only attention sees padding."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from nlikit.models.batching import by_length
from nlikit.models.kernels import dropout, linear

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

        self.starts = tensor(starts)
        self.masks = [tensor(mask)[:, None, None, :] for mask in masks]
        self.spread, self.collect = tensor(spread), tensor(collect)
        self.groups = [tensor(np.array(group)) for group in groups]
        self.ungrouping = tensor(np.concatenate(groups).argsort())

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


def whole_layer(layer: Any, states: Tensor, packing: Packing) -> Tensor:
    attention = layer.attention.self
    queries, keys, values = (
        packing.grouped(linear(states, projection), attention.num_attention_heads)
        for projection in (attention.query, attention.key, attention.value)
    )
    groups = zip(queries, keys, values, packing.masks, strict=True)
    context = packing.ungrouped([_attend(*group, attention.dropout) for group in groups])
    return _feed_forward(layer, context, states)


def first_token_layer(layer: Any, states: Tensor, packing: Packing) -> Tensor:
    """The layer's output for each example's first token.

    With one query a head, it is cheaper to carry the query back through the key projection, and to project
    the weighted sum of the states, than to project every state to a key and a value.
    """
    attention = layer.attention.self
    by_head = (attention.num_attention_heads, -1)
    first = states[packing.starts]
    queries = linear(first, attention.query).unflatten(1, by_head)
    # The key's bias adds the same to every score, which the softmax ignores.
    probes = torch.einsum("ehd,hdw->ehw", queries, attention.key.weight.unflatten(0, by_head))
    probes = probes * queries.shape[-1] ** -0.5

    sums = []
    for group, tokens, mask in zip(packing.groups, packing.grouped(states, 1), packing.masks, strict=True):
        weights = _weights(probes[group] @ tokens[:, 0].mT, mask[:, 0], attention.dropout)
        # Under dropout the weights do not add up to one, and the value's bias is scaled by their total.
        sums.append(torch.cat([weights @ tokens[:, 0], weights.sum(-1, keepdim=True)], dim=-1))
    mixed, totals = torch.cat(sums)[packing.ungrouping].split(states.shape[1], dim=-1)
    values = torch.einsum("ehw,hdw->ehd", mixed, attention.value.weight.unflatten(0, by_head))
    context = values + totals * attention.value.bias.unflatten(0, by_head)
    return _feed_forward(layer, context.flatten(1), first)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, drop: nn.Dropout) -> Tensor:
    rate = drop.p if drop.training else 0.0
    # The fused CPU kernel has no dropout, and its backward pass is slow in 16 bits.
    if query.is_cpu and (rate or (query.requires_grad and query.dtype != torch.float32)):
        return _weights((query * query.shape[-1] ** -0.5) @ key.mT, mask, drop) @ value
    return functional.scaled_dot_product_attention(query, key, value, mask, dropout_p=rate)


def _weights(scores: Tensor, mask: Tensor, drop: nn.Dropout) -> Tensor:
    return dropout(scores.masked_fill(~mask, -math.inf).softmax(-1), drop)


def _feed_forward(layer: Any, context: Tensor, residual: Tensor) -> Tensor:
    states = _add_and_norm(layer.attention.output, context, residual)
    inner = layer.intermediate.intermediate_act_fn(linear(states, layer.intermediate.dense))
    return _add_and_norm(layer.output, inner, states)


def _add_and_norm(block: Any, inputs: Tensor, residual: Tensor) -> Tensor:
    return block.LayerNorm(residual + dropout(linear(inputs, block.dense), block.dropout))
