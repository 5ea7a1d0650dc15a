"""Word substitution by synonyms."""

from collections.abc import Callable

import numpy as np

from nlikit.data.vectors import WordVectors
from nlikit.methods.augment.sentences import Sentence, random_for

Synonyms = Callable[[str, str], list[str]]


def with_synonyms(sentence: Sentence, synonyms: Synonyms, vectors: WordVectors, seed: int) -> str:
    """Each content word gives way to one of the synonyms that keep its window's cosine above 0."""
    random, new = random_for(sentence.text, seed), {}
    for place in sentence.content_words():
        word = sentence.words[place]
        neighbours = sentence.words[max(place - 1, 0) : place] + sentence.words[place + 1 : place + 2]
        before = window([word, *neighbours], vectors)
        candidates = [
            synonym
            for synonym in synonyms(word, sentence.tags[place])
            if sentence.fits(place, synonym)
            and vectors.row(synonym) is not None
            and before @ window([synonym, *neighbours], vectors) > 0
        ]
        if candidates:
            new[place] = random.choice(candidates)
    return sentence.replaced(new)


def window(words: list[str], vectors: WordVectors) -> np.ndarray:
    rows = [row for word in words if (row := vectors.row(word)) is not None]
    return vectors.matrix[rows].max(axis=0) if rows else np.zeros(vectors.width)
