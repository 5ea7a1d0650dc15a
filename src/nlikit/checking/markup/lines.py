"""The lines of a paragraph: which were only wrapped, and which are items or headings."""

from functools import cache
from typing import Any

import regex

from nlikit.checking import english
from nlikit.checking.located import Located
from nlikit.checking.markup.blocks import Block, Prose, Row

_LINE = regex.compile(r"[^\n\r\f\u2028\u2029]+")
_ITEM_MARK = regex.compile(
    r"[•◦▪▫‣●○■□·➢➤►→]\s*|[-–*+]\s+|\(?(?:[a-z]|[ivx]{1,4}|\d{1,2})\)\s+|(?:[a-z]|\d{1,2})\.\s+"
)
_ENDS_A_SENTENCE = regex.compile(r"\p{Sentence_Terminal}[\"'”’)\]]*(?:\s*\[[^\]]{1,20}\])*$")
_HAS_A_STOP = regex.compile(r"\p{Sentence_Terminal}[\"'”’)\]]*(?:\s|$)")
_LABEL = regex.compile(r"[^:.!?]{1,30}:\s")
_LINKING_WORDS = english.FUNCTION_WORDS - english.PRONOUNS
_BROKEN_WORD = regex.compile(r"(\w+)[-\u2010\u00ad]$")
# Letters differ in width, so a full line of print may have this much fewer of them than the longest.
_FULL_SHARE = 0.8
_WIDEST = 140  # Longer lines were never wrapped.
_LINES_TO_A_STOP = 8
# Each with the fewest lines and cells that are unlikely to be prose.
_SEPARATORS = [
    (regex.compile(r"\t"), 2, 2),
    (regex.compile(r"\|"), 2, 2),
    (regex.compile(r"[,;](?! )"), 2, 3),
]


def unwrapped(paragraph: Located) -> list[tuple[Located, bool]]:
    """The lines that the writer meant, each with whether it starts with the mark of an item."""
    lines = [paragraph[match.start() : match.end()].strip() for match in _LINE.finditer(paragraph.text)]
    lines = [line for line in lines if line]
    width = max(map(len, lines), default=0)
    has_a_stop = [bool(_HAS_A_STOP.search(line.text)) for line in lines]
    runs: list[tuple[list[Located], bool]] = []
    for number, line in enumerate(lines):
        previous = lines[number - 1].text if number else ""
        mark = _item_mark(previous, line.text)
        stop_ahead = any(has_a_stop[number : number + _LINES_TO_A_STOP])
        is_ticked = line.text[0] in "✓✔✅✗✘❌🚫"
        if mark or is_ticked or not previous or not _is_wrapped(previous, line.text, width, stop_ahead):
            runs.append(([line[mark:]], bool(mark) or is_ticked))
        else:
            pieces = runs[-1][0]
            pieces[-1:] = _mended(pieces[-1], line)
    return [(Located.joined(pieces), is_item) for pieces, is_item in runs]


def plain_table(paragraph: Located) -> list[Block]:
    """The rows of `paragraph`, if tabs, bars or commas part all its lines alike. The first is a header."""
    lines = [paragraph[match.start() : match.end()].strip() for match in _LINE.finditer(paragraph.text)]
    for separator, fewest_lines, fewest_cells in _SEPARATORS:
        counts = {len(separator.findall(line.text.strip("|"))) + 1 for line in lines}
        if len(lines) >= fewest_lines and len(counts) == 1 and min(counts) >= fewest_cells:
            header, *rows = (_cells(line, separator) for line in lines)
            names = [cell.text for cell in header]
            if not any(regex.search(r"^[\W\d]*$|[.:]$", name) or len(name) > 40 for name in names):
                heading = Prose("header", Located.standing_for(", ".join(names), lines[0].span))
                return [heading, *(Row(cells, names) for cells in rows)]
    return []


def _cells(line: Located, separator: regex.Pattern) -> list[Located]:
    line = line[line.text.startswith("|") : len(line) - line.text.endswith("|")]
    cuts = [match.span() for match in separator.finditer(line.text)]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(line)]
    return [line[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def is_unfinished(line: str) -> bool:
    """Whether it stops where no sentence, heading or item would."""
    last_word = line.rpartition(" ")[2]
    return line.endswith((",", "(")) or last_word in _LINKING_WORDS or bool(_BROKEN_WORD.search(line[-40:]))


def _item_mark(previous: str, line: str) -> int:
    """Its length, or 0. A number that starts a line may also end the sentence of the line before."""
    mark = _ITEM_MARK.match(line)
    if not mark or mark.end() == len(line):
        return 0
    could_end_a_sentence = mark[0].rstrip().endswith(".") or mark[0].startswith("–")
    is_in_mid_sentence = previous[-1:].isalnum() and (is_unfinished(previous) or len(previous) > 40)
    return 0 if could_end_a_sentence and (is_in_mid_sentence or not previous) else mark.end()


def _is_wrapped(line: str, following: str, width: int, stop_ahead: bool) -> bool:
    """In doubt it is, since a sentence that is cut in two can lose its "not"."""
    next_word = following.split()[0]
    introduces_a_list = following.endswith(":") and following[0].isupper() and len(following) < 80
    if introduces_a_list and not is_unfinished(line):
        return False
    if _ENDS_A_SENTENCE.search(line[-80:]):
        return width <= _WIDEST and len(line) + 1 + len(next_word) > _FULL_SHARE * width  # as after "Dr."
    if is_unfinished(line) or (next_word[0].islower() and not _LABEL.match(following)):
        return True
    if regex.fullmatch(r"\d+\.", next_word) and not line.endswith(":"):
        return True
    if not stop_ahead or (_LABEL.match(line) and _LABEL.match(following)):
        return False
    if len(line) > _WIDEST:
        return False
    is_full = len(line) + 1 + len(next_word) > _FULL_SHARE * width
    if line.endswith(":"):
        return False
    if is_full or _HAS_A_STOP.search(line):
        return True
    words = english.words_of(line)
    starts_afresh = next_word.istitle() and next_word.lower() in english.FUNCTION_WORDS
    return not starts_afresh and not english.is_title_case(words) and english.finite_verb(words) is not None


def _mended(line: Located, following: Located) -> list[Located]:
    broken = _BROKEN_WORD.search(line.text[-40:])
    if not broken or following.text.startswith(("and ", "or ")):  # As in "pre- and post-war"
        return [line, Located.standing_for(" ", line[-1:].span), following]
    rest = regex.match(r"\p{Ll}*", following.text)[0]
    is_compound = (
        not rest
        or broken[1].isdigit()
        or (broken[1] + rest not in _words() and broken[1] in _words() and rest in _words())
    )
    return [line if is_compound else line[:-1], following]


@cache
def _words() -> Any:
    from spellchecker import SpellChecker

    return SpellChecker()
