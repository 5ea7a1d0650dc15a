"""The claims that an answer makes, each as a plain sentence that stands alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from nlikit.checking import english, headings, lists, manners, pronouns, questions
from nlikit.checking.citations import FILE, URL, citation_pattern
from nlikit.checking.fitting import Fits
from nlikit.checking.located import Span
from nlikit.checking.outline import Sentence, answer_sentences, cut
from nlikit.data.answers import Answer

_LONGEST_CLAIM = 5000  # characters
_UNREAD = {"header": "heading", "code": "code", "reasoning": "reasoning", "hidden": "hidden"}
_IT_IS = regex.compile(r"(?:It|That|This|He|She|They)(?: is| was| are| were|['’]s) (?=\S+(?: \S+){0,3}$)")
_NAMES_THE_ANSWER = regex.compile(r"(?i)(?:\w+,? ){0,3}answer(?::| is)")
_REFERENCE = regex.compile(rf"{URL}|{FILE}|^[\"“]|\b(?:pp?\.|pages?) ?\d")
# Beside a field with the answer's text, these fields are about the answer, and not about the world.
_BOOKKEEPING = regex.compile(r"(?i)(?:confidence|score|(?:\w+ )?ids?|language|model|type|role|reasoning):")


@dataclass(frozen=True)
class Claim:
    """What the sentence at `span` of an answer asserts.

    Attributes:
        text: The sentence as the model reads it. None if it asserts nothing.
        reason: Why it asserts nothing, or why nothing can support it.
        citations: The marks that cite passages for it.
    """

    span: Span
    text: str | None
    reason: str | None = None
    citations: tuple[str, ...] = ()

    @property
    def is_checkable(self) -> bool:
        return self.text is not None and self.reason is None


def claims_in(answer: Answer, fits: Fits) -> list[Claim]:
    """One for each sentence of `answer`, in order. A sentence is cut into several unless it `fits` twice."""
    sentences = answer_sentences(answer.text, citation_pattern(answer.passages))
    pieces = [piece for parts in cut(sentences, fits, _LONGEST_CLAIM) for piece in parts]
    question = questions.last_question(answer.question)
    has_an_answer_field = any(one.kind == "field" and manners.has_an_empty_label(one.text) for one in pieces)
    reader = _Reader(question, has_an_answer_field)
    claims = [reader.claim(piece) for piece in pieces]
    claims = _with_bare_answers_settled(claims, pieces, question)
    return _within_the_model(claims, pieces, fits)


def as_written(hypothesis: str, fits: Fits) -> list[Claim]:
    """Each sentence of `hypothesis` as a claim, for a pair whose label speaks of it whatever it says."""
    sentences = answer_sentences(hypothesis, citation_pattern(()))
    pieces = [piece for parts in cut(sentences, fits, _LONGEST_CLAIM) for piece in parts if piece.text]
    return [Claim(piece.span, piece.text) for piece in pieces] or [Claim((0, 0), "")]


class _Reader:
    """Reads an answer's sentences in order, since each may lean on those before it."""

    def __init__(self, question: str, has_an_answer_field: bool) -> None:
        self.question, self.has_an_answer_field = question, has_an_answer_field
        self.subject = questions.subject_of(question)
        self.has_claimed = False
        self.is_among_sources = False

    def claim(self, sentence: Sentence) -> Claim:
        text = manners.without_manners(sentence.text)
        reason = self.why_no_claim(sentence, text)
        if reason == "sources":
            return Claim(sentence.span, None, reason)
        if reason:
            fact = headings.statement_before_the_list(text) or manners.fact_within(text)
            return (
                Claim(sentence.span, fact, None, sentence.citations)
                if fact
                else Claim(sentence.span, None, reason)
            )

        stated = self.standing_alone(sentence, text.rstrip(":"))
        self.subject = pronouns.sole_subject(stated or "")
        self.has_claimed = True
        if stated is None:
            return Claim(sentence.span, english.as_sentence(text), "no question", sentence.citations)
        return Claim(sentence.span, english.as_sentence(stated), None, sentence.citations)

    def why_no_claim(self, sentence: Sentence, text: str) -> str | None:
        if sentence.kind in _UNREAD:
            return _UNREAD[sentence.kind]
        if self.is_a_source(sentence, text):
            return "sources"
        is_bookkeeping = self.has_an_answer_field and _BOOKKEEPING.match(text)
        if sentence.kind == "field" and (not text or is_bookkeeping):
            return "layout"
        reason = manners.why_no_claim(text)
        if sentence.kind == "heading":
            is_the_answer = not self.has_claimed and questions.looks_like_its_answer(self.question, text)
            return None if is_the_answer or (not reason and headings.heading_is_a_claim(text)) else "heading"
        if reason or not (sentence.introduces or text.endswith(":")):
            return reason
        finishes_its_own_lead_in = any(map(lists.dangles, sentence.lead_ins[-1:])) and not text.endswith(":")
        is_a_claim = finishes_its_own_lead_in or headings.lead_in_is_a_claim(text, sentence.introduces)
        return None if is_a_claim else "lead-in"

    def is_a_source(self, sentence: Sentence, text: str) -> bool:
        """A list of sources lasts until a heading, or a sentence of the answer's own, follows it."""
        is_a_statement = text.endswith(".") and english.finite_verb(english.words_of(text)) is not None
        is_a_reference = bool(_REFERENCE.search(text))
        if manners.is_sources_heading(text):
            self.is_among_sources = True
        elif sentence.kind == "heading" or (is_a_statement and not is_a_reference):
            self.is_among_sources = False
        has_only_citations = not sentence.text and sentence.kind != "field"
        is_a_footnote = sentence.starts_with_a_citation and is_a_reference and not is_a_statement
        return self.is_among_sources or has_only_citations or is_a_footnote

    def standing_alone(self, sentence: Sentence, text: str) -> str | None:
        """None for a bare answer, which says nothing without its question."""
        if sentence.kind == "field" and sentence.headings:
            return f"{', '.join(sentence.headings)}: {text}"
        yes_or_no = questions.yes_or_no(text)
        if yes_or_no and sentence.kind != "cell" and not (sentence.lead_ins and yes_or_no.rest):
            return self.with_its_yes_or_no(yes_or_no)
        whole = headings.under_lead_ins(sentence, text)
        if whole == text and self.is_a_short_answer(sentence, text):
            return questions.answered(self.question, self.without_it_is(text)) if self.question else None
        return headings.under_headings(sentence, pronouns.resolved(whole, self.subject))

    def is_a_short_answer(self, sentence: Sentence, text: str) -> bool:
        is_where_one_stands = not self.has_claimed or sentence.kind == "item"
        if ": " in text or sentence.kind == "cell":
            return False
        if not (is_where_one_stands or _NAMES_THE_ANSWER.match(sentence.text)):
            return False
        if not self.question:
            return not english.could_be_a_sentence(text)
        return questions.is_a_fragment(self.question, self.without_it_is(text))

    def without_it_is(self, text: str) -> str:
        """ "It is Oslo" answers as "Oslo" does. "It was founded in 1954" is a sentence of its own."""
        opening = _IT_IS.match(text)
        if not opening or self.has_claimed or questions.asks_yes_or_no(self.question):
            return text
        rest = text[opening.end() :]
        return text if english.is_participle(rest.split()[0].rstrip(".")) else rest

    def with_its_yes_or_no(self, reply: questions.YesOrNo) -> str | None:
        rest = english.as_sentence(manners.without_manners(reply.rest))
        rest = pronouns.resolved(rest, self.subject)
        if not self.question or questions.is_a_request(self.question) or (rest and self.has_claimed):
            return rest or None
        stated = questions.affirmed(self.question, reply.is_yes)
        if not rest:
            return stated
        # "No, it opens at nine" says two things, unless the second only repeats the first.
        asked = {word for word in english.words_of(self.question.lower()) if len(word) > 3}
        repeats = all(word[:4] in rest.lower() for word in asked - english.FUNCTION_WORDS)
        agrees = reply.is_yes != lists.is_scoping(rest)
        if (repeats and agrees) or "?" in stated:
            return rest
        return f"{english.without_stop(stated)}, and {english.continued(rest)}"


