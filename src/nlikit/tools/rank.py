"""Several results in one ranked table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nlikit.data.evalset import COMMON_NAMES
from nlikit.data.files.notices import readable
from nlikit.errors import InputError, choose
from nlikit.progress import log
from nlikit.report.summary import Shown, ranking_table
from nlikit.report.table import Table
from nlikit.scoring.comparison import Place, on_shared_rows, ranked
from nlikit.scoring.scorecard import Scorecard
from nlikit.tools.evaluation import Evaluation, Result, opened
from nlikit.tools.inputs import several


@dataclass(frozen=True, repr=False)
class Ranking(Shown):
    """`places` has each result's `name`, `estimate` and the names that it `beats`, best first."""

    places: list[Place]
    cards: dict[str, Scorecard]
    models: dict[str, str]
    by: list[str]

    def table(self) -> Table:
        return ranking_table(self.places, self.cards, self.by)

    def to_json(self) -> dict[str, Any]:
        ranking = [
            {
                "folder": name,
                "model": self.models[name],
                "score": found.score,
                "ci": list(found.ci),
                "beats": beats,
            }
            for name, found, beats in self.places
        ]
        return {"ranking": ranking, "by": self.by}


def rank(results: Sequence[Result], by: str | Sequence[str] | None = None) -> Ranking:
    """Rank evaluations, or their folders, by the mean of the sets `by`; by default of all shared sets."""
    evaluations: dict[str, Evaluation] = {}
    for result in several(results):
        name = result.model if isinstance(result, Evaluation) else readable(result)
        evaluations[f"{name} ({len(evaluations) + 1})" if name in evaluations else name] = opened(result)
    if len(evaluations) < 2:
        raise InputError("Name at least two results to rank.")
    own = [evaluation.card for evaluation in evaluations.values()]
    cards = dict(zip(evaluations, on_shared_rows(own), strict=True))
    shared = [name for name in own[0].sets if all(name in card.sets for card in own)]
    if not shared:
        raise InputError("No set was scored in all of these results.")
    if alone := sorted({name for card in own for name in card.sets} - set(shared)):
        log.warning("Not scored in every result, and so left out: %s.", ", ".join(alone))
    if len({card.two_way for card in own}) > 1:
        log.warning("Some results are two-way, which is an easier task. Score them all with --two-way.")
    choices = [*shared, *(name for name in own[0].averages if all(name in card for card in own))]
    given = by.split(",") if isinstance(by, str) else by
    codes = {
        common: code for code, common in COMMON_NAMES.items() if code in choices and common not in choices
    }
    chosen = (choose("set or average", name, [*codes, *choices]) for name in given or shared)
    names = [codes.get(name, name) for name in chosen] if given else shared
    return Ranking(ranked(cards, names), cards, {name: one.model for name, one in evaluations.items()}, names)
