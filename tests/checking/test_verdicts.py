"""Answers as chat models write them, checked by a real model."""

import pytest

import nlikit

PASSAGES = ["The ferry leaves at noon. Tickets cost five euros.", "Dogs are banned from the upper deck."]


@pytest.fixture(scope="module")
def model():
    return nlikit.load("cross-encoder/nli-MiniLM2-L6-H768")


def test_each_sentence_has_its_verdict_its_claim_and_its_place(model):
    answer = "Sure! The ferry leaves at **noon** [1].\n\nThese are allowed on the upper deck:\n- Dogs"
    checked = model.check(PASSAGES, answer)
    assert [(one.text, one.verdict, one.claim) for one in checked.sentences] == [
        ("Sure!", "no claim", None),
        ("The ferry leaves at **noon** [1].", "supported", "The ferry leaves at noon."),
        ("These are allowed on the upper deck:", "no claim", None),
        ("Dogs", "contradicted", "Dogs are allowed on the upper deck."),
    ]
    assert all(answer[one.start : one.end] == one.text for one in checked.sentences)
    assert (checked.verdict, checked.sentences[0].support, checked.sentences[0].evidence) == (
        "contradicted",
        1,
        [],
    )


def test_each_citation_is_checked_against_its_own_passage(model):
    (sentence,) = model.check(PASSAGES, "The ferry leaves at noon [1][2][3].").sentences
    cited = [(one.passage, one.verdict == "supported") for one in sentence.citations]
    assert sentence.verdict == "supported" and cited == [(0, True), (1, False), (None, False)]


@pytest.mark.parametrize(
    ("question", "true", "false"),
    [
        ("When does the ferry leave?", "Noon", "Midnight"),
        ("Are dogs allowed on the upper deck?", "No.", "Yes."),
    ],
)
def test_a_short_answer_needs_its_question(model, question, true, false):
    assert model.check(PASSAGES, true, question=question).verdict == "supported"
    assert model.check(PASSAGES, false, question=question).verdict != "supported"
    bare = model.check(PASSAGES, true)
    assert (bare.verdict, bare.support, bare.sentences[0].reason) == ("unsupported", 0, "no question")


@pytest.mark.parametrize("answer", ["", None, "I don't know.", "## Ferries\n\nHow can I help?"])
def test_an_answer_that_claims_nothing_says_so(model, answer):
    checked = model.check(PASSAGES, answer)
    assert (checked.verdict, checked.support) == ("no claim", 1)


@pytest.mark.parametrize("documents", [[], None, [""], ["<!-- The ferry leaves at noon. -->"]])
def test_without_documents_a_claim_is_unsupported(model, documents):
    (sentence,) = model.check(documents, "The ferry leaves at noon.").sentences
    assert (sentence.verdict, sentence.support, sentence.evidence) == ("unsupported", 0, [])


def test_a_long_pair_is_read_even_if_its_hypothesis_is_a_question(model):
    premise = " ".join(f"Ferry {number} leaves at noon." for number in range(150))
    assert model.predict([(premise, "Are cats purple?")]).label[0] != "entailment"


def test_half_an_emoji_is_quoted_as_it_came(model):
    text = "The ferry \ud83d leaves at noon."
    (sentence,) = model.check([text], text).sentences
    assert (sentence.verdict, sentence.text, sentence.evidence[0].text) == ("supported", text, text)
