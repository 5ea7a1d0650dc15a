"""How good augmented rows are."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from functools import partial

import numpy as np
import pandas as pd

from nlikit.cache import digest
from nlikit.chapters.augment.methods import NewRows, Swap
from nlikit.data.evalset import EvalSet, Origin
from nlikit.data.labels import CLASSES
from nlikit.data.pairs import COLUMNS, TEXT, words
from nlikit.errors import InputError
from nlikit.report.papers import HUMAN_AGREEMENT, JUDGE_AGREEMENT, paper_table
from nlikit.report.prose import listed
from nlikit.report.replication import Replication, claim
from nlikit.report.scores import Cards, difference_cell, score_cell
from nlikit.report.table import Cell, Table, data_origin, interval, number
from nlikit.runs.predictors import Predictions, Predictor
from nlikit.runs.results import Results, Step
from nlikit.runs.rows import Pairs
from nlikit.runs.study import Study
from nlikit.scoring.comparison import compare
from nlikit.scoring.metrics import is_correct
from nlikit.scoring.scores import Scorecard, Scored
from nlikit.scoring.statistics import wilson_interval


class Edits(Step):
    """For each new row, whether it `changed` and the share of its hypothesis that was `replaced`."""

    rows: NewRows

    def compute(self, study: Results) -> pd.DataFrame:
        old, new = self.rows.data.load(study), self.rows.load(study)
        kept = [
            SequenceMatcher(None, words(a), words(b)).ratio()
            for a, b in zip(old.hypothesis, new.hypothesis, strict=True)
        ]
        return pd.DataFrame({"changed": new.changed, "replaced": 1 - pd.Series(kept)})


class Written(Pairs):
    """Pairs that are spelt out, as (premise, hypothesis, label)."""

    pairs: tuple[tuple[str, str, str], ...]

    def load(self, study: Results) -> pd.DataFrame:
        return pd.DataFrame(self.pairs, columns=COLUMNS)


class Examples(Step):
    """The one step that stores text, which is why it takes no corpus."""

    rows: NewRows

    def compute(self, study: Results) -> pd.DataFrame:
        if not isinstance(self.rows.data, Written):
            raise InputError("Examples must be written for the book, since a corpus's text is not recorded.")
        return self.rows.load(study)[COLUMNS]


class Accepted(Pairs):
    """A new row that the judge rejects gives way to its source, so that the number of steps stays."""

    rows: NewRows
    judge: Predictor

    def load(self, study: Results) -> pd.DataFrame:
        old, new = self.rows.data.load(study)[COLUMNS], self.rows.load(study)[COLUMNS]
        if not can_judge(self.judge, self.rows):
            return new
        right = is_correct(study.result(Predictions(model=self.judge, rows=self.rows)).prediction, new.label)
        return pd.concat([new[right], old.reset_index(drop=True)[~right]]).sort_index()


def can_judge(judge: Predictor, rows: NewRows) -> bool:
    """A model never judges its own labels."""
    return not (isinstance(rows.augmenter, Swap) and rows.augmenter.teacher == judge)


def agreement(study: Study, judge: Predictor, rows: Pairs) -> Scorecard:
    """How often the judge gives the rows' own labels, as the set `agreement`.

    New rows count as the rows that they came from, so results before and after augmentation are paired.
    """
    source = rows.data if isinstance(rows, NewRows) else rows
    labels = study.labels(rows).to_frame().assign(source="judged", source_row=lambda table: table.index)
    origin: Origin = "synthetic" if study.generated else "file"
    judged = EvalSet("agreement", labels, origin, len(labels), text_fingerprint=digest(source.describe()))
    return Scorecard([Scored(judged, [study.result(Predictions(model=judge, rows=rows))])], paired=True)


# Annotators' votes: a table with a row an item and a column an annotator


def majority(votes: pd.DataFrame) -> pd.Series:
    """Missing where the commonest labels tie."""
    counts = _counts(votes)
    alone = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return pd.Series(np.array(CLASSES)[counts.argmax(axis=1)], votes.index).where(alone)


def fleiss_kappa(votes: pd.DataFrame) -> float:
    """Each item counts once, however many labelled it. It needs two labels."""
    counts = _counts(votes)
    voters = counts.sum(axis=1)
    observed = ((counts * (counts - 1)).sum(axis=1) / (voters * (voters - 1))).mean()
    expected = ((counts / voters[:, None]).mean(axis=0) ** 2).sum()
    return float((observed - expected) / (1 - expected)) if expected < 1 else np.nan


def _counts(votes: pd.DataFrame) -> np.ndarray:
    return np.column_stack([(votes == label).sum(axis=1) for label in CLASSES])


def claims(cards: Cards, judged: Cards) -> list[Replication | None]:
    """Those of sections 4.2 and 4.3. `judged` has each method's `agreement`."""
    says = partial(claim, cards=cards, paper=paper_table(5))
    substitution = [name for name in ("synonym", "mlm") if name in cards] or ["synonym"]
    agreed = pd.DataFrame({"agreement": JUDGE_AGREEMENT})
    return [
        says(
            "Text swap raises IS-CS, LI-LI, LI-TS and ST",
            methods=["swap"],
            names=["IS-CS", "LI-LI", "LI-TS", "ST"],
        ),
        says(
            "Word substitution raises IS-CS, LI-TS and ST",
            methods=substitution,
            names=["IS-CS", "LI-TS", "ST"],
        ),
        says("Paraphrase raises IS-SD and LI-TS", methods=["paraphrase"], names=["IS-SD", "LI-TS"]),
        says(
            "Substitution and paraphrase lower generalisation",
            methods=[*substitution, "paraphrase"],
            names=["generalisation"],
            expected=-1,
        ),
        claim(
            "Paraphrase keeps labels better than substitution",
            judged,
            ["paraphrase"],
            ["agreement"],
            against=substitution,
            paper=agreed,
        ),
    ]


