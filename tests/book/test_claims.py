import pandas as pd
import pytest
import tiny

from nlikit import report
from nlikit.scoring.comparison import Difference

GOLD = ["entailment"] * 100


@pytest.mark.parametrize(
    ("ci", "paper", "shown"),
    [
        ((1, 6), 5, "holds"),
        ((1, 3), 5, "holds but less than in the paper"),
        ((-3, -1), 5, "reversed"),
        ((-1, 3), 5, "smaller than the paper's"),
        ((-1, 6), 5, "undecided could have found 4.5"),
        ((-1, 3), None, "undecided could have found 4.5"),
        ((-1, 3), -0.1, "undecided could have found 4.5"),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_verdict_is_read_from_the_interval(ci, paper, shown, sign):
    found = Difference(sum(ci) / 2, ci, 0.01, 0.01, False, detectable=4.5).times(sign)
    claim = report.Claim("It helps", found, sign, paper=paper and sign * paper)
    assert str(report.verdicts([claim], tiny.card(GOLD, GOLD)).cells.verdict.item()) == shown


def test_a_verdict_says_when_holms_correction_would_take_it_away():
    claims = [report.Claim(f"{p}", Difference(2, (0.1, 3.9), p, p, False)) for p in (0.001, 0.04, 0.045)]
    shown = report.verdicts(claims, tiny.card(GOLD, GOLD)).cells.verdict.map(str).tolist()
    assert shown == ["holds", *["holds not after Holm's correction"] * 2]


def test_the_papers_effect_is_the_same_mean_of_its_own_table():
    cards = {name: tiny.card(GOLD, GOLD, name="RTE") for name in ("control", "a", "b")}
    paper = pd.DataFrame({"RTE": {"control": 70, "a": 71, "b": 75, "other": 0}})
    assert report.claim("It helps", cards, ["a", "b"], ["RTE"], paper=paper).paper == 3
