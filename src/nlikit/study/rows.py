"""The rows that a step reads."""

from typing import TYPE_CHECKING

import pandas as pd
from pydantic import PositiveInt

from nlikit.data.corpora import Corpora
from nlikit.data.evalset import EvalSet
from nlikit.data.pairs import TEXT, fingerprint, sample
from nlikit.data.vectors import WordVectors, load_vectors
from nlikit.study.steps import Input, Pairs, Step

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Rows(Pairs, Input):
    """A split of a corpus, or a fixed sample of it."""

    fixed = True

    corpus: str
    split: str = "train"
    size: PositiveInt | None = None

    def load(self, study: "Results") -> pd.DataFrame:
        return sample(study.corpora.load(*self.place(study)), self.size).reset_index(drop=True)

    def place(self, study: "Results") -> tuple[str, str]:
        return study.benchmark(None).stand_in(self.corpus), self.split

    def fingerprint(self, study: "Results") -> str:
        return fingerprint(self.load(study))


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
