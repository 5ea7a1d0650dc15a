"""The benchmark and its corpora, beside the paper's."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from nlikit.data.evalset import EvalSet
from nlikit.data.labels import LABELS
from nlikit.report.papers import OFFICIAL_ROWS, paper_table
from nlikit.report.prose import Prose, listed, say
from nlikit.report.scores import caption, score_cell
from nlikit.report.table import HEADINGS, Cell, Table, number, whose
from nlikit.scoring.scorecard import Scorecard

_INITIALS = dict(zip(LABELS, ["E", "N", "C", "¬E", "¬C"], strict=True))


def set_table(sets: Sequence[EvalSet]) -> Table:
    rows = {
        test_set.name: {
            "origin": test_set.origin,
            "rows": f"{test_set.total:,}",
            "the authors' rows": f"{OFFICIAL_ROWS[test_set.name]:,}"
            if test_set.name in OFFICIAL_ROWS
            else "–",
            "scored here": f"{len(test_set.rows):,}",
            "labels (%)": _shares(test_set.rows.label.value_counts()),
        }
        for test_set in sets
    }
    key = "E, N and C are entailment, neutral and contradiction; ¬ is not."
    return Table(pd.DataFrame(rows).T, f"{whose(sets)} {key}", words=("labels (%)",))


def corpus_table(counts: Mapping[tuple[str, str], pd.DataFrame], sets: Sequence[EvalSet]) -> Table:
    """`counts` holds the result of `Counts` for each corpus of Table 2 and each of its splits."""
    published, rows = paper_table(2), {}
    for (corpus, split), table in counts.items():
        found = table.iloc[0]
        rows[f"{corpus} {split}"] = {
            "counted": Cell(f"{int(found['rows']):,}", _caveats(corpus, **table.attrs)),
            "paper": f"{published.loc[corpus, split]:,}",
            "premise words": number(found.premise_words),
            "hypothesis words": number(found.hypothesis_words),
            "labels (%)": _shares(found.filter(LABELS)),
        }
    return Table(
        pd.DataFrame(rows).T, f"{whose(sets)} Labelled pairs, and mean lengths.", words=("labels (%)",)
    )


def paper_baselines(run_here: Collection[str]) -> Table:
    table = paper_table(3).map(number)
    table.index = [Cell(name, () if name in run_here else ("not run here",)) for name in table.index]
    table.columns = [HEADINGS.get(name, name).split()[0] for name in table]
    return Table(table, "The paper's figures (Table 3): medians of three runs on all of MNLI.")


def against_paper(card: Scorecard, system: str) -> Table:
    """One checkpoint beside the paper's row for `system`."""
    published = paper_table(3).loc[system]
    rows = {}
    for name in filter(card.__contains__, published.index):
        ours, test_set = card[name], card.sets[name].test_set if name in card.sets else None
        outside = not ours.ci[0] <= published[name] <= ours.ci[1]
        gap = ours.score - published[name]
        rows[HEADINGS.get(name, name)] = {
            "measured": score_cell(ours),
            "paper": number(published[name]),
            "gap": Cell(number(gap, signed=True), tone=("up" if gap > 0 else "down") * outside),
            "origin": test_set.origin if test_set else "",
            "rows": f"{test_set.total:,}" if test_set else "",
            "the authors' rows": f"{OFFICIAL_ROWS[name]:,}" if name in OFFICIAL_ROWS else "",
        }
    method = f"A gap is shaded where the paper's figure for {system} lies outside the 95% interval."
    return Table(pd.DataFrame(rows).T, caption({system: card}, list(published.index), method))


def gaps(card: Scorecard, system: str, wide: float = 8) -> Prose:
    """How far a checkpoint is from the paper's row for `system`."""
    published = paper_table(3).loc[system].drop(["adversarial", "generalisation"])
    found = pd.Series({name: card[name].score for name in published.index}) - published
    inside = sum(card[name].ci[0] <= score <= card[name].ci[1] for name, score in published.items())
    return say(
        f"The paper's figure lies inside the interval on {inside} of {len(found)} sets,",
        f"and the median gap is {number(found.abs().median())} points.",
        f"Gaps of over {wide:g} points: {listed(found.index[found.abs() > wide])}.",
    )


def _caveats(name: str, corpus: str, partial: bool) -> tuple[str, ...]:
    return (f"{corpus} stands in",) * (corpus != name.lower()) + ("part of the split",) * partial


def _shares(counts: pd.Series) -> str:
    return ", ".join(
        f"{initial} {100 * counts[label] / counts.sum():.0f}"
        for label, initial in _INITIALS.items()
        if label in counts
    )
