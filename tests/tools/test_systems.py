"""`compare` and `rank` on the folders of `check`."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
import scripted
from scipy import stats
from scripted import FALSE, GOOD, REFUSAL, VAGUE, rows, write

import nlikit

RELEASED = Path(__file__).parents[1] / "released/6fc0779"
OLD = rows(*[GOOD] * 30, *[VAGUE] * 10)
NEW = rows(*[GOOD] * 18, FALSE, *[VAGUE] * 19, GOOD, GOOD)


@pytest.fixture
def checked(monkeypatch, tmp_path):
    scripted.install(monkeypatch)
    monkeypatch.chdir(tmp_path)

    def folder(name, records, model="judge", without=(), **options):
        nlikit.check(model, write(Path(f"{name}.jsonl"), records, without), **options).save(name)
        return name

    return folder


def test_the_gate_fails_a_worse_system_and_lists_what_got_worse(checked, nlikit_command):
    old, new = checked("old", OLD), checked("new", NEW[::-1], model="elsewhere/judge")
    status, printed, _ = nlikit_command("compare", old, new, "--fail-below", 5)
    assert status == 1 and "The gate fails: the share of supported answers changed by −25.0" in printed
    assert printed.splitlines()[:3] == [
        "12 questions got worse, and 2 better.",
        "  q18: Question 18?",
        f"    now contradicted: {FALSE}",
    ]
    result = json.loads(nlikit_command("compare", old, new, "--fail-below", 5, "--json")[1])
    assert {one["id"] for one in result["worse"]} == {f"q{row}" for row in range(18, 30)}
    assert (result["gate"]["failed"], result["paired_by"]) == (["supported"], "id")
    # Student's interval on the paired differences, with one imaginary disagreement in each direction.
    variance = np.var([-100] * 12 + [100] * 2 + [0] * 26, ddof=1) / 40 + 2 * (100 / 40) ** 2
    assert result["supported"]["ci"] == pytest.approx(stats.t.interval(0.95, 39, -25, variance**0.5))
    assert "| q18: Question 18? | contradicted |" in nlikit_command("compare", old, new, "--markdown")[1]
    for sides, margin in [((old, new), 25), ((new, old), 0), ((old, old), 0)]:
        assert nlikit_command("compare", *sides, "--fail-below", margin)[0] == 0


def test_a_system_that_only_refuses_does_not_pass(checked):
    result = nlikit.compare(checked("old", OLD), checked("mute", rows(*[REFUSAL] * 40)), fail_below=5)
    assert result.failed and result["no claim"].difference == 100 and len(result.worse) == 30


@pytest.mark.parametrize(
    ("ids", "by"),
    [
        ([None] * 40, "question"),
        ([f"request-{row}" for row in range(40)], "question"),
        ([f"q{39 - row}" for row in range(40)], "question"),
        ([f"q{row}" for row in range(40)], "id"),
    ],
    ids=["none", "of requests", "of rows", "of questions"],
)
def test_questions_pair_the_answers_where_ids_do_not(checked, ids, by):
    new = [row | {"id": name} for row, name in zip(NEW, ids, strict=True)]
    result = nlikit.compare(checked("old", OLD), checked("new", new), fail_below=5)
    assert (result.paired_by, len(result.worse), result.better) == (by, 12, 2)


def test_an_id_pairs_whatever_its_type_and_a_reworded_question_is_named(checked):
    old = checked("old", rows(GOOD, GOOD, id=[1, 2]))
    result = nlikit.compare(
        old, checked("new", rows(FALSE, GOOD, id=["2", "1"], question=["Question 1?", "Well?"]))
    )
    assert [one["key"] for one in result.worse] == ["2"] and "different questions in '1'" in repr(result)


def test_a_repeated_question_does_not_hide_a_missing_id(checked):
    records = rows(GOOD, FALSE, question=["Sum this up."] * 2)
    with pytest.raises(nlikit.InputError, match="new lacks 1 question"):
        nlikit.compare(checked("old", records), checked("new", records[:1]), fail_below=5)


def test_a_question_that_was_answered_often_counts_once(checked):
    often = checked("often", rows(*[GOOD] * 9, FALSE, question=["A?"] * 9 + ["B?"]), without=["id"])
    once = checked("once", rows(GOOD, GOOD, question=["A?", "B?"]))
    assert nlikit.compare(once, often)["supported"].difference == -50
    assert nlikit.compare(once, [often, once])["supported"].difference == -25


@pytest.mark.parametrize(
    ("records", "options", "message"),
    [
        (OLD, {"model": "other"}, "different checkers: judge and other"),
        (OLD, {"threshold": 0.77}, "different thresholds"),
        (OLD[:-1], {}, "new lacks 1 question ('q39')"),
        (rows(*[GOOD] * 41), {}, "old lacks 1 question ('q40')"),
        (OLD, {"without": ["id", "question"]}, "needs an id, or else a question"),
        (rows(GOOD, id=["x"], question=["y"]), {}, "no id in common"),
    ],
)
def test_the_gate_compares_only_like_with_like(checked, nlikit_command, records, options, message):
    sides = checked("old", OLD), checked("new", records, **options)
    status, printed, messages = nlikit_command("compare", *sides, "--fail-below", 5)
    assert (status, printed) == (2, "") and message in messages


def test_without_the_gate_a_missing_question_or_another_reading_is_only_named(checked):
    old, new = checked("old", OLD), checked("new", NEW[:-2])
    stored = json.loads(Path("old/check.json").read_text())
    Path("old/check.json").write_text(json.dumps(stored | {"reading": {"version": 0}}))
    result = nlikit.compare(old, new)
    assert result["supported"].difference == pytest.approx(-100 * 12 / 38)
    assert "new lacks 2 questions" in repr(result) and "old comes from an earlier release" in repr(result)
    with pytest.raises(nlikit.InputError, match="read answers differently"):
        nlikit.compare(old, new, fail_below=50)


def test_other_folders_are_refused(checked, nlikit_command):
    old = checked("old", OLD)
    cut = Path(checked("cut", OLD), "check.json")
    cut.write_text("".join(cut.read_text().splitlines(keepends=True)[:20]))
    Path(checked("newer", OLD), "check.json").write_text('{"format": 2}')
    for other, message in [
        (RELEASED / "eval", "others from `nlikit eval`"),
        ("absent", "absent is not a whole folder from `nlikit check --out`"),
        ("cut", "it is cut short"),
        ("newer", "Upgrade nlikit"),
    ]:
        status, _, messages = nlikit_command("compare", old, other)
        assert status == 2 and message in messages


def test_rank_orders_systems_by_their_supported_answers(checked, nlikit_command):
    folders = [checked("mute", rows(*[REFUSAL] * 40)), checked("old", OLD), checked("new", NEW), "old"]
    ranking = json.loads(nlikit_command("rank", *folders, "--json")[1])["ranking"]
    assert [(one["folder"], one["score"], one["beats"]) for one in ranking] == [
        ("old", 75, ["new", "mute"]),
        ("old (4)", 75, ["new", "mute"]),
        ("new", 50, ["mute"]),
        ("mute", 0, []),
    ]
    assert "75.0 [59.8, 85.8]" in repr(nlikit.rank({"a": "old", "b": nlikit.check("judge", "new.jsonl")}))
    assert nlikit_command("rank", "old", checked("other", OLD, model="other"))[0] == 2


def test_a_folder_of_the_release_opens_compares_and_can_be_overwritten(checked, nlikit_command):
    for name in ("released", "no ids"):
        shutil.copytree(RELEASED / "check", name)
    assert nlikit_command("compare", RELEASED / "check", "released", "--fail-below", 0)[0] == 0
    stored = json.loads(Path("released/check.json").read_text())
    ids = [answer["id"] for answer in stored["answers"]]
    today = checked("today", rows(*[GOOD] * len(ids), id=ids), model="model", threshold=0.3)
    assert [place.name for place in nlikit.rank(["released", today]).places] == ["today", "released"]

    stored["answers"] = [answer | {"id": None} for answer in stored["answers"]]
    Path("no ids/check.json").write_text(json.dumps(stored))
    assert nlikit.compare("no ids", "no ids").paired_by == "row"

    assert nlikit_command("check", "--file", "today.jsonl", "--out", "released", "--overwrite")[0] == 0
    assert json.loads(Path("released/check.json").read_text())["summary"]["answers"] == len(ids)


def test_the_readme_goes_from_chat_logs_to_a_gate(tmp_path, monkeypatch, nlikit_command):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    (block,) = [text for text in re.findall(r"```console\n(.*?)```", readme, re.S) if "old.jsonl" in text]
    monkeypatch.chdir(tmp_path)
    contexts = ["The museum opened in 1931.", "The museum is in Oslo."]
    questions = ["When did the museum open?", "Where is the museum?"]
    for name, answers in [("old", contexts), ("new", [contexts[0], "The museum is in Madrid."])]:
        write(Path(f"{name}.jsonl"), rows(*answers, question=questions, contexts=[contexts] * 2), ["id"])
    runs = [nlikit_command(*shlex.split(line, comments=True)[2:]) for line in block.splitlines()]
    assert [status for status, _, _ in runs] == [0, 0, 1] and Path("new/check.html").is_file()
    assert runs[2][1].startswith("1 question got worse, and 0 better.\n  Where is the museum?")
