"""Labelled answers as pairs to train on: each claim beside the window that a check will show the model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from nlikit.checking.judge import Case, Reader
from nlikit.checking.located import Span
from nlikit.data.answers import answers_in
from nlikit.data.files.marks import marked_faults
from nlikit.data.pairs import COLUMNS, TEXT, shared_words
from nlikit.models.classifier import Model


def claim_pairs(answers: pd.DataFrame, reader: Reader, model: Model | None) -> pd.DataFrame:
    """A pair for each claim of `answers` whose label is known.

    A claim that overlaps a marked span is not entailed, and the others of that answer are. So is every claim
    of a supported answer. Of an unsupported answer without marks, only the weakest claim is taken.

    Args:
        answers: Labelled pairs, with any marks that `marked_faults` reads.
        reader: That of the model to train, which reads one window.
        model: It finds an answer's weakest claim. Without one, word overlap does.
    """
    known: list[tuple[str, str, str]] = []
    doubtful: list[tuple[str, str, str, int]] = []
    rows = zip(answers_in(answers), answers.label, marked_faults(answers), strict=True)
    for row, (answer, label, faults) in enumerate(rows):
        cases = [case for case in reader.cases(answer) if case.claim.is_checkable and case.windows]
        if faults:
            known += [(*_pair(case), _label_among(case.claim.span, faults)) for case in cases]
        elif label == "entailment" or len(cases) == 1:
            known += [(*_pair(case), label) for case in cases]
        else:
            doubtful += [(*_pair(case), label, row) for case in cases]
    pairs = pd.DataFrame(known, columns=COLUMNS, dtype="str")
    if not doubtful:
        return pairs
    weakest = _weakest(pd.DataFrame(doubtful, columns=[*COLUMNS, "answer"]), model)
    return pd.concat([pairs, weakest[COLUMNS]], ignore_index=True)


def _pair(case: Case) -> tuple[str, str]:
    return case.windows[-1].premise, case.claim.text or ""


def _label_among(claim: Span, faults: Sequence[Span]) -> str:
    is_marked = any(claim[0] < end and start < claim[1] for start, end in faults)
    return "non-entailment" if is_marked else "entailment"


def _weakest(claims: pd.DataFrame, model: Model | None) -> pd.DataFrame:
    support = model.predict(claims[TEXT]).entailment if model else shared_words(claims)
    by_answer = pd.Series(np.asarray(support)).groupby(claims.answer)
    return claims.loc[by_answer.idxmin()]
