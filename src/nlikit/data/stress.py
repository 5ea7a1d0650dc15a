"""The paper's adversarial tests, and some for documents, derived from any set of pairs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np
import pandas as pd

from nlikit.data import rebuild
from nlikit.data.answers import PASSAGES, QUESTION, Mode, answers_in, with_mode
from nlikit.data.benchmark import sets_in
from nlikit.data.evalset import LINEAGE, EvalSet
from nlikit.data.pairs import COLUMNS, TEXT, pick, shared_words, with_full_stop, words
from nlikit.data.rebuild.edits import misspelt_as_no_word
from nlikit.errors import InputError

FEWEST_ROWS = 20
_FOLDS = 5
_WRITTEN = ["split", "derived_from", "position"]
_UNRELATED = (
    "Basalt columns form as a thick flow of lava cools.",
    "A theorbo is a lute with a very long neck.",
    "Lichens grow slowly on bare granite.",
    "The abacus is older than the slide rule.",
    "Saffron is gathered from the flowers of a crocus.",
    "A sextant measures the angle between a star and the horizon.",
)


class _UnsuitedError(Exception):
    """The test does not suit these pairs. The message says why."""


@dataclass(frozen=True)
class StressTest:
    """`rows` edits the pairs, or picks a `subset` of them. A model that fails the test has the `shortcut`."""

    shortcut: str
    rows: Callable[[pd.DataFrame], pd.DataFrame]
    subset: bool = False
    english: bool = False


def _misspelt(pairs: pd.DataFrame) -> pd.DataFrame:
    from spellchecker import SpellChecker

    if (language := _language(pairs)) not in list(SpellChecker.languages()):
        raise _UnsuitedError("it needs a dictionary of the pairs' language, to keep real words out")
    known = SpellChecker(language).word_frequency.dictionary
    return pairs.assign(hypothesis=[misspelt_as_no_word(text, known) or text for text in pairs.hypothesis])


def _swapped(pairs: pd.DataFrame) -> pd.DataFrame:
    if pairs.label.isna().all():
        return pairs.assign(premise=pairs.hypothesis, hypothesis=pairs.premise)
    if pairs.label.eq("non-entailment").any() or not pairs.label.eq("contradiction").any():
        raise _UnsuitedError("its rule needs labels that say which pairs are contradictions")
    return rebuild.text_swap(pairs)


def _with_sentence(before: bool) -> Callable[[pd.DataFrame], pd.DataFrame]:
    def longer(premise: str) -> str:
        sentence, text = pick(_UNRELATED, Random(premise)), premise.strip()
        return f"{sentence} {text}" if before else f"{with_full_stop(text)} {sentence}"

    return lambda pairs: pairs.assign(premise=pairs.premise.map(longer))


def _recased(pairs: pd.DataFrame) -> pd.DataFrame:
    """In lower case, or in capitals where a pair has none."""
    lower = (pairs.premise + pairs.hypothesis).str.islower()
    return pairs.assign(
        **{side: pairs[side].str.lower().mask(lower, pairs[side].str.upper()) for side in TEXT}
    )


def _repunctuated(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each text loses its closing stop, or gains one. Commas stay, since they can carry the meaning."""

    def other(text: str) -> str:
        bare = re.sub(r"\s*[.!。]+$", "", text.rstrip())
        return with_full_stop(bare) if bare == text.rstrip() else bare

    return pairs.assign(**{side: pairs[side].map(other) for side in TEXT})


def _hypothesis_misleads(pairs: pd.DataFrame) -> pd.DataFrame:
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict

    labels, premises = pairs.label.to_numpy(str), pairs.source_premise
    common = premises.groupby(labels).nunique() >= _FOLDS
    if common.sum() < 2:
        raise _UnsuitedError(f"a hypothesis-only model needs two labels with {_FOLDS} premises each")
    counter = CountVectorizer(tokenizer=lambda text: ["<s>", *words(text)], token_pattern=None, binary=True)
    # Balanced, so that where the hypothesis tells nothing its errors are not simply the rarer labels.
    model = LogisticRegression(class_weight="balanced", max_iter=300)
    features = counter.fit_transform(pairs.hypothesis.tolist())
    try:
        guessed = cross_val_predict(model, features, labels, groups=premises, cv=GroupKFold(_FOLDS))
    except ValueError:
        raise _UnsuitedError("a fold of the hypothesis-only model has a single label") from None
    return pairs[guessed != labels]


def _overlap_misleads(pairs: pd.DataFrame) -> pd.DataFrame:
    """Pairs that share more words than usual and are not entailed, or fewer and are."""
    shares = shared_words(pairs)
    entailed = pairs.label.eq("entailment").to_numpy()
    if np.ptp(shares) == 0 or entailed.all() or not entailed.any():
        raise _UnsuitedError("it needs pairs that differ in their overlap, and in whether they are entailed")
    return pairs[(shares > shares.mean()) != entailed]


