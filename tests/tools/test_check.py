"""What `check` makes of its verdicts: the summary, labels, the files that it writes, and a threshold."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scripted
import tiny
from scripted import FALSE, GOOD, REFUSAL, VAGUE, rows, write

import nlikit
from nlikit.data.files import write_table
from nlikit.models.classifier import Classifier


@pytest.fixture
def check(monkeypatch, tmp_path, nlikit_command):
    scripted.install(monkeypatch)

    def run(records, *options):
        status, printed, messages = nlikit_command(
            "check", "--file", write(tmp_path / "log.jsonl", records), *options
        )
        return status, json.loads(printed) if "--json" in options and not status else printed, messages

    return run


def test_the_summary_gives_each_verdicts_share_overall_and_by_a_column(check):
    answers = [GOOD] * 150 + [VAGUE] * 30 + [FALSE] * 15 + [REFUSAL] * 5
    records = rows(*answers, meta=[{"team": "a"}] * 140 + [{"team": "b"}] * 59 + [{}])
    result = check(records, "--by", "meta.team", "--json")[1]
    summary = result["summary"]
    assert (result["model"], summary["answers"], summary["flagged"]["n"]) == ("default", 200, 45)
    assert [one["n"] for one in summary["verdicts"].values()] == [150, 30, 15, 5]
    assert summary["verdicts"]["supported"]["ci"] == pytest.approx([68.6, 80.5], abs=0.05)
    assert {name: one["flagged"]["n"] for name, one in summary["groups"].items()} == {"": 0, "a": 0, "b": 45}
    assert [one["id"] for one in result["answers"]] == [one["id"] for one in records]

    printed = check(records, "--by", "meta.team")[1]
    titles = [line for line in printed.splitlines() if line.startswith("Answer")]
    assert titles == [f"Answer q{row}: contradicted" for row in range(180, 185)]
    assert "Flagged: 45 of 200 answers, 22.5% [17.3, 28.8]." in printed and "100.0 [97.3, 100.0]" in printed


def test_a_column_that_is_not_there_is_named(check):
    status, _, messages = check(rows(GOOD, team=["a"]), "--by", "tem")
    assert status == 2 and "Did you mean 'team'?" in messages
    assert check(rows(GOOD, team=["a"]), "--by", "team.name")[0] == 2


def test_the_text_shows_claims_code_and_wrong_citations(check):
    printed = check(rows("It opens at nine [2]. It sells maps [2] [7].\n`print(1)`\x1b"))[1]
    assert printed.split("\n\n")[0].splitlines() == [
        "Answer q0: supported",
        "  question           Question 0?",
        "  supported    0.90  It opens at nine [2].",
        "                     read as: It opens at nine.",
        "                     passage 1: It opens at nine.",
        "                     wrong citation: [2] names passage 2, which does not support the sentence",
        "  supported    0.90  It sells maps [2] [7].",
        "                     read as: It sells maps.",
        "                     passage 2: It sells maps.",
        "                     wrong citation: [7] names no passage",
        "  no claim           `print(1)`\\x1b  (code, not checked)",
    ]
    assert "Answers with a wrong citation: 1 of 1" in printed


def test_the_json_and_the_frame_keep_the_other_columns(check, tmp_path):
    others = {"day": pd.to_datetime(["2025-03-01", None]), "cost": [0.5, np.nan], "verdict": ["mine", "too"]}
    table = pd.DataFrame(rows(GOOD, FALSE, tags=[["a"], []], user=[2**53 + 1, 2])).assign(**others)
    result = nlikit.check(file=table)
    first, second = (one["columns"] for one in result.to_json()["answers"])
    assert first == {"tags": ["a"], "user": 2**53 + 1, "day": "2025-03-01", "cost": 0.5, "verdict": "mine"}
    assert (second["day"], second["cost"]) == (None, None)
    frame = result.to_frame()
    assert frame.verdict.tolist() == ["supported", "contradicted"] and frame.flagged.tolist() == [False, True]
    assert frame.rename(columns={"verdict": "ours", "file_verdict": "verdict"})[list(others)].equals(
        table[list(others)]
    )
    result.save(tmp_path / "out")
    assert json.loads((tmp_path / "out/check.json").read_text()) == {"format": 1, **result.to_json()}


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet"])
def test_some_labels_measure_the_flags_and_estimate_the_faults(check, tmp_path, suffix):
    answers = [VAGUE, VAGUE, GOOD, GOOD, GOOD, REFUSAL] + [GOOD] * 3 + [FALSE]
    labels = ["unsupported", "Supported", "contradicted", "supported", "supported", "supported"] + [None] * 4
    write_table(pd.DataFrame(rows(*answers, label=labels)), file := tmp_path / f"some.{suffix}")
    result = nlikit.check(file=file)
    labelled = result.summary.labelled
    assert (labelled.answers, labelled.flags_right.share, labelled.faults_caught.share) == (6, 50, 50)
    assert labelled.estimate.share == pytest.approx(0.3 * 50 + 0.7 * 25)
    assert "random sample" in repr(result)


def test_labels_are_found_beside_nested_answers(check):
    result = check([{"example": row} for row in rows(GOOD, label=["unsupported"])], "--json")[1]
    assert result["summary"]["labelled"]["faults_caught"]["share"] == 0


def test_a_label_column_that_means_something_else_stops_nothing(check):
    records = rows(GOOD, FALSE, label=[1, 0], grade=["fine", "bad"])
    status, result, messages = check(records, "--json")
    assert (status, result["summary"]["labelled"]) == (0, None) and "line 1 has the label '1'" in messages
    result = check(records, "--json", "--file-labels", "1=supported,0=unsupported")[1]
    assert [one["label"] for one in result["answers"]] == ["supported", "unsupported"]
    status, _, messages = check(records, "--columns", "label=grade")
    assert status == 2 and "has the label 'fine'" in messages


def test_the_folder_is_written_though_the_reader_of_the_output_has_left(tmp_path):
    file = write(tmp_path / "log.jsonl", rows(*[GOOD] * 200))
    program = "import pytest, scripted, nlikit.cli; scripted.install(pytest.MonkeyPatch()); nlikit.cli.main()"
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", program, "check", "--file", file, "--json", "--out", tmp_path / "out"]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=Path(__file__).parents[1])
    os.close(writer)
    assert run.returncode == 0 and b"Error" not in run.stderr
    assert len(json.loads((tmp_path / "out/check.json").read_text())["answers"]) == 200


@pytest.fixture
def model(tmp_path):
    return tiny.save(tiny.classifier(), tmp_path / "model")


def test_an_interrupted_run_resumes(model, monkeypatch):
    table = tiny.cued_pairs(30).drop(columns="label")
    monkeypatch.setattr("nlikit.tools.check._ANSWERS_AT_A_TIME", 10)
    computed, compute = [], Classifier._computed

    def counting(self, pairs, missing):
        computed.append(len(missing))
        if len(computed) == 4:  # After the probe of the labels' order, and two parts.
            raise KeyboardInterrupt
        return compute(self, pairs, missing)

    monkeypatch.setattr(Classifier, "_computed", counting)
    with pytest.raises(KeyboardInterrupt):
        nlikit.check(model, table)
    assert len(nlikit.check(model, table).answers) == 30
    assert all(computed[:4]) and computed[4:] == [0, 0, 0, computed[3]]


def test_the_command_from_recall_flags_what_eval_says(model, tmp_path, nlikit_command):
    pairs = tiny.cued_pairs(80)
    pairs = pairs.assign(hypothesis=pairs.hypothesis + " . the cat sings .")
    pairs["label"] = np.where(pairs.label == "entailment", "good", "bad")
    write_table(pairs, file := tmp_path / "my labels.csv")
    options = ["--file", file, "--file-labels", "good=supported,bad=unsupported", "--recall", 80]
    status, printed, _ = nlikit_command("eval", model, *options, "--out", tmp_path / "out")
    evaluation = nlikit.Evaluation.load(tmp_path / "out")
    (chosen,) = evaluation.recall_thresholds.values()
    assert status == 0 and printed.splitlines()[-1] == chosen["command"]
    assert str(tmp_path) not in (tmp_path / "out/report.html").read_text("utf-8")

    answers = json.loads(nlikit_command(*shlex.split(chosen["command"])[1:], "--json")[1])["answers"]
    flagged = np.array([one["verdict"] != "supported" for one in answers])
    faulty = np.array([one["label"] == "unsupported" for one in answers])
    (scored,) = evaluation.card.sets.values()
    choosing = scored.test_set.premises % 2 == 0
    assert flagged[faulty & choosing].sum() == np.ceil(0.8 * chosen["faults_chosen_on"])
    assert 100 * flagged[faulty & ~choosing].mean() == pytest.approx(chosen["recall"])
    assert 100 * faulty[flagged & ~choosing].mean() == pytest.approx(chosen["precision"])


def test_recall_says_why_it_has_no_threshold():
    def sure(pairs):
        return [{"entailment": 1.0, "non-entailment": 0.0}] * len(pairs)

    pairs = tiny.cued_pairs(30)
    assert "no threshold catches 80%" in repr(nlikit.evaluate(sure, file=pairs, recall=80))
    with pytest.raises(nlikit.InputError, match="--recall is a percentage"):
        nlikit.evaluate(sure, file=pairs, recall=0.8)
    with pytest.raises(nlikit.InputError, match="--recall needs a set with labels"):
        nlikit.evaluate(sure, file=pairs[pairs.label == "entailment"], recall=80)


def test_a_copy_of_the_weights_is_the_same_checker_and_other_weights_are_not(model, tmp_path):
    table = pd.DataFrame(rows("the cat runs .", "a dog sings ."))
    result = nlikit.check(model, table)
    copy = nlikit.check(tiny.save(tiny.classifier(), tmp_path / "copy"), table, fast=True)
    assert "--fast" in " ".join(nlikit.compare(result, copy, fail_below=100).notes)
    retrained = nlikit.check(tiny.save(tiny.classifier(seed=1), tmp_path / "model"), table)
    with pytest.raises(nlikit.InputError, match="their weights, labels or prompts differ"):
        nlikit.compare(result, retrained)
