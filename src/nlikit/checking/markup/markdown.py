"""Markdown as blocks. Plain text is Markdown too."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

from nlikit.checking.located import Located, Span
from nlikit.checking.markup.blocks import Block, Prose, Row, Unread
from nlikit.checking.markup.html import html_blocks

# Indented text is seldom code, a line like `[1]: url` would vanish, and joined tokens lose their places.
_PARSER = (
    MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable(["code", "reference", "text_join"])
)
_LINE_END = regex.compile(r"\r\n?|\n")
_LINK_TARGET = regex.compile(r"\]\((?:[^()]|\([^()]*\))*+\)")
_TAG = regex.compile(r"<(/?)([\w:-]+)")
_FENCES_OF_PROSE = ("markdown", "md", "text", "txt", "plaintext")


def markdown_blocks(source: str, start: int, end: int, tags: frozenset[str]) -> list[Block]:
    """The blocks in that part of `source`. `tags` are the names of HTML's that are markup in it."""
    return list(_Reader(source, start, end, tags).blocks())


class _Reader:
    """markdown-it gives the lines of each block. The words within one are found again from left to right."""

    def __init__(self, source: str, start: int, end: int, tags: frozenset[str]) -> None:
        self.source, self.tags = source, tags
        self.tokens = _PARSER.parse(source[start:end])
        self.line_starts = [start, *(match.end() for match in _LINE_END.finditer(source, start, end)), end]
        self.position = start
        self.lists = 0
        self.levels_of_open_lists: list[int] = []
        self.last_number = 0
        self.header: list[str] = []
        self.cells: list[Located] = []
        self.row_end = start
        self.unread: list[Unread] = []

    def lines(self, token: Token) -> Span:
        first, after = token.map or (0, 0)
        return self.line_starts[first], self.line_starts[min(after, len(self.line_starts) - 1)]

    def blocks(self) -> Iterator[Block]:
        is_new_item = False
        for index, (token, following) in enumerate(pairwise([*self.tokens, Token("end", "", 0)])):
            if token.type.endswith(("list_open", "list_close")):
                self.enter_or_leave_list(index)
            elif token.type == "list_item_open":
                is_new_item = not self.is_a_figure(index)
                if not is_new_item:
                    yield self.figure(index)
            elif token.type == "paragraph_open" and not following.meta.get("read"):
                yield self.paragraph(following, is_new_item)
                is_new_item = False
            elif token.type == "heading_open":
                yield Prose("heading", self.inline(following), int(token.tag[1]))
            elif token.type == "fence":
                yield from self.fence(token)
            elif token.type == "html_block":
                yield from html_blocks(self.source, *self.lines(token), self.tags)
            else:
                yield from self.table_part(token, following)
            yield from self.struck()

    def enter_or_leave_list(self, index: int) -> None:
        """Bullets right after a numbered item belong to it, though writers often do not indent them."""
        token = self.tokens[index]
        if token.nesting < 0:
            self.lists -= self.levels_of_open_lists.pop()
            return
        follows_numbers = index > 0 and self.tokens[index - 1].type == "ordered_list_close"
        self.levels_of_open_lists.append(2 if token.type == "bullet_list_open" and follows_numbers else 1)
        self.lists += self.levels_of_open_lists[-1]

    def paragraph(self, token: Token, is_new_item: bool) -> Prose:
        text = self.inline(token)
        if is_new_item:
            return Prose("item", text, self.lists)
        is_bold_line = regex.fullmatch(r"(\*\*|__)[^*_\n]{1,80}(?<![.!?:])\1", token.content)
        # "**Yes**" and a closing "**Oslo**" are answers.
        is_an_answer = (
            regex.match(r"(?i)(?:yes|no|true|false|[\W\d]+)$", text.text) or token is self.tokens[-2]
        )
        return (
            Prose("heading", text, 6)
            if is_bold_line and not is_an_answer
            else Prose("paragraph", text, self.lists)
        )

    def is_a_figure(self, index: int) -> bool:
        """Whether what looks like an item's number is a statement's, as in "42." or "1954. It was cold."."""
        item, following = self.tokens[index : index + 2]
        if not item.info:
            return False
        number, previous = int(item.info), self.last_number
        self.last_number = number
        is_first = self.tokens[index - 1].type == "ordered_list_open"
        is_empty = following.type == "list_item_close"
        if is_empty:
            return is_first and self.tokens[index + 2].type == "ordered_list_close"
        is_alone = is_first and self.lines(item)[1] >= self.lines(self.tokens[index - 1])[1]
        return is_alone and number not in (1, previous + 1) and following.type == "paragraph_open"

    def figure(self, index: int) -> Prose:
        item, following = self.tokens[index : index + 2]
        start = self.source.index(item.info, self.lines(item)[0])
        parts = [Located.of(self.source, start, start + len(item.info) + 1)]
        if following.type == "paragraph_open":
            words = self.tokens[index + 2]
            words.meta["read"] = True
            parts += [Located.standing_for(" ", parts[0][-1:].span), self.inline(words)]
        return Prose("paragraph", Located.joined(parts), self.lists - 1)

    def fence(self, token: Token) -> list[Block]:
        start, end = self.lines(token)
        first_line = token.map[0] + 1 if token.map else 0
        if token.info.strip().lower() not in _FENCES_OF_PROSE or not token.content:
            return [Prose("code", Located.of(self.source, start, end).strip(), self.lists)]
        after = min(first_line + len(token.content.splitlines()), len(self.line_starts) - 1)
        return markdown_blocks(self.source, self.line_starts[first_line], self.line_starts[after], self.tags)

    def table_part(self, token: Token, following: Token) -> Iterator[Block]:
        if token.type == "thead_open":
            self.header = []
        elif token.type == "tr_open":
            self.position, self.row_end = self.lines(token)
            self.cells = []
        elif token.type in ("th_open", "td_open"):
            self.cells.append(self.words(following.children or [], self.row_end))
        elif token.type == "tr_close" and following.type == "thead_close":
            self.header = [cell.text for cell in self.cells]
            filled = Located.joined(self.cells)
            if filled:
                yield Prose("header", Located.standing_for(", ".join(self.header), filled.span))
        elif token.type == "tr_close" and any(self.cells):
            yield Row(self.cells, self.header)

    def inline(self, token: Token) -> Located:
        start, end = self.lines(token)
        first_line = token.content.partition("\n")[0].rstrip()
        # Its first words could also be found in the item's number before them.
        self.position = max(self.source.rfind(first_line, start, self.line_end(start, end)), start)
        return self.words(token.children or [], end)

    def line_end(self, start: int, end: int) -> int:
        match = _LINE_END.search(self.source, start, end)
        return match.start() if match else end

    def words(self, tokens: Sequence[Token], end: int) -> Located:
        pieces: list[Located] = []
        struck_from: int | None = None
        for index, token in enumerate(tokens):
            start = self.position
            piece = self.piece(tokens, index, end)
            tag = _TAG.match(token.content.lower()) if token.type == "html_inline" else None
            is_strike = tag is not None and tag[2] in self.tags and tag[2] in ("del", "s", "strike")
            if token.type == "s_open" or (is_strike and not token.content.startswith("</")):
                struck_from = start
            elif (token.type == "s_close" or is_strike) and struck_from is not None:
                self.unread.append(Unread("hidden", (struck_from, self.position)))
                struck_from = None
            elif struck_from is None:
                pieces.append(piece)
        return Located.joined(pieces).strip()

    def struck(self) -> list[Unread]:
        unread, self.unread = self.unread, []
        return unread

    def piece(self, tokens: Sequence[Token], index: int, end: int) -> Located:
        """What a reader sees of that token. The position moves past it."""
        token = tokens[index]
        if token.type == "text":
            return self.take(token.content, end)
        if token.type == "text_special":
            return self.standing_for(token.content, self.take(token.markup, end))
        if token.type == "code_inline":
            self.take(token.markup, end)
            code = self.take(token.content, end)
            self.take(token.markup, end)
            return code
        if token.type in ("softbreak", "hardbreak"):
            start, self.position = self.position, self.line_end(self.position, end)
            return Located.standing_for("\n", (start, self.position))
        if token.type == "html_inline":
            return self.tag(self.take(token.content, end))
        if token.type in ("link_open", "link_close", "image"):
            return self.link_part(tokens, index, end)
        mark = self.take(token.markup, end)
        return mark if self.is_arithmetic(mark) else mark[:0]

    def tag(self, written: Located) -> Located:
        tag = _TAG.match(written.text.lower())
        if tag and tag[2] not in self.tags:
            return written
        sign = {"br": "\n", "sup": "^"}.get(tag[2], "") if tag and not tag[1] else ""
        return self.standing_for(sign, written)

    def link_part(self, tokens: Sequence[Token], index: int, end: int) -> Located:
        """A link keeps its words. One that is only a number is a citation, and keeps its brackets too."""
        token = tokens[index]
        if token.markup == "autolink":
            return self.take("", end)
        if token.type == "link_open":
            bracket = self.take("[", end)
            return bracket if tokens[index + 1].content.isdigit() else bracket[:0]
        target = _LINK_TARGET.search(self.source, self.position, end)
        if not target:
            return self.take("", end)
        self.position = target.end()
        is_citation = token.type == "link_close" and tokens[index - 1].content.isdigit()
        return Located.standing_for("]" if is_citation else "", target.span())

    def is_arithmetic(self, mark: Located) -> bool:
        """The stars of 2*3*4 are no emphasis."""
        if mark.text != "*":
            return False
        start, end = mark.span
        return start > 0 and self.source[start - 1].isalnum() and self.source[end : end + 1].isalnum()

    def take(self, text: str, end: int) -> Located:
        """The next `text` in the source."""
        start = self.source.find(text, self.position, end)
        if start >= 0:
            self.position = start + len(text)
            return Located.of(self.source, start, self.position)
        if len(text) > 1:  # The parser changed it, as it does a line break in code or an escaped bar.
            return Located.joined(self.take(part, end) for part in _parts(text))
        return Located.standing_for(text, (self.position, self.position))

    def standing_for(self, text: str, written: Located) -> Located:
        return Located.standing_for(text, written.span if written else (self.position, self.position))


def _parts(text: str) -> list[str]:
    words = regex.findall(r"\w+|\W", text)
    return words if len(words) > 1 else list(text)
