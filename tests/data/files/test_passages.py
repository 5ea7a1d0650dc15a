import json
from collections import namedtuple
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from nlikit.data.answers import Passage
from nlikit.data.files.messages import question_of
from nlikit.data.files.passages import passages_of, text_of
from nlikit.errors import InputError

TEXT = "It opened in 1975."
ZOO = Passage(TEXT, "Harbour Zoo", "z1")
ABOUT = {"title": "Harbour Zoo", "id": "z1"}


@dataclass(slots=True)
class Chunk:
    text: str
    title: str
    id: str


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, **ABOUT},
        {"pageContent": TEXT, "metadata": {"Title": "Harbour Zoo", "source": "z1", "page": 3}},
        {"content": TEXT, "name": "Harbour Zoo", "doc_id": "z1", "score": 0.5, "embedding": np.ones(3)},
        {"id": "z1", "score": 0.5, "metadata": {"text": TEXT, "title": "Harbour Zoo"}},
        {"_index": "a", "_id": "z1", "_score": 2.5, "_source": {"body": TEXT, "title": "Harbour Zoo"}},
        {"id": "9f" * 16, "content": TEXT, "meta": {"title": "Harbour Zoo", "file_path": "z1"}},
        {"id": "z1", "payload": {"text": TEXT, "title": "Harbour Zoo"}},
        {"content": [{"type": "text", "text": TEXT}], "filename": "z1", "attributes": ABOUT},
        {"text": TEXT, "snippet": TEXT, "unused": None, **ABOUT},
        SimpleNamespace(page_content=TEXT, metadata=ABOUT),
        Chunk(TEXT, **ABOUT),
        namedtuple("Hit", "text title id")(TEXT, **ABOUT),
        ZOO,
        ZOO.to_json(),
    ],
)
def test_a_record_gives_its_text_title_and_name(record):
    assert passages_of(record) == passages_of([record]) == passages_of(iter([(record, 0.9)])) == (ZOO,)
    assert passages_of({"documents": [record]}) == (ZOO,)


def test_a_passage_that_is_missing_keeps_its_place():
    assert passages_of(None) == passages_of([]) == passages_of(" ") == ()
    documents = [None, float("nan"), {"text": None, "id": 4}, TEXT]
    assert [passage.text for passage in passages_of(documents)] == ["", "", "", TEXT]


def test_a_record_without_a_text_is_its_json():
    record = {"name": "Café Nord", "wifi": False, "parking": None, "hours": {"monday": "9-17"}, "id": 7}
    (passage,) = passages_of(record)
    assert (json.loads(passage.text), passage.name) == (record, "7")
    assert "Café" in passage.text


def test_the_other_facts_of_a_record_follow_its_text():
    (passage,) = passages_of({"text": TEXT, "start": "9:00", "dogs": False, "score": 0.3, "chunk_id": 4})
    assert passage.text == TEXT + '\n\n{"start": "9:00", "dogs": false}'


def test_a_record_that_lists_documents_among_its_facts_stays_whole():
    record = {"service": "Visa", "fee": 80, "documents": ["passport", "photo"]}
    assert passages_of(record) == (Passage(json.dumps(record)),)


def test_tables_and_batches_of_records():
    assert passages_of(pd.DataFrame([{"text": TEXT, **ABOUT}])) == (ZOO,)
    assert passages_of({"ids": [["a"]], "documents": [[TEXT]], "distances": [[0.1]]}) == (Passage(TEXT),)
    assert passages_of([["Harbour Zoo", ["It opened", " in 1975."]]]) == (Passage(TEXT, "Harbour Zoo"),)


def test_half_a_surrogate_pair_keeps_its_place():
    assert passages_of([{"text": "a\ud83db", "title": "\udc00"}]) == (Passage("a\ufffdb", "\ufffd"),)
    assert text_of("a\ud83db") == "a\ufffdb"


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        (["doc_1", "doc_2"], "only names a document"),
        ("Staff handbook.pdf", "only names a document"),
        (["https://example.org/a", None], "only names a document"),
        ([{"id": "a", "score": 0.3}], "only names a document"),
        ([{"title": "Harbour Zoo", "url": "https://example.org"}], "only names a document"),
        ([3, 4], "neither a text nor a record"),
        (b"bytes", "neither a text nor a record"),
        (object(), "neither a text nor a record"),
        (["Document(id=1f, content: 'It opened...')"], "printed Python object"),
        ("page_content='It opened.' metadata={}", "printed Python object"),
    ],
)
def test_what_holds_no_documents_is_refused_with_the_cause(documents, cause):
    with pytest.raises(InputError, match=cause):
        passages_of(documents)


def block(text):
    return {"type": "text", "text": text}


SAID = {"role": "assistant", "content": TEXT}


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (None, ""),
        (1954, "1954"),
        (1954.0, "1954"),
        (np.float64(2.5), "2.5"),
        (False, "False"),
        ([TEXT], TEXT),
        ([block("It opened "), block("in 1975"), block(".")], TEXT),
        ([block(TEXT), block("It is free.")], f"{TEXT}\n\nIt is free."),
        ([{"type": "thinking", "thinking": "1931?"}, {"type": "tool_use", "input": {}}, block(TEXT)], TEXT),
        ({"role": "model", "parts": [{"text": "1931?", "thought": True}, {"text": TEXT}]}, TEXT),
        (SimpleNamespace(**SAID), TEXT),
        ({"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}, ""),
        ({"role": "assistant", "content": None, "refusal": "I cannot."}, "I cannot."),
        ({"choices": [{"message": SAID}]}, TEXT),
        ({"output": [{"type": "reasoning", "summary": []}, {"type": "message", **SAID}]}, TEXT),
        ([{"role": "user", "content": "When?"}, SAID], TEXT),
    ],
)
def test_the_text_of_an_answer(answer, text):
    assert text_of(answer) == text


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (["1975", "1931"], "several texts"),
        ({"choices": [{"message": SAID}, {"message": SAID}]}, "several texts"),
        ({"answer": "1975", "output": "1931"}, "could each be the answer"),
        ({"profile": "tall"}, "neither a text nor a chat message"),
        ([SAID, {"role": "user", "content": "When?"}], "does not end with the assistant's answer"),
        ("content='1975' additional_kwargs={}", "printed Python object"),
    ],
)
def test_an_answer_that_could_mean_two_things_is_refused(answer, cause):
    with pytest.raises(InputError, match=cause):
        text_of(answer)


def test_the_question_of_a_conversation_is_the_users_last():
    turns = [{"role": role, "content": text} for role, text in [("user", "Hi"), ("user", "When?")]]
    assert question_of({"messages": [{"role": "system", "content": "Be brief."}, *turns, SAID]}) == "When?"
