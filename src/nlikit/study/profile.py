"""A profile: the data, models and sizes of a whole study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import Field, NonNegativeInt, PositiveInt

from nlikit.errors import InputError, choose
from nlikit.spec import Spec
from nlikit.study.augment import AugmenterModels
from nlikit.study.project import project_root
from nlikit.study.run import Architecture
from nlikit.training.settings import Training

Size = PositiveInt | None  # None is all the rows


class Generated(Spec):
    """The generated corpus's seed, and the strengths of its biases. None is the corpus's own default."""

    overlap: float | None = None
    hypothesis: float | None = None
    length: float | None = None
    seed: int | None = None


class Learner(Spec):
    network: Architecture
    training: Training = Training()
    rows: Size = None


class BenchmarkChapter(Spec):
    baselines: tuple[str, ...]
    checkpoints: dict[str, Size] = Field(default_factory=dict)


class DebiasChapter(Spec):
    learner: str
    # Whether the learner's checkpoint has already been trained on NLI, which the chapter must then say.
    second_stage: bool = False
    hypothesis_learner: str
    bias_rows: Size = None
    balanced_overlap: bool = True
    test_rows: dict[str, Size] = Field(default_factory=dict)
    # For the plot on the generated corpus.
    strengths: tuple[float, ...]
    strength_seeds: tuple[NonNegativeInt, ...] = Field(min_length=1)


class AugmentChapter(Spec):
    """The teacher, the judge and each model annotator are named as `Study.predictor` takes them."""

    learner: str
    second_stage: bool = False
    rows: Size = None
    models: AugmenterModels = AugmenterModels()
    judge: str
    judged_rows: Size = None
    annotators: tuple[str, ...] = Field(min_length=2)


class Profile(Spec):
    name: str
    generated: Generated | None = None
    official: bool | None = None
    vectors: str | None = None
    seeds: tuple[NonNegativeInt, ...] = Field(min_length=1)
    test_rows: Size = None
    dev_rows: Size = None
    learners: dict[str, Learner]
    benchmark: BenchmarkChapter
    debias: DebiasChapter
    augment: AugmentChapter


def load_profile(profile: "str | Path | Mapping[str, Any] | Profile") -> Profile:
    """From a name in `params/`, a YAML file, or the mapping under such a file's `profile` key."""
    if isinstance(profile, Profile):
        return profile
    if isinstance(profile, Mapping):
        return Profile(**profile)
    path = _locate(str(profile))
    try:
        content = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the profile {path}: {error}") from error
    if not isinstance(content, dict) or not isinstance(content.get("profile"), dict):
        raise InputError(f"{path} is not a profile: its settings must stand under the key `profile`.")
    return Profile(**content["profile"])


def _locate(profile: str) -> Path:
    if profile.endswith((".yaml", ".yml")) or Path(profile).is_file():
        return Path(profile).expanduser()
    named = {path.stem: path for path in sorted((project_root() / "params").glob("*.yaml"))}
    return named[choose("profile", profile, named)]
