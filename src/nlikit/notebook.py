"""What each chapter does first."""

import ast
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nlikit.errors import choose
from nlikit.messages import show_notices
from nlikit.models.device import keep_freed_memory
from nlikit.runs.study import Seeds
from nlikit.study import Study


def start(
    profile: str | Mapping[str, Any],
    mode: str,
    data_dir: str | None,
    seeds: Seeds,
    chapter: str | None = None,
) -> Study:
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        check_parameters(shell.user_ns["In"])
    show_notices()
    keep_freed_memory()
    warnings.filterwarnings("ignore", "IProgress not found")  # Progress as plain text will do.
    return Study(profile, mode=mode, data_dir=data_dir, seeds=seeds, chapter=chapter)


def sandbox(**strengths: float) -> Study:
    """For a chapter's exercises: the generated corpus, on which a small model really trains in seconds.

    `strengths` plants its `overlap`, `hypothesis` and `length` biases, each from 0 to 1.
    """
    return Study("demo").planted(seeds=None, **strengths)


def flag(name: str, value: object) -> bool:
    """papermill hands over `-p name false` as text, which Python would take for true."""
    return choose(f"value of {name}", value, ["true", "false"]) == "true"


def paths(value: str | float | Sequence[str] | None) -> list[str]:
    """From a list, or from text like `a.csv,b.csv` or `[a.csv, b.csv]`."""
    if not isinstance(value, str):
        return list(map(str, [value] if isinstance(value, int | float) else value or ()))
    if Path(value).is_file():
        return [value]
    return [name for part in value.strip().strip("[]").split(",") if (name := part.strip(" '\""))]


def check_parameters(cells: list[str]) -> None:
    """papermill only warns of a misspelt parameter. It injects them all after the cell of defaults."""
    if injected := [place for place, cell in enumerate(cells) if cell.startswith("# Parameters\n")]:
        # A notebook that is run again by hand has more history than that.
        known = _assigned(cells[injected[-1] - 1])
        for name in _assigned(cells[injected[-1]]) if "profile" in known else []:
            choose("parameter", name, known, exactly=True)


def _assigned(cell: str) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(cell)))
    except SyntaxError:
        return []
    return [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
