"""How biased a data set is, and which of its rows are faulty."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.stats import binom
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.preprocessing import scale

from nlikit.chapters.debias import length_features, overlap_features
from nlikit.data.faults import REWORDED, faults, reasons
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import FileRows, Source, labelled_rows, pairs_from
from nlikit.data.files.read import format_suffix
from nlikit.data.files.write import WRITERS, write_table
from nlikit.data.labels import Order, covered
from nlikit.data.pairs import COLUMNS, pair_keys, words
from nlikit.errors import InputError
from nlikit.outputs import AUDIT_FILES, atomic_folder, check_output
from nlikit.report.table import Table, interval, number
from nlikit.scoring.comparison import LEVEL
from nlikit.scoring.metrics import is_correct
from nlikit.scoring.predictions import probability_columns
from nlikit.scoring.statistics import mcnemar, wilson_interval

FOLDS = 5
# A label is suspect if the model gives it less than this probability.
SUSPECT = 0.02

_SHORTCUTS = {"hypothesis": "hypothesis alone", "overlap": "word overlap", "length": "sentence length"}

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Audit:
    """`flagged` has each faulty or suspect row with its `reasons`, and `clean` the user's table without the
    faulty. `hard` holds the rows that every working shortcut gets wrong, and `repeated` those that repeat.
    """

    findings: dict[str, Any]
    hard: pd.DataFrame
    repeated: pd.DataFrame
    flagged: pd.DataFrame
    clean: pd.DataFrame
    clean_file: str = "clean.jsonl"

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, audit_tables(self.findings)))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in audit_tables(self.findings))

    def to_json(self) -> dict[str, Any]:
        return self.findings

    def save(self, out: str | Path, overwrite: bool = False) -> None:
        with atomic_folder(check_output(out, overwrite, writes=AUDIT_FILES), stale=("clean.*",)) as folder:
            (folder / "audit.json").write_text(
                json.dumps({"format": FORMAT_VERSION, **self.findings}, indent=1)
            )
            write_table(self.hard, folder / "hard.jsonl")
            write_table(self.repeated, folder / "repeated.jsonl")
            write_table(self.flagged, folder / "flagged.jsonl")
            write_table(self.clean, folder / self.clean_file)


def audit(
    file: Source,
    *,
    test: Source = None,
    model: str | Path | None = None,
    labels: Order = None,
    columns: Columns = None,
    file_labels: Order = None,
) -> Audit:
    """Measure the shortcuts in labelled pairs, and find faulty rows and leaks from the pairs of `test`.

    A `model`, whose outputs have the order `labels`, also ranks the labels that it doubts.
    """
    has_test = test is not None
    rows = labelled_rows(
        file, columns, file_labels, split="train" if has_test else None, one_of_several=has_test
    )
    pairs, table = rows.plain_pairs(), rows.table
    positions, pairs, tested = pairs.index, pairs.reset_index(drop=True), None
    if has_test:
        tested = pairs_from(test, columns, file_labels, labelled=False, split="test", one_of_several=True)
    if len(pairs) < 2 * FOLDS or pairs.label.nunique() < 2:
        raise InputError(f"An audit needs at least {2 * FOLDS} pairs, of at least two labels.")
    majority = pairs.label.mode()[0]
    constant = is_correct([majority] * len(pairs), pairs.label)
    right = {name: is_correct(labels, pairs.label) for name, labels in shortcut_predictions(pairs).items()}
    shortcuts = {name: _accuracy(hits, constant) for name, hits in right.items()}
    easy = sum((right[name] for name in right if shortcuts[name]["beats_majority"]), np.zeros(len(pairs))) > 0

    keys, flags = pair_keys(pairs), faults(pairs, tested)
    conflicting, faulty = flags["conflicting labels"], flags.drop(columns=REWORDED).any(axis=1).to_numpy()
    if model is not None:
        pairs = pairs.assign(p_label=_probability_of_the_label(str(model), labels, rows))
        flags["suspect label"] = pairs.p_label < SUSPECT
    findings = {
        "n": len(pairs),
        "labels": pairs.label.value_counts().to_dict(),
        "majority": {"label": majority, "score": 100 * constant.mean()},
        "shortcuts": shortcuts,
        "give_away_words": {
            label: [word | _source_of(pairs, word["word"], label) for word in found.to_dict("records")]
            for label, found in give_away_words(pairs).items()
        },
        "duplicates": int(keys.duplicated().sum()),
        "conflicts": keys[conflicting].nunique(),
        "test_overlap": None
        if tested is None
        else {"n": len(tested), "shared": int(pair_keys(tested).isin(keys).sum())},
        "hard": int((~easy).sum()),
        "flagged": {reason: int(count) for reason, count in flags.sum().items()},
        "dropped": int(faulty.sum()),
    }
    places = {"position": positions, table.index.name: table.index[positions]}
    flagged = pairs.filter(["id", *COLUMNS, "p_label"]).assign(
        **places, reasons=reasons(flags), dropped=faulty
    )
    flagged = flagged[flags.any(axis=1)].sort_values("position" if model is None else "p_label")
    repeated = pairs.assign(conflicting=conflicting)[keys.duplicated(keep=False)]
    clean = table[~np.isin(range(len(table)), positions[faulty])].reset_index(drop=True)
    suffix = format_suffix(Path(file)) if isinstance(file, str | Path) else ""
    return Audit(
        findings, pairs[~easy], repeated, flagged, clean, f"clean{suffix if suffix in WRITERS else '.jsonl'}"
    )


def _probability_of_the_label(model: str, order: Order, rows: FileRows) -> np.ndarray:
    from nlikit.checking.reading import Reading
    from nlikit.models.load import load_classifier

    predictions = Reading(rows.mode).predict(load_classifier(model, order), rows.pairs)
    names = probability_columns(predictions)
    return (predictions[names].to_numpy(float) * (covered(rows.pairs.label) @ covered(names).T)).sum(axis=1)


def _accuracy(right: np.ndarray, constant: np.ndarray) -> dict[str, Any]:
    return {
        "score": 100 * right.mean(),
        "ci": wilson_interval(int(right.sum()), len(right)),
        "beats_majority": bool(right.sum() > constant.sum() and mcnemar(constant, right) < LEVEL),
    }


# What gives the labels away


def shortcut_predictions(pairs: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each row's label according to three bias-only models that were fitted without it."""
    folds, labels = _folds(pairs), pairs.label.to_numpy()

    def bag_of_words() -> BaseEstimator:
        return SGDClassifier(
            "log_loss", alpha=min(10 / len(pairs), 0.01), max_iter=8, tol=None, random_state=0, average=True
        )

    return {
        "hypothesis": _out_of_fold(bag_of_words, _ngrams(pairs.hypothesis, 2)[0], labels, folds),
        "overlap": _out_of_fold(LogisticRegression, scale(overlap_features(pairs, None)), labels, folds),
        "length": _out_of_fold(LogisticRegression, scale(length_features(pairs)), labels, folds),
    }


