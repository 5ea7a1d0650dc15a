"""The built book in a real browser. `make browse` builds it and runs these; `make test` leaves them out."""

import re
import shutil
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from nlikit.report.replication import VERDICTS
from nlikit.runs.profile import bundled_project

ROOT = bundled_project()
HTML = ROOT / "_build" / "html"
PAGES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())
WIDTHS = {"desktop": 1280, "tablet": 820, "phone": 390}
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


@pytest.mark.parametrize("width", ["desktop", "phone"])
@pytest.mark.parametrize("page", PAGES)
def test_nothing_is_cut_off(tab, page, width):
    too_wide = opened(tab, page, width).eval_on_selector_all("article table", TABLES)
    assert [table for table in too_wide if width == "desktop" or not table["scrolls"]] == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= WIDTHS[width]


def test_a_table_that_is_cut_off_would_be_noticed(tab):
    opened(tab, "book/manual/start").add_style_tag(
        content="table {min-width: 2000px} article div {overflow: hidden !important}"
    )
    assert [table["scrolls"] for table in tab.eval_on_selector_all("article table", TABLES)] == [False]


@pytest.mark.parametrize(("number", "claims"), {1: 6, 2: 7, 3: 5, 4: 5, 5: 2, 6: 4, 7: 2}.items())
def test_the_landing_page_has_every_chapters_verdicts(tab, number, claims):
    (page,) = [page for page in PAGES if page.startswith(f"notebooks/0{number}")]
    shown = opened(tab, "book/index").locator(f"a.verdict[href*='{page}']").all_inner_texts()
    table = opened(tab, page).locator("table.verdicts")
    cells = [cell.split("\n")[0] for cell in table.locator("td").all_inner_texts()]
    assert table.locator("tbody tr").count() == claims
    assert shown == [cell for cell in cells if cell in VERDICTS]


def test_the_readme_quotes_the_landing_page(tab):
    quoted = re.findall(r"^> (.*)$", (ROOT / "README.md").read_text("utf-8"), re.M)
    page = opened(tab, "book/index").inner_text("article")
    assert quoted and all(finding.replace("**", "") in page.replace("’", "'") for finding in quoted)


def test_the_first_page_opens_with_five_findings_of_one_figure_each(tab):
    findings = opened(tab, "book/index").locator("#what-the-book-found li").all_inner_texts()
    assert [len(re.findall(r"\d\.\d\b", finding)) for finding in findings] == [1] * 5


def test_the_heat_maps_numbers_can_be_read_on_a_phone(tab):
    picture = opened(tab, "book/index", "phone").locator("figure.wide img")
    pixels_a_point = picture.bounding_box()["width"] / (8.2 * 72)
    assert 7.5 * pixels_a_point > 10


@pytest.mark.parametrize("page", ["notebooks/02_debias", "notebooks/03_augment"])
def test_on_a_phone_each_cell_of_a_claim_shows_its_own_heading(tab, page):
    headings = opened(tab, page).locator("table.verdicts thead th").all_inner_texts()[1:]
    cells = opened(tab, page, "phone").locator("table.verdicts tbody tr").first.locator("td")
    shown = cells.evaluate_all("cells => cells.map(cell => getComputedStyle(cell, '::before').content)")
    assert shown == [f'"{heading}"' for heading in headings]
    expect(tab.locator("table.verdicts thead")).to_be_hidden()


def test_the_copy_button_leaves_the_prompts_out(tab):
    opened(tab, "book/index").evaluate("addEventListener('copy', event => copied = event.target.value)")
    block = tab.locator("#how-to-start .highlight")
    block.hover()
    block.locator("button.copybtn").click()
    assert tab.evaluate("copied").splitlines() == block.inner_text().replace("$ ", "").strip().splitlines()


@pytest.mark.parametrize("width", ["phone", "tablet"])
@pytest.mark.parametrize(("button", "link"), [("primary", "Getting started"), ("secondary", "Things to try")])
def test_the_menu_and_the_contents_open(tab, width, button, link):
    opened(tab, "notebooks/02_debias", width).locator(f"button.{button}-toggle").click()
    expect(tab.locator("dialog[open]").get_by_role("link", name=link)).to_be_in_viewport()


def test_a_page_has_one_search_box_asks_for_no_network_and_logs_no_error(tab):
    fresh, faults = tab.context.browser.new_page(), []
    fresh.route(re.compile("^https?:"), lambda route: (faults.append(route.request.url), route.abort()))
    fresh.on("pageerror", lambda error: faults.append(error))
    assert opened(fresh, "notebooks/02_debias").locator(".search-button-field:visible").count() == 1
    assert faults == []


@pytest.mark.parametrize("page", [page for page in PAGES if page.startswith("notebooks")])
def test_a_chapters_equations_are_drawn_and_its_plots_and_verdicts_can_be_read_on_a_phone(tab, page):
    equations = opened(tab, page, "phone").locator("math[display=block]").all()
    assert equations and all(one.bounding_box()["height"] > 12 for one in equations)
    assert not any("\\" in one.text_content() for one in tab.locator("math").all())
    # A phone gets the narrow plot, of 180 dots an inch, so this keeps its 7-point text above 9 pixels.
    scales = tab.eval_on_selector_all("article img", "all => all.map(one => one.width / one.naturalWidth)")
    assert all(scale > 0.56 for scale in scales)
    for verdict in tab.locator("table.verdicts td:last-child").all():
        assert verdict.bounding_box()["x"] + verdict.bounding_box()["width"] <= WIDTHS["phone"]


@pytest.mark.parametrize(
    ("term", "page"),
    [
        ("HANS", "02_debias"),
        ("SNLI-hard", "01_benchmark"),
        ("Breaking NLI", "01_benchmark"),
        ("stress tests", "01_benchmark"),
        ("IS-SD", "glossary"),
        ("confidence interval", "statistics"),
        ("product of experts", "02_debias"),
        ("back-translation", "03_augment"),
        ("knowledge distillation", "08_harden"),
        ("weight interpolation", "08_harden"),
    ],
)
def test_the_search_finds_the_fields_words(tab, term, page):
    tab.goto(f"{(HTML / 'search.html').as_uri()}?q={term}")
    expect(tab.locator(f"ul.search a[href*='{page}']").first).to_be_visible()


def test_the_readmes_picture_shows_the_recorded_effects():
    built, committed = HTML / "_images/effects.png", ROOT / "book/effects.png"
    digests = [Image.open(path).text["Comment"] for path in (built, committed)]
    assert digests[0] == digests[1], f"Copy {built} to {committed}."
