"""One setting of a loss over several values, against the plain loss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from nlikit.errors import InputError
from nlikit.report.plots import CHANGE_KEY, GREY, Plot, card_origin, draw_change, panels
from nlikit.report.scores import difference_table, score_cell
from nlikit.report.summary import Shown
from nlikit.report.table import Table, number, titled
from nlikit.runs.rows import EvalSetSpec
from nlikit.runs.run import Loss, Run
from nlikit.runs.study import Study
from nlikit.scoring.comparison import compare
from nlikit.scoring.scores import Estimate, Scorecard, mean_of


@dataclass(frozen=True, repr=False)
class Sweep(Shown):
    """`cards` has the test scores of each value of `setting`, and `dev` its mean score on the dev rows.

    `control` and `control_dev` are the same for the plain loss.
    """

    setting: str
    control: Scorecard
    cards: dict[Any, Scorecard]
    dev: dict[Any, Estimate]
    control_dev: Estimate

    @property
    def best(self) -> Any:
        """The value that the dev rows choose, or None if the plain loss beats every value there."""
        return None if self.dev[self.leading].score < self.control_dev.score else self.leading

    @property
    def leading(self) -> Any:
        """The value with the highest score on the dev rows, whatever the plain loss scores."""
        return max(self.dev, key=lambda value: self.dev[value].score)

    def table(self) -> Table:
        cards = {f"{self.setting} = {value}": card for value, card in self.cards.items()}
        table = difference_table({"control": self.control} | cards, list(self.control.sets))
        cells = table.cells.assign(dev=list(map(score_cell, [self.control_dev, *self.dev.values()])))
        caption = f"{table.caption} The column dev has scores, and not differences. {self._choice()}"
        return replace(table, cells=cells, caption=caption)

    def plot(self) -> Plot:
        names = list(self.control.sets)
        figure, axes = panels(min(3.7 * len(names), 7.6), 2.8, columns=len(names), share_y=False)
        changes = [compare(self.control, card, names) for card in self.cards.values()]
        for panel, name in zip(axes, names, strict=True):
            panel.axhline(0, color="k", linewidth=0.6)
            panel.plot([change[name].difference for change in changes], color=GREY, linewidth=0.8)
            for place, change in enumerate(changes):
                draw_change(panel, place, change[name], upright=True)
            panel.set_xticks(range(len(changes)), list(map(str, self.cards)))
            panel.set(title=titled(name), xlabel=self.setting, ylabel="Change (points)")
        return Plot(figure, f"{card_origin(self.control)} {CHANGE_KEY} {self._choice()}")

    def _choice(self) -> str:
        failed = sum(not run.learnt for card in [self.control, *self.cards.values()] for run in card.runs)
        warning = f" Of these runs, {failed} did not learn." if failed else ""
        value, score = f"{self.setting} = {self.leading}", number(self.dev[self.leading].score)
        plain = number(self.control_dev.score)
        if self.dev[self.leading].score < self.control_dev.score:
            nearest = f"The nearest is {value}, with {score}."
            return f"The dev rows choose the control, with {plain}. {nearest}{warning}"
        return f"The dev rows choose {value}, with {score} against the control's {plain}.{warning}"


def sweep(
    study: Study,
    control: Run,
    loss: Loss,
    setting: str,
    values: Sequence[Any],
    sets: str | Sequence[str],
    dev: str | Sequence[str] | Sequence[EvalSetSpec] = "MNLI",
) -> Sweep:
    """Train `control` with `loss` at each of `values` of its `setting`, with each of the study's seeds.

    Args:
        study: The study that trains the runs, and stores them.
        control: The run with the plain loss.
        loss: The loss to try. A debiasing loss without `biases` is trained against word overlap.
        setting: The name of one of the loss's fields.
        values: The values to give that field.
        sets: The test sets on which each value is compared with the control.
        dev: The sets whose dev rows choose among the values and the control.
    """
    if not len(values) or len(set(values)) < len(values):
        raise InputError(f"Give some values of {setting}, each once.")
    runs = {value: study.seeded(control.replace(debias=loss.replace(**{setting: value}))) for value in values}
    plain = study.seeded(control)
    named = dev.split(",") if isinstance(dev, str) else dev
    tested, choosing = study.sets(sets), [study.dev(one) if isinstance(one, str) else one for one in named]
    study.launch_all([(systems, [*tested, *choosing]) for systems in (plain, runs)])

    def on_dev(seeds: list[Run]) -> Estimate:
        return mean_of([scored.estimate for scored in study.score(seeds, choosing).sets.values()])

    cards = {value: study.score(seeds, tested) for value, seeds in runs.items()}
    chosen_by = {value: on_dev(seeds) for value, seeds in runs.items()}
    return Sweep(setting, study.score(plain, tested), cards, chosen_by, on_dev(plain))
