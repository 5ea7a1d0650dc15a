"""What a chat model says around its claims: greetings, refusals, labels, and where it has read a thing."""

import regex

from nlikit.checking import english
from nlikit.checking.citations import FILE, URL


def _pattern(*alternatives: str) -> regex.Pattern:
    return regex.compile(_any(*alternatives).replace("'", "['’]"), regex.IGNORECASE)


def _any(*alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives)})"


def _word(words: str) -> str:
    return _any(*words.split())


# The documents themselves, as opposed to a source that they cite, like "the police" or "census data".

_GIVEN = _word(
    "provided given retrieved available above supplied attached following shared structured relevant"
)
_ORDINAL = _word("first second third fourth fifth last other")
_TEXTS = _any(
    _word(
        "documents? documentation docs? passages? contexts? sources? texts? information articles? excerpts?"
    ),
    _word("snippets? materials? data content files? search"),
    r"(?:\w+ )?(?:handbook|manual|guide|FAQ)",
    "search results?|knowledge base|JSON(?: data| format)?",
)
_NUMBERS = r"(?: ?#?\d+(?:(?:, ?| and |, and )(?:passage )?\d+)*)"
_DEFINITE = r"(?:(?:all |both )?(?:the|these|this|your|our|my)|both|all)"
_NAMED_DOCUMENTS = _any(
    rf"{_DEFINITE} (?:(?:{_GIVEN}|{_ORDINAL}) ){{0,2}}{_TEXTS}{_NUMBERS}?",
    rf"(?:{_GIVEN} ){{1,2}}{_TEXTS}",
    rf"{_TEXTS}{_NUMBERS}",
    FILE,
)
_DOCUMENTS = (
    rf"{_NAMED_DOCUMENTS}(?: (?:you |you've |I have |I was )?{_GIVEN})?"
    rf"(?: in (?:the )?(?:{_GIVEN} )?{_TEXTS}{_NUMBERS}?)?"
)
_ASSERTS = _word("states? says? indicates? suggests? confirms?")
_SAYS = _any(_ASSERTS, _word("mentions? notes? explains? shows? specif(?:y|ies) reports? highlights? adds?"))
_DESCRIBED = _word("stated mentioned described noted indicated shown outlined explained")
_CITING = _any("according to|based (?:solely |only )?on|as per|per|from", rf"as {_DESCRIBED} (?:in|by)")

# What opens a sentence, and is no part of its claim.

_ASSENT = _any(
    _word("certainly absolutely okay ok alright understood great hello hi hey"),
    "sure(?: thing)?|of course|got it|no problem|(?:hi|hello) there|good (?:morning|afternoon|evening)",
    "(?:that's |that is |what )?(?:an? )?(?:great|good|excellent|interesting) question",
    r"thanks?(?: you)?(?: very much)?(?: for (?:your|the) \w+| for \w+ing(?: out| us)?)?",
)
_APOLOGY = r"(?:(?:I'm |I am )?(?:so |very )?sorry|I apologi[sz]e|(?:my )?apologies)(?: for(?: \w+){1,4})?"
_CONNECTIVE = _any(
    _word("however additionally furthermore moreover also overall therefore thus so hence finally lastly"),
    _word("first(?:ly)? second(?:ly)? unfortunately fortunately actually indeed well specifically notably"),
    "in (?:addition|summary|conclusion|short|brief)|to (?:summari[sz]e|sum up|answer your question)",
    rf"after (?:reviewing|reading|checking) {_DOCUMENTS}|you(?:'re| are) (?:absolutely )?right",
    "for (?:example|instance)|on the other hand|as an AI(?: language model| assistant)?",
    "(?:from what|as far as|based on what) I (?:can tell|can see|found|know|read)",
)
_THE_ANSWER_IS = "the (?:short |correct |final )?answer(?: to (?:the|your|this) (?:original )?question)? is"
_NOUN_PHRASE_AHEAD = "(?=(?:the|an?|it|there|you|we|they) )"
_OPENING = _pattern(
    r"[\p{So}\ufe0f]+ ?(?=\p{L})",
    rf"{_ASSENT}(?:[,!]| [-–—]) ",
    rf"{_APOLOGY},(?: but)? ",
    rf"{_CONNECTIVE}, |but (?!for\b)",
    rf"(?:{_CITING}|in) {_DOCUMENTS}[,:] ",
    rf"(?:according to|based on) {_DOCUMENTS} {_NOUN_PHRASE_AHEAD}",
    rf"{_DOCUMENTS} (?:also |clearly |further )?(?:{_SAYS}(?: that |[,:] )|{_ASSERTS} {_NOUN_PHRASE_AHEAD})",
    # What is left of "According to [1]," and "[1] says that", once the citation is out.
    rf"(?:{_CITING}|in)(?: and)?, |{_SAYS} that ",
    "(?:please )?(?:note|keep in mind|be aware) that ",
    "(?:I|we) (?:found|can confirm|can tell you|can see) that ",
    "it(?: is|'s) (?:important to note|worth noting|worth mentioning|stated|mentioned) that ",
    rf"it (?:should be noted|also {_SAYS}|{_SAYS}) that ",
    "did you know(?: that)? ",
    rf"{_THE_ANSWER_IS}(?: that|:)? ",
)
_ATTRIBUTION = _pattern(
    rf"(?<!\b(?:is|are|was|were|be|not)),? \(?(?!from){_CITING} {_DOCUMENTS}\)?(?:,|(?=[.!:]?$))",
    rf",? (?:according to|as {_DESCRIBED} in)(?:,|(?=[.!]?$))",
    r" ?\((?:see(?: also)?|sources?:?|and|[ ,;])*\)",
)
_IN_BRACKETS = regex.compile(r"\(([^()]+)\)\.?|\[([^][]+)\]\.?")
_TRAILING_EMOJI = regex.compile(r"(?r)[ \p{Emoji_Presentation}\ufe0f]*")

