"""The guard: how far the weights may move before something that must be kept gets worse."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import PositiveInt

from nlikit.chapters.harden.held_out import GeneratedRows, HeldOut
from nlikit.chapters.harden.recipe import Blend
from nlikit.data.answers import Mode
from nlikit.data.evalset import premise_hashes
from nlikit.data.pairs import pair_keys
from nlikit.runs.predictors import Predictor, score
from nlikit.runs.results import Results
from nlikit.runs.rows import Pairs, Rows
from nlikit.scoring.gate import Criterion, checks

DISTANCES = (1, 0.85, 0.7, 0.55, 0.4, 0.25)
MARGIN, GUARD_ROWS = 1.0, 1000
Use = Literal["choose", "confirm", "replay"]


class Kept(Pairs):
    """Pairs that must not get worse, in parts that share no premise.

    Up to `size` of them choose the distance, and as many must confirm it. If they are `replayed`, the rest
    are trained on, and that is at least a third. Pairs that are also in `test` are left out. `mode` is
    how they are read, which is as `eval` reads their file.
    """

    data: Pairs
    size: PositiveInt = GUARD_ROWS
    replayed: bool = False
    use: Use = "choose"
    test: Pairs | None = None
    mode: Mode = "claims if long"

    def load(self, study: Results) -> pd.DataFrame:
        pairs = self.data.load(study)
        if self.test:
            pairs = pairs[~pair_keys(pairs).isin(pair_keys(self.test.load(study)))]
        premises = premise_hashes(pairs.premise)
        place = np.searchsorted(np.sort(premises), premises)
        part = min(self.size, len(pairs) / (3 if self.replayed else 2))
        uses = np.select([place < part, place < 2 * part], ["choose", "confirm"], "replay")
        if self.replayed and self.use != "replay":  # Two spellings of one pair may fall into two parts.
            keys = pair_keys(pairs)
            return pairs[(uses == self.use) & ~keys.isin(keys[uses == "replay"])]
        return pairs[uses == self.use]


def usual(size: int = GUARD_ROWS) -> dict[str, Kept]:
    """Several kinds of text. None is from a split that the benchmark tests on."""
    overlap = GeneratedRows(corpus="hans", label="entailment")
    sick = Rows(corpus="sick")  # Its splits have pairs in common.
    return {
        "MNLI dev": Kept(data=Rows(corpus="mnli", split="dev_matched"), size=size),
        "SNLI dev": Kept(data=Rows(corpus="snli", split="dev"), size=size),
        "RTE train": Kept(data=Rows(corpus="rte"), size=size, replayed=True),
        "SICK train": Kept(data=sick, size=size, replayed=True, test=sick.replace(split="test")),
        "SciTail dev": Kept(data=Rows(corpus="scitail", split="dev"), size=size, replayed=True),
        "generated overlap": Kept(data=overlap, size=size),
    }


def replayed(kept: Mapping[str, Kept]) -> list[Pairs]:
    return [pairs.replace(use="replay") for pairs in kept.values() if pairs.replayed]


def kept_sets(kept: Mapping[str, Kept], use: Use) -> list[HeldOut]:
    return [
        HeldOut(name=name, edit="replay", data=pairs.replace(use=use), size=2 * pairs.size, mode=pairs.mode)
        for name, pairs in kept.items()
    ]


@dataclass(frozen=True)
class Guarded:
    """`trials` has the checks at each distance tried, on the last sample that it met. `last` is its model."""

    last: Blend
    trials: dict[float, list[Criterion]]

    @property
    def passed(self) -> bool:
        return not self.failures(self.last.share)

    def failures(self, distance: float) -> list[Criterion]:
        return [check for check in self.trials[distance] if check.failed]


def guarded(
    study: Results,
    before: Predictor,
    trained: Blend,
    sets: Sequence[HeldOut],
    margin: float = MARGIN,
    distances: Sequence[float] = DISTANCES,
    reading: Callable[[Predictor], Predictor] = lambda model: model,
    confirming: Sequence[HeldOut] = (),
) -> Guarded:
    """Stops at the first distance that loses at most `margin` points on `sets`, and then on `confirming`."""
    trials = {}
    for distance in distances:
        model = trained.replace(share=distance)
        for sample in filter(None, [sets, confirming]):
            old, new = (score(study, reading(one), sample) for one in (before, model))
            trials[distance] = checks(old, new, margin)
            if not (found := Guarded(model, trials)).passed:
                break
        else:
            break
    return found
