import re
import shlex
from pathlib import Path

import nbformat
import pytest
import tiny
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from nlikit import report
from nlikit.report.landing import Chapter, claim_count, claim_table, effect_plot, fill_landing_page, headlines
from nlikit.report.prose import AT_CHANCE
from nlikit.report.replication import FINISHED, SCRATCH
from nlikit.report.table import Effect, Headline, Judgement, metadata
from nlikit.runs.profile import bundled_project
from nlikit.scoring.scores import TrainedRun
from nlikit.study import Study

GOLD = ["entailment", "neutral"] * 50


def test_the_page_gathers_the_chapters_findings(tmp_path):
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
    assert "Of the papers' 1 claims, **1** holds." in text and "gpu" not in text
    assert text.startswith("- It **works**. ([Chapter 2](two.ipynb))") and "synthetic" not in text
    (row,) = re.findall("<tr><td>It helps.*?</tr>", text)
    assert re.findall(r'claim-it-helps">(.*?)</a>(†?)', row) == [("holds", "†"), ("undecided", "")]
    assert 'id="claim-it-helps"' in claims._repr_html_() and (tmp_path / "effects.png").stat().st_size > 1000


def test_the_page_takes_one_sentence_with_one_figure_from_the_chapters_that_it_names():
    long = (
        "**Title.** It raises RTE by 3.4 points [−0.1, 4.1] under v1.5. It lowers SICK (−1.0 [−2.0, −0.5])."
    )
    chapters = [Chapter(f"{number}. Title", "a.ipynb", [], [], [long]) for number in (1, 10)]
    assert headlines(chapters, ["10"]) == (
        "- **Title.** It raises RTE by 3.4 points under v1.5. ([Chapter 10](a.ipynb))"
    )


def test_the_page_says_once_that_a_control_at_chance_needs_the_gpu_profile():
    verdicts = [Judgement(claim, "+9.0", "no verdict", remarks=[f"{AT_CHANCE} on RTE"]) for claim in "<>"]
    table = claim_table([Chapter("2. Title", "two.ipynb", [], verdicts, [])])
    assert table.count("no verdict</a>‡") == 2 and table.count("$ nlikit book --profile gpu --live") == 1
    assert "+9.0" not in table and "<td>&lt;</td>" in table


def test_the_heat_map_puts_no_star_on_a_zero():
    changes = {"RTE": (0.4, True), "DIAG": (-0.3, True), "SICK": (-0.4, False), "SciTail": (-2.6, True)}
    effects = [Effect("a", "control", name, *change, False) for name, change in changes.items()]
    axes = effect_plot([Chapter("3. Title", "three.ipynb", effects, [], [])]).figure.axes[0]
    assert [text.get_text() for text in axes.texts] == ["+.4*", "−.3*", "0", "−3*"]


def test_the_first_pages_command_runs_as_printed(shared, tmp_path, monkeypatch, nlikit_command):
    book = bundled_project() / "book"
    (line,) = re.findall(r"^\$ (nlikit .*)$", (book / "index.md").read_text("utf-8"), re.M)
    assert line in (book / "manual/start.md").read_text("utf-8")
    _, *arguments = shlex.split(line)
    assert arguments[1] in Study("cpu").profile.benchmark.checkpoints
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NLIKIT_DATA", str(shared / "data"))
    tiny.save(tiny.classifier(), Path(arguments[1]))  # A folder of that name stands in for the download.

    status, printed, messages = nlikit_command(*arguments)
    assert status == 0 and "Left out" not in messages and printed.count("200 of ") == 6
    assert "nlikit eval " in Path("results/report.html").read_text("utf-8")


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


@pytest.mark.parametrize(
    ("verdicts", "counted"),
    [
        (["undecided", "holds"], "hold"),
        (["no verdict", "reversed"], "are reversed"),
        (["holds", "reversed"], "depend on the setting"),
        (["no verdict", "undecided"], "are undecided"),
        (["no verdict"], "have no verdict"),
    ],
)
def test_a_claim_is_counted_once_by_the_settings_that_decide_it(verdicts, counted):
    judgements = [
        Judgement(claim, "", verdict, setting=setting)
        for claim in "AB"
        for verdict, setting in zip(verdicts, [SCRATCH, FINISHED], strict=False)
    ]
    count = claim_count([Chapter("2. Title", "two.ipynb", [], judgements, [])])
    assert count == f"Of the papers' 2 claims, **2** {counted}."


def test_a_second_stage_is_told_apart_on_the_first_page():
    cards = {name: tiny.card(GOLD, GOLD, name="RTE") for name in ("control", "swap")}
    claim = report.claim("It helps", cards, ["swap"], ["RTE"])
    (verdict,) = report.verdicts([claim], cards["control"], second_stage=True).verdicts
    assert verdict.setting == "on a finished model"

    effects = [*report.effects(cards).found, *report.effects(cards, second_stage=True).found]
    axes = effect_plot([Chapter("3. Title", "three.ipynb", effects, [], [])]).figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["swap  (3)", "swap  (3, finished)"]
