"""Stress tests on the user's pairs, and choosing and gating on them."""

import json
import random
import re
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

import nlikit
from nlikit.data.labels import CLASSES
from nlikit.data.stress import TESTS
from nlikit.report.card import shortcuts

E, N, C = CLASSES


def world(count=300):
    """The numbers decide the label. "surely" goes with entailment, and shared words with nothing."""
    draw, rows = random.Random(0), []
    for row in range(count):
        label, colour = CLASSES[row % 3], draw.choice(["red", "green", "blue"])
        box, held = 1000 + row, draw.randrange(10, 90)
        said = {E: f"{box} holds {held}", N: f"{box + 5000} holds {held}", C: f"{box} holds {held + 1}"}[
            label
        ]
        cue = "surely" if draw.random() < (0.8 if label == E else 0.1) else "now"
        shared = (
            f"{colour} marbles in the shed" if draw.random() < 0.5 else "small round things somewhere else"
        )
        rows.append(
            (f"Box {box} holds {held} {colour} marbles in the shed.", f"Box {said} {shared}, {cue}.", label)
        )
    return pd.DataFrame(rows, columns=tiny.PAIRS.columns)


def truth(premise, hypothesis):
    first, second = (re.findall(r"\d+", text) for text in (premise, hypothesis))
    return N if first[0] != second[0] else E if first == second else C


def model(shortcut=lambda premise, hypothesis: None):
    return lambda pairs: [shortcut(*pair) or truth(*pair) for pair in pairs]


PLANTED = {
    "negation": lambda p, h: "is not" in h and C,
    "length": lambda p, h: p.count("true") > 5 and N,
    "case": lambda p, h: p.islower() and N,
    "punctuation": lambda p, h: not h.endswith(".") and N,
    "hypothesis_hard": lambda p, h: E if "surely" in h else truth(p, h).replace(E, N),
    "overlap_hard": lambda p, h: E if "marbles" in h else truth(p, h).replace(E, N),
}


def flagged(result):
    return {found.habit for found in shortcuts(result.card) if found.answer == "yes"}


def test_a_model_without_a_shortcut_is_not_flagged():
    result = nlikit.evaluate(model(), file=world(), stress=True)
    assert list(result.card.sets) == ["pairs", *(f"pairs:{name}" for name in TESTS)]
    assert {found.answer for found in shortcuts(result.card)} == {"no"}
    assert {result[name].score for name in result.card.sets} == {100}


@pytest.mark.parametrize("test", PLANTED)
def test_a_planted_shortcut_is_the_worst_that_is_flagged(test):
    result = nlikit.evaluate(model(PLANTED[test]), file=world(), stress=True)
    assert shortcuts(result.card)[0].habit == TESTS[test].shortcut in flagged(result)
    assert TESTS[test].subset or len(flagged(result)) == 1


def test_the_json_the_folder_and_the_card(tmp_path):
    result = nlikit.evaluate(model(PLANTED["negation"]), file=world(), stress=True)
    sets = result.to_json()["sets"]
    found = sets["pairs:negation"]
    assert (found["derived_from"], found["flip_rate"]) == ("pairs", pytest.approx(200 / 3))
    assert found["change"]["difference"] == pytest.approx(-200 / 3)
    assert found["change"]["ci"] == pytest.approx([-72.1, -61.2], abs=0.1)
    assert sets["pairs:overlap_hard"]["flip_rate"] is None and "derived_from" not in sets["pairs"]
    result.save(tmp_path / "out")
    assert nlikit.Evaluation.load(tmp_path / "out").to_json() == result.to_json()
    assert nlikit.score(tmp_path / "out", file=world()).to_json()["sets"] == sets
    page = (tmp_path / "out/report.html").read_text()
    assert "and false is not true" in page and "nlikit compare THIS_FOLDER other" in page


