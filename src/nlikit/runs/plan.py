"""The work behind a table, found without doing any: its runs, and the stages in which a cluster does them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from nlikit.errors import InputError, MissingSectionError
from nlikit.runs.predictors import System
from nlikit.runs.results import ClusterJob, Step
from nlikit.runs.rows import EvalSetSpec
from nlikit.runs.run import Run
from nlikit.spec import specs_in

Task = tuple[Step, ...]
Work = Sequence[tuple[object, Sequence[EvalSetSpec]]]  # systems, and the sets that they are scored on


def stages(scorings: list[Task]) -> list[list[Task]]:
    """The slow work that `scorings` need, each after what it builds on; and then those."""
    needed = dict.fromkeys(_cluster_jobs(scorings))
    included = [part.describe() for spec in needed for part in spec.includes()]
    jobs = [spec for spec in needed if spec.describe() not in included]

    @cache
    def depth(spec: ClusterJob) -> int:
        parts = _cluster_jobs(list(spec.parts()))
        return max((depth(part) + (part not in spec.includes()) for part in parts), default=0)

    found: list[list[Task]] = [[] for _ in range(1 + max(map(depth, jobs), default=-1))]
    for spec in jobs:
        found[depth(spec)].append((spec.job(),))
    return [*found, scorings]


def scorings(work: Work) -> list[Task]:
    """A task for each model: to be scored on its sets."""
    tasks = (
        tuple(system.scored_on(rows) for rows in sets)
        for systems, sets in work
        for system in outermost(systems)
    )
    return list(dict.fromkeys(tasks))


def _cluster_jobs(value: object) -> list[ClusterJob]:
    return [spec for spec in specs_in(value) if isinstance(spec, ClusterJob)]


def outermost(systems: object) -> Iterator[System]:
    if isinstance(systems, System):
        yield systems
    elif isinstance(systems, list | tuple | dict):
        for item in systems.values() if isinstance(systems, dict) else systems:
            yield from outermost(item)


def planned(notebook: Path, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The variables of the notebook's cells that are tagged `plan`. Those only build specifications."""
    variables: dict[str, Any] = {}
    for cell in json.loads(notebook.read_bytes())["cells"]:
        tags = cell["metadata"].get("tags", [])
        if "parameters" in tags or "plan" in tags:
            exec("".join(cell["source"]), variables)
        if "parameters" in tags:
            variables |= parameters
    return variables


def work_of(notebook: Path, parameters: Mapping[str, Any]) -> Work:
    """The notebook's `systems` and `sets`, or its `work` if it has several such pairs.

    A chapter that the profile has no section for has no work.
    """
    try:
        variables = planned(notebook, parameters)
    except MissingSectionError:
        return []
    if "work" in variables:
        return variables["work"]
    if "systems" in variables and "sets" in variables:
        return [(variables["systems"], variables["sets"])]
    raise InputError(
        f"The plan of {notebook.name} cannot be found. Its cells that are tagged `plan` must define "
        "`systems` and `sets`, or `work`. A notebook with nothing to train says `work = []` there."
    )


def named(systems: object) -> dict[str, object]:
    """The rows of a chapter's table, from mappings within mappings."""
    if not isinstance(systems, dict):
        return {"": systems}
    return {
        f"{outer} {inner}".strip(): system
        for outer, part in systems.items()
        for inner, system in named(part).items()
    }


def runs_in(systems: object) -> list[Run]:
    """Every run that must be trained for `systems`, each once."""
    return list(dict.fromkeys(spec for spec in specs_in(systems) if isinstance(spec, Run)))
