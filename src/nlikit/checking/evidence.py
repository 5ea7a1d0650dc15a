"""Finding the few sentences of a document that bear on a claim, by their character n-grams."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
from scipy.sparse import csc_matrix

from nlikit.checking.fitting import Fits, always_fits, cut_to_fit
from nlikit.checking.sentences import sentence_spans

_LONGEST_EVIDENCE = 500  # characters
# These three were chosen by how often they find the marked evidence in WiCE's and ContractNLI's dev rows.
_NGRAM_SIZES = (3, 5)
_LENGTH_PENALTY = 0.15
_WEIGHT_ONCE_COVERED = 0.4


class Evidence(NamedTuple):
    """A sentence of the documents, or a part of a long one. Passages and characters count from 0."""

    passage: int
    start: int
    end: int
    text: str


class Document:
    """The sentences of some passages, indexed once for any number of claims."""

    def __init__(self, passages: Sequence[str], fits: Fits = always_fits) -> None:
        self.sentences = [
            Evidence(number, start, end, text[start:end])
            for number, text in enumerate(passages)
            for start, end in cut_to_fit(text, sentence_spans(text), fits, _LONGEST_EVIDENCE)
        ]
        self._columns: dict[str, int] = {}
        rows = [np.array(list(map(self._column, _ngrams(one.text))), np.int32) for one in self.sentences]
        sizes = np.array(list(map(len, rows)), int)
        places = np.repeat(np.arange(len(rows)), sizes), np.concatenate([*rows, np.zeros(0, np.int32)])
        self._has = csc_matrix((np.ones(sizes.sum(), np.int8), places), (len(rows), len(self._columns)))
        self._penalty = (sizes + 30.0) ** _LENGTH_PENALTY

    def _column(self, gram: str) -> int:
        return self._columns.setdefault(gram, len(self._columns))

    def closest(self, claim: str, count: int) -> list[int]:
        """The numbers of up to `count` sentences. Each is chosen for what the earlier ones leave out."""
        has = self._has[:, sorted(self._columns[gram] for gram in _ngrams(claim) if gram in self._columns)]
        weights = np.log((len(self.sentences) + 1) / (has.getnnz(axis=0) + 0.5))
        has, chosen = has.tocsr(), list[int]()
        for _ in range(min(count, len(self.sentences))):
            scores = has @ weights / self._penalty
            scores[chosen] = -1
            chosen.append(int(scores.argmax()))
            weights[has[chosen[-1]].indices] *= _WEIGHT_ONCE_COVERED
        return chosen

    def coverage(self, claim: str) -> float:
        """The share of the claim's n-grams that stand anywhere in the document."""
        grams = _ngrams(claim)
        return sum(gram in self._columns for gram in grams) / max(len(grams), 1)

    def premise(self, numbers: Sequence[int]) -> str:
        """These sentences, in the document's order."""
        return " ".join(self.sentences[number].text for number in sorted(numbers))


def _ngrams(text: str) -> list[str]:
    spaced = " ".join(["", *regex.findall(r"\w+", text.casefold()), ""])
    grams = (spaced[start : start + size] for size in _NGRAM_SIZES for start in range(len(spaced) - size + 1))
    return list(dict.fromkeys(grams))
