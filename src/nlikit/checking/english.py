"""The little English grammar that it takes to make a claim stand alone. Other languages pass unchanged."""

from collections.abc import Sequence
from functools import lru_cache

import regex


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


BE = word_set("am is are was were")
DO = word_set("do does did")
AUXILIARIES = BE | DO | word_set("has have had can cannot could may might must shall should will would")
DETERMINERS = word_set(
    "a an the this that these those my your his her its our their each every any some no all"
)
PREPOSITIONS = word_set(
    "about above across after against among around as at before behind below between by during except for "
    "from in inside into like near of on outside over per since than through to under until upon via with "
    "within without"
)
CONJUNCTIONS = word_set("and or but nor if unless whether because although while when where which who whose")
PRONOUNS = word_set("i you he she it we they there")
NUMBERS = word_set("one two three four five six seven eight nine ten eleven twelve twenty hundred thousand")
QUESTION_WORDS = word_set("what which who whom whose when where why how")
FUNCTION_WORDS = AUXILIARIES | DETERMINERS | PREPOSITIONS | CONJUNCTIONS | PRONOUNS | {"not"}
MONTHS = "January February March April May June July August September October November December"
DATES = word_set(f"monday tuesday wednesday thursday friday saturday sunday {MONTHS.lower()}")

_WORD = regex.compile(r"[$€£]?\w+(?:[-'’.,:/]\w+)*%?")
_CONTRACTION = regex.compile(r"(?i)\w+n['’]t|\w+['’](?:re|ve|ll|m)|(?:it|that|there|here|he|she|what)['’]s")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_LONGEST_FRAGMENT = 14  # words


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


@lru_cache(1 << 16)
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """The dictionary forms of `word`, under each part of speech that it can be."""
    import lemminflect

    return lemminflect.getAllLemmas(word.lower())


def inflected(verb: str, tag: str) -> str:
    """The form of `verb` that has this tag of the Penn Treebank."""
    import lemminflect

    return lemminflect.getInflection(verb.lower(), tag)[0]


def is_known(word: str) -> bool:
    return word.lower() in FUNCTION_WORDS | NUMBERS or bool(lemmas(word))


def is_auxiliary(word: str) -> bool:
    return word.lower() in AUXILIARIES or bool(_CONTRACTION.fullmatch(word))


def is_base_verb(word: str) -> bool:
    return word.lower() in lemmas(word).get("VERB", ())


def is_participle(word: str) -> bool:
    """Or a past tense, which mostly looks the same."""
    return "VERB" in lemmas(word) and not is_base_verb(word) and not word.lower().endswith("s")


def is_title_case(words: Sequence[str]) -> bool:
    return not any(word[0].islower() and word not in FUNCTION_WORDS for word in words)


def finite_verb(words: Sequence[str]) -> int | None:
    """The position of the verb that makes `words` a sentence, if one seems to."""
    capitals_mark_names = not is_title_case(words)
    for position, word in enumerate(words):
        if _CONTRACTION.fullmatch(word):
            return position
        if position == 0 or (capitals_mark_names and word[0].isupper()):
            continue
        before = words[position - 1].lower()
        after = words[position + 1].lower() if position + 1 < len(words) else ""
        is_in_a_clause = position > 1 and before in ("that", "which", "who")
        is_a_time = word == "May" or (word.lower() == "am" and before != "i")
        if is_in_a_clause or is_a_time or before == "to":
            continue
        if word.lower() in AUXILIARIES or _acts_as_a_verb(before, word.lower(), after):
            return position
    return None


def _acts_as_a_verb(before: str, word: str, after: str) -> bool:
    kinds = set(lemmas(word))
    if "VERB" not in kinds or word.endswith("ing") or word in FUNCTION_WORDS:
        return False
    if before in PRONOUNS or before in ("this", "these"):
        return True
    if before in FUNCTION_WORDS or before.endswith(("'s", "’s")):
        return False
    if kinds == {"VERB"} or is_participle(word):
        return True
    # It could be a noun, as in "key features" and "the tour features a cave".
    agrees = word.endswith("s") != before.endswith("s")
    follows_an_adjective = "ADJ" in lemmas(before) and "NOUN" not in lemmas(before)
    return agrees and not follows_an_adjective and after not in ("", "of", "and", "or", "for")


def is_sentence(text: str) -> bool:
    """As opposed to a fragment like "Free shipping" or "1954". What is long or not English is one."""
    words = words_of(text)
    is_unspaced = len(_UNSPACED.findall(text)) + text.endswith("。") > 3
    if len(words) > _LONGEST_FRAGMENT or is_unspaced or _is_foreign(words):
        return True
    return finite_verb(words) is not None or _is_a_command(words, has_a_stop=text.endswith("."))


def _is_a_command(words: Sequence[str], has_a_stop: bool) -> bool:
    if len(words) < 3 or not is_base_verb(words[0]):
        return False
    return words[1].lower() in DETERMINERS | {"not"} or (has_a_stop and "ADJ" not in lemmas(words[0]))


def could_be_a_sentence(text: str) -> bool:
    """Wherever there is doubt, as in "Dogs bark"."""
    return is_sentence(text) or any(
        word.islower() and word != "am" and "VERB" in lemmas(word) for word in words_of(text)[1:]
    )


def _is_foreign(words: Sequence[str]) -> bool:
    uncapitalised = [word for word in words if word[0].isalpha() and not word[0].isupper()]
    unknown = [word for word in uncapitalised if not is_known(word)]
    return len(words) > 1 and 2 * len(unknown) > len(uncapitalised) and (len(unknown) > 1 or len(words) > 2)


def continued(text: str) -> str:
    """`text` for the middle of a sentence: without its capital, unless it starts with a name."""
    words = words_of(text)
    if not words or words[0] == "I" or words[0].lower() in DATES or not is_known(words[0]):
        return text
    is_a_name = words[0].lower() not in FUNCTION_WORDS and len(words) > 1 and words[1][0].isupper()
    is_an_acronym = not words[0].istitle()
    return text if is_a_name or is_an_acronym else text[0].lower() + text[1:]


def as_sentence(text: str) -> str:
    """With a capital and a full stop."""
    return with_stop(capitalised(text.strip().rstrip(",;:")))


def capitalised(text: str) -> str:
    """A word like iPhone stays as it is."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text


def with_stop(text: str) -> str:
    return f"{text}." if text[-1:].isalnum() or text[-1:] in (")", "%") else text


def without_stop(text: str) -> str:
    return text.rstrip(" .!;,:")
