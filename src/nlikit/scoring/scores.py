"""A score with its uncertainty, for one model or for the seeds of one method."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from nlikit.data.evalset import EvalSet
from nlikit.data.labels import CLASSES
from nlikit.errors import choose
from nlikit.scoring.bootstrap import percentile_interval, resampled_median, resampled_sums
from nlikit.scoring.metrics import METRICS, is_correct
from nlikit.scoring.predictions import two_way_label
from nlikit.scoring.statistics import wilson_interval


@dataclass(frozen=True, eq=False)
class Estimate:
    """`score` is the median of `seeds`, on the paper's scale of 0 to 100, and `ci` its 95% interval."""

    score: float
    ci: tuple[float, float]
    seeds: tuple[float, ...]
    draws: np.ndarray = field(repr=False)


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    draws = np.mean([estimate.draws for estimate in estimates], axis=0)
    seeds = np.mean([estimate.seeds for estimate in estimates], axis=0)
    score = float(np.mean([estimate.score for estimate in estimates]))
    return Estimate(score, percentile_interval(draws), tuple(seeds.tolist()), draws)


@dataclass(frozen=True, eq=False)
class Scored:
    """A test set, and a table of predictions for it from each seed."""

    test_set: EvalSet
    predictions: Sequence[pd.DataFrame]

    @cached_property
    def right(self) -> np.ndarray:
        """(seeds, rows)"""
        return np.array(
            [is_correct(table.prediction, self.test_set.rows.label) for table in self.predictions]
        )

    @cached_property
    def binomial(self) -> bool:
        """Whether this is one model's accuracy on independent rows, which has exact statistics."""
        repeats = self.test_set.rows.duplicated(["source", "source_row"]).any()
        return len(self.predictions) == 1 and self.test_set.metric == "accuracy" and not repeats

    @cached_property
    def estimate(self) -> Estimate:
        rows, metric = self.test_set.rows, METRICS[self.test_set.metric]
        tallies = np.stack([metric.tally(table, rows.label) for table in self.predictions], axis=1)
        seeds = metric.score(tallies.sum(axis=0))
        sums = resampled_sums(rows, tallies.reshape(len(rows), -1)).reshape(-1, *tallies.shape[1:])
        draws = resampled_median(metric.score(sums).T)
        ci = (
            wilson_interval(int(self.right.sum()), len(rows)) if self.binomial else percentile_interval(draws)
        )
        return Estimate(float(np.median(seeds)), ci, tuple(seeds.tolist()), draws)

    @property
    def majority(self) -> float:
        """The accuracy of the best constant answer among the labels that these predictions could give."""
        gold, merged = self.test_set.rows.label, two_way_label(self.predictions[0])
        answers = [merged, merged.removeprefix("non-")] if merged else CLASSES
        return 100 * max(is_correct([answer] * len(gold), gold).mean() for answer in answers)

    def part(self, positions: np.ndarray, one_label: bool = False) -> "Scored":
        # Within one gold label a correlation is undefined, so such a part is scored by accuracy.
        name = f"{self.test_set.name} by label" if one_label else self.test_set.name
        part = replace(self.test_set, name=name, rows=self.test_set.rows.iloc[positions])
        return Scored(part, [table.iloc[positions] for table in self.predictions])

    def breakdown(self, *by: str) -> pd.DataFrame:
        """`n`, `score` and its interval for each value of the set's own categories, or of `label`."""
        columns = [choose("category", column, ["label", *self.test_set.categories]) for column in by]
        tags = self.test_set.rows[columns].reset_index(drop=True)
        for column in columns:
            tags = tags.assign(**{column: tags[column].str.split(";")}).explode(column)
        tags = tags[tags[columns].ne("").all(axis=1)]
        estimates = {
            key: (len(part), self.part(part.index.to_numpy(), one_label="label" in columns).estimate)
            for key, part in tags.groupby(columns)
        }
        records = [(*key, size, found.score, *found.ci) for key, (size, found) in estimates.items()]
        return pd.DataFrame(records, columns=[*columns, "n", "score", "low", "high"]).set_index(columns)

    def oddities(self) -> list[str]:
        """What suggests a broken model or a wrong label order."""
        name, gold = self.test_set.name, self.test_set.rows.label
        notes = []
        for seed, (table, right) in enumerate(zip(self.predictions, self.right, strict=True), 1):
            who = f"Run {seed} of {len(self.predictions)}" if len(self.predictions) > 1 else "The model"
            if len(table) >= 20 and gold.nunique() > 1 and table.prediction.nunique() == 1:
                notes.append(f"{who} predicts {table.prediction.iloc[0]} for every row of {name}.")
            elif name not in _BUILT_TO_DEFEAT and self._below_chance(int(right.sum())):
                notes.append(f"{who} is far below chance on {name}. Check the order of its labels.")
        return notes

    def _below_chance(self, right: int) -> bool:
        gold = self.test_set.rows.label
        chance = 100 * np.mean([is_correct([label] * len(gold), gold).mean() for label in CLASSES])
        return wilson_interval(right, len(gold))[1] < 0.75 * chance


# Their rows were chosen because models get them wrong, so a sound model may fall below chance.
_BUILT_TO_DEFEAT = ("ANLI", "PI-CD", "PI-SP", "IS-CS")
