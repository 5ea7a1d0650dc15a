"""IS-CS (Nie et al. 2019): test rows on which a model that ignores word order is confidently wrong."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nlikit.data.labels import covered
from nlikit.data.pairs import TEXT
from nlikit.data.rebuild.vocabulary import FUNCTION_WORDS, presence, tokenise
from nlikit.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def lexically_misleading(
    train: pd.DataFrame, test: pd.DataFrame, *, threshold: float = 0.7, min_count: int = 3, l2: float = 10.0
) -> pd.DataFrame:
    """The rows of `test` whose lexically misleading score is above `threshold`."""
    return test[misleading_scores(train, test, min_count=min_count, l2=l2) > threshold]


def misleading_scores(
    train: pd.DataFrame, test: pd.DataFrame, *, min_count: int = 3, l2: float = 10.0
) -> np.ndarray:
    """For each test row, the largest probability that a softmax regression gives to a wrong label.

    Its features are the premise's words, the hypothesis's words, and pairs of a content word from each,
    where at least `min_count` training rows have them. `l2` weighs the penalty against the summed loss.
    """
    from sklearn.linear_model import LogisticRegression

    features = _features(pd.concat([train[TEXT], test[TEXT]]))
    features = features[:, features[: len(train)].sum(axis=0) >= min_count].astype(float)
    if train["label"].nunique() < 2 or not features.shape[1]:
        raise InputError(
            f"Lexically misleading scores need training pairs of two labels or more, with words that occur "
            f"in at least {min_count} of them. Give a larger training set."
        )
    # Solved to the optimum, so that rounding on another processor moves no row across the threshold.
    model = LogisticRegression(C=1 / l2, solver="newton-cg", tol=1e-10)
    model.fit(features[: len(train)], train["label"].to_numpy())
    right = covered(test["label"]) @ covered(model.classes_).T
    return np.where(right, 0, model.predict_proba(features[len(train) :])).max(axis=1)


def _features(pairs: pd.DataFrame) -> "csr_array":
    from scipy.sparse import hstack

    row, word, vocabulary = tokenise([*pairs["premise"].tolist(), *pairs["hypothesis"].tolist()])
    has = presence(row, word, (2 * len(pairs), len(vocabulary)))
    content = np.array([word.isalnum() and word not in FUNCTION_WORDS for word in vocabulary], dtype=bool)
    premises, hypotheses = has[: len(pairs)], has[len(pairs) :]
    crossed = _word_pairs(premises[:, content], hypotheses[:, content])
    return hstack([premises, hypotheses, crossed], format="csr")


def _word_pairs(premises: "csr_array", hypotheses: "csr_array") -> "csr_array":
    """A column for each pair of a premise's word and a word of its hypothesis."""
    row, first = premises.nonzero()
    entry, second = hypotheses[row].nonzero()
    pair, keys = pd.factorize(first[entry].astype(np.int64) * hypotheses.shape[1] + second)
    return presence(row[entry], pair, (premises.shape[0], len(keys)))
