"""How robust is this NLI model, and what makes it more so?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nlikit.errors import HarmError, InputError

if TYPE_CHECKING:
    from nlikit.chapters.augment.methods import Augmenter
    from nlikit.chapters.debias import Bias, Debias
    from nlikit.models.classic.base import ClassicNetwork
    from nlikit.runs.predictors import Predictor
    from nlikit.runs.run import Loss
    from nlikit.tools.audit import audit
    from nlikit.tools.augment import augment
    from nlikit.tools.check import check
    from nlikit.tools.checker import Checker, load
    from nlikit.tools.compare import compare, rank
    from nlikit.tools.evaluate import evaluate
    from nlikit.tools.harden import harden
    from nlikit.tools.inputs import stress_tests
    from nlikit.tools.predict import predict
    from nlikit.tools.result import Evaluation
    from nlikit.tools.score import score
    from nlikit.tools.sweep import sweep
    from nlikit.tools.train import train

__all__ = [
    "Augmenter",
    "Bias",
    "Checker",
    "ClassicNetwork",
    "Debias",
    "Evaluation",
    "HarmError",
    "InputError",
    "Loss",
    "Predictor",
    "audit",
    "augment",
    "check",
    "compare",
    "evaluate",
    "harden",
    "load",
    "predict",
    "rank",
    "score",
    "stress_tests",
    "sweep",
    "train",
]

# Imported on first use, so that `nlikit --help` starts at once. Any other name is that of a tool's module.
_MODULES = {
    "Augmenter": "chapters.augment.methods",
    "Bias": "chapters.debias",
    "Checker": "tools.checker",
    "ClassicNetwork": "models.classic.base",
    "Debias": "chapters.debias",
    "Evaluation": "tools.result",
    "Loss": "runs.run",
    "Predictor": "runs.predictors",
    "load": "tools.checker",
    "rank": "tools.compare",
    "stress_tests": "tools.inputs",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'nlikit' has no attribute {name!r}")
    return getattr(import_module(f"nlikit.{_MODULES.get(name, f'tools.{name}')}"), name)
