"""Chapter 5: choosing a checkpoint by its dev scores (section 6.2 of the paper)."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from nlikit.errors import InputError
from nlikit.models.classifier import Model
from nlikit.report.papers import paper_table
from nlikit.report.plots import BLUE, GREY, VERMILION, Plot, panels
from nlikit.report.replication import Replication, claim
from nlikit.report.scores import Cards
from nlikit.report.table import Table, origin
from nlikit.runs.predictors import Predictions, Predictor
from nlikit.runs.profile import Section
from nlikit.runs.results import ClusterJob, Results, Step
from nlikit.runs.rows import EvalSetSpec, Pairs
from nlikit.runs.run import Run
from nlikit.runs.study import Study
from nlikit.scoring.metrics import is_correct
from nlikit.scoring.statistics import wilson_interval
from nlikit.spec import Spec

Rule = Literal["origin", "mixed", "oracle"]
RULES: tuple[Rule, ...] = get_args(Rule)


class SelectChapter(Section):
    learner: str


# The rules


def pooled_accuracy(curves: pd.DataFrame) -> pd.Series:
    """By step, over all the rows of the sets in `curves`, which has `step`, `set`, `right` and `rows`."""
    sums = curves.groupby("step")[["right", "rows"]].sum()
    return 100 * sums.right / sums.rows


def chosen_step(curves: pd.DataFrame, rule: Rule, origin: str, tested: str | None) -> int:
    """For a model trained on `origin` and tested on `tested`. Of equal checkpoints the first is chosen."""
    judges = {"origin": [origin], "mixed": curves.set, "oracle": [tested]}[rule]
    if not curves.set.isin(judges).any():
        raise InputError(f"The rule {rule} has no dev set to select on for {tested or 'these pairs'}.")
    return int(pooled_accuracy(curves[curves.set.isin(judges)]).idxmax())


class Snapshot(Predictor):
    """`run` as it stood at the check after `step`."""

    run: Run
    step: PositiveInt

    def model(self, study: Results) -> Model:
        return self.run.model(study, self.step)


class DevCurves(Step, ClusterJob):
    """How many `rows` of each dev `set` the run gets `right` at each `step` that it checks."""

    run: Run
    sets: tuple[EvalSetSpec, ...] = Field(min_length=1)

    def job(self) -> Step:
        return self

    def includes(self) -> tuple[Spec, ...]:
        # Only the job that draws the curves keeps every check.
        return (self.run,)

    def compute(self, study: Results) -> pd.DataFrame:
        counts = []
        for step in self.run.kept_steps(study):
            model = Snapshot(run=self.run, step=step).loaded(study)
            for rows in self.sets:
                pairs = rows.load(study)
                right = is_correct(model.predict(pairs).prediction, pairs.label)
                counts.append((step, rows.name, int(right.sum()), len(pairs)))
        return pd.DataFrame(counts, columns=["step", "set", "right", "rows"])


class Selected(Predictor):
    """The checkpoint that `rule` selects. The oracle selects anew for each test set."""

    curves: DevCurves
    rule: Rule
    origin: str = "MNLI"

    def step(self, study: Results, tested: str | None = None) -> int:
        return chosen_step(study.result(self.curves), self.rule, self.origin, tested)

    def model(self, study: Results) -> Model:
        return self.curves.run.model(study, self.step(study))

    def predictions(self, study: Results, rows: Pairs) -> pd.DataFrame:
        step = self.step(study, rows.name if isinstance(rows, EvalSetSpec) else None)
        return study.result(Predictions(model=Snapshot(run=self.curves.run, step=step), rows=rows))


def claims(cards: Cards) -> list[Replication | None]:
    says, names = partial(claim, cards=cards, against=["origin"], paper=paper_table(8)), list(paper_table(8))
    return [
        says(
            "Mixed and origin score alike on the mean of the sets", methods=["mixed"], names=names, within=1
        ),
        says("The oracle beats origin outside MNLI", methods=["oracle"], names=names[:-1]),
    ]


# Tables and plots


Rules = Mapping[str, Sequence[Selected]]
_MARKS: dict[str, dict[str, Any]] = {
    "origin": {"marker": "o", "ms": 12, "color": "k", "mfc": "none"},
    "mixed": {"marker": "s", "ms": 7, "color": BLUE, "mfc": "none"},
    "oracle": {"marker": "*", "ms": 6, "color": VERMILION},
}


def curve_plot(study: Study, rules: Rules) -> Plot:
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


def step_table(study: Study, rules: Rules, names: Sequence[str]) -> Table:
    rows = {
        rule: {name: ", ".join(str(selected.step(study, name)) for selected in seeds) for name in names}
        for rule, seeds in rules.items()
    }
    method = "The step whose checkpoint is scored on each test set, seed by seed."
    return Table(pd.DataFrame(rows).T, f"{origin(bool(study.generated))} {method}", tuple(names))
