"""A recipe that makes a trained model more robust, and the run that follows from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from nlikit.cache import digest
from nlikit.chapters.debias import BiasProduct, Overlap
from nlikit.chapters.harden.held_out import CHECK_ROWS
from nlikit.chapters.harden.ingredients import INGREDIENTS, SELF_TAUGHT
from nlikit.chapters.harden.pairs import Ingredient
from nlikit.errors import InputError, choose
from nlikit.models.model import Model
from nlikit.runs.predictors import Predictor
from nlikit.runs.profile import Section, Size
from nlikit.runs.results import Results
from nlikit.runs.rows import Merged, Pairs
from nlikit.runs.run import Architecture, Run, as_model
from nlikit.spec import Spec, read_yaml
from nlikit.training.settings import Training

if TYPE_CHECKING:
    from nlikit.models.network import Network

DEFAULT_RECIPE = Path(__file__).with_name("recipe.yaml")
PRODUCT = "overlap product"
Changes = str | Path | Mapping[str, Any] | None


class HardenChapter(Section):
    """A model is a checkpoint or a learner. `recipe` changes nlikit's, and each one `tried` changes that."""

    model: str
    second_model: str | None = None
    recipe: dict[str, Any] = Field(default_factory=dict)
    tried: dict[str, dict[str, Any]] = Field(default_factory=dict)
    # For the hardened model. The ablations and the second model have the profile's.
    test_rows: Size = None
    check_rows: PositiveInt = CHECK_ROWS
    # Whether to time the command as well, which does all the work once more.
    timed: bool = False


class Unchanged(Predictor):
    """`network` before training. Unlike its checkpoint, it shares its frozen layers' output with its runs."""

    network: Architecture

    def model(self, study: Results) -> Model:
        from nlikit.models.weights import weights_fingerprint

        network = self.network.build(study, pd.DataFrame()).eval()
        # The checkpoint's own fingerprint covers its tokeniser.
        return as_model(
            network, digest(weights_fingerprint(network.state_dict()), self.network.fingerprint(study))
        )


class Blend(Predictor):
    """Weights that lie a `share` of the way from a run's start to its end (Wortsman et al., 2022)."""

    run: Run
    share: float = Field(default=1, gt=0, le=1)

    def network(self, study: Results) -> "Network":
        from nlikit.models.weights import restore, trained_weights

        network = self.run.trained(study)
        if self.share < 1:
            start, end = trained_weights(self.run.untrained(study)), trained_weights(network)
            restore(network, {name: start[name].lerp(end[name], self.share) for name in end})
        return network

    def model(self, study: Results) -> Model:
        return as_model(self.network(study))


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
