"""A profile: the data, models and sizes of a whole study."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from nlikit.errors import InputError, choose
from nlikit.spec import Spec, read_yaml
from nlikit.study.augment import AugmenterModels
from nlikit.study.cluster import Cluster
from nlikit.study.harden import CHECK_ROWS
from nlikit.study.project import project_root
from nlikit.study.run import Architecture
from nlikit.training.settings import Training

Size = PositiveInt | None  # None is all the rows
SeedList = Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)]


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
    strength_seeds: SeedList


class AugmentChapter(Spec):
    """The teacher, the judge and each model annotator are named as `Study.predictor` takes them."""

    learner: str
    second_stage: bool = False
    rows: Size = None
    models: AugmenterModels = AugmenterModels()
    judge: str
    judged_rows: Size = None
    annotators: tuple[str, ...] = Field(min_length=2)


class MergeChapter(Spec):
    learner: str
    seeds: SeedList | None = None
    # Of each corpus. One that is left out is used whole.
    rows: dict[Literal["DNLI", "ANLI", "SNLI", "MNLI"], Size] = Field(default_factory=dict)
    # The mixed ensemble's learners. The single ensemble is three seeds of the first.
    ensemble: tuple[str, ...] = Field(min_length=2)


class SelectChapter(Spec):
    learner: str
    seeds: SeedList | None = None


class ProbeChapter(Spec):
    """The model is a checkpoint or a learner."""

    model: str
    rows: Size = None
    seeds: SeedList | None = None


class ProtocolsChapter(Spec):
    """Training takes `rounds` rounds of the collection, up to `last_round`, or a sample of `rows` of them."""

    learner: str
    seeds: SeedList | None = None
    rounds: PositiveInt = 5
    last_round: PositiveInt = 5
    rows: Size = None

    @property
    def chosen_rounds(self) -> tuple[int, ...]:
        if self.rounds > self.last_round:
            raise InputError(
                f"There are not {self.rounds} rounds up to round {self.last_round}. Lower `rounds`."
            )
        return tuple(range(self.last_round - self.rounds + 1, self.last_round + 1))


class HardenChapter(Spec):
    """A model is a checkpoint or a learner. `recipe` changes nlikit's, and each one `tried` changes that."""

    model: str
    second_model: str | None = None
    seeds: SeedList | None = None
    recipe: dict[str, Any] = Field(default_factory=dict)
    tried: dict[str, dict[str, Any]] = Field(default_factory=dict)
    # For the hardened model. The ablations and the second model have the profile's.
    test_rows: Size = None
    check_rows: PositiveInt = CHECK_ROWS
    # Whether to time the command as well, which does all the work once more.
    timed: bool = False


class Profile(Spec):
    name: str
    generated: Generated | None = None
    official: bool | None = None
    vectors: str | None = None
    seeds: SeedList
    test_rows: Size = None
    dev_rows: Size = None
    cluster: Cluster | None = None
    learners: dict[str, Learner]
    benchmark: BenchmarkChapter
    debias: DebiasChapter
    augment: AugmentChapter
    merge: MergeChapter | None = None
    select: SelectChapter | None = None
    probe: ProbeChapter | None = None
    protocols: ProtocolsChapter | None = None
    harden: HardenChapter | None = None


def load_profile(profile: "str | Path | Mapping[str, Any] | Profile") -> Profile:
    """From a name in `params/`, a YAML file, or the mapping under such a file's `profile` key."""
    if isinstance(profile, Profile):
        return profile
    if isinstance(profile, Mapping):
        return Profile(**profile)
    path = _locate(str(profile))
    content = read_yaml(path, "profile")
    if not isinstance(content, dict) or not isinstance(content.get("profile"), dict):
        raise InputError(f"{path} is not a profile: its settings must stand under the key `profile`.")
    return Profile(**content["profile"])


def _locate(profile: str) -> Path:
    if profile.endswith((".yaml", ".yml")) or Path(profile).is_file():
        return Path(profile).expanduser()
    named = {path.stem: path for path in sorted((project_root() / "params").glob("*.yaml"))}
    return named[choose("profile", profile, named)]
