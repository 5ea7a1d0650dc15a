import numpy as np
import pandas as pd
import pytest
import tiny

import nlikit
from nlikit import report
from nlikit.data.evalset import STRESS
from nlikit.scoring.comparison import Difference
from nlikit.scoring.metrics import has_learnt
from nlikit.scoring.scores import Scorecard
from nlikit.scoring.statistics import seeds_needed

GOLD = ["entailment"] * 100


@pytest.mark.parametrize(
    ("ci", "paper", "shown"),
    [
        ((1, 6), 5, "holds"),
        ((1, 3), 5, "holds but less than in the paper"),
        ((-3, -1), 5, "reversed"),
        ((-1, 3), 5, "smaller than the paper's"),
        ((-1, 6), 5, "undecided these runs could miss an effect below 4.5"),
        ((-1, 3), None, "undecided these runs could miss an effect below 4.5"),
        ((1, 3), -0.1, "no verdict the paper's own table does not show it"),
        ((1, 3), 0.03, "no verdict the paper's own table does not show it"),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_verdict_is_read_from_the_interval(ci, paper, shown, sign):
    found = Difference(sum(ci) / 2, ci, 0.01, 0.01, False, detectable=4.5).times(sign)
    claim = report.Replication("It helps", found, sign, paper=paper and sign * paper)
    assert str(report.verdicts([claim], tiny.card(GOLD, GOLD)).cells.verdict.item()) == shown


def test_a_verdict_says_when_holms_correction_would_take_it_away():
    claims = [
        report.Replication(f"{p}", Difference(2, (0.1, 3.9), p, p, False)) for p in (0.001, 0.04, 0.045)
    ]
    shown = report.verdicts(claims, tiny.card(GOLD, GOLD)).cells.verdict.map(str).tolist()
    assert shown == ["holds", *["holds not after Holm's correction"] * 2]


def test_the_papers_effect_is_the_same_mean_of_its_own_table():
    cards = {name: tiny.card(GOLD, GOLD, name="RTE") for name in ("control", "a", "b")}
    paper = pd.DataFrame({"RTE": {"control": 70, "a": 71, "b": 75, "other": 0}})
    assert report.claim("It helps", cards, ["a", "b"], ["RTE"], paper=paper).paper == 3


def scores(*counts, name="RTE"):
    """A seed for each count of right answers among 200 rows of two labels."""
    gold = ["entailment", "non-entailment"] * 100
    other = dict(zip(gold[:2], gold[1::-1], strict=True))
    return tiny.card(gold, *(gold[:n] + [other[label] for label in gold[n:]] for n in counts), name=name)


def test_a_collapsed_run_is_caught_and_gets_no_verdict(study, small_run, tmp_path, caplog):
    sound = study.baseline("DAM")
    collapsed = small_run.replace(training=small_run.training.replace(rate=1e-9))
    sets = study.sets("MNLI")
    cards = {
        "control": study.score(sound, sets),
        "slow": study.score([sound.replace(seed=1), collapsed], sets),
    }
    assert [run.learnt for run in cards["slow"].runs] == [True, False]
    claim = report.claim("It hurts", cards, ["slow"], ["MNLI"], expected=-1)
    assert (claim.verdict, claim.obstacle) == ("no verdict", "1 of its 3 runs did not learn")
    assert "cannot be judged" in report.finding("It", cards, ["slow"], ["MNLI"])

    model, dev = tiny.save(tiny.classifier(), tmp_path / "model"), tiny.cued_pairs(60, seed=1)
    checks = nlikit.train(model, tiny.cued_pairs(30), tmp_path / "out", dev=dev, rate=1e-9, epochs=1)
    assert not checks.learnt.any() and "do not show that this model has learnt" in caplog.text
    assert "do not show that this model has learnt" in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize(
    ("right", "learnt"), [((90, 90, 90), True), ((100, 100, 0), False), ((38, 38, 38), False)]
)
def test_a_model_has_learnt_if_it_beats_a_constant_and_uses_every_label(right, learnt):
    gold = pd.Series(np.repeat(["entailment", "neutral", "contradiction"], 100))
    assert has_learnt(np.concatenate([np.arange(100) < count for count in right]), gold) == learnt


@pytest.mark.parametrize("right", [60, 104, 150])
def test_a_control_at_chance_gives_no_verdict_and_no_finding(right):
    cards = {"control": scores(102), "new": scores(right)}
    paper = pd.DataFrame({"RTE": {"control": 64, "new": 70}})
    table = report.verdicts([report.claim("It helps", cards, ["new"], ["RTE"], paper=paper)], scores(1))
    assert str(table.cells.verdict.item()) == "no verdict the control is no better than chance on RTE"
    finding = report.finding("It", cards, ["new"], ["RTE"], paper=paper)
    assert finding == "It cannot be judged, since the control is no better than chance on RTE."


def test_a_set_that_defeats_the_papers_control_too_still_gives_a_verdict():
    cards = {"control": scores(102), "new": scores(150)}
    paper = pd.DataFrame({"RTE": {"control": 50, "new": 56}})
    assert report.claim("It helps", cards, ["new"], ["RTE"], paper=paper).verdict == "holds"
    assert "raises the score on RTE by 24.0" in report.finding("It", cards, ["new"], ["RTE"], paper=paper)


@pytest.mark.parametrize(("right", "verdict"), [(102, "no verdict"), (140, "holds")])
def test_a_control_at_chance_on_an_average_is_caught_too(right, verdict):
    def card(count):
        return Scorecard(scores(count, name=name).sets[name] for name in STRESS)

    paper = pd.DataFrame({"ST": {"control": 64, "new": 70}})
    cards = {"control": card(right), "new": card(180)}
    assert report.claim("It helps", cards, ["new"], ["ST"], paper=paper).verdict == verdict


def test_a_headline_says_when_its_methods_were_not_run():
    nothing = report.finding("It", {"control": scores(102)}, ["new"], ["RTE"])
    headline = report.headline("**Title.**", nothing)
    assert "were not run" in headline.markdown and "chance" not in headline.markdown
    assert not headline.is_headline


def test_each_setting_has_its_own_verdict():
    first, second = (
        report.claim("It helps", {"control": scores(150), "new": scores(count)}, ["new"], ["RTE"])
        for count in (120, 180)
    )
    table = report.verdicts([first], scores(1), finished=[second])
    found = [(one.setting, one.verdict) for one in table.verdicts]
    assert found == [("from scratch", "reversed"), ("on a finished model", "holds")]


def test_a_headline_follows_its_tables_rule_and_names_every_detected_cost():
    def card(*counts):
        return Scorecard(scores(n, name=name).sets[name] for n, name in zip(counts, names, strict=True))

    names = ["RTE", "SICK", "SciTail", "SNLI"]
    cards = {"control": card(150, 150, 150, 150), "new": card(156, 150, 120, 150)}
    alone = report.finding("It", cards, ["new"], ["RTE"])
    assert "raises the score on RTE" in alone and "It lowers SciTail" in alone
    assert not report.difference_table(cards, names).cells.RTE.new.text.endswith("*")
    text = report.finding("It", cards, ["new"], ["RTE"], columns=names)
    assert text.startswith("It seems to raise the score on RTE by 3.0") and "could be chance" in text
    assert "It lowers SciTail (−15.0" in text


@pytest.mark.parametrize(("effect", "rows", "seeds"), [(1, 0, 10), (0.5, 0, 34), (1, 0.2, None)])
def test_the_seeds_that_an_effect_needs_are_those_of_a_power_table(effect, rows, seeds):
    assert seeds_needed(effect, 1, rows) == seeds
