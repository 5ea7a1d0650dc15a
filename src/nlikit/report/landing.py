"""The landing page, filled from the chapters that have just run: their headlines, claims and effects."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd

from nlikit.cache import digest
from nlikit.data.evalset import ADVERSARIAL, SET_NAMES
from nlikit.report.plots import BLUE, VERMILION, Plot, panels
from nlikit.report.prose import AT_CHANCE, listed
from nlikit.report.replication import FINISHED, NO_VERDICT, SCRATCH, SMALLER, UNDECIDED
from nlikit.report.table import (
    Effect,
    Headline,
    Judgement,
    findings_in,
    number,
    origin,
    spoken,
    titled,
    without_codes,
)

PICTURE = "effects.png"

_FULL_COLOUR = 12  # points
_INTERVAL = re.compile(r" \[[−\d.]+, [−\d.]+\]")
_TITLE_AND_SENTENCE = re.compile(r"(\*\*.+?\*\* )?.+?(\.(?=\s)|$)", re.DOTALL)
_MIXED = "mixed"
# How the count speaks of one claim, and of several.
_COUNTED = {
    "holds": ("holds", "hold"),
    "reversed": ("is reversed", "are reversed"),
    SMALLER: ("has a smaller effect than in the paper", "have a smaller effect than in the paper"),
    _MIXED: ("depends on the setting", "depend on the setting"),
    UNDECIDED: ("is undecided", "are undecided"),
    NO_VERDICT: ("has no verdict", "have no verdict"),
}


@dataclass(frozen=True)
class Chapter:
    title: str
    link: str
    effects: list[Effect]
    verdicts: list[Judgement]
    headlines: list[str]

    @classmethod
    def of(cls, notebook: Any, link: str) -> "Chapter":
        found = list(findings_in(notebook))
        return cls(
            notebook.cells[0].source.partition("\n")[0].lstrip("# "),
            link,
            [finding for finding in found if isinstance(finding, Effect)],
            [finding for finding in found if isinstance(finding, Judgement)],
            [finding.text for finding in found if isinstance(finding, Headline)],
        )

    @property
    def number(self) -> str:
        return self.title.partition(".")[0]

    @property
    def claims(self) -> dict[str, dict[str, Judgement]]:
        """Each claim's verdict in each setting."""
        claims: dict[str, dict[str, Judgement]] = {}
        for judgement in self.verdicts:
            claims.setdefault(judgement.claim, {})[judgement.setting or SCRATCH] = judgement
        return claims


def effect_plot(chapters: Sequence[Chapter]) -> Plot | None:
    from matplotlib.colors import LinearSegmentedColormap

    table = pd.DataFrame(
        {"chapter": chapter.number + ", finished" * effect.second_stage} | effect._asdict()
        for chapter in chapters
        for effect in chapter.effects
    )
    if table.empty:
        return None
    keys = ["chapter", "against", "method"]
    rows = pd.MultiIndex.from_frame(table[keys].drop_duplicates())
    names = [name for name in SET_NAMES if name in set(table.test_set)]
    grid = table.pivot(index=keys, columns="test_set").reindex(rows)
    differences, significant = grid.difference[names].to_numpy(float), grid.significant[names].eq(True)

    figure, (axes,) = panels(8.2, 2.2 + 0.19 * len(rows))
    colours = LinearSegmentedColormap.from_list("effect", [VERMILION, "w", BLUE])
    image = axes.imshow(differences, cmap=colours, vmin=-_FULL_COLOUR, vmax=_FULL_COLOUR, aspect="auto")
    for (row, column), value in np.ndenumerate(differences):
        sure, depth = bool(significant.iloc[row, column]), value / _FULL_COLOUR
        ink = "w" if depth > 0.7 else "k" if sure or abs(depth) > 0.4 else "#555555"
        text = _in_a_square(value, sure)
        axes.text(column, row, text, ha="center", va="center", size=7.5, color=ink, weight=400 + 300 * sure)
    groups = rows.droplevel("method")
    for row in np.flatnonzero(~groups.duplicated())[1:]:
        axes.axhline(row - 0.5, color="k", linewidth=0.5)
    axes.axvline(len(set(names) & set(ADVERSARIAL)) - 0.5, color="k", linewidth=0.5)
    axes.set_xticks(
        range(len(names)), map(titled, names), rotation=50, ha="left", rotation_mode="anchor", size=8.5
    )
    axes.set_yticks(range(len(rows)), [f"{method}  ({chapter})" for chapter, _, method in rows], size=8.5)
    axes.set(xlabel="Test set: adversarial, then ordinary", ylabel="Method (chapter)")
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="Change in score (points)", extend="both", shrink=0.5, pad=0.015)
    blocks = groups.unique().to_frame(index=False).groupby("against", sort=False).chapter
    baselines = listed(f"{spoken(against)} ({'; '.join(used_in)})" for against, used_in in blocks)
    finished = "A “finished” model knew NLI before. " if table.second_stage.any() else ""
    return Plot(
        figure,
        f"{origin(table.synthetic.any())} Each block has its own model and baseline, so compare within a "
        f"block. The baselines are {baselines}. {finished}* is significant after Holm's correction, as in "
        "the chapter's table, and a dot was not scored. The chapters give the intervals.",
    )


