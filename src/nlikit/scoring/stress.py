"""What each derived test does to a model's answers."""

from dataclasses import dataclass

import numpy as np

from nlikit.data.labels import covered
from nlikit.data.rebuild.edits import swapped_label
from nlikit.data.stress import kind_of
from nlikit.scoring.comparison import Difference, change
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Estimate, Scored, rate


@dataclass(frozen=True)
class Stress:
    """`before` is the source set's rows behind `after`; for a subset, the rest. A `change` needs labels.

    `flipped` says of each row whether the answer changed as it is scored. A subset has none.
    """

    before: Scored
    after: Scored
    change: Difference | None
    flipped: np.ndarray | None

    @property
    def flip_rate(self) -> Estimate | None:
        return None if self.flipped is None else rate(self.flipped, self.after.test_set.premises)


def stresses(card: Scorecard) -> dict[str, Stress]:
    """For each derived set whose source was scored too."""
    return {
        name: _stress(card.answered[source], scored)
        for name, scored in card.answered.items()
        if (source := scored.test_set.derived_from) in card.answered
    }


def _stress(source: Scored, derived: Scored) -> Stress:
    test_set = derived.test_set
    places = source.test_set.rows.index.get_indexer(test_set.rows.index)
    if kind_of(test_set).subset:
        rest = source.part(np.setdiff1d(np.arange(len(source.test_set.rows)), places))
        return Stress(rest, derived, change(rest.estimate, derived.estimate), None)
    before = source.part(places)
    swapped = test_set.name.endswith(":swap")
    if swapped and test_set.labelled:  # Both sides are asked only whether a pair is a contradiction.
        before = before.relabelled(before.test_set.rows.label.map(swapped_label))
    answers = [covered(side.predictions[0].prediction) for side in (before, derived)]
    told_apart = [2] if swapped else [0] if test_set.rows.label.eq("non-entailment").any() else [0, 1, 2]
    flipped = (answers[0] != answers[1])[:, told_apart].any(axis=1)
    return Stress(
        before, derived, change(before.estimate, derived.estimate) if test_set.labelled else None, flipped
    )
