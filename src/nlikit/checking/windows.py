"""The few sentences of a document that a model reads beside a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from nlikit.checking.evidence import Document, Evidence
from nlikit.checking.fitting import Fits
from nlikit.checking.located import Span
from nlikit.checking.notation import with_numbers_as_in

_MOST_SENTENCES = 24


class WindowSize(NamedTuple):
    """The closest `sentences`, and further ones while all together have at most so many `characters`."""

    sentences: int
    characters: int = 0


# A model of sentence pairs is misled by text that is beside the point, so it gets small windows too.
FOR_SENTENCE_PAIRS = (WindowSize(1), WindowSize(2), WindowSize(4))
# A model that is trained on answers learns to read one wider window.
FOR_TRAINING = WindowSize(4, 700)


@dataclass(frozen=True)
class Window:
    """The `premise` that the model reads beside a claim, which is made of `evidence`, closest first.

    The closest sentence is number `place` of the document's `sentences`, counted from 1. `span` marks it,
    with any neighbours that are in the window too.
    """

    premise: str
    evidence: list[Evidence]
    place: int
    sentences: int
    span: Span


NO_WINDOW = Window("", [], 0, 0, (0, 0))


def windows_for(
    document: Document, claim: str, sizes: Sequence[WindowSize], fits: Fits, passage: int | None = None
) -> list[Window]:
    """The windows that a claim is read against, smallest first. There is none if the document has no text.

    Args:
        document: Where they are taken from.
        claim: The sentence to find evidence for.
        sizes: One for each window.
        fits: A window is made smaller until it passes this test beside the claim.
        passage: The only one to take them from, if any.
    """
    fills_up = any(size.characters for size in sizes)
    closest = document.closest(claim, _MOST_SENTENCES if fills_up else max(sizes).sentences, passage)
    if not closest:
        return []
    lengths = list(accumulate(map(document.length, closest)))
    counts = [max(size.sentences, sum(length <= size.characters for length in lengths)) for size in sizes]

    most = min(max(counts), len(closest))
    while most and not fits([_window(document, claim, closest[:most]).premise], [claim])[0]:
        most -= 1
    if not most:
        return [_window(document, claim, closest[:1], bare=True)]
    fitting = sorted({min(count, most) for count in counts})
    return [_window(document, claim, closest[:count]) for count in fitting]


def _window(document: Document, claim: str, closest: Sequence[int], bare: bool = False) -> Window:
    numbers = closest if bare else document.with_antecedents(closest)
    sentences = document.sentences
    beside = {number for number in numbers if sentences[number].passage == sentences[closest[0]].passage}
    first = last = closest[0]
    while first - 1 in beside:
        first -= 1
    while last + 1 in beside:
        last += 1
    premise = document.bare_premise(closest[0]) if bare else document.premise(numbers)
    return Window(
        premise=with_numbers_as_in(claim, premise),
        evidence=[sentences[number] for number in numbers],
        place=closest[0] + 1,
        sentences=len(sentences),
        span=(sentences[first].start, sentences[last].end),
    )
