"""The rows that a step reads."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from nlikit.data.corpora import Corpora
from nlikit.data.evalset import EvalSet
from nlikit.data.pairs import TEXT, even_sample, fingerprint, sample
from nlikit.data.vectors import WordVectors, load_vectors
from nlikit.errors import InputError
from nlikit.study.steps import Input, Pairs, Step

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Rows(Pairs, Input):
    """A split of a corpus, or a fixed sample of it.

    `rounds` keeps those rounds of its collection. A sample gives each value of `even_by` the same share.
    """

    fixed = True

    corpus: str
    split: str = "train"
    size: PositiveInt | None = None
    rounds: tuple[PositiveInt, ...] | None = None
    even_by: str | None = None

    def load(self, study: "Results") -> pd.DataFrame:
        pairs = study.corpora.load(*self.place(study))
        if self.rounds:
            pairs = self._of_rounds(pairs, self.rounds)
        if self.size and self.even_by and self.even_by in pairs:
            return even_sample(pairs, self.size, self.even_by).reset_index(drop=True)
        return sample(pairs, self.size).reset_index(drop=True)

    def _of_rounds(self, pairs: pd.DataFrame, rounds: tuple[int, ...]) -> pd.DataFrame:
        found = pd.to_numeric(pairs.get("round", pd.Series()), errors="coerce")
        if missing := sorted(set(rounds) - set(found)):
            has = f"Its last is {found.max():g}." if found.notna().any() else "It needs a column `round`."
            raise InputError(f"{self.corpus}/{self.split} has no round {missing[0]}. {has}")
        return pairs[found.isin(rounds)]

    def place(self, study: "Results") -> tuple[str, str]:
        return study.benchmark(None).stand_in(self.corpus), self.split

    def fingerprint(self, study: "Results") -> str:
        return fingerprint(self.load(study))


class LeavingOut(Pairs):
    """`data` without one of its equal `pieces`, counted from 0. They are random, as files may be sorted."""

    data: Pairs
    piece: NonNegativeInt
    pieces: PositiveInt = 10

    def load(self, study: "Results") -> pd.DataFrame:
        pairs = self.data.load(study)
        pieces = np.random.RandomState(0).permutation(len(pairs)) % self.pieces
        return pairs[pieces != self.piece].reset_index(drop=True)


class Given(Pairs):
    """Pairs that were handed to the study, named by their fingerprint."""

    content: str

    def load(self, study: "Results") -> pd.DataFrame:
        return study.given[self.content]


class SetRows(Pairs, Input, Step):
    """A set of the benchmark, or its dev rows. Its result is all that scoring needs of it."""

    fixed = True

    name: str
    size: PositiveInt | None = None
    dev: bool = False
    official: bool | None = None

    def test_set(self, study: "Results") -> EvalSet:
        benchmark = study.benchmark(self.official)
        return (benchmark.dev if self.dev else benchmark.load)(self.name).sample(self.size)

    def load(self, study: "Results") -> pd.DataFrame:
        return self.test_set(study).rows

    def fingerprint(self, study: "Results") -> str:
        return self.test_set(study).fingerprint

    def compute(self, study: "Results") -> pd.DataFrame:
        return self.test_set(study).without_text()

    def is_whole(self, table: pd.DataFrame) -> bool:
        return "source_premise" in table


class Labels(Step):
    rows: Pairs

    def compute(self, study: "Results") -> pd.DataFrame:
        return self.rows.load(study)[["label"]]


class Counts(Step):
    rows: Rows

    def compute(self, study: "Results") -> pd.DataFrame:
        pairs = self.rows.load(study)
        lengths = {f"{column}_words": pairs[column].str.count(r"\S+").mean() for column in TEXT}
        table = pd.DataFrame([{"rows": len(pairs), **lengths, **pairs.label.value_counts()}])
        corpora, place = study.corpora, self.rows.place(study)
        partial = isinstance(corpora, Corpora) and corpora.complete(*place) is False
        table.attrs = {"corpus": place[0], "partial": partial}
        return table


class Vectors(Input):
    """Word vectors by name or path. Without a name, the generated corpus's own."""

    fixed = True

    name: str | None = None

    def load(self, study: "Results") -> WordVectors:
        if self.name is None:
            from nlikit.data.demo import vectors

            return vectors()
        return study.once(("vectors", self.name), lambda: load_vectors(str(self.name), study.data_folder))

    def fingerprint(self, study: "Results") -> str:
        return self.load(study).fingerprint
