"""A model before and after hardening."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from nlikit.chapters.harden.guard import Guarded
from nlikit.chapters.harden.syntax import IMITATED_SUBCASES
from nlikit.data.evalset import ADVERSARIAL, GENERALISATION
from nlikit.report.findings import Judgement
from nlikit.report.names import titled
from nlikit.report.plots import CHANGE_KEY, Plot, draw_change, panels, whose_card
from nlikit.report.prose import Prose, listed, say, signed
from nlikit.report.scores import Cards, caption, difference_cell, difference_table, score_cell
from nlikit.report.table import Cell, Table, number, verdict_cell, whose
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scorecard import Scorecard

GAIN, MARGIN, MNLI_MARGIN, MINUTES, ENOUGH_ROWS = 4, 2, 1, 20, 3000
GUARDED = (*ADVERSARIAL, *GENERALISATION)

_PAIRED = (
    "Differences have paired 95% intervals, and * is significant after Holm's correction down the table."
)


def change_table(before: Scorecard, after: Scorecard, names: Sequence[str], judged: bool = False) -> Table:
    """A row a set. `judged` adds whether each is no worse, by the target's margin."""
    rows = {}
    for name, change in compare(before, after, names).items():
        size = len(after.sets[name].test_set.rows) if name in after.sets else 0
        row = rows[name if size else f"{name} average"] = {
            "rows": f"{size:,}" if size else "",
            "before": score_cell(before[name]),
            "after": score_cell(after[name]),
            "difference": difference_cell(change),
        }
        if after.seeds > 1:
            row["seeds"] = ", ".join(map(number, after[name].seeds))
        if judged:
            row["no worse"] = verdict_cell(no_worse(change, size)) if name in GUARDED else ""
    return Table(pd.DataFrame(rows).T, caption({"after": after}, names, _PAIRED))


def held_out_table(
    before: Scorecard, after: Scorecard, kept: tuple[Scorecard, Scorecard] | None = None, share: float = 1
) -> Table:
    cells = [change_table(before, after, list(after.sets)).cells]
    if kept and kept[0].sets:
        cells.insert(0, change_table(*kept, list(kept[0].sets)).cells.rename(index="kept: {}".format))
    text = (
        f"The weights lie {share:.0%} of the way from the old to the trained. {_PAIRED} No pair here was "
        "trained on, or chose that distance. The rows after `ordinary` are edits like "
        "those of training, so their gains are targeted. `nlikit eval` gives an independent test."
    )
    return Table(pd.concat(cells), text)


def guard_table(found: Guarded) -> Table:
    """A row for each distance that the guard tried."""
    rows = {
        f"{distance:.0%}": {
            name: Cell(
                number(change.difference, signed=True), tone="down" * (change.difference < -found.margin)
            )
            for name, change in changes.items()
        }
        | {"passes": verdict_cell("no" if found.in_the_way(distance) else "yes")}
        for distance, changes in found.trials.items()
    }
    text = (
        f"Changes on the pairs that choose the distance. A set fails if it loses more than {found.margin:g}."
    )
    return Table(pd.DataFrame(rows).T.rename_axis("distance"), text)


def search_table(cards: Cards) -> Table:
    """Each recipe that was tried, against the `unchanged` model. An edit that suited no pair is left out."""
    sets = [scored.test_set for scored in cards["unchanged"].sets.values() if len(scored.test_set.rows)]
    table = difference_table(cards, [test_set.name for test_set in sets], against="unchanged")
    sizes = sorted(len(test_set.rows) for test_set in sets)
    method = (
        "Dev sets, of which the generated are always synthetic. One run each, on "
        f"{sizes[0]:,} to {sizes[-1]:,} rows a set. Columns give the difference from the unchanged model, "
        "with a paired 95% interval. * is significant after Holm's correction down its column."
    )
    return replace(table, cells=table.cells.T, caption=f"{whose(sets[:1])} {method}")


def subcase_table(
    before: Scorecard, after: Scorecard, imitated: Sequence[str] = IMITATED_SUBCASES
) -> Table | Prose:
    """HANS by label, and by whether an ingredient makes the same construction."""
    if "subcase" not in before.sets["IS-SD"].test_set.rows:
        return say("These rows of HANS do not name their subcases. `nlikit data get hans` fetches those.")
    first, second = (hans_parts(card, imitated) for card in (before, after))
    return change_table(first, second, list(first.sets))


