"""One run's checkpoints, their dev scores, and the checkpoint that a rule selects."""

from typing import TYPE_CHECKING

import pandas as pd
from pydantic import Field, PositiveInt

from nlikit.methods.select import Rule, chosen_step
from nlikit.models.model import Model
from nlikit.scoring.metrics import is_correct
from nlikit.study.predictors import Predictions
from nlikit.study.rows import SetRows
from nlikit.study.run import Run
from nlikit.study.steps import Pairs, Predictor, Step

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Snapshot(Predictor):
    """`run` as it stood at the check after `step`."""

    run: Run
    step: PositiveInt

    def model(self, study: "Results") -> Model:
        return self.run.model(study, self.step)


class DevCurves(Step):
    """How many `rows` of each dev `set` the run gets `right` at each `step` that it checks."""

    run: Run
    sets: tuple[SetRows, ...] = Field(min_length=1)

    def compute(self, study: "Results") -> pd.DataFrame:
        counts = []
        for step in self.run.kept_steps(study):
            model = study.model(Snapshot(run=self.run, step=step))
            for rows in self.sets:
                pairs = rows.load(study)
                right = is_correct(model.predict(pairs).prediction, pairs.label)
                counts.append((step, rows.name, int(right.sum()), len(pairs)))
        return pd.DataFrame(counts, columns=["step", "set", "right", "rows"])


class Selected(Predictor):
    """The checkpoint that `rule` selects. The oracle selects anew for each test set."""

    curves: DevCurves
    rule: Rule
    origin: str = "MNLI"

    def step(self, study: "Results", tested: str | None = None) -> int:
        return chosen_step(study.result(self.curves), self.rule, self.origin, tested)

    def model(self, study: "Results") -> Model:
        return self.curves.run.model(study, self.step(study))

    def predictions(self, study: "Results", rows: Pairs) -> pd.DataFrame:
        step = self.step(study, rows.name if isinstance(rows, SetRows) else None)
        return study.result(Predictions(model=Snapshot(run=self.curves.run, step=step), rows=rows))
