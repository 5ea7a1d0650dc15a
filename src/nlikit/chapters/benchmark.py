"""Chapter 1: the test sets, the corpora and the baselines, beside the paper's (its section 2)."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Literal, cast

import numpy as np
import pandas as pd
from pydantic import Field

from nlikit.data.evalset import ADVERSARIAL, INDEPENDENT, OFFICIAL_ROWS, EvalSet
from nlikit.data.labels import LABELS
from nlikit.report.checkpoints import SCORED_ON
from nlikit.report.papers import paper_table
from nlikit.report.plots import Plot, card_origin, panels
from nlikit.report.prose import Prose, headline, listed, say
from nlikit.report.replication import Replication, paper_effect
from nlikit.report.scores import Cards, caption, score_cell
from nlikit.report.summary import ranking_table
from nlikit.report.table import HEADINGS, Cell, Table, data_origin, glossed, interval, number, titled
from nlikit.runs.predictors import Checkpoint
from nlikit.runs.profile import ComparingSection, Size
from nlikit.runs.run import Architecture, Run
from nlikit.runs.study import Study
from nlikit.scoring.comparison import change, mean_difference, on_shared_rows, ranked
from nlikit.scoring.correlation import SetPairs, correlation
from nlikit.scoring.scores import Scorecard
from nlikit.spec import Spec

_INITIALS = dict(zip(LABELS, ["E", "N", "C", "¬E", "¬C"], strict=True))


class Entrant(Spec):
    """A public checkpoint on the leaderboard. `seen` names the NLI data that its makers trained it on."""

    checkpoint: Checkpoint
    seen: str
    rows: Size = None

    @property
    def title(self) -> str:
        return self.checkpoint.name.split("/")[-1] + (", prompted" if self.checkpoint.prompt else "")


class BenchmarkChapter(ComparingSection):
    baselines: tuple[str, ...]
    checkpoints: dict[str, Size] = Field(default_factory=dict)
    leaderboard: tuple[Entrant, ...] = ()


# The sets and the corpora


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
    return Table(pd.DataFrame(rows).T, f"{data_origin(sets)} {key}", words=("labels (%)",))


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
        pd.DataFrame(rows).T, f"{data_origin(sets)} Labelled pairs, and mean lengths.", words=("labels (%)",)
    )


def _caveats(name: str, corpus: str, partial: bool) -> tuple[str, ...]:
    return ((f"{corpus} stands in",) if corpus != name.lower() else ()) + (
        ("part of the split",) if partial else ()
    )


def _shares(counts: pd.Series) -> str:
    return ", ".join(
        f"{initial} {100 * counts[label] / counts.sum():.0f}"
        for label, initial in _INITIALS.items()
        if label in counts
    )


# The baselines


def run_table(study: Study, systems: Mapping[str, Sequence[Run]]) -> Table:
    rows = {}
    for name, runs in systems.items():
        entries, training = [study.entry(run) for run in runs], runs[0].training
        rows[name] = {
            "network": _network(runs[0].network),
            "training pairs": f"{entries[0].record.attrs['rows']:,}",
            "epochs": f"{training.epochs:g}",
            "optimiser": f"{training.optimiser}, {training.rate:g}",
            "dev accuracy": number(np.median([entry.table.dev.max() for entry in entries])),
            "CPU minutes": number(
                np.median([entry.record.provenance["cpu_seconds"] for entry in entries]) / 60
            ),
        }
    data = "Synthetic data." if study.generated else "Trained by nlikit on MNLI."
    return Table(pd.DataFrame(rows).T, f"{data} Medians over the seeds.", words=("network",))


def _network(network: Architecture) -> Cell:
    sizes = {
        "width": network.hidden,
        "layers": network.layers,
        "vectors": network.vectors and network.vectors.name,
    }
    return Cell(network.model.split("/")[-1], tuple(f"{name} {size}" for name, size in sizes.items() if size))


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
            "gap": Cell(number(gap, True) + "*" * outside, tone=("up" if gap > 0 else "down") * outside),
            "origin": test_set.origin if test_set else "",
            "rows": f"{test_set.total:,}" if test_set else "",
            "the authors' rows": f"{OFFICIAL_ROWS[name]:,}" if name in OFFICIAL_ROWS else "",
        }
    method = f"A gap has a * where the paper's figure for {system} lies outside the 95% interval."
    return Table(pd.DataFrame(rows).T, caption({system: card}, list(published.index), method))


def gaps(card: Scorecard, system: str, wide: float = 8) -> Prose:
    """How far a checkpoint is from the paper's row for `system`."""
    published = paper_table(3).loc[system].drop(["adversarial", "generalisation"])
    found = pd.Series({name: card[name].score for name in published.index}) - published
    inside = sum(card[name].ci[0] <= score <= card[name].ci[1] for name, score in published.items())
    return say(
        f"The paper's figure lies inside the interval on {inside} of {len(found)} sets,",
        f"and the median gap is {number(found.abs().median())} points.",
        f"Gaps of over {wide:g} points: {glossed(listed(found.index[found.abs() > wide]))}.",
    )