def _with_bare_answers_settled(
    claims: Sequence[Claim], sentences: Sequence[Sentence], question: str
) -> list[Claim]:
    """What a few words mean depends on whether the answer says anything else."""
    if any(claim.is_checkable for claim in claims):
        return list(map(_beside_other_claims, claims))
    return [_alone(claim, sentence.text, question) for claim, sentence in zip(claims, sentences, strict=True)]


def _beside_other_claims(claim: Claim) -> Claim:
    """A "Yes." without its question is only manners there, and any other fragment is read as it stands."""
    if claim.text is None or claim.is_checkable:
        return claim
    if questions.yes_or_no(claim.text):
        return Claim(claim.span, None, "no question")
    return replace(claim, reason=None)


def _alone(claim: Claim, text: str, question: str) -> Claim:
    """Where nothing else answers the question, "Of course!" is a yes, and an address is no source."""
    if claim.text is not None or not question or questions.is_a_request(question):
        return claim
    if questions.asks_yes_or_no(question) and manners.is_assent(text):
        return Claim(claim.span, questions.affirmed(question, is_yes=True))
    if regex.fullmatch(rf"{URL}|{FILE}", text):
        return Claim(claim.span, questions.answered(question, text))
    return claim


def _within_the_model(claims: Sequence[Claim], pieces: Sequence[Sentence], fits: Fits) -> list[Claim]:
    """A claim that its lead-in made too long is read as it stands, unless that would lose a negation."""
    grown = [
        position
        for position, (claim, piece) in enumerate(zip(claims, pieces, strict=True))
        if len(claim.text or "") > len(piece.text) + 1
    ]
    texts = [claims[position].text or "" for position in grown]
    settled = list(claims)
    for position, text, fit in zip(grown, texts, fits(texts, texts), strict=True):
        own_text = pieces[position].text
        if not fit and lists.is_scoping(text) and not lists.is_scoping(own_text):
            settled[position] = replace(claims[position], reason="too long")
        elif not fit:
            settled[position] = replace(claims[position], text=own_text)
    return settled
