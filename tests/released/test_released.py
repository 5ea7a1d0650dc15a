"""The two promises, against what release 7deaf85 offered and stored.

Its notebooks (without their outputs) and its page on extending stand here unchanged, and `stored/` has what
it wrote.
"""

import json
import re
import shutil
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest
import tiny

import nlikit
from nlikit.data.download.registry import CORPORA
from nlikit.data.files import read_pairs
from nlikit.models.classic import CLASSIC
from nlikit.report import Table
from nlikit.runs.results import Results
from nlikit.runs.store import Store
from nlikit.study import Study

HERE = Path(__file__).parent
STORED = HERE / "stored"


@pytest.mark.parametrize("notebook", sorted(HERE.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_its_notebooks_replay(notebook):
    shown = tiny.run_cells(notebook, profile="cpu", mode="replay")["shown"]
    (verdicts,) = [table for table in shown if isinstance(table, Table) and table.verdicts]
    assert len(verdicts.verdicts) >= 2 and verdicts.caption.startswith("Measured by nlikit on real corpora.")


@pytest.mark.parametrize(
    ("chapter", "frozen", "rows", "rate"),
    [
        ("debias", 4, 3200, 5e-5),
        ("augment", 4, 3200, 5e-5),
        ("merge", 3, None, 3e-4),
        ("protocols", 3, None, 3e-4),
    ],
)
def test_a_checkpoint_given_to_a_chapter_is_trained_as_it_was(chapter, frozen, rows, rate):
    study = Study("cpu")
    run = study.baseline(study.profile.section(chapter).learner, "some/six-layer-checkpoint")
    assert (run.network.layers, run.network.frozen_layers) == (None, frozen)
    assert (run.data.size, run.training.rate) == (rows, rate)


def test_its_examples_of_extending_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, text = {"__name__": "extending"}, (HERE / "extending.md").read_text("utf-8")
    with patch.dict(CORPORA), patch.dict(CLASSIC):
        for block in re.findall(r"^```python\n(.*?)^```$", text, re.M | re.S):
            exec(block, page)
        assert page["study"].score(page["bag"], page["sets"])["MNLI"].ci[0] > 100 / 3
    assert page["pairs"].label.tolist() == page["published"].gold_label.tolist()
    assert page["debiased"]["PI-CD"].score > page["before"]["PI-CD"].score + 20
    assert page["study"].result(page["augmented"]).attrs["rows"] == 4000


def test_every_name_that_it_exported_is_still_exported():
    for module, names in json.loads((HERE / "exported.json").read_bytes()).items():
        assert set(names) <= set(import_module(module).__all__), module
        assert all(getattr(import_module(module), name) is not None for name in names)


def test_its_store_answers_without_training(study, small_run, cache, monkeypatch):
    shutil.copytree(STORED / "store", cache / "store")
    assert {entry.record.spec["kind"] for entry in Store(cache / "store")} == {
        "Run",
        "Predictions",
        "SetRows",
    }
    computed, kinds = Results.computed, []
    monkeypatch.setattr(
        Results, "computed", lambda self, step: kinds.append(type(step).__name__) or computed(self, step)
    )
    assert study.score(small_run, study.sets("RTE", {"RTE": 30}))["RTE"].score == 50
    assert study.result(small_run).attrs == {"rows": 300}
    assert kinds == ["SetRows"]  # which gains the rows' premises


def test_its_eval_folder_opens_whole_and_pairs_with_a_new_one():
    old = nlikit.Evaluation.load(STORED / "eval")
    found, written = old.to_json()["sets"], json.loads((STORED / "eval/scores.json").read_bytes())["sets"]
    assert {key: found["pairs"][key] for key in written["pairs"]} == written["pairs"]
    assert old.predictions().p_entailment.tolist() == [0.5] * 6
    perfect = nlikit.score(tiny.PAIRS.label.tolist(), file=tiny.PAIRS)
    assert nlikit.compare(old, perfect)["pairs"].difference == pytest.approx(200 / 3)


def test_its_audit_folder_opens_whole():
    written, again = json.loads((STORED / "audit/audit.json").read_bytes()), nlikit.audit(tiny.cued_pairs(12))
    assert written == {"format": 1, **json.loads(json.dumps(again.to_json()))}
    assert read_pairs(STORED / "audit/hard.jsonl").equals(again.hard.reset_index(drop=True))