TESTS = {
    "true_clause": StressTest(
        "Is misled by a true clause that the premise lacks", rebuild.word_overlap, english=True
    ),
    "negation": StressTest("Is misled by a true clause with a negation", rebuild.negation, english=True),
    "length": StressTest("Is distracted by a longer premise", rebuild.length_mismatch, english=True),
    "spelling": StressTest("Is thrown by a spelling error", _misspelt),
    "swap": StressTest("Forgets that a contradiction holds both ways", _swapped),
    "hypothesis_hard": StressTest("Guesses from the hypothesis alone", _hypothesis_misleads, subset=True),
    "overlap_hard": StressTest("Takes shared words for entailment", _overlap_misleads, subset=True),
    "sentence_before": StressTest(
        "Is distracted by a sentence before the premise", _with_sentence(True), english=True
    ),
    "sentence_after": StressTest(
        "Is distracted by a sentence after the premise", _with_sentence(False), english=True
    ),
    "case": StressTest("Is thrown by letter case", _recased),
    "punctuation": StressTest("Is thrown by a closing full stop", _repunctuated),
}


def kind_of(derived: EvalSet) -> StressTest:
    return TESTS[derived.name.rpartition(":")[2]]


def with_stress_tests(whole: EvalSet, limit: int | None = None) -> tuple[list[EvalSet], dict[str, str]]:
    """A sample of `whole` and the sets that derive from it; and why any test was left out.

    Each row derives from the whole set alone, so a smaller sample's tests are part of a larger one's.
    """
    sample, english = whole.sample(limit), _language(whole.rows) == "en"
    sets, left_out = [sample], {}
    for title, test in TESTS.items():
        name = f"{whole.name}:{title}"
        try:
            rows = _derived_rows(test, whole, english)
            kept = rows[rows.index.isin(sample.rows.index)]
            _require_enough(test, len(kept), len(sample.rows))
        except _UnsuitedError as reason:
            left_out[name] = str(reason)
        else:
            sets.append(
                EvalSet(name, kept, whole.origin, len(rows), derived_from=whole.name, mode=whole.mode)
            )
    return sets, left_out


def as_one_table(sets: Sequence[EvalSet]) -> pd.DataFrame:
    """A set and its stress tests, for a model that runs elsewhere. `sets_of_table` reads them back."""
    parts = []
    for one in sets:
        rows = one.rows.filter(list(dict.fromkeys([*COLUMNS, QUESTION, *one.categories])))
        rows = rows.assign(split=one.name, derived_from=one.derived_from or "", position=rows.index)
        if PASSAGES in one.rows:
            rows[PASSAGES] = [[part.to_json() for part in answer.passages] for answer in answers_in(one.rows)]
        parts.append(with_mode(rows, one.mode))
    return pd.concat(parts, ignore_index=True)


def sets_of_table(table: pd.DataFrame, mode: Mode) -> list[EvalSet]:
    """Empty unless `as_one_table` made `table`. `mode` is how its pairs are to be read."""
    if not set(_WRITTEN) <= set(table):
        return []
    table, sets = table.assign(file_row=range(len(table))), {}
    for name, part in table.groupby("split", sort=False):
        source = part.derived_from.fillna("").iloc[0]
        rows = part.drop(columns=_WRITTEN).set_axis(pd.to_numeric(part.position).tolist())
        if not source:
            (own,) = sets_in(rows.drop(columns="file_row"), name, mode)
            sets[name] = replace(own, rows=own.rows.set_axis(rows.index).assign(file_row=rows.file_row))
        elif (
            source in sets
            and name.rpartition(":")[2] in TESTS
            and rows.index.isin(sets[source].rows.index).all()
        ):
            sets[name] = EvalSet(
                name, rows.join(sets[source].rows[LINEAGE]), "file", len(rows), derived_from=source, mode=mode
            )
        else:
            raise InputError(f"The rows of {name} derive from {source}, which must stand whole before them.")
    return list(sets.values())


def _derived_rows(test: StressTest, whole: EvalSet, english: bool) -> pd.DataFrame:
    if test.english and not english:
        raise _UnsuitedError("it adds English, and the pairs seem to be in another language")
    if test.subset and not whole.labelled:
        raise _UnsuitedError("it needs labels")
    rows = test.rows(whole.rows)
    return rows if test.subset else rows[(rows[TEXT] != whole.rows[TEXT]).any(axis=1)]


def _require_enough(test: StressTest, rows: int, of: int) -> None:
    if rows < FEWEST_ROWS:
        raise _UnsuitedError(
            f"the file is too small: it gives {rows} of the {FEWEST_ROWS} rows that this needs"
        )
    if test.subset and of - rows < FEWEST_ROWS:
        raise _UnsuitedError(
            f"too few rows are left to compare it with ({of - rows}, and it needs {FEWEST_ROWS})"
        )


def _language(pairs: pd.DataFrame) -> str | None:
    """The code of the language that two thirds of the pairs are in, like `en`."""
    import py3langid

    some = pairs.iloc[:: max(len(pairs) // 300, 1)]
    texts = some.premise.str[:500] + " " + some.hypothesis.str[:500]
    shares = texts.map(lambda text: py3langid.classify(text.lower())[0]).value_counts(normalize=True)
    return shares.index[0] if shares.iloc[0] >= 2 / 3 else None
