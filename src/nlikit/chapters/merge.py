"""Chapter 4: merging corpora, and ensembles (section 5 of the paper).

`Merged` joins corpora, and weighs them by size or by the `Performance` of a model on each alone.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from nlikit.data.evalset import ORIGINAL, STRESS
from nlikit.report.papers import paper_table
from nlikit.report.prose import listed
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


class MergeChapter(ComparingSection):
    learner: str
    # Of each corpus. One that is left out is used whole.
    rows: dict[Literal["DNLI", "ANLI", "SNLI", "MNLI"], Size] = Field(default_factory=dict)
    test_rows: dict[str, Size] = Field(default_factory=dict)
    # The mixed ensemble's learners. The single ensemble is three seeds of the first.
    ensemble: tuple[str, ...] = Field(min_length=2)
    # How often each ensemble is built, from runs with seeds of their own.
    ensembles: PositiveInt = 1
    # Of each corpus, in place of the profile's. Many are needed to tell a weak model from a guess.
    dev_rows: PositiveInt | None = None
    # A run that would take fewer steps makes more passes, so that a small corpus can be learnt.
    least_steps: PositiveInt | None = None


def dev_set(study: Study, chapter: MergeChapter, name: str) -> EvalSetSpec:
    """The dev rows of the corpus `name`, as many as the `chapter` takes."""
    return study.dev(name).replace(size=chapter.dev_rows or study.profile.dev_rows)


def trained_on(study: Study, chapter: MergeChapter, run: Run, corpora: Sequence[str]) -> Run:
    """`run` on the `chapter`'s samples of the training and dev rows of `corpora`, for enough steps."""
    sizes: dict[str, int] = {name: size for name, size in chapter.rows.items() if size and name in corpora}
    run = study.trained_on(run, corpora, sizes)
    dev_sets = tuple(dev_set(study, chapter, name) for name in ORIGINAL if name in corpora)
    run = run.replace(dev=Merged(tables=dev_sets) if len(dev_sets) > 1 else dev_sets[0])

    if not chapter.least_steps or len(sizes) < len(corpora):  # A whole corpus has steps enough.
        return run
    steps_a_pass = math.ceil(sum(sizes.values()) / run.training.batch)
    passes = math.ceil(chapter.least_steps / steps_a_pass)
    return run.replace(training=run.training.replace(epochs=passes)) if passes > run.training.epochs else run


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
            untestable=_too_small(cards),
        ),
        says(
            "Performance weights raise DIAG and ANLI",
            methods=["All4+PR"],
            names=["DIAG", "ANLI"],
            against=["All4"],
        ),
        says(
            "The mixed ensemble beats the single one on IS-SD",
            methods=["All4+ME"],
            names=["IS-SD"],
            against=["All4+SE"],
        ),
    ]


def _too_small(cards: Cards) -> str:
    """A sample that is too small to learn from cannot show what its corpus adds to a mixture."""
    alone = {"ANLI": cards["A(only)"], "DNLI": cards["D(only)"]}
    unlearnt = [corpus for corpus, card in alone.items() if not all(run.learnt for run in card.runs)]
    return f"runs on {listed(unlearnt)} alone did not learn" if unlearnt else ""
