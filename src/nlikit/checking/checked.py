"""An answer that was checked against its documents, as its reader gets it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from nlikit.checking.evidence import Evidence
from nlikit.checking.sentences import Span
from nlikit.checking.support import Judgement, of_answer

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


def checked(text: str, claims: Mapping[Span, Judgement]) -> CheckedAnswer:
    """The answer `text`, given each of its `claims` by its place there. It has no id yet."""
    sentences = [
        CheckedSentence(text[start:end], start, end, _verdict(claim), claim.support, claim.window.evidence)
        for (start, end), claim in claims.items()
    ]
    whole = of_answer(list(claims.values()))
    return CheckedAnswer(None, _verdict(whole), whole.support, sentences)


def _verdict(judgement: Judgement) -> str:
    return _VERDICTS.get(judgement.label, "unsupported")
