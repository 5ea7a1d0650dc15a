"""The landing page, filled from the chapters that have just run: their headlines, claims and effects."""

import math
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import starmap
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd

from nlikit.cache import digest
from nlikit.data.evalset import ADVERSARIAL, SET_NAMES
from nlikit.report.plots import BLUE, VERMILION, Plot, panels
from nlikit.report.prose import listed
from nlikit.report.replication import FINISHED, UNDECIDED, VERDICTS
from nlikit.report.table import Effect, Headline, Judgement, Mark, findings_in, number, origin, spoken, titled

PICTURE = "effects.png"

_FULL_COLOUR = 12  # points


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


def effect_plot(chapters: Sequence[Chapter]) -> Plot | None:
    from matplotlib.colors import LinearSegmentedColormap

    table = pd.DataFrame(
        {"chapter": chapter.title.partition(".")[0] + ", finished" * effect.second_stage} | effect._asdict()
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
        text = (
            "·"
            if np.isnan(value)
            else number(value, signed=True, digits=0).replace("+0", "0") + ("*" if sure else "")
        )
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


def claim_count(chapters: Sequence[Chapter]) -> str:
    by_claim, by_setting = defaultdict(set), defaultdict(list)
    for chapter in chapters:
        for found in chapter.verdicts:
            by_claim[chapter.title, found.claim].add(found.verdict)
            by_setting[FINISHED if found.setting == FINISHED else "in the papers' way"].append(found.verdict)

    def tally(setting: str, verdicts: list[str]) -> str:
        counts = (f"“{one}” for **{verdicts.count(one)}**" for one in VERDICTS if one in verdicts)
        return f"Of the {len(verdicts)} that were tested {setting}, the verdict here is {listed(counts)}."

    undecided = list(by_claim.values()).count({UNDECIDED})
    total = f"Of the papers' {len(by_claim)} claims, **{undecided}** are undecided wherever they were tested."
    return " ".join([total, *starmap(tally, by_setting.items())])


def claim_plot(chapters: Sequence[Chapter]) -> str:
    pages = {(one.title, one.link.removesuffix(".ipynb") + ".html"): one.verdicts for one in chapters}
    return f"```{{raw}} html\n{forest(pages)}\n```"


def headlines(chapters: Sequence[Chapter]) -> str:
    lines = [
        f"- {text} [Chapter {chapter.title.partition('.')[0]}]({chapter.link})"
        for chapter in chapters
        for text in chapter.headlines
    ]
    synthetic = any(effect.synthetic for chapter in chapters for effect in chapter.effects)
    warning = (
        ":::{warning}\nThis copy was built on a generated corpus. Every figure in it is synthetic, and says "
        "nothing about real corpora.\n:::\n"
    )
    return "\n".join([*([warning] if synthetic else []), *lines])


def fill_landing_page(page: Path, notebooks: Sequence[Path]) -> None:
    """Replace the comments `<!-- headlines -->`, `count`, `claims` and `effects`, where it has them."""
    links = [Path(os.path.relpath(path, page.parent)).as_posix() for path in notebooks]
    chapters = [Chapter.of(nbformat.read(path, 4), link) for path, link in zip(notebooks, links, strict=True)]
    parts = {"headlines": headlines(chapters), "count": claim_count(chapters), "claims": claim_plot(chapters)}
    parts["effects"] = ""
    if plot := effect_plot(chapters):
        # The README shows a committed copy, and a test tells by this hash whether that is still true.
        shown = [
            (*effect[:3], round(effect.difference)) for chapter in chapters for effect in chapter.effects
        ]
        plot.figure.savefig(page.with_name(PICTURE), dpi=150, metadata={"Comment": digest(shown)})
        alt = "A heat map of each method's effect on each test set"
        parts["effects"] = f":::{{figure}} {PICTURE}\n:alt: {alt}\n:width: 100%\n\n{plot.caption}\n:::"
    text = page.read_text(encoding="utf-8")
    for name, part in parts.items():
        text = text.replace(f"<!-- {name} -->", part)
    page.write_text(text, encoding="utf-8")


_LONGEST_AXIS = 20  # points
_KEY = (
    '<p class="key"><span><span class="ours">●</span> ours, with its 95% interval</span> '
    '<span><span class="paper">◆</span> the paper’s</span> <span>† one seed</span> '
    "<span>A value beyond the axis stands at its end.</span></p>"
)


def forest(chapters: Mapping[tuple[str, str], Sequence[Judgement]]) -> str:
    """`chapters` has the verdicts of each title and page. All differences in points share one axis."""
    marks = [Mark(*found.mark) for verdicts in chapters.values() for found in verdicts if found.mark]
    furthest = max((abs(value or 0) for mark in marks for value in mark[:4]), default=0)
    points = min(5 * math.ceil(max(furthest, 1) / 5), _LONGEST_AXIS)
    rows = (row for place, verdicts in chapters.items() for row in _chapter(*place, verdicts, points))
    return f'<div class="forest">{_KEY}{"".join(rows)}</div>'


def _chapter(title: str, page: str, verdicts: Sequence[Judgement], points: int) -> Iterator[str]:
    heading, axis = f'<a href="{page}"><b>{escape(title)}</b></a>', 0
    claims = [found.claim for found in verdicts]
    for found in sorted(verdicts, key=lambda found: claims.index(found.claim)):
        mark = Mark(*found.mark) if found.mark else None
        limit = 1 if mark and mark.is_correlation else points
        if limit != axis:
            unit = "r" if limit == 1 else "points"
            ticks = f"<span>−{limit}</span><span>0 {unit}</span><span>+{limit}</span>"
            yield f'<div class="axis"><span>{heading}</span><small>{ticks}</small></div>'
            heading, axis = "", limit
        yield _row(found, page, _drawn(mark, limit, found) if mark else "<span></span>")


def _row(found: Judgement, page: str, picture: str) -> str:
    tone = found.verdict.replace(" ", "-").replace("'", "")
    verdict = f'<a class="verdict {tone}" href="{page}#{found.anchor}">{found.verdict}</a>'
    figures = found.measured + (f"; paper {found.paper}" if found.paper not in ("", "–") else "")
    setting = f", <i>{found.setting}</i>" if found.setting else ""
    remarks = f"<small>{escape('; '.join(found.remarks))}</small>" if found.remarks else ""
    return (
        f"<div><span>{escape(found.claim)}{setting}<small>{escape(figures)}</small></span>{picture}"
        f"<span>{verdict}{'†' if found.provisional else ''}{remarks}</span></div>"
    )


def _drawn(mark: Mark, limit: int, found: Judgement) -> str:
    def x(value: float) -> str:
        return f"{50 + 50 * max(-1, min(1, value / limit)):.1f}%"

    shapes = [
        '<line class="zero" x1="50%" x2="50%" y2="100%"/>',
        f'<line class="ours" x1="{x(mark.low)}" x2="{x(mark.high)}" y1="40%" y2="40%"/>',
        f'<circle class="ours" cx="{x(mark.estimate)}" cy="40%" r="3.5"/>',
    ]
    if mark.paper is not None:
        shapes.append(f'<svg x="{x(mark.paper)}" y="68%"><path class="paper" d="M-4 0 0 4 4 0 0-4z"/></svg>')
    return f'<svg role="img" aria-label="{escape(found.measured)}">{"".join(shapes)}</svg>'
