"""The pairs that hardening trains on, and the held-out sets that check it."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from pydantic import PositiveInt

from nlikit.data.evalset import EvalSet, Origin, premise_hashes
from nlikit.data.pairs import COLUMNS, fingerprint
from nlikit.methods.augment import english
from nlikit.methods.harden.ingredients import INGREDIENTS, Language, edited
from nlikit.progress import log
from nlikit.scoring.predictions import class_probabilities
from nlikit.study.predictors import Predictions
from nlikit.study.rows import SetRows
from nlikit.study.steps import SOFT_TARGETS, Input, Pairs, Predictor

if TYPE_CHECKING:
    from nlikit.study.results import Results

CHECK_ROWS = 250


class Ingredient(Pairs, Input):
    """New pairs from `data`. Their targets are any `teacher`'s answers to the pairs that they came from."""

    name: str
    data: Pairs
    size: PositiveInt
    teacher: Predictor | None = None

    def load(self, study: "Results") -> pd.DataFrame:
        new, originals = self._made(study)
        if not (self.teacher and len(new)):
            return new
        targets = class_probabilities(
            study.result(Predictions(model=self.teacher, rows=study.give(originals)))
        )
        targets = targets / targets.sum(axis=1, keepdims=True)
        return new.assign(**dict(zip(SOFT_TARGETS, targets.T, strict=True)))

    def fingerprint(self, study: "Results") -> str:
        return fingerprint(self._made(study)[0])

    def _made(self, study: "Results") -> tuple[pd.DataFrame, pd.DataFrame]:
        """The new pairs, and the ordinary pair behind each."""

        def make() -> tuple[pd.DataFrame, pd.DataFrame]:
            pairs = _shuffled(study, self.data)
            new = edited(self.name, pairs, self.size, partial(_language, study))
            if len(new) < self.size:
                log.warning(
                    "The training data gives only %d of %d pairs of %s.", len(new), self.size, self.name
                )
            return new, pairs.loc[new.source_row]

        return study.once((self.replace(teacher=None), *study.fingerprints(self.data)), make)


class HeldOut(SetRows):
    """A set of `data`, edited as an ingredient is but with clauses and frames that training never draws."""

    data: Pairs
    size: PositiveInt
    edit: str

    def test_set(self, study: "Results") -> EvalSet:
        def build() -> EvalSet:
            pairs = _shuffled(study, self.data)
            rows = edited(self.edit, pairs, self.size, partial(_language, study), True)
            rows["source_premise"] = premise_hashes(pairs.premise[rows.source_row])
            generated = study.generated or isinstance(self.data, GeneratedRows)
            origin: Origin = "synthetic" if generated else "rebuilt"
            return EvalSet(self.name, rows.assign(source=str(self.data.describe())), origin, len(rows))

        return study.once((self, "rows"), build)


class GeneratedRows(Pairs):
    """Rows of the generated corpus under any profile. They have a seed of their own, so test sets differ."""

    corpus: str

    def load(self, study: "Results") -> pd.DataFrame:
        from nlikit.data.demo import DemoCorpora

        return DemoCorpora(seed=8).load(self.corpus, "test")


def checks(data: Pairs, size: int) -> list[HeldOut]:
    """A held-out set for each ingredient. A small loss on ordinary pairs takes more rows to see."""
    ordinary = HeldOut(name="ordinary", edit="replay", data=data, size=4 * size)
    return [
        ordinary,
        *(HeldOut(name=name, edit=name, data=data, size=size) for name in list(INGREDIENTS)[1:]),
    ]


def _shuffled(study: "Results", data: Pairs) -> pd.DataFrame:
    """In one order for every ingredient, so that an edited pair stands beside its original."""
    return data.load(study)[COLUMNS].reset_index(drop=True).sample(frac=1, random_state=0)


def _language(study: "Results") -> Language:
    def load() -> Language:
        from nlikit.data import demo

        if study.generated:
            return Language(demo.tag, demo.synonyms, demo.antonyms)
        english.require_wordnet(study.data_folder)
        return Language(
            english.tagger(study.data_folder), partial(english.synonyms, senses=1), english.antonyms
        )

    return study.once("language", load)
