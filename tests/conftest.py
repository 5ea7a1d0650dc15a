import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from nlikit.messages import log
from nlikit.runs.profile import bundled_project
from nlikit.study import Study

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora, format samples and oracles that may stand beside the checkout."""
    if SHARED.is_dir():
        return SHARED
    if os.environ.get("NLIKIT_REQUIRE_SHARED"):
        pytest.fail(f"NLIKIT_REQUIRE_SHARED is set, but {SHARED} is missing")
    pytest.skip("needs the real corpora in ../shared")


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Each test starts with an empty cache and store, and no data folder."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("NLIKIT_CACHE", str(folder))
    monkeypatch.delenv("NLIKIT_DATA", raising=False)
    return folder


@pytest.fixture(autouse=True)
def quiet_log(monkeypatch):
    """A notebook's first cell turns notices on, which must not reach the next test."""
    monkeypatch.setattr(log, "handlers", [])
    log.setLevel("NOTSET")


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The demo profile, with no recording to fall back on."""
    shutil.copytree(bundled_project() / "params", tmp_path / "params")
    monkeypatch.setenv("NLIKIT_PROJECT", str(tmp_path))
    return Study("demo")


@pytest.fixture
def small_run(study):
    return study.baseline("DAM").replace(data=study.rows("MNLI", size=300))


@pytest.fixture
def nlikit_command(monkeypatch, capsys, caplog):
    """Runs the command in this process. Gives its exit status, standard output, and messages."""
    from nlikit import cli

    monkeypatch.setattr(cli, "show_notices", lambda: None)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["nlikit", *map(str, arguments)])
        capsys.readouterr()
        caplog.clear()
        with pytest.raises(SystemExit) as exit, caplog.at_level("INFO", "nlikit"):
            cli.main()
        printed = capsys.readouterr()
        return exit.value.code, printed.out, printed.err + caplog.text

    return run


@pytest.fixture
def nothing_is_cut(monkeypatch):
    """Fails if a truncated pair is trained on."""
    from nlikit.models.packed.network import PackedTransformer

    forward = PackedTransformer.forward

    def whole(self, examples):
        assert not (self.training and any(example.truncated for example in examples))
        return forward(self, examples)

    monkeypatch.setattr(PackedTransformer, "forward", whole)


@pytest.fixture
def tiny_hardening(tmp_path, monkeypatch):
    """Gives a data folder with all that the guard and MNLI's test set read, and makes the recipe tiny."""
    import tiny

    from nlikit.chapters.harden.ingredients import INGREDIENTS
    from nlikit.chapters.harden.recipe import load_recipe
    from nlikit.data import demo

    splits = "mnli/dev_mismatched mnli/dev_matched snli/dev rte/train sick/train sick/test scitail/dev"
    for seed, split in enumerate(splits.split(), 10):
        path = tmp_path / "corpora" / f"{split}.jsonl.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        tiny.cued_pairs(90, seed).to_json(path, orient="records", lines=True)
    for module in ("ingredients", "held_out"):
        monkeypatch.setattr(f"nlikit.chapters.harden.{module}.language", lambda study: demo.tag)
    small = load_recipe({"pairs": dict.fromkeys(INGREDIENTS, 0) | {"replay": 32, "true clauses": 32}})
    monkeypatch.setattr("nlikit.tools.harden.load_recipe", lambda changes: small)
    return tmp_path / "corpora"
