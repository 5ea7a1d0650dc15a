"""Where the sentences of a text lie."""

import re
from itertools import pairwise

import regex
from sentencex import get_sentence_boundaries

Span = tuple[int, int]
# A line was only wrapped if it ends in a comma or a linking word, or if the next goes on in lower case.
# Any other line is a heading or an item.
_UNFINISHED = r"(?:,| (?:an?|the|of|in|on|at|to|by|for|from|with|and|or|is|are|was|were))[ \r]*"
_NO_ITEM = r"[ \t]*(?!\w{1,2}[.)]\s)"
_LINE = regex.compile(
    rf"(?:[^\n]+|(?<={_UNFINISHED})\n(?={_NO_ITEM}\w)|(?<=\S[ \r]*)\n(?={_NO_ITEM}\p{{Ll}}))++"
)
_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_PAUSES = (r"[.!?]\W?\s", r"[;:}\]]\W?\s|[；：]", r",\s|[，、]", r"\s")  # noqa: RUF001


def sentence_spans(text: str) -> list[Span]:
    """Offsets in characters, without the space around each sentence."""
    spans: list[Span] = []
    for line in _LINE.finditer(text):
        # English brings a list of abbreviations. The stops of every script end a sentence in any language.
        parts = get_sentence_boundaries("en", line[0].encode(errors="replace").decode())
        ends = [line.start() + part["end_index"] for part in parts]
        spans += _between(text, [line.start(), *ends, line.end()])
    return spans


def halves(text: str, span: Span) -> list[Span]:
    """Cut at the strongest pause that lies in its middle half."""
    start, end = span
    quarter, middle = (end - start) // 4, (start + end) // 2
    for pause in _PAUSES:
        cuts = [found.end() for found in re.compile(pause).finditer(text, start + quarter, end - quarter)]
        if cuts:
            middle = min(cuts, key=lambda cut: abs(cut - middle))
            break
    return _between(text, [start, middle, end])


def _between(text: str, cuts: list[int]) -> list[Span]:
    return [found.span() for start, end in pairwise(cuts) if (found := _TRIMMED.search(text, start, end))]
