"""Keeping the documents of training answers apart from those of dev and test answers."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xxhash
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from nlikit.data.answers import answers_in

_HELD_OUT_SHARE = 0.2


def documents_of(answers: pd.DataFrame) -> list[frozenset[int]]:
    """For each of `answers`, a number for each of its passages. Spacing does not tell two apart."""
    texts = (["".join(passage.text.split()) for passage in answer.passages] for answer in answers_in(answers))
    return [
        frozenset(xxhash.xxh3_64_intdigest(text.encode(errors="replace")) for text in own if text)
        for own in texts
    ]


def shares_a_document(answers: pd.DataFrame, others: Iterable[pd.DataFrame]) -> np.ndarray:
    """Whether each of `answers` has a passage that some row of `others` has too."""
    taken = {passage for table in others for own in documents_of(table) for passage in own}
    return np.array([not own.isdisjoint(taken) for own in documents_of(answers)], bool)


def held_out(answers: pd.DataFrame) -> np.ndarray:
    """Whether each of `answers` is among the fifth that is held out. It has whole groups that share passages.

    Where nearly all answers are linked by their passages, as in a small knowledge base, it has whole groups
    of answers that have just the same ones.
    """
    documents = documents_of(answers)
    chosen = _a_fifth(_linked_groups(documents))
    if chosen.mean() < _HELD_OUT_SHARE / 2:
        chosen = _a_fifth(pd.factorize(pd.Series(documents))[0])
    return chosen


def _linked_groups(documents: list[frozenset[int]]) -> np.ndarray:
    rows = np.repeat(np.arange(len(documents)), list(map(len, documents)))
    passages = (
        len(documents) + pd.factorize(np.array([one for own in documents for one in own], np.uint64))[0]
    )
    nodes = passages.max(initial=len(documents)) + 1
    links = csr_matrix((np.ones(len(rows)), (rows, passages)), (nodes, nodes))
    return pd.factorize(connected_components(links, directed=False)[1][: len(documents)])[0]


def _a_fifth(groups: np.ndarray) -> np.ndarray:
    sizes, room, chosen = np.bincount(groups), _HELD_OUT_SHARE * len(groups), []
    for group in np.random.RandomState(0).permutation(len(sizes)):
        if sizes[group] <= room:
            chosen.append(group)
            room -= sizes[group]
    return np.isin(groups, chosen)
