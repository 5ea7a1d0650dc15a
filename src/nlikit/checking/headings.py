"""An answer's headings and lead-ins: which are claims, and which belong to the claims under them."""

import regex

from nlikit.checking import english, lists, manners, questions
from nlikit.checking.outline import Sentence

_FIGURE = regex.compile(r"[$€£]\s?\d|\d\s?%|\b\d{4}\b")
_POINTS_AHEAD = regex.compile(r"(?i)\b(?:following|follows?|these|below|steps|ways)\b")
_POINTING_END = regex.compile(
    r"(?: (?:for|in|by|through|because of|due to) (?:the following|these)(?: \w+){1,2}"
    r"|, including| because):$"
)
_HERE_ARE = regex.compile(r"(?i)(?:here|below) are (?:some of |some |a few |\d+ )?(.+)")
_CONDITION = regex.compile(r"(?i)(?:for|in|on|at|during|after|before|when|with|under) (?!example|instance)")
# There are several kinds of each of these, so a heading that names one limits what stands under it.
_OF_SEVERAL_KINDS = english.word_set(
    "plan tier package option edition version model ticket membership line adult children student senior "
    "member customer employee user guest resident weekend weekday holiday"
)


def heading_is_a_claim(heading: str) -> bool:
    """Like "The library is closed on Sundays" or "Price: $5", and unlike "Opening hours"."""
    words = english.words_of(heading)
    if len(words) < 2 or words[0].lower().partition("'")[0] in english.QUESTION_WORDS:
        return False
    verb = english.finite_verb(words)
    has_a_predicate = verb is not None and verb < len(words) - 1
    label, _, value = heading.partition(": ")
    has_a_value = bool(regex.search(r"\d", value)) and not manners.names_a_part(label)
    starts_with_a_participle = english.is_participle(words[0]) and not words[0].endswith("ing")
    is_dated = starts_with_a_participle and bool(regex.search(r"\d", heading))
    has_an_amount = bool(regex.search(r"[$€£]\s?\d|\d\s?%", heading))
    return has_a_predicate or has_a_value or is_dated or has_an_amount


def lead_in_is_a_claim(lead_in: str, has_items: bool = True) -> bool:
    """Whether `lead_in` is a whole statement. One that only its items finish is checked with each of them."""
    has_an_unread_figure = not has_items and bool(_FIGURE.search(lead_in))
    if english.finite_verb(english.words_of(lead_in)) is None:
        return has_an_unread_figure
    is_unfinished = lists.dangles(lead_in) or bool(_POINTS_AHEAD.search(lead_in))
    return not is_unfinished or has_an_unread_figure


def statement_before_the_list(lead_in: str) -> str | None:
    """ "Smith was convicted", of "Smith was convicted for the following reasons:"."""
    pointing_end = _POINTING_END.search(lead_in)
    if not pointing_end or lists.is_scoping(lead_in) or manners.why_no_claim(lead_in):
        return None
    statement = lead_in[: pointing_end.start()]
    words = english.words_of(statement)
    verb = english.finite_verb(words)
    return english.as_sentence(statement) if verb is not None and verb < len(words) - 1 else None


def under_lead_ins(sentence: Sentence, text: str) -> str:
    """`text`, which `sentence` asserts, with each lead-in that it would mean something else without."""
    is_whole = sentence.kind == "cell"
    for written in reversed(sentence.lead_ins):
        if written.endswith("?") and not is_whole and not english.is_sentence(text):
            return questions.answered(written, text)
        lead_in = _subject_matter(written)
        if lead_in and (_limits(lead_in, text) or (not is_whole and lists.needs(lead_in, text))):
            text = lists.merged(lead_in, text)
            is_whole = english.is_sentence(text)
    return text


def under_headings(sentence: Sentence, text: str) -> str:
    """`text`, which `sentence` asserts, after each heading that negates or limits it."""
    lead_ins = list(map(english.without_stop, sentence.lead_ins))
    for heading in reversed(sentence.headings):
        is_read_elsewhere = heading in lead_ins or heading_is_a_claim(heading)
        if is_read_elsewhere or heading.endswith("?") or questions.yes_or_no(heading):
            continue
        if lists.is_scoping(heading) or _names_one_of_several(heading, text):
            text = f"{heading}: {text}"
    return text


def _limits(lead_in: str, text: str) -> bool:
    is_a_condition = bool(_CONDITION.match(lead_in)) and len(english.words_of(lead_in)) <= 6
    has_an_unread_figure = bool(_FIGURE.search(lead_in)) and not lead_in_is_a_claim(lead_in)
    names_one = _names_one_of_several(lead_in, text)
    return lists.is_scoping(lead_in) or is_a_condition or has_an_unread_figure or names_one


def _subject_matter(lead_in: str) -> str:
    """Nothing, if `lead_in` is only manners. "Here are the banned items:" is about "the banned items"."""
    lead_in = manners.without_manners(lead_in)
    reason = manners.why_no_claim(lead_in)
    announced = _HERE_ARE.match(lead_in)
    if announced:
        lead_in = english.as_sentence(announced[1])
    elif reason in ("question", "refusal") or (reason and not lists.is_scoping(lead_in)):
        return ""
    return "" if manners.names_a_part(lead_in) and not lists.is_scoping(lead_in) else lead_in


def _names_one_of_several(title: str, text: str) -> bool:
    """Like "Premium plan", "Sundays" or "Oslo", over a `text` that does not say so itself."""
    words = [word.lower() for word in english.words_of(title)]
    if not 0 < len(words) <= 4 or manners.names_a_part(title) or english.is_sentence(title):
        return False
    names = [word for word in words if not english.is_known(word) and word.isalpha() and len(word) > 3]
    names += [word for word in words if word.removesuffix("s") in english.DATES]
    if words[-1].removesuffix("s") in _OF_SEVERAL_KINDS:
        names.append(words[0])
    return any(name.removesuffix("s") not in text.lower() for name in names)
