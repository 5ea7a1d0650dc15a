"""The grammar's words."""

from typing import NamedTuple


class Scale(NamedTuple):
    """Two opposite senses of two synonyms each. Words of different scales say nothing about each other."""

    positive: tuple[str, str]
    negative: tuple[str, str]


# Nouns, under their hypernyms.
PEOPLE = {
    "musician": ("drummer", "pianist", "singer", "violinist"),
    "worker": ("baker", "cook", "farmer", "tailor"),
    "soldier": ("colonel", "corporal", "sergeant"),
    "child": ("boy", "girl"),
    "medic": ("dentist", "nurse", "surgeon"),
    "writer": ("novelist", "poet", "reporter"),
    "relative": ("aunt", "cousin", "uncle"),
}
THINGS = {
    "vehicle": ("bike", "car", "lorry"),
    "container": ("bag", "bucket", "jar"),
    "garment": ("coat", "dress", "jumper"),
    "tool": ("hammer", "shovel", "spanner"),
}
# For augmentation alone: no generated sentence has the second of each.
NOUN_SYNONYMS = (
    ("drummer", "percussionist"),
    ("singer", "vocalist"),
    ("violinist", "fiddler"),
    ("cook", "chef"),
    ("farmer", "grower"),
    ("boy", "lad"),
    ("girl", "lass"),
    ("poet", "bard"),
    ("reporter", "journalist"),
    ("aunt", "auntie"),
    ("bike", "bicycle"),
    ("car", "automobile"),
    ("lorry", "truck"),
    ("bag", "sack"),
    ("bucket", "pail"),
    ("dress", "frock"),
    ("jumper", "sweater"),
    ("shovel", "spade"),
    ("spanner", "wrench"),
)

PEOPLE_VERBS = (
    Scale(("praise", "compliment"), ("criticise", "scold")),
    Scale(("hire", "recruit"), ("fire", "dismiss")),
    Scale(("free", "release"), ("capture", "catch")),
    Scale(("calm", "soothe"), ("scare", "frighten")),
)
THING_VERBS = (
    Scale(("find", "locate"), ("lose", "misplace")),
    Scale(("repair", "fix"), ("damage", "harm")),
    Scale(("keep", "retain"), ("discard", "dump")),
)
PEOPLE_ADJECTIVES = (
    Scale(("rich", "wealthy"), ("poor", "needy")),
    Scale(("polite", "courteous"), ("rude", "impolite")),
    Scale(("cheerful", "merry"), ("sad", "gloomy")),
)
THING_ADJECTIVES = (
    Scale(("big", "large"), ("small", "little")),
    Scale(("cheap", "inexpensive"), ("costly", "expensive")),
    Scale(("clean", "spotless"), ("dirty", "filthy")),
)
PLACES = ("garden", "kitchen", "market", "park", "street")

# Small classes of words that a template names, and that behave alike there.
CHOICES = {
    "noticed": ("noticed", "discovered", "proved"),
    "hoped": ("hoped", "suspected"),
    "left": ("left", "smiled", "sighed", "laughed"),
    "luckily": ("luckily", "sadly"),
    "perhaps": ("perhaps", "maybe"),
    "quickly": ("quickly", "quietly", "eventually"),
}

# The carriers of the hypothesis-only bias and of the length bias. Neither changes a label.
CUES = {"entailment": "today", "neutral": "earlier", "contradiction": "yesterday"}
OPENINGS = ("as it turned out", "to tell the truth", "as a matter of fact", "strange as it seems")

_IRREGULAR = {"catch": "caught", "find": "found", "keep": "kept", "lose": "lost"}


def past(verb: str) -> str:
    """The past tense, which for these verbs is also the past participle."""
    return _IRREGULAR.get(verb, verb.removesuffix("e") + "ed")
