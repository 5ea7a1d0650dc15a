"""Runs as frozen specifications, and the store that computes each of them once."""

from nlikit.study.augment import NewRows
from nlikit.study.biases import HypothesisOnly, Length, Overlap
from nlikit.study.debias import BiasProduct, LearnedMixin, Reweight
from nlikit.study.merge import Merged, Performance
from nlikit.study.predictors import Checkpoint, Ensemble, Predictions
from nlikit.study.probe import Probes
from nlikit.study.rows import Counts, LeavingOut, Rows, SetRows
from nlikit.study.run import Architecture, Run
from nlikit.study.select import DevCurves, Selected
from nlikit.study.study import Study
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
