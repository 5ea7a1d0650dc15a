"""Drawing a pair for a label. The biases decide how much its surface gives the label away."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

from nlikit.data.demo import lexicon
from nlikit.data.demo.grammar import TEMPLATES, Template
from nlikit.data.demo.scene import Scene
from nlikit.data.labels import CLASSES
from nlikit.data.pairs import pick


class Biases(NamedTuple):
    overlap: float
    hypothesis: float
    length: float

    def scaled(self, factor: float) -> "Biases":
        return Biases(*(strength * factor for strength in self))


class Pair(NamedTuple):
    premise: str
    hypothesis: str
    template: Template
    agent: str  # the hypernym of whoever acts


@dataclass(frozen=True)
class Style:
    """What the pairs of a corpus look like. `cued` and `long` are the shares with a cue and an opening."""

    templates: Sequence[Template] = TEMPLATES
    labels: Sequence[str] = CLASSES
    agents: tuple[str, ...] = tuple(lexicon.PEOPLE)
    cued: float = 0.5
    long: float = 0.2

    def draw(self, label: str, biases: Biases, random: Random) -> Pair:
        template = self._template(label, biases.overlap, random)
        cue = self._cue(label, biases.hypothesis, random)
        # Roles can be swapped only between people.
        scene = Scene(random, self.agents, people=template.phenomenon == "roles", cue=cue)
        premise = self._opening(label, biases.length, random) + template.premise.format_map(scene)
        hypothesis = template.hypothesis.format_map(scene)
        return Pair(f"{premise.capitalize()}.", f"{hypothesis.capitalize()}.", template, scene["a"].kind)

    def _template(self, label: str, strength: float, random: Random) -> Template:
        # Not linear, because models fail only when counter-examples are very rare.
        lean = 1 - (1 - strength) * (1 - strength)
        share = 0.5 + 0.3 * lean if label == "entailment" else 0.5 * (1 - lean)
        overlaps = random.random() < share
        return pick(self._pools[label, overlaps] or self._pools[label, not overlaps], random)

    def _cue(self, label: str, strength: float, random: Random) -> str:
        if random.random() >= self.cued:
            return ""
        if random.random() < (1 + 2 * strength) / 3:
            return lexicon.CUES[label]
        return pick([cue for other, cue in lexicon.CUES.items() if other != label], random)

    def _opening(self, label: str, strength: float, random: Random) -> str:
        share = self.long * (1 + 2 * strength if label == "neutral" else 1 - strength)
        return f"{pick(lexicon.OPENINGS, random)}, " if random.random() < share else ""

    @cached_property
    def _pools(self) -> dict[tuple[str, bool], list[Template]]:
        return {
            (label, overlaps): [
                t for t in self.templates if (t.label, bool(t.heuristic)) == (label, overlaps)
            ]
            for label in CLASSES
            for overlaps in (True, False)
        }
