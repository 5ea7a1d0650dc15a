"""The book's study: the core's, with a section of the profile for each chapter."""

from nlikit.chapters.augment.methods import AugmentChapter, NewRows
from nlikit.chapters.benchmark import BenchmarkChapter
from nlikit.chapters.debias import (
    BiasProduct,
    DebiasChapter,
    HypothesisOnly,
    LearnedMixin,
    Length,
    Overlap,
    Reweight,
)
from nlikit.chapters.harden.recipe import HardenChapter
from nlikit.chapters.merge import MergeChapter, Performance
from nlikit.chapters.own_data import OwnDataChapter
from nlikit.chapters.probe import ProbeChapter, Probes
from nlikit.chapters.protocols import LeavingOut, ProtocolsChapter
from nlikit.chapters.selection import DevCurves, SelectChapter, Selected
from nlikit.released import moved
from nlikit.runs import profile as core_profile
from nlikit.runs import study as core_study
from nlikit.runs.predictors import Checkpoint, Ensemble, Predictions
from nlikit.runs.rows import Counts, Merged, Rows, SetRows
from nlikit.runs.run import Architecture, Run
from nlikit.training.settings import Training

__all__ = [
    "Architecture",
    "BiasProduct",
    "Checkpoint",
    "Counts",
    "DevCurves",
    "Ensemble",
    "HypothesisOnly",
    "LearnedMixin",
    "LeavingOut",
    "Length",
    "Merged",
    "NewRows",
    "Overlap",
    "Performance",
    "Predictions",
    "Probes",
    "Reweight",
    "Rows",
    "Run",
    "Selected",
    "SetRows",
    "Study",
    "Training",
]
__getattr__ = moved(__name__)


class Profile(core_profile.Profile):
    benchmark: BenchmarkChapter | None = None
    debias: DebiasChapter | None = None
    augment: AugmentChapter | None = None
    merge: MergeChapter | None = None
    select: SelectChapter | None = None
    probe: ProbeChapter | None = None
    protocols: ProtocolsChapter | None = None
    harden: HardenChapter | None = None
    own_data: OwnDataChapter | None = None


class Study(core_study.Study):
    profile_class = Profile
