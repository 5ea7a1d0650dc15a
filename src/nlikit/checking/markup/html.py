"""HTML as blocks."""

from dataclasses import dataclass, field
from html import unescape
from html.parser import HTMLParser

import regex

from nlikit.checking.english import word_set
from nlikit.checking.located import Located
from nlikit.checking.markup.blocks import Block, Prose, Row

_HEADINGS = {"title": 0, "h1": 1, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6}
_LISTS = word_set("ul ol dl")
_INLINE = word_set(
    "a abbr b bdi big cite code em font i img input ins kbd label mark q samp small span strong sub sup "
    "time tt u var wbr"
)
_STRUCTURAL = word_set(
    "address article aside blockquote body br caption center dd details div dt figcaption figure footer form "
    "head header hr html li link main meta nav p pre section summary table tbody td tfoot th thead tr"
).union(_HEADINGS, _LISTS)
_EMPTY = word_set("br hr img input link meta wbr")
_UNSEEN = word_set("script style template svg del s strike")
_TAG = regex.compile(r"<(/?)([A-Za-z][\w:-]*)")
_ENTITY = regex.compile(r"&#?\w+;")
_SPACE = regex.compile(r"\s{2,}|[^\S ]")
_HIDING_STYLE = regex.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")


def is_page(text: str) -> bool:
    """Whether `text` is HTML throughout, and not Markdown that has a few tags."""
    return bool(regex.match(r"(?i)\s*<(?:!doctype|html|head|body|main|article|table|[uo]l|p|h\d)[\s>]", text))


def tags_in(text: str) -> frozenset[str]:
    """The names that are markup in `text`. Any other, like <Company name> or List<String>, is its wording."""
    closed = {name.lower() for slash, name in _TAG.findall(text) if slash}
    return _INLINE & (closed | _EMPTY) | _STRUCTURAL | closed


def html_blocks(source: str, start: int, end: int, tags: frozenset[str]) -> list[Block]:
    """The blocks in that part of `source`. `tags` are the names that are markup."""
    parser = _Parser(source, start, end, tags)
    parser.feed(source[start:end])
    parser.close()
    parser.end_row()
    return parser.blocks


@dataclass
class _Table:
    header: list[str] = field(default_factory=list)
    cells: list[Located] = field(default_factory=list)
    has_data_cell: bool = False
    rows: int = 0
    spans: tuple[int, int] = (1, 1)  # the rows and the columns of the open cell
    # By column, a cell from a row above, and the further rows that it covers.
    carried: dict[int, tuple[Located, int]] = field(default_factory=dict)

    def add(self, cell: Located) -> None:
        rows, columns = self.spans
        for _ in range(columns):
            while len(self.cells) in self.carried:
                above, left = self.carried.pop(len(self.cells))
                self.place(Located.standing_for(above.text, cell[:1].span if cell else above.span), left)
            self.place(cell, rows)

    def place(self, cell: Located, rows: int) -> None:
        if rows > 1 and cell:
            self.carried[len(self.cells)] = cell, rows - 1
        self.cells.append(cell)


def _count(setting: str | None) -> int:
    return min(max(int(setting), 1), 50) if setting and setting.isdecimal() else 1


