"""Where the sentences of plain text lie."""

import re
from itertools import pairwise

from sentencex import get_sentence_boundaries

from nlikit.checking.located import Span

_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_PAUSES = (r"[.!?]\W?\s", r"[;:}\]]\W?\s|[；：]", r",\s|[，、]", r"\s")  # noqa: RUF001
_ENGLISH = re.compile(r"\b(?:the|and|with|that|this|are|were|it|from|has|have|[Tt]hey|The|It)\b")
_STOP_WITHIN = re.compile(r"\.\s+\S")
_TITLE = re.compile(r"\b(?:Ms|Mx)\.\s*$")  # The library knows the others.
_ORDINAL = re.compile(r"(?<![\d.,:])\d{1,2}\.\s*$")
# In these languages "3." is "third".
_WITH_DOTTED_ORDINALS = (
    "de",
    "da",
    "no",
    "nb",
    "nn",
    "fi",
    "et",
    "is",
    "cs",
    "sk",
    "sl",
    "hr",
    "hu",
    "pl",
    "tr",
)


def sentence_spans(text: str) -> list[Span]:
    """The sentences of `text`, as offsets and without the space around them. A line's end ends one."""
    spans: list[Span] = []
    for line in re.finditer(r"[^\n]+", text):
        language = _language(line[0])
        parts = get_sentence_boundaries(language, line[0].encode(errors="replace").decode())
        parts = [part for part in parts if not _TITLE.search(part["text"][-10:])]
        if language in _WITH_DOTTED_ORDINALS:
            parts = [part for part in parts if not _ORDINAL.search(part["text"][-10:])]
        ends = [line.start() + part["end_index"] for part in parts]
        spans += _between(text, [line.start(), *ends, line.end()])
    return spans


def halves(text: str, span: Span) -> list[Span]:
    """That `span` of `text`, cut at the strongest pause that lies in its middle half."""
    start, end = span
    quarter, middle = (end - start) // 4, (start + end) // 2
    for pause in _PAUSES:
        cuts = [match.end() for match in re.compile(pause).finditer(text, start + quarter, end - quarter)]
        if cuts:
            middle = min(cuts, key=lambda cut: abs(cut - middle))
            break
    return _between(text, [start, middle, end])


def _language(text: str) -> str:
    """It says which abbreviations there are. The stops of every script end a sentence in any language."""
    if _ENGLISH.search(text) or not _STOP_WITHIN.search(text) or len(text) < 30:
        return "en"
    import py3langid

    return py3langid.classify(text[:2000].encode(errors="replace"))[0]


def _between(text: str, cuts: list[int]) -> list[Span]:
    trimmed = (_TRIMMED.search(text, start, end) for start, end in pairwise(cuts))
    return [match.span() for match in trimmed if match]