# Sentences that assert nothing.

_GREETING = _pattern(
    _any(
        _ASSENT,
        _APOLOGY,
        r"(?:hello|hi|hey|dear) \w+|you're welcome|good luck|enjoy(?: your \w+)?|happy \w+ing",
        r"(?:(?:best|kind|warm) (?:regards|wishes)|regards|cheers|sincerely)(?:,(?: \w+){1,4})?",
        r"have an? \w+ (?:day|time|trip|visit)",
    )
    + r"\W*$",
    r"(?:you're|you are) (?:absolutely |quite )?(?:right|correct)\W*$|good (?:catch|point)\W*$",
    r"thanks?(?: you)?(?: so much| very much)? for\b[^\d,;]{0,60}$",
    r"(?:I'm |I am )?(?:glad|happy) (?:I|that I|it|that|this|to hear)\b",
    r"I (?:completely |totally )?(?:understand|appreciate) (?:your|how|that you)\b[^\d,;]*$",
    r"(?:please|I(?:'d| would)? (?:recommend|suggest)(?: that you)?) "
    r"(?:consult|check|contact|ask|refer)(?:ing)?\b[^\d@/,;]*$",
    r"(?:I )?(?:really )?hope (?:this|that|it|you)\b",
    r"(?:please |just )?let me know\b",
    r"(?:please )?(?:feel free|don't hesitate|do not hesitate) to (?:ask|reach|let|contact (?:us|me))\b",
    r"(?:I'd be |I would be |I'm |I am |I'll be )?(?:happy|glad|here) to (?:help|assist|answer)\b",
    r"I(?: can| will|'ll) (?:certainly |definitely )?(?:help|assist)\b",
    r"I(?: can|'m able to| am able to) answer (?:the|this|that|your) question\W*$",
    r"(?:let me|let's|I'll|I will) (?:explain|check|look|summari[sz]e|break|help|walk|take|go|see|answer)\b",
    r"(?:if|should) you (?:have|need|want|would like|'d like|require) (?:\w+ ){0,3}"
    r"(?:questions?|help|assistance|information|details?|clarification|anything)\b"
    r".{0,80}\b(?:ask|know|reach out|contact|help)\b[^\d@]*$",
    rf"(?:this|these|my|the) (?:\w+ ){{1,2}}(?:is|are) (?:based (?:solely |only )?on|from) {_DOCUMENTS}\W*$",
)
_ANNOUNCEMENT = _pattern(
    r"(?:here(?:'s| is| are| they are| it is)|below (?:is|are)|the following is)\b",
    r"this is an? (?:summary|overview)\b",
    r"I(?:'ve| have)? found (?:the following|this|these)\b",
    rf"{_DOCUMENTS} (?:{_SAYS}|provides?|lists?)(?: the following.{{0,30}})?:$",
    rf"(?:{_CITING} {_DOCUMENTS}|{_THE_ANSWER_IS})\W*$",
)
_TELL = _word(
    "mention contain provide specify say state include give offer address cover discuss have indicate"
)
_TOLD = _word("mentioned provided specified stated given found")
_HELP = _any(
    _word("answer find help say tell determine confirm verify browse access locate see assist comply do"),
    _word("identify know comment discuss"),
    r"(?:provide|give|share|offer) (?:\w+ ){0,3}(?:answer|information|details|advice|that|this|instructions)",
    "be (?:sure|certain)",
)
_UNABLE = "(?:cannot|can't|can not|could not|couldn't|won't|will not|(?:am |was )?(?:unable|not able) to)"
_PLAINLY = "(?:(?:explicitly|directly|specifically|clearly|actually|really|currently) )?"
_KNOWLEDGE = "(?:information|mention|details|data|context|answer|access|idea)"
# "We are unable to answer calls on Sundays" is a claim.
_CANNOT_ANSWER = (
    rf"(?:I|I'm|we|we are|we're|it is) {_UNABLE} answer"
    rf"(?: (?:the|this|that|your) question)?(?: {_CITING} {_DOCUMENTS})?\W*$"
)
_REFUSAL = _pattern(
    _CANNOT_ANSWER,
    rf"(?:I|we) (?:do|did)(?: not|n't) {_PLAINLY}(?:know|see|find|have (?:\w+ ){{0,3}}{_KNOWLEDGE})\b",
    rf"(?:I'm afraid )?(?:(?:I|I'm) {_UNABLE}|I wasn't able to|unable to) {_PLAINLY}{_HELP}\b",
    rf"I(?: am|'m) not (?:sure|certain)\b|I (?:have|found) no (?:\w+ )?{_KNOWLEDGE}",
    r"it(?: is|'s) (?:not possible|impossible) to (?:answer|determine|say|tell)\b",
    # "The data does not include children" may speak of a study.
    rf"(?!the (?:data|content|materials?) does not (?:include|cover|contain|have) "
    rf"(?!\w* ?{_KNOWLEDGE}))"
    rf"(?:{_DOCUMENTS} (?:do|does|did)(?: not|n't)|(?:none|neither) of {_DOCUMENTS}) {_PLAINLY}{_TELL}",
    rf"no (?:relevant |matching )?(?:{_TEXTS}|results?) (?:was |were |could be )?found\b",
    r"empty response\W*$",
    r"(?:the|this|that|your) (?:answer|question) (?:cannot|can't) be (?:determined|answered|found)\b",
    rf"{_DOCUMENTS} (?:contains?|provides?|gives?|has|have|makes?|says?) "
    rf"(?:no (?:\w+ )?{_KNOWLEDGE}|nothing)",
    r"(?:there(?: is|'s| was) )?(?:no|not enough|insufficient) "
    r"(?:(?:specific|further|additional|relevant|explicit|direct|clear|other|such) )?"
    r"(?:information|mention)\b(?! (?:is|was|will be) (?!available|provided|given|found|made))",
    r"there (?:isn't|is not) (?:enough|any|sufficient) (?:\w+ )?information\b",
    rf"(?:there(?: is|'s) )?nothing in {_DOCUMENTS}",
    rf"[^,;]{{0,120}}\b(?:is|are|was|were)(?: not|n't) {_PLAINLY}\w+(?:ed|en|nd|ble) "
    rf"(?:in|by) {_DOCUMENTS}(?:\W*$|,? (?:and )?(?:so|therefore|thus|hence),? {_CANNOT_ANSWER})",
    rf"(?:this|that|the) (?:information|answer) is(?: not|n't) (?:{_TOLD}|available)",
    rf"(?:unknown|no answer|n/a|not {_TOLD})\.?$",
)
_QUESTION = regex.compile(r"(?r)[?\uff1f؟][.)]?$")
_AFTERTHOUGHT = _pattern(
    r"(?:[,;]| [-–—]) (?:but|however,?|although|though|yet) (?:I (?:think|believe|assume|guess)(?: that)? )?",
    r", (?:so )?I (?:think|believe|assume|guess)(?: that)? ",
    r"; |(?<!\b(?:question|sources?|references?)): ",
)
_CLOSING_QUESTION = _pattern(r", (?:so )?(?:would|do|can|shall|should|is|are) (?:you|I|we|that|there)\b.*\?$")
_AGREEING = _pattern("sure|certainly|absolutely|definitely|of course|indeed")
_RELATIVE_CLAUSE = regex.compile(
    r"\b((?:[Tt]he (?:[\w-]+ ){0,2}?[\w-]+)|(?:\p{Lu}[\w'’-]+ ){0,3}\p{Lu}[\w'’-]+),? (?:which|who) ([^,:]+)"
)
_SOURCES = _pattern(r"(?:sources?|references?|citations?|bibliography|works cited)(?: used| consulted)?")
_SOURCE_LINE = _pattern(
    rf"(?!reference: [\w-]+\W*$){_SOURCES.pattern} ?: ",
    rf":? ?(?:{URL}|{FILE})(?:[ ,(]+(?:pp?\.|pages?) ?[\d–-]+\)?)?\W*$",
)

