"""The rows of a data set that should not be trained on, and those that a person should read."""

from collections.abc import Callable
from unicodedata import normalize

import numpy as np
import pandas as pd
import regex

from nlikit.data.labels import covered
from nlikit.data.likeness import earlier_alike
from nlikit.data.pairs import TEXT, bare, pair_keys, words

# Only these are sure. One changed word, sign or comma can make a good pair of its own, and one of two
# conflicting labels is right. So a row with any other reason is listed, and stays.
REASONS_TO_DROP = ("repeat", "junk", "equal texts, not entailed", "test pair", "test premise")

_NUMBER = regex.compile(r"\d+(?:[.,]\d+)*")
_PLACEHOLDERS = {"", "na", "nan", "none", "null", "nil", "todo", "tbd"}
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")  # noqa: RUF001
_ALIKE_PAIRS, _ALIKE_PREMISES = 0.55, 0.75


def faults(pairs: pd.DataFrame, test: pd.DataFrame | None = None) -> tuple[pd.DataFrame, np.ndarray]:
    """A column for each reason, with whether each row has it; and each row's earlier copy or near copy.

    A repeat has the wording and the label of an earlier row. A copy is given by its position, or is -1.

    Args:
        pairs: Labelled pairs.
        test: The pairs that must not leak into them.
    """
    premises, hypotheses = (_each_text(pairs[side], _wording) for side in TEXT)
    allowed = covered(pairs.label)
    # Labels conflict when no class is allowed by all of them.
    agreed = pd.DataFrame(allowed, pairs.index).groupby(pair_keys(pairs)).transform("all").any(axis=1)
    positions = pd.Series(range(len(pairs)), pairs.index)
    copies = positions.groupby([premises.str.casefold(), hypotheses.str.casefold(), pairs.label])
    first_copy = copies.transform("first")
    is_repeat = first_copy < positions
    near_copy = _near_copies(pairs)
    flags = {
        "repeat": is_repeat,
        "conflicting labels": ~agreed,
        "near duplicate": ~is_repeat & (near_copy >= 0),
        "junk": _is_placeholder(pairs.premise) | _is_placeholder(pairs.hypothesis),
        "equal texts, not entailed": premises.eq(hypotheses) & ~allowed[:, 0],
    }
    if test is not None:
        flags |= _leaks(pairs, test)
    return pd.DataFrame(flags), np.where(is_repeat, first_copy, near_copy)


def reasons(flags: pd.DataFrame) -> pd.Series:
    """For each row of `flags`, the names of the columns that are true, joined by semicolons."""
    names = np.array(flags.columns)
    return pd.Series(["; ".join(names[row]) for row in flags.to_numpy(bool)], flags.index, "str")


def _each_text(texts: pd.Series, convert: Callable[[str], str]) -> pd.Series:
    """A document may stand in many rows, and is converted once."""
    return texts.map({text: convert(text) for text in texts.unique()})


def _wording(text: str) -> str:
    """The words and marks, whatever their spacing and the shape of the quotes, without a final full stop."""
    plain = normalize("NFC", text).translate(_STRAIGHT_QUOTES)
    return " ".join(words(plain)).removesuffix(" .")


def _is_placeholder(texts: pd.Series) -> pd.Series:
    return _each_text(texts, bare).isin(_PLACEHOLDERS)


def _near_copies(pairs: pd.DataFrame) -> np.ndarray:
    """A like pair with another label or other numbers is a contrast, and no duplicate."""
    numbers = [_each_text(pairs[side], lambda text: " ".join(_NUMBER.findall(text))) for side in TEXT]
    groups = pairs.groupby([pairs.label, *numbers]).ngroup().to_numpy()
    return earlier_alike(pairs[TEXT], _ALIKE_PAIRS, groups)


def _leaks(pairs: pd.DataFrame, test: pd.DataFrame) -> dict[str, pd.Series]:
    """A test premise counts on either side of a pair. Each row gets only the surest of the three reasons."""
    tested = test.premise.drop_duplicates()
    own = pd.concat([pairs.premise, pairs.hypothesis]).drop_duplicates()
    same_texts = own[own.map(bare).isin(tested.map(bare))]
    both = pd.concat([tested, own]).to_frame()
    alike_texts = own[earlier_alike(both, _ALIKE_PREMISES, among_first=len(tested))[len(tested) :] >= 0]

    has_pair = pair_keys(pairs).isin(pair_keys(test))
    has_premise = pairs[TEXT].isin(same_texts.tolist()).any(axis=1)
    has_alike = pairs[TEXT].isin(alike_texts.tolist()).any(axis=1)
    return {
        "test pair": has_pair,
        "test premise": has_premise & ~has_pair,
        "nearly a test premise": has_alike & ~has_premise,
    }