def conclusion(model: str, card: Scorecard) -> Prose:
    weakest, average = min(ADVERSARIAL, key=lambda name: card[name].score), card["adversarial"]
    gap = change(average, card["MNLI"])
    side, size = ("lower", gap) if gap.difference >= 0 else ("higher", gap.times(-1))
    published = paper_table(3).adversarial["RoBERTa-large"]
    return headline(
        f"**Shortcuts.** The model {model} scores {number(size.difference)} points {interval(size.ci)}",
        f"{side} on tests that are built to mislead it than on the ordinary pairs of MNLI.",
        f"It scores {number(card['MNLI'].score)} on MNLI, and",
        f"{number(card[weakest].score)} on its weakest adversarial set, {glossed(weakest)}.",
        f"Its adversarial average is {number(average.score)} {interval(average.ci)}"
        + (f", where the paper has {number(published)}" if model == "roberta-large-mnli" else "")
        + ".",
    )


def leaderboard(entrants: Sequence[Entrant], cards: Cards) -> Table:
    """By the adversarial average, on the rows that all were scored on."""
    seen = {entrant.title: entrant.seen for entrant in entrants}
    shared = dict(zip(seen, on_shared_rows([cards[title] for title in seen]), strict=True))
    table = ranking_table(ranked(shared, ["adversarial"]), shared, ["adversarial"])
    cells = table.cells.rename(columns={"score": "adversarial"})
    for name in ("generalisation", "MNLI"):
        cells[name] = [score_cell(shared[title][name]) for title in cells.index]
    cells["trained on"] = cells.index.map(seen)
    text = caption(shared, ["adversarial", "generalisation", "MNLI"], table.caption)
    return Table(cells, text, words=("trained on", "surely ahead of"))


def checkpoint_scores(study: Study) -> pd.DataFrame:
    """The leaderboard's classifiers, with the scores that a report card sets beside a user's model."""
    chapter = cast(BenchmarkChapter, study.profile.section("benchmark"))
    rows = {}
    for entrant in chapter.leaderboard:
        if entrant.checkpoint.prompt:
            continue
        sets = study.sets("adversarial,generalisation,MNLI", {"all": entrant.rows})
        card = study.score(entrant.checkpoint, [*sets, *study.independent_sets(chapter.independent_rows)])
        scores = {name: round(card[name].score, 1) for name in SCORED_ON}
        sizes = [len(scored.test_set.rows) for scored in card.sets.values()]
        facts = {"seen": entrant.seen, "fewest_rows": min(sizes), "most_rows": max(sizes)}
        rows[entrant.checkpoint.name] = facts | scores
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("checkpoint")


# The corpus that a set was collected for, or made from.
_RELATIVES = {"MoNLI": "SNLI", "CF-SNLI": "SNLI", "FEVER-Sym": "FEVER", "VitaminC": "FEVER", "ANLI": "ANLI"}


def independent_table(entrants: Sequence[Entrant], cards: Cards) -> Table:
    def cell(entrant: Entrant, name: str) -> Cell:
        has_seen = _RELATIVES.get(name) in re.findall(r"\w+", entrant.seen)
        return score_cell(cards[entrant.title][name], *([f"saw {_RELATIVES[name]}"] if has_seen else []))

    names = [*INDEPENDENT, "independent"]
    rows = {entrant.title: {name: cell(entrant, name) for name in names} for entrant in entrants}
    method = "Brackets hold 95% intervals. A note marks a model that was trained on the set's own source."
    return Table(pd.DataFrame(rows).T, caption(cards, names, method))


