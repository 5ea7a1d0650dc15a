"""Sentences that lean on an earlier one for their subject."""

import regex

from nlikit.checking import english

_OPENS_WITH_A_PRONOUN = regex.compile(
    r"\W*(?:(?:\w+ ){0,4}\w+, |(?:But|And|Then|Later) )?"
    r"(?i:he|she|it|they|his|her|its|their|these|such|this(?! (?-i:\p{Lu})))\b"
)
_PERSON_BEFORE_ANY_NAME = regex.compile(
    r"\W*(?:The|An?|In|On|At) (?:[\p{Ll}\d]\S* ){0,12}?(?:he|she|his|her|him)\b"
)
_PRONOUN = regex.compile(r"(He|She|It|His|Her|Its) (?=\w)")
# The "it" of "It is important to book" stands for nothing.
_EMPTY_IT = regex.compile(
    r"It (?:\w+ ){1,4}?(?:to|that|whether|if)\b|It (?:rain|snow|seem|appear|depend|take)"
)
_NAME = regex.compile(r"(?:\p{Lu}[\w'’.&-]* ){0,4}\p{Lu}[\w'’-]*")


def leans(sentence: str) -> bool:
    """Whether `sentence` has a pronoun for something that it does not name before."""
    return bool(_OPENS_WITH_A_PRONOUN.match(sentence) or _PERSON_BEFORE_ANY_NAME.match(sentence))


def sole_subject(sentence: str) -> str:
    """The subject of `sentence`, if a pronoun that opens the next one could stand for nothing else in it."""
    words = sentence.split()
    verb = english.finite_verb(english.words_of(" ".join(words[:8])))
    if not verb or verb > 5:
        return ""
    subject, rest = words[:verb], [word.strip(".,;") for word in words[verb + 1 :]]
    if any(word in english.FUNCTION_WORDS or word.endswith((",", ":")) for word in subject[1:]):
        return ""
    is_a_name = _NAME.fullmatch(" ".join(subject)) and subject[0].lower() not in english.FUNCTION_WORDS
    if not (is_a_name or (subject[0] == "The" and len(subject) > 1)):
        return ""
    # In "Ada is a painter", the painter is Ada herself.
    if words[verb] in english.BE and rest[:1] in (["a"], ["an"], ["the"]):
        rest = rest[1:]
    names_another = any(
        word in english.DETERMINERS or (word[:1].isupper() and before not in ("in", "on", "at", "from"))
        for before, word in zip(["", *rest], rest, strict=False)
        if not before[:1].isupper()
    )
    return "" if names_another else " ".join(subject)


def resolved(sentence: str, subject: str) -> str:
    """`sentence`, with `subject` in place of a pronoun that opens it."""
    pronoun = _PRONOUN.match(sentence)
    if not subject or not pronoun or _EMPTY_IT.match(sentence):
        return sentence
    if subject.endswith("s") and subject.lower().startswith("the "):  # A plural would be "they".
        return sentence
    possessive = "'s" if pronoun[1] in ("His", "Her", "Its") else ""
    return f"{subject[0].upper()}{subject[1:]}{possessive} {sentence[pronoun.end() :]}"
