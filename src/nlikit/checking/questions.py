"""A question and its short answer, as one statement."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from nlikit.checking import english
from nlikit.checking.sentences import sentence_spans

_YES_OR_NO = regex.compile(
    r"(?:(?P<yes>yes|yeah|yep|true|correct)|no|nope|false|incorrect)"
    r"(?:\W*"  # alone
    r"|[,;] (?:it|he|she|they|there|you|we|I)(?: \w+(?:['’]t)?|['’]\w+)(?: not)?\W*"  # "No, it does not."
    r"|(?:[,;:!]| ?[-–—]) ?(?P<rest>.+))",
    regex.IGNORECASE,
)
_ASKING = regex.compile(
    r"(?i)^(?:(?:hi|hello|please|question|q) ?[,:!]? |"
    r"(?:can|could) you tell me, |true or false[:?,] )+"
)
_REQUEST = regex.compile(
    r"(?i)(?:can|could|would|will) you (?:please )?"
    r"(?:tell|explain|help|describe|summari[sz]e|list|give|show)\b|do you know\b"
)
# The rules below cannot turn a question round that has a second clause, or more than one subject.
_COMPLICATIONS = english.word_set("and or when which who whom that while because")
_NEGATED = regex.compile(r"n['’]t$")
_TENSES = {"does": "VBZ", "did": "VBD"}
_ADVERBS = ("when", "where", "why", "how")


class YesOrNo(NamedTuple):
    """How a reply starts, and the `rest` that it states."""

    is_yes: bool
    rest: str


def yes_or_no(text: str) -> YesOrNo | None:
    """None if `text` starts with neither."""
    match = _YES_OR_NO.fullmatch(text)
    return YesOrNo(bool(match["yes"]), match["rest"] or "") if match else None


def asks_yes_or_no(question: str) -> bool:
    words = _parsed(question)[1]
    return bool(words) and english.is_auxiliary(words[0])


def is_a_request(question: str) -> bool:
    """A yes to "Can you explain the rules?" claims nothing."""
    return bool(_REQUEST.match(question))


def is_a_fragment(question: str, text: str) -> bool:
    """Whether `text` is too little to stand without its `question`."""
    words = english.words_of(text)
    if not english.FUNCTION_WORDS.union(english.QUESTION_WORDS).intersection(question.lower().split()):
        return len(words) <= 3 and not english.is_sentence(text)  # It may be in another language.
    verb = english.finite_verb(words)
    if verb is None:
        return len(words) <= 4 or not english.is_sentence(text)
    # Like "$20 a month, billed annually"
    return not words[0][0].isalpha() and english.is_participle(words[verb]) and f", {words[verb]}" in text


def looks_like_its_answer(question: str, heading: str) -> bool:
    """Whether `heading` is no title, but the reply to `question` in large letters."""
    if not question:
        return False
    is_a_name = question.lower().startswith("who ") and heading.istitle() and " " in heading
    is_new = not any(word.lower() in question.lower() for word in heading.split())
    is_a_number = bool(regex.fullmatch(r"[$€£]?\d[\d,.]*\d%?", heading))
    return bool(yes_or_no(heading)) or is_a_number or (is_a_name and is_new and not _is_all_known(heading))


def _is_all_known(text: str) -> bool:
    return all(map(english.is_known, text.split()))


def affirmed(question: str, is_yes: bool) -> str:
    """What a yes or a no to `question` says."""
    opening, words = _parsed(question)
    is_open = not words or not english.QUESTION_WORDS.isdisjoint(word.lower() for word in words)
    if is_open or "not" in words or (english.is_auxiliary(words[0]) and _is_complicated(words[:4])):
        return _side_by_side(question, "Yes" if is_yes else "No")
    if not english.is_auxiliary(words[0]):
        stated = " ".join(words)
        return english.as_sentence(opening + (stated if is_yes else f"it is not true that {stated}"))
    auxiliary, *rest = words
    # "Isn't it open?" asks the same as "Is it open?".
    auxiliary = _without_contraction(auxiliary)[0].lower()
    subject, predicate = _subject_and_predicate(auxiliary, rest)
    if not subject:
        return _side_by_side(question, "Yes" if is_yes else "No")
    verbs = _verbs(auxiliary, predicate) if is_yes else [auxiliary, "not", *predicate]
    return english.as_sentence(opening + " ".join([*subject, *verbs]))


def answered(question: str, answer: str) -> str:
    """What the fragment `answer` says in reply to `question`."""
    opening, words = _parsed(question)
    answer = english.without_stop(answer)
    words = [part for word in words for part in _without_contraction(word)]
    lowered = [word.lower() for word in words]
    starts_with_a_preposition = lowered[:1] and lowered[0] in english.PREPOSITIONS
    question_word = 1 if starts_with_a_preposition else 0
    verb = _first_verb(words, question_word + 1)
    if verb is None or lowered[question_word] not in english.QUESTION_WORDS:
        return _side_by_side(question, answer)

    asked, auxiliary, rest = lowered[:verb], lowered[verb], words[verb + 1 :]
    is_inverted = auxiliary in english.AUXILIARIES or asked[0] not in _ADVERBS[:3]
    is_negated_object = rest[:1] == ["not"] and not english.DETERMINERS.isdisjoint(rest[1:2])
    if (
        _is_complicated(lowered[verb:])
        or not is_inverted
        or is_negated_object
        or answer.lower() in ("", "none")
    ):
        return _side_by_side(question, answer)
    filler = _filler(asked, answer)
    is_adverbial = filler.split()[0].lower() in english.PREPOSITIONS or asked[0] in _ADVERBS[:3]
    if auxiliary not in english.AUXILIARIES or not rest or _lacks_a_subject(auxiliary, rest):
        statement = [filler, words[verb], *rest]
    else:
        subject, predicate = _subject_and_predicate(auxiliary, rest, may_end_it=True)
        if not subject:
            return _side_by_side(question, answer)
        verbs = _verbs(auxiliary, predicate)
        goes_last = is_adverbial or auxiliary in english.BE or verbs[-1] in english.PREPOSITIONS
        place = len(verbs) if goes_last else len(verbs) - len(predicate) + 1
        statement = [*subject, *verbs[:place], english.continued(filler), *verbs[place:]]
    return english.as_sentence(opening + " ".join(statement))


def subject_of(question: str) -> str:
    """What an "it" in the answer stands for: "the museum", for "When did the museum open?"."""
    words = _parsed(question)[1]
    verb = 0 if words and english.is_auxiliary(words[0]) else _first_verb(words, 1)
    if verb is None or words[verb].lower() not in english.AUXILIARIES or words[0].lower() in ("what", "who"):
        return ""
    subject = _subject_and_predicate(words[verb].lower(), words[verb + 1 :], may_end_it=verb > 0)[0]
    is_definite = subject and (subject[0].lower() == "the" or subject[0][0].isupper()) and subject != ["I"]
    return " ".join(subject) if is_definite else ""


def last_question(prompt: str) -> str:
    """A prompt may hold instructions and passages besides its question."""
    sentences = [prompt[start:end] for start, end in sentence_spans(prompt)]
    questions = [sentence for sentence in sentences if sentence.endswith("?")]
    return _ASKING.sub("", (questions or sentences or [""])[-1])


def _parsed(question: str) -> tuple[str, list[str]]:
    """Any clause before the question proper, like "If it rains, ", and the words of that."""
    question = regex.sub(r"(?i)^(what|who|where|when|how)['’]s\b", r"\1 is", question.rstrip("? "))
    opening, comma, proper = question.partition(", ")
    asks = english.AUXILIARIES | english.QUESTION_WORDS
    if comma and opening.partition(" ")[0].lower() not in asks and proper.partition(" ")[0].lower() in asks:
        return opening + comma, proper.split()
    return "", question.split()


def _without_contraction(word: str) -> list[str]:
    if not _NEGATED.search(word):
        return [word]
    return [{"ca": "can", "wo": "will"}.get(word[:-3].lower(), word[:-3]), "not"]


def _is_complicated(words: Sequence[str]) -> bool:
    return not _COMPLICATIONS.isdisjoint(words[1:])


def _first_verb(words: Sequence[str], start: int) -> int | None:
    """The verb that ends the phrase which asks. An auxiliary is the surest sign of one."""
    near = range(start, min(start + 6, len(words)))
    for position in near:
        word = words[position].lower()
        follows_who = position == start and words[start - 1].lower() == "who"
        is_surely_a_verb = set(english.lemmas(word)) == {"VERB"} and not word.endswith("ing")
        if word in english.AUXILIARIES or follows_who or is_surely_a_verb:
            return position
    verbs = (position for position in near if "VERB" in english.lemmas(words[position]))
    return next((position for position in verbs if position + 1 < len(words)), None)


def _lacks_a_subject(auxiliary: str, rest: Sequence[str]) -> bool:
    """Whether the question asks for its subject, as "Who was born here?" does."""
    first = rest[0]
    if first == "not" or (first in english.PREPOSITIONS and auxiliary in english.BE):
        return True
    if auxiliary in english.BE:
        is_alone = len(rest) == 1 or rest[1] in english.PREPOSITIONS
        return (
            first.islower() and is_alone and (english.is_participle(first) or "ADJ" in english.lemmas(first))
        )
    if auxiliary in ("has", "have", "had"):
        return english.is_participle(first) or not any(map(english.is_participle, rest))
    return auxiliary not in english.DO and first.islower() and english.is_base_verb(first)


def _subject_and_predicate(
    auxiliary: str, words: Sequence[str], may_end_it: bool = False
) -> tuple[Sequence[str], Sequence[str]]:
    """The `words` after the `auxiliary`, cut where the subject ends, which `may_end_it` altogether."""
    if words and words[0].lower() in english.PRONOUNS:
        return words[:1], words[1:]
    free = [
        position
        for position in range(1, len(words))
        if words[position - 1].lower() not in english.DETERMINERS | english.PREPOSITIONS
        and not words[position - 1].endswith(("'s", "’s"))
        and not words[position][0].isupper()
    ]
    if auxiliary in english.BE or auxiliary in ("has", "have", "had"):
        cut = _start_of_complement(words, free, may_end_it)
    else:
        verbs = [position for position in free if english.is_base_verb(words[position])]
        # In "the basic plan cover", a noun that could be a verb stands before the true one.
        cut = next((one for one in verbs if one + 1 not in verbs or _is_only_a_verb(words[one])), 0)
    return words[:cut], words[cut:]


def _is_only_a_verb(word: str) -> bool:
    return "NOUN" not in english.lemmas(word)


def _start_of_complement(words: Sequence[str], free: Sequence[int], may_end_it: bool) -> int:
    for position in free:
        word = words[position]
        after = words[position + 1] if position + 1 < len(words) else ""
        is_last_of_its_phrase = not after or after in english.FUNCTION_WORDS or after[0].isupper()
        is_a_quality = "ADJ" in english.lemmas(word) and not may_end_it
        is_a_verb = english.is_participle(word) and ("NOUN" not in english.lemmas(word) or not may_end_it)
        if (is_a_quality or is_a_verb) and (is_last_of_its_phrase or word.endswith("ed")):
            return position
    if may_end_it:
        return len(words) - (words[-1] in english.PREPOSITIONS) if words else 0
    starts = english.DETERMINERS | english.PREPOSITIONS - {"of"}
    return next((position for position in free if words[position] in starts), max(len(words) - 1, 0))


def _verbs(auxiliary: str, predicate: Sequence[str]) -> list[str]:
    """In a statement, the verb takes the tense of "do"."""
    if auxiliary not in english.DO or not predicate or not english.is_base_verb(predicate[0]):
        return [auxiliary, *predicate]
    verb, *rest = predicate
    return [english.inflected(verb, _TENSES[auxiliary]) if auxiliary in _TENSES else verb, *rest]


def _filler(asked: Sequence[str], answer: str) -> str:
    """`answer`, with what it leaves to the words that `asked`: its preposition, or what it counts."""
    first = answer.split()[0].lower()
    if asked[:2] in (["how", "many"], ["how", "much"]):
        counted = [word for word in asked[2:] if word.removesuffix("s") not in answer.lower()]
        return " ".join([answer, *counted])
    if first in english.PREPOSITIONS or first in ("because", "every", "last", "next"):
        return answer
    if asked[0] in english.PREPOSITIONS:
        return f"{asked[0]} {english.continued(answer)}"
    if asked[0] == "when" or asked[-1] in ("year", "month", "day", "date", "time"):
        return f"{_preposition_of_time(answer)} {english.continued(answer)}"
    linking = {"where": "in", "why": "because of"}.get(asked[0])
    return f"{linking} {english.continued(answer)}" if linking else answer


def _preposition_of_time(answer: str) -> str:
    words = english.words_of(answer.lower())
    has_a_day = any(word.rstrip("s").endswith(("day", "weekend")) for word in words)
    has_a_small_number = any(regex.fullmatch(r"\d{1,2}(?:st|nd|rd|th)?", word) for word in words)
    if has_a_day or (has_a_small_number and english.DATES.intersection(words)):
        return "on"
    is_an_hour = regex.search(r"\d:\d|\d ?[ap]\.?m|noon|midnight|o'clock", answer.lower())
    return "at" if is_an_hour or has_a_small_number or english.NUMBERS.intersection(words) else "in"


def _side_by_side(question: str, answer: str) -> str:
    asked = question if regex.search(r"\p{Sentence_Terminal}$", question) else f"{question}?"
    return english.with_stop(f"{asked} {answer}")
