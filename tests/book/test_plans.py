"""The `paper` profile lists every run of the paper, which is checked without training any."""

from nlikit.report import paper_table
from nlikit.study import BiasProduct, Reweight, Rows
from nlikit.study.plan import planned, runs_in
from nlikit.study.project import own_project
from nlikit.study.quality import can_judge


def plan(chapter):
    return planned(own_project() / "notebooks" / f"{chapter}.ipynb", {"profile": "paper"})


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
