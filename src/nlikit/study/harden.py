"""A recipe that makes a trained model more robust, and the run that follows from it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import yaml
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from nlikit.data.evalset import EvalSet
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError, choose
from nlikit.methods.augment import english
from nlikit.methods.harden.ingredients import INGREDIENTS, SELF_TAUGHT, Language, edited
from nlikit.progress import log
from nlikit.scoring.predictions import class_probabilities
from nlikit.spec import Spec
from nlikit.study.biases import Overlap
from nlikit.study.debias import BiasProduct
from nlikit.study.merge import Merged
from nlikit.study.predictors import Predictions
from nlikit.study.rows import SetRows
from nlikit.study.run import Architecture, Run
from nlikit.study.steps import SOFT_TARGETS, Pairs, Predictor
from nlikit.study.warm import Blend, Unchanged
from nlikit.training.settings import Training

if TYPE_CHECKING:
    from nlikit.study.results import Results

DEFAULT_RECIPE = Path(__file__).with_name("recipe.yaml")
PRODUCT = "overlap product"


class Recipe(Spec):
    """`pairs` says how many of each ingredient. `share` is the trained weights' share in the result."""

    pairs: dict[str, NonNegativeInt]
    top_layers: PositiveInt
    training: Training
    overlap_product: bool = False
    share: float = Field(default=1, gt=0, le=1)

    @field_validator("pairs")
    @classmethod
    def _known(cls, pairs: dict[str, int]) -> dict[str, int]:
        sizes = {choose("ingredient", name, INGREDIENTS): size for name, size in pairs.items()}
        if not any(sizes.values()):
            raise InputError("Ask for some pairs of at least one ingredient.")
        return {name: sizes[name] for name in INGREDIENTS if sizes.get(name)}

    def changed(self, changes: Mapping[str, Any]) -> "Recipe":
        """`pairs` and `training` are changed entry by entry."""
        now = {"pairs": self.pairs, "training": dict(self.training)}
        merged = {name: now[name] | changes[name] for name in now if isinstance(changes.get(name), dict)}
        return self.replace(**{**changes, **merged})

    def ablations(self) -> dict[str, "Recipe"]:
        """The recipe without each of its parts."""
        fewer = {name: self.changed({"pairs": {name: 0}}) for name in self.pairs if len(self.pairs) > 1}
        fewer |= {PRODUCT: self.replace(overlap_product=False)} if self.overlap_product else {}
        return fewer | ({"blending": self.replace(share=1)} if self.share < 1 else {})

    def start(self, network: Architecture) -> Unchanged:
        return Unchanged(network=network.replace(frozen_layers=None, top_layers=self.top_layers, dropout=0))

    def apply(self, network: Architecture, data: Pairs, seed: int = 0) -> Blend:
        """The seed orders the pairs. The pairs themselves are the same for every seed."""
        start = self.start(network)
        made = [
            Ingredient(name=name, data=data, size=size, teacher=start if name in SELF_TAUGHT else None)
            for name, size in self.pairs.items()
        ]
        bias = Overlap(data=data, vectors=None, balanced=False)
        run = Run(
            network=start.network,
            data=Merged(tables=tuple(made)),
            training=self.training,
            debias=BiasProduct(biases=(bias,)) if self.overlap_product else None,
            seed=seed,
        )
        return Blend(run=run, share=self.share)


def load_recipe(changes: str | Path | Mapping[str, Any] | None = None) -> Recipe:
    """nlikit's recipe, with the settings of a YAML file or a mapping in place of its own."""
    recipe = Recipe(**_read(DEFAULT_RECIPE))
    return recipe.changed(_read(changes) if isinstance(changes, str | Path) else changes or {})


def _read(path: str | Path) -> dict[str, Any]:
    try:
        content = yaml.safe_load(Path(path).expanduser().read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the recipe {path}: {error}") from error
    if not isinstance(content, dict) or not all(isinstance(key, str) for key in content):
        raise InputError(f"{path} is not a recipe. It needs settings like those of {DEFAULT_RECIPE}.")
    return content


class Ingredient(Pairs):
    """New pairs from `data`. Their targets are any `teacher`'s answers to the pairs that they came from."""

    name: str
    data: Pairs
    size: PositiveInt
    teacher: Predictor | None = None

    def load(self, study: "Results") -> pd.DataFrame:
        return study.once((self, *study.fingerprints(self)), partial(self._made, study))

    def _made(self, study: "Results") -> pd.DataFrame:
        pairs = _shuffled(study, self.data)
        new = edited(self.name, pairs, self.size, partial(_language, study))
        if len(new) < self.size:
            log.warning("The training data gives only %d of %d pairs of %s.", len(new), self.size, self.name)
        if self.teacher and len(new):
            answers = study.result(
                Predictions(model=self.teacher, rows=study.give(pairs.loc[new.source_row]))
            )
            targets = class_probabilities(answers)
            new[SOFT_TARGETS] = targets / targets.sum(axis=1, keepdims=True)
        return new


class HeldOut(SetRows):
    """A set of `data`, edited as an ingredient is but with words that training never draws."""

    data: Pairs
    size: PositiveInt
    edit: str

    def test_set(self, study: "Results") -> EvalSet:
        def build() -> EvalSet:
            rows = edited(self.edit, _shuffled(study, self.data), self.size, partial(_language, study), True)
            origin = "synthetic" if study.generated or isinstance(self.data, GeneratedRows) else "rebuilt"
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
