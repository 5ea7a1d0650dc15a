"""How robust is this NLI model, and what makes it more so?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nlikit.errors import InputError

if TYPE_CHECKING:
    from nlikit.tools.auditing import audit
    from nlikit.tools.augmenting import augment
    from nlikit.tools.comparing import compare
    from nlikit.tools.evaluating import evaluate
    from nlikit.tools.evaluation import Evaluation
    from nlikit.tools.hardening import harden
    from nlikit.tools.scoring import score
    from nlikit.tools.training import train

__all__ = ["Evaluation", "InputError", "audit", "augment", "compare", "evaluate", "harden", "score", "train"]

# Imported on first use, so that `nlikit --help` starts at once.
_MODULES = {
    "Evaluation": "evaluation",
    "compare": "comparing",
    "evaluate": "evaluating",
    "score": "scoring",
    "audit": "auditing",
    "augment": "augmenting",
    "harden": "hardening",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'nlikit' has no attribute {name!r}")
    return getattr(import_module(f"nlikit.tools.{_MODULES[name]}"), name)
