"""A model as the judge of answers: from their text to a judgement of each claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from nlikit.checking.citations import cited_passages, numbers_in
from nlikit.checking.claims import Claim, as_written, claims_in
from nlikit.checking.evidence import Document
from nlikit.checking.fitting import Fits, fits_all
from nlikit.checking.support import Judgement, judge_windows, of_answer, of_claim, unasked
from nlikit.checking.windows import FOR_SENTENCE_PAIRS, Window, WindowSize, windows_for
from nlikit.data.answers import Answer
from nlikit.models.classifier import Classifier, MeanModel, Model

_MOST_CITED = 10  # passages for one claim


@dataclass(frozen=True)
class CitedPassage:
    """The `passage` that a citation's `mark` names, or None if there is none such, and its judgement."""

    mark: str
    passage: int | None
    judgement: Judgement


@dataclass(frozen=True)
class JudgedClaim:
    claim: Claim
    judgement: Judgement
    cited: list[CitedPassage] = field(default_factory=list)


@dataclass(frozen=True)
class Case:
    """A `claim` with its `windows`, and with those of each passage that it cites, by mark and position."""

    claim: Claim
    windows: list[Window]
    cited: dict[tuple[str, int | None], list[Window]]


class Reader:
    """Turns answers into what a model reads, for checking and for training alike.

    Args:
        fits: Whether a pair fits that model.
        sizes: The windows that it reads.
    """

    def __init__(self, fits: Fits, sizes: Sequence[WindowSize]) -> None:
        self.fits, self.sizes = fits, sizes
        # Neighbouring answers often share their documents.
        self._document = lru_cache(16)(partial(Document, fits=fits))

    def cases(self, answer: Answer, citations: bool = False, is_a_pair: bool = False) -> list[Case]:
        """One for each sentence of `answer`.

        With `citations`, each cited passage gets windows of its own. If it `is_a_pair`, its label speaks of
        the hypothesis whatever that says, so one that asserts nothing is read as it is written.
        """
        claims = claims_in(answer, self.fits)
        if is_a_pair and not any(claim.is_checkable for claim in claims):
            claims = as_written(answer.text, self.fits)
        marks = [mark for claim in claims for mark in claim.citations]
        first_number = 0 if any(0 in numbers_in(mark) for mark in marks) else 1
        return [
            Case(
                claim,
                self._windows(answer, claim),
                self._cited(answer, claim, first_number) if citations else {},
            )
            for claim in claims
        ]

    def _windows(self, answer: Answer, claim: Claim, passage: int | None = None) -> list[Window]:
        if claim.text is None:
            return []
        return windows_for(self._document(answer.passages), claim.text, self.sizes, self.fits, passage)

    def _cited(
        self, answer: Answer, claim: Claim, first_number: int
    ) -> dict[tuple[str, int | None], list[Window]]:
        cited = [
            (mark, passage)
            for mark in claim.citations
            for passage in cited_passages(mark, answer.passages, first_number)
        ]
        return {
            (mark, passage): [] if passage is None else self._windows(answer, claim, passage)
            for mark, passage in cited[:_MOST_CITED]
        }


class Judge:
    """`model`, which may be an ensemble, finds a claim entailed from a support of `threshold`.

    It reads windows of these `sizes`, by default those that suit the way it was trained.
    """

    def __init__(self, model: Model, threshold: float, sizes: Sequence[WindowSize] = ()) -> None:
        self.model, self.threshold = model, threshold
        first = classifiers_in(model)[0]
        self.labels = first.labels
        # An ensemble's members all read the same windows.
        trained = first.network.trained_window
        suitable = [WindowSize(*trained)] if trained else FOR_SENTENCE_PAIRS
        self.reader = Reader(fits_of(model), sizes or suitable)

    def claims(
        self, answers: Sequence[Answer], citations: bool = False, are_pairs: bool = False
    ) -> list[list[JudgedClaim]]:
        """Each sentence of each of `answers`, with its judgement. `Reader.cases` explains the options."""
        by_answer = [self.reader.cases(answer, citations, are_pairs) for answer in answers]
        asked = [
            (case.claim.text or "", windows if case.claim.is_checkable else [])
            for cases in by_answer
            for case in cases
            for windows in (case.windows, *case.cited.values())
        ]
        judged_windows = iter(judge_windows(self.model, asked))
        return [[self._judged(case, judged_windows) for case in cases] for cases in by_answer]

    def answer(self, claims: Sequence[JudgedClaim]) -> Judgement:
        """The judgement of the answer that has these `claims`. One that claims nothing holds."""
        judgements = [one.judgement for one in claims if one.claim.text is not None]
        return of_answer(judgements) if judgements else unasked(self.labels, holds=True)

    def _judged(self, case: Case, judged_windows: Iterator[list[Judgement]]) -> JudgedClaim:
        def judgement(windows: Sequence[Window]) -> Judgement:
            judged = next(judged_windows)
            if judged:
                return of_claim(judged, self.threshold)
            return unasked(self.labels, case.claim.text is None, *windows[:1])

        own = judgement(case.windows)
        cited = [CitedPassage(*place, judgement(windows)) for place, windows in case.cited.items()]
        return JudgedClaim(case.claim, own, cited)


def classifiers_in(model: Model) -> list[Classifier]:
    """`model`, or those members of an ensemble that are no functions."""
    members = model.members if isinstance(model, MeanModel) else [model]
    return [member for member in members if isinstance(member, Classifier)]


def fits_of(model: Model) -> Fits:
    """The test of whether pairs fit `model`, or every member of an ensemble."""
    return fits_all([classifier.network for classifier in classifiers_in(model)])
