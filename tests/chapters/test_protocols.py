import pytest
import tiny

from nlikit import report
from nlikit.chapters.protocols import LeavingOut, changed_answers_table, claims
from nlikit.errors import InputError
from nlikit.scoring.comparison import Difference
from nlikit.scoring.resample import mean_of_models
from nlikit.scoring.scores import Scorecard
from nlikit.study import Rows, Study


def test_each_tenth_is_left_out_once_and_takes_from_every_label_of_a_sorted_file(study):
    pairs = tiny.cued_pairs(600).sort_values("label").assign(premise=[str(row) for row in range(600)])
    kept = [LeavingOut(data=study.give(pairs), piece=piece).load(study) for piece in range(10)]
    left_out = [set(range(600)) - set(map(int, table.premise)) for table in kept]
    assert list(map(len, left_out)) == [60] * 10 and len(set().union(*left_out)) == 600
    assert all(table.label.value_counts().between(165, 195).all() for table in kept)


def test_the_interval_of_ten_models_is_a_bootstrap_of_their_mean():
    # The mean of a draw is 60 + K, with K binomial (10, 1/2). P(K <= 1) is 1.1% and P(K <= 2) is 5.5%.
    assert mean_of_models([60] * 5 + [70] * 5)[:2] == (65, (62, 68))


@pytest.mark.parametrize(
    ("ci", "verdict"), [((-0.9, 0.9), "holds"), ((-0.5, 1.5), "inconclusive"), ((-3, -1.1), "reversed")]
)
def test_no_difference_needs_the_whole_interval_inside_the_margin(ci, verdict):
    assert Difference(sum(ci) / 2, ci, 0.5, 0.5, False).within(1) == verdict


def test_each_real_round_has_its_own_training_and_validation_rows(shared):
    study = Study("cpu", data_dir=shared / "data")

    def rows(split, *rounds):
        return len(Rows(corpus="litl_lots", split=split, rounds=rounds).load(study))

    assert [rows("train", 5), rows("dev", 5), rows("train", 1, 2), rows("dev", 1, 2)] == [
        3000,
        494,
        5991,
        986,
    ]


def test_rounds_are_counted_back_from_the_last(study):
    chapter = study.profile.protocols
    assert chapter.replace(rounds=2, last_round=4).chosen_rounds == (3, 4)
    with pytest.raises(InputError, match="not 6 rounds up to round 5"):
        _ = chapter.replace(rounds=6).chosen_rounds
    with pytest.raises(InputError, match=r"no round 6\. Its last is 5"):
        Rows(corpus="litl_lots", rounds=[5, 6]).load(study)
    with pytest.raises(InputError, match="needs a column `round`"):
        Rows(corpus="mnli", rounds=[1]).load(study)


def scores(**right):
    """A model that gets the first so many of each set's 1,000 rows right."""
    gold = ["entailment", "neutral"] * 500
    answers = {name: gold[:count] + ["contradiction"] * (1000 - count) for name, count in right.items()}
    return Scorecard(tiny.card(gold, said, name=name).sets[name] for name, said in answers.items())


@pytest.mark.parametrize(
    ("before", "verdict", "remarks"),
    [
        ((695, 700), "no verdict", ("no protocol's training moves a score by more than 0.5 points",)),
        ((600, 600), "holds", ()),
        ((730, 670), "holds", ()),
    ],
)
def test_alike_protocols_get_a_verdict_only_if_the_training_moves_a_score(before, verdict, remarks):
    cards = dict.fromkeys(["Baseline", "LitL", "LitL Chat"], scores(MNLI=700, ANLI=700))
    table = report.verdicts(claims(cards, scores(MNLI=before[0], ANLI=before[1])), cards["Baseline"])
    assert [(one.verdict, one.remarks) for one in table.verdicts] == [(verdict, remarks)] * 2


def test_changed_answers_count_gains_and_losses():
    cards = {"LitL": scores(MNLI=730, ANLI=650)}
    table = changed_answers_table(scores(MNLI=700, ANLI=700), cards, ["MNLI", "ANLI"])
    assert table.cells.loc["LitL"].tolist() == ["3.0%", "5.0%"]
