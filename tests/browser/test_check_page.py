import shutil

from playwright.sync_api import sync_playwright

from nlikit.checking.checked import CheckedAnswer, CheckedSentence
from nlikit.checking.evidence import Evidence
from nlikit.report.checked import as_page

MARKUP = '<img src=x onerror="document.title=1"> & <b>bold</b> {{ 1 + 1 }} ' + "long" * 60


def test_markup_stays_text_and_a_sentence_stands_beside_its_evidence():
    sentence = CheckedSentence(MARKUP, 0, 9, "contradicted", 0.01, [Evidence(2, 5, 14, MARKUP)])
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_content(as_page(MARKUP, 0.5, [CheckedAnswer(MARKUP, "contradicted", 0.01, [sentence])]))
        assert tab.locator("img").count() == 0 and tab.inner_text("body").count(MARKUP) == 4
        claim, evidence = (tab.locator(name).bounding_box() for name in (".sentence mark", "blockquote"))
        assert claim["x"] + claim["width"] <= evidence["x"]
        tab.set_viewport_size({"width": 390, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
