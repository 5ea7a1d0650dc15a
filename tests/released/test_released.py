"""What earlier releases stored still opens. Each folder here has what the release of that commit wrote."""

import json
import shutil
from pathlib import Path

import pytest
import tiny
import yaml

import nlikit
from nlikit.data.files import read_pairs
from nlikit.runs.results import Results
from nlikit.runs.store import Store
from nlikit.study import Study


@pytest.fixture(params=["7deaf85", "57fcb02"])
def stored(request):
    return Path(__file__).parent / request.param


def test_its_profiles_open_with_every_learner_once_the_keys_that_they_are_refused_for_are_deleted(stored):
    for path in (stored / "params").iterdir():
        written = yaml.safe_load(path.read_bytes())["profile"]
        for key in {"tried", "timed"} & written["harden"].keys():
            with pytest.raises(nlikit.InputError, match=f"Unknown setting '.*{key}'"):
                Study(path)
            del written["harden"][key]
        assert Study(written).profile.learners.keys() == written["learners"].keys()


def test_its_store_answers_without_training(stored, study, small_run, cache, monkeypatch):
    shutil.copytree(stored / "store", cache / "store")
    assert {entry.record.spec["kind"] for entry in Store(cache / "store")} == {
        "Run",
        "Predictions",
        "SetRows",
    }
    computed, kinds = Results.computed, []
    monkeypatch.setattr(
        Results, "computed", lambda self, step: kinds.append(step.spec_kind) or computed(self, step)
    )
    assert study.score(small_run, study.sets("RTE", {"RTE": 30}))["RTE"].score == 50
    assert study.result(small_run).attrs == {"rows": 300}
    assert set(kinds) <= {"SetRows"}  # The first release did not keep the rows' premises.


def test_its_eval_folder_opens_whole_and_pairs_with_a_new_one(stored):
    old = nlikit.Evaluation.load(stored / "eval")
    found, written = old.to_json()["sets"], json.loads((stored / "eval/scores.json").read_bytes())["sets"]
    assert {key: found["pairs"][key] for key in written["pairs"]} == written["pairs"]
    assert old.predictions().p_entailment.tolist() == [0.5] * 6
    perfect = nlikit.score(tiny.PAIRS.label.tolist(), file=tiny.PAIRS)
    assert nlikit.compare(old, perfect)["pairs"].difference == pytest.approx(200 / 3)


def test_its_audit_folder_opens_whole(stored):
    written, again = json.loads((stored / "audit/audit.json").read_bytes()), nlikit.audit(tiny.cued_pairs(12))
    assert written.items() <= {"format": 1, **json.loads(json.dumps(again.to_json()))}.items()
    assert read_pairs(stored / "audit/hard.jsonl").equals(again.hard.reset_index(drop=True))


def test_an_eval_folder_that_does_not_say_how_it_was_read_still_compares():
    old = nlikit.Evaluation.load(Path(__file__).parent / "6fc0779/eval")
    rows = old.predictions()[["premise", "hypothesis", "label"]]
    perfect = nlikit.score(rows.label.tolist(), file=rows)
    assert old.readings == {}
    assert nlikit.compare(old, perfect)["pairs"].difference == pytest.approx(100 - old["pairs"].score)
