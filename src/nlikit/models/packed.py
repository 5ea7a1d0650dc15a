"""The fast path for BERT and RoBERTa: the same function as their own forward pass, with less work.

Examples lie end to end in one matrix, so only attention sees padding. The last layer computes only the
token that the classifier reads. The output of frozen layers is kept on disk.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nlikit.cache import RowCache, digest
from nlikit.models.batching import by_length
from nlikit.models.kernels import dropout, linear
from nlikit.models.network import Output
from nlikit.models.transformer import Tokens, Transformer
from nlikit.models.weights import weights_fingerprint

# oneDNN compiles a kernel for each shape that it meets, so keep the shapes few.
_ROW_MULTIPLE = 32


def can_pack(config: Any) -> bool:
    return config.model_type in {"bert", "roberta", "xlm-roberta", "camembert"} and not config.is_decoder


class Packing:
    """Where each example lies in the matrix of tokens, and in the padded groups that attention takes."""

    def __init__(self, examples: Sequence[Tokens], device: torch.device) -> None:
        self.lengths = np.array([len(example) for example in examples])
        self.tokens = int(self.lengths.sum())
        self.filler = -self.tokens % _ROW_MULTIPLE
        starts = self.lengths.cumsum() - self.lengths
        groups = by_length(self.lengths.tolist(), math.inf, max_padding=0.15 if device.type == "cpu" else 1)

        masks = [np.arange(self.lengths[group[0]]) < self.lengths[group, None] for group in groups]
        slots = [
            starts[group, None] + (mask.cumsum(1) - 1) for group, mask in zip(groups, masks, strict=True)
        ]
        spread = np.concatenate([slot.ravel() for slot in slots])
        real = np.concatenate([mask.ravel() for mask in masks])
        collect = np.zeros(self.tokens + self.filler, dtype=np.int64)
        collect[spread[real]] = np.flatnonzero(real)
        order = np.concatenate(groups)

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        self.starts = tensor(starts)
        self.masks = [tensor(mask)[:, None, None, :] for mask in masks]
        self.spread, self.collect = tensor(spread), tensor(collect)
        self.spread_first, self.collect_first = tensor(order), tensor(order.argsort())

    def grouped(self, rows: Tensor, heads: int, first_only: bool = False) -> list[Tensor]:
        """One (examples, heads, length, head width) tensor a group."""
        shapes = [(len(mask), 1 if first_only else mask.shape[-1]) for mask in self.masks]
        spread = rows.index_select(0, self.spread_first if first_only else self.spread)
        parts = spread.split([count * length for count, length in shapes])
        return [
            part.view(*shape, heads, -1).transpose(1, 2) for part, shape in zip(parts, shapes, strict=True)
        ]

    def ungrouped(self, groups: list[Tensor], first_only: bool) -> Tensor:
        rows = torch.cat([group.transpose(1, 2).flatten(2).flatten(0, 1) for group in groups])
        return rows.index_select(0, self.collect_first if first_only else self.collect)


class PackedTransformer(Transformer):
    token_budget = 2048
    packs = True

    def freeze(self, count: int) -> None:
        super().freeze(count)
        config = self.model.config
        shape = [config.model_type, config.num_attention_heads, str(config.hidden_act), config.layer_norm_eps]
        self.frozen_identity = [shape, [weights_fingerprint(module.state_dict()) for module in self.frozen]]

    def forward(self, examples: Sequence[Tokens]) -> Output:
        packing = Packing(examples, self.model.device)
        states = self._frozen_states(examples, packing) if self.frozen else self._embed(examples, packing)
        *middle, last = self.layers[len(self.frozen[1:]) :]
        for layer in middle:
            states = _layer(layer, states, packing)
        pooled = _layer(last, states, packing, first_only=True)
        with torch.autocast(pooled.device.type, enabled=False):
            return Output(self._classify(pooled[:, None]), pooled)

    def _classify(self, states: Tensor) -> Tensor:
        if self.model.config.model_type == "bert":
            states = self.model.dropout(self.model.base_model.pooler(states))
        return self.model.classifier(states)

    def _embed(self, examples: Sequence[Tokens], packing: Packing) -> Tensor:
        embeddings = self.model.base_model.embeddings

        def row(parts: list[Any]) -> Tensor:
            values = np.concatenate([*parts, np.zeros(packing.filler, dtype=np.int64)])
            return torch.from_numpy(values).to(self.model.device)

        ids = row([example.ids for example in examples])
        segments = row([example.segments or [0] * len(example) for example in examples])
        positions = row(
            [_positions(example, embeddings.position_embeddings.padding_idx) for example in examples]
        )
        states = embeddings.word_embeddings(ids) + embeddings.token_type_embeddings(segments)
        return dropout(
            embeddings.LayerNorm(states + embeddings.position_embeddings(positions)), embeddings.dropout
        )

    @torch.no_grad()
    def _frozen_states(self, examples: Sequence[Tokens], packing: Packing) -> Tensor:
        device = self.model.device
        mixed = torch.is_autocast_enabled(device.type)
        dtype = torch.get_autocast_dtype(device.type) if mixed else torch.float32
        cache = RowCache("frozen", self.frozen_identity, str(dtype))
        keys = [digest(example.ids, example.segments) for example in examples]
        found = cache.get(keys)
        if missing := {key: example for key, example in zip(keys, examples, strict=True) if key not in found}:
            computed = dict(zip(missing, self._run_frozen(list(missing.values()), dtype), strict=True))
            cache.put(computed)
            found |= computed
        filler = bytes(packing.filler * self.width * dtype.itemsize)
        buffer = bytearray().join([*(found[key] for key in keys), filler])
        return torch.frombuffer(buffer, dtype=dtype).view(-1, self.width).to(device, torch.float32)

    def _run_frozen(self, examples: Sequence[Tokens], dtype: torch.dtype) -> list[bytes]:
        packing = Packing(examples, self.model.device)
        states = self._embed(examples, packing)
        for layer in self.frozen[1:]:
            states = _layer(layer, states, packing)
        parts = states[: packing.tokens].to("cpu", dtype).view(torch.uint8).split(packing.lengths.tolist())
        return [part.numpy().tobytes() for part in parts]


def _positions(example: Tokens, padding: int | None) -> np.ndarray:
    if padding is None:
        return np.arange(len(example))
    # RoBERTa counts from after its padding index, and skips a padding token that the text spells out.
    counted = np.array(example.ids) != padding
    return counted.cumsum() * counted + padding


def _layer(layer: Any, states: Tensor, packing: Packing, first_only: bool = False) -> Tensor:
    attention = layer.attention.self
    heads = attention.num_attention_heads
    asking = states[packing.starts] if first_only else states
    queries = packing.grouped(linear(asking, attention.query), heads, first_only)
    keys = packing.grouped(linear(states, attention.key), heads)
    values = packing.grouped(linear(states, attention.value), heads)
    groups = zip(queries, keys, values, packing.masks, strict=True)
    context = packing.ungrouped([_attend(*group, attention.dropout) for group in groups], first_only)

    states = _add_and_norm(layer.attention.output, context, asking)
    inner = layer.intermediate.intermediate_act_fn(linear(states, layer.intermediate.dense))
    return _add_and_norm(layer.output, inner, states)


def _attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, drop: torch.nn.Dropout) -> Tensor:
    rate = drop.p if drop.training else 0.0
    if rate and query.is_cpu:  # The fused CPU kernel has no dropout.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
        return dropout(scores.masked_fill(~mask, -math.inf).softmax(-1), drop) @ value
    return functional.scaled_dot_product_attention(query, key, value, mask, dropout_p=rate)


def _add_and_norm(block: Any, inputs: Tensor, residual: Tensor) -> Tensor:
    return block.LayerNorm(residual + dropout(linear(inputs, block.dense), block.dropout))
