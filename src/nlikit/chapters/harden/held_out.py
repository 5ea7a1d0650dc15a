"""The held-out sets that check a hardened model."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import pandas as pd
from pydantic import PositiveInt

from nlikit.chapters.harden.ingredients import INGREDIENTS, edited, language, replay, shuffled
from nlikit.data.answers import READ, Mode
from nlikit.data.evalset import EvalSet, Origin, premise_hashes
from nlikit.data.pairs import TEXT
from nlikit.runs.results import Results, demo_version
from nlikit.runs.rows import EvalSetSpec, Pairs

CHECK_ROWS = 250


class HeldOut(EvalSetSpec):
    """A set of `data`, edited as an ingredient is but with clauses and frames that training never draws."""

    data: Pairs
    size: PositiveInt
    edit: str
    mode: Mode = "claims if long"

    def test_set(self, study: Results) -> EvalSet:
        def build() -> EvalSet:
            pairs = shuffled(study, self.data)
            rows = edited(self.edit, pairs, self.size, partial(language, study), True)
            rows["source_premise"] = premise_hashes(pairs.premise[rows.source_row])
            if self.mode == "claims":  # `shuffled` numbers the rows of `data` by their position.
                beside = self.data.load(study).filter(READ).drop(columns=TEXT).reset_index(drop=True)
                rows = rows.join(beside, on="source_row")
            generated = study.generated or any(isinstance(part, GeneratedRows) for part in self.walk())
            origin: Origin = "synthetic" if generated else "rebuilt"
            rows["source"] = str(self.data.describe())
            return EvalSet(self.name, rows, origin, len(rows), mode=self.mode)

        return study.once((self, "rows"), build)


class GeneratedRows(Pairs):
    """Rows of the generated corpus under any profile. They have a seed of their own, so test sets differ."""

    corpus: str
    label: str | None = None

    def describe(self) -> dict[str, Any]:
        return super().describe() | demo_version()

    def load(self, study: Results) -> pd.DataFrame:
        from nlikit.data.demo import DemoCorpora

        pairs = DemoCorpora(seed=8).load(self.corpus, "test")
        return pairs[pairs.label == self.label] if self.label else pairs


def checks(data: Pairs, size: int, edits: Iterable[str], mode: Mode = "claims if long") -> list[HeldOut]:
    """A held-out set for each of `edits`. A small loss on ordinary pairs takes more rows to see."""
    ordinary = HeldOut(name="ordinary", edit="replay", data=data, size=4 * size, mode=mode)
    names = [name for name in edits if INGREDIENTS[name] is not replay]
    return [ordinary, *(HeldOut(name=name, edit=name, data=data, size=size, mode=mode) for name in names)]
