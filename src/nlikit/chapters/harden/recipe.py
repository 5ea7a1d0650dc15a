"""A recipe that makes a trained model more robust, and the run that follows from it."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from nlikit.cache import digest
from nlikit.chapters.debias import BiasProduct, Overlap
from nlikit.chapters.harden.held_out import CHECK_ROWS
from nlikit.chapters.harden.ingredients import (
    CORPORA,
    INGREDIENTS,
    SELF_TAUGHT,
    BalancedMix,
    Contrasts,
    Ingredient,
)
from nlikit.errors import InputError, choose
from nlikit.models.classifier import Model
from nlikit.models.device import Precision
from nlikit.runs.predictors import Predictor
from nlikit.runs.profile import Section, Size
from nlikit.runs.results import Results
from nlikit.runs.rows import Merged, Pairs, Rows
from nlikit.runs.run import Architecture, Run, as_model
from nlikit.spec import Spec, read_yaml
from nlikit.training.settings import Training

if TYPE_CHECKING:
    from nlikit.models.network import Network
    from nlikit.models.transformer import Transformer

DEFAULT_RECIPE = Path(__file__).with_name("recipe.yaml")
Changes = str | Path | Mapping[str, Any] | None


class HardenChapter(Section):
    """A model is a checkpoint or a learner. `recipe` changes nlikit's.

    The `variants` of the recipe, the `teacher` and the other models each add a column to the table.
    """

    model: str
    second_model: str | None = None
    more_models: tuple[str, ...] = ()
    teacher: str | None = None
    recipe: dict[str, Any] = Field(default_factory=dict)
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)
    # For HANS and the ordinary sets, on which a small loss has to show. The others have the profile's.
    test_rows: Size = None
    check_rows: PositiveInt = CHECK_ROWS


class TwoWay(Architecture):
    """A checkpoint that keeps its head of two labels."""

    def build(self, study: Results, pairs: pd.DataFrame) -> "Network":
        from nlikit.models.load import load_two_way

        return self.prepared(load_two_way(self.model, self.labels))


class Unchanged(Predictor):
    """`network` before training. Unlike its checkpoint, it shares its frozen layers' output with its runs."""

    network: Architecture
    precision: Precision | None = None

    def model(self, study: Results) -> Model:
        from nlikit.models.network import weights_fingerprint

        network = self.network.build(study, pd.DataFrame()).eval()
        # The checkpoint's own fingerprint covers its tokeniser.
        fingerprint = digest(weights_fingerprint(network.state_dict()), self.network.fingerprint(study))
        return as_model(network, fingerprint, self.precision)


class Blend(Predictor):
    """Weights that lie a `share` of the way from a run's start to its end (Wortsman et al., 2022).

    With `more_runs` from the same start, the end is the mean of all their ends.
    """

    run: Run
    share: float = Field(default=1, gt=0, le=1)
    more_runs: tuple[Run, ...] = ()

    def network(self, study: Results) -> "Network":
        import torch

        from nlikit.models.network import restore, trained_weights

        ends = [trained_weights(run.trained(study)) for run in (self.run, *self.more_runs)]
        network = self.run.untrained(study)
        start = trained_weights(network)
        end = {name: torch.stack([weights[name] for weights in ends]).mean(0) for name in start}
        restore(network, {name: start[name].lerp(end[name], self.share) for name in start})
        cast("Transformer", network).round_as_stored()
        return network.eval()

    def model(self, study: Results) -> Model:
        return as_model(self.network(study), precision=self.run.training.precision)


class Recipe(Spec):
    """`pairs` says how many of each ingredient. `share` is the trained weights' share in the result.

    Without a `share` the guard chooses it, and without `top_layers` a third of the layers train.
    `replay_sick` lets wide replay use SICK, whose licence is non-commercial.
    """

    pairs: dict[str, NonNegativeInt]
    top_layers: PositiveInt | None = None
    training: Training
    overlap_product: bool = False
    share: float | None = Field(default=None, gt=0, le=1)
    runs: PositiveInt = 1
    replay_sick: bool = False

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

    def without(self, ingredients: Iterable[str]) -> "Recipe":
        return self.changed({"pairs": dict.fromkeys(ingredients, 0)})

    def may_replay(self, pairs: Pairs) -> bool:
        corpora = {part.corpus for part in pairs.walk() if isinstance(part, Rows)}
        return self.replay_sick or "sick" not in corpora

    def start(self, network: Architecture) -> Unchanged:
        trained = {"top_layers": self.top_layers, "top_share": None if self.top_layers else 1 / 3}
        prepared = network.replace(frozen_layers=None, dropout=0, **trained)
        return Unchanged(network=prepared, precision=self.training.precision)

    def real_pairs(self) -> dict[str, Pairs]:
        sizes = {name: size for name, size in self.pairs.items() if name in CORPORA}
        return {name: Contrasts(data=Rows(corpus=name), size=size) for name, size in sizes.items()}

    def apply(
        self,
        network: Architecture,
        data: Pairs,
        seed: int = 0,
        wide: Sequence[Pairs] = (),
        teacher: Predictor | None = None,
        corpora: Mapping[str, Pairs] | None = None,
    ) -> Blend:
        """Edits `data`, and replays it and `wide`. `corpora` stand in for `real_pairs`.

        The seed orders the pairs, and does not redraw them.
        """
        start, real = self.start(network), self.real_pairs() if corpora is None else corpora
        wide = [pairs for pairs in wide if self.may_replay(pairs)]
        made = [
            real[name]
            if name in CORPORA
            else Ingredient(
                name=name,
                data=BalancedMix(tables=tuple(wide), size=size) if name == "wide replay" else data,
                size=size,
                **({"teacher": start} if name in SELF_TAUGHT else {"judge": teacher}),
            )
            for name, size in self.pairs.items()
            if wide or name != "wide replay"
        ]
        bias = Overlap(data=data, vectors=None, balanced=False)
        run = Run(
            network=start.network,
            data=Merged(tables=tuple(made)),
            training=self.training,
            debias=BiasProduct(biases=(bias,)) if self.overlap_product else None,
        )
        first, *more = (run.replace(seed=(seed * self.runs + number) % 2**32) for number in range(self.runs))
        return Blend(run=first, share=self.share or 1, more_runs=tuple(more))


def load_recipe(changes: Changes = None) -> Recipe:
    """nlikit's recipe, with any `changes`."""
    return Recipe(**_read(DEFAULT_RECIPE)).changed(changes)


def _read(path: str | Path) -> dict[str, Any]:
    content = read_yaml(Path(path), "recipe")
    if not isinstance(content, dict) or not all(isinstance(key, str) for key in content):
        raise InputError(f"{path} is not a recipe. It needs settings like those of {DEFAULT_RECIPE}.")
    return content
