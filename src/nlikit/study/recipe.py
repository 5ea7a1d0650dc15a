"""A recipe that makes a trained model more robust, and the run that follows from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from nlikit.errors import InputError, choose
from nlikit.methods.harden.ingredients import INGREDIENTS, SELF_TAUGHT
from nlikit.spec import Spec, read_yaml
from nlikit.study.biases import Overlap
from nlikit.study.debias import BiasProduct
from nlikit.study.harden import Ingredient
from nlikit.study.merge import Merged
from nlikit.study.run import Architecture, Run
from nlikit.study.steps import Pairs
from nlikit.study.warm import Blend, Unchanged
from nlikit.training.settings import Training

DEFAULT_RECIPE = Path(__file__).with_name("recipe.yaml")
PRODUCT = "overlap product"
Changes = str | Path | Mapping[str, Any] | None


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

    def changed(self, given: Changes) -> "Recipe":
        """By a YAML file or a mapping. `pairs` and `training` are changed entry by entry."""
        changes = _read(given) if isinstance(given, str | Path) else given or {}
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


def load_recipe(changes: Changes = None) -> Recipe:
    """nlikit's recipe, with any `changes`."""
    return Recipe(**_read(DEFAULT_RECIPE)).changed(changes)


def _read(path: str | Path) -> dict[str, Any]:
    content = read_yaml(Path(path), "recipe")
    if not isinstance(content, dict) or not all(isinstance(key, str) for key in content):
        raise InputError(f"{path} is not a recipe. It needs settings like those of {DEFAULT_RECIPE}.")
    return content