# Labels, like the "Answer" of "Answer: It opens at nine."

_LABEL = regex.compile(r"([^:.!?,]{1,50}): +(?=\S)")
# A label that ends in one of these names a part of the answer, and is no part of what it says.
_PARTS = english.word_set(
    "answer answers response reply assistant ai output result results summary overview conclusion note notes "
    "important tip tips explanation details information info dr tldr fact facts point points takeaway "
    "takeaways findings highlights background introduction step steps text content example examples "
    "list instructions passage warning update"
)
_PLAIN_QUALIFIERS = english.word_set(
    "the my final short quick brief key main additional general other further more next overall correct "
    "direct detailed opening business tl"
)
_TOPICS = english.word_set(
    "hours times location rules policy policies features benefits services pricing price cost availability "
    "access description history amenities reviews requirements limit limits schedule"
)


def without_manners(text: str) -> str:
    """What `text` asserts, without openings like "Sure," and "According to the documents,"."""
    if bracketed := _IN_BRACKETS.fullmatch(text):
        aside = without_manners(bracketed[bracketed.lastindex])
        if why_no_claim(aside):
            return aside
    plain = text[: _TRAILING_EMOJI.match(text).start()]
    while opening := _OPENING.match(plain) or _empty_label(plain):
        if opening.end() == len(plain):
            break
        plain = plain[opening.end() :]
        if opening[0].lower().startswith("did you know"):
            plain = plain.rstrip("?")
    plain = _ATTRIBUTION.sub("", plain)
    quoted = regex.fullmatch(r"[\"“]([^\"“”]+)[\"”]\.?", plain)
    if plain == text or not plain:
        return text
    if plain.endswith(":"):
        return english.capitalised(plain)
    return english.as_sentence(quoted[1] if quoted else plain)