# Tables


def example_table(tables: Mapping[str, pd.DataFrame]) -> Table:
    rows = pd.concat(tables).swaplevel().sort_index(level=0, sort_remaining=False).droplevel(0)
    original = tables["original"][TEXT]
    unchanged = [name for name, table in tables.items() if table[TEXT].eq(original).all(axis=1).any()][1:]
    remark = f" A method can give the original back, as {listed(unchanged)} does here." if unchanged else ""
    return Table(rows, f"The original pairs were written for this book.{remark}", words=tuple(rows.columns))


def quality_table(
    edits: Mapping[str, pd.DataFrame], before: Scorecard, after: Mapping[str, Scorecard]
) -> Table:
    rows = {}
    for method, table in edits.items():
        rows[method] = {
            "unchanged rows": f"{(~table.changed).sum():,} of {len(table):,}",
            "words replaced (%)": "–" if method == "swap" else number(100 * table.replaced.mean()),
            "judge agrees": score_cell(after[method]["agreement"]) if method in after else "not judged",
            "before": score_cell(before["agreement"]) if method in after else "",
            "difference": difference_cell(compare(before, after[method])["agreement"])
            if method in after
            else "",
            "paper": number(JUDGE_AGREEMENT[method]) if method in JUDGE_AGREEMENT else "–",
        }
    judged = before.sets["agreement"].test_set
    method_note = (
        f"The judge saw the same {len(judged.rows):,} rows before and after. Brackets hold 95% intervals."
    )
    return Table(pd.DataFrame(rows).T, f"{data_origin([judged])} {method_note}")


def vote_table(key: pd.DataFrame, votes: pd.DataFrame, who: str) -> Table:
    """`who` says where the labels came from, and opens the caption."""
    rows = {}
    for method, items in key.loc[votes.index].groupby("method"):
        decided = majority(votes.loc[items.index]).dropna()
        right, kappa = (
            int(is_correct(decided, items.label[decided.index]).sum()),
            fleiss_kappa(votes.loc[items.index]),
        )
        bounds = (interval(wilson_interval(right, len(items))),)
        rows[method] = {
            "items": len(items),
            "ties": len(items) - len(decided),
            "Fleiss' kappa": "–" if pd.isna(kappa) else number(kappa, digits=2),
            "majority agrees": Cell(number(100 * right / len(items)), bounds),
            "the paper's annotators": number(HUMAN_AGREEMENT[method]) if method in HUMAN_AGREEMENT else "–",
        }
    return Table(pd.DataFrame(rows).T, f"{who} A tie does not confirm a label. Brackets hold 95% intervals.")
