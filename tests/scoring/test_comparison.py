import numpy as np
import pandas as pd
import pytest
from tiny import card

from nlikit.errors import InputError
from nlikit.scoring.bootstrap import resampled_median
from nlikit.scoring.comparison import Difference, compare, mean_difference
from nlikit.scoring.correlation import correlation
from nlikit.scoring.scores import Estimate
from nlikit.scoring.statistics import holm

GOLD = ["entailment"] * 100


def right(count):
    return ["entailment"] * count + ["neutral"] * (100 - count)


def test_exact_mcnemar():
    found = compare(card(GOLD, right(70)), card(GOLD, right(80)))["mine"]
    assert (found.difference, found.p) == pytest.approx((10, 2 / 1024))
    assert found.ci == pytest.approx((4.4, 16.3), abs=0.7)
    assert found.provisional


def test_identical_predictions_do_not_differ():
    assert compare(card(GOLD, right(70)), card(GOLD, right(70)))["mine"] == Difference(0, (0, 0), 1, 1, True)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_gain_must_hold_across_seeds():
    control = card(GOLD, right(50), right(50), right(50))
    steady = compare(control, card(GOLD, right(70), right(68), right(72)))["mine"]
    erratic = compare(control, card(GOLD, right(70), right(40), right(72)))["mine"]
    assert steady.difference == erratic.difference == 20
    assert (steady.verdict(), steady.verdict(-1), erratic.verdict()) == (
        "holds",
        "reversed",
        "not detectable",
    )
    assert not steady.provisional


@pytest.mark.parametrize("seed_spread", [0, 3])
def test_equal_methods_are_seldom_called_different(seed_spread):
    random, row_error = np.random.RandomState(0), 0.5

    def method():
        seeds = 70 + seed_spread * random.randn(3) + row_error * random.randn(3)
        draws = resampled_median(seeds[:, None] + row_error * random.randn(3, 500), stream=0)
        return Estimate(np.median(seeds), (0, 100), tuple(seeds), draws)

    assert np.mean([method().minus(method())[2] < 0.05 for _ in range(600)]) < 0.06


@pytest.mark.parametrize(
    ("ci", "verdict"), [((-1, 3), "holds"), ((-3, 3), "not detectable"), ((-6, -3), "reversed")]
)
def test_no_worse_needs_a_lower_bound_above_the_margin(ci, verdict):
    assert Difference(0, ci, 1, 1, False).no_worse(2) == verdict


def test_a_claim_about_several_methods_takes_their_mean():
    found = mean_difference([card(GOLD, right(50))], [card(GOLD, right(60)), card(GOLD, right(80))], ["mine"])
    assert found.difference == 20
    assert found.ci[0] > 10


def test_results_on_other_rows_are_refused():
    with pytest.raises(InputError, match="different rows"):
        compare(card(GOLD, right(50)), card(["neutral"] * 100, right(50)))


def test_correlation_counts_models_and_not_their_seeds():
    random = np.random.RandomState(0)
    models = pd.DataFrame(random.rand(6, 2), columns=["a", "noise"]).assign(b=lambda runs: 2 * runs.a)
    once, thrice = (correlation(runs, [("a", "noise")]) for runs in (models, pd.concat([models] * 3)))
    assert once.difference == pytest.approx(models.a.corr(models.noise))
    assert thrice.ci == pytest.approx(once.ci)
    assert correlation(models, [("a", "b")], minus=[("a", "noise")]).difference == pytest.approx(
        1 - once.difference
    )
    assert correlation(models, [("a", "b")]).verdict() == "holds"
    assert correlation(models.head(3), [("a", "b")]).verdict() == "not detectable"


def test_unrelated_sets_are_seldom_called_correlated():
    random = np.random.RandomState(0)
    found = [
        correlation(pd.DataFrame(random.randn(6, 2), columns=["a", "b"]), [("a", "b")]) for _ in range(200)
    ]
    assert np.mean([result.significant for result in found]) < 0.07
