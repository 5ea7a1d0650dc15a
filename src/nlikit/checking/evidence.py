"""Finding the few sentences of a document that bear on a claim, by their character n-grams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex
from scipy.sparse import csc_matrix

from nlikit.checking import english, lists, pronouns
from nlikit.checking.fitting import Fits, always_fits
from nlikit.checking.notation import with_times_in_words
from nlikit.checking.outline import LONGEST_HEADING, Sentence, cut, document_sentences
from nlikit.data.answers import Passage

_LONGEST_EVIDENCE, _LONGEST_REPLY = 500, 60  # characters
_FURTHEST_ANTECEDENT = 4  # sentences
# These three were chosen by how often they find the marked evidence in WiCE's and ContractNLI's dev rows.
_NGRAM_SIZES = (3, 5)
_LENGTH_PENALTY = 0.15
_WEIGHT_ONCE_COVERED = 0.4
_HYPHENATED = regex.compile(r"\b\p{L}++(?:-\p{L}++)+")


class Evidence(NamedTuple):
    """A sentence of the documents as it came, or a part of one. Passages and characters count from 0."""

    passage: int
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class _Plain:
    """A sentence as the model reads it, under its `headings`.

    If it `leans` on an earlier sentence for its subject, `antecedent` is that one's number, where it has one.
    """

    text: str
    headings: tuple[str, ...]
    leans: bool = False
    antecedent: int | None = None


class Document:
    """The `sentences` of some passages, indexed once for any number of claims.

    Args:
        passages: Texts in Markdown, HTML or JSON, or plain.
        fits: Sentences are cut until they pass this test twice over.
    """

    def __init__(self, passages: Sequence[str | Passage], fits: Fits = always_fits) -> None:
        passages = [Passage(one) if isinstance(one, str) else one for one in passages]
        numbered = [
            (n, one) for n, passage in enumerate(passages) for one in document_sentences(passage.text)
        ]
        pieces = cut([sentence for _, sentence in numbered], fits, _LONGEST_EVIDENCE)
        self.sentences: list[Evidence] = []
        self._plain: list[_Plain] = []
        for (number, _), parts in zip(numbered, pieces, strict=True):
            for part in parts:
                self._add(number, passages[number], part)
        self._index()

    def _add(self, number: int, passage: Passage, sentence: Sentence) -> None:
        start, end = sentence.span
        self.sentences.append(Evidence(number, start, end, passage.text[start:end]))
        plain = _in_context(sentence, passage.title)
        is_a_reply = bool(self._plain) and self._plain[-1].text.endswith("?")
        if pronouns.leans(plain.text) or (is_a_reply and len(plain.text) < _LONGEST_REPLY):
            plain = replace(plain, leans=True, antecedent=self._antecedent(len(self._plain), plain.headings))
        self._plain.append(plain)

    def _antecedent(self, position: int, headings: tuple[str, ...]) -> int | None:
        """The last sentence before that `position`, in the same section, with a subject of its own."""
        for earlier in range(position - 1, max(position - 1 - _FURTHEST_ANTECEDENT, -1), -1):
            is_beside = self.sentences[earlier].passage == self.sentences[position].passage
            if not is_beside or self._plain[earlier].headings != headings:
                return None
            if not self._plain[earlier].leans:
                return earlier
            if self._plain[earlier].antecedent is not None:
                return self._plain[earlier].antecedent
        return None

    def _index(self) -> None:
        self._columns: dict[str, int] = {}
        texts = (" ".join([*plain.headings, plain.text]) for plain in self._plain)
        rows = [np.array(list(map(self._column, _ngrams(text))), np.int32) for text in texts]
        sizes = np.array(list(map(len, rows)), int)
        places = np.repeat(np.arange(len(rows)), sizes), np.concatenate([*rows, np.zeros(0, np.int32)])
        self._has = csc_matrix((np.ones(sizes.sum(), np.int8), places), (len(rows), len(self._columns)))
        self._penalty = (sizes + 30.0) ** _LENGTH_PENALTY
        self._passages = np.array([sentence.passage for sentence in self.sentences], int)
        # Retrieved chunks often overlap, and a second copy of a sentence would only fill the window.
        firsts: dict[tuple[str, tuple[str, ...]], int] = {}
        copies = [firsts.setdefault((one.text, one.headings), n) for n, one in enumerate(self._plain)]
        self._is_first = np.array(copies, int) == np.arange(len(copies))
        self._is_first |= np.array([one.leans for one in self._plain], bool)

    def _column(self, gram: str) -> int:
        return self._columns.setdefault(gram, len(self._columns))

    def closest(self, claim: str, count: int, passage: int | None = None) -> list[int]:
        """The numbers of up to `count` sentences, each chosen for what the earlier leave of `claim`.

        With a `passage`, they are all from that one.
        """
        grams = _ngrams(" ".join([claim, *self._without_hyphens(claim)]))
        has = self._has[:, sorted(self._columns[gram] for gram in grams if gram in self._columns)]
        weights = np.log((len(self.sentences) + 1) / (has.getnnz(axis=0) + 0.5))
        has = has.tocsr()
        is_free = self._is_first.copy() if passage is None else self._passages == passage
        chosen: list[int] = []
        for _ in range(min(count, int(is_free.sum()))):
            scores = np.where(is_free, has @ weights / self._penalty, -1)
            best = int(scores.argmax())
            chosen.append(best)
            is_free[best] = False
            weights[has.indices[has.indptr[best] : has.indptr[best + 1]]] *= _WEIGHT_ONCE_COVERED
        return chosen

    def _without_hyphens(self, claim: str) -> list[str]:
        """The words of `claim` that the document writes as one, like "WiFi" for "Wi-Fi"."""
        joined = [word.replace("-", "") for word in _HYPHENATED.findall(claim)]
        return [word for word in joined if self.coverage(word) == 1]

    def coverage(self, claim: str) -> float:
        """The share of the n-grams of `claim` that stand anywhere in the document."""
        grams = _ngrams(claim)
        return sum(gram in self._columns for gram in grams) / max(len(grams), 1)

    def with_antecedents(self, numbers: Sequence[int]) -> list[int]:
        """The sentences of these `numbers`, and then those that their pronouns point back to."""
        antecedents = [self._plain[number].antecedent for number in numbers]
        rivals = [one - 1 for one in antecedents if one and self._has_a_rival(one)]
        return list(dict.fromkeys([*numbers, *(one for one in antecedents if one is not None), *rivals]))

    def _has_a_rival(self, antecedent: int) -> bool:
        """Whether the sentence before it introduces somebody else, whom the pronoun could mean as well."""
        pair = (antecedent - 1, antecedent)
        subjects = {pronouns.sole_subject(self._plain[number].text) for number in pair}
        is_one_passage = self.sentences[pair[0]].passage == self.sentences[pair[1]].passage
        return is_one_passage and len(subjects - {""}) == 2

    def premise(self, numbers: Sequence[int]) -> str:
        """The sentences of these `numbers` as plain text, in their order and under their headings."""
        by_passage = groupby(sorted(numbers), lambda number: self.sentences[number].passage)
        passages = [[self._plain[number] for number in own] for _, own in by_passage]
        # What follows another passage would seem to be about its subject, or to stand under its heading.
        passages.sort(
            key=lambda own: (bool(own[0].headings), not (own[0].leans and own[0].antecedent is None))
        )
        return " ".join(part for own in passages for part in _under_headings(own))

    def length(self, number: int) -> int:
        """The characters that the sentence of that `number` takes in a premise, without its headings."""
        return len(self._plain[number].text) + 1

    def bare_premise(self, number: int) -> str:
        """The sentence of that `number` alone, for a model that has no room for its headings."""
        return self._plain[number].text


def _in_context(sentence: Sentence, title: str) -> _Plain:
    text, headings = sentence.text, [title, *sentence.headings[-3:]]
    for lead_in in reversed(sentence.lead_ins):
        is_short = len(lead_in) + len(text) <= _LONGEST_EVIDENCE
        if is_short and sentence.kind != "cell" and lists.needs(lead_in, text):
            text = lists.merged(lead_in, text)
            headings = [heading for heading in headings if heading != english.without_stop(lead_in)]
        elif is_short or lists.is_scoping(lead_in):
            headings.append(english.without_stop(lead_in))
    headings = [
        heading for heading in headings if len(heading) <= LONGEST_HEADING or lists.is_scoping(heading)
    ]
    text = english.with_stop(with_times_in_words(text))
    return _Plain(text, tuple(dict.fromkeys(filter(None, headings))))


def _under_headings(sentences: Sequence[_Plain]) -> Iterator[str]:
    """A heading is said once, and again only when a sentence has left the part under it."""
    current: tuple[str, ...] = ()
    for sentence in sentences:
        headings = sentence.headings
        if headings != current:
            new = [heading for heading in headings if heading not in current] or list(headings[-1:])
            yield from [f"{', '.join(new)}:"] if new else []
            current = headings
        yield sentence.text


def _ngrams(text: str) -> list[str]:
    spaced = " ".join(["", *regex.findall(r"\w+", text.casefold()), ""])
    grams = (spaced[start : start + size] for size in _NGRAM_SIZES for start in range(len(spaced) - size + 1))
    return list(dict.fromkeys(grams))
