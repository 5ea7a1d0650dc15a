"""The work behind a table, in waves of tasks that do not depend on each other."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeGuard

from nlikit.spec import Spec, specs_in
from nlikit.study.augment import NewRows
from nlikit.study.predictors import Predictions
from nlikit.study.probe import LayerLabels, Probes
from nlikit.study.rows import Labels, SetRows
from nlikit.study.run import Run
from nlikit.study.select import DevCurves
from nlikit.study.steps import Predictor, Step

Task = tuple[Step, ...]
Work = Sequence[tuple[object, Sequence[SetRows]]]  # systems, and the sets that they are scored on


def waves(scorings: list[Task]) -> list[list[Task]]:
    """The runs and generation that `scorings` need, each after what it builds on; and then those."""
    needed = dict.fromkeys(filter(_is_slow, specs_in(scorings)))
    # A run whose curves are needed is trained by the job that draws them, which keeps every check.
    drawn = {spec.run.replace(keep_checks=False) for spec in needed if isinstance(spec, DevCurves)}
    slow = [
        spec for spec in needed if not (isinstance(spec, Run) and spec.replace(keep_checks=False) in drawn)
    ]

    @cache
    def depth(spec: Spec) -> int:
        if isinstance(spec, DevCurves):
            return depth(spec.run)
        return max((1 + depth(part) for part in specs_in(list(spec.parts())) if _is_slow(part)), default=0)

    found: list[list[Task]] = [[] for _ in range(1 + max(map(depth, slow), default=-1))]
    for spec in slow:
        found[depth(spec)].append((Labels(rows=spec),) if isinstance(spec, NewRows) else (spec,))
    return [*found, scorings]


def scorings(work: Work) -> list[Task]:
    """A task for each model: to be scored on its sets."""
    tasks = (
        tuple(_scored(system, rows) for rows in sets)
        for systems, sets in work
        for system in _outermost(systems)
    )
    return list(dict.fromkeys(tasks))


def _is_slow(spec: Spec) -> TypeGuard[Run | NewRows | DevCurves]:
    return isinstance(spec, Run | NewRows | DevCurves)


def _scored(system: Predictor | Probes, rows: SetRows) -> Step:
    if isinstance(system, Probes):
        return LayerLabels(probes=system, rows=rows)
    return Predictions(model=system, rows=rows)


def _outermost(systems: object) -> Iterator[Predictor | Probes]:
    if isinstance(systems, Predictor | Probes):
        yield systems
    elif isinstance(systems, list | tuple | dict):
        for item in systems.values() if isinstance(systems, dict) else systems:
            yield from _outermost(item)
