"""ESIM (Chen et al., 2017): encode, align, compare, and encode the comparisons again."""

from itertools import chain

import torch
from torch import Tensor, nn

from nlikit.models.classic.base import ClassicNetwork, Settings
from nlikit.models.classic.embeddings import TunedEmbedding
from nlikit.models.classic.layers import BiLstm, Layout, Tokenwise


class Esim(ClassicNetwork):
    published_hidden = 300
    published_dropout = 0.5
    max_words = 100

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.width = 8 * self.hidden
        examples = self.encode(settings.training_pairs)
        training_words = chain.from_iterable(pair.premise + pair.hypothesis for pair in examples)
        self.embedding = TunedEmbedding(settings.vectors, training_words)
        self.encoder = BiLstm(settings.vectors.width, self.hidden)
        self.compare = Tokenwise(nn.Linear(8 * self.hidden, self.hidden), nn.ReLU(), self.dropout)
        self.composer = BiLstm(self.hidden, self.hidden)
        self.classifier = nn.Sequential(
            self.dropout,
            nn.Linear(self.width, self.hidden),
            nn.Tanh(),
            self.dropout,
            nn.Linear(self.hidden, len(self.labels)),
        )

    def pool(self, tokens: list[str], layout: Layout) -> Tensor:
        encoded = self.encoder(self.dropout(self.embedding(tokens, layout.device)), layout)
        aligned = layout.align(encoded, encoded)
        compared = self.compare(torch.cat([encoded, aligned, encoded * aligned, encoded - aligned], dim=1))
        composed = self.composer(compared, layout)
        summaries = torch.cat([layout.reduce(composed, "mean"), layout.reduce(composed, "max")], dim=1)
        return torch.cat(summaries.chunk(2), dim=1)