def transfer(adversarial: Cards, independent: Cards) -> Prose:
    """Whether the paper's adversarial average predicts the independent one, over the models in both."""
    scores = {
        title: (adversarial[title]["adversarial"].score, card["independent"].score)
        for title, card in independent.items()
        if "adversarial" in adversarial[title]
    }
    if len(scores) < 4:
        return say("With fewer than four models, no correlation between the two averages is measured.")
    found = correlation(pd.DataFrame(scores, ["paper", "other"]).T, [("paper", "other")])
    answer = "So these models are too few to show that the one predicts the other."
    if found.significant:
        answer = f"So among these models, the two {'rise together' if found.difference > 0 else 'disagree'}."
    return say(
        f"Over {len(scores)} models, the adversarial and the independent average have a correlation of",
        f"{number(found.difference, digits=2)} {interval(found.ci, 2)}.",
        answer,
    )


def correlation_plot(runs: pd.DataFrame, card: Scorecard) -> Plot:
    """`runs` has a row a run and a column a set."""
    matrix = runs.corr()
    figure, (axes,) = panels(7, 5.8)
    image = axes.imshow(matrix, cmap="RdBu", vmin=-1, vmax=1)
    for (row, column), value in np.ndenumerate(matrix):
        text = "–" if np.isnan(value) else number(value, digits=2)
        axes.text(column, row, text, ha="center", va="center", size=8, color="w" if abs(value) > 0.6 else "k")
    axes.set_xticks(range(len(matrix)), map(titled, matrix.columns), rotation=45, ha="right")
    axes.set_yticks(range(len(matrix)), map(titled, matrix.index))
    figure.colorbar(image, label="Pearson's r", shrink=0.8)
    over = f"{len(runs)} runs of {runs.index.nunique()} models"
    return Plot(figure, f"{card_origin(card)} The correlation between the sets' scores over {over}.")


# The paper's claims (sections 2.1.5 and 2.3)


def correlation_claims(runs: pd.DataFrame, cards: Iterable[Scorecard] = ()) -> list[Replication]:
    """`runs` has a row a run and a column a set. It was made from the `cards`."""
    cards = list(cards)

    def claimed(
        text: str, pairs: SetPairs, minus: SetPairs = (), expected: Literal[1, -1] = 1
    ) -> Replication:
        ours, published = (correlation(table, pairs, minus) for table in (runs, paper_table(3)))
        return Replication(text, ours, expected, digits=2, paper=published.difference, cards=cards)

    def with_hans(*names: str) -> SetPairs:
        return [("IS-SD", name) for name in names]

    return [
        claimed(
            "Models that are better on MNLI are better on the adversarial sets (r)", [("MNLI", "adversarial")]
        ),
        claimed("They also generalise better (r)", [("MNLI", "generalisation")]),
        claimed(
            "PI-CD, PI-SP and IS-CS move together (mean r)",
            list(combinations(["PI-CD", "PI-SP", "IS-CS"], 2)),
        ),
        claimed(
            "IS-SD follows IS-CS and LI-TS more than the other sets (difference in r)",
            with_hans("IS-CS", "LI-TS"),
            with_hans("PI-CD", "PI-SP", "LI-LI", "ST"),
        ),
        claimed(
            "IS-SD follows LI-LI less than the other sets (difference in r)",
            with_hans("LI-LI"),
            with_hans("PI-CD", "PI-SP", "IS-CS", "LI-TS", "ST"),
            expected=-1,
        ),
    ]


def pretraining_claim(cards: Cards, classic: Sequence[str], pretrained: Sequence[str]) -> Replication | None:
    if not (classic and pretrained):
        return None
    first, second = ([cards[name] for name in side] for side in (classic, pretrained))
    paper = paper_table(3)
    transformers = paper.index.str.contains("BERT|XLNet")
    return Replication(
        "Pretrained transformers beat the other baselines on the adversarial sets (points)",
        mean_difference(first, second, ["adversarial"]),
        paper=paper_effect(paper, paper.index[transformers], ["adversarial"], paper.index[~transformers]),
        cards=[*first, *second],
    )
