"""What the fast paths share.

Examples lie end to end in one matrix, so only attention sees padding. The output of frozen layers is kept
on disk.
"""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from nlikit.cache import RowCache, digest
from nlikit.models.network import Output
from nlikit.models.packed.packing import Packing
from nlikit.models.transformer import Tokens, Transformer, two_way
from nlikit.models.weights import weights_fingerprint

# What changes the output of a layer beside its weights, in any of the architectures.
_SETTINGS = """
    model_type num_attention_heads hidden_act layer_norm_eps hidden_activation norm_eps layer_types
    local_attention rope_parameters position_buckets max_relative_positions max_position_embeddings conv_act
"""


class PackedTransformer(Transformer):
    token_budget = 2048
    packs = True

    @staticmethod
    @abstractmethod
    def suits(config: Any) -> bool:
        """Whether this path computes a model of that configuration."""

    @abstractmethod
    def embed(self, examples: Sequence[Tokens], packing: Packing) -> Tensor:
        """A row for each token."""

    @abstractmethod
    def through(self, layer: Any, states: Tensor, packing: Packing) -> Tensor:
        """The layer's output for each token."""

    @abstractmethod
    def pooled(self, layer: Any, states: Tensor, packing: Packing) -> Tensor:
        """What the classifier reads of the last layer's output, with a row for each example."""

    @abstractmethod
    def classify(self, pooled: Tensor) -> Tensor:
        """The logits."""

    def freeze(self, count: int) -> None:
        super().freeze(count)
        vars(self).pop("_frozen_identity", None)

    def forward(self, examples: Sequence[Tokens]) -> Output:
        packing = Packing([len(example) for example in examples], self.model.device)
        frozen = self.frozen_layers
        states = self._frozen_states(examples, packing) if frozen else self.embed(examples, packing)
        *middle, last = self.layers[frozen:]
        for layer in middle:
            states = self.through(layer, states, packing)
        pooled = self.pooled(last, states, packing)
        with torch.autocast(pooled.device.type, enabled=False):
            return Output(two_way(self.classify(pooled)), pooled)

    @cached_property
    def _frozen_identity(self) -> str:
        settings = [str(getattr(self.model.config, name, None)) for name in _SETTINGS.split()]
        return digest(settings, [weights_fingerprint(module.state_dict()) for module in self.frozen])

    @torch.no_grad()
    def _frozen_states(self, examples: Sequence[Tokens], packing: Packing) -> Tensor:
        device = self.model.device
        mixed = torch.is_autocast_enabled(device.type)
        dtype = torch.get_autocast_dtype(device.type) if mixed else torch.float32
        cache = RowCache("frozen", self._frozen_identity, str(dtype))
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
        states = self.embed(examples, packing)
        for layer in self.layers[: self.frozen_layers]:
            states = self.through(layer, states, packing)
        parts = states[: packing.tokens].to("cpu", dtype).view(torch.uint8).split(packing.lengths.tolist())
        return [part.numpy().tobytes() for part in parts]
