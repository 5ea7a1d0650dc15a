"""The paths at which a released nlikit offered its names. Nothing inside the package uses them."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Modules that are gone, and those that hold their names now.
_GONE = {
    "methods": "",
    "methods.augment": "",
    "methods.augment.sentences": "chapters.augment.sentences",
    "methods.bias": "chapters.debias",
    "methods.debias": "chapters.debias",
    "methods.harden": "",
    "methods.harden.phrases": "chapters.harden.phrases",
    "methods.harden.syntax": "chapters.harden.syntax",
    "methods.merge": "chapters.merge runs.rows",
    "methods.select": "chapters.selection",
    "study.augment": "chapters.augment.methods",
    "study.harden": "chapters.harden.held_out chapters.harden.pairs",
    "study.probe": "chapters.probe",
    "study.quality": "chapters.augment.quality",
    "study.recipe": "chapters.harden.recipe",
    "study.steps": "runs.results runs.rows runs.predictors",
    "tools.annotation": "chapters.augment.annotation",
    "tools.timing": "chapters.harden.timing",
}
# An old path still gives what it gave, where the name now means something else.
_RENAMED = {"study.recipe": {"load_recipe": "narrow_recipe"}}
# Modules that remain, and the names that have left them.
_LEFT = {
    "study": {},
    "training.losses": {"chapters.debias": "bias_product learned_mixin"},
    "report": {
        "chapters.benchmark": (
            "against_paper corpus_table correlation_plot gaps paper_baselines run_table set_table"
        ),
        "chapters.debias": "bias_table histogram_plot line_plot",
        "chapters.augment.quality": "example_table quality_table vote_table",
        "chapters.merge": "weight_table",
        "chapters.selection": "curve_plot step_table",
        "chapters.probe": "layer_plot",
        "chapters.protocols": "collection_table interval_plot interval_table",
        "chapters.harden.tables": "change_plot change_table parts search_table target_table",
    },
}


def left(module: str) -> dict[str, str]:
    """Where each name that has left `module` is now."""
    homes = _LEFT[module.removeprefix("nlikit.")]
    return {name: home for home, names in homes.items() for name in names.split()}


def moved(module: str) -> Callable[[str], Any]:
    """A `__getattr__` for a module that remains."""

    def find(name: str) -> Any:
        if name == "__path__" and any(f"nlikit.{gone}".startswith(f"{module}.") for gone in _GONE):
            return []  # It was a package, and its old modules are still imported through it.
        if name not in left(module):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(f"nlikit.{left(module)[name]}"), name)

    return find


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        is_gone = name.startswith("nlikit.") and name.removeprefix("nlikit.") in _GONE
        return ModuleSpec(name, self, is_package=True) if is_gone else None

    def exec_module(self, module: ModuleType) -> None:
        path = module.__name__.removeprefix("nlikit.")
        for home in _GONE[path].split():
            names = vars(import_module(f"nlikit.{home}"))
            vars(module).update({name: value for name, value in names.items() if not name.startswith("_")})
        vars(module).update({old: vars(module)[new] for old, new in _RENAMED.get(path, {}).items()})


def keep_old_paths() -> None:
    sys.meta_path.append(_OldModules())
