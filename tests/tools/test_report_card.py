"""What a reader is told first, and what the test sets are called."""

import html
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import tiny

import nlikit
from nlikit.chapters.benchmark import checkpoint_scores
from nlikit.data.evalset import STRESS, parse_set_names
from nlikit.data.stress import TESTS
from nlikit.report.card import report_card
from nlikit.report.checkpoints import public_checkpoints
from nlikit.report.next_steps import Command
from nlikit.report.shortcuts import HOW_TESTED
from nlikit.report.summary import summary_table
from nlikit.scoring.predictions import from_labels
from nlikit.scoring.scores import Scorecard, Scored
from nlikit.study import Study

BEST = public_checkpoints().index[0]


def test_a_set_goes_by_either_name():
    assert parse_set_names("hans,IS-SD, SNLI_hard,breaking nli") == ["IS-SD", "PI-CD", "LI-LI"]
    assert parse_set_names("Stress tests") == list(STRESS)


def test_a_table_gives_both_names_but_not_to_a_users_set():
    gold = ["entailment"] * 4
    table = summary_table(tiny.card(gold, gold, name="IS-SD"))
    assert all("HANS (IS-SD)" in text for text in (repr(table), table.markdown(), table._repr_html_()))
    (scored,) = tiny.card(gold, gold, name="IS-SD").sets.values()
    own = Scored(replace(scored.test_set, origin="file"), scored.predictions)
    assert "HANS" not in repr(summary_table(Scorecard([own])))


def page_of(wrong, model="model", folder="results"):
    """Each set is a sample of 200 rows, of which the model gets some `wrong`."""

    def scored(name, missed):
        said = ["neutral"] * missed + ["entailment"] * (200 - missed)
        part = tiny.card(["entailment"] * 200, said, name=name).sets[name]
        return replace(part, test_set=replace(part.test_set, total=5000))

    card = Scorecard(scored(*one) for one in ({"MNLI": 0} | wrong).items())
    return report_card(model, card, command=Command(model, trainable=True), folder=folder)


def text_of(page, start, end):
    part = page[page.index(start) + len(start) :]
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", part[: part.index(end)])).split())


def commands_in(page):
    return html.unescape("\n".join(re.findall("<pre>(.*?)</pre>", page, re.S))).splitlines()


@pytest.mark.parametrize(
    ("wrong", "first"),
    [
        (
            {"ST-WO": 40, "ST-NE": 80, "ST-SE": 15},
            "The worst weakness: this model is misled by a true clause with a negation. The test adds “and "
            "false is not true” to the hypothesis, which should change no answer. The model gets 60.0% of "
            "those pairs right, against 100.0% without that trap.",
        ),
        ({"ST-SE": 10}, "No shortcut was found. But 1 of the 1 tests cannot tell."),
    ],
)
def test_the_card_opens_with_the_worst_weakness_in_plain_words(wrong, first):
    assert text_of(page_of(wrong), "</h1>", "<h2>").startswith(first)


def test_every_stress_test_can_be_explained():
    assert {test.shortcut for test in TESTS.values()} <= HOW_TESTED.keys()


def test_another_checkpoint_comes_before_hardening_and_both_keep_the_sets_and_the_limit():
    page = page_of({"ST-NE": 80, "ST-SE": 60})
    rows = "--sets MNLI,negation,spelling --limit 200"
    assert commands_in(page) == [
        f"nlikit eval {BEST} {rows} --out other",
        "nlikit compare results other",
        "nlikit harden model --out hardened",
        f"nlikit eval hardened {rows} --out after",
        "nlikit compare results after --fail-below 2",
    ]
    assert "what was found: it is misled by a true clause with a negation. Expect" in page


def test_hardening_is_not_offered_for_a_shortcut_that_it_does_not_train_against():
    assert "nlikit harden" not in page_of({"ST-SE": 80})


def test_the_best_checkpoint_is_not_advised_to_itself_and_no_command_replaces_the_report():
    assert commands_in(page_of({"ST-SE": 0}, BEST)) == ["nlikit compare results NEW --fail-below 2"]
    assert commands_in(page_of({"ST-SE": 0}, folder="other"))[-1] == "nlikit compare other other2"


def test_the_model_stands_beside_the_checkpoints_and_their_cost():
    table = text_of(page_of({"ST-SE": 0}), "Beside public checkpoints", "</table>")
    best = public_checkpoints().iloc[0]
    assert "this model 100.0 [98.1, 100.0] – – –" in table
    assert f"{BEST} trained on {best.seen} {best.MNLI} {best.independent} 738 MB 4.0×" in table


