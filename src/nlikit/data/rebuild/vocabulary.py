"""Texts as arrays of word numbers, and the closed word classes that stand in for a tagger."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nlikit.data.pairs import words

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_CLOSED_CLASSES = {
    "determiners": "a an the this that these those all any another both each either every neither no some",
    "pronouns": """i me my mine myself you your yours yourself he him his himself she her hers herself it its
        itself we us our ours ourselves they them their theirs themselves there who whom whose which what""",
    "prepositions": """about above across after against along among around as at before behind below beside
        between beyond by despite during for from in inside into near of off on onto out outside over since
        than through to toward towards under until up upon with within without""",
    "conjunctions": """and but nor or so yet although because how if though unless when where whether
        while why""",
    "auxiliaries": """am is are was were be been being do does did has have had can could may might must shall
        should will would not n't 's 're 've 'll 'd 'm""",
}
FUNCTION_WORDS = frozenset(word for members in _CLOSED_CLASSES.values() for word in members.split())


class Tokens(NamedTuple):
    """Every token of some texts, end to end."""

    row: np.ndarray
    word: np.ndarray  # positions in `vocabulary`
    vocabulary: np.ndarray


def tokenise(texts: Iterable[str]) -> Tokens:
    split = [words(text.lower()) for text in texts]
    word, vocabulary = pd.factorize(np.array(list(chain.from_iterable(split)), dtype=object))
    return Tokens(np.repeat(np.arange(len(split)), [len(text) for text in split]), word, vocabulary)


def presence(row: np.ndarray, feature: np.ndarray, shape: tuple[int, int]) -> "csr_array":
    """A matrix that is true wherever a row has a feature, however often."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(row), dtype=bool), (row.astype(np.int32), feature.astype(np.int32))), shape)
