"""Any Hugging Face sequence classifier, as a network."""

import inspect
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nlikit.errors import InputError
from nlikit.models.network import Network, Output
from nlikit.models.tokenizer import SEGMENTS, require_embeddings

_UNSTATED_LENGTH_LIMIT = 512


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    segments: list[int] | None
    truncated: bool
    # What a few tokenisers give besides, like the shapes of Chinese characters.
    other: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)


class Transformer(Network[Tokens]):
    """Runs the model's own forward pass on padded micro-batches, which suits most architectures."""

    token_budget = 1024
    max_padding = 0.15
    takes_autocast = True
    # The number format of the checkpoint's files.
    stored_dtype = torch.float32

    def __init__(self, model: Any, tokenizer: Any, labels: tuple[str, ...]) -> None:
        super().__init__()
        self.model, self.tokenizer, self.labels = model, tokenizer, labels
        self.width = getattr(model.config.get_text_config(), "hidden_size", 0)
        self.max_length = _length_limit(model, tokenizer)
        self.prompt: str = getattr(model.config, "premise_prompt", "")
        self.frozen: list[nn.Module] = []
        self.frozen_layers = 0
        self.padding = _padding_id(model.config.get_text_config(), tokenizer)
        # XLNet classifies from its last position; the others count positions from the first.
        tokenizer.padding_side = "left" if model.config.model_type == "xlnet" else "right"

    @property
    def layers(self) -> nn.ModuleList:
        """Empty if they are not separate, as in ALBERT, whose layers all have the same weights."""
        depth = getattr(self.model.config.get_text_config(), "num_hidden_layers", None)
        for module in self.model.base_model.modules():
            if isinstance(module, nn.ModuleList) and len(module) == depth:
                return module
        return nn.ModuleList()

    @property
    def trained_window(self) -> Sequence[int] | None:
        return getattr(self.model.config, "trained_window", None)

    def freeze(self, count: int) -> None:
        """Fix the embeddings and the lowest `count` layers. They then run without dropout."""
        if count and not self.layers:
            raise InputError(
                f"This {self.model.config.model_type} model has no separate layers to freeze. "
                "With 0 frozen layers, its embeddings alone are fixed."
            )
        if count and not 0 < count < len(self.layers):
            raise InputError(f"Cannot freeze {count} of {len(self.layers)} layers.")
        self.frozen, self.frozen_layers = [*self.below_layers(), *self.layers[:count]], count
        for module in self.frozen:
            module.requires_grad_(False).eval()

    def below_layers(self) -> list[nn.Module]:
        body = self.model.base_model
        embeddings = getattr(body, "embeddings", None) or getattr(body, "char_embeddings", None)
        return [embeddings or self.model.get_input_embeddings()]

    @torch.no_grad()
    def round_as_stored(self) -> None:
        """So that the model which is scored is the one that is written."""
        for parameter in self.parameters():
            parameter.copy_(parameter.to(self.stored_dtype))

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
        premises = [self.prompt + premise for premise in pairs.premise.tolist()]
        hypotheses = pairs.hypothesis.tolist()
        options = {"return_attention_mask": False, "verbose": False}
        batch = self.tokenizer(premises, hypotheses, truncation=True, max_length=self.max_length, **options)
        require_embeddings(batch["input_ids"], self.tokenizer, self.model.config)
        inputs = batch.keys() & inspect.signature(self.model.forward).parameters.keys()
        has_segments = SEGMENTS in inputs and getattr(self.model.config, "type_vocab_size", 2) > 1
        others = inputs - {"input_ids", SEGMENTS}

        def truncated(row: int) -> bool:
            whole = self.tokenizer([premises[row]], [hypotheses[row]], **options)["input_ids"][0]
            return len(whole) > self.max_length

        return [
            Tokens(
                ids,
                batch[SEGMENTS][row] if has_segments else None,
                len(ids) == self.max_length and truncated(row),
                {name: batch[name][row] for name in others},
            )
            for row, ids in enumerate(batch["input_ids"])
        ]

    def truncated(self, example: Tokens) -> bool:
        return example.truncated

    def forward(self, examples: Sequence[Tokens]) -> Output:
        logits, vectors = self._in_groups(examples, slice(-1, None))
        return Output(logits, vectors[:, 0])

    def layer_vectors(self, examples: Sequence[Tokens]) -> Tensor:
        """The state of the token that the classifier reads, after each layer: (pairs, layers, width)."""
        return self._in_groups(examples, slice(1, None))[1]

    def _in_groups(self, examples: Sequence[Tokens], layers: slice) -> tuple[Tensor, Tensor]:
        # BART and T5 take a batch only if its rows have as many end tokens, and a text may spell one out.
        config, groups = self.model.config, defaultdict(list)
        end = getattr(config, "eos_token_id", None) if config.is_encoder_decoder else None
        for row, example in enumerate(examples):
            groups[example.ids.count(end) if end is not None else 0].append(row)
        parts = [self._run(self._padded([examples[row] for row in rows]), layers) for rows in groups.values()]
        order = torch.tensor([row for rows in groups.values() for row in rows]).argsort()
        logits, vectors = (torch.cat(part)[order] for part in zip(*parts, strict=True))
        return logits, vectors

    def _padded(self, examples: Sequence[Tokens]) -> dict[str, Tensor]:
        def padded(rows: list[Any], value: int) -> Tensor:
            tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
            return pad_sequence(tensors, True, value, self.tokenizer.padding_side)

        batch = {
            "input_ids": padded([example.ids for example in examples], self.padding),
            "attention_mask": padded([[1] * len(example) for example in examples], 0),
        }
        if examples[0].segments is not None:
            batch[SEGMENTS] = padded([example.segments for example in examples], 0)
        return batch

    def _run(self, batch: dict[str, Tensor], layers: slice) -> tuple[Tensor, Tensor]:
        batch = {name: values.to(self.model.device) for name, values in batch.items()}
        output = self._output(batch)
        states = output.get("decoder_hidden_states") or output.hidden_states
        rows, positions = torch.arange(len(output.logits)), self._pooled_positions(batch["attention_mask"])
        return two_way(output.logits), torch.stack(
            [state[rows, positions] for state in states[layers]], dim=1
        )

    def _output(self, batch: dict[str, Tensor]) -> Any:
        """Some architectures, like DeBERTa v1, fail under autocast, and then run in float32."""
        kind = self.model.device.type
        if torch.is_autocast_enabled(kind) and self.takes_autocast:
            try:
                return self.model(**batch, output_hidden_states=True)
            except torch.OutOfMemoryError:
                raise
            except RuntimeError:
                self.takes_autocast = False
        with torch.autocast(kind, enabled=False):
            return self.model(**batch, output_hidden_states=True)

    def _pooled_positions(self, mask: Tensor) -> Tensor:
        config = self.model.config
        is_causal = hasattr(self.model, "score")  # The name that transformers gives a decoder's head.
        if config.model_type == "xlnet" or config.is_encoder_decoder or is_causal:
            return mask.cumsum(1).argmax(1)
        return mask.argmax(1)


