"""The marks by which an answer cites its passages."""

from collections.abc import Sequence

import regex

from nlikit.data.answers import Passage

_SOURCE = r"(?:doc(?:ument)?|source|passage|context|chunk|ref(?:erence)?|cit(?:e|ation)|snippet|excerpt|id)s?"
_NUMBERED = rf"(?:{_SOURCE}(?:[ _]id)?[ _:#-]{{0,3}})?\d{{1,3}}"
_NUMBERS = rf"{_NUMBERED}(?:(?:\s?[,;&–-]\s?|,? and ){_NUMBERED})*"
FILE = r"[\w./-]+\.(?:pdf|docx?|txt|md|html?|csv|xlsx?|pptx?|json)\b"
URL = r"(?:https?://|www\.)[^\s)\]]+"
_PAGE = r"(?:[,;]? ?(?:pp?\.|pages?|sec(?:tion|\.)|§) ?[\d.–-]+)*"
_NO_INDEX = r"(?<!\b(?-i:[a-z]))"  # x[1] is none.
_STYLES = [
    rf"{_NO_INDEX}(?!(?<=\b(?:is|are|range|interval) )\[\d+, ?\d+\]|\[0, ?\d)"
    rf"\[\[?\^?{_NUMBERS}{_PAGE}\]\]?",  # [1], [^2], [doc1, doc3]; but not "is [1, 5]"
    r"\[[^\[\]]{1,60}, (?:pp?\.|pages?|sec(?:tion|\.)) ?[\d.–-]+\]",
    rf"\((?:see |from |per )?(?={_SOURCE}){_NUMBERS}{_PAGE}\)",
    r"[(\[](?:sources?|see|ref|cite|citation)\s?:(?:[^()\[\]]|\[[^\]]{1,20}\]){1,200}[)\]]",
    rf"[(\[](?:see )?(?:(?:{FILE}|{URL}){_PAGE}[,;]? ?)+[)\]]",
    r"\((?:see )?(?:pp?\.|pages?) ?\d[\d, –-]*\)|\[(?:source|link)\]|\((?:source|link)\)",
    r"\((?-i:\p{Lu})[\w-]+(?: et al\.| (?:and|&) (?-i:\p{Lu})[\w-]+),? \d{4}[a-z]?\)",
    r"【[^】]{0,40}†[^】]{0,200}】|【\d{1,3}】|\ue200[^\ue201]{1,200}\ue201",
    r"(?<=[.,;!?]|\w{4})(?:[¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]?|\^\[?\d{1,2}(?:,\s?\d{1,2})*\]?)",
]
CITATION = regex.compile(rf"[ \t]{{0,3}}(?:{'|'.join(_STYLES)})(?:,(?= ?\[))?", regex.IGNORECASE)
# A document's own footnotes. Its other brackets may hold facts.
FOOTNOTE = regex.compile(rf"[ \t]{{0,3}}{_NO_INDEX}\^?\[(?:\^?\d{{1,3}}|citation needed|edit)\]")


def citation_pattern(passages: Sequence[Passage]) -> regex.Pattern:
    """`CITATION`, and the name of any of `passages` in square brackets."""
    names = {passage.name for passage in passages} - {""}
    if not names:
        return CITATION
    return regex.compile(rf"{CITATION.pattern}|[ \t]{{0,3}}\[\L<names>\]", regex.IGNORECASE, names=names)


def cited_passages(mark: str, passages: Sequence[Passage], first_number: int = 1) -> list[int | None]:
    """The positions of the `passages` that the citation `mark` names. None is for a number beyond them.

    A mark that names no passage, like a page of some file, gives nothing. Nor does a number, where a single
    text may hold numbered passages of its own.
    """
    words = set(regex.findall(r"[^\s,;()\[\]【】†]+", mark.casefold()))
    named = [
        position
        for position, passage in enumerate(passages)
        if not passage.name.isdigit() and regex.split(r"[/\\]", passage.name.casefold())[-1] in words
    ]
    if named:
        return list(named)
    numbers = numbers_in(mark)
    if len(passages) == 1:
        return [0] if numbers == [first_number] and "passage 2" not in passages[0].text.casefold() else []
    positions = [number - first_number for number in numbers]
    return [position if 0 <= position < len(passages) else None for position in positions]


def numbers_in(mark: str) -> list[int]:
    """Those that count passages. `[2-4]` has three."""
    mark = mark.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")).strip(" \t,()[]【】^")
    counted = regex.fullmatch(
        rf"(?:see |from |per |{_SOURCE}: ?)?({_NUMBERS}){_PAGE}", mark, regex.IGNORECASE
    )
    if not counted:
        return []
    ranges = regex.findall(r"(\d+)(?:\s?[–-]\s?[a-zA-Z]*(\d+))?", counted[1])
    return [number for first, last in ranges for number in range(int(first), int(last or first) + 1)]