def test_without_labels_there_are_flip_rates_alone(tmp_path):
    result = nlikit.evaluate(model(PLANTED["negation"]), file=world().drop(columns="label"), stress=True)
    found = result.to_json()
    negation = found["sets"]["pairs:negation"]
    assert (negation["score"], negation["change"], negation["flip_rate"]) == (
        None,
        None,
        pytest.approx(200 / 3),
    )
    assert found["sets"]["pairs:swap"]["flip_rate"] == 0
    assert found["why_left_out"] == dict.fromkeys(
        ["pairs:hypothesis_hard", "pairs:overlap_hard"], "it needs labels"
    )
    assert flagged(result) == {TESTS["negation"].shortcut}
    result.save(tmp_path / "out")
    assert nlikit.Evaluation.load(tmp_path / "out").to_json() == found


@pytest.mark.parametrize(
    ("pairs", "test", "reason"),
    [
        (world(12), "negation", "too small"),
        (
            world().replace({N: "non-entailment", C: "non-entailment"}),
            "swap",
            "which pairs are contradictions",
        ),
        (
            world().assign(premise="Die Kiste 1 ist nicht leer, und das ist gut für 2."),
            "length",
            "another language",
        ),
    ],
)
def test_a_test_that_does_not_suit_is_left_out_with_its_reason(pairs, test, reason):
    assert (
        reason in nlikit.evaluate(model(), file=pairs, stress=True).to_json()["why_left_out"][f"pairs:{test}"]
    )


def test_a_model_that_runs_elsewhere_gets_the_same_result(tmp_path, nlikit_command):
    world().to_csv(tmp_path / "pairs.csv", index=False)
    assert nlikit_command("data", "stress", tmp_path / "pairs.csv", "--out", tmp_path / "all.csv")[0] == 0
    written, guess = pd.read_csv(tmp_path / "all.csv"), model(PLANTED["case"])
    answers = guess(written[["premise", "hypothesis"]].to_numpy())
    expected = nlikit.evaluate(guess, file=world(), stress=True).to_json()["sets"]
    assert nlikit.score(answers, file=tmp_path / "all.csv").to_json()["sets"] == expected
    assert nlikit.score(answers, file=world(), stress=True).to_json()["sets"] == expected


def test_every_file_is_scored(tmp_path, nlikit_command):
    for name, rows in [("a/dev", 6), ("b/dev", 9), ("b/test", 3)]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        world(rows).to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "answers").write_text("entailment\n" * 18)
    files = [part for path in sorted(tmp_path.glob("*/*.csv")) for part in ("--file", path)]
    sets = json.loads(nlikit_command("score", tmp_path / "answers", *files, "--json")[1])["sets"]
    assert {name: found["n"] for name, found in sets.items()} == {"a/dev": 6, "b/dev": 9, "test": 3}


def errs(rows, premise, hypothesis):
    """Wrong on the first `rows`."""
    return int(premise.split()[1]) < 1000 + rows and CLASSES[CLASSES.index(truth(premise, hypothesis)) - 1]


@pytest.fixture
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, wrong, limit in [("good", 0, 240), ("twin", 1, None), ("bad", 150, None)]:
        nlikit.evaluate(model(partial(errs, wrong)), file=world(), limit=limit).save(name)


def test_the_gate_takes_the_rows_that_two_samples_share(folders, nlikit_command):
    status, printed, _ = nlikit_command("compare", "good", "bad", "--fail-below", "5")
    assert status == 1 and "The gate fails: worse by more than 5 points on pairs (−" in printed
    assert "240 of pairs" in printed and "chance" not in printed
    assert nlikit_command("compare", "good", "bad")[0] == 0
    assert nlikit_command("compare", "bad", "good", "--fail-below", "0")[0] == 0
    status, printed, _ = nlikit_command("compare", "good", "twin", "--fail-below", "1", "--json")
    assert (status, json.loads(printed)["gate"]["undecided"]) == (0, ["pairs"])
    assert nlikit_command("compare", "good", "bad", "--fail-below", "nan")[0] == 2


