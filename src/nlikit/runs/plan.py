"""The runs that a notebook would ask for, found without computing any."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nlikit.errors import MissingSectionError
from nlikit.runs.run import Run
from nlikit.runs.waves import Work
from nlikit.spec import specs_in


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
    """The notebook's `systems` and `sets`, or its `work` if it has several such pairs."""
    try:
        variables = planned(notebook, parameters)
    except MissingSectionError:
        return []
    if "work" in variables:
        return variables["work"]
    return [(variables["systems"], variables["sets"])] if {"systems", "sets"} <= variables.keys() else []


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
