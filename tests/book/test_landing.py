import nbformat
import tiny
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from nlikit import report
from nlikit.report.landing import Chapter, claim_count, effect_plot, fill_landing_page, forest, headlines
from nlikit.report.table import Effect, Headline, Judgement, Mark, metadata
from nlikit.scoring.scores import TrainedRun

GOLD = ["entailment", "neutral"] * 50


def test_the_page_gathers_the_chapters_findings_and_counts_each_setting(tmp_path):
    cards = {
        name: tiny.card(GOLD, GOLD[:right] + ["contradiction"] * (100 - right), name="RTE")
        for name, right in {"control": 50, "better": 80}.items()
    }
    effects = report.effects(cards)
    assert [(found.method, found.difference, found.significant) for found in effects.found] == [
        ("better", 30, True)
    ]
    claims = report.verdicts([report.claim("It helps", cards, ["better"], ["RTE"])], cards["control"])
    own = Judgement("It helps", "", "undecided", setting="on a finished model")
    outputs = [
        new_output("display_data", {}, metadata=metadata(found))
        for found in (effects.found, claims.verdicts, [own, Headline("It **works**.")])
    ]
    chapter = new_notebook(cells=[new_markdown_cell("# 2. Title\n\nText"), new_code_cell(outputs=outputs)])
    nbformat.write(chapter, tmp_path / "two.ipynb")
    (page := tmp_path / "index.md").write_text(
        "<!-- headlines -->\n<!-- count -->\n<!-- effects -->\n<!-- claims -->"
    )

    fill_landing_page(page, [tmp_path / "two.ipynb"])
    text = page.read_text()
    assert "Of the papers' 1 claims, **0** are undecided wherever they were tested." in text
    assert "tested in the papers' way, the verdict here is “holds” for **1**." in text
    assert text.startswith("- It **works**. [Chapter 2](two.ipynb)") and "synthetic" not in text
    assert (
        'href="two.html#claim-it-helps">holds</a>†' in text and 'id="claim-it-helps"' in claims._repr_html_()
    )
    assert (
        "tested on a finished model, the verdict here is “undecided” for **1**" in text
        and (tmp_path / "effects.png").stat().st_size > 1000
    )


def test_the_forest_puts_each_mark_where_its_figure_is():
    found = Judgement("<b>", "", "holds", mark=Mark(5, -2.5, 9, paper=-5))
    drawn = forest({("1. One", "one.html"): [found]})
    assert 'x1="37.5%" x2="95.0%"' in drawn and 'cx="75.0%"' in drawn and '<svg x="25.0%"' in drawn
    assert "+10" in drawn and "&lt;b&gt;" in drawn


def test_a_generated_book_says_so_before_its_findings():
    chapter = Chapter(
        "2. Title", "two.ipynb", [Effect("a", "control", "RTE", 1, False, True)], [], ["Found."]
    )
    assert headlines([chapter]).index("Every figure in it is synthetic") < headlines([chapter]).index(
        "Found."
    )


def test_a_note_that_systems_share_stands_once():
    answers = {"first": ["entailment"] * 100, "sound": GOLD, "second": ["entailment"] * 100}
    notes = report.notes({name: tiny.card(GOLD, given, name="RTE") for name, given in answers.items()})
    assert notes.markdown == "- **first and second.** The model predicts entailment for every row of RTE."


def test_runs_that_have_not_learnt_give_no_effect():
    gold = ["entailment", "neutral"] * 10
    cards = {name: tiny.card(gold, gold, name="RTE") for name in ("control", "sound", "collapsed")}
    cards["collapsed"].runs = [TrainedRun("key", learnt=False)]
    assert [found.method for found in report.effects(cards).found] == ["sound"]
    assert not report.effects(cards, against="collapsed").found


def test_a_claim_counts_as_undecided_only_if_no_setting_decides_it():
    verdicts = {"A": ["undecided", "holds"], "B": ["undecided", "undecided"], "C": ["undecided"]}
    found = [
        Judgement(claim, "", verdict, setting=setting)
        for claim, given in verdicts.items()
        for verdict, setting in zip(given, ["from scratch", "on a finished model"], strict=False)
    ]
    count = claim_count([Chapter("2. Title", "two.ipynb", [], found, [])])
    assert count.startswith("Of the papers' 3 claims, **2** are undecided")


def test_a_second_stage_is_told_apart_on_the_first_page():
    cards = {name: tiny.card(GOLD, GOLD, name="RTE") for name in ("control", "swap")}
    claim = report.claim("It helps", cards, ["swap"], ["RTE"])
    (verdict,) = report.verdicts([claim], cards["control"], second_stage=True).verdicts
    assert verdict.setting == "on a finished model"

    effects = [*report.effects(cards).found, *report.effects(cards, second_stage=True).found]
    axes = effect_plot([Chapter("3. Title", "three.ipynb", effects, [], [])]).figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["swap  (3)", "swap  (3, finished)"]
