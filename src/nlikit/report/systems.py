"""Systems that answered the same questions, side by side: their shares, the gate, and what got worse."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from nlikit.messages import printable
from nlikit.report.checked import counted
from nlikit.report.prose import signed
from nlikit.report.scores import difference_cell, score_cell
from nlikit.report.table import Table, number
from nlikit.scoring.comparison import Difference, Place
from nlikit.scoring.flags import FLAGGED, VERDICTS
from nlikit.scoring.gate import Criterion
from nlikit.scoring.systems import mean_share

_WORSE_SHOWN = 20
_LONGEST_TEXT = 160


def shares_table(
    first: pd.DataFrame, second: pd.DataFrame, change: Difference, notes: Sequence[str]
) -> Table:
    """`first` and `second` have each question's shares, and `change` is that in the supported answers."""
    rows: dict[str, dict[str, object]] = {
        verdict: {
            "first": score_cell(mean_share(first[verdict])),
            "second": score_cell(mean_share(second[verdict])),
            "difference": number(100 * (second[verdict] - first[verdict]).mean(), signed=True),
            "p": "",
        }
        for verdict in VERDICTS
    }
    rows["supported"] |= {"difference": difference_cell(change), "p": f"{change.p:.3g}"}
    caption = (
        "Percentages of the answers, with 95% intervals. The difference is second minus first, and paired. "
        "Only that in supported answers is tested; * is significant."
    )
    return Table(pd.DataFrame(rows).T, " ".join([caption, *notes]))


def gate_sentences(check: Criterion) -> list[str]:
    """The gate's verdict, and how sure it is."""
    margin = f"{check.margin:g} {'point' if check.margin == 1 else 'points'}"
    change = f"the share of supported answers changed by {signed(check.change)}"
    if not check.failed:
        sentences = [f"The gate passes: {change}, which is no loss of more than {margin}."]
        return sentences if check.sure else [*sentences, "The interval allows a larger loss."]
    sentences = [f"The gate fails: {change}, a loss of more than {margin}."]
    if check.sure:
        return sentences
    doubt = f"That could be chance: a margin of {number(check.supported_margin)} suits "
    doubt += counted(check.rows, "question")
    if check.rows_needed and check.rows_needed > check.rows:
        doubt += f", and one of {check.margin:g} needs about {check.rows_needed:,}"
    return [*sentences, f"{doubt}."]


def worse_lines(worse: Sequence[Mapping[str, Any]], better: int) -> list[str]:
    lines = [_tally(len(worse), better)]
    for one in worse[:_WORSE_SHOWN]:
        lines.append(f"  {_title(one)}")
        lines.append(
            f"    now {one['verdict']}" + (f": {_short(one['sentence'])}" if one["sentence"] else "")
        )
    return list(map(printable, lines))


def worse_table(worse: Sequence[Mapping[str, Any]], better: int) -> Table:
    shown = worse[:_WORSE_SHOWN]
    rows = [(one["verdict"], _short(one["sentence"] or "")) for one in shown]
    titles = pd.Index(list(map(_title, shown)), name="question")
    cells = pd.DataFrame(rows, titles, ["now", "weakest sentence"])
    return Table(cells, _tally(len(worse), better), words=tuple(cells), user_sets=set(titles))


def ranking_table(places: Sequence[Place], shares: Mapping[str, pd.DataFrame], notes: Sequence[str]) -> Table:
    numbers = {place.name: str(rank) for rank, place in enumerate(places, 1)}
    rows = {
        name: {
            "rank": numbers[name],
            "supported": score_cell(estimate),
            "flagged": score_cell(mean_share(shares[name][list(FLAGGED)].sum(axis=1))),
            "no claim": score_cell(mean_share(shares[name]["no claim"])),
            "surely ahead of": ", ".join(numbers[other] for other in beats) or "–",
        }
        for name, estimate, beats in places
    }
    caption = (
        "Percentages of the answers, with 95% intervals. One system is surely ahead if the paired difference "
        "in supported answers is significant after Holm's correction over all pairs."
    )
    return Table(pd.DataFrame(rows).T, " ".join([caption, *notes]), user_sets=set(rows))


def _tally(worse: int, better: int) -> str:
    more = f" These are the worst {_WORSE_SHOWN}, and --json lists them all." if worse > _WORSE_SHOWN else ""
    return f"{counted(worse, 'question')} got worse, and {better:,} better.{more}"


def _title(one: Mapping[str, Any]) -> str:
    parts = [_short(str(part)) for part in (one["id"], one["question"]) if part is not None]
    return ": ".join(parts) or f"Row {one['key']}"


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."
