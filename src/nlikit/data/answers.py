"""Answers with their documents, and how a table of pairs holds them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from nlikit.data.pairs import TEXT

# How a checkpoint is given a pair: as it is, claim by claim if it does not fit, or always claim by claim.
# A function, or a program that ran elsewhere, reads in its own way.
Mode = Literal["whole", "claims if long", "claims", "own"]

# The column that keeps a premise's passages apart, where the premise was given as a list.
PASSAGES = "premise_passages"
# The column in which a file that nlikit wrote says that its pairs are answers.
MODE = "read_by"
# All that a model may be given of a table of pairs.
READ = [*TEXT, PASSAGES]


@dataclass(frozen=True)
class Answer:
    """A generated `text`, and the `passages` that should support it."""

    passages: tuple[str, ...]
    text: str


def joined(passages: Iterable[str], between: str = "\n\n") -> str:
    """The passages as one premise."""
    return between.join(filter(None, map(str.strip, passages)))


def answers_in(pairs: pd.DataFrame) -> Iterator[Answer]:
    """Each pair as an answer. A premise that was edited since it was read is a single passage."""
    lists = pairs[PASSAGES] if PASSAGES in pairs else [()] * len(pairs)
    for premise, hypothesis, passages in zip(pairs.premise, pairs.hypothesis, lists, strict=True):
        is_intact = isinstance(passages, tuple) and premise in (joined(passages), joined(passages, " "))
        yield Answer(passages if is_intact else (premise,), hypothesis)


def with_mode(pairs: pd.DataFrame, mode: Mode) -> pd.DataFrame:
    """`pairs` for a file that will be read as the one that they came from, though its columns are renamed."""
    return pairs.assign(**{MODE: mode}) if mode == "claims" else pairs
