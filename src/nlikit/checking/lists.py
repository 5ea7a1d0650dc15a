"""An item of a list, read with what introduces it."""

import regex

from nlikit.checking import english

# Under these words an item may mean the opposite of what it says alone, or hold only sometimes.
_SCOPING = regex.compile(
    r"n['’]t\b|\b(?:not|no|none|never|neither|cannot|without|lacks?|missing|out of scope|"
    r"except\w*|exclu\w+|unless|if|only|false|untrue|"
    r"incorrect|wrong|myths?|misconceptions?|rumou?rs?|avoid|ban(?:ned|s)?|prohibit\w*|forbid\w*|"
    r"ineligible|unsupported|unavailable|denie[sd]|don'ts)\b",
    regex.IGNORECASE,
)
_PLACEHOLDER = regex.compile(
    r"\bthe following(?: \w+){0,2}$|^(?:the following|these)(?: \w+){0,2}?"
    r"(?= (?:is|are|was|were|can|may|must|will|should|have|do|cannot|aren't|don't)\b)",
    regex.IGNORECASE,
)
_AS_FOLLOWS = regex.compile(r",? (?:as follows|(?:listed |shown )?below)$")
_TAKES_AN_OBJECT = english.FUNCTION_WORDS - english.PRONOUNS | {"including", "never"}


def is_scoping(text: str) -> bool:
    """Whether `text` negates or limits what stands under it."""
    return bool(_SCOPING.search(text))


def dangles(lead_in: str) -> bool:
    """Whether `lead_in` is a sentence that only its items finish, like "The plan covers:"."""
    lead_in = _trimmed(lead_in)
    words = english.words_of(lead_in)
    if len(words) < 2:
        return False
    ends_in_its_verb = english.finite_verb([*words, "a"]) == len(words) - 1 and not english.is_title_case(
        words
    )
    follows_an_auxiliary = english.is_base_verb(words[-1]) and (
        words[-2] in ("not", "to", "also")
        or (english.is_auxiliary(words[-2]) and words[-2] not in english.BE)
    )
    is_open = words[-1] in _TAKES_AN_OBJECT or words[-1] in ("include", "includes")
    return is_open or ends_in_its_verb or follows_an_auxiliary or bool(_PLACEHOLDER.search(lead_in))


def needs(lead_in: str, item: str) -> bool:
    """Whether `item` would say something else, or nothing, without its `lead_in`."""
    if is_scoping(lead_in) or not english.is_sentence(item):
        return True
    # "The steps are:" leaves a sentence as it is, and "Members may:" does not.
    last_word = _trimmed(lead_in).rpartition(" ")[2]
    takes_a_verb = last_word in english.AUXILIARIES - english.BE or last_word in (
        "to",
        "that",
        "when",
        "because",
    )
    return takes_a_verb or item[0].islower()


def merged(lead_in: str, item: str) -> str:
    """One sentence of `lead_in` and `item`."""
    lead_in = _trimmed(lead_in)
    item = regex.sub(r"[;,](?: and| or)?$", "", item)
    is_phrase = ": " not in item and english.finite_verb(english.words_of(item)) is None
    placeholder = _PLACEHOLDER.search(lead_in)
    if placeholder and is_phrase:
        before, after = lead_in[: placeholder.start()], lead_in[placeholder.end() :]
        phrase = english.without_stop(english.continued(item) if before else item)
        return english.with_stop(before + phrase + after)
    if dangles(lead_in) and not placeholder:
        return english.with_stop(f"{lead_in} {english.continued(item)}")
    return english.with_stop(f"{lead_in}: {item}")


def _trimmed(lead_in: str) -> str:
    return _AS_FOLLOWS.sub("", english.without_stop(lead_in))
