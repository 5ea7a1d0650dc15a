"""Training pairs that do not fit the model, cut down to their claims and the evidence for them."""

from functools import lru_cache, partial
from itertools import accumulate, zip_longest

import pandas as pd

from nlikit.checking.claims import as_written
from nlikit.checking.evidence import Document
from nlikit.checking.fitting import Fits, most_that_fit, too_long
from nlikit.data.pairs import TEXT

_MOST_CLAIMS, _SENTENCES_A_CLAIM = 50, 4


def shortened(pairs: pd.DataFrame, fits: Fits) -> pd.DataFrame:
    """`pairs`, where each that fails the test `fits` keeps only its claims, their evidence and its label."""
    is_long = too_long(fits, pairs)
    pairs = pairs.copy()
    document_of = lru_cache(16)(partial(Document, fits=fits))
    if is_long.any():
        pairs.loc[is_long, TEXT] = [
            _short_pair(document_of((premise,)), hypothesis, fits)
            for premise, hypothesis in pairs.loc[is_long, TEXT].itertuples(index=False)
        ]
    return pairs


def _short_pair(document: Document, hypothesis: str, fits: Fits) -> tuple[str, str]:
    claims = [claim.text or "" for claim in as_written(hypothesis, fits)]
    if not fits([hypothesis], [hypothesis])[0]:
        claims = _least_covered(document, claims, fits)
        hypothesis = " ".join(claims)
    # The claims take turns, so that each keeps its closest sentence if there is no room for all.
    turns = zip_longest(*(document.closest(claim, _SENTENCES_A_CLAIM) for claim in claims))
    numbers = list(dict.fromkeys(number for turn in turns for number in turn))
    premises = [document.premise(numbers[:size]) for size in range(1, len(numbers) + 1)]
    if not premises or not fits(premises[:1], [hypothesis])[0]:
        return " ".join(map(document.bare_premise, numbers[:1])), hypothesis
    count = most_that_fit(fits, premises, [hypothesis] * len(premises))
    return document.premise(numbers[:count]), hypothesis


def _least_covered(document: Document, claims: list[str], fits: Fits) -> list[str]:
    """The claims that the premise covers least decide the label. As many stay as take half the model."""
    claims = sorted(claims, key=document.coverage)[:_MOST_CLAIMS]
    ever_longer = list(accumulate(claims, "{} {}".format))
    return claims[: most_that_fit(fits, ever_longer, ever_longer)]
