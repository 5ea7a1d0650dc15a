"""Plots in one colour-blind-safe style."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nlikit.report.table import HEADINGS, number, spoken, whose
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Estimate
from nlikit.scoring.statistics import wilson_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's palette.
BLUE, VERMILION, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#777777"
SERIES = [(GREY, "o"), (BLUE, "s"), (ORANGE, "^"), (GREEN, "D"), (VERMILION, "v")]
_CHANGE_KEY = "Bars are paired 95% intervals. Filled points are significant after Holm's correction."


@dataclass(frozen=True, repr=False)
class Plot:
    figure: "Figure"
    caption: str

    def __repr__(self) -> str:
        return f"Plot: {self.caption}"

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="png", dpi=130)
        return buffer.getvalue()

    def _repr_html_(self) -> str:
        text, width = escape(self.caption), 95 * self.figure.get_figwidth()
        source = f"data:image/png;base64,{base64.b64encode(self.png()).decode()}"
        image = f'<img src="{source}" alt="{text}" style="width: {width:.0f}px; max-width: 100%">'
        return f'<div>{image}<p style="font-size: .82rem; opacity: .85">{text}</p></div>'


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


def correlation_plot(runs: pd.DataFrame, card: Scorecard) -> Plot:
    """`runs` has a row a run and a column a set."""
    matrix = runs.corr()
    figure, (axes,) = panels(6.4, 5.2)
    image = axes.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1)
    for (row, column), value in np.ndenumerate(matrix):
        text = "–" if np.isnan(value) else number(value, digits=2)
        axes.text(column, row, text, ha="center", va="center", size=8, color="w" if abs(value) > 0.6 else "k")
    axes.set_xticks(range(len(matrix)), matrix.columns, rotation=45, ha="right")
    axes.set_yticks(range(len(matrix)), matrix.index)
    figure.colorbar(image, label="Pearson's r", shrink=0.8)
    over = f"{len(runs)} runs of {runs.index.nunique()} models"
    return Plot(figure, f"{_whose(card)} The correlation between the sets' scores over {over}.")


def difference_plot(cards: Mapping[str, Scorecard], names: Sequence[str], against: str = "control") -> Plot:
    found = {
        method: compare(cards[against], card, names) for method, card in cards.items() if method != against
    }
    rows = -(-len(names) // 3)
    figure, axes = panels(7.6, rows * (0.5 + 0.2 * len(found)) + 0.4, columns=3, rows=rows)
    for panel, name in zip(axes, names, strict=False):
        panel.axvline(0, color="k", linewidth=0.6)
        for place, differences in enumerate(found.values()):
            _draw_change(panel, place, differences[name])
        panel.set_title(HEADINGS.get(name, name), size=10)
    axes[0].set_yticks(range(len(found)), list(found))
    axes[0].invert_yaxis()
    figure.supxlabel(f"Difference from {spoken(against)} (points)", size=10)
    return Plot(figure, f"{_whose(cards[against])} {_CHANGE_KEY}")


def change_plot(before: Scorecard, after: Scorecard, names: Sequence[str]) -> Plot:
    """One method, with a row a set."""
    figure, (axes,) = panels(7.4, 0.7 + 0.2 * len(names))
    axes.axvline(0, color="k", linewidth=0.6)
    for place, change in enumerate(compare(before, after, names).values()):
        _draw_change(axes, place, change)
    axes.set_yticks(range(len(names)), [HEADINGS.get(name, name) for name in names])
    axes.set(xlabel="Change in score (points)", ylabel="Test set", ylim=(len(names) - 0.5, -0.5))
    return Plot(figure, f"{_whose(before)} {_CHANGE_KEY} It corrects for all {len(names)} sets at once.")


def _draw_change(axes: "Axes", place: int, change: Difference) -> None:
    colour = (BLUE if change.difference > 0 else VERMILION) if change.significant else GREY
    axes.plot(change.ci, [place, place], color=colour)
    axes.plot(change.difference, place, "o", color=colour, mfc=colour if change.significant else "w", ms=5)


def line_plot(cards: Mapping[str, Mapping[float, Scorecard]], names: Sequence[str], x_label: str) -> Plot:
    """A panel a set and a line a method, from each method's scorecard at each x."""
    figure, axes = panels(7.4, 3.2, columns=len(names))
    for panel, name in zip(axes, names, strict=True):
        for (method, by_x), (colour, marker) in zip(cards.items(), SERIES, strict=False):
            estimates: list[Estimate] = [card[name] for card in by_x.values()]
            panel.plot(
                list(by_x), [found.score for found in estimates], marker=marker, color=colour, label=method
            )
            low, high = np.array([found.ci for found in estimates]).T
            panel.fill_between(list(by_x), low, high, color=colour, alpha=0.15, linewidth=0)
        panel.set(title=name, xlabel=x_label)
    axes[0].set_ylabel("Accuracy (%)")
    axes[-1].legend(frameon=False)
    card = next(card for by_x in cards.values() for card in by_x.values())
    seeds = f"Medians of {card.seeds} seeds" if card.seeds > 1 else "One seed"
    return Plot(figure, f"{_whose(card)} {seeds}, with 95% intervals.")


def histogram_plot(values: Mapping[str, np.ndarray], x_label: str, card: Scorecard) -> Plot:
    """A panel for each array of values from 0 to 1."""
    figure, axes = panels(7.4, 2.3, columns=len(values))
    for panel, (name, array) in zip(axes, values.items(), strict=True):
        panel.hist(array, bins=20, range=(0, 1), color=BLUE)
        panel.set(title=name, xlabel=x_label)
    axes[0].set_ylabel("Training pairs")
    return Plot(figure, _whose(card))


def baseline_plot(card: Scorecard, paper: pd.DataFrame) -> Plot:
    """One model's intervals beside the paper's figures, which has a row a baseline and a column a set."""
    figure, (axes,) = panels(7.4, 1.3 + 0.28 * len(paper.columns))
    places = range(len(paper.columns))
    for (baseline, scores), (colour, marker) in zip(paper.iterrows(), SERIES, strict=False):
        axes.plot(scores.to_numpy(), places, marker, color=colour, mfc="none", label=f"{baseline} (paper)")
    axes.hlines(places, *np.array([card[name].ci for name in paper]).T, color="k")
    axes.plot([card[name].score for name in paper], places, "ko", ms=5, label="this model")
    axes.set_yticks(places, [HEADINGS.get(name, name) for name in paper])
    axes.set(xlabel="Score", ylim=(len(places) - 0.5, -0.5))
    axes.grid(axis="y", alpha=0.25)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    return Plot(figure, "Black bars are this model's 95% intervals.")


def reliability_plot(bins: pd.DataFrame, error: float) -> Plot:
    figure, (axes,) = panels(4.2, 3.6)
    axes.plot([30, 100], [30, 100], color=GREY, linewidth=0.8)
    bounds = [wilson_interval(part.accuracy * part.rows / 100, part.rows) for part in bins.itertuples()]
    axes.vlines(bins.confidence, *np.array(bounds).T, color=BLUE)
    axes.plot(bins.confidence, bins.accuracy, "o", color=BLUE)
    axes.set(xlabel="Confidence (%)", ylabel="Accuracy (%)")
    reading = "Below the line, the model is surer than it should be. Bars are 95% intervals."
    return Plot(
        figure, f"{reading} The expected calibration error, over all rows, is {number(error)} points."
    )


def _whose(card: Scorecard) -> str:
    return whose(scored.test_set for scored in card.sets.values())
