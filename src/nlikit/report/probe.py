"""Scores by layer."""

from collections.abc import Sequence

import numpy as np

from nlikit.report.plots import Plot, panels
from nlikit.report.scores import Cards, caption
from nlikit.report.table import HEADINGS, number


def layer_plot(cards: Cards, controls: Cards, names: Sequence[str]) -> Plot:
    """A heat map of the probes' scores, a row a set and a column a layer, beside one of their controls'."""
    figure, axes = panels(max(7.4, 2 + 0.7 * len(cards)), 1.1 + 0.3 * len(names), columns=2)
    for panel, title, shown in zip(axes, ["True labels", "Shuffled labels"], [cards, controls], strict=True):
        scores = np.array([[card[name].score for card in shown.values()] for name in names])
        image = panel.imshow(scores, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        for (row, column), score in np.ndenumerate(scores):
            colour = "w" if score > 62 else "k"
            panel.text(column, row, number(score, digits=0), ha="center", va="center", size=9, color=colour)
        panel.set_xticks(range(len(shown)), list(shown))
        panel.set_title(title, size=10)
        panel.set_xlabel("Layer")
    axes[0].set_yticks(range(len(names)), [HEADINGS.get(name, name) for name in names])
    figure.colorbar(image, ax=axes, label="Score", shrink=0.7)
    return Plot(figure, caption(cards, names, "Darker is higher."))
