"""Rewriting sentences: once each, in batches of like length, and word by word without touching the rest."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from nlikit.cache import RowCache, digest
from nlikit.data.pairs import word_spans
from nlikit.data.rebuild.vocabulary import FUNCTION_WORDS
from nlikit.progress import progress

T = TypeVar("T")
Tagger = Callable[[list[str]], list[str]]
Synonyms = Callable[[str, str], list[str]]

_CONTENT_TAGS = {"NN", "NNS", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "JJ", "JJR", "JJS"}
_JOINERS = tuple("-'’_/@")


def each_once(
    sentences: Sequence[str], work: Callable[[list[str]], list[T]], cache: RowCache, doing: str, batch: int
) -> list[T]:
    """`work` of each distinct sentence. Every batch is cached as it ends, so a stopped run loses one."""
    keys = {sentence: digest(sentence) for sentence in sentences}
    found = {key: json.loads(value) for key, value in cache.get(keys.values()).items()}
    missing = sorted((sentence for sentence, key in keys.items() if key not in found), key=len, reverse=True)
    with progress(doing, len(missing), unit="sentence") as bar:
        for start in range(0, len(missing), batch):
            part = missing[start : start + batch]
            done = {
                keys[sentence]: result for sentence, result in zip(part, _in_pieces(work, part), strict=True)
            }
            cache.put({key: json.dumps(result).encode() for key, result in done.items()})
            found |= done
            bar.update(len(part))
    return [found[keys[sentence]] for sentence in sentences]


def _in_pieces(work: Callable[[list[str]], list[T]], batch: list[str]) -> list[T]:
    """In one piece, unless the GPU runs out of memory."""
    from nlikit.models.batching import within_memory

    def attempt(shrink: int) -> list[T]:
        size = -(-len(batch) // shrink)
        return [
            result for start in range(0, len(batch), size) for result in work(batch[start : start + size])
        ]

    return within_memory(attempt)


def random_for(sentence: str, seed: int) -> Random:
    """So that a sentence's outcome depends on no other sentence."""
    return Random(digest(seed, sentence))


@dataclass(frozen=True)
class Sentence:
    text: str
    spans: list[tuple[int, int]]
    words: list[str]
    tags: list[str]

    @classmethod
    def tagged(cls, text: str, tag: Tagger) -> "Sentence":
        spans = word_spans(text)
        words = [text[start:end] for start, end in spans]
        return cls(text, spans, words, tag(words))

    def content_words(self) -> list[int]:
        """The places of the nouns, verbs and adjectives that stand free of their neighbours."""
        return [
            place
            for place, (word, tag) in enumerate(zip(self.words, self.tags, strict=True))
            if tag in _CONTENT_TAGS
            and word.isalpha()
            and word.lower() not in FUNCTION_WORDS
            and self._free(place)
        ]

    def fits(self, place: int, word: str) -> bool:
        """Whether `word` is another word, and suits an "a" or "an" before it."""
        article = self.words[place - 1].lower() if place else ""
        suits = article not in ("a", "an") or (article == "an") == (word[0].lower() in "aeiou")
        return suits and word.lower() != self.words[place].lower()

    def replaced(self, new: Mapping[int, str], match_case: bool = True) -> str:
        text = self.text
        for place in sorted(new, reverse=True):
            start, end = self.spans[place]
            word = _cased_like(new[place], self.words[place]) if match_case else new[place]
            text = text[:start] + word + text[end:]
        return text

    def _free(self, place: int) -> bool:
        start, end = self.spans[place]
        before, after = self.text[:start], self.text[end:]
        dotted = (before[-1:] == "." and before[-2:-1].isalnum()) or (
            after[:1] == "." and after[1:2].isalnum()
        )
        joined = before.endswith(_JOINERS) or after.startswith(_JOINERS) or after[:1].isalnum()
        return end - start > 1 and not dotted and not joined


def _cased_like(word: str, model: str) -> str:
    if model.isupper():
        return word.upper()
    return word.capitalize() if model[0].isupper() else word.lower()
