"""The sentences of a text with markup, each with the headings and the lead-ins that it stands under."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal
from unicodedata import normalize

import regex

from nlikit.checking import english, lists, questions, tabular
from nlikit.checking.citations import FOOTNOTE
from nlikit.checking.fitting import Fits, cut_to_fit
from nlikit.checking.located import Located, Span
from nlikit.checking.markup import Block, Field, Prose, Row, Unread, blocks_in
from nlikit.checking.sentences import sentence_spans

Kind = Literal["paragraph", "heading", "item", "header", "code", "cell", "field", "reasoning", "hidden"]

LONGEST_HEADING = 120  # characters

_INVISIBLE = regex.compile(r"[\u00ad\u200b\u2060\ufeff]+")
_ODD_SPACE = regex.compile(r"[^\S\n]{2,}|[^\S \n]")
_LIGATURE = regex.compile(r"[ﬀ-ﬆ]")
_TICK_OR_CROSS = regex.compile(r"(?:(?P<cross>[✗✘❌🚫]|\[ \])|[✓✔✅]|\[[xX]\])\ufe0f? *")
_POINTS_AHEAD = regex.compile(r"\b(?:the following|as follows|below)\b|^These\b", regex.IGNORECASE)
_OPENING_MARKS = regex.compile(r"(?r)(?:[*_`\[]|<(?:b|i|em|strong)>)*")
_CLOSING_MARKS = regex.compile(r"(?:[*_`]|\]\([^()\s]*\)|</(?:a|b|i|em|strong|sup|code)>)*")


@dataclass(frozen=True)
class Sentence:
    """A sentence, a heading, an item, a field or a table's cell.

    Attributes:
        words: Its plain text.
        span: Its place in the source, with its markup and its citations.
        headings: Those that it stands under, outermost first. A field has its record's name.
        lead_ins: What introduces each list that it is in, outermost first.
        introduces: Whether it is such a lead-in itself.
        citations: The marks that were taken out of it.
    """

    words: Located
    span: Span
    kind: Kind
    headings: tuple[str, ...] = ()
    lead_ins: tuple[str, ...] = ()
    introduces: bool = False
    citations: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return self.words.text

    @property
    def starts_with_a_citation(self) -> bool:
        return bool(self.citations and self.text) and self.words.span[0] - self.span[0] >= len(
            self.citations[0]
        )


def answer_sentences(text: str, citations: regex.Pattern) -> list[Sentence]:
    """Those of the answer `text`, in order. Each cell of a table is one, and `citations` are taken out."""
    sentences = _Outline(text, citations, is_answer=True).sentences()
    apart: list[Sentence] = []
    for sentence in sorted(sentences, key=lambda sentence: sentence.span[0]):
        # What is hidden within a sentence is shown as a part of that.
        if sentence.text or not apart or apart[-1].span[1] <= sentence.span[0]:
            apart.append(sentence)
    return apart


def document_sentences(text: str) -> list[Sentence]:
    """Those that a reader of the passage `text` sees, in order. Each row of a table is one."""
    sentences = _Outline(text, FOOTNOTE, is_answer=False).sentences()
    seen = _with_replies_spelt_out([sentence for sentence in sentences if sentence.text])
    return [one for one, following in zip_longest(seen, seen[1:]) if not _is_only_context(one, following)]


def _with_replies_spelt_out(sentences: list[Sentence]) -> list[Sentence]:
    """In a page of questions and answers, a question and its "No." become one statement."""
    spelt_out: list[Sentence] = []
    for sentence in sentences:
        reply = questions.yes_or_no(sentence.text.removeprefix("A: ").removeprefix("Answer: "))
        question = questions.last_question(spelt_out[-1].text) if reply and spelt_out else ""
        if reply and question.endswith("?") and questions.asks_yes_or_no(question):
            span = spelt_out.pop().span[0], sentence.span[1]
            text = f"{questions.affirmed(question, reply.is_yes)} {english.as_sentence(reply.rest)}".strip()
            headings = tuple(heading for heading in sentence.headings if not heading.endswith("?"))
            sentence = replace(sentence, words=Located.standing_for(text, span), span=span, headings=headings)
        spelt_out.append(sentence)
    return spelt_out


def _is_only_context(sentence: Sentence, following: Sentence | None) -> bool:
    """A heading or a lead-in that states nothing is read with what stands under it, and never alone."""
    if following is None or len(sentence.text) > LONGEST_HEADING:
        return False
    is_above = (
        sentence.text in following.lead_ins or english.without_stop(sentence.text) in following.headings
    )
    if not is_above or sentence.kind == "item":
        return False
    return lists.dangles(sentence.text) or not english.is_sentence(sentence.text)


def cut(sentences: Sequence[Sentence], fits: Fits, longest: int) -> list[list[Sentence]]:
    """The pieces of each of `sentences`, which have at most `longest` characters and take half the model."""
    texts = [sentence.text[: longest + 1] for sentence in sentences]
    pieces = []
    for sentence, fit in zip(sentences, fits(texts, texts), strict=True):
        if not sentence.text or (fit and len(sentence.text) <= longest):
            pieces.append([sentence])
            continue
        spans = cut_to_fit(sentence.text, [(0, len(sentence.text))], fits, longest)
        parts = [sentence.words[start:end] for start, end in spans]
        pieces.append([replace(sentence, words=part, span=part.span) for part in parts])
    return pieces


class _Outline:
    def __init__(self, source: str, citations: regex.Pattern, is_answer: bool) -> None:
        self.source, self.citations, self.is_answer = source, citations, is_answer
        self.headings: dict[int, str] = {}  # by rank
        self.lead_ins: dict[int, str] = {}  # by the level of the list that each introduces

    def sentences(self) -> list[Sentence]:
        blocks = blocks_in(self.source, self.is_answer)
        seen = _with_unmarked_items([block for block in blocks if not isinstance(block, Unread)])
        sentences = [_unread(block.reason, block.span) for block in blocks if isinstance(block, Unread)]
        for block, following in zip(seen, [*seen[1:], None], strict=False):
            headings = tuple(self.headings.values())
            if isinstance(block, Field):
                sentences += self.of_field(block, headings + block.within)
            elif isinstance(block, Row):
                sentences += self.of_row(block, headings)
            elif isinstance(block, Prose):
                sentences += self.of_prose(block, following)
        return sentences

    def of_field(self, field: Field, headings: tuple[str, ...]) -> Iterator[Sentence]:
        if not isinstance(field.value, Located):
            # A null is evidence for nothing. Told that it is unknown, a model takes it for a no.
            stated = "" if field.value is None else tabular.truth(field.name, field.value)
            yield Sentence(Located.standing_for(stated, field.span), field.span, "field", headings)
            return
        sentences = self.split(field.value, "field")
        for sentence in sentences:
            words = tabular.named(field.name, sentence.words)
            span = field.span if len(sentences) == 1 else sentence.span
            is_running_text = len(sentences) > 1 and not self.is_answer
            if is_running_text:
                yield replace(sentence, headings=(*headings, field.name))
            else:
                yield replace(sentence, words=words, span=span, headings=headings)

    def of_row(self, row: Row, headings: tuple[str, ...]) -> Iterator[Sentence]:
        marks = [tuple(mark[0].strip() for mark in self.citations.finditer(cell.text)) for cell in row.cells]
        cells = [_tidied(cell.sub(self.citations, "").sub(regex.compile("\n"), " ")) for cell in row.cells]
        statements = (
            tabular.by_cell(cells, row.header) if self.is_answer else tabular.whole(cells, row.header)
        )
        lead_ins, cited = tuple(self.lead_ins.values()), sum(marks, ())
        for words in statements:
            yield Sentence(words, self.with_markup(words.span), "cell", headings, lead_ins, citations=cited)

    def of_prose(self, block: Prose, following: Block | None) -> list[Sentence]:
        if block.kind == "header" or (block.kind == "code" and self.is_answer):
            return [_unread(block.kind, block.text.span)]
        if block.kind == "heading":
            self.headings = {rank: text for rank, text in self.headings.items() if rank < block.level}
        level = 0 if block.kind == "heading" else block.level
        self.lead_ins = {depth: text for depth, text in self.lead_ins.items() if depth <= level}
        if block.kind == "item":
            block = replace(block, text=self.without_tick(block.text))
        headings, lead_ins = tuple(self.headings.values()), tuple(self.lead_ins.values())
        parts = self.split(block.text, block.kind)
        sentences = [replace(part, headings=headings, lead_ins=lead_ins) for part in parts]
        if not sentences:
            return []
        last = sentences[-1]
        if block.kind == "heading":
            self.headings[block.level] = english.without_stop(" ".join(one.text for one in sentences))
        if _introduces(last, level, following):
            self.lead_ins[level + 1] = last.text
            sentences[-1] = replace(last, introduces=True)
        return sentences

    def without_tick(self, item: Located) -> Located:
        """A cross before a fragment denies it, unless the lead-in does that already."""
        mark = _TICK_OR_CROSS.match(item.text)
        if not mark or mark.end() == len(item):
            return item
        rest = item[mark.end() :]
        is_denied_already = any(
            map(lists.is_scoping, [rest.text, *self.lead_ins.values(), *self.headings.values()])
        )
        if not mark["cross"] or is_denied_already or english.is_sentence(rest.text):
            return rest
        denial = Located.standing_for("No ", item[: mark.end()].span)
        return Located.joined([denial, Located(english.continued(rest.text), rest.places)])

    def split(self, text: Located, kind: Kind) -> list[Sentence]:
        """A citation may hold a stop, so those go first. Each then joins the sentence that it follows."""
        marks = [text[mark.start() : mark.end()].strip() for mark in self.citations.finditer(text.text)]
        plain = _tidied(text.sub(self.citations, ""))
        parts = [plain[start:end] for start, end in sentence_spans(plain.text)]
        if not parts:
            return [_unread(kind, text.span)] if text else []
        sentences: list[Sentence] = []
        marks.reverse()
        for part, next_start in zip(
            parts, [*(one.span[0] for one in parts[1:]), len(self.source)], strict=True
        ):
            own = []
            while marks and marks[-1].span[0] < next_start:
                own.append(marks.pop())
            starts, ends = zip(*(piece.span for piece in (part, *own)), strict=True)
            span = self.with_markup((min(starts), max(ends)), sentences[-1].span[1] if sentences else 0)
            sentences.append(Sentence(part, span, kind, citations=tuple(mark.text for mark in own)))
        return sentences

    def with_markup(self, span: Span, earliest: int = 0) -> Span:
        start, end = span
        start = max(start, earliest)
        opening = _OPENING_MARKS.match(self.source, max(start - 12, earliest), start)
        closing = _CLOSING_MARKS.match(self.source, end)
        return opening.start(), closing.end()


def _with_unmarked_items(blocks: list[Block]) -> list[Block]:
    """A paragraph is an item too if it finishes one before it, as "$5" does "The fee is:"."""
    marked: list[Block] = []
    lead_in: Prose | None = None
    for block in blocks:
        if not isinstance(block, Prose) or block.kind == "code":
            marked.append(block)
            lead_in = None
        elif lead_in and block.kind == "paragraph" and _finishes(lead_in, block, marked[-1] is lead_in):
            marked.append(Prose("item", block.text, lead_in.level + 1))
        else:
            marked.append(block)
            lead_in = block if block.text.text.endswith(":") else None
    return marked


def _finishes(lead_in: Prose, paragraph: Prose, is_next: bool) -> bool:
    text = paragraph.text.text
    if paragraph.level > lead_in.level or (text.endswith(":") and not is_next):
        return False
    last_sentence = lead_in.text.text[-LONGEST_HEADING:].rpartition(". ")[2]
    return (is_next and lists.is_scoping(last_sentence)) or not english.is_sentence(text[:300])


def _unread(kind: Kind, span: Span) -> Sentence:
    return Sentence(Located.standing_for("", span), span, kind)


def _tidied(text: Located) -> Located:
    text = text.sub(_INVISIBLE, "").sub(_ODD_SPACE, " ")
    return text.sub(_LIGATURE, lambda match: normalize("NFKC", match[0])).strip()


def _introduces(last: Sentence, level: int, following: Block | None) -> bool:
    """Whether a block's `last` sentence leads into the list or the table that is `following` it."""
    if not isinstance(following, Prose):
        return False
    is_a_list = following.kind == "item" and following.level > level
    if following.kind == "header":
        return last.text.endswith(":")
    if not is_a_list:
        return False
    is_finished = last.text.endswith((".", "!"))
    has_fragments = level == 0 and not english.is_sentence(following.text.text[:300])
    return not is_finished or has_fragments or bool(_POINTS_AHEAD.search(last.text))
