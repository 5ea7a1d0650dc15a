"""A profile: the data, models and sizes of a whole study. And the project folder that holds the profiles."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, NonNegativeInt, PositiveInt

from nlikit.errors import InputError, MissingSectionError, choose
from nlikit.runs.cluster import Cluster
from nlikit.runs.results import Generated
from nlikit.runs.run import Architecture
from nlikit.spec import Spec, read_yaml
from nlikit.training.settings import Training

_PACKAGE = Path(__file__).parents[1]


def project_root() -> Path:
    """NLIKIT_PROJECT, else the project around the current directory, else the one that came with nlikit."""
    if given := os.environ.get("NLIKIT_PROJECT"):
        return Path(given)
    return next(
        (folder for folder in [Path.cwd(), *Path.cwd().parents] if is_project(folder)), bundled_project()
    )


def bundled_project() -> Path:
    """A wheel carries a copy of the project; a checkout is one."""
    return _PACKAGE / "project" if is_project(_PACKAGE / "project") else _PACKAGE.parents[1]


def is_project(folder: Path) -> bool:
    return (folder / "params" / "demo.yaml").is_file() and (folder / "notebooks").is_dir()


Size = PositiveInt | None  # None is all the rows
SeedList = Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)]


class Learner(Spec):
    network: Architecture
    training: Training = Training()
    corpus: str = "MNLI"
    rows: Size = None
    # The learner whose settings are taken by another checkpoint that already knows NLI.
    for_other_models: str | None = None


class Section(Spec):
    """A chapter's own settings. Its seeds come before the profile's."""

    seeds: SeedList | None = None


class ComparingSection(Section):
    # The rows of each independent set that the chapter's models are scored on. With 0 they are not.
    independent_rows: NonNegativeInt | None = 0


class LearnerSection(Section):
    learner: str
    # Whether that learner's own checkpoint has been trained on NLI, which the chapter must then say.
    second_stage: bool = False
    test_rows: dict[str, Size] = Field(default_factory=dict)


class TwoSettings(LearnerSection, ComparingSection):
    """For a chapter that tries its methods from scratch, and then on a model that already knows NLI."""

    finished_learner: str | None = None
    finished_seeds: SeedList | None = None
    finished_test_rows: dict[str, Size] = Field(default_factory=dict)


class Profile(Spec):
    """What all chapters share. A subclass adds a field for the `Section` of each."""

    name: str
    generated: Generated | None = None
    official: bool | None = None
    vectors: str | None = None
    seeds: SeedList
    test_rows: Size = None
    dev_rows: Size = None
    cluster: Cluster | None = None
    learners: dict[str, Learner]

    @classmethod
    def load(cls, profile: "str | Path | Mapping[str, Any] | Profile") -> Self:
        """From a name in `params/`, a YAML file, or the mapping under such a file's `profile` key."""
        if isinstance(profile, Profile | Mapping):
            return cls(**dict(profile))
        path = _locate(str(profile))
        content = read_yaml(path, "profile")
        if not isinstance(content, dict) or not isinstance(content.get("profile"), dict):
            raise InputError(f"{path} is not a profile: its settings must stand under the key `profile`.")
        return cls(**content["profile"])

    def section(self, chapter: str) -> Section:
        chapters = [name for name in type(self).model_fields if name not in Profile.model_fields]
        if (section := getattr(self, choose("chapter", chapter, chapters))) is None:
            raise MissingSectionError(
                f"The profile {self.name!r} has no section `{chapter}`. "
                "Add one like that of params/cpu.yaml, with the profile's own learners."
            )
        return section


def _locate(profile: str) -> Path:
    if profile.endswith((".yaml", ".yml")) or Path(profile).is_file():
        return Path(profile).expanduser()
    named = {path.stem: path for path in sorted((project_root() / "params").glob("*.yaml"))}
    return named[choose("profile", profile, named)]
