"""Whether a pair fits a model, and cutting sentences until it does."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nlikit.checking.located import Span
from nlikit.checking.sentences import halves
from nlikit.data.pairs import TEXT

if TYPE_CHECKING:
    from nlikit.models.network import Network

# Whether each premise fits the model together with its hypothesis.
Fits = Callable[[Sequence[str], Sequence[str]], list[bool]]

# No tokeniser packs more characters into a token, so a text is measured by its start.
_LONGEST_TOKEN = 30
_ENCODED_AT_ONCE = 1024


def always_fits(premises: Sequence[str], hypotheses: Sequence[str]) -> list[bool]:
    return [True] * len(premises)


def fits_all(networks: Sequence["Network"]) -> Fits:
    """The test of whether pairs fit every one of `networks`."""

    def fits(premises: Sequence[str], hypotheses: Sequence[str]) -> list[bool]:
        by_network = [_fit(network, premises, hypotheses) for network in networks]
        return [all(verdicts) for verdicts in zip(*by_network, strict=True)]

    return fits


def too_long(fits: Fits, pairs: pd.DataFrame) -> np.ndarray:
    """For each of `pairs`, whether it fails the test `fits`."""
    return ~np.array(fits(pairs.premise.tolist(), pairs.hypothesis.tolist()), bool)


def most_that_fit(fits: Fits, premises: Sequence[str], hypotheses: Sequence[str]) -> int:
    """How many of these ever longer pairs fit. It is at least one, since something has to be read."""
    return max(sum(fits(premises, hypotheses)), 1)


def cut_to_fit(text: str, spans: Sequence[Span], fits: Fits, longest: int) -> list[Span]:
    """The `spans` of `text`, each halved until it has `longest` characters at most, and `fits` twice."""
    done: list[Span] = []
    waiting = list(spans)
    while waiting:
        short = [(start, end) for start, end in waiting if end - start <= longest]
        texts = [text[start:end] for start, end in short]
        tried = zip(short, fits(texts, texts), strict=True)
        fitting = {(start, end) for (start, end), fit in tried if fit or end - start < 2}
        done += fitting
        waiting = [half for span in waiting if span not in fitting for half in halves(text, span)]
    return sorted(done)


def _fit(network: "Network", premises: Sequence[str], hypotheses: Sequence[str]) -> list[bool]:
    enough = _LONGEST_TOKEN * getattr(network, "max_length", 512)
    pairs = [(first[:enough], second[:enough]) for first, second in zip(premises, hypotheses, strict=True)]
    verdicts = []
    for start in range(0, len(pairs), _ENCODED_AT_ONCE):
        examples = network.encode(pd.DataFrame(pairs[start : start + _ENCODED_AT_ONCE], columns=TEXT))
        verdicts += [not network.truncated(example) for example in examples]
    return verdicts
