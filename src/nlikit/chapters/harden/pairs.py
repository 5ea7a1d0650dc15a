"""The pairs that hardening trains on."""

from functools import partial

import pandas as pd
from pydantic import PositiveInt

from nlikit.chapters.augment import english
from nlikit.chapters.harden.ingredients import Language, edited
from nlikit.data.pairs import COLUMNS, fingerprint
from nlikit.progress import log
from nlikit.runs.predictors import Predictions, Predictor
from nlikit.runs.results import Input, Results
from nlikit.runs.rows import SOFT_TARGETS, Given, Pairs
from nlikit.scoring.predictions import class_probabilities


class Ingredient(Pairs, Input):
    """New pairs from `data`. Their targets are any `teacher`'s answers to the pairs that they came from."""

    name: str
    data: Pairs
    size: PositiveInt
    teacher: Predictor | None = None

    def load(self, study: Results) -> pd.DataFrame:
        new, originals = self._made(study)
        if not (self.teacher and len(new)):
            return new
        targets = class_probabilities(
            study.result(Predictions(model=self.teacher, rows=Given.of(study, originals)))
        )
        targets = targets / targets.sum(axis=1, keepdims=True)
        return new.assign(**dict(zip(SOFT_TARGETS, targets.T, strict=True)))

    def fingerprint(self, study: Results) -> str:
        return fingerprint(self._made(study)[0])

    def _made(self, study: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The new pairs, and the ordinary pair behind each."""

        def make() -> tuple[pd.DataFrame, pd.DataFrame]:
            pairs = shuffled(study, self.data)
            new = edited(self.name, pairs, self.size, partial(language, study))
            if len(new) < self.size:
                log.warning(
                    "The training data gives only %d of %d pairs of %s.", len(new), self.size, self.name
                )
            return new, pairs.loc[new.source_row]

        return study.once((self.replace(teacher=None), *study.fingerprints(self.data)), make)

    def expected_rows(self, study: Results) -> float:
        return self.size


def shuffled(study: Results, data: Pairs) -> pd.DataFrame:
    """In one order for every ingredient, so that an edited pair stands beside its original."""
    return data.load(study)[COLUMNS].reset_index(drop=True).sample(frac=1, random_state=0)


def language(study: Results) -> Language:
    def load() -> Language:
        from nlikit.data import demo

        if study.generated:
            return Language(demo.tag, demo.synonyms, demo.antonyms)
        english.require_wordnet(study.data_folder)
        return Language(
            english.tagger(study.data_folder), partial(english.synonyms, senses=1), english.antonyms
        )

    return study.once("language", load)
