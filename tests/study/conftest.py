import shutil

import pytest

from nlikit.study import Study
from nlikit.study.project import own_project


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The demo profile, with no recording to fall back on."""
    shutil.copytree(own_project() / "params", tmp_path / "params")
    monkeypatch.setenv("NLIKIT_PROJECT", str(tmp_path))
    return Study("demo")


@pytest.fixture
def small_run(study):
    return study.baseline("DAM").replace(data=study.rows("MNLI", size=300))