def give_away_words(pairs: pd.DataFrame, count: int = 10) -> dict[str, pd.DataFrame]:
    """For each label, the hypothesis words whose share of it is the most standard errors above its own.

    Each passes an exact test at 5%, with Bonferroni's correction for all the words and labels.
    """
    has, vocabulary = _ngrams(pairs.hypothesis, 1)
    rows, priors, found = np.asarray(has.sum(axis=0)).ravel(), pairs.label.value_counts(normalize=True), {}
    for label, prior in priors.items():
        hits = (pairs.label == label).to_numpy(int) @ has
        z = (hits / rows - prior) / np.sqrt(prior * (1 - prior) / rows)
        table = pd.DataFrame({"word": vocabulary, "rows": rows, "share": 100 * hits / rows, "z": z})
        unlikely = binom.sf(hits - 1, rows, prior) < LEVEL / (len(vocabulary) * len(priors))
        found[str(label)] = table[unlikely].nlargest(count, "z")
    return found


def _source_of(pairs: pd.DataFrame, word: str, label: str) -> dict[str, Any]:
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


def audit_tables(findings: dict[str, Any]) -> list[Table]:
    majority = findings["majority"]
    scores = {f"always {majority['label']}": [number(majority["score"]), "", ""]} | {
        _SHORTCUTS[name]: [
            number(found["score"]),
            interval(found["ci"]),
            "yes" if found["beats_majority"] else "no",
        ]
        for name, found in findings["shortcuts"].items()
    }
    words = {
        label: ", ".join(map(_word_phrase, found)) or "none"
        for label, found in findings["give_away_words"].items()
    }
    counts = {
        "pairs": findings["n"],
        **{f"flagged: {reason}": count for reason, count in findings["flagged"].items()},
        "left out of the clean file": findings["dropped"],
        "pairs in the hard subset": findings["hard"],
    }
    if shared := findings["test_overlap"]:
        counts[f"test pairs, of {shared['n']:,}, that are here too"] = shared["shared"]
    return [
        Table(
            pd.DataFrame(scores, ["accuracy", "95% interval", "beats the majority"]).T,
            "Cross-validated accuracy of models that cannot read the pair.",
        ),
        Table(
            pd.DataFrame({"give-away words": words}),
            "Each word with the share of its hypotheses that have the label.",
            words=("give-away words",),
        ),
        Table(
            pd.DataFrame({"count": {name: f"{count:,}" for name, count in counts.items()}}),
            "The hard subset holds the pairs that every shortcut which beats the majority gets wrong. "
            "Wrong labels gather there too. "
            "Suspect labels and near duplicates with another word are not left out.",
        ),
    ]


def _word_phrase(word: dict[str, Any]) -> str:
    source = word.get("from")
    where = f"; {source['share']:.0f}% of those have {source['column']} = {source['value']}" if source else ""
    return f"{word['word']} ({word['share']:.0f}%{where})"
