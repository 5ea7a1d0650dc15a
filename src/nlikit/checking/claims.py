"""The claims that an answer makes."""

import regex

from nlikit.checking.fitting import Fits, cut_to_fit
from nlikit.checking.sentences import Span, sentence_spans

_LONGEST_CLAIM = 5000  # characters
_ONLY_LAYOUT = regex.compile(r"[\W_]*(\d{1,2}[.)][\W_]*)?")


def claims_in(answer: str, fits: Fits) -> list[Span]:
    """The sentences of `answer`, cut until each `fits`, without those that are only a rule or a number."""
    spans = cut_to_fit(answer, sentence_spans(answer), fits, _LONGEST_CLAIM)
    claims = [span for span in spans if not _ONLY_LAYOUT.fullmatch(answer, *span)]
    return claims or spans or [(0, 0)]
