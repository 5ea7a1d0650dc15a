"""Plots in one colour-blind-safe style."""

import base64
import io
import textwrap
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from nlikit.report.table import SYNTHETIC, data_origin, spoken, titled
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scores import Scorecard

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette.
BLUE, VERMILION, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#777777"
SERIES = [(GREY, "o"), (BLUE, "s"), (ORANGE, "^"), (GREEN, "D"), (VERMILION, "v")]
_COLUMN_INCHES, _SMALL_TYPE = 3.3, 7
CHANGE_KEY = "Bars are paired 95% intervals. Filled points are significant after Holm's correction."


@dataclass(frozen=True, repr=False)
class Plot:
    figure: "Figure"
    caption: str

    def __repr__(self) -> str:
        return f"Plot: {self.caption}"

    def png(self) -> bytes:
        return _png(self.figure, dpi=130)

    def save(self, path: str | Path) -> None:
        """One column of a paper wide. The suffix of `path`, like .pdf, sets the format.

        The `caption` is left to the paper, but a plot of synthetic data says so under its axes.
        """
        import matplotlib

        mark = "Synthetic data" if SYNTHETIC in self.caption else ""
        with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):  # Publishers refuse Type 3.
            in_one_column(self.figure, mark).savefig(Path(path).expanduser(), dpi=300)

    def _repr_html_(self) -> str:
        text, width = escape(self.caption), 95 * self.figure.get_figwidth()
        wide, narrow = (
            f"data:image/png;base64,{base64.b64encode(png).decode()}"
            for png in (self.png(), _png(in_one_column(self.figure), dpi=180))
        )
        image = f'<img src="{wide}" alt="{text}" style="width: {width:.0f}px; max-width: 100%">'
        picture = f'<picture><source media="(max-width: 599px)" srcset="{narrow}">{image}</picture>'
        return f'<div>{picture}<p style="font-size: .82rem; opacity: .85">{text}</p></div>'


def _png(figure: "Figure", dpi: int) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=dpi)
    return buffer.getvalue()


def in_one_column(figure: "Figure", footnote: str = "") -> "Figure":
    """A narrow copy, with its panels one under another, and its type no smaller than a paper allows."""
    from matplotlib.text import Text

    narrow = deepcopy(figure)
    plots = [axes for axes in narrow.axes if axes.get_subplotspec() and axes.get_visible()]
    rows = plots[0].get_subplotspec().get_gridspec().nrows  # type: ignore[union-attr]
    lines = textwrap.wrap(footnote, 62)
    below = 0.115 * len(lines) + (0.06 if lines else 0)
    height = 0.75 * figure.get_figheight() / rows * len(plots) + 0.25 * len(plots) + below
    narrow.set_size_inches(_COLUMN_INCHES, height)
    grid = narrow.add_gridspec(len(plots), 1)
    for place, axes in enumerate(plots):
        axes.set_subplotspec(grid[place])
        axes.set_aspect("auto")
        axes.tick_params(
            labelsize=_SMALL_TYPE, labelleft=True, labelbottom=axes.xaxis.get_ticks_position() != "top"
        )
    for axes in [
        axes for axes in narrow.axes if axes not in plots
    ]:  # A heat map's numbers need no colour bar.
        axes.remove()
    if shared := narrow.get_supxlabel():  # It would lie on the footnote.
        plots[-1].set_xlabel(shared)
        narrow.supxlabel("")
    for legend in list(narrow.legends):
        labels = [text.get_text() for text in legend.get_texts()]
        handles = [handle for handle in legend.legend_handles if handle]
        narrow.legends.remove(legend)  # A copy's own `remove` is still bound to the original's list.
        narrow.legend(
            handles,
            labels,
            loc="outside upper center",
            ncols=2,
            frameon=False,
            fontsize=_SMALL_TYPE,
        )
    for text in narrow.findobj(Text):
        text.set_fontsize(min(text.get_fontsize(), _SMALL_TYPE))
    narrow.set_layout_engine("constrained", rect=(0, below / height, 1, 1 - below / height))
    narrow.text(0.01, 0.03 / height, "\n".join(lines), size=_SMALL_TYPE, va="bottom", parse_math=False)
    return narrow


def panels(
    width: float, height: float, columns: int = 1, rows: int = 1, share_x: bool = True, share_y: bool = True
) -> tuple["Figure", list["Axes"]]:
    from matplotlib.figure import Figure

    figure = Figure((width, height), layout="constrained")
    axes = list(figure.subplots(rows, columns, sharex=share_x, sharey=share_y, squeeze=False).flat)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=9)
    return figure, axes


def difference_plot(cards: Mapping[str, Scorecard], names: Sequence[str], against: str = "control") -> Plot:
    names = cards[against].named(names)
    found = {
        method: compare(cards[against], card, names) for method, card in cards.items() if method != against
    }
    rows = -(-len(names) // 3)
    figure, axes = panels(7.6, rows * (0.5 + 0.2 * len(found)) + 0.4, columns=min(len(names), 3), rows=rows)
    for spare in axes[len(names) :]:
        spare.remove()
    for panel, name in zip(axes, names, strict=False):
        panel.axvline(0, color="k", linewidth=0.6)
        for place, differences in enumerate(found.values()):
            draw_change(panel, place, differences[name])
        panel.set_title(titled(name), size=10)
    axes[0].set_yticks(range(len(found)), list(found))
    axes[0].invert_yaxis()
    figure.supxlabel(f"Difference from {spoken(against)} (points)", size=10)
    return Plot(figure, f"{card_origin(cards[against])} {CHANGE_KEY}")


def draw_change(axes: "Axes", place: int, change: Difference, upright: bool = False) -> None:
    colour = (BLUE if change.difference > 0 else VERMILION) if change.significant else GREY
    turned = slice(None, None, -1 if upright else 1)
    axes.plot(*[change.ci, [place, place]][turned], color=colour)
    face = colour if change.significant else "w"
    axes.plot(*[change.difference, place][turned], "o", color=colour, mfc=face, ms=5)


def card_origin(card: Scorecard) -> str:
    return data_origin(scored.test_set for scored in card.sets.values())
