import csv
import json
import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nlikit.data.answers import Answer, Passage, answers_in
from nlikit.data.benchmark import sets_in
from nlikit.data.files import write_table
from nlikit.data.files.nli import every_row, labelled_rows
from nlikit.errors import InputError

EXPORTS = Path(__file__).parent / "exports"
TEXTS = ["Harbour Zoo opened in 1975.", 'Its café, "The Keeper\'s", shuts at five.\nDogs stay outside.']
PLAIN = tuple(map(Passage, TEXTS))
RECORDS = (Passage(TEXTS[0], "History", "history.md"), Passage(TEXTS[1], "Visits", "visits.md"))
ASKED, SAID, GOLD = "When did the zoo open?", "It opened in 1975.", "The gold answer."


def answers(source, columns=None):
    return list(answers_in(every_row(source, columns).pairs))


def one_row(**cells):
    return pd.DataFrame([cells])


@pytest.mark.parametrize(
    ("pattern", "passages"),
    [
        ("langchain.[dm]*.jsonl", RECORDS),
        ("langchain.pandas.json", RECORDS),
        ("llama_index.to_dict.jsonl", RECORDS),
        ("haystack.*.jsonl", RECORDS),
        ("mlflow.*", RECORDS),
        ("ragas.[cj]*", PLAIN),
        ("deepeval.context.*", PLAIN),
        ("deepeval.[cj]s*", (PLAIN[0], Passage(TEXTS[1], name="visits.md"))),
    ],
)
def test_what_a_tool_exports_is_read_without_options(pattern, passages):
    read = {path.name: answers(path) for path in EXPORTS.glob(pattern)}
    expected = [Answer(passages, SAID, ASKED), Answer((), "There are two lions.", "Is there a lion?")]
    assert read and read == dict.fromkeys(read, expected)


@pytest.mark.parametrize("path", sorted(EXPORTS.glob("*.printed.*")), ids=lambda path: path.name)
def test_printed_documents_are_refused_with_their_place(path):
    with pytest.raises(InputError, match=r"line [12], column '\w+': .* is a printed Python object"):
        answers(path)


def test_ragas_gold_reference_is_read_only_on_request():
    with pytest.raises(InputError, match=r"usually holds what was expected.*--columns documents=reference"):
        answers(EXPORTS / "ragas.gold_only.jsonl")
    assert answers(EXPORTS / "ragas.gold_only.jsonl", "documents=reference")[0].passages == (Passage(GOLD),)


