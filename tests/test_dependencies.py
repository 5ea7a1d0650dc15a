import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_every_dependency_has_a_lower_bound_that_admits_the_tested_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        one
        for name, some in project["optional-dependencies"].items()
        if name not in ("dev", "bench")
        for one in some
    ]
    pins = [line.split("==") for line in (ROOT / "constraints.txt").read_text().splitlines() if "==" in line]
    tested = {canonicalize_name(name): version for name, version in pins}
    needed = {one.name: one.specifier for one in map(Requirement, [*project["dependencies"], *extras])}
    for name, versions in needed.items():
        assert ">=" in str(versions) and tested[name] in versions, name
    # `nlikit book` hangs with the first, and cannot reach its kernel with the second.
    assert "6.31.0" not in needed["ipykernel"] and "8.9.1" not in needed["jupyter-client"]