def test_the_checkpoints_scores_are_those_of_the_recording():
    recorded = checkpoint_scores(Study("cpu", mode="replay"))
    assert public_checkpoints()[recorded.columns].to_dict() == recorded.to_dict(), (
        "Run benchmarks/checkpoints.py."
    )


def test_the_weakest_categories_need_no_paper():
    gold = ["entailment", "non-entailment"] * 20
    categories = {
        "heuristic": ["subsequence", "constituent"] * 20,
        "subcase": ["se_adjective", "sn_NP/S"] * 20,
    }
    hans = Scored(tiny.labelled_set(gold, "IS-SD", **categories), [from_labels(["entailment"] * 40)])
    table = text_of(report_card("model", Scorecard([hans])), "Weakest categories", "</table>")
    assert "HANS the hypothesis is a clause of the premise, and the hypothesis does not follow 0.0" in table
    mnli = Scored(tiny.labelled_set(gold, "MNLI", genre=["oup", "letters"] * 20), hans.predictions)
    assert "the premise is from non-fiction books" in report_card("model", Scorecard([mnli]))
    assert not re.search("IS-SD|=|[a-z]_[a-zA-Z]|NP/S", table[table.index("test set") :])


@pytest.fixture
def follow(tmp_path, monkeypatch, nlikit_command, tiny_hardening):
    """Runs a command, and then those of its card. The advised checkpoint, corpora and recipe are tiny."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    tiny.save(tiny.classifier(seed=1), BEST)

    def run(first):
        assert nlikit_command(*shlex.split(first)[1:])[0] == 0
        lines = commands_in(Path("results/report.html").read_text("utf-8"))
        outcomes = [
            nlikit_command(*shlex.split(line.replace("OTHER_PAIRS", "train.csv"))[1:]) for line in lines
        ]
        for line, (status, printed, messages) in zip(lines, outcomes, strict=True):
            assert status == 0 or "The gate fails" in printed + messages, (line, messages)
        return lines

    return run


def test_the_commands_of_a_card_on_the_benchmark_run_as_printed(follow):
    tiny.save(tiny.classifier(), "mine")
    lines = follow("nlikit eval mine --sets negation,MNLI --limit 30 --data corpora --out results")
    assert f"nlikit eval {BEST} --sets negation,MNLI --limit 30 --data corpora --out other" in lines
    old, new = (nlikit.Evaluation.load(folder).card.sets for folder in ("results", "other"))
    assert all(old[name].test_set.same_rows(new[name].test_set) for name in ("ST-NE", "MNLI"))


def test_the_commands_of_a_card_on_a_file_run_as_printed(follow, monkeypatch):
    def cued_by_not(count, seed):
        pairs = tiny.cued_pairs(count, seed)
        return pairs.assign(hypothesis=pairs.hypothesis.str.replace("never", "not"))

    monkeypatch.setenv("NLIKIT_DATA", str(Path("corpora").absolute()))
    cued_by_not(90, seed=0).to_csv("my test.csv", index=False)
    cued_by_not(90, seed=1).to_csv("train.csv", index=False)
    # The model learns that "not" means a contradiction, wherever it stands.
    misleading = tiny.cued_pairs(45, seed=2).assign(label="contradiction")
    misleading["hypothesis"] += " and false is not true"
    cold = tiny.save(tiny.classifier(initializer_range=0.1), "cold")
    nlikit.train(
        cold, pd.concat([cued_by_not(90, seed=1), misleading]), "mine", epochs=12, batch=16, rate=5e-3
    )

    lines = follow("nlikit eval mine --file 'my test.csv' --stress --limit 60 --out results")
    assert lines[-3:] == [
        "nlikit harden mine --train OTHER_PAIRS --out hardened",
        "nlikit eval hardened --file 'my test.csv' --stress --limit 60 --out after",
        "nlikit compare results after --fail-below 2",
    ]


def test_the_card_holds_no_absolute_path(tmp_path):
    tiny.cued_pairs(30).to_csv(tmp_path / "mine.csv", index=False)
    result = nlikit.evaluate(
        lambda pairs: ["neutral"] * len(pairs), file=tmp_path / "mine.csv", data=tmp_path
    )
    result.save(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert commands_in(page)[0] == "nlikit eval MODEL --file FILE --stress --data DATA --out stressed"
    assert str(tmp_path) not in page and "THIS_FOLDER is the folder" in page