DAY = [
    {"question": "When?", "contexts": [TEXTS[0], None, TEXTS[1]], "answer": 1954},
    {"question": "Who?\nAnd why?", "contexts": [], "answer": "- Ada\n- Ben"},
    {"question": None, "contexts": TEXTS[1], "answer": None},
    {"question": "=1+1", "contexts": [{"text": TEXTS[0], "title": "History"}], "answer": 2.5},
    {"question": "How?", "contexts": {"wifi": False}, "answer": [{"type": "text", "text": SAID}]},
    {"question": "Why?", "contexts": None, "answer": {"role": "assistant", "content": SAID}},
]
DAYS_ANSWERS = [
    Answer((PLAIN[0], Passage(""), PLAIN[1]), "1954", "When?"),
    Answer((), "- Ada\n- Ben", "Who?\nAnd why?"),
    Answer(PLAIN[1:], ""),
    Answer((Passage(TEXTS[0], "History"),), "2.5", "=1+1"),
    Answer((Passage('{"wifi": false}'),), SAID, "How?"),
    Answer((), SAID, "Why?"),
]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet"])
def test_a_days_traffic_gives_the_same_answers_in_every_format(tmp_path, suffix):
    write_table(pd.DataFrame(DAY), path := tmp_path / f"day.{suffix}")
    assert answers(path) == answers(pd.DataFrame(DAY)) == DAYS_ANSWERS


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("utf-16", "\t"), ("utf-8", ";")])
def test_a_days_traffic_as_windows_saves_it(saved, encoding, delimiter):
    text = pd.DataFrame(DAY).to_csv(index=False, sep=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    assert answers(saved(text.replace("\n", "\r\n").encode(encoding))) == DAYS_ANSWERS


def test_line_ends_that_json_spells_out_keep_their_offsets(saved):
    path = saved(json.dumps({"context": " a\r\nb", "answer": "c\r\nd"}), "a.jsonl")
    assert answers(path) == [Answer((Passage(" a\r\nb"),), "c\r\nd")]


@pytest.mark.parametrize("text", ['{"opened":1975}', '{"opened":  1975, "text": null}', "1975年に開園した。"])
def test_a_document_without_spaces_or_in_json_is_kept_to_the_letter(text):
    assert answers(one_row(source=text, answer=SAID)) == [Answer((Passage(text),), SAID)]


def test_lists_that_numpy_printed():
    records = np.array([{"text": text, "score": np.float32(1), "embedding": np.ones(2)} for text in TEXTS])
    cells = [str(np.array([*TEXTS, None])), str(records), str([TEXTS[0], float("nan")]), "[1] says so."]
    read = answers(pd.DataFrame({"contexts": cells, "answer": SAID}))
    empty = Passage("")
    assert [one.passages for one in read] == [(*PLAIN, empty), PLAIN, (PLAIN[0], empty), (Passage(cells[3]),)]


@pytest.mark.parametrize("cell", [str(TEXTS)[:-20], str(np.array(TEXTS * 600, object)), "['a b', ...]"])
def test_a_printed_list_that_is_cut_short_is_refused(cell):
    with pytest.raises(InputError, match=r"row 1, column 'contexts'.*cut short"):
        answers(one_row(contexts=cell, answer=SAID))


def test_bars_join_passages_only_for_deepeval_and_never_within_a_table():
    parts = ["Home | About us", "| Town | Year |\n|---|---|\n| Brisk | 1905 |", "It rains.\n", "It snows."]
    (split,) = answers(one_row(retrieval_context="|".join(parts), actual_output=SAID))
    assert [passage.text for passage in split.passages] == parts
    assert answers(one_row(context="a|b", answer=SAID))[0].passages == (Passage("a|b"),)


@pytest.mark.parametrize(
    "name", ["output", "response", "prediction", "result", "model_output", "gpt4_answer", "answer_llama3"]
)
def test_a_gold_answer_is_never_checked_in_place_of_the_models(name):
    table = one_row(contexts=TEXTS, answer=GOLD, **{name: SAID})
    with pytest.raises(InputError, match=f"'answer' and '{name}' could each be the answer.*answer={name}"):
        answers(table)
    assert answers(table, f"answer={name}") == [Answer(PLAIN, SAID)]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"contexts": TEXTS, "llm": {"answer": GOLD}}, "could each be the answer"),
        ({"contexts": TEXTS, "actual_output": None}, "could each be the answer"),
        ({"contexts": TEXTS, "documents": TEXTS[:1]}, "could each be the documents"),
        ({"source": "wiki.pdf"}, "'source' names documents, like 'wiki.pdf'"),
        ({"source": "Staff handbook"}, "'source' names documents"),
        ({"context": "a.pdf, b.pdf"}, "'context' names documents"),
        ({"documents": ["d17", "kb-4"]}, "'documents' names documents"),
        ({"documents": "[17, 4]"}, "'documents' names documents"),
        ({"contexts": ["https://example.org/a"]}, "'contexts' names documents"),
        ({"contexts": [{"doc_uri": "a", "score": 0.5}]}, "only names a document"),
        ({"contexts": []}, "no row has documents in the column 'contexts'"),
        ({"notes": TEXTS[0]}, "no documents column.*--columns documents=NAME"),
    ],
)
def test_a_file_that_could_mean_two_things_or_has_no_documents_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        answers(one_row(answer=SAID, **cells))


