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
QUESTION = "question"
# The column in which a file that nlikit wrote says that its pairs are answers.
MODE = "read_by"
# All that a model may be given of a table of pairs.
READ = [*TEXT, PASSAGES, QUESTION]


@dataclass(frozen=True, slots=True)
class Passage:
    """A retrieved `text`, which may be Markdown, HTML or JSON. Its `title` says what it is about.

    `name` is its id or its file, by which an answer may cite it.
    """

    text: str
    title: str = ""
    name: str = ""

    def to_json(self) -> str | dict[str, str]:
        """As a file of answers may hold it."""
        about = {key: value for key, value in (("title", self.title), ("id", self.name)) if value}
        return {**about, "text": self.text} if about else self.text


@dataclass(frozen=True, slots=True)
class Answer:
    """A generated `text`, the `passages` that should support it, and any `question` that it answers."""

    passages: tuple[Passage, ...]
    text: str
    question: str = ""


def joined(passages: Iterable[Passage], between: str = "\n\n") -> str:
    """The passages as one premise, each after its title."""
    parts = (part.strip() for passage in passages for part in (passage.title, passage.text))
    return between.join(filter(None, parts))


def answers_in(pairs: pd.DataFrame) -> Iterator[Answer]:
    """Each pair as an answer. A premise that was edited since it was read is a single passage."""
    lists = pairs[PASSAGES] if PASSAGES in pairs else [()] * len(pairs)
    questions = pairs[QUESTION] if QUESTION in pairs else [""] * len(pairs)
    for premise, text, passages, question in zip(
        pairs.premise, pairs.hypothesis, lists, questions, strict=True
    ):
        is_intact = isinstance(passages, tuple) and premise in (joined(passages), joined(passages, " "))
        if not is_intact:
            passages = (Passage(premise),) if premise.strip() else ()
        yield Answer(passages, text, question if isinstance(question, str) else "")


def with_mode(pairs: pd.DataFrame, mode: Mode) -> pd.DataFrame:
    """`pairs` for a file that will be read as the one that they came from, though its columns are renamed."""
    return pairs.assign(**{MODE: mode}) if mode == "claims" else pairs
