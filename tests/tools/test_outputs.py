"""What stands at --out is never lost. A model's folder is in test_train.py."""

import json
import os
import shutil
from pathlib import Path

import pytest
import tiny
from filelock import FileLock

import nlikit
from nlikit.outputs import atomic_file, atomic_folder, check_output, lock_output

RELEASED = Path(__file__).parents[1] / "released/7deaf85"
AUDIT = ["audit", "mine.csv", "--out", "out"]
SCORE = ["score", "labels.txt", "--file", "mine.csv", "--out", "out"]
AUGMENT = ["augment", "mine.csv", "--method", "swap", "--out", "new.csv"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny.cued_pairs(12).to_csv("mine.csv", index=False)
    Path("labels.txt").write_text("e\n" * 12)
    monkeypatch.setattr(nlikit, "augment", lambda *_, **__: tiny.PAIRS, raising=False)


def write(stale=(), **texts):
    with atomic_folder(check_output("out", overwrite=True), stale) as folder:
        for name, text in texts.items():
            (folder / name).write_text(text)


def texts():
    return {path.name: path.read_text() for path in Path("out").glob("[!.]*")}


def test_only_stale_files_that_nlikit_wrote_are_removed():
    write(a="1", old="1", edited="1", other="1")
    Path("out/edited").write_text("mine")
    Path("out/older").write_text("mine")
    write(("old*", "edited", "a"), a="2")
    assert texts() == {"a": "2", "edited": "mine", "older": "mine", "other": "1"}
    write(other="3")
    assert texts()["other"] == "3"


def test_nothing_moves_if_one_file_is_the_users():
    write(a="1", b="1")
    Path("out/b").write_text("mine")
    with pytest.raises(nlikit.InputError, match="out holds b, which"):
        write(a="2", b="2")
    assert texts() == {"a": "1", "b": "mine"}


def test_a_run_that_dies_between_two_files_can_be_repeated(monkeypatch):
    write(a="1", b="1")
    replace = Path.replace
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Path, "replace", lambda old, new: 1 / 0 if old.name == "b" else replace(old, new))
        write(a="2", b="2")
    assert texts() == {"a": "2", "b": "1"}
    write(a="3", b="3")
    assert texts() == {"a": "3", "b": "3"}


@pytest.mark.parametrize(
    ("manifest", "message"), [("{", "holds a,"), ('{"format": 2}', "version 2.* up to 1")]
)
def test_a_manifest_that_cannot_be_read_vouches_for_nothing(manifest, message):
    write(a="1")
    Path("out/.nlikit-files").write_text(manifest)
    with pytest.raises(nlikit.InputError, match=message):
        write(a="2")


def test_audit_refuses_a_users_file_before_the_work(nlikit_command):
    Path("out").mkdir()
    Path("out/hard.jsonl").write_text("mine")
    status, printed, messages = nlikit_command(*AUDIT, "--overwrite")
    assert (status, printed, texts()) == (2, "", {"hard.jsonl": "mine"}) and "holds hard.jsonl" in messages


@pytest.mark.parametrize("name", ["predictions.jsonl", "scores.json", "report.html"])
def test_score_keeps_a_users_file(nlikit_command, name):
    Path("out").mkdir()
    Path("out", name).write_text("{}")
    status, _, messages = nlikit_command(*SCORE, "--overwrite")
    assert (status, texts()) == (2, {name: "{}"}) and f"holds {name}" in messages


@pytest.mark.parametrize(("kind", "command"), [("eval", SCORE), ("audit", AUDIT)])
def test_the_first_releases_folders_can_be_overwritten(nlikit_command, kind, command):
    shutil.copytree(RELEASED / kind, "out")
    for path in Path("out").glob("*.jsonl"):
        path.write_text("old")
    assert nlikit_command(*command, "--overwrite")[0] == 0
    assert "old" not in texts().values()


@pytest.mark.parametrize("command", [AUDIT, SCORE])
def test_a_folder_is_written_by_one_run_at_a_time(nlikit_command, command):
    with FileLock("out/.partial-out/lock"):  # As another process holds it.
        status, _, messages = nlikit_command(*command, "--overwrite")
    assert (status, texts()) == (2, {}) and "Another run is writing to out" in messages
    assert nlikit_command(*command)[0] == 0


def test_a_file_is_written_by_one_run_at_a_time(nlikit_command):
    with atomic_file("new.csv", overwrite=False) as scratch:
        status, _, messages = nlikit_command(*AUGMENT, "--overwrite")
        assert status == 2 and "Another run is writing to new.csv" in messages
        scratch.write_text("first")
    assert nlikit_command(*AUGMENT)[0] == 2 and Path("new.csv").read_text() == "first"
    assert nlikit_command(*AUGMENT, "--overwrite")[:2] == (0, "Wrote 6 pairs to new.csv.\n")
    assert sorted(path.name for path in Path().iterdir()) == ["labels.txt", "mine.csv", "new.csv"]


def test_a_file_that_appears_during_the_work_stays():
    with pytest.raises(nlikit.InputError, match="already exists"), atomic_file("new.csv", False) as scratch:
        scratch.write_text("nlikit's")
        Path("new.csv").write_text("mine")
    assert Path("new.csv").read_text() == "mine"


def test_augment_never_replaces_the_file_that_it_reads(nlikit_command):
    before = Path("mine.csv").read_text()
    assert nlikit_command(*AUGMENT[:-1], "./mine.csv", "--overwrite")[0] == 2
    assert Path("mine.csv").read_text() == before


def test_what_a_killed_run_left_is_cleared_and_what_a_live_one_holds_is_not(nlikit_command):
    for name in ("out/tmp", "x7k2m9qa", "live"):
        Path(f"out/.partial-{name}").mkdir(parents=True)
        Path(f"out/.partial-{name}/scores.json").write_text("half")
    Path("out/.partial-out/lock").touch()
    with FileLock("out/.partial-live/lock"):
        assert nlikit_command(*SCORE)[0] == 0
    assert [str(path) for path in Path("out").glob(".partial-*")] == ["out/.partial-live"]
    assert json.loads(texts()["scores.json"])["sets"]["mine"]["n"] == 12


def test_a_run_that_fails_leaves_no_folder_and_no_lock():
    with pytest.raises(ZeroDivisionError), lock_output("deep/out", overwrite=False):
        raise ZeroDivisionError
    assert not Path("deep").exists()
    with lock_output("deep/out", overwrite=False), atomic_folder(Path("deep/out")) as folder:
        (folder / "a").touch()
    assert sorted(path.name for path in Path("deep/out").iterdir()) == [".nlikit-files", "a"]


@pytest.mark.parametrize(("command", "written"), [(AUDIT, 6), (SCORE, 4)])
def test_a_folder_whose_name_is_not_utf8(nlikit_command, command, written):
    odd = os.fsdecode(b"caf\xe9")
    status, _, messages = nlikit_command(*command[:-1], odd)
    assert status == 0 and r"caf\udce9/" in messages and len(list(Path(odd).iterdir())) == written


def test_score_never_replaces_the_predictions_that_it_reads(nlikit_command):
    assert nlikit_command(*SCORE)[0] == 0
    before = texts()
    status, _, messages = nlikit_command("score", "out/predictions.jsonl", *SCORE[2:], "--overwrite")
    assert (status, texts()) == (2, before) and "is an input, which is never replaced" in messages
