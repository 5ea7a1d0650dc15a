"""How a set of pairs is read. Every tool asks its model through a `Reading`, so they all agree."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from nlikit.checking.checked import CheckedAnswer, checked
from nlikit.checking.fitting import too_long
from nlikit.checking.judge import Judge, fits_of
from nlikit.checking.support import Judgement
from nlikit.data.answers import Answer, Mode, answers_in
from nlikit.errors import InputError
from nlikit.models.classifier import Classifier, Model
from nlikit.scoring.predictions import check_threshold, with_threshold
from nlikit.spec import Spec

# Raise this whenever a change to this package would give another result.
VERSION = 3
THRESHOLD = 0.5
# A shorter pair is simply asked, so that cached answers need no tokeniser.
_SELDOM_TOO_LONG = 1000


@dataclass(frozen=True)
class Reading:
    """Whether pairs are read whole or claim by claim, and from which probability they are entailed.

    Args:
        mode: One of `Mode`. The reader of a file decides it.
        threshold: Without one, a whole pair gets its likeliest label, and a claim is entailed from 0.5.
        version: That of the code which read, for a reading that was stored.
    """

    mode: Mode
    threshold: float | None = None
    version: int = VERSION

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    @property
    def claim_threshold(self) -> float:
        return THRESHOLD if self.threshold is None else self.threshold

    def predict(self, model: Model, pairs: pd.DataFrame) -> pd.DataFrame:
        """The table of predictions that `model`, which may be an ensemble, gives for `pairs`.

        Where some pair is read by claims, `window_start` and `window_end` mark the premise's sentence that is
        closest to the deciding claim, with any neighbours that were read with it. It is number `window` of
        `windows`.
        """
        pairs = pairs.reset_index(drop=True)
        if self.mode == "claims":
            return self._by_claims(model, pairs)
        if self.mode == "claims if long":
            return self._by_claims_if_long(model, pairs)
        return self._whole(model, pairs)

    def check(
        self, model: Classifier, answers: Sequence[Answer], citations: bool = True
    ) -> list[CheckedAnswer]:
        """For each of `answers`, whether `model` finds each sentence supported, and on what evidence.

        With `citations`, each claim is also read against every passage that it cites.
        """
        if "entailment" not in model.labels:
            raise InputError("This model only finds contradictions, and cannot say that a text is supported.")
        judge = Judge(model, self.claim_threshold)
        judged = zip(answers, judge.claims(answers, citations), strict=True)
        return [checked(answer.text, claims, judge.answer(claims)) for answer, claims in judged]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def _whole(self, model: Model, pairs: pd.DataFrame) -> pd.DataFrame:
        return with_threshold(model.predict(pairs), self.threshold).set_axis(pairs.index)

    def _by_claims(self, model: Model, pairs: pd.DataFrame) -> pd.DataFrame:
        answers = list(answers_in(pairs))
        judge = Judge(model, self.claim_threshold)
        judgements = map(judge.answer, judge.claims(answers, are_pairs=self.mode != "claims"))
        rows = map(_as_row, judgements, answers, pairs.premise)
        return pd.DataFrame(rows, pairs.index)

    def _by_claims_if_long(self, model: Model, pairs: pd.DataFrame) -> pd.DataFrame:
        characters = pairs.premise.str.len() + pairs.hypothesis.str.len()
        doubtful = pairs[characters > _SELDOM_TOO_LONG]
        long = doubtful.index[too_long(fits_of(model), doubtful)] if len(doubtful) else []
        whole = self._whole(model, pairs.drop(long))
        whole = whole[~whole.truncated]
        if len(whole) == len(pairs):
            return whole
        premise_ends = pairs.premise[whole.index].str.len()
        whole = whole.assign(window=1, windows=1, window_start=0, window_end=premise_ends)
        by_claims = self._by_claims(model, pairs.drop(whole.index))
        return pd.concat([whole, by_claims]).sort_index() if len(whole) else by_claims


class ReadsClaims(Spec):
    """A stored step whose result depends on how claims are read. Its key follows `VERSION`."""

    @property
    def reads_claims(self) -> bool:
        return True

    def describe(self) -> dict[str, Any]:
        return super().describe() | ({"reading_version": VERSION} if self.reads_claims else {})


def _as_row(judgement: Judgement, answer: Answer, premise: str) -> dict[str, Any]:
    window = judgement.window
    start, end = window.span
    shift = (
        _start_in(premise, [one.text for one in answer.passages], window.evidence[0].passage)
        if window.evidence
        else 0
    )
    return {
        "prediction": judgement.label,
        **judgement.probabilities,
        "truncated": judgement.truncated,
        "window": window.place,
        "windows": window.sentences,
        "window_start": shift + start,
        "window_end": shift + end,
    }


def _start_in(premise: str, passages: Sequence[str], number: int) -> int:
    """Where that passage would start in the `premise` that joins them, had it kept its leading space."""
    position = 0
    for passage in passages[:number]:
        position = premise.index(passage.strip(), position) + len(passage.strip())
    passage = passages[number]
    return premise.index(passage.strip(), position) - (len(passage) - len(passage.lstrip()))
