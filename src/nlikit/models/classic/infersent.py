"""InferSent (Conneau et al., 2017): each sentence becomes one vector before the two meet."""

import torch
from torch import Tensor, nn

from nlikit.models.classic.base import ClassicNetwork, Settings
from nlikit.models.classic.elmo import LayerMix, load_elmo
from nlikit.models.classic.embeddings import FrozenEmbedding
from nlikit.models.classic.layers import BiLstm, Layout

ELMO_DROPOUT = 0.5


class InferSent(ClassicNetwork):
    published_hidden = 2048
    published_dropout = 0.0

    def __init__(self, settings: Settings, extra_width: int = 0) -> None:
        super().__init__(settings)
        self.width = 8 * self.hidden
        self.embedding = FrozenEmbedding(settings.vectors)
        self.encoder = BiLstm(settings.vectors.width + extra_width, self.hidden)
        inner = max(self.hidden // 4, len(self.labels))
        # The authors' default classifier has no activation between its layers.
        self.classifier = nn.Sequential(
            self.dropout,
            nn.Linear(self.width, inner),
            nn.Linear(inner, inner),
            nn.Linear(inner, len(self.labels)),
        )

    def embed(self, tokens: list[str], layout: Layout) -> Tensor:
        return self.embedding(tokens, layout.device)

    def pool(self, tokens: list[str], layout: Layout) -> Tensor:
        u, v = layout.reduce(self.encoder(self.embed(tokens, layout), layout), "max").chunk(2)
        return torch.cat([u, v, (u - v).abs(), u * v], dim=1)


class InferSentElmo(InferSent):
    """InferSent that reads a learned mix of ELMo's layers beside each word vector."""

    def __init__(self, settings: Settings) -> None:
        elmo = load_elmo(settings.elmo)
        super().__init__(settings, extra_width=elmo.width)
        self.elmo = elmo
        self.mix = LayerMix(elmo.depth)
        self.elmo_dropout = nn.Dropout(ELMO_DROPOUT if settings.dropout is None else settings.dropout)

    def embed(self, tokens: list[str], layout: Layout) -> Tensor:
        in_context = self.elmo_dropout(self.mix(self.elmo(tokens, layout)))
        return torch.cat([super().embed(tokens, layout), in_context], dim=1)
