"""Systems that answered the same questions: which answers belong together, and how the shares differ."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from nlikit.errors import InputError
from nlikit.scoring.comparison import LEVEL, Difference, Place, independent_difference
from nlikit.scoring.flags import VERDICTS
from nlikit.scoring.scores import Estimate, rate
from nlikit.scoring.statistics import holm


@dataclass(frozen=True)
class Pairing:
    """Several tables of answers, each indexed by the key that pairs them: their `id`, `question` or `row`."""

    by: str
    tables: Sequence[pd.DataFrame]

    def shared(self) -> pd.Index:
        """The keys that every table has, in the first one's order."""
        keys = self.tables[0].index.unique()
        for table in self.tables[1:]:
            keys = keys.intersection(table.index.unique(), sort=False)
        return keys

    def lacking(self) -> list[list[str]]:
        """For each table, the keys that only others have."""
        keys = pd.Index(np.concatenate([table.index for table in self.tables])).unique()
        return [keys[~keys.isin(table.index)].tolist() for table in self.tables]

    def reworded(self) -> list[str]:
        """The keys that stand for different questions in different tables."""
        questions = [_keys(table.question).dropna() for table in self.tables]
        within = pd.concat([own.groupby(level=0).nunique() for own in questions]).groupby(level=0).max()
        overall = pd.concat(questions).groupby(level=0).nunique()
        return overall.index[overall > within].tolist()

    def on_shared(self) -> "Pairing":
        keys = self.shared()
        return replace(self, tables=[table[table.index.isin(keys)] for table in self.tables])


def paired(tables: Sequence[pd.DataFrame]) -> Pairing:
    """By id. Where ids seem to name requests or rows, and not questions, by whichever pairs more answers."""
    pairings = []
    for column in [name for name in ("id", "question", "row") if all(name in table for table in tables)]:
        keys = [_keys(table[column]) for table in tables]
        if not any(own.isna().any() for own in keys):
            pairings.append(Pairing(column, list(map(pd.DataFrame.set_axis, tables, keys))))
    pairings = [one for one in pairings if one.by != "row"] or pairings
    if not pairings:
        raise InputError(
            "The answers cannot be paired: that needs an id, or else a question, in every row on both sides. "
            "Add such a column, or name it with --columns id=NAME, and check the files again."
        )
    best = pairings[0]
    if best.shared().empty or best.reworded():
        best = min(pairings, key=lambda one: (_unpaired_share(one), len(one.reworded())))
    if best.shared().empty:
        raise InputError(f"The answers cannot be paired: the results have no {best.by} in common.")
    return best


def shares_by_question(answers: pd.DataFrame, keys: pd.Index) -> pd.DataFrame:
    """For each of the `keys`, the share of its answers that have each verdict, from 0 to 1."""
    hits = pd.DataFrame({verdict: answers.verdict.to_numpy() == verdict for verdict in VERDICTS})
    return hits.groupby(answers.index.to_numpy()).mean().reindex(keys)


def mean_share(shares: pd.Series) -> Estimate:
    """Each question counts once, however often it was answered."""
    return rate(shares.to_numpy(float), np.arange(len(shares)))


def change_in(first: pd.Series, second: pd.Series) -> Difference:
    """The paired difference between two systems' shares on the same questions."""
    return independent_difference(mean_share(first), mean_share(second))


def ranked_systems(supported: Mapping[str, pd.Series]) -> list[Place]:
    """By their shares of supported answers, best first. Holm's correction is over all pairs of systems."""
    order = sorted(supported, key=lambda name: -supported[name].mean())
    pairs = list(combinations(order, 2))
    adjusted = holm([change_in(supported[worse], supported[better]).p for better, worse in pairs])
    sure = [pair for pair, p in zip(pairs, adjusted, strict=True) if p < LEVEL]
    return [
        Place(name, mean_share(supported[name]), [worse for better, worse in sure if better == name])
        for name in order
    ]


def _unpaired_share(pairing: Pairing) -> float:
    paired_rows = sum(map(len, pairing.on_shared().tables))
    return 1 - paired_rows / sum(map(len, pairing.tables))


def _keys(values: pd.Series) -> pd.Series:
    """As text, so that a CSV file's "7" meets a JSON file's 7. A blank is missing."""

    def key(value: object) -> str | None:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        return None if value is None else " ".join(str(value).split()) or None

    return pd.Series(list(map(key, values)), values.index, "object")
