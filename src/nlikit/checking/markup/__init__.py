"""Markdown, HTML, JSON and wrapped lines, as blocks of plain text that keep their places."""

from collections.abc import Iterator
from dataclasses import replace

import regex

from nlikit.checking.lists import is_scoping
from nlikit.checking.located import Located
from nlikit.checking.markup.blocks import Block, Field, Prose, Row, Unread
from nlikit.checking.markup.html import html_blocks, is_page, tags_in
from nlikit.checking.markup.lines import is_unfinished, plain_table, unwrapped
from nlikit.checking.markup.markdown import markdown_blocks
from nlikit.checking.markup.records import RECORD_START, is_record, record_fields

__all__ = ["Block", "Field", "Prose", "Row", "Unread", "blocks_in"]

_THOUGHT = r"(?:think|thinking|thought|reasoning|scratchpad)"
# A chat template may open the thought, so that the answer only closes it. One that was cut off never does.
_REASONING = regex.compile(
    rf"""\A(?:(?!<{_THOUGHT}>).)*?(?:[<\[◁]/{_THOUGHT}[>\]▷]|<\|channel\|>final<\|message\|>)
    | <({_THOUGHT})>.*?(?:</\1>|\Z)""",
    regex.DOTALL | regex.IGNORECASE | regex.VERBOSE,
)
_HIDDEN = regex.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b[^>]*>.*?(?:</\1>|\Z)", regex.DOTALL | regex.I)
_PAGE_NUMBER = regex.compile(
    r"(?im)^ *page \d+(?: of \d+)? *\r?$|(?<=[a-z,] *\r?\n\s*\n) *\d{1,3} *(?=\r?\n\s*\n)"
)
_FENCED_RECORD = regex.compile(r"\s*```(?:json)?\s*\n(.*)\n\s*```\s*", regex.DOTALL)
_SURROGATE = regex.compile(r"[\ud800-\udfff\0]")
_NOT_A_LINE_END = regex.compile(r"[^\r\n]")


def blocks_in(source: str, is_answer: bool = False) -> list[Block]:
    """The blocks of `source`, in its order. Only if it `is_answer` can it hold a model's reasoning."""
    # Each change keeps the text's length, and so every offset.
    source = _SURROGATE.sub("\ufffd", source)
    if source.startswith("\ufeff"):
        source = "\n" + source[1:]
    blocks: list[Block] = []
    if is_answer:
        blocks += [Unread("reasoning", match.span()) for match in _REASONING.finditer(source)]
        source = _REASONING.sub(_blanked, source)
    fenced = _FENCED_RECORD.fullmatch(source)
    start, end = fenced.span(1) if fenced else (0, len(source))
    if is_record(source[start:end]):
        return [*blocks, *record_fields(source, start, end)]

    blocks += [Unread("hidden", match.span()) for match in _HIDDEN.finditer(source)]
    source = _HIDDEN.sub(_blanked, source)
    if not is_answer:
        source = _PAGE_NUMBER.sub(_blanked, source)
    parse = html_blocks if is_page(source) else markdown_blocks
    parsed = parse(source, 0, len(source), tags_in(source))
    for block in parsed if is_answer else _across_pages(parsed):
        blocks += _finer(block, source, is_answer) if isinstance(block, Prose) else [block]
    return blocks


def _blanked(match: regex.Match) -> str:
    return _NOT_A_LINE_END.sub(" ", match[0])


def _across_pages(blocks: list[Block]) -> Iterator[Block]:
    """A page break, or double spacing, leaves a blank line in the middle of a sentence."""
    run: list[Prose] = []
    for block in [*blocks, None]:
        is_paragraph = isinstance(block, Prose) and block.kind == "paragraph" and bool(block.text)
        if run and not (is_paragraph and _goes_on(run[-1].text.text, block)):
            pieces = [(one.text, Located.standing_for("\n", one.text[-1:].span)) for one in run]
            yield replace(run[0], text=Located.joined(piece for pair in pieces for piece in pair).strip())
            run = []
        if isinstance(block, Prose) and is_paragraph:
            run.append(block)
        elif block:
            yield block


def _goes_on(text: str, following: Block | None) -> bool:
    starts_in_lower_case = isinstance(following, Prose) and following.text.text[0].islower()
    was_cut = starts_in_lower_case and text[-1].isalpha() and text[0].isupper() and len(text) > 40
    return was_cut or is_unfinished(text[-80:])


def _finer(block: Prose, source: str, is_answer: bool) -> Iterator[Block]:
    """A paragraph may hold records, headings and lists that are marked only by their lines."""
    if not block.text:
        return
    if block.kind == "paragraph" or (block.kind == "code" and not is_answer):
        structured = _as_record(block, source, is_answer) or plain_table(block.text)
        if structured:
            yield from structured
            return
    if block.kind in ("code", "header"):
        yield block
        return
    is_in_a_list, level = False, 0 if block.kind == "heading" else block.level
    for number, (line, has_a_mark) in enumerate(unwrapped(block.text)):
        if number == 0 and block.kind != "paragraph":
            yield replace(block, text=line)
        elif number and not has_a_mark and _starts_another_list(line, source):
            # Without a blank line before it, Markdown takes it for more of the last item.
            level = 0 if _is_at_the_margin(line, source) else level
            yield Prose("paragraph", line, level)
        elif has_a_mark or is_in_a_list:
            yield Prose("item", line, level + 1)
        else:
            yield Prose("paragraph", line, level)
        is_a_bare_title = number == 0 and len(line) < 40 and line.text[-1].isalpha() and is_scoping(line.text)
        is_in_a_list = is_in_a_list or line.text.endswith(":") or is_a_bare_title


def _starts_another_list(line: Located, source: str) -> bool:
    start, end = line.span
    is_bold = source.endswith("**", 0, start) and source.startswith("**", end)
    return line.text.endswith(":") or is_bold


def _is_at_the_margin(line: Located, source: str) -> bool:
    start = line.span[0]
    return source[max(start - 3, 0) : start].rstrip("*_").endswith(("\n", "\r"))


def _as_record(block: Prose, source: str, is_answer: bool) -> list[Block]:
    """Its fields, after any words that introduce them. Nothing, if it holds no record."""
    start, end = block.text.span
    fenced = _FENCED_RECORD.fullmatch(source, start, end)
    if fenced:
        start, end = fenced.span(1)
    opening = RECORD_START.search(source, start, end)
    if not opening or not is_record(source[opening.start() : end]):
        return []
    before = Located.of(source, start, opening.start()).strip()
    lead_in = _finer(replace(block, text=before), source, is_answer)
    return [*lead_in, *record_fields(source, opening.start(), end)]