@pytest.mark.parametrize(
    "cells",
    [
        {"contexts": TEXTS, "expected_answer": GOLD, "reference": GOLD, "answer_relevancy": 0.9},
        {"contexts": TEXTS, "output": SAID, "prediction": "entailment", "result": "pass"},
        {"search_results": TEXTS, "context": GOLD, "has_answer": True},
        {"documents": ["doc_1", "doc_2"], "context": TEXTS},
        {"retrieved_contexts": None, "contexts": TEXTS},
        {"source": "wiki.pdf", "text": TEXTS},
        {"context": {"documents": TEXTS}},
    ],
)
def test_columns_that_are_plainly_something_else_give_way(cells):
    assert answers(one_row(answer=SAID, **cells)) == [Answer(PLAIN, SAID)]


def test_the_columns_that_were_read_are_always_named(caplog):
    table = pd.DataFrame({"query": ASKED, "docs": [TEXTS, []], "output": ["", SAID], "label": "supported"})
    with caplog.at_level(logging.INFO, "nlikit"):
        every_row(table)
        rows = labelled_rows(table)
    read = "read the answers from 'output', the documents from 'docs'"
    gaps = ["'docs' has no documents in 1 row (row 2).", "'output' has no answer in 1 row (row 1)."]
    assert [message.removeprefix("DataFrame: ") for message in caplog.messages] == [
        f"{read} and the questions from 'query'.",
        *gaps,
        f"{read}, the questions from 'query' and the labels from 'label'.",
        *gaps,
    ]
    assert (rows.columns["question"], len(rows.pairs)) == ("query", 2)


def test_a_question_that_got_nothing_is_scored_but_a_row_of_totals_is_not():
    table = pd.DataFrame({"query": [ASKED, ASKED, ""], "docs": [SAID, "", ""], "answer": [SAID, "", ""]})
    assert len(labelled_rows(table.assign(label=["supported", "supported", "2"])).pairs) == 2


def test_names_that_the_user_calls_documents_are_read_with_a_warning(caplog):
    assert answers(one_row(source="a.pdf", answer=SAID), "documents=source") == [
        Answer((Passage("a.pdf"),), SAID)
    ]
    assert "seem to be mere names, like 'a.pdf'" in caplog.text


def test_a_role_of_answers_makes_any_file_one_of_answers():
    table = one_row(a=TEXTS[0], b=SAID, c=ASKED, question="other", input="more")
    assert every_row(table, "premise=a,hypothesis=b").mode == "claims if long"
    assert every_row(table, "documents=a,answer=b").mode == "claims"
    assert answers(table, "premise=a,hypothesis=b,question=c") == [Answer(PLAIN[:1], SAID, ASKED)]
    assert answers(one_row(premise="p", hypothesis="h", answer=GOLD, c=ASKED), "question=c")[0].text == "h"
    assert answers(one_row(premise="p", hypothesis="h", input=ASKED))[0].question == ""
    with pytest.raises(InputError, match="repeats a role"):
        every_row(table, "answer=a,hypothesis=b")


def test_a_conversation_gives_both_question_and_answer():
    turns = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": SAID}]
    assert answers(one_row(messages=turns, documents=TEXTS)) == [Answer(PLAIN, SAID, ASKED)]


@pytest.mark.parametrize(
    "answer", ['{"role": "developer"}', '{"type": "video"}', '{"answer": {"a": 1}}', "[1]"]
)
def test_an_answer_that_a_model_wrote_as_json_stays_as_it_is(answer):
    assert answers(one_row(contexts=TEXTS, answer=answer)) == [Answer(PLAIN, answer)]


def test_questions_reach_a_test_set_and_are_no_category():
    table = pd.DataFrame({"docs": SAID, "answer": SAID, "label": "supported", "input": ["Who?", "When?"] * 2})
    rows = labelled_rows(table.assign(team=["a", "b"] * 2))
    (test_set,) = sets_in(rows.pairs, "day", rows.mode)
    assert test_set.categories == ("team",)
    assert [answer.question for answer in answers_in(test_set.rows)] == ["Who?", "When?"] * 2
