"""Which rows of the authors' merged file were made from the same MNLI pair. The file does not say."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count

import pandas as pd

# Spelling comes last, so that a misspelt hypothesis finds its original.
FROM_MNLI = ("LI-TS", "PI-SP", "IS-CS", "ST-WO", "ST-NE", "ST-LM", "ST-SE")
# Two copies of a hypothesis that each have two letters swapped differ in four places.
_TYPO_DISTANCE = 4


def letters(texts: pd.Series) -> pd.Series:
    """What is left of each text whichever way it was tokenised."""
    # Arrow's strings know `\pL`, and a column of Python objects does not.
    return texts.astype("string[pyarrow]").str.lower().str.replace(r"-[lr][rsc]b-|[^\pL\pN]", "", regex=True)


def source_rows(sets: Mapping[str, pd.DataFrame]) -> dict[str, list[int]]:
    """For each set made from MNLI, a number a row. Rows from one pair get one number."""
    numbers = count()
    known: defaultdict[tuple[str, int], dict[str, int]] = defaultdict(dict)

    def number(premise: str, hypothesis: str, misspelt: bool) -> int:
        siblings = known[premise, len(hypothesis)]
        if misspelt and siblings:
            nearest = min(siblings, key=lambda sibling: _distance(sibling, hypothesis))
            if _distance(nearest, hypothesis) <= _TYPO_DISTANCE:
                return siblings[nearest]
        if hypothesis not in siblings:
            siblings[hypothesis] = next(numbers)
        return siblings[hypothesis]

    linked = {}
    for name in (name for name in FROM_MNLI if name in sets):
        sides = ["hypothesis", "premise"] if name == "LI-TS" else ["premise", "hypothesis"]
        pairs = zip(*(_unedited(sets[name][side]) for side in sides), strict=True)
        linked[name] = [number(premise, hypothesis, name == "ST-SE") for premise, hypothesis in pairs]
    return linked


def source_premises(name: str, rows: pd.DataFrame) -> pd.Series:
    """What is left of the MNLI premise behind each row of the set `name`."""
    return pd.Series(_unedited(rows["hypothesis" if name == "LI-TS" else "premise"]), dtype="str")


def _unedited(texts: pd.Series) -> list[str]:
    """The part of each text that every stress test leaves alone: the authors' script cuts at a full stop."""
    opening = letters(texts.str.replace(r"[.!?][\s\S]*", "", regex=True))
    return opening.str.replace("andtrueistrue|andfalseisnottrue", "", regex=True).tolist()


def _distance(first: str, second: str) -> int:
    return sum(map(str.__ne__, first, second))