class PlainTransformer(Transformer):
    """One pair at a time, for the models whose answer depends on its padding."""

    def forward(self, examples: Sequence[Tokens]) -> Output:
        logits, vectors = zip(*(self._alone(example, slice(-1, None)) for example in examples), strict=True)
        return Output(torch.cat(logits), torch.cat(vectors)[:, 0])

    def layer_vectors(self, examples: Sequence[Tokens]) -> Tensor:
        return torch.cat([self._alone(example, slice(1, None))[1] for example in examples])

    def _alone(self, example: Tokens, layers: slice) -> tuple[Tensor, Tensor]:
        inputs = {"input_ids": example.ids, SEGMENTS: example.segments, "attention_mask": [1] * len(example)}
        rows = (inputs | example.other).items()
        return self._run({name: torch.tensor([row]) for name, row in rows if row is not None}, layers)


def two_way(logits: Tensor) -> Tensor:
    """A single logit gets a zero beside it, which makes their softmax its sigmoid."""
    return nn.functional.pad(logits, (0, 1)) if logits.shape[-1] == 1 else logits


def _padding_id(config: Any, tokenizer: Any) -> int:
    """The configuration's comes first: a decoder answers at the last token that is not this one."""
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    size = getattr(config, "vocab_size", None) or math.inf
    own = getattr(config, "pad_token_id", None)
    padding = next(
        token for token in (own, tokenizer.pad_token_id, 0) if token is not None and 0 <= token < size
    )
    # A decoder that names none answers at its very last token, even if that is the tokeniser's padding.
    if own is None and padding == tokenizer.pad_token_id and tokenizer("a", "a")["input_ids"][-1] != padding:
        config.pad_token_id = padding
    return padding


def _length_limit(model: Any, tokenizer: Any) -> int:
    positions = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    limits = [tokenizer.model_max_length, positions or -1]
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    if isinstance(table, nn.Embedding) and table.padding_idx is not None:
        # RoBERTa and its kin number positions from after the padding index.
        limits[1] -= table.padding_idx + 1
    return min((limit for limit in limits if 0 < limit < 1e6), default=_UNSTATED_LENGTH_LIMIT)
