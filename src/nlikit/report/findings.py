"""What a chapter hands to the landing page. It travels in the metadata of the notebook's outputs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nlikit.data.evalset import SET_NAMES
from nlikit.scoring.comparison import compare
from nlikit.scoring.scorecard import Scorecard

_KEY = "nlikit"


class Judgement(NamedTuple):
    claim: str
    measured: str
    verdict: str
    provisional: bool = False
    of_a_paper: bool = True
    paper: str = ""
    remarks: Sequence[str] = ()


class Effect(NamedTuple):
    method: str
    against: str
    test_set: str
    difference: float
    significant: bool
    synthetic: bool


@dataclass(frozen=True, repr=False)
class Effects:
    found: tuple[Effect, ...]

    def __repr__(self) -> str:
        return f"{len(self.found)} effects, for the landing page"

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, metadata(self.found)


def effects(cards: Mapping[str, Scorecard], against: str = "control") -> Effects:
    """Each method's difference from `against`, on every set of the benchmark."""
    names = [name for name in cards[against].sets if name in SET_NAMES]
    synthetic = any(scored.test_set.origin == "synthetic" for scored in cards[against].sets.values())
    return Effects(
        tuple(
            Effect(method, against, name, float(change.difference), bool(change.significant), synthetic)
            for method, card in cards.items()
            if method != against
            for name, change in compare(cards[against], card, names).items()
        )
    )


def metadata(findings: Iterable[Judgement | Effect]) -> dict[str, Any]:
    listed = [[type(finding).__name__, *finding] for finding in findings]
    return {_KEY: listed} if listed else {}


def findings_in(notebook: Mapping[str, Any]) -> Iterator[Judgement | Effect]:
    for cell in notebook["cells"]:
        for output in cell.get("outputs", []):
            for kind, *fields in output.get("metadata", {}).get(_KEY, []):
                yield Judgement(*fields) if kind == "Judgement" else Effect(*fields)
