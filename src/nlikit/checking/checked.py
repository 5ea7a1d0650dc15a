"""An answer that was checked against its documents, as its reader gets it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from nlikit.checking.evidence import Evidence
from nlikit.checking.judge import JudgedClaim
from nlikit.checking.support import Judgement

NO_CLAIM = "no claim"
_VERDICTS = {"entailment": "supported", "contradiction": "contradicted"}


@dataclass(frozen=True)
class Citation:
    """Whether the `passage` that a sentence cites as `text` supports it. It is None if there is no such."""

    text: str
    passage: int | None
    verdict: str
    support: float


@dataclass(frozen=True)
class CheckedSentence:
    """`verdict` is supported, contradicted or unsupported, and `support` the probability of the first.

    A sentence that asserts nothing has the verdict `no claim`, a support of 1, and a `reason`. Any other has
    its `claim`, which is the sentence as the model read it. `start` and `end` count the answer's characters.
    The closest `evidence` comes first.
    """

    text: str
    start: int
    end: int
    verdict: str
    support: float
    evidence: list[Evidence]
    claim: str | None = None
    reason: str | None = None
    citations: list[Citation] = field(default_factory=list)


@dataclass(frozen=True)
class CheckedAnswer:
    """Its `support` is that of its weakest sentence, and one contradicted sentence contradicts it."""

    id: Any
    verdict: str
    support: float
    sentences: list[CheckedSentence]

    def to_json(self) -> dict[str, Any]:
        sentences = [
            asdict(sentence) | {"evidence": [one._asdict() for one in sentence.evidence]}
            for sentence in self.sentences
        ]
        name = self.id if isinstance(self.id, str | int | float | None) else str(self.id)
        return {"id": name, "verdict": self.verdict, "support": self.support, "sentences": sentences}


def checked(text: str, claims: Sequence[JudgedClaim], whole: Judgement) -> CheckedAnswer:
    """The answer `text`, given its `claims` and the judgement of it as a `whole`. It has no id yet."""
    sentences = [_sentence(text, one) for one in claims]
    claims_something = any(sentence.verdict != NO_CLAIM for sentence in sentences)
    return CheckedAnswer(None, _verdict(whole) if claims_something else NO_CLAIM, whole.support, sentences)


def _sentence(answer: str, judged: JudgedClaim) -> CheckedSentence:
    claim, judgement = judged.claim, judged.judgement
    start, end = claim.span
    return CheckedSentence(
        text=answer[start:end],
        start=start,
        end=end,
        verdict=NO_CLAIM if claim.text is None else _verdict(judgement),
        support=judgement.support,
        evidence=list(judgement.window.evidence),
        claim=claim.text,
        reason=claim.reason,
        citations=[
            Citation(cited.mark, cited.passage, _verdict(cited.judgement), cited.judgement.support)
            for cited in judged.cited
        ],
    )


def _verdict(judgement: Judgement) -> str:
    return _VERDICTS.get(judgement.label, "unsupported")
