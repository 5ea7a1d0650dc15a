"""Dev curves, and the checkpoints that are chosen from them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nlikit.methods.select import pooled_accuracy
from nlikit.report.plots import BLUE, GREY, VERMILION, Plot, panels
from nlikit.report.table import Table, origin
from nlikit.scoring.statistics import wilson_interval

if TYPE_CHECKING:
    from nlikit.study import Selected, Study

Rules = Mapping[str, Sequence["Selected"]]
_MARKS: dict[str, dict[str, Any]] = {
    "origin": {"marker": "o", "ms": 12, "color": "k", "mfc": "none"},
    "mixed": {"marker": "s", "ms": 7, "color": BLUE, "mfc": "none"},
    "oracle": {"marker": "*", "ms": 6, "color": VERMILION},
}


def curve_plot(study: "Study", rules: Rules) -> Plot:
    """A panel for each dev set and one for them all, with a line a seed."""
    by_seed = [study.result(selected.curves) for selected in next(iter(rules.values()))]
    names = [*by_seed[0].set.unique(), "all, pooled"]
    figure, axes = panels(7.6, 2.3 * -(-len(names) // 4), columns=4, rows=-(-len(names) // 4), share_y=False)
    for panel, name in zip(axes, names, strict=False):
        for seed, curves in enumerate(by_seed):
            shown = curves if name == names[-1] else curves[curves.set == name]
            accuracy, rows = pooled_accuracy(shown), shown.groupby("step").rows.sum()
            bounds = np.array(list(map(wilson_interval, accuracy * rows / 100, rows))).T
            panel.fill_between(accuracy.index, *bounds, color=GREY, alpha=0.12, linewidth=0)
            panel.plot(accuracy, color=GREY, linewidth=1)
            for rule, seeds in rules.items():
                if rule != "oracle" or name != names[-1]:
                    step = seeds[seed].step(study, name)
                    panel.plot(step, accuracy[step], linestyle="", label=rule, **_MARKS[rule])
        panel.set_title(name, size=10)
        panel.margins(0.08)
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(
        handles[: len(rules)], labels[: len(rules)], loc="outside upper center", ncols=3, frameon=False
    )
    figure.supxlabel("Training step", size=10)
    figure.supylabel("Dev accuracy (%)", size=10)
    method = "A line a seed, with its 95% interval. The marks are the checkpoints that each rule selects."
    return Plot(figure, f"{origin(bool(study.generated))} {method} Each panel has its own scale.")


def step_table(study: "Study", rules: Rules, names: Sequence[str]) -> Table:
    rows = {
        rule: {name: ", ".join(str(selected.step(study, name)) for selected in seeds) for name in names}
        for rule, seeds in rules.items()
    }
    method = "The step whose checkpoint is scored on each test set, seed by seed."
    return Table(pd.DataFrame(rows).T, f"{origin(bool(study.generated))} {method}", tuple(names))