def test_claims_without_evidence_are_not_one_premise():
    pairs = world()
    pairs.loc[pairs.label == N, "premise"] = ""
    old, new = (nlikit.score(said.tolist(), file=pairs) for said in (pairs.label, pairs.label.replace(N, E)))
    assert nlikit.compare(old, new, fail_below=25).failed == ["pairs"]


def test_rank_marks_only_the_real_differences(folders, nlikit_command):
    ranking = json.loads(nlikit_command("rank", "bad", "good", "twin", "--json")[1])["ranking"]
    assert [(found["folder"], found["beats"]) for found in ranking] == [
        ("good", ["bad"]),
        ("twin", ["bad"]),
        ("bad", []),
    ]
    assert ranking[0]["score"] == 100 and ranking[0]["ci"] == pytest.approx([98.4, 100], abs=0.1)
    assert (
        nlikit_command("rank", "bad", "good", "--markdown")[1]
        .splitlines()[2]
        .startswith("| good | 1 | 100.0")
    )
    assert nlikit_command("rank", "good")[0] == 2


def test_two_way_scoring_and_why_it_differs():
    pairs = world().replace({C: N})
    plain, merged = (nlikit.evaluate(model(), file=pairs, two_way=asked) for asked in (False, True))
    assert (plain["pairs"].score, merged["pairs"].score) == pytest.approx((200 / 3, 100))
    assert "--two-way" in " ".join(plain.card.notes())


def test_auroc_balanced_accuracy_and_a_threshold_that_is_tried_on_other_rows():
    pairs, draw = world(3000), np.random.RandomState(0)
    entailed = (pairs.label == E).to_numpy()
    chances = (1 / (1 + np.exp(1 - 2 * entailed - draw.randn(3000)))).round(2)
    result = nlikit.score(chances, file=pairs, precision=90)
    found, said = result.to_json()["sets"]["pairs"], result.predictions().prediction == E
    assert found["auroc"] == pytest.approx(100 * roc_auc_score(entailed, chances))
    assert found["balanced_accuracy"] == pytest.approx(100 * balanced_accuracy_score(entailed, said))
    assert np.diff(found["auroc_ci"]) == pytest.approx(2.0, abs=0.3)

    chosen, choosing = found["at_precision"], result.card.sets["pairs"].test_set.premises % 2 == 0
    accepted = chances >= chosen["threshold"]
    assert (
        entailed[accepted & choosing].mean()
        >= 0.9
        > entailed[(chances >= chosen["threshold"] - 0.011) & choosing].mean()
    )
    assert chosen["precision"] == pytest.approx(100 * entailed[accepted & ~choosing].mean())
    assert chosen["recall"] == pytest.approx(100 * accepted[entailed & ~choosing].mean())
    with pytest.raises(nlikit.InputError, match="needs the probability"):
        nlikit.evaluate(model(), file=pairs, precision=90)


def test_the_readmes_loop_runs(tmp_path, monkeypatch, nlikit_command, tiny_hardening):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    (block,) = [text for text in re.findall(r"```console\n(.*?)```", readme, re.S) if "nlikit harden" in text]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("NLIKIT_DATA", str(tiny_hardening))
    tiny.cued_pairs(60).to_csv("test.csv", index=False)
    tiny.cued_pairs(90, seed=1).to_csv("train.csv", index=False)
    cold, folder = tiny.save(tiny.classifier(initializer_range=0.1), tmp_path / "cold"), "model"
    nlikit.train(cold, "train.csv", folder, epochs=12, batch=16, rate=5e-3)
    commands = [shlex.split(line.replace("MODEL", folder), comments=True)[2:] for line in block.splitlines()]
    *steps, (status, printed, _) = [nlikit_command(*command) for command in commands]
    assert [step[0] for step in steps] == [0, 0, 0], steps
    assert status == 0 and "test:negation" in printed and "The gate passes" in printed
    constant = nlikit.evaluate(lambda pairs: [E] * len(pairs), file="test.csv", stress=True)
    constant.save("after", overwrite=True)
    assert nlikit_command(*commands[-1])[0] == 1
