"""The fast path for BERT and RoBERTa: the same function as their own forward pass, with less work.

Examples lie end to end in one matrix, so only attention sees padding. The last layer computes only the
token that the classifier reads. The output of frozen layers is kept on disk.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nlikit.cache import RowCache, digest
from nlikit.models.kernels import dropout
from nlikit.models.network import Output
from nlikit.models.packed_layers import Packing, first_token_layer, whole_layer
from nlikit.models.transformer import Tokens, Transformer, two_way
from nlikit.models.weights import weights_fingerprint


def can_pack(config: Any) -> bool:
    return config.model_type in {"bert", "roberta", "xlm-roberta", "camembert"} and not config.is_decoder


class PackedTransformer(Transformer):
    token_budget = 2048
    packs = True

    def freeze(self, count: int) -> None:
        super().freeze(count)
        config = self.model.config
        shape = [config.model_type, config.num_attention_heads, str(config.hidden_act), config.layer_norm_eps]
        self.frozen_identity = [shape, [weights_fingerprint(module.state_dict()) for module in self.frozen]]

    def forward(self, examples: Sequence[Tokens]) -> Output:
        packing = Packing([len(example) for example in examples], self.model.device)
        frozen = len(self.frozen[1:])
        states = self._frozen_states(examples, packing) if frozen else self._embed(examples, packing)
        *middle, last = self.layers[frozen:]
        for layer in middle:
            states = whole_layer(layer, states, packing)
        pooled = first_token_layer(last, states, packing)
        with torch.autocast(pooled.device.type, enabled=False):
            return Output(two_way(self._classify(pooled[:, None])), pooled)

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
        packing = Packing([len(example) for example in examples], self.model.device)
        states = self._embed(examples, packing)
        for layer in self.frozen[1:]:
            states = whole_layer(layer, states, packing)
        parts = states[: packing.tokens].to("cpu", dtype).view(torch.uint8).split(packing.lengths.tolist())
        return [part.numpy().tobytes() for part in parts]


def _positions(example: Tokens, padding: int | None) -> np.ndarray:
    if padding is None:
        return np.arange(len(example))
    # RoBERTa counts from after its padding index, and skips a padding token that the text spells out.
    counted = np.array(example.ids) != padding
    return counted.cumsum() * counted + padding
