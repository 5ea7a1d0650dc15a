"""What hardening gained and what it cost, and the targets that it was set."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

import pandas as pd

from nlikit.chapters.harden.guard import Guarded
from nlikit.chapters.harden.tables import hans_parts, in_time
from nlikit.report.claims import mark_of
from nlikit.report.findings import Judgement
from nlikit.report.names import titled
from nlikit.report.plots import SERIES, Plot, panels, whose_card
from nlikit.report.prose import Prose, headline, moves, signed
from nlikit.report.scores import caption, difference_cell
from nlikit.report.table import Cell, Table, verdict_cell
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scorecard import Scorecard

ORDINARY = ("MNLI", "SNLI", "RTE", "SICK", "SciTail")
GAIN, GAIN_WITH_TEACHER, GAIN_ELSEWHERE, LOSS, LOSS_ON_HANS, MINUTES = 5, 6, 3, 1, 3, 12


@dataclass(frozen=True)
class Outcome:
    """One model on the test sets. `guards` has one for each seed, and `imitated` names subcases of HANS."""

    before: Scorecard
    after: Scorecard
    guards: Sequence[Guarded] = ()
    imitated: Sequence[str] = ()

    def __getitem__(self, name: str) -> Difference:
        return compare(self.before, self.after, [name])[name]

    @property
    def written(self) -> bool:
        return all(found.passed for found in self.guards)

    @property
    def worst_ordinary(self) -> str:
        return min(filter(self.after.__contains__, ORDINARY), key=lambda name: self[name].difference)

    @property
    def entailed_hans(self) -> Difference:
        """Of the imitated subcases or of the others, whichever fares worse."""
        changes = compare(hans_parts(self.before, self.imitated), hans_parts(self.after, self.imitated))
        entailed = (change for group, change in changes.items() if "non-" not in group)
        return min(entailed, key=attrgetter("difference"))


def outcome_table(outcomes: Mapping[str, Outcome]) -> Table:
    """A column a model, and a row a set."""
    names = ["adversarial", "generalisation", *ORDINARY, "PI-CD", "ANLI", "IS-SD"]

    def column(outcome: Outcome) -> dict[str, object]:
        changes = compare(outcome.before, outcome.after, list(filter(outcome.after.__contains__, names)))
        distances = [f"{one.last.share:.0%}" if one.passed else "refused" for one in outcome.guards]
        first, *later = distances or ["no guard"]
        return (
            {"distance": Cell(first, tuple(later))}
            | {
                f"{name} average" if name.islower() else name: difference_cell(one)
                for name, one in changes.items()
            }
            | {"entailed HANS": difference_cell(outcome.entailed_hans)}
        )

    method = (
        "Changes from each column's own start, with paired 95% intervals. * is significant after Holm's "
        "correction down the column. Entailed HANS is the imitated subcases or the others, whichever is "
        "worse. Each seed has its own distance, and a refused model is shown at the least."
    )
    cells = pd.DataFrame(map(column, outcomes.values()), list(outcomes)).T.fillna("–")
    return Table(cells, caption({name: one.after for name, one in outcomes.items()}, names, method))


def cost_plot(by_distance: Mapping[float, Outcome]) -> Plot:
    """The gain against each cost, as the weights move."""
    figure, axes = panels(7.4, 3.2, columns=2, share_y=False)
    outcomes = list(by_distance.values())
    gains = [0, *(outcome["adversarial"].difference for outcome in outcomes)]
    costs = {titled(name): [outcome[name] for outcome in outcomes] for name in ORDINARY}
    for panel, curves in zip(
        axes, [costs, {"entailed HANS": [one.entailed_hans for one in outcomes]}], strict=True
    ):
        for (name, changes), (colour, marker) in zip(curves.items(), SERIES, strict=False):
            panel.plot(
                gains, [0, *(one.difference for one in changes)], marker=marker, color=colour, label=name
            )
        panel.axhline(0, color="k", linewidth=0.6)
        panel.legend(frameon=False, fontsize=9)
    figure.supxlabel("Gain in the adversarial average (points)", size=10)
    axes[0].set_ylabel("Change (points)")
    distances = ", ".join(f"{distance:.0%}" for distance in [0, *by_distance])
    return Plot(figure, f"{whose_card(outcomes[0].after)} One seed, at distances of {distances}.")


def targets(
    main: Outcome,
    taught: Outcome | None,
    others: Mapping[str, Outcome],
    weak: Outcome | None,
    timed: Mapping[str, float] | None,
) -> Table:
    """`timed` has the command's `minutes` and `cores`. A model that the guard refused has gained nothing."""

    def judged() -> Iterator[Judgement]:
        yield _gains("The adversarial average rises", main, GAIN)
        if taught:
            yield _gains("With a teacher it rises", taught, GAIN_WITH_TEACHER)
        for name, outcome in others.items():
            yield _gains(f"On {name} it rises", outcome, GAIN_ELSEWHERE)
        for name, outcome in ({"the model": main} | dict(others)).items():
            yield from _harmless(name, outcome)
        if weak:
            kept = not weak.written or weak["generalisation"].difference >= -LOSS
            text = f"The weak model's generalisation falls by at most {LOSS} point, or no model is written"
            yield _judged(text, weak["generalisation"], kept, "refused" * (not weak.written))
        yield in_time(timed, MINUTES)

    found = tuple(judged())
    rows = {
        one.claim: {"measured": one.measured, "verdict": verdict_cell(one.verdict, one.provisional)}
        for one in found
    }
    method = "A bound is judged on the measured difference, whatever its interval."
    text = caption({"after": main.after}, ["adversarial", *ORDINARY], method)
    return Table(pd.DataFrame(rows).T.rename_axis("target"), text, ("measured",), found)


def conclusion(outcome: Outcome) -> Prose:
    if not outcome.written:
        return headline("**Hardening.** The guard found no distance that does no harm, and wrote no model.")
    worst = outcome.worst_ordinary
    return headline(
        "**Hardening.** Training on imitations of the attacks",
        moves(outcome["adversarial"], "the adversarial average") + ".",
        f"Of five ordinary sets, {worst} fares worst: {signed(outcome[worst])}.",
        f"ANLI, which no edit imitates, changes by {signed(outcome['ANLI'])}.",
    )


def _gains(text: str, outcome: Outcome, points: int) -> Judgement:
    met = outcome.written and outcome["adversarial"].difference >= points
    return _judged(
        f"{text} by {points} points", outcome["adversarial"], met, "refused" * (not outcome.written)
    )


def _harmless(model: str, outcome: Outcome) -> Iterator[Judgement]:
    surely_worse = [name for name in ORDINARY if outcome[name].ci[1] < 0]
    worst = outcome.worst_ordinary
    met = outcome[worst].difference >= -LOSS and not surely_worse
    remark = f"on {worst}" + f"; detectably worse: {', '.join(surely_worse)}" * bool(surely_worse)
    yield _judged(
        f"For {model}, no ordinary set falls detectably or by over {LOSS} point", outcome[worst], met, remark
    )
    hans = outcome.entailed_hans
    yield _judged(
        f"For {model}, entailed HANS falls by at most {LOSS_ON_HANS} points",
        hans,
        hans.difference >= -LOSS_ON_HANS,
    )


def _judged(text: str, found: Difference, met: bool, remark: str = "") -> Judgement:
    measured, verdict = f"{signed(found)} {remark}".strip(), "met" if met else "not met"
    return Judgement(text, measured, verdict, found.provisional, of_a_paper=False, mark=mark_of(found))
