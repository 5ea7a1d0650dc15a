"""Finding texts that are nearly the same, in time that grows in step with their number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import regex
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer

# MinHash with 20 bands of 6. Rows meet in some band 98 times in 100 if one text has a likeness of 0.75,
# and 97 times if two texts have 0.55 between them. Unrelated rows almost never meet.
_BANDS, _HASHES_IN_A_BAND = 20, 6
_BATCH_ROWS = 1_000
_WORD = regex.compile(r"\w+")


def earlier_alike(
    texts: pd.DataFrame, least: float, groups: np.ndarray | None = None, among_first: int | None = None
) -> np.ndarray:
    """For each row, the position of an earlier row that is like it, or -1.

    The likeness of two texts is the share of their character trigrams that both have. A row is compared
    only with the first row of each bucket that it falls into, so templated texts cost no more than others.

    Args:
        texts: One or two columns. The likeness of two rows is the product of their columns' likenesses.
        least: The likeness from which two rows are alike.
        groups: A number for each row. Rows are alike only within a group.
        among_first: How many rows, from the top, may be the earlier row. By default, all may.
    """
    columns = [_Trigrams(column) for _, column in texts.items()]
    positions = np.arange(len(texts))
    alike = np.full(len(texts), -1)
    random = np.random.RandomState(0)
    for _ in range(_BANDS):
        hashes = [column.min_hash(random) for column in columns * (_HASHES_IN_A_BAND // len(columns))]
        first = _first_of_bucket(hashes if groups is None else [groups, *hashes])
        is_open = (alike < 0) & (first < positions) & (first < (among_first or len(texts)))
        for rows in np.array_split(positions[is_open], is_open.sum() // _BATCH_ROWS + 1):
            likeness = np.prod([column.likeness(rows, first[rows]) for column in columns], axis=0)
            matched = rows[likeness >= least]
            alike[matched] = first[matched]
    return alike


class _Trigrams:
    """The character trigrams of a column of texts. A text that repeats is held once."""

    def __init__(self, texts: pd.Series) -> None:
        self.text_of_row, distinct = pd.factorize(texts)
        counter = CountVectorizer(analyzer=_trigrams, binary=True, dtype=np.int8)
        self.matrix: csr_matrix = counter.fit_transform(distinct.tolist())
        self.sizes = np.diff(self.matrix.indptr)

    def min_hash(self, random: np.random.RandomState) -> np.ndarray:
        """A number for each row. The chance that two rows get the same one is their likeness."""
        ranks = random.permutation(self.matrix.shape[1]).astype(np.int32)
        return np.minimum.reduceat(ranks[self.matrix.indices], self.matrix.indptr[:-1])[self.text_of_row]

    def likeness(self, rows: np.ndarray, other_rows: np.ndarray) -> np.ndarray:
        one, other = self.text_of_row[rows], self.text_of_row[other_rows]
        shared = self.matrix[one].multiply(self.matrix[other]).getnnz(axis=1)
        return shared / (self.sizes[one] + self.sizes[other] - shared)


def _trigrams(text: str) -> list[str]:
    spaced = " ".join(["", *_WORD.findall(text.casefold()), ""])
    return [spaced[start : start + 3] for start in range(max(len(spaced) - 2, 1))]


def _first_of_bucket(keys: Sequence[np.ndarray]) -> np.ndarray:
    """For each row, the position of the first row that has the same value in all the keys."""
    positions = pd.Series(range(len(keys[0])))
    return positions.groupby(list(keys), sort=False).transform("first").to_numpy()
