"""The share of faulty answers, from a few labels and the checker's flags."""

import numpy as np
import pandas as pd
import pytest

from nlikit.scoring.flags import estimate_faulty, share_of, summarise


def simulated(draw, answers, labelled, faulty_share, caught, false_flags):
    faulty = draw.random(answers) < faulty_share
    flagged = draw.random(answers) < np.where(faulty, caught, false_flags)
    return flagged, np.where(np.arange(answers) < labelled, faulty, np.nan)


@pytest.mark.parametrize(
    "case",
    [
        (2000, 100, 0.2, 0.7, 0.3),
        (2000, 30, 0.3, 0.5, 0.02),
        (2000, 50, 0.03, 0.9, 0.2),
        (300, 200, 0.4, 0.95, 0.15),
        (1000, 60, 0.25, 0.2, 0.6),
    ],
    ids=["flags too many", "flags too few", "rare faults", "mostly labelled", "worse than chance"],
)
def test_the_interval_covers_the_truth_though_the_checker_is_biased(case):
    draw, truth = np.random.default_rng(0), 100 * case[2]
    runs = [simulated(draw, *case) for _ in range(1000)]
    estimates = [estimate_faulty(*run) for run in runs]
    assert np.mean([one.ci[0] <= truth <= one.ci[1] for one in estimates]) >= 0.93
    assert np.mean([one.share for one in estimates]) == pytest.approx(truth, abs=0.7)
    assert abs(100 * np.mean([flagged for flagged, _ in runs]) - truth) > 5


def test_a_good_checker_narrows_the_interval_of_the_labels_alone():
    flagged, faulty = simulated(np.random.default_rng(0), 5000, 200, 0.3, 0.9, 0.08)
    assert np.ptp(estimate_faulty(flagged, faulty).ci) < 0.8 * np.ptp(share_of(faulty[:200]).ci)


def test_the_estimate_is_the_labels_mean_corrected_by_the_flags():
    flagged = np.array([1, 1, 1, 1, 0, 0, 0, 0] + [0] * 12, bool)
    faulty = np.array([1, 1, 1, 0, 1, 0, 0, 0] + [np.nan] * 12)
    assert estimate_faulty(flagged, faulty).share == pytest.approx(0.2 * 75 + 0.8 * 25)


def test_labels_on_the_worst_answers_give_no_estimate():
    support = np.linspace(0, 1, 200)
    answers = pd.DataFrame({"support": support, "wrong_citation": False})
    answers["verdict"] = np.where(support < 0.5, "unsupported", "supported")
    worst = summarise(answers.assign(faulty=np.where(support < 0.1, 1, np.nan))).labelled
    assert worst.estimate is None and worst.flags_right.share == 100
    spread = summarise(answers.assign(faulty=np.where(np.arange(200) % 10 == 5, support < 0.5, np.nan)))
    assert spread.labelled.estimate.share == 50
