"""The rows that a step reads."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Literal

import pandas as pd
from pydantic import Field, NonNegativeFloat, PositiveInt

from nlikit.cache import digest
from nlikit.data.answers import READ
from nlikit.data.corpora import Corpora, plugin_split
from nlikit.data.evalset import EvalSet
from nlikit.data.labels import CLASSES
from nlikit.data.pairs import COLUMNS, TEXT, even_sample, fingerprint, sample
from nlikit.data.vectors import WordVectors, load_vectors
from nlikit.errors import InputError
from nlikit.plugins import is_plugin
from nlikit.runs.results import Input, Results, Step
from nlikit.spec import Spec

SOFT_TARGETS = [f"target_{label}" for label in CLASSES]


class Pairs(Spec):
    @abstractmethod
    def load(self, study: Results) -> pd.DataFrame:
        """A table of pairs. In training, a `weight` column weighs them, and `SOFT_TARGETS` replace labels."""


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

    def load(self, study: Results) -> pd.DataFrame:
        place = self.place(study)
        own = partial(plugin_split, *place)
        pairs = study.once(place, own) if is_plugin(self.corpus) else study.corpora.load(*place)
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

    def place(self, study: Results) -> tuple[str, str]:
        return study.benchmark(None).stand_in(self.corpus), self.split

    def fingerprint(self, study: Results) -> str:
        return fingerprint(self.load(study))


class InMemoryPairs(Pairs):
    """Pairs that were handed to the study, named by their fingerprint."""

    spec_kind = "Given"

    content: str

    @classmethod
    def of(cls, study: Results, pairs: pd.DataFrame) -> "InMemoryPairs":
        kept = pairs.filter([*READ, "label"]).reset_index(drop=True)
        beside_the_pairs = [kept[name].map(repr).tolist() for name in kept.columns.drop(COLUMNS)]
        content = digest(fingerprint(pairs), beside_the_pairs) if beside_the_pairs else fingerprint(pairs)
        study.given[content] = kept
        return cls(content=content)

    def load(self, study: Results) -> pd.DataFrame:
        return study.given[self.content]


class EvalSetSpec(Pairs, Input, Step):
    """A set of the benchmark, or its dev rows. Its result is all that scoring needs of it."""

    spec_kind = "SetRows"
    fixed = True
    # Whether a page shows more of its predictions than their labels.
    needs_probabilities: ClassVar[bool] = False

    name: str
    size: PositiveInt | None = None
    dev: bool = False
    official: bool | None = None

    def test_set(self, study: Results) -> EvalSet:
        benchmark = study.benchmark(self.official)
        return (benchmark.dev if self.dev else benchmark.load)(self.name).sample(self.size)

    def load(self, study: Results) -> pd.DataFrame:
        return self.test_set(study).rows

    def fingerprint(self, study: Results) -> str:
        return self.test_set(study).fingerprint

    def compute(self, study: Results) -> pd.DataFrame:
        return self.test_set(study).without_text()

    def is_whole(self, table: pd.DataFrame) -> bool:
        return "source_premise" in table

    def stored(self, study: Results) -> EvalSet:
        """The set without its text, which is all that a recording has."""
        return EvalSet.from_table(study.result(self))


class Weighting(Step):
    """Its table has a `weight` for each part of a `Merged`."""


class Merged(Pairs):
    """`weights` has a number for each part, or is `size` to give each part the same total weight."""

    tables: tuple[Pairs, ...] = Field(min_length=1)
    weights: Literal["size"] | Weighting | tuple[NonNegativeFloat, ...] | None = None

    def load(self, study: Results) -> pd.DataFrame:
        parts = [table.load(study).filter([*COLUMNS, "weight", *SOFT_TARGETS]) for table in self.tables]
        weights = self.weights_of(study, [len(part) for part in parts])
        if len(weights) != len(parts) or not any(weights):
            raise InputError(f"Give a weight for each of the {len(parts)} training sets, and not all 0.")
        weighted = zip(parts, weights, strict=True)
        return pd.concat(
            (part.assign(weight=weight * part.get("weight", 1)) for part, weight in weighted),
            ignore_index=True,
        )

    def weights_of(self, study: Results, sizes: Sequence[int]) -> Sequence[float]:
        """The weight of a pair from each part."""
        if isinstance(self.weights, Weighting):
            return study.result(self.weights).weight.tolist()
        if self.weights == "size":
            return size_weights(sizes)
        return self.weights or [1.0] * len(sizes)


def size_weights(sizes: Sequence[int]) -> list[float]:
    return [sum(sizes) / size for size in sizes]


class Labels(Step):
    rows: Pairs

    def compute(self, study: Results) -> pd.DataFrame:
        return self.rows.load(study)[["label"]]


class Counts(Step):
    rows: Rows

    def compute(self, study: Results) -> pd.DataFrame:
        pairs = self.rows.load(study)
        lengths = {f"{column}_words": pairs[column].str.count(r"\S+").mean() for column in TEXT}
        table = pd.DataFrame([{"rows": len(pairs), **lengths, **pairs.label.value_counts()}])
        corpora, place = study.corpora, self.rows.place(study)
        in_part = isinstance(corpora, Corpora) and corpora.complete(*place) is False
        table.attrs = {"corpus": place[0], "partial": in_part}
        return table


class Vectors(Input):
    """Word vectors by name or path. Without a name, the generated corpus's own."""

    fixed = True

    name: str | None = None

    def load(self, study: Results) -> WordVectors:
        if self.name is None:
            from nlikit.data.demo import vectors

            return vectors()
        return study.once(("vectors", self.name), lambda: load_vectors(str(self.name), study.data_folders))

    def fingerprint(self, study: Results) -> str:
        return self.load(study).fingerprint
