"""The `paper` profile lists every run of the paper, which is checked without training any."""

import pytest

from nlikit.chapters.augment.quality import can_judge
from nlikit.chapters.debias import BiasProduct, Reweight
from nlikit.chapters.harden.ingredients import CORPORA, Contrasts
from nlikit.errors import InputError
from nlikit.report import paper_table
from nlikit.runs.plan import planned, runs_in, work_of
from nlikit.runs.profile import bundled_project
from nlikit.spec import specs_in
from nlikit.study import Rows
from nlikit.tools.book import chapters


def plan(chapter, **parameters):
    return planned(bundled_project() / "notebooks" / f"{chapter}.ipynb", {"profile": "paper"} | parameters)


def test_chapter_1_has_the_thirty_runs_of_table_3():
    found = plan("01_benchmark")
    runs = runs_in(found["systems"])
    assert list(found["systems"]) == list(paper_table(3).index)
    assert len(runs) == 30
    assert {run.data for run in runs} == {Rows(corpus="mnli")}
    assert {rows.size for rows in found["sets"]} == {None}
    assert {run.network.hidden for run in runs} == {None}
    optimisers = {name: runs[0].training.optimiser for name, runs in found["systems"].items()}
    assert [optimisers[name] for name in ("InferSent", "DAM", "ESIM")] == ["sgd", "adagrad", "adamw"]


def test_chapter_2_has_every_column_of_table_4():
    systems = plan("02_debias")["systems"]
    assert set(systems) == {*paper_table(4).index, "overlap learned-mixin"}
    models = [run.network.model for run in runs_in(systems)]
    assert (models.count("google-bert/bert-base-uncased"), models.count("FacebookAI/roberta-base")) == (30, 2)
    ways = [systems[name][0].debias for name in ("MixWeight", "AddProduct")]
    assert [(type(way), len(way.biases)) for way in ways] == [(Reweight, 3), (BiasProduct, 3)]
    assert systems["BestEnsemble"][2].members == tuple(
        systems[f"{bias} ReW"][2] for bias in ("overlap", "hypothesis", "length")
    )
    assert systems["control"] == plan("01_benchmark")["systems"]["BERT-base"]


def test_chapter_3_has_table_5_and_a_teacher_that_does_not_judge_itself():
    found = plan("03_augment")
    assert list(found["systems"]) == list(paper_table(5).index)
    models = [run.network.model for run in runs_in(found["systems"])]
    assert (models.count("google-bert/bert-base-uncased"), models.count("FacebookAI/roberta-large")) == (
        15,
        3,
    )
    assert [name for name, rows in found["new"].items() if not can_judge(found["judge"], rows)] == ["swap"]


def test_chapter_4_has_every_row_of_table_6_and_shares_its_runs_with_the_others():
    found = plan("04_merge")
    systems = found["systems"]
    assert list(systems) == list(paper_table(6).index)
    assert len(runs_in(systems)) == 9 * 3 + 3 + 2
    assert systems["M(only)"] == plan("01_benchmark")["systems"]["RoBERTa-base"]
    assert systems["All4+SE"] == [plan("03_augment")["teacher"]]
    mixed = [run.network.model.split("/")[1] for run in systems["All4+ME"][0].members]
    assert mixed == ["roberta-large", "xlnet-large-cased", "bert-large-uncased"]


def test_performance_weights_see_no_test_set_unless_that_is_asked_for():
    default, papers = plan("04_merge")["performance"], plan("04_merge", weights_from="test")["performance"]
    assert [{rows.dev for rows in weights.sets} for weights in (default, papers)] == [{True}, {False}]
    corpora = [table.corpus for table in plan("04_merge")["merged"].tables]
    assert [seeds[0].data.corpus for seeds in default.runs] == corpora


def test_chapters_5_and_6_train_nothing_but_the_runs_of_chapter_1():
    first = plan("01_benchmark")["systems"]
    for chapter, learner in {"05_select": "BERT-base", "06_probe": "RoBERTa-base"}.items():
        runs = runs_in(plan(chapter)["systems"])
        assert [run.describe() for run in runs] == [run.describe() for run in first[learner]]


def test_chapter_7_trains_ten_models_a_protocol_and_never_tests_on_mnli_matched():
    found = plan("07_protocols")
    assert [len(set(runs)) for runs in found["systems"]["tenths"].values()] == [10, 10, 10]
    assert {run.data.rounds for run in found["runs"].values()} == {(1, 2, 3, 4, 5)}
    assert [(rows.name, rows.dev) for rows in found["sets"]] == [("MNLI", False), ("ANLI", False)]


def test_chapter_8_trains_and_guards_on_no_test_split():
    found = plan("08_harden", profile="cpu")
    # SICK's test split is named only as the pairs to leave out.
    assert found["kept"]["SICK train"].test == Rows(corpus="sick", split="test")
    drawn = [one.data.data for one in [*found["choosing"], *found["confirming"]]]
    sources = {(rows.corpus, rows.split) for rows in specs_in(drawn) if isinstance(rows, Rows)}
    assert sources == {
        ("mnli", "dev_matched"),
        ("snli", "dev"),
        ("rte", "train"),
        ("sick", "train"),
        ("scitail", "dev"),
    }
    trained = {
        title: {part.data.corpus for part in run.run.data.tables if isinstance(part, Contrasts)}
        for title, (run, *_) in found["systems"].items()
    }
    assert trained["hardened"] == set(CORPORA) and not trained["edits alone"]


def test_the_gpu_profile_trains_whole_base_models_with_five_seeds():
    chapters = {"02_debias": "control", "03_augment": "swap", "04_merge": "All4", "05_select": "mixed"}
    for chapter, row in chapters.items():
        runs = runs_in(plan(chapter, profile="gpu")["systems"][row])
        assert {run.seed for run in runs} == {0, 1, 2, 3, 4}
        assert {(run.network.layers, run.network.frozen_layers) for run in runs} == {(None, None)}
        assert all("-base" in run.network.model for run in runs)


def test_every_chapter_has_a_plan_and_only_chapter_9_has_no_work():
    idle = [page.stem for page in chapters(bundled_project()) if not work_of(page, {"profile": "cpu"})]
    assert idle == ["09_own_data"]


@pytest.mark.parametrize(("old", "new"), [("systems", "models"), ('"plan"', '"planned"')])
def test_a_notebook_whose_plan_cannot_be_found_is_an_error(tmp_path, old, new):
    text = (bundled_project() / "notebooks/05_select.ipynb").read_text()
    (tmp_path / "mine.ipynb").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=r"The plan of mine\.ipynb cannot be found"):
        work_of(tmp_path / "mine.ipynb", {})
