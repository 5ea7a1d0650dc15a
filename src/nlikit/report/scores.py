"""Tables of scores and of differences."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from nlikit.data.evalset import resolve_names
from nlikit.errors import choose
from nlikit.report.table import Cell, Table, data_origin, interval, number, spoken
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scores import AVERAGES, Estimate, Scorecard

Cards = Mapping[str, Scorecard]


def score_table(cards: Cards, names: Sequence[str], paper: pd.DataFrame | None = None) -> Table:
    """A row a model. Where `paper` has a row of the same name, its figure stands under ours."""
    names = _named(cards, names)
    rows = {
        system: {
            name: score_cell(card[name], *_published(paper, system, name)) if name in card else "–"
            for name in names
        }
        for system, card in cards.items()
    }
    return Table(_frame(rows), caption(cards, names, "Brackets hold 95% intervals."))


def difference_table(
    cards: Cards, names: Sequence[str], against: str = "control", paper: pd.DataFrame | None = None
) -> Table:
    """The scores of `against`, then each other method's paired difference from them."""
    control = cards[choose("row", against, cards, exactly=True)]
    names = control.named(names)
    rows = {against: {name: score_cell(control[name], *_published(paper, against, name)) for name in names}}
    changes = None if paper is None else paper - paper.loc[against]
    for method, card in cards.items():
        if method != against:
            rows[method] = {
                name: difference_cell(found, *_published(changes, method, name, signed=True))
                for name, found in compare(control, card, names).items()
            }
    method_note = (
        f"Rows give the difference of the seeds' mean from that of {spoken(against)}, with a paired 95% "
        "interval. A cell with * is significant at 5% after Holm's correction along its row, which "
        "asks more than that the interval leaves out 0."
    )
    return Table(_frame(rows), caption(cards, names, method_note))


def seed_table(cards: Cards, names: Sequence[str]) -> Table:
    def cell(estimate: Estimate) -> Cell:
        seeds = tuple(map(number, estimate.seeds)) if len(estimate.seeds) > 1 else ()
        return Cell(number(estimate.score), seeds, value=estimate.score)

    names = _named(cards, names)
    rows = {
        system: {name: cell(card[name]) if name in card else "–" for name in names}
        for system, card in cards.items()
    }
    return Table(
        _frame(rows),
        caption(
            cards,
            names,
            "Under each median stand the seeds' own scores. An average is the mean of its sets' medians.",
        ),
    )


def breakdown_table(cards: Cards, name: str, *by: str) -> Table:
    """A row a model, and a column for each value of the categories `by` of the set `name`."""
    (name,) = _named(cards, [name])
    rows = {
        system: {
            _heading(key): figure_cell(part.score, (part.low, part.high))
            for key, part in card.sets[name].breakdown(*by).iterrows()
        }
        for system, card in cards.items()
    }
    return Table(_frame(rows), caption(cards, [name], f"{name} by {' and '.join(by)}, with 95% intervals."))


def figure_cell(value: float, ci: Sequence[float], *notes: str) -> Cell:
    return Cell(number(value), (interval(ci), *notes), value=value, ci=ci)


def score_cell(estimate: Estimate, *notes: str) -> Cell:
    return figure_cell(estimate.score, estimate.ci, *notes)


def difference_cell(change: Difference, *notes: str) -> Cell:
    cell = figure_cell(change.difference, change.ci, *notes)
    text, tone = number(change.difference, signed=True), ""
    if change.significant:
        text, tone = f"{text}*", "up" if change.difference > 0 else "down"
    return replace(cell, text=text, tone=tone, significant=bool(change.significant))


def caption(cards: Cards, names: Sequence[str], method: str) -> str:
    sets = [one.test_set for card in cards.values() for name in names for one in card.behind(name)]
    rebuilt = ", ".join(dict.fromkeys(test_set.name for test_set in sets if test_set.origin == "rebuilt"))
    seeds = max(card.seeds for card in cards.values())
    mixed = (
        ", or one run, whose differences are provisional"
        if any(card.seeds < seeds for card in cards.values())
        else ""
    )
    fewest, most = (extreme(len(test_set.rows) for test_set in sets) for extreme in (min, max))
    sampled = ", in fixed samples of the larger sets" if any(test_set.sampled for test_set in sets) else ""
    parts = [
        data_origin(sets),
        f"Medians of {seeds} seeds{mixed}." if seeds > 1 else "One run each, so differences are provisional.",
        method,
        (f"{fewest:,} to " if fewest < most else "") + f"{most:,} rows a set{sampled}.",
        f"Rebuilt, and so not the authors' rows: {rebuilt}." if rebuilt else "",
    ]
    return " ".join(filter(None, parts))


def _named(cards: Cards, names: Sequence[str]) -> list[str]:
    return resolve_names(names, [*AVERAGES, *(name for card in cards.values() for name in card.sets)])


def _published(paper: pd.DataFrame | None, system: str, name: str, signed: bool = False) -> list[str]:
    if paper is None or system not in paper.index or name not in paper:
        return []
    return [f"paper {number(paper.loc[system, name], signed)}"]


def _heading(key: object) -> Cell:
    first, *rest = [str(part).replace("_", " ") for part in (key if isinstance(key, tuple) else [key])]
    return Cell(first, tuple(rest))


def _frame(rows: Mapping[str, Mapping]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), index=list(rows)).fillna("–")
