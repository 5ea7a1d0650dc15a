"""The labelling page in a real browser, opened as a file. It needs no built book."""

import shutil

import pytest
import tiny
from playwright.sync_api import expect, sync_playwright

from nlikit.chapters.augment import annotation
from nlikit.data.files import read_table

E, N, C = "entailment", "neutral", "contradiction"
HEBREW = "החתול ישן על הספה."
TABLES = {"swap": tiny.PAIRS.head(4).assign(premise=["=1+1", "</script><b>bold</b>", HEBREW, "plain"])}
KEY = annotation.answer_key({"swap": TABLES["swap"].label})
PREMISES = annotation.in_key_order(KEY, TABLES).premise.tolist()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def new_tab(browser, tmp_path):
    annotation.write_task(KEY, TABLES, tmp_path / "task")
    errors = []

    def opened(first=""):
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error))
        tab.add_init_script(first or ";")
        tab.goto((tmp_path / "task/for_annotators/page.html").as_uri())
        return tab

    with browser.new_context() as context:
        yield opened
    assert errors == []


def answering(tab, yes):
    """Answers the page's next question, and gives a list that will hold it."""
    asked = []
    tab.once("dialog", lambda box: (asked.append(box.message), box.accept() if yes else box.dismiss()))
    return asked


def saved(tab, tmp_path):
    with tab.expect_download() as download:
        tab.click("#export")
    download.value.save_as(tmp_path / "labels.csv")
    table = read_table(tmp_path / "labels.csv")
    assert table["item"].tolist() == KEY.index.tolist()
    return table.label.tolist()


def test_it_takes_keys_survives_a_reload_and_saves(new_tab, tmp_path):
    tab, shown = new_tab(), []
    for digit in "3121":
        shown.append(tab.inner_text("#premise"))
        tab.keyboard.press(digit)
        tab.reload()
    assert shown == PREMISES and saved(tab, tmp_path) == [C, E, N, E]


def test_two_tabs_add_to_the_same_labels(new_tab, tmp_path):
    first, second = new_tab(), new_tab()
    first.keyboard.type("12")
    expect(second.locator("#status")).to_have_text("Pair 1 of 4. 2 labelled.")
    second.click("#next", click_count=2)
    second.keyboard.type("33")
    expect(first.locator("#status")).to_contain_text("All are labelled")
    assert saved(first, tmp_path) == saved(second, tmp_path) == [E, N, C, C]


def test_a_double_click_or_a_held_key_labels_one_pair(new_tab):
    tab = new_tab()
    tab.dblclick("[data-label=neutral]")
    assert tab.inner_text("#status") == "Pair 2 of 4. 1 labelled."
    for key, status in [("1", "Pair 3 of 4. 2 labelled."), ("Enter", "Pair 4 of 4. 3 labelled.")]:
        for _ in range(3):
            tab.keyboard.down(key)
        tab.keyboard.up(key)
        assert tab.inner_text("#status") == status


def test_saving_an_incomplete_file_asks_first(new_tab, tmp_path):
    tab = new_tab()
    tab.click("#next")
    tab.keyboard.press("2")
    asked = answering(tab, yes=False)
    tab.click("#export")
    assert asked == ["No label yet for 3 of the 4 pairs. Save the incomplete file anyway?"]
    assert tab.inner_text("#status") == "Pair 1 of 4. 1 labelled."
    answering(tab, yes=True)
    assert saved(tab, tmp_path) == ["", N, "", ""]
    assert "3 of the 4 pairs" in tab.inner_text("#saved") and "Send" not in tab.inner_text("#saved")


def test_labelling_a_skipped_pair_leads_to_the_next_skipped_one(new_tab, tmp_path):
    tab = new_tab()
    for key in ["ArrowRight", "2", "ArrowRight", "2", "1"]:
        tab.keyboard.press(key)
    assert tab.inner_text("#status") == "Pair 3 of 4. 3 labelled."
    tab.keyboard.type("31")
    assert saved(tab, tmp_path) == [E, N, C, N] and "Send that file back" in tab.inner_text("#saved")


def test_correcting_a_label_replaces_no_other(new_tab, tmp_path):
    tab = new_tab()
    tab.keyboard.type("111")
    for key in ["ArrowLeft"] * 3 + ["2", "3"]:
        tab.keyboard.press(key)
    assert saved(tab, tmp_path) == [N, E, E, C]


def test_a_second_person_can_start_again(new_tab):
    tab = new_tab()
    tab.keyboard.type("12")
    for yes, status in [(False, "Pair 3 of 4. 2 labelled."), (True, "Pair 1 of 4. 0 labelled.")]:
        answering(tab, yes)
        tab.click("#restart")
        tab.reload()
        assert tab.inner_text("#status") == status


@pytest.mark.parametrize(
    "fault",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('denied'); }})",
        "Object.defineProperty(window, 'localStorage', {value: null})",
        "Storage.prototype.setItem = () => { throw new DOMException('full'); }",
    ],
    ids=["denied", "absent", "full"],
)
def test_it_works_without_local_storage_and_says_so(new_tab, tmp_path, fault):
    tab = new_tab(fault)
    assert tab.inner_text("#premise") == PREMISES[0]
    tab.keyboard.type("1231")
    assert tab.is_visible("#unstored") and saved(tab, tmp_path) == [E, N, C, E]


def test_each_sentence_has_its_own_direction(new_tab):
    tab, directions = new_tab(), {}
    for _ in PREMISES:
        directions[tab.inner_text("#premise")] = tab.eval_on_selector_all(
            "#premise, #hypothesis", "all => all.map(one => getComputedStyle(one).direction)"
        )
        tab.click("#next")
    assert directions == {premise: ["rtl" if premise == HEBREW else "ltr", "ltr"] for premise in PREMISES}


def test_one_more_key_replaces_no_label_and_saving_is_confirmed(new_tab, tmp_path):
    tab = new_tab()
    tab.keyboard.type("12312")
    assert not tab.is_visible("#saved") and saved(tab, tmp_path) == [E, N, C, E] and tab.is_visible("#saved")
    tab.click("#back")
    tab.keyboard.press("2")
    assert not tab.is_visible("#saved") and saved(tab, tmp_path) == [E, N, C, N]