class _Parser(HTMLParser):
    """Tags need not be closed, since a retriever cuts a page wherever it likes."""

    def __init__(self, source: str, start: int, end: int, tags: frozenset[str]) -> None:
        super().__init__(convert_charrefs=True)
        self.source, self.end, self.tags = source, end, tags
        self.line_starts = [
            start,
            *(match.end() for match in regex.compile("\n").finditer(source, start, end)),
        ]
        self.blocks: list[Block] = []
        self.pieces: list[Located] = []
        self.opened_by = ""  # the tag that the pieces follow
        self.lists = 0
        self.table = _Table()
        self.unseen: list[str] = []  # the hiding tag, once for each time that it is open

    def position(self) -> int:
        line, column = self.getpos()
        return self.line_starts[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        settings = dict(attrs)
        hides = tag in _UNSEEN or "hidden" in settings or _HIDING_STYLE.search(settings.get("style") or "")
        if self.unseen:
            if tag == self.unseen[0]:
                self.unseen.append(tag)
        elif hides and tag not in _EMPTY and tag in self.tags:
            self.unseen = [tag]
        elif tag not in self.tags:
            self.add(self.position() + len(self.get_starttag_text() or ""))
        elif tag in ("br", "sup"):
            self.add_sign("\n" if tag == "br" else "^")
        elif tag not in _INLINE:
            self.start_block(tag)
            if tag in ("td", "th"):
                self.table.spans = _count(settings.get("rowspan")), _count(settings.get("colspan"))

    def start_block(self, tag: str) -> None:
        if self.opened_by in ("td", "th") and tag not in ("td", "th", "tr", "table"):
            self.add_sign(" ")
            return
        continues_an_item = self.opened_by == "li" and tag in ("p", "div") and not self.text()
        if tag in ("tr", "table"):
            self.end_row()
        else:
            self.end_block()
        if tag == "table":
            self.table = _Table()
        self.lists += tag in _LISTS
        self.opened_by = "li" if continues_an_item else tag

    def handle_endtag(self, tag: str) -> None:
        if self.unseen:
            self.unseen = self.unseen[:-1] if tag == self.unseen[0] else self.unseen
        elif tag in ("tr", "table"):
            self.end_row()
        elif tag not in _INLINE and (self.opened_by not in ("td", "th") or tag in ("td", "th")):
            self.end_block()
            self.lists = max(self.lists - (tag in _LISTS), 0)

    def handle_data(self, data: str) -> None:
        if self.unseen:
            return
        start = self.position()
        if self.source.startswith(data, start) and "&" not in data:
            self.add(start + len(data))
        else:  # It had entities, and ends at the next tag.
            next_tag = self.source.find("<", start + 1, self.end)
            self.add(self.end if next_tag < 0 else next_tag)

    def add(self, end: int) -> None:
        text = Located.of(self.source, self.position(), end).sub(_ENTITY, lambda match: unescape(match[0]))
        self.pieces.append(text if self.opened_by == "pre" else text.sub(_SPACE, " "))

    def add_sign(self, sign: str) -> None:
        self.pieces.append(Located.standing_for(sign, (self.position(), self.position())))

    def text(self) -> Located:
        return Located.joined(self.pieces).strip()

    def end_block(self) -> None:
        text, tag = self.text(), self.opened_by
        self.pieces, self.opened_by = [], ""
        if tag in ("td", "th"):
            self.table.add(text)
            self.table.has_data_cell |= tag == "td"
        elif not text:
            return
        elif tag in _HEADINGS or tag in ("caption", "dt", "summary"):
            self.blocks.append(Prose("heading", text, _HEADINGS.get(tag, 6)))
        elif tag in ("li", "dd"):
            self.blocks.append(Prose("item", text, max(self.lists, 1)))
        else:
            self.blocks.append(Prose("code" if tag == "pre" else "paragraph", text, self.lists))

    def end_row(self) -> None:
        self.end_block()
        table = self.table
        filled = [cell for cell in table.cells if cell]
        # Without <th>, a first row of words is a header too, unless the table only pairs names with values.
        has_only_words = not any(regex.search(r"\d|[.!?]$", cell.text) for cell in filled)
        is_header = not table.has_data_cell or (table.rows == 0 and len(filled) > 2 and has_only_words)
        if filled and is_header:
            table.header = [cell.text for cell in table.cells]
            span = (filled[0].span[0], filled[-1].span[1])
            self.blocks.append(Prose("header", Located.standing_for(", ".join(table.header), span)))
        elif filled:
            self.blocks.append(Row(table.cells, table.header))
        table.rows += bool(filled)
        table.cells, table.has_data_cell = [], False
