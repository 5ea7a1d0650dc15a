"""The folder that holds the notebooks, the profiles and the book."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def project_root() -> Path:
    """NLIKIT_PROJECT, else the project around the current directory, else the one that came with nlikit."""
    if given := os.environ.get("NLIKIT_PROJECT"):
        return Path(given)
    return next((folder for folder in [Path.cwd(), *Path.cwd().parents] if is_project(folder)), own_project())


def own_project() -> Path:
    """A wheel carries a copy of the project; a checkout is one."""
    return _PACKAGE / "project" if is_project(_PACKAGE / "project") else _PACKAGE.parents[1]


def is_project(folder: Path) -> bool:
    return (folder / "params" / "demo.yaml").is_file() and (folder / "notebooks").is_dir()
