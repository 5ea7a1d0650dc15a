"""A random choice of words for the slots of a template."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random
from typing import Any, TypeVar

from nlikit.data.demo import lexicon
from nlikit.data.demo.lexicon import Scale, past
from nlikit.data.pairs import pick

Item = TypeVar("Item")


@dataclass(frozen=True)
class Word:
    text: str
    synonym: str
    opposite: str
    scale: Scale

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Noun:
    noun: str
    kind: str

    def __str__(self) -> str:
        return f"the {self.noun}"


class Scene(dict[str, Any]):
    """The slots of one pair, each drawn when a template first asks for it.

    `a` acts on `b`, who is a person or a thing, and `c` is a third person. `did` (`do` in its base form) is
    the act, `other` is another act on `b`, and `also` is another act on a person. `adj` fits `a`, and `b_adj`
    fits `b`. `here` and `there` are two places. The other slots are `lexicon.CHOICES`.
    """

    def __init__(self, random: Random, agents: tuple[str, ...], people: bool, cue: str) -> None:
        self.random = random
        self.people = people or random.random() < 0.5
        a = pick(_nouns(agents), random)
        b = self._unlike(_nouns(tuple(lexicon.PEOPLE if self.people else lexicon.THINGS)), "kind", a)
        do = pick(self._verbs(), random)
        super().__init__(a=a, b=b, do=do, did=_in_past(do), cue=cue and f" {cue}")

    def __missing__(self, slot: str) -> Any:
        self[slot] = self._draw(slot)
        return self[slot]

    def _draw(self, slot: str) -> object:
        match slot:
            case "c":
                return self._unlike(_nouns(tuple(lexicon.PEOPLE)), "kind", self["a"], self["b"])
            case "other":
                return _in_past(self._unlike(self._verbs(), "scale", self["do"]))
            case "also":
                return _in_past(self._unlike(_words(lexicon.PEOPLE_VERBS), "scale", self["do"]))
            case "adj":
                return pick(_words(lexicon.PEOPLE_ADJECTIVES), self.random)
            case "b_adj":
                scales = lexicon.PEOPLE_ADJECTIVES if self.people else lexicon.THING_ADJECTIVES
                return pick(_words(scales), self.random)
            case "here":
                return pick(lexicon.PLACES, self.random)
            case "there":
                return pick([place for place in lexicon.PLACES if place != self["here"]], self.random)
        return pick(lexicon.CHOICES[slot], self.random)

    def _verbs(self) -> list[Word]:
        return _words(lexicon.PEOPLE_VERBS if self.people else lexicon.THING_VERBS)

    def _unlike(self, items: Sequence[Item], attribute: str, *others: Item) -> Item:
        taken = [getattr(other, attribute) for other in others]
        while getattr(item := pick(items, self.random), attribute) in taken:
            pass
        return item


@cache
def _nouns(kinds: tuple[str, ...]) -> list[Noun]:
    members: Mapping[str, Sequence[str]] = lexicon.PEOPLE | lexicon.THINGS
    return [Noun(noun, kind) for kind in kinds for noun in members[kind]]


@cache
def _words(scales: tuple[Scale, ...]) -> list[Word]:
    return [
        Word(sense[at], sense[1 - at], opposite, scale)
        for scale in scales
        for sense, opposites in (scale, scale[::-1])
        for at in (0, 1)
        for opposite in opposites
    ]


@cache
def _in_past(verb: Word) -> Word:
    return Word(past(verb.text), past(verb.synonym), past(verb.opposite), verb.scale)
