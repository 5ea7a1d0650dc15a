"""What the model is given to read of an answer. No test here needs a model."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlikit.checking.citations import cited_passages
from nlikit.checking.claims import claims_in
from nlikit.checking.evidence import Document
from nlikit.checking.fitting import always_fits
from nlikit.data.answers import Answer, Passage
from nlikit.data.corpora import Corpora

FACT = "The ferry leaves at noon."


def claims(text, question="", fits=always_fits):
    return claims_in(Answer((), text, question), fits)


def asserted(text, question=""):
    return [claim.text for claim in claims(text, question) if claim.is_checkable]


@pytest.mark.parametrize(
    "form",
    [
        "The ferry leaves at noon [1].",
        "The ferry leaves at noon.[1][2]",
        "The ferry leaves at noon [doc1, doc3].",
        "The ferry leaves at noon (Passage 2).",
        "The ferry leaves at noon (see [1], [2]).",
        "The ferry leaves at noon (Source: timetable.pdf, p. 4).",
        "The ferry leaves at noon.【4:0†source】",
        "The ferry leaves at noon<sup>1</sup>.",
        "The ferry leaves at noon.¹",
        "The ferry leaves at noon [[2]](https://example.org).",
        "The ferry leaves at noon.[^1]\n\n[^1]: Timetable, page 4.",
        "The ferry leaves at noon.\n\n**Sources**\n\n1. [Timetable](https://example.org)\n2. Rules, 2020",
        "The **ferry** leaves at [noon](https://example.org/noon).",
        "<p>The ferry leaves <b>at</b>&nbsp;noon.</p>",
        "> The ferry\r\n> leaves at noon.",
        "**Answer:** The ferry leaves at noon.",
        "## Departure times\n\n- **Schedule:** The ferry leaves at noon.",
        "According to the documents, the ferry leaves at noon.",
        "According to [1], the ferry leaves at noon.",
        "The ferry leaves at noon, as stated in the provided context.",
        'Passage 2 states: "The ferry leaves at noon."',
        "Great question! 😊 Sure, the ferry leaves at noon. I hope this helps!",
        "Here's what I found:\n\n1. The ferry leaves at noon.\n\nIs there anything else?",
        "Hello Anna,\n\nThe ferry leaves at noon.\n\nBest regards,\nThe Port Team",
        "I don't know the fare, but the ferry leaves at noon.",
        "Did you know that the ferry leaves at noon?",
        "Yes. The ferry leaves at noon.",
        "<think>It may leave at nine.</think>The ferry leaves at noon.",
        "It may leave at nine.</think>\n\nThe ferry leaves at noon.",
        "The ferry leaves at ~~nine~~ noon. <!-- It may not. -->",
        "The ferry leaves at noon.\n```python\nleaves = 9\n```",
        json.dumps({"answer": FACT, "sources": ["a.pdf"], "confidence": 0.9}),
        f"```markdown\n{FACT}\n```",
    ],
)
def test_the_form_of_an_answer_leaves_its_claim_as_it_is(form):
    assert asserted(form) == [FACT]


@pytest.mark.parametrize(
    "text",
    [
        "According to Smith, the ferry is late.",
        "The police report that the ferry is late.",
        "The fare is 2*3*4 times x[1], in the range [0, 1].",
        "Its type is List<String>.",
        "I can't recommend the ferry enough.",
        "No one is allowed on deck.",
        "Myth: The ferry is free.",
        "Student price: Tickets cost $5.",
        "Boiling point: 100 C.",
        "We cannot offer refunds after 30 days.",
        "No personal information is stored on board.",
        "The data does not include children.",
        "The talk with Ms. Voss was short.",
        "Das Museum wurde am 3. Mai 1931 eröffnet.",
        "他走了。",
    ],
)
def test_what_only_looks_like_form_stays(text):
    assert asserted(text) == [text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The fare does not include:\n- Free meals", ["The fare does not include free meals."]),
        ("These are allowed on deck:\n* Dogs", ["Dogs are allowed on deck."]),
        ("The fare covers the following risks:\r\n1. Fire", ["The fare covers fire."]),
        ("You cannot:\n• Smoke on deck", ["You cannot smoke on deck."]),
        ("**Not covered:**\n- Floods", ["Not covered: Floods."]),
        ("## Not included\n- Meals", ["Not included: Meals."]),
        (f"Myths:\n- {FACT}", [f"Myths: {FACT}"]),
        ("### Premium plan\n- Meals are free.", ["Premium plan: Meals are free."]),
        ("The fare is:\n\n$5", ["The fare is $5."]),
        (
            "The fare excludes:\n- Meals\n  - Lunch",
            ["The fare excludes meals.", None],
        ),
        ("## The ferry is cancelled on Sundays", ["The ferry is cancelled on Sundays."]),
        ("The ferry has two decks:\n- It is long.", ["The ferry has two decks.", "The ferry is long."]),
        ("Here is the port, which opened in 1850:\n- It is big.", ["The port opened in 1850.", None]),
        ("| Ferry | Fare | Decks |\n|-|-|-|\n| Ada | $5 | 2 |", ["Ada's fare is $5.", "Ada's decks is 2."]),
        ("| Feature | Pro |\n|-|-|\n| Free meals | No |", ["Pro: no free meals."]),
        (
            "Ada Voss is a pilot. She was born in Oslo.",
            ["Ada Voss is a pilot.", "Ada Voss was born in Oslo."],
        ),
        ("It covers:\n- Fire\nIt does not cover:\n- War", ["It covers fire.", "It does not cover war."]),
        ("It covers:\n• Fire\nIt does not cover:\n• War", ["It covers fire.", "It does not cover war."]),
        ("The ferry has:\n- ✅ Meals\n- ❌ Parking", ["The ferry has meals.", "The ferry has no parking."]),
        (f"None of these is true:\n- {FACT}", [f"None of these is true: {FACT}"]),
        ("## Not covered\n### Weather\n- Floods", ["Not covered: Weather: Floods."]),
        ("<p>We do not cover:</p><p>Fire</p><p>War</p>", ["We do not cover fire.", "We do not cover war."]),
        (
            "Some risks are not covered.\n- War",
            ["Some risks are not covered.", "Some risks are not covered: War."],
        ),
        ("For members:\n- Meals are free.", ["For members: Meals are free."]),
        (
            "1. **Basic plan**\n- Two meals\n2. **Pro plan**\n- A cabin",
            ["Basic plan: Two meals.", "Pro plan: A cabin."],
        ),
        ("Smith was fined for the following reasons:\n- He lied.", ["Smith was fined.", None]),
        ("| Covered | Not covered |\n|-|-|\n| Fire | War |", ["Covered: Fire.", "Not covered: War."]),
        ("Let me explain: the fare is $5.", ["The fare is $5."]),
        ("I'm not sure, I think the fare is $5.", ["The fare is $5."]),
        ("The fare is $5, would you like to pay now?", ["The fare is $5."]),
        ('{"model": "Ada", "type": "ferry"}', ["Model: Ada.", "Type: ferry."]),
        ("The port has a cafe. It is small.", ["The port has a cafe.", "It is small."]),
    ],
)
def test_a_claim_stands_alone(text, expected):
    stated = asserted(text)
    assert len(stated) == len(expected)
    assert all(wanted in (None, claim) for claim, wanted in zip(stated, expected, strict=True))


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        ("When did the port open?", "1954", "The port opened in 1954."),
        ("When did the port open?", "It opened in 1954.", "The port opened in 1954."),
        ("What time does the ferry leave?", "9 am", "The ferry leaves at 9 am."),
        ("How many cars may the ferry carry?", "42.", "The ferry may carry 42 cars."),
        ("How much does a ticket cost?", "The answer is $5.", "A ticket costs $5."),
        ("Who built the port?", "Ada Voss", "Ada Voss built the port."),
        ("What is the capital of Norway?", "It is Oslo.", "The capital of Norway is Oslo."),
        ("What does the fare cover?", "- Meals", "The fare covers meals."),
        ("Is the port open on Sundays?", "No.", "The port is not open on Sundays."),
        ("Does the basic fare cover meals?", "**Yes**", "The basic fare covers meals."),
        ("Are dogs allowed on deck?", "No, they are not.", "Dogs are not allowed on deck."),
        ("Is the ferry free?", "Yes, it leaves at noon.", "The ferry is free, and the ferry leaves at noon."),
        ("Use the passages. Did Smith pay?", "No", "Smith did not pay."),
        ("When was the port built?", "It was built in 1954.", "The port was built in 1954."),
        ("Which items aren't allowed?", "Knives", "Knives are not allowed."),
        ("Is the ferry free?", "Of course!", "The ferry is free."),
        ("Is the ferry free?", "## No", "The ferry is not free."),
        ("Can you explain the fare?", "Yes, it is a flat fare.", "It is a flat fare."),
        ("What does it cost?", "$20 a month, billed annually.", "It costs $20 a month, billed annually."),
        ("How old was Ada when she died?", "82", "How old was Ada when she died? 82."),
        ("Hi , is the ferry free?", "No", "The ferry is not free."),
        ("capital of norway", "Oslo", "Capital of norway? Oslo."),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, expected):
    assert asserted(answer, question) == [expected]


@pytest.mark.parametrize("answer", ["1954", "42.", "No.", "Yes, it is.", "Oslo", "The answer is:\n\n42."])
def test_without_its_question_nothing_can_support_a_bare_answer(answer):
    last = claims(answer)[-1]
    assert last.text and last.reason == "no question" and not asserted(answer)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Sure!", "greeting"),
        ("I am able to answer the question.", "greeting"),
        ("Let me know if you need more.", "greeting"),
        ("I'm sorry, but I couldn't find that in the documents.", "refusal"),
        ("The provided context does not mention the fare.", "refusal"),
        ("Thanks for reaching out to us!", "greeting"),
        ("This question cannot be answered from the context.", "refusal"),
        ("(I could not find the fare.)", "refusal"),
        ("[Note: the documents do not mention the fare]", "refusal"),
        ("Therefore, we are unable to answer this question based on the given passages.", "refusal"),
        ("The fare is not stated in the passages, so I cannot answer your question.", "refusal"),
        ("So, the answer to the original question is: Unable to answer.", "refusal"),
        ("(Let me know if you need more.)", "greeting"),
        ("Would you like the timetable?", "question"),
        ("## Opening hours", "heading"),
        ("Here is a summary in 50 words:", "lead-in"),
        ("Source: timetable.pdf", "sources"),
        ("```python\nfare = 5\n```", "code"),
        ("<think>The ferry is late, and", "reasoning"),
        ("<!-- The ferry is late. -->", "hidden"),
    ],
)
def test_what_claims_nothing_is_shown_with_its_reason(text, reason):
    (claim,) = claims(text)
    assert (claim.text, claim.reason) == (None, reason) and text[slice(*claim.span)] == text.removeprefix(
        "## "
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We are unable to answer calls on Sundays.", "We are unable to answer calls on Sundays."),
        ("(I don't know the fare, but the ferry leaves at nine.)", "The ferry leaves at nine."),
    ],
)
def test_a_claim_that_resembles_a_refusal_is_still_checked(text, expected):
    assert [claim.text for claim in claims(text)] == [expected]


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        ("[2]", [1]),
        ("[1, 3]", [0, 2]),
        ("[2-4]", [1, 2, None]),
        ("(Passage 3)", [2]),
        ("[doc2]", [1]),
        ("(Source: rules.pdf, p. 2)", [0]),
        ("(Source: other.pdf, p. 2)", []),
        ("【4:0†source】", []),
    ],
)
def test_a_citation_names_its_passages(mark, expected):
    passages = [Passage("a", name="files/rules.pdf"), Passage("b"), Passage("c")]
    assert cited_passages(mark, passages) == expected


PIECES = [
    *"\n \t.,:!?*_`#>|-[](){}<>&~\\\"'\r1a",
    *[
        "\n\n",
        "- ",
        "1. ",
        "42.",
        "The cat runs",
        "No",
        "Is",
        "When ",
        "which ",
        "Sources:",
        "[1]",
        "```",
        "|-|",
    ],
    *[
        "<p>",
        "</p>",
        "<td>",
        "<tr>",
        "<li>",
        "<!--",
        "<think>",
        "&amp;",
        '{"a": ',
        "null",
        "](u)",
        "\ud83d",
        "é",
    ],
]
MARKUP = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=400)
@given(MARKUP, MARKUP)
def test_offsets_point_into_any_text_as_it_came(text, question):
    def fits(texts, _):
        return [len(one) <= 30 for one in texts]

    spans = [claim.span for claim in claims(text, question, fits)]
    assert all(0 <= start <= end <= len(text) for start, end in spans)
    assert [start for start, _ in spans] == sorted(start for start, _ in spans)
    document = Document([text], fits)
    assert all(text[one.start : one.end] == one.text for one in document.sentences)
    document.premise(document.closest("The cat runs", 4)).encode()


def test_few_sentences_without_a_claim_are_marked_in_ragtruths_dev_rows(shared):
    marked = []
    for row in Corpora(shared / "more-data").load("ragtruth", "dev").itertuples():
        question = row.question if isinstance(row.question, str) else ""
        for start, end in (claim.span for claim in claims(row.hypothesis, question) if claim.text is None):
            marked.append(any(start < span["end"] and span["start"] < end for span in row.spans))
    assert len(marked) > 500 and sum(marked) < 0.015 * len(marked)
