"""The page of `check --out` in a real browser, opened as a file. It needs no built book."""

import json
import shutil

import pandas as pd
import pytest
import scripted
from playwright.sync_api import expect, sync_playwright
from scripted import FALSE, GOOD, REFUSAL, VAGUE, rows

import nlikit

MARKUP = '</script><img src=x onerror="document.title=1"> & <b>bold</b> {{ 1 + 1 }} ' + "long" * 60
ROWS = rows(
    GOOD,
    f"{GOOD} {VAGUE}",
    f"😀😀 {GOOD}\n{FALSE}",
    REFUSAL,
    "It opens at nine [2].\n`print(1)`",
    team=["red", "red", "blue", "blue", "blue"],
)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def opened(browser, tmp_path, monkeypatch):
    scripted.install(monkeypatch)
    page, faults = tmp_path / "out/check.html", []

    def tab_with(records=ROWS, width=1280, **options):
        nlikit.check(file=pd.DataFrame(records), **options).save(page.parent, overwrite=True)
        tab = context.new_page()
        tab.set_viewport_size({"width": width, "height": 800})
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", lambda request: request.url.startswith(page.as_uri()) or faults.append(request))
        tab.goto(page.as_uri())
        return tab

    with browser.new_context() as context:
        yield tab_with
    assert faults == []


def listed(tab):
    return tab.locator("#list bdi").all_inner_texts()


def saved(tab, tmp_path):
    with tab.expect_download() as download:
        tab.click("#export")
    download.value.save_as(tmp_path / "labelled.jsonl")
    return tmp_path / "labelled.jsonl"


def test_a_reader_finds_the_worst_answer_opens_its_passage_and_labels_it(opened, tmp_path):
    tab = opened()
    assert "Flagged: 2 of 5 answers" in tab.inner_text("#summary") and listed(tab) == [
        "q2",
        "q1",
        "q0",
        "q4",
        "q3",
    ]
    tab.click("#list button")
    assert tab.inner_text("#question") == "Question 2?" and tab.inner_text("#answer") == ROWS[2]["answer"]
    assert tab.inner_text(".sentence[aria-pressed=true]") == FALSE
    assert tab.inner_text("details[open]") == f"Passage 2\n{scripted.PASSAGES[1]}"
    assert tab.inner_text("details[open] mark") == "It sells maps."
    tab.click("details:not([open]) summary")
    expect(tab.get_by_text(scripted.PASSAGES[0], exact=True)).to_be_visible()
    tab.click(".sentence")
    assert tab.inner_text("details[open] b") == "Passage 1" and tab.inner_text("mark") == GOOD

    tab.click("[data-label=unsupported]")
    tab.click("#next")
    tab.click("[data-label=supported]")
    tab.reload()
    expect(tab.locator("#title")).to_contain_text("q1")
    assert tab.get_attribute("[data-label=supported]", "aria-pressed") == "true"
    again = nlikit.check(file=saved(tab, tmp_path), by="team")
    assert again.to_frame().label.fillna("").tolist() == ["", "supported", "unsupported", "", ""]
    assert again.summary.labelled.flags_right.share == 50 and list(again.groups) == ["blue", "red"]
    assert again.answers == nlikit.check(file=pd.DataFrame(ROWS)).answers


def test_the_list_filters_by_verdict_and_by_text(opened):
    tab = opened()
    for verdict, names in [("flagged", ["q2", "q1"]), ("no claim", ["q3"]), ("wrong citation", ["q4"])]:
        tab.select_option("#filter", verdict)
        assert listed(tab) == names
    tab.select_option("#filter", "all")
    for words, names in [("HATS", ["q1"]), ("red", ["q1", "q0"]), ("nowhere", [])]:
        tab.fill("#search", words)
        assert listed(tab) == names
    tab.fill("#search", "")
    tab.locator("#search").press_sequentially("question 1")
    assert listed(tab) == ["q1"] and tab.inner_text("#labelled") == "0 labelled."


def test_it_shows_the_claim_a_wrong_citation_and_code_that_was_not_checked(opened):
    tab = opened(ROWS[4:])
    assert "read it as: It opens at nine." in tab.inner_text("#finding")
    assert "[2] names passage 2, which does not support" in tab.inner_text("#finding")
    assert tab.locator(".remark").all_inner_texts() == ["(wrong citation)", "(code, not checked)"]


def test_it_works_by_keyboard_alone(opened):
    tab = opened()
    for key in ["Tab"] * 5 + ["ArrowDown", "Enter", "Tab", "Enter"]:
        tab.keyboard.press(key)
    assert "q1" in tab.inner_text("#title") and tab.inner_text(".sentence[aria-pressed=true]") == GOOD
    tab.keyboard.type("2j1j10k")
    assert tab.locator("#list .label").all_inner_texts() == ["", "marked wrong ", "marked right ", "", ""]


def test_on_a_phone_markup_stays_text_and_an_answer_takes_the_lists_place(opened):
    record = dict.fromkeys(["id", "question", "answer", MARKUP], MARKUP) | {"contexts": [MARKUP]}
    tab = opened([record], width=390, by=MARKUP)
    tab.keyboard.press("1")
    assert not tab.is_visible("#answer") and tab.inner_text("#labelled") == "0 labelled."
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.click("#list button")
    assert [tab.inner_text(part) for part in ("#question", "#answer", "details .text")] == [MARKUP] * 3
    assert tab.locator("img").count() == 0 and not tab.is_visible("#list")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
    tab.go_back()
    expect(tab.locator("#list")).to_be_visible()


def test_labels_outlast_a_new_check_and_the_files_own_are_kept(opened, tmp_path):
    records = rows(FALSE, GOOD, id=[2**53 + 1, 2], label=[None, "supported"])
    opened(records).keyboard.press("2")
    lines = saved(opened(records, threshold=0.2), tmp_path).read_text("utf-8").splitlines()
    assert [(str(row["id"]), row["label"]) for row in map(json.loads, lines)] == [
        ("9007199254740993", "unsupported"),
        ("2", "supported"),
    ]
    assert list(json.loads(lines[0])) == ["id", "question", "contexts", "response", "label"]
    assert opened(rows(GOOD, GOOD)).inner_text("#labelled") == "0 labelled."


def test_the_saved_file_needs_no_options_though_the_log_had_a_gold_answer(opened, tmp_path):
    tab = opened(rows(GOOD, text=[FALSE], label=["billing"]), columns="hypothesis=text")
    tab.keyboard.press("2")
    (row,) = nlikit.check(file=saved(tab, tmp_path)).to_frame().itertuples()
    assert (row.answer, row.label, row.file_answer, row.file_label) == (FALSE, "unsupported", GOOD, "billing")


def test_of_a_large_file_it_holds_the_worst_and_saves_a_random_sample(opened, tmp_path, monkeypatch):
    monkeypatch.setattr("nlikit.report.checked_page.WORST", 40)
    monkeypatch.setattr("nlikit.report.checked_page.SAMPLED", 150)
    tab = opened(rows(*[GOOD] * 360, *[FALSE] * 40))
    assert listed(tab)[:40] == [f"q{row}" for row in range(360, 400)] and len(listed(tab)) == 100
    tab.click("#more")
    assert len(listed(tab)) > 150 and "a random 150" in tab.inner_text("#summary")
    summary = nlikit.check(file=saved(tab, tmp_path)).summary
    assert summary.answers == 150 and summary.flagged.ci[0] < 10 < summary.flagged.ci[1]
