"""Runs as frozen specifications, and the store that computes each of them once."""

from nlikit.study.augment import NewRows
from nlikit.study.biases import HypothesisOnly, Length, Overlap
from nlikit.study.debias import BiasProduct, LearnedMixin, Reweight
from nlikit.study.merge import Merged
from nlikit.study.predictors import Checkpoint, Ensemble, Predictions
from nlikit.study.rows import Counts, Rows, SetRows
from nlikit.study.run import Architecture, Run
from nlikit.study.study import Study
from nlikit.training.settings import Training

__all__ = [
    "Architecture",
    "BiasProduct",
    "Checkpoint",
    "Counts",
    "Ensemble",
    "HypothesisOnly",
    "LearnedMixin",
    "Length",
    "Merged",
    "NewRows",
    "Overlap",
    "Predictions",
    "Reweight",
    "Rows",
    "Run",
    "SetRows",
    "Study",
    "Training",
]