def why_no_claim(text: str) -> str | None:
    """Why `text`, which is `without_manners`, asserts nothing. None if it does assert something."""
    if not regex.search(r"\w", text):
        return "layout"
    if _SOURCE_LINE.match(text) or is_sources_heading(text):
        return "sources"
    if _REFUSAL.match(text):
        return "refusal"
    if _GREETING.match(text):
        return "greeting"
    if _QUESTION.search(text) and not regex.search(r", (?:right|correct)\?$", text):
        return "question"
    return "lead-in" if is_announcement(text) else None


def fact_within(text: str) -> str | None:
    """What a sentence asserts beside its manners, as in "I don't know, but it opens at nine"."""
    afterthought = _AFTERTHOUGHT.search(text)
    if afterthought and why_no_claim(text):
        rest = without_manners(text[afterthought.end() :])
        return None if why_no_claim(rest) or rest.endswith(":") else english.as_sentence(rest)
    closing_question = _CLOSING_QUESTION.search(text)
    if closing_question:
        statement = text[: closing_question.start()]
        is_whole = english.finite_verb(english.words_of(statement)) is not None
        is_a_condition = statement.startswith(("If ", "When ", "Since "))
        return english.as_sentence(statement) if is_whole and not is_a_condition else None
    clause = _RELATIVE_CLAUSE.search(text)
    if clause and regex.search(r"\d|, (?:which|who) ", clause[0]) and not text.endswith("?"):
        return english.as_sentence(f"{clause[1]} {clause[2]}")
    presents_a_figure = is_announcement(text) and regex.search(r"\d{3}(?![- ]words?)", text)
    return text if presents_a_figure and not text.endswith(":") else None


def is_assent(text: str) -> bool:
    """Like "Of course!"."""
    return bool(_AGREEING.fullmatch(english.without_stop(text)))


def is_announcement(text: str) -> bool:
    """Like "Here is what I found:"."""
    return bool(_ANNOUNCEMENT.match(text))


def is_sources_heading(text: str) -> bool:
    return bool(_SOURCES.fullmatch(english.without_stop(text)))


def names_a_part(title: str) -> bool:
    """Whether `title` names a part of the answer, like "Answer", "Library overview" or "Step 2"."""
    words = [word.lower() for word in english.words_of(title) if not word.isdigit()]
    if words == ["a"]:  # As in "Q:" and "A:"
        return True
    return 0 < len(words) <= 3 and words[-1] in _PARTS and not regex.search(r"\d{3}", title)


def has_an_empty_label(text: str) -> bool:
    return _empty_label(text) is not None


def _empty_label(text: str) -> regex.Match | None:
    """One that names a part of the answer, or only the topic of a whole sentence. "Boiling point" is none."""
    label = _LABEL.match(text)
    words = [word.lower() for word in english.words_of(label[1]) if not word.isdigit()] if label else []
    if not label or not words or len(words) > 4:
        return None
    rest = text[label.end() :]
    is_unqualified = all(word in _PLAIN_QUALIFIERS or word in _PARTS for word in words[:-1])
    if is_unqualified and names_a_part(label[1]):
        return label
    if english.finite_verb(english.words_of(rest)) is None or "no" in words or "not" in words:
        return None
    new = [word for word in words if word not in english.FUNCTION_WORDS and word[:4] not in rest.lower()]
    return label if all(word in _TOPICS | _PARTS | _PLAIN_QUALIFIERS for word in new) else None