def hans_parts(card: Scorecard, imitated: Sequence[str]) -> Scorecard:
    hans = card.sets["IS-SD"].test_set.rows.reset_index(drop=True)
    if "subcase" not in hans:
        return parts(card, "IS-SD", hans.label)
    kinds = hans.subcase.isin(imitated).map({True: "imitated", False: "not imitated"})
    return parts(card, "IS-SD", kinds + ", " + hans.label)


def parts(card: Scorecard, name: str, groups: pd.Series) -> Scorecard:
    """The set `name` as several sets. `groups` names each row's."""
    pieces = {
        str(group): card.sets[name].part(rows) for group, rows in groups.groupby(groups).indices.items()
    }
    named = [replace(piece, test_set=replace(piece.test_set, name=group)) for group, piece in pieces.items()]
    return Scorecard(named, card.paired)


def change_plot(before: Scorecard, after: Scorecard, names: Sequence[str]) -> Plot:
    """One method, with a row a set."""
    figure, (axes,) = panels(7.4, 0.7 + 0.2 * len(names))
    axes.axvline(0, color="k", linewidth=0.6)
    for place, change in enumerate(compare(before, after, names).values()):
        draw_change(axes, place, change)
    axes.set_yticks(range(len(names)), [titled(name) for name in names])
    axes.set(xlabel="Change in score (points)", ylabel="Test set", ylim=(len(names) - 0.5, -0.5))
    return Plot(figure, f"{whose_card(before)} {CHANGE_KEY} It corrects for all {len(names)} sets at once.")


# The narrow recipe's target


def target_table(before: Scorecard, after: Scorecard, timed: Mapping[str, float] | None) -> Table:
    """`timed` has the command's `minutes` and `cores`."""
    changes = compare(before, after, [*GUARDED, "adversarial", "MNLI"])
    gain, mnli = changes["adversarial"], changes["MNLI"]
    scored = {
        f"The adversarial average rises by at least {GAIN} points": (
            signed(gain),
            _met(gain.difference >= GAIN),
        ),
        f"No adversarial or generalisation set is worse, by a margin of {MARGIN} points": _none_worse(
            changes, after
        ),
        f"MNLI falls by at most {MNLI_MARGIN} point": (signed(mnli), _met(mnli.difference >= -MNLI_MARGIN)),
    }
    found = [Judgement(part, *result, gain.provisional, of_a_paper=False) for part, result in scored.items()]
    found.append(in_time(timed, MINUTES))
    rows = {
        part.claim: {"measured": part.measured, "verdict": verdict_cell(part.verdict, part.provisional)}
        for part in found
    }
    method = "The first and third parts are judged on the measured difference, whatever its interval."
    text = caption({"after": after}, ["adversarial", "generalisation", "MNLI"], method)
    return Table(pd.DataFrame(rows).T.rename_axis("target"), text, ("measured",), tuple(found))


def no_worse(change: Difference, rows: int) -> str:
    """A set with enough rows fails unless it passes. A smaller one fails only if it is surely worse."""
    if change.no_worse(MARGIN) == "holds":
        return "yes"
    return "no" if change.ci[1] < 0 or rows >= ENOUGH_ROWS else "inconclusive"


def _none_worse(changes: Mapping[str, Difference], after: Scorecard) -> tuple[str, str]:
    sets: dict[str, list[str]] = {"yes": [], "no": [], "inconclusive": []}
    for name in GUARDED:
        sets[no_worse(changes[name], len(after.sets[name].test_set.rows))].append(name)
    others = [f"{verdict}: {listed(sets[verdict])}" for verdict in ("no", "inconclusive") if sets[verdict]]
    verdict = "not met" if sets["no"] else "inconclusive" if sets["inconclusive"] else "met"
    return "; ".join([f"yes: {len(sets['yes'])} sets", *others]), verdict


def in_time(timed: Mapping[str, float] | None, minutes: int) -> Judgement:
    text = f"The command takes at most {minutes} minutes on two cores"
    measured = f"{timed['minutes']:.1f} minutes on {timed['cores']:g} cores" if timed else ""
    verdict = _met(timed["minutes"] <= minutes) if timed and timed["cores"] <= 2 else "not measured"
    return Judgement(text, measured, verdict, of_a_paper=False)


def _met(condition: bool) -> str:
    return "met" if condition else "not met"
