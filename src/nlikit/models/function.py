"""A plain function as a model: how an LLM or a service is scored."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.labels import parse_order
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.scoring.predictions import from_labels, from_probabilities


@dataclass(frozen=True)
class FunctionModel:
    """`function` takes a list of (premise, hypothesis) and answers each pair once.

    An answer is a label, a mapping from labels to probabilities, or numbers that `order` gives a meaning.
    """

    function: Callable[[list[tuple[str, str]]], Any]
    order: str | Sequence[str] | None = None

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        row, distinct = pd.MultiIndex.from_frame(pairs[TEXT]).factorize()
        answers = _listed(self.function(distinct.tolist()))
        if len(answers) != len(distinct):
            raise InputError(f"The function gave {len(answers):,} answers for {len(distinct):,} pairs.")
        return self._table(answers).iloc[row].reset_index(drop=True)

    def _table(self, answers: list[Any]) -> pd.DataFrame:
        if isinstance(answers[0], Mapping):
            table = pd.DataFrame(answers)
            return _checked(table.to_numpy(), parse_order(list(table.columns)))
        if np.ndim(answers[0]) == 0:
            return from_labels(answers, self.order, "labels=")
        if self.order is None:
            raise InputError(
                'Name the columns of the probabilities, like labels="entailment,neutral,contradiction".'
            )
        return _checked(answers, parse_order(self.order))


def _listed(answers: Any) -> list[Any]:
    if isinstance(answers, pd.DataFrame):
        return answers.to_dict("records")
    if isinstance(answers, str | Mapping) or not isinstance(answers, Iterable):
        raise InputError(
            "The function must take a list of (premise, hypothesis) and give an answer for each."
        )
    return answers.tolist() if hasattr(answers, "tolist") else list(answers)


def _checked(answers: Any, labels: Sequence[str]) -> pd.DataFrame:
    try:
        values = np.array(answers, dtype=float).reshape(len(answers), len(labels))
    except (TypeError, ValueError):
        raise InputError(
            f"Each answer must be {len(labels)} probabilities, for {', '.join(labels)}."
        ) from None
    sound = (values >= 0).all(axis=1) & np.isclose(values.sum(axis=1), 1, atol=0.02)
    if not sound.all():
        raise InputError(
            f"Answer {sound.argmin() + 1} is {values[sound.argmin()].tolist()}, which are not probabilities "
            "that add up to 1. Apply a softmax to logits."
        )
    return from_probabilities(values, labels)
