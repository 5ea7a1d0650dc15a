"""PI-SP (Liu et al. 2020, HypoNLI): test rows that go against the surface patterns of training hypotheses."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nlikit.data.labels import LABELS, covered, label_codes
from nlikit.data.rebuild.vocabulary import Tokens, presence, tokenise

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def against_patterns(
    train: pd.DataFrame,
    test: pd.DataFrame,
    *,
    threshold: float = 0.7,
    min_count: int = 50,
    max_words: int = 3,
    max_gap: int = 3,
) -> pd.DataFrame:
    """The rows of `test` that have a telling pattern, and whose telling patterns all point to a wrong label.

    A pattern is up to `max_words` words in order, with at most `max_gap` words skipped between neighbours.
    It is telling if `min_count` training hypotheses have it, and more than `threshold` of them share a label.
    """
    tokens = tokenise([*train["hypothesis"].tolist(), *test["hypothesis"].tolist()])
    labels = np.eye(len(LABELS))[label_codes(train["label"])]
    pointed_to = np.zeros((len(test), len(LABELS)), dtype=bool)
    for has in _frequent_patterns(tokens, len(train), len(test), min_count, max_words, max_gap):
        counts = has[: len(train)].T @ labels
        telling = counts / counts.sum(axis=1, keepdims=True) > threshold
        pointed_to |= has[len(train) :] @ telling
    right = covered(test["label"]) @ covered(LABELS).T
    return test[pointed_to.any(axis=1) & ~(pointed_to & right).any(axis=1)]


def _frequent_patterns(
    tokens: Tokens, train_rows: int, test_rows: int, min_count: int, max_words: int, max_gap: int
) -> Iterator["csr_array"]:
    """For each length, which rows have which frequent patterns. Only frequent patterns are extended."""
    row, word, vocabulary = tokens
    # Each occurrence of a pattern is its last token and a key that spells its words.
    last, key = np.arange(len(word)), word
    for length in range(1, max_words + 1):
        pattern, keys = pd.factorize(key)
        has = presence(row[last], pattern, (train_rows + test_rows, len(keys)))
        frequent = has[:train_rows].sum(axis=0) >= max(min_count, 1)
        yield has[:, frequent]
        if length < max_words:
            last, pattern = last[frequent[pattern]], pattern[frequent[pattern]]
            following = last[:, None] + np.arange(1, max_gap + 2)
            start, step = np.nonzero(following < np.searchsorted(row, row[last], side="right")[:, None])
            last = following[start, step]
            key = pattern[start] * len(vocabulary) + word[last]
