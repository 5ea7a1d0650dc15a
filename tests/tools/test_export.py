"""From an idea to a table and a figure."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
import tiny

import nlikit
from nlikit import report
from nlikit.chapters.debias import Length, chosen_rows
from nlikit.report.plots import Plot, in_one_column
from nlikit.report.table import SYNTHETIC, Cell, Table
from nlikit.runs.results import Results
from nlikit.tools.sweep import Sweep

E, N = "entailment", "neutral"
GOLD = [E, N] * 20
ODD = r"[50%] & a_b #1 {x} ~^\ $2 <é>"


class Focal(nlikit.Debias):
    gamma: float = 2

    def losses(self, batch):
        return (1 - batch.log_bias.exp()[:, 0]) ** self.gamma * super().losses(batch)


mild = Focal(gamma=0.5)


@pytest.fixture
def cards():
    seeds = {"control": [[E] * 40, [E] * 39 + [N]], "mine": [GOLD, [N, *GOLD[1:]]]}
    return {name: tiny.card(GOLD, *answers, name="IS-SD") for name, answers in seeds.items()}


def test_the_chapter_gives_an_instance_its_bias(study, small_run, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", sys.modules[__name__])
    bias = Length(data=small_run.data)
    systems, _ = chosen_rows(study, small_run, {}, {"length": bias}, "mine:mild")
    assert systems["mild"][0].debias == Focal(gamma=0.5, biases=[bias])


def test_a_sweep_chooses_on_dev_rows_and_reuses_its_runs(study, small_run, monkeypatch):
    study = study.with_seeds([0, 1])
    swept = nlikit.sweep(study, small_run, Focal(), "gamma", [0, 8], "HANS,MNLI")
    assert swept.cards[0]["MNLI"].seeds == swept.control["MNLI"].seeds != swept.cards[8]["MNLI"].seeds
    assert swept.dev[swept.best].score == max(one.score for one in swept.dev.values())
    plain = study.score(study.seeded(small_run), [study.dev("MNLI")])["MNLI"]
    assert swept.dev[0].seeds == plain.seeds and swept.to_frame().dev["control"] == plain.score
    assert "Synthetic" in swept.latex() and f"choose gamma = {swept.best}" in swept.plot().caption
    monkeypatch.setattr(Results, "computed", lambda *_: pytest.fail("trained again"))
    assert nlikit.sweep(study, small_run, Focal(), "gamma", [8], "HANS,MNLI").leading == 8
    # The manual's `replace(debias=...)` is the same run, with the same bias.
    alone = study.score(small_run.replace(debias=Focal(gamma=8)), study.sets("MNLI"))
    assert alone["MNLI"].score == swept.cards[8]["MNLI"].seeds[0]
    with pytest.raises(nlikit.InputError, match="Did you mean 'gamma'"):
        nlikit.sweep(study, small_run, Focal(), "gama", [1], "HANS")


@pytest.mark.parametrize(
    ("control", "best", "choice"),
    [("mine", None, "the control, with 98.8. The nearest is gamma = 2"), ("control", 2, "gamma = 2, with")],
)
def test_a_sweep_names_no_value_that_loses_to_the_control(cards, control, best, choice):
    weak, strong = (cards[name]["IS-SD"] for name in ("control", "mine"))
    dev = {2: weak if control == "mine" else strong}
    swept = Sweep("gamma", cards[control], {2: cards["mine"]}, dev, cards[control]["IS-SD"])
    assert (swept.best, swept.leading) == (best, 2) and f"The dev rows choose {choice}" in swept.latex()


def test_a_frame_holds_unrounded_numbers_with_their_intervals(cards):
    comparison = nlikit.compare(cards["mine"], cards["control"])
    change, row = comparison["HANS"], comparison.to_frame().loc["HANS (IS-SD)"]
    assert (row["difference"], row["difference low"], row["difference high"]) == (-47.5, *change.ci)
    assert (row["first"], row["p"], row["difference significant"]) == (98.75, change.p, change.significant)
    assert comparison.to_frame(text=True).difference.item().startswith("−47.5")

    scores = nlikit.Evaluation("model", cards["mine"]).to_frame()
    assert scores.select_dtypes("number").to_dict("records") == [
        dict(
            zip(
                ["score", "score low", "score high", "rows"],
                [98.75, *cards["mine"]["HANS"].ci, 40],
                strict=True,
            )
        )
    ]
    assert scores.origin.item() == "official"


def test_a_frame_reads_printed_figures_and_leaves_words_alone():
    cells = {"n": ["1,200", "–"], "gap": [Cell("−1.5*", ("[−2.0, −1.0]",)), ""], "id": ["007", "8"]}
    frame = Table(pd.DataFrame(cells), words=("id",)).to_frame()
    assert frame.loc[0].tolist() == [1200, -1.5, -2, -1, "007"] and frame.loc[1].isna().sum() == 4


def test_latex_takes_a_caption_and_a_label_and_can_leave_the_intervals_out(cards):
    table = report.difference_table(cards, ["HANS"])
    assert "{[}" in table.latex() and "shad" not in table.latex()
    for bare in (
        shown.latex(intervals=False) for shown in (table, nlikit.Evaluation("model", cards["mine"]))
    ):
        assert "{[}" not in bare and "interval" not in bare and ("47.5" in bare or "98.8" in bare)
    own = table.latex(caption=r"With $\gamma$.", label="tab:mine")
    assert r"\caption{With $\gamma$.}" in own and r"\label{tab:mine}" in own
    assert f"Mine. {SYNTHETIC}" in Table(table.cells, SYNTHETIC).latex(caption="Mine.")


@pytest.mark.parametrize("origin", ["Measured.", SYNTHETIC])
def test_a_saved_plot_has_no_caption_but_keeps_the_mark_on_synthetic_data(cards, tmp_path, origin):
    Plot(report.difference_plot(cards, ["HANS"]).figure, f"{origin} Bars.").save(tmp_path / "plot.svg")
    drawn = (tmp_path / "plot.svg").read_text("utf-8")
    assert "Bars" not in drawn and ("Synthetic data" in drawn) == (origin == SYNTHETIC)


def test_the_tools_take_a_chapters_cards_with_all_their_seeds_and_common_names(cards):
    assert nlikit.compare(cards["control"], cards["mine"])["HANS"].difference == pytest.approx(47.5)
    assert [place.name for place in nlikit.rank(cards, by="HANS").places] == ["mine", "control"]
    frame = report.difference_table(cards, ["HANS"]).to_frame()
    assert frame.loc["mine", "HANS (IS-SD)"] == pytest.approx(47.5) and "2 seeds" in frame.attrs["caption"]
    assert len(report.difference_plot(cards, ["HANS"]).figure.axes) == 1
    with pytest.raises(nlikit.InputError, match="Unknown test set 'RTE'"):
        report.difference_table(cards, ["RTE"])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_whatever_the_names(cards, tmp_path, nlikit_command):
    odd = Table(pd.DataFrame({ODD: [Cell("−1.0*", ("[−2, 0]",)), ODD]}, [ODD, "*"]), ODD)
    nlikit.score(tiny.PAIRS.label.tolist(), file=tiny.PAIRS).save(out := tmp_path / "a_b")
    printed = [nlikit_command(command, out, out, "--latex")[1] for command in ("compare", "rank")]
    tables = [odd.latex(), report.difference_table(cards, ["HANS"]).latex(), *printed]
    assert all(r"\toprule" in table and r"\caption" in table for table in tables)
    page = r"\documentclass{article}\usepackage{booktabs}\begin{document}%s\end{document}"
    (tmp_path / "page.tex").write_text(page % "".join(tables), "utf-8")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "page"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout


def test_a_plot_saves_one_column_wide_without_type_3_fonts(cards, tmp_path):
    plot = report.difference_plot(cards, ["HANS"])
    plot.save(tmp_path / "plot.pdf")
    content = (tmp_path / "plot.pdf").read_bytes()
    assert b"/Type3" not in content and b"/CIDFontType2" in content and b"/MediaBox [ 0 0 237.6 " in content
    assert plot.figure.get_figwidth() == 7.6


def test_the_narrow_copy_keeps_the_legend_and_the_shared_label_clear_of_the_footnote(cards):
    figure = report.difference_plot(cards, ["HANS"]).figure
    figure.legend(figure.axes[0].lines[:1], ["zero"])
    narrow = in_one_column(figure, "A footnote.")
    assert [[text.get_text() for text in one.get_texts()] for one in narrow.legends] == [["zero"]]
    assert narrow.axes[-1].get_xlabel() == figure.get_supxlabel() != "" == narrow.get_supxlabel()
    assert len(figure.legends) == 1
