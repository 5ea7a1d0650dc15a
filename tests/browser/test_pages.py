"""The built book in a real browser. `make browse` builds it and runs these; `make test` leaves them out."""

import re
import shutil
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from nlikit.runs.project import own_project

ROOT = own_project()
HTML = ROOT / "_build" / "html"
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())
WIDTHS = {"desktop": 1366, "phone": 375}
LITTER = r"Warning:|Traceback|\d+%\||\d(it|pair|step)/s|/(home|root|tmp|work|Users)/|<!--|\{cite"

# A table that is wider than its column must lie in a box that scrolls.
TABLES = """tables => tables.filter(table => table.checkVisibility()).flatMap(table => {
    const column = table.closest("article").getBoundingClientRect().right;
    let box = table.parentElement;
    while (getComputedStyle(box).overflowX == "visible" && box.tagName != "ARTICLE") box = box.parentElement;
    const edge = box.getBoundingClientRect().right;
    if (table.getBoundingClientRect().right <= Math.min(edge, column) + 1) return [];
    const scrolls = ["auto", "scroll"].includes(getComputedStyle(box).overflowX) && edge <= column + 1;
    return [{scrolls, start: table.innerText.slice(0, 60)}];
})"""


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.route(re.compile("^https?:"), lambda route: route.abort())
        yield tab


def opened(tab, page, width="desktop"):
    tab.set_viewport_size({"width": WIDTHS[width], "height": 900})
    tab.goto((HTML / f"{page}.html").as_uri())
    return tab


@cache
def anchors(path):
    return {"", *re.findall(r'\bid="([^"]+)"', path.read_text())} if path.suffix == ".html" else {""}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_images_lead_somewhere_and_no_litter_is_left(tab, page):
    links = opened(tab, page).eval_on_selector_all("a[href]", "links => links.map(link => link.href)")
    local = [url for url in map(urlsplit, set(links)) if url.scheme == "file"]
    assert len(local) >= len(PAGES) - 1
    for url in local:
        target = HTML / unquote(url.path)
        assert target.is_file() and unquote(url.fragment) in anchors(target), url.geturl()
    broken = "images => images.filter(image => !image.naturalWidth || !image.alt).map(image => image.src)"
    assert tab.eval_on_selector_all("article img", broken) == []
    assert not re.search(LITTER, tab.text_content("article"))


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("page", PAGES)
def test_nothing_is_cut_off(tab, page, width):
    too_wide = opened(tab, page, width).eval_on_selector_all("article table", TABLES)
    assert [table for table in too_wide if width == "desktop" or not table["scrolls"]] == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= WIDTHS[width]


def test_a_table_that_is_cut_off_would_be_noticed(tab):
    opened(tab, "book/index").add_style_tag(
        content="table {min-width: 2000px} article div {overflow: hidden !important}"
    )
    assert [table["scrolls"] for table in tab.eval_on_selector_all("article table", TABLES)] == [False]


def test_the_landing_page_has_every_chapters_verdicts(tab):
    shown = opened(tab, "book/index").eval_on_selector_all(
        "a.verdict", "all => all.map(a => [a.href, a.text])"
    )
    for page in (page for page in PAGES if page.startswith("notebooks") and "own_data" not in page):
        own = opened(tab, page).locator("table:has(th:text-is('verdict')) td:last-child").all_inner_texts()
        assert own and [text for url, text in shown if page in url] == [cell.split("\n")[0] for cell in own]


def test_the_readmes_picture_shows_the_recorded_effects():
    built, committed = HTML / "_images/effects.png", ROOT / "book/effects.png"
    digests = [Image.open(path).text["Comment"] for path in (built, committed)]
    assert digests[0] == digests[1], f"Copy {built} to {committed}."
