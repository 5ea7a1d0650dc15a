"""The decomposable attention model (Parikh et al., 2016), without intra-attention."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nlikit.models.classic.base import NULL, ClassicNetwork, Settings
from nlikit.models.classic.embeddings import FrozenEmbedding
from nlikit.models.classic.layers import Layout, Tokenwise


class DecomposableAttention(ClassicNetwork):
    published_hidden = 200
    published_dropout = 0.2
    opening = (NULL,)
    closing = ()

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.width = 2 * self.hidden
        self.embedding = FrozenEmbedding(settings.vectors)
        self.project = Tokenwise(nn.Linear(settings.vectors.width, self.hidden, bias=False))
        self.attend = Tokenwise(*self._feed_forward(self.hidden))
        self.compare = Tokenwise(*self._feed_forward(2 * self.hidden))
        self.classifier = nn.Sequential(
            *self._feed_forward(self.width), nn.Linear(self.hidden, len(self.labels))
        )

    def pool(self, tokens: list[str], layout: Layout) -> Tensor:
        words = self.project(functional.normalize(self.embedding(tokens, layout.device)))
        aligned = layout.align(self.attend(words), words)
        compared = self.compare(torch.cat([words, aligned], dim=1))
        return torch.cat(layout.reduce(compared, "sum").chunk(2), dim=1)

    def _feed_forward(self, width: int) -> list[nn.Module]:
        first, second = nn.Linear(width, self.hidden), nn.Linear(self.hidden, self.hidden)
        return [self.dropout, first, nn.ReLU(), self.dropout, second, nn.ReLU()]
