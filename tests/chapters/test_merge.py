import numpy as np
import pandas as pd
import pytest
import tiny

from nlikit.chapters.merge import Performance, claims, trained_on
from nlikit.data.pairs import even_sample
from nlikit.errors import InputError
from nlikit.runs.plan import planned
from nlikit.runs.predictors import Predictor
from nlikit.runs.profile import bundled_project
from nlikit.scoring.predictions import from_labels, from_probabilities, mean_predictions
from nlikit.scoring.scores import Scorecard, TrainedRun
from nlikit.study import Merged, Profile, Study


class RightFor(Predictor):
    """Right on the first `share` of every set, and on none of the rest."""

    share: float

    def model(self, study):
        raise AssertionError

    def predictions(self, study, rows):
        gold = rows.load(study).label.tolist()
        right = round(self.share * len(gold))
        return from_labels(
            gold[:right] + ["neutral" if g != "neutral" else "entailment" for g in gold[right:]]
        )


def weights(study, mixture):
    return mixture.load(study).weight.value_counts(sort=False).to_dict()


def test_size_weights_give_each_corpus_the_same_total(study):
    tables = [study.rows("MNLI", size=30), study.rows("ANLI", size=10)]
    assert weights(study, Merged(tables=tables)) == {1: 40}
    assert weights(study, Merged(tables=tables, weights="size")) == {40 / 30: 30, 4: 10}


def test_performance_weights_are_each_corpus_share_of_the_median_scores(study):
    seeds = [[RightFor(share=share) for share in shares] for shares in ([0.9, 0.6, 0.5], [0.2])]
    performance = Performance(runs=seeds, sets=[study.dev("MNLI"), study.dev("SNLI")])
    assert study.result(performance).score.tolist() == [60, 20]
    tables = [study.rows("MNLI", size=30), study.rows("ANLI", size=10)]
    assert weights(study, Merged(tables=tables, weights=performance)) == {0.75: 30, 0.25: 10}


def test_the_four_stress_tests_count_as_one_set(study):
    class StressOnly(RightFor):
        def predictions(self, study, rows):
            return RightFor(share=rows.name != "MNLI").predictions(study, rows)

    performance = Performance(runs=[[StressOnly(share=0)]], sets=study.sets("ST,MNLI"))
    assert study.result(performance).score.tolist() == [50]


def test_an_ensemble_averages_probabilities_and_does_not_vote():
    order = ["entailment", "neutral", "contradiction"]
    unsure, sure = from_probabilities(np.array([[0.4, 0.3, 0.3]]), order), np.array([[0.9, 0.1, 0.0]])
    mean = mean_predictions([unsure, unsure, from_probabilities(sure, order[::-1])])
    assert mean.prediction.item() == "contradiction"
    assert mean[order].iloc[0].tolist() == pytest.approx([0.8 / 3, 0.7 / 3, 0.5])


def test_dev_sets_are_merged_as_the_training_sets_are(study):
    base = study.baseline("DAM")
    run = study.trained_on(base, ["MNLI", "DNLI"], {"MNLI": 30, "DNLI": 12})
    assert [table.corpus for table in run.data.tables] == ["dnc", "mnli"]
    assert run.dev.tables == (study.dev("DNLI"), study.dev("MNLI"))
    assert set(run.data.load(study).label[:12]) == {"entailment", "non-entailment"}
    assert study.trained_on(base, ["MNLI"], {}) == base


def test_only_the_run_on_a_corpus_alone_takes_its_own_passes_and_dev_rows(study):
    chapter = study.profile.merge.replace(passes={"ANLI": 8}, dev_rows={"ANLI": 250})
    base = study.baseline("DAM")
    alone = trained_on(study, chapter, base, ["ANLI"])
    assert (alone.training.epochs, alone.dev) == (8, study.dev("ANLI").replace(size=250))
    for corpora in (["MNLI"], ["MNLI", "ANLI"]):
        assert trained_on(study, chapter, base, corpora) == study.trained_on(base, corpora, chapter.rows)


def test_an_even_sample_takes_all_of_a_small_subset_and_shares_out_the_rest():
    pairs = pd.DataFrame({"subset": ["large"] * 100 + ["middle"] * 20 + ["small"] * 2})
    drawn = even_sample(pairs, 22, "subset")
    assert drawn.subset.value_counts().to_dict() == {"large": 10, "middle": 10, "small": 2}
    assert drawn.index.is_monotonic_increasing


def test_a_profile_without_the_chapters_section_still_loads_and_says_what_is_missing():
    older = Profile.load("demo").replace(merge=None)
    assert Study(older).seeds == (0,)
    with pytest.raises(InputError, match="no section `merge`"):
        Study(older, chapter="merge")
    assert [Study("cpu", chapter=name).seeds for name in ("protocols", "merge")] == [(0,), (0, 1, 2)]


def test_a_checkpoint_does_not_take_a_classic_models_settings(study, tmp_path):
    checkpoint = tiny.save(tiny.classifier(), tmp_path / "model")
    assert study.baseline("DAM", checkpoint) == study.baseline("MiniLM-cold", checkpoint)
    assert study.baseline("DAM", "esim").training == study.baseline("DAM").training


@pytest.fixture(scope="module")
def cards():
    plan = planned(bundled_project() / "notebooks/04_merge.ipynb", {"profile": "cpu", "mode": "replay"})
    return {name: plan["study"].score(runs, plan["sets"]) for name, runs in plan["systems"].items()}


def test_every_recorded_system_has_three_seeds_whose_runs_have_learnt(cards):
    assert {(card.seeds, card.learnt) for card in cards.values()} == {(3, True)}


def test_ensembles_get_a_verdict_only_if_their_members_are_above_chance(cards):
    def obstacle(member):
        return claims(cards | {"one member": cards[member], "All4+SE": cards["D(only)"]})[4].obstacle

    assert obstacle("D(only)") is None
    assert "chance on HANS" in obstacle("S(only)")


def test_corpora_are_ranked_only_if_each_was_learnt_alone(cards):
    learnt = cards["M(only)"]
    unlearnt = Scorecard(learnt.sets.values(), runs=[TrainedRun("a run", False, None)])

    def obstacle(anli, dnli):
        return claims(cards | {"A(only)": anli, "D(only)": dnli})[2].obstacle

    assert obstacle(learnt, learnt) is None
    assert obstacle(unlearnt, learnt) == "runs on ANLI alone did not learn"
    assert obstacle(unlearnt, unlearnt) == "runs on ANLI and DNLI alone did not learn"
