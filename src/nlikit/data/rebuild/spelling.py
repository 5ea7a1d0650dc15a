"""ST-SE (Naik et al. 2018): one word of the hypothesis is misspelt."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

import pandas as pd

from nlikit.data.rebuild.vocabulary import FUNCTION_WORDS

Item = TypeVar("Item")
Typo = Callable[[str, Random], str]

# A run of letters, unless it is part of a hyphenated word, a contraction or a code like B52.
_WORD = re.compile(r"(?<![\w-])(?<!\w['’])[A-Za-z]{3,}(?![\w-]|['’]\w)")
_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM")


def _pick(items: Sequence[Item], random: Random) -> Item:
    # Python keeps the stream of `random()` across versions, but not that of `choice()`.
    return items[int(random.random() * len(items))]


def _swap(word: str, random: Random) -> str:
    at = _pick([at for at in range(len(word) - 1) if word[at].lower() != word[at + 1].lower()], random)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :]


def _mistype(word: str, random: Random) -> str:
    at = _pick(range(len(word)), random)
    keys = next(keys for keys in _KEY_ROWS if word[at] in keys)
    key = keys.index(word[at])
    return word[:at] + _pick(keys[:key][-1:] + keys[key + 1 :][:1], random) + word[at + 1 :]


# Each kind of error: the words that it may strike, and the typos that it makes with equal odds.
ERRORS: dict[str, tuple[Callable[[str], bool], tuple[Typo, ...]]] = {
    "swap": (lambda word: True, (_swap,)),
    "keyboard": (lambda word: True, (_mistype,)),
    "content word": (lambda word: word not in FUNCTION_WORDS, (_swap, _mistype)),
    "function word": (lambda word: word in FUNCTION_WORDS, (_swap, _mistype)),
}


def spelling_errors(test: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """A copy of `test` for each kind of `error`, without the rows that have no word for it to strike."""
    texts = test["hypothesis"].tolist()
    candidates = [[word for word in _WORD.finditer(text) if len(set(word[0].lower())) > 2] for text in texts]
    random = Random(seed)
    copies = []
    for error, (strikes, typos) in ERRORS.items():
        misspelt = {}
        for row, (text, found) in enumerate(zip(texts, candidates, strict=True)):
            if targets := [word for word in found if strikes(word[0].lower())]:
                word = _pick(targets, random)
                typo = _pick(typos, random)(word[0], random)
                misspelt[row] = text[: word.start()] + typo + text[word.end() :]
        hypotheses = pd.array(list(misspelt.values()), dtype="str")
        copies.append(test.iloc[list(misspelt)].assign(hypothesis=hypotheses, error=error))
    return pd.concat(copies)
