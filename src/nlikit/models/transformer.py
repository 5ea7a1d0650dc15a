"""Any Hugging Face sequence classifier, as a network."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor, nn

from nlikit.errors import InputError
from nlikit.models.network import Network, Output

_UNSTATED_LENGTH_LIMIT = 512


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    segments: list[int] | None
    truncated: bool

    def __len__(self) -> int:
        return len(self.ids)


class Transformer(Network[Tokens]):
    """Runs the model's own forward pass on padded pieces, so it suits every architecture."""

    token_budget = 1024
    max_padding = 0.15

    def __init__(self, model: Any, tokenizer: Any, labels: tuple[str, ...]) -> None:
        super().__init__()
        self.model, self.tokenizer, self.labels = model, tokenizer, labels
        self.width = model.config.hidden_size
        self.max_length = _length_limit(model, tokenizer)
        self.frozen: list[nn.Module] = []
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        if getattr(model.config, "pad_token_id", None) is None:
            model.config.pad_token_id = tokenizer.pad_token_id
        # XLNet classifies from its last position; the others count positions from the first.
        tokenizer.padding_side = "left" if model.config.model_type == "xlnet" else "right"

    @property
    def layers(self) -> nn.ModuleList:
        depth = self.model.config.num_hidden_layers
        for module in self.model.base_model.modules():
            if isinstance(module, nn.ModuleList) and len(module) == depth:
                return module
        raise InputError(f"A {self.model.config.model_type} model has no separate layers to freeze.")

    def freeze(self, count: int) -> None:
        """Fix the embeddings and the lowest `count` layers. They then run without dropout."""
        if not 0 <= count < len(self.layers):
            raise InputError(f"Cannot freeze {count} of {len(self.layers)} layers.")
        embeddings = getattr(self.model.base_model, "embeddings", self.model.get_input_embeddings())
        self.frozen = [embeddings, *self.layers[:count]]
        for module in self.frozen:
            module.requires_grad_(False).eval()

    def set_dropout(self, rate: float) -> None:
        for module in self.modules():
            if isinstance(module, nn.Dropout):
                module.p = rate

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self.frozen:
            module.eval()
        return self

    def encode(self, pairs: pd.DataFrame) -> list[Tokens]:
        premises, hypotheses = pairs.premise.tolist(), pairs.hypothesis.tolist()
        options = {"return_attention_mask": False, "verbose": False}
        batch = self.tokenizer(premises, hypotheses, truncation=True, max_length=self.max_length, **options)
        takes_segments = "token_type_ids" in inspect.signature(self.model.forward).parameters
        has_segments = takes_segments and getattr(self.model.config, "type_vocab_size", 2) > 1
        segments = batch.get("token_type_ids") if has_segments else None

        def truncated(row: int) -> bool:
            whole = self.tokenizer([premises[row]], [hypotheses[row]], **options)["input_ids"][0]
            return len(whole) > self.max_length

        return [
            Tokens(ids, segments[row] if segments else None, len(ids) == self.max_length and truncated(row))
            for row, ids in enumerate(batch["input_ids"])
        ]

    def truncated(self, example: Tokens) -> bool:
        return example.truncated

    def forward(self, examples: Sequence[Tokens]) -> Output:
        logits, vectors = self._padded_forward(examples)
        return Output(logits, vectors[:, -1])

    def layer_vectors(self, examples: Sequence[Tokens]) -> Tensor:
        """The state of the token that the classifier reads, after each layer: (pairs, layers, width)."""
        return self._padded_forward(examples)[1]

    def _padded_forward(self, examples: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        features = {"input_ids": [example.ids for example in examples]}
        if examples[0].segments is not None:
            features["token_type_ids"] = [example.segments or [] for example in examples]
        batch = self.tokenizer.pad(features, return_attention_mask=True, return_tensors="pt", verbose=False)
        batch = batch.to(self.model.device)
        output = self.model(**batch, output_hidden_states=True)
        states = output.get("decoder_hidden_states") or output.hidden_states
        rows, positions = torch.arange(len(examples)), self._pooled_positions(batch["attention_mask"])
        return output.logits, torch.stack([state[rows, positions] for state in states[1:]], dim=1)

    def _pooled_positions(self, mask: Tensor) -> Tensor:
        config = self.model.config
        is_causal = hasattr(self.model, "score")  # The name that transformers gives a decoder's head.
        if config.model_type == "xlnet" or config.is_encoder_decoder or is_causal:
            return mask.cumsum(1).argmax(1)
        return mask.argmax(1)


def _length_limit(model: Any, tokenizer: Any) -> int:
    limits = [tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", -1)]
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if isinstance(table, nn.Embedding) and table.padding_idx is not None:
        # RoBERTa and its kin number positions from after the padding index.
        limits[1] -= table.padding_idx + 1
    return min((limit for limit in limits if 0 < limit < 1e6), default=_UNSTATED_LENGTH_LIMIT)
