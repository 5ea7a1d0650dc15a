"""Chapter 7: the collection protocols of Parrish et al. (2021), under three kinds of interval."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from nlikit.errors import InputError
from nlikit.report.plots import SERIES, Plot, panels
from nlikit.report.replication import Replication, claim
from nlikit.report.scores import Cards
from nlikit.report.table import Cell, Table, data_origin, interval, number, origin
from nlikit.runs.profile import LearnerSection, Size
from nlikit.runs.results import Results
from nlikit.runs.rows import Pairs
from nlikit.runs.run import Run
from nlikit.runs.study import Study
from nlikit.scoring.comparison import mean_difference
from nlikit.scoring.resample import mean_of_models, resampled_test_set
from nlikit.scoring.scores import Scorecard, Scored
from nlikit.scoring.statistics import Interval

_MARGIN = 2  # points
_METHOD = (
    "Ordinary: the first seed's model on all the training rows, with Wilson's 95% interval. Test draws: the "
    "same model's mean over ten draws. Training tenths: the mean of ten other models."
)


class ProtocolsChapter(LearnerSection):
    """Training takes `rounds` rounds of the collection, up to `last_round`, or a sample of `rows` of them."""

    rounds: PositiveInt = 5
    last_round: PositiveInt = 5
    rows: Size = None

    @property
    def chosen_rounds(self) -> tuple[int, ...]:
        if self.rounds > self.last_round:
            raise InputError(
                f"There are not {self.rounds} rounds up to round {self.last_round}. Lower `rounds`."
            )
        return tuple(range(self.last_round - self.rounds + 1, self.last_round + 1))


class LeavingOut(Pairs):
    """`data` without one of its equal `pieces`, counted from 0. They are random, as files may be sorted."""

    data: Pairs
    piece: NonNegativeInt
    pieces: PositiveInt = 10

    def load(self, study: Results) -> pd.DataFrame:
        pairs = self.data.load(study)
        pieces = np.random.RandomState(0).permutation(len(pairs)) % self.pieces
        return pairs[pieces != self.piece].reset_index(drop=True)


def claims(cards: Cards, before: Scorecard | None = None) -> list[Replication]:
    """`before` has the scores of the finished model that the runs start from."""
    names = ["MNLI", "ANLI"]
    says = partial(claim, cards=cards, names=names, within=_MARGIN)
    stated = [
        says(
            "The linguist does not raise accuracy on MNLI and ANLI",
            methods=["LitL", "LitL Chat"],
            against=["Baseline"],
            loss_holds=True,
        ),
        says("The chat makes no difference", methods=["LitL Chat"], against=["LitL"]),
    ]
    untestable = _too_gentle(before, cards, names) if before else ""
    return [replace(one, untestable=untestable) for one in stated if one]


def _too_gentle(before: Scorecard, cards: Cards, names: Sequence[str]) -> str:
    """Protocols also look alike if the training changes next to nothing."""
    changes = [mean_difference([before], [card], [name]) for card in cards.values() for name in names]
    moved = max(abs(change.difference) for change in changes)
    reason = f"no protocol's training moves a score by more than {number(moved)} points"
    return reason if moved < _MARGIN else ""


def changed_answers_table(before: Scorecard, cards: Cards, names: Sequence[str]) -> Table:
    """How many answers on the sets `names` differ between the model `before` and those of the `cards`."""

    def changed(card: Scorecard, name: str) -> str:
        old_answers = before.sets[name].predictions[0].prediction.to_numpy()
        shares = [
            np.mean(table.prediction.to_numpy() != old_answers) for table in card.sets[name].predictions
        ]
        return f"{number(100 * float(np.mean(shares)))}%"

    rows = {protocol: {name: changed(card, name) for name in names} for protocol, card in cards.items()}
    source = data_origin([before.sets[name].test_set for name in names])
    method = "The share of the checkpoint's answers that training changes, on average over the ten models."
    return Table(pd.DataFrame(rows).T, f"{source} {method}")


def collection_table(study: Study, runs: Mapping[str, Run]) -> Table:
    rows = {}
    for protocol, run in runs.items():
        labels = study.labels(run.data)
        rows[protocol] = {
            "training pairs": f"{len(labels):,}",
            "validation pairs": f"{len(study.labels(run.dev)):,}" if run.dev else "–",
            "validation accuracy": number(study.result(run).dev.max()),
        }
    method = "Each protocol has validation rows of its own. They choose the checkpoint if a run has several."
    return Table(pd.DataFrame(rows).T, f"{origin(bool(study.generated))} {method}")


def interval_table(whole: Cards, tenths: Cards, names: Sequence[str]) -> Table:
    rows = {
        f"{protocol}, on {name}": {
            kind: Cell(number(score), (interval(bounds),))
            for kind, (score, bounds) in _intervals(whole, tenths, protocol, name).items()
        }
        for name in names
        for protocol in whole
    }
    return Table(pd.DataFrame(rows).T, _caption(whole, names))


def interval_plot(whole: Cards, tenths: Cards, names: Sequence[str]) -> Plot:
    figure, axes = panels(7.4, 1.4 + 0.7 * len(whole), columns=len(names), share_x=False)
    for panel, name in zip(axes, names, strict=True):
        for place, protocol in enumerate(whole):
            kinds = _intervals(whole, tenths, protocol, name).items()
            heights = place + np.array([-0.22, 0, 0.22])
            for (kind, (score, bounds)), (colour, marker), height in zip(
                kinds, SERIES, heights, strict=False
            ):
                panel.plot(bounds, [height, height], color=colour)
                panel.plot(
                    score,
                    height,
                    marker,
                    color=colour,
                    ms=5,
                    label=kind if panel is axes[0] and not place else "",
                )
            models = tenths[protocol][name].seeds
            panel.plot(models, [place + 0.34] * len(models), "|", color=colour, ms=5)
        panel.set(title=name, xlabel="Accuracy (%)")
    axes[0].set_yticks(range(len(whole)), list(whole))
    axes[0].invert_yaxis()
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return Plot(figure, f"{_caption(whole, names)} The ticks are those ten.")


def _intervals(whole: Cards, tenths: Cards, protocol: str, name: str) -> dict[str, tuple[float, Interval]]:
    scored = whole[protocol].sets[name]
    one = Scored(scored.test_set, scored.predictions[:1])
    return {
        "ordinary": (one.estimate.score, one.estimate.ci),
        "test draws": resampled_test_set(one)[:2],
        "training tenths": mean_of_models(tenths[protocol][name].seeds)[:2],
    }


def _caption(cards: Cards, names: Sequence[str]) -> str:
    sets = [next(iter(cards.values())).sets[name].test_set for name in names]
    sizes = ", ".join(f"{len(test_set.rows):,} of {test_set.name}" for test_set in sets)
    return f"{data_origin(sets)} Test rows: {sizes}. {_METHOD}"
