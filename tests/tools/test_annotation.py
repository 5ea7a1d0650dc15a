import shutil

import pandas as pd
import pytest
import tiny

from nlikit.chapters.augment import annotation
from nlikit.chapters.augment.quality import vote_table
from nlikit.data.files import read_table, write_table
from nlikit.errors import InputError
from nlikit.scoring.votes import fleiss_kappa, majority

E, N, C = "entailment", "neutral", "contradiction"
AWKWARD = ["=1+1", "</script><b>bold</b>"]
TABLES = {"swap": tiny.PAIRS.head(2).assign(premise=AWKWARD), "mlm": tiny.PAIRS.tail(2)}


@pytest.fixture
def key(tmp_path):
    key = annotation.answer_key({method: table.label for method, table in TABLES.items()})
    annotation.write_task(key, TABLES, tmp_path / "task")
    return key


def test_majority_ties_and_kappa():
    votes = pd.DataFrame([[E, E, E], [E, E, N], [E, N, C], [C, C, C]])
    assert majority(votes).fillna("tie").tolist() == [E, E, "tie", C]
    observed, expected = (1 + 1 / 3 + 0 + 1) / 4, (6**2 + 2**2 + 4**2) / 12**2
    assert fleiss_kappa(votes) == pytest.approx((observed - expected) / (1 - expected))


def test_the_sheet_is_blind_and_its_labels_come_back(key, tmp_path):
    sheet = read_table(tmp_path / "task/for_annotators/sheet.xlsx")
    assert list(sheet) == ["item", "premise", "hypothesis", "label"]
    assert set(sheet.label) == {""} and set(AWKWARD) <= set(sheet.premise)
    assert key.method.tolist() != ["swap", "swap", "mlm", "mlm"]
    truth = pd.concat(TABLES.values()).set_index("premise").label
    write_table(sheet.assign(label=sheet.premise.map(truth).str.upper())[::-1], tmp_path / "a.xlsx")
    write_table(sheet.assign(label="e"), tmp_path / "b.csv")
    cells = vote_table(key, annotation.read_votes(key, [tmp_path / "a.xlsx", tmp_path / "b.csv"]), "").cells
    assert cells.ties.to_dict() == {"mlm": 2, "swap": 0}
    assert [cell.text for cell in cells["majority agrees"]] == ["0.0", "100.0"]


def test_faulty_labels_are_named_by_row(key, tmp_path):
    write_table(pd.DataFrame({"item": key.index[:3], "label": [E, "", "nuetral"]}), tmp_path / "a.csv")
    with pytest.raises(InputError, match=r"row 3 .* no label; row 4 .*'nuetral'; q.*-4 is missing"):
        annotation.read_votes(key, [tmp_path / "a.csv", tmp_path / "b.csv"])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_takes_keys_survives_a_reload_and_exports(key, tmp_path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "task/for_annotators/page.html").as_uri())
        shown = []
        for digit in "3121":
            shown.append(page.inner_text("#premise"))
            page.keyboard.press(digit)
            page.reload()
        with page.expect_download() as download:
            page.click("#export")
        download.value.save_as(tmp_path / "labels.csv")
    assert shown == annotation.in_key_order(key, TABLES).premise.tolist()
    assert read_table(tmp_path / "labels.csv").to_dict("list") == {
        "item": [*key.index],
        "label": [C, E, N, E],
    }