def _in_a_square(difference: float, significant: bool) -> str:
    """In whole points, unless that would put a star on 0."""
    if np.isnan(difference):
        return "·"
    if round(difference):
        return number(difference, signed=True, digits=0) + "*" * significant
    return number(difference, signed=True).replace("0.", ".") + "*" if significant else "0"


def claim_count(chapters: Sequence[Chapter]) -> str:
    """Each claim is counted once, by the settings that decide it."""
    counts = Counter(
        _overall({judgement.verdict for judgement in settings.values()})
        for chapter in chapters
        for settings in chapter.claims.values()
    )
    parts = (
        f"**{counts[kind]}** {one if counts[kind] == 1 else several}"
        for kind, (one, several) in _COUNTED.items()
        if counts[kind]
    )
    return f"Of the papers' {counts.total()} claims, {listed(parts)}."


def _overall(verdicts: set[str]) -> str:
    if decided := verdicts - {UNDECIDED, NO_VERDICT}:
        return _MIXED if len(decided) > 1 else decided.pop()
    return UNDECIDED if UNDECIDED in verdicts else NO_VERDICT


def _needs_a_larger_model(judgement: Judgement) -> bool:
    return any(remark.startswith(AT_CHANCE) for remark in judgement.remarks)


def claim_table(chapters: Sequence[Chapter]) -> str:
    """A row a claim, with its settings side by side, and a note on the marks that it uses."""
    headings = "".join(f"<th>{name.capitalize()}</th>" for name in ("claim", "paper", SCRATCH, FINISHED))
    rows = "".join(row for chapter in chapters if chapter.verdicts for row in _rows(chapter))
    table = f'<table class="claims"><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table>'
    judgements = [judgement for chapter in chapters for judgement in chapter.verdicts]
    parts = [f"```{{raw}} html\n{table}\n```"]
    if any(judgement.provisional and judgement.verdict != NO_VERDICT for judgement in judgements):
        parts.append("† This verdict rests on one training run of each method.")
    if any(map(_needs_a_larger_model, judgements)):
        parts += [
            "‡ The model that the method is compared with does no better than chance on a test set of the "
            "claim, so the test could not have shown the effect. These claims need the larger models of the "
            "`gpu` profile:",
            "```console\n$ nlikit book --profile gpu --live\n```",
        ]
    return "\n\n".join(parts)


def _rows(chapter: Chapter) -> Iterator[str]:
    page = chapter.link.removesuffix(".ipynb") + ".html"
    yield f'<tr><th colspan="4"><a href="{page}">{escape(chapter.title)}</a></th></tr>'
    for claim, settings in chapter.claims.items():
        paper = next(iter(settings.values())).paper
        cells = {"paper": escape(paper) if paper != "–" else ""}
        for setting in (SCRATCH, FINISHED):
            cells[setting] = _verdict(settings[setting], page) if setting in settings else ""
        row = "".join(f'<td data-heading="{heading}">{text}</td>' for heading, text in cells.items())
        yield f"<tr><td>{escape(without_codes(claim))}</td>{row}</tr>"


def _verdict(judgement: Judgement, page: str) -> str:
    tone = judgement.verdict if judgement.verdict in ("holds", "reversed") else ""
    link = f'<a class="verdict {tone}" href="{page}#{judgement.anchor}">{judgement.verdict}</a>'
    if judgement.verdict == NO_VERDICT:
        return link + "‡" * _needs_a_larger_model(judgement)
    return f"{link}{'†' * judgement.provisional} <small>{escape(judgement.measured)}</small>"


def in_brief(headline: str) -> str:
    """Its title and its first sentence, without the interval."""
    opening = _TITLE_AND_SENTENCE.match(_INTERVAL.sub("", headline))
    return opening[0] if opening else ""


def headlines(chapters: Sequence[Chapter], numbers: Sequence[str] = ()) -> str:
    """A line for the headline of each of the chapters `numbers`, or else of every chapter."""
    lines = [
        f"- {in_brief(text)} ([Chapter {chapter.number}]({chapter.link}))"
        for chapter in chapters
        if not numbers or chapter.number in numbers
        for text in chapter.headlines
    ]
    synthetic = any(effect.synthetic for chapter in chapters for effect in chapter.effects)
    warning = (
        ":::{warning}\nThis copy was built on a generated corpus. Every figure in it is synthetic, and says "
        "nothing about real corpora.\n:::\n"
    )
    return "\n".join([*([warning] if synthetic else []), *lines])


def fill_landing_page(page: Path, notebooks: Sequence[Path]) -> None:
    """Replace the comments `<!-- headlines -->`, `count`, `claims` and `effects`, where `page` has them.

    `<!-- headlines 1 4 -->` takes those of chapters 1 and 4 alone. `notebooks` must have been executed.
    """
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
        options = f":alt: {alt}\n:width: 100%\n:figclass: wide"
        parts["effects"] = f":::{{figure}} {PICTURE}\n{options}\n\n{plot.caption}\n:::"
    text = page.read_text(encoding="utf-8")
    text = re.sub(r"<!-- headlines([ \d]+)-->", lambda asked: headlines(chapters, asked[1].split()), text)
    for name, part in parts.items():
        text = text.replace(f"<!-- {name} -->", part)
    page.write_text(text, encoding="utf-8")
