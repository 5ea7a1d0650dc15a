"""LI-TS and the three distraction stress tests (Naik et al. 2018): edits whose label follows by logic."""

import pandas as pd

from nlikit.errors import InputError


def text_swap(test: pd.DataFrame) -> pd.DataFrame:
    """LI-TS. Contradiction is symmetric, so swapping the sentences keeps it, and keeps its absence."""
    if test["label"].eq("non-entailment").any():
        raise InputError(
            "A text swap needs to know which pairs are contradictions, and the label non-entailment "
            "does not say. Use a test set with three-way labels."
        )
    label = test["label"].map(swapped_label)
    return test.assign(premise=test["hypothesis"], hypothesis=test["premise"], label=label)


def swapped_label(label: str) -> str:
    return label if label == "contradiction" else "non-contradiction"


def word_overlap(test: pd.DataFrame) -> pd.DataFrame:
    """ST-WO."""
    return _with_clause(test, "hypothesis", " and true is true")


def negation(test: pd.DataFrame) -> pd.DataFrame:
    """ST-NE."""
    return _with_clause(test, "hypothesis", " and false is not true")


def length_mismatch(test: pd.DataFrame, repeats: int = 5) -> pd.DataFrame:
    """ST-LM."""
    return _with_clause(test, "premise", " and true is true" * repeats)


def extended(text: str, clause: str) -> str:
    # The authors' script cuts the text at its first full stop, which can remove what the label rests on.
    body = text.rstrip(".!? \t\r\n")
    return body + clause + text[len(body) :]


def _with_clause(test: pd.DataFrame, column: str, clause: str) -> pd.DataFrame:
    return test.assign(**{column: test[column].map(lambda text: extended(text, clause))})
