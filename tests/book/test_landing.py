import nbformat
import tiny
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from nlikit import report
from nlikit.report.findings import Judgement, metadata
from nlikit.report.landing import fill_landing_page

GOLD = ["entailment", "neutral"] * 50


def test_the_page_gathers_the_chapters_findings_and_counts_only_the_papers_claims(tmp_path):
    cards = {
        name: tiny.card(GOLD, GOLD[:right] + ["contradiction"] * (100 - right), name="RTE")
        for name, right in {"control": 50, "better": 80}.items()
    }
    effects = report.effects(cards)
    assert [(found.method, found.difference, found.significant) for found in effects.found] == [
        ("better", 30, True)
    ]
    claims = report.verdicts([report.claim("It helps", cards, ["better"], ["RTE"])], cards["control"])
    own = Judgement("Our target", "", "inconclusive", of_a_paper=False)
    outputs = [
        new_output("display_data", {}, metadata=metadata(found))
        for found in (effects.found, claims.verdicts, [own])
    ]
    chapter = new_notebook(cells=[new_markdown_cell("# 2. Title\n\nText"), new_code_cell(outputs=outputs)])
    nbformat.write(chapter, tmp_path / "two.ipynb")
    (page := tmp_path / "index.md").write_text("<!-- count -->\n<!-- effects -->\n<!-- claims -->")

    fill_landing_page(page, [tmp_path / "two.ipynb"])
    text = page.read_text()
    assert "1 claims, the verdict at this scale is “holds” for **1**." in text
    assert "| It helps | +30.0 [" in text and "[holds](two.ipynb){.verdict .holds}†" in text
    assert "| Our target |" in text and (tmp_path / "effects.png").stat().st_size > 1000
