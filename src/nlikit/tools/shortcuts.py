"""What gives the labels of a data set away."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.stats import binom
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.preprocessing import StandardScaler

from nlikit.chapters.debias import length_features, overlap_features
from nlikit.data.pairs import COLUMNS, words
from nlikit.scoring.comparison import LEVEL

FOLDS = 5


def shortcut_predictions(pairs: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each row's label according to three bias-only models that were fitted without it."""
    folds, labels = _folds(pairs), pairs.label.to_numpy()

    def bag_of_words() -> BaseEstimator:
        return SGDClassifier(
            "log_loss", alpha=min(10 / len(pairs), 0.01), max_iter=8, tol=None, random_state=0, average=True
        )

    scale = StandardScaler().fit_transform
    return {
        "hypothesis": _out_of_fold(bag_of_words, _ngrams(pairs.hypothesis, 2)[0], labels, folds),
        "overlap": _out_of_fold(LogisticRegression, scale(overlap_features(pairs, None)), labels, folds),
        "length": _out_of_fold(LogisticRegression, scale(length_features(pairs)), labels, folds),
    }


def give_away_words(pairs: pd.DataFrame, count: int = 10) -> dict[str, pd.DataFrame]:
    """For each label, the hypothesis words whose share of it is the most standard errors above its own.

    Each passes an exact test at 5%, with Bonferroni's correction for all the words and labels.
    At most `count` words are given for a label.
    """
    has, vocabulary = _ngrams(pairs.hypothesis, 1)
    rows = np.asarray(has.sum(axis=0)).ravel()
    priors = pairs.label.value_counts(normalize=True)
    by_label = {}
    for label, prior in priors.items():
        hits = (pairs.label == label).to_numpy(int) @ has
        z = (hits / rows - prior) / np.sqrt(prior * (1 - prior) / rows)
        table = pd.DataFrame({"word": vocabulary, "rows": rows, "share": 100 * hits / rows, "z": z})
        unlikely = binom.sf(hits - 1, rows, prior) < LEVEL / (len(vocabulary) * len(priors))
        by_label[str(label)] = table[unlikely].nlargest(count, "z")
    return by_label


def source_of(pairs: pd.DataFrame, word: str, label: str) -> dict[str, Any]:
    """The value of another column, like one annotator, that most of a give-away word's rows have."""
    own = pairs[pairs.label == label]
    own = own[own.hypothesis.str.lower().str.contains(word, regex=False)]
    own = own[[word in words(text.lower()) for text in own.hypothesis]]
    for column in pairs.columns.drop([*COLUMNS, "id"], errors="ignore"):
        if pd.api.types.infer_dtype(pairs[column]) not in ("string", "integer", "categorical"):
            continue
        usual = pairs[column][pairs.label == label].value_counts(normalize=True)
        for value, count in own[column].value_counts().head(1).items():
            is_chance = binom.sf(count - 1, len(own), usual[value]) > 1e-4
            if count / len(own) >= 0.6 > usual[value] and not is_chance:
                return {"from": {"column": column, "value": str(value), "share": 100 * count / len(own)}}
    return {}


def _ngrams(texts: pd.Series, longest: int) -> tuple[csr_matrix, np.ndarray]:
    # The added word keeps the vocabulary from being empty, and is in every row, so it gives nothing away.
    counter = CountVectorizer(
        tokenizer=lambda text: ["<s>", *words(text)],
        token_pattern=None,
        ngram_range=(1, longest),
        min_df=2,
        binary=True,
    )
    return counter.fit_transform(texts.tolist()), counter.get_feature_names_out()


def _folds(pairs: pd.DataFrame) -> np.ndarray:
    """By premise, since its hypotheses share words and were often written to have one label each."""
    group, groups = pd.factorize(pairs.premise if pairs.premise.nunique() >= FOLDS else pairs.hypothesis)
    return np.random.RandomState(0).permutation(len(groups))[group] % FOLDS


def _out_of_fold(
    make: Callable[[], BaseEstimator], features: np.ndarray, labels: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    predicted = np.full(len(labels), pd.Series(labels).mode()[0], dtype=object)
    for fold in np.unique(folds):
        held, seen = folds == fold, labels[folds != fold]
        if len(set(seen)) > 1:
            predicted[held] = make().fit(features[~held], seen).predict(features[held])
        elif len(seen):
            predicted[held] = seen[0]
    return predicted
