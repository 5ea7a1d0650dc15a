"""A vector for every word, whether or not GloVe or the training pairs have it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import torch
import xxhash
from torch import Tensor, nn

from nlikit.data.vectors import WordVectors

_REMEMBERED_WORDS = 1 << 18


class FrozenEmbedding:
    """Given vectors stay where they are, in no state dict. An unknown word's is drawn from its spelling."""

    def __init__(self, vectors: WordVectors) -> None:
        self.vectors = vectors
        self.spread = float(vectors.matrix[:10_000].std())
        self.vector = lru_cache(_REMEMBERED_WORDS)(self._vector)

    def __call__(self, tokens: Sequence[str], device: torch.device) -> Tensor:
        return torch.as_tensor(np.array([self.vector(token) for token in tokens]), device=device)

    def entry(self, word: str) -> str:
        """One spelling for all the words that share a vector."""
        row = self.vectors.row(word)
        return word.lower() if row is None else self.vectors.words[row]

    def _vector(self, word: str) -> np.ndarray:
        if (row := self.vectors.row(word)) is not None:
            return np.array(self.vectors.matrix[row], dtype=np.float32)
        # NumPy promises that this generator's stream never changes, and saved networks rely on that.
        random = np.random.RandomState(xxhash.xxh32_intdigest(word.lower().encode(errors="surrogatepass")))
        return random.normal(0, self.spread, self.vectors.width).astype(np.float32)


class TunedEmbedding(nn.Module):
    """Frozen vectors, plus a learned offset for each of `training_words`."""

    def __init__(self, vectors: WordVectors, training_words: Iterable[str]) -> None:
        super().__init__()
        self.frozen = FrozenEmbedding(vectors)
        entries = sorted({self.frozen.entry(word) for word in set(training_words)})
        self.rows = {entry: row for row, entry in enumerate(entries, 1)}
        # Row 0 stays zero, for every other word.
        zeros = torch.zeros(len(entries) + 1, vectors.width)
        self.offsets = nn.Embedding.from_pretrained(zeros, freeze=False, padding_idx=0)

    def forward(self, tokens: Sequence[str], device: torch.device) -> Tensor:
        rows = [self.rows.get(self.frozen.entry(token), 0) for token in tokens]
        return self.frozen(tokens, device) + self.offsets(torch.tensor(rows, device=device))
