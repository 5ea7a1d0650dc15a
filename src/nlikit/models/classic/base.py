"""What the classic models share: pairs as words, and a batch as one run of tokens."""

import sys
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pandas as pd
from torch import Tensor, nn

from nlikit.data.pairs import words
from nlikit.data.vectors import WordVectors
from nlikit.models.classic.layers import Layout
from nlikit.models.network import Network, Output
from nlikit.own import Traced

# No text splits into these, and they keep every sentence from being empty.
START, END, NULL = "<s>", "</s>", "<null>"


class Settings(NamedTuple):
    vectors: WordVectors
    training_pairs: pd.DataFrame
    hidden: int | None
    dropout: float | None
    elmo: str | None


@dataclass(frozen=True, slots=True)
class WordPair:
    premise: tuple[str, ...]
    hypothesis: tuple[str, ...]
    truncated: bool

    def __len__(self) -> int:
        return len(self.premise) + len(self.hypothesis)


class ClassicNetwork(Traced, Network[WordPair]):
    # It is in every run's key. Raise it whenever the same settings would give another network.
    version: ClassVar[int] = 1
    published_hidden: int
    published_dropout: float
    opening: tuple[str, ...] = (START,)
    closing: tuple[str, ...] = (END,)
    max_words: int = sys.maxsize
    classifier: nn.Module

    # The costly layers skip padding, so a batch gains nothing from being split by length.
    token_budget = 8192
    max_padding = 1.0

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.hidden = self.published_hidden if settings.hidden is None else settings.hidden
        self.dropout = nn.Dropout(self.published_dropout if settings.dropout is None else settings.dropout)

    @abstractmethod
    def pool(self, tokens: list[str], layout: Layout) -> Tensor:
        """One vector a pair, from the tokens of all the premises and then of all the hypotheses."""

    def encode(self, pairs: pd.DataFrame) -> list[WordPair]:
        texts = zip(pairs["premise"].tolist(), pairs["hypothesis"].tolist(), strict=True)
        return [self._word_pair(words(premise), words(hypothesis)) for premise, hypothesis in texts]

    def forward(self, examples: Sequence[WordPair]) -> Output:
        sentences = [pair.premise for pair in examples] + [pair.hypothesis for pair in examples]
        layout = Layout([len(sentence) for sentence in sentences], next(self.parameters()).device)
        pooled = self.pool([token for sentence in sentences for token in sentence], layout)
        return Output(self.classifier(pooled).float(), pooled)

    def truncated(self, example: WordPair) -> bool:
        return example.truncated

    def _word_pair(self, premise: list[str], hypothesis: list[str]) -> WordPair:
        truncated = max(len(premise), len(hypothesis)) > self.max_words
        return WordPair(self._marked(premise), self._marked(hypothesis), truncated)

    def _marked(self, sentence: list[str]) -> tuple[str, ...]:
        # Interned, a corpus costs one pointer a token.
        return (*self.opening, *map(sys.intern, sentence[: self.max_words]), *self.closing)
