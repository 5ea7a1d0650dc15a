"""Chapter 4: merging corpora, and ensembles (section 5 of the paper).

`Merged` joins corpora, and weighs them by size or by the `Performance` of a model on each alone.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from nlikit.data.evalset import STRESS
from nlikit.report.papers import paper_table
from nlikit.report.prose import at_chance, listed
from nlikit.report.replication import Replication, claim, paper_effect
from nlikit.report.scores import Cards
from nlikit.report.table import Cell, Table, number, origin
from nlikit.runs.predictors import Predictor, score
from nlikit.runs.profile import ComparingSection, Size
from nlikit.runs.results import Results
from nlikit.runs.rows import Counts, EvalSetSpec, Merged, Rows, Weighting
from nlikit.runs.run import Run
from nlikit.runs.study import Study
from nlikit.scoring.comparison import mean_difference
from nlikit.scoring.scores import Scorecard

Corpus = Literal["DNLI", "ANLI", "SNLI", "MNLI"]


class MergeChapter(ComparingSection):
    learner: str
    # Of each corpus. One that is left out is used whole.
    rows: dict[Corpus, Size] = Field(default_factory=dict)
    test_rows: dict[str, Size] = Field(default_factory=dict)
    # The mixed ensemble's learners. The single ensemble is three seeds of the first.
    ensemble: tuple[str, ...] = Field(min_length=2)
    # How often each ensemble is built, from runs with seeds of their own.
    ensembles: PositiveInt = 1
    # For the run on one corpus alone, in place of the learner's passes and the profile's dev rows. A small
    # sample takes more passes to learn, and it takes many dev rows to tell a weak model from a guess.
    passes: dict[Corpus, PositiveInt] = Field(default_factory=dict)
    dev_rows: dict[Corpus, Size] = Field(default_factory=dict)


def trained_on(study: Study, chapter: MergeChapter, run: Run, corpora: Sequence[Corpus]) -> Run:
    """`run` on the `chapter`'s samples of the training and dev rows of `corpora`."""
    run = study.trained_on(run, corpora, {name: chapter.rows.get(name) for name in corpora})
    if len(corpora) > 1:
        return run
    (corpus,) = corpora
    passes = chapter.passes.get(corpus, run.training.epochs)
    dev_rows = chapter.dev_rows.get(corpus, study.profile.dev_rows)
    return run.replace(
        training=run.training.replace(epochs=passes), dev=study.dev(corpus).replace(size=dev_rows)
    )


class Performance(Weighting):
    """A `weight` for each corpus, from the mean `score` on `sets` of the seeds that trained on it alone."""

    runs: tuple[tuple[Predictor, ...], ...] = Field(min_length=1)
    sets: tuple[EvalSetSpec, ...] = Field(min_length=1)

    def compute(self, study: Results) -> pd.DataFrame:
        scores = [_mean_score(score(study, seeds, self.sets)) for seeds in self.runs]
        return pd.DataFrame({"score": scores, "weight": performance_weights(scores)})


def performance_weights(scores: Sequence[float]) -> list[float]:
    return [score / sum(scores) for score in scores]


def _mean_score(card: Scorecard) -> float:
    """The stress tests count once, as they do in the paper's table."""
    names = {"ST" if name in STRESS and "ST" in card else name for name in card.sets}
    return fmean(card[name].score for name in sorted(names))


def weight_table(study: Study, mixtures: Mapping[str, Merged]) -> Table:
    """Mixtures of the same corpora: a row a corpus, and a column for each way to weigh them."""
    tables = next(iter(mixtures.values())).tables
    counts = [study.result(Counts(rows=rows)) for rows in tables if isinstance(rows, Rows)]
    sizes = [int(table.rows.item()) for table in counts]
    columns: dict[str, list] = {"training pairs": [f"{size:,}" for size in sizes]}
    for name, mixture in mixtures.items():
        if isinstance(mixture.weights, Performance):
            columns["score alone"] = list(map(number, study.result(mixture.weights).score))
        weights = np.array(mixture.weights_of(study, sizes))
        columns[name] = [
            Cell(f"{number(100 * share)}%", (f"weight {weight:.3g}",))
            for weight, share in zip(weights, weights * sizes / (weights @ sizes), strict=True)
        ]
    corpora = [table.attrs["corpus"].upper().replace("DNC", "DNC, for DNLI") for table in counts]
    method = "Each corpus's share of the total weight, and under it the weight of one of its pairs."
    return Table(pd.DataFrame(columns, corpora), f"{origin(bool(study.generated))} {method}")


def claims(cards: Cards) -> list[Replication | None]:
    """Those of section 5.3."""
    paper, averages = paper_table(6), ["adversarial", "generalisation"]
    says = partial(claim, cards=cards, paper=paper)
    # (All4 − M+S+D) − (M+S+D − M+S)
    lead = mean_difference([cards["M+S+D"]], [cards["All4"], cards["M+S"]], averages).times(2)
    published_lead = 2 * paper_effect(paper, ["All4", "M+S"], averages, against=["M+S+D"])
    return [
        says(
            "All4 beats MNLI alone on the adversarial sets",
            methods=["All4"],
            names=["adversarial"],
            against=["M(only)"],
        ),
        says(
            "All4 generalises better than MNLI alone",
            methods=["All4"],
            names=["generalisation"],
            against=["M(only)"],
        ),
        Replication(
            "Adding ANLI raises the two averages more than adding DNLI",
            lead,
            paper=published_lead,
            cards=[cards[name] for name in ("M+S", "M+S+D", "All4")],
            names=averages,
            at_chance=[name for name in averages if at_chance(cards, "M+S", name, paper)],
            untestable=_too_small(cards),
        ),
        says(
            "Performance weights raise DIAG and ANLI",
            methods=["All4+PR"],
            names=["DIAG", "ANLI"],
            against=["All4"],
        ),
        _ensembles_claim(cards, paper),
    ]


def _ensembles_claim(cards: Cards, paper: pd.DataFrame) -> Replication | None:
    """Both ensembles are built on "one member", which is the control of their table too."""
    text = "The mixed ensemble beats the single one on IS-SD"
    found = claim(text, cards, ["All4+ME"], ["IS-SD"], against=["All4+SE"], paper=paper)
    if found and at_chance(cards, "one member", "IS-SD", paper):
        return replace(found, at_chance=["IS-SD"])
    return found


def _too_small(cards: Cards) -> str:
    """A sample that is too small to learn from cannot show what its corpus adds to a mixture."""
    alone = {"ANLI": cards["A(only)"], "DNLI": cards["D(only)"]}
    unlearnt = [corpus for corpus, card in alone.items() if not all(run.learnt for run in card.runs)]
    return f"runs on {listed(unlearnt)} alone did not learn" if unlearnt else ""
