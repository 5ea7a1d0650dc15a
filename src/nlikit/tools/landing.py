"""Filling the landing page from the chapters that have just run."""

import os
from collections.abc import Sequence
from pathlib import Path

import nbformat

from nlikit.cache import digest
from nlikit.report.landing import Chapter, claim_count, claim_table, effect_plot

PICTURE = "effects.png"


def fill_landing_page(page: Path, notebooks: Sequence[Path]) -> None:
    """Replace the comments `<!-- effects -->`, `<!-- count -->` and `<!-- claims -->`, where it has them."""
    links = [Path(os.path.relpath(path, page.parent)).as_posix() for path in notebooks]
    chapters = [Chapter.of(nbformat.read(path, 4), link) for path, link in zip(notebooks, links, strict=True)]
    parts = {"count": claim_count(chapters), "claims": claim_table(chapters), "effects": ""}
    if plot := effect_plot(chapters):
        # The README shows a committed copy, and a test tells by this hash whether that is still true.
        shown = [
            (*effect[:3], round(effect.difference)) for chapter in chapters for effect in chapter.effects
        ]
        plot.figure.savefig(page.with_name(PICTURE), dpi=150, metadata={"Comment": digest(shown)})
        alt = "A heat map of each method's effect on each test set"
        parts["effects"] = f":::{{figure}} {PICTURE}\n:alt: {alt}\n\n{plot.caption}\n:::"
    text = page.read_text(encoding="utf-8")
    for name, part in parts.items():
        text = text.replace(f"<!-- {name} -->", part)
    page.write_text(text, encoding="utf-8")
