"""How good augmented rows are."""

from difflib import SequenceMatcher
from typing import TYPE_CHECKING

import pandas as pd

from nlikit.cache import digest
from nlikit.data.evalset import EvalSet, Origin
from nlikit.data.pairs import COLUMNS, words
from nlikit.errors import InputError
from nlikit.scoring.metrics import is_correct
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.study.augment import NewRows, Swap
from nlikit.study.predictors import Predictions
from nlikit.study.steps import Pairs, Predictor, Step

if TYPE_CHECKING:
    from nlikit.study.results import Results
    from nlikit.study.study import Study


class Edits(Step):
    """For each new row, whether it `changed` and the share of its hypothesis that was `replaced`."""

    rows: NewRows

    def compute(self, study: "Results") -> pd.DataFrame:
        old, new = self.rows.data.load(study), self.rows.load(study)
        kept = [
            SequenceMatcher(None, words(a), words(b)).ratio()
            for a, b in zip(old.hypothesis, new.hypothesis, strict=True)
        ]
        return pd.DataFrame({"changed": new.changed, "replaced": 1 - pd.Series(kept)})


class Written(Pairs):
    """Pairs that are spelt out, as (premise, hypothesis, label)."""

    pairs: tuple[tuple[str, str, str], ...]

    def load(self, study: "Results") -> pd.DataFrame:
        return pd.DataFrame(self.pairs, columns=COLUMNS)


class Examples(Step):
    """The one step that stores text, which is why it takes no corpus."""

    rows: NewRows

    def compute(self, study: "Results") -> pd.DataFrame:
        if not isinstance(self.rows.data, Written):
            raise InputError("Examples must be written for the book, since a corpus's text is not recorded.")
        return self.rows.load(study)[COLUMNS]


class Accepted(Pairs):
    """A new row that the judge rejects gives way to its source, so that the number of steps stays."""

    rows: NewRows
    judge: Predictor

    def load(self, study: "Results") -> pd.DataFrame:
        old, new = self.rows.data.load(study)[COLUMNS], self.rows.load(study)[COLUMNS]
        if not can_judge(self.judge, self.rows):
            return new
        right = is_correct(study.result(Predictions(model=self.judge, rows=self.rows)).prediction, new.label)
        return pd.concat([new[right], old.reset_index(drop=True)[~right]]).sort_index()


def can_judge(judge: Predictor, rows: NewRows) -> bool:
    """A model never judges its own labels."""
    return not (isinstance(rows.augmenter, Swap) and rows.augmenter.teacher == judge)


def agreement(study: "Study", judge: Predictor, rows: Pairs) -> Scorecard:
    """How often the judge gives the rows' own labels, as the set `agreement`.

    New rows count as the rows that they came from, so results before and after augmentation are paired.
    """
    source = rows.data if isinstance(rows, NewRows) else rows
    labels = study.labels(rows).to_frame().assign(source="judged", source_row=lambda table: table.index)
    origin: Origin = "synthetic" if study.generated else "file"
    judged = EvalSet("agreement", labels, origin, len(labels), text_fingerprint=digest(source.describe()))
    return Scorecard([Scored(judged, [study.result(Predictions(model=judge, rows=rows))])])
