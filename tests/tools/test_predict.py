"""Asking without labels: `predict`, `check` and `load`."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import tiny

import nlikit
from nlikit.checking.sentences import sentence_spans
from nlikit.data.corpora import Corpora
from nlikit.data.files import read_table, write_table
from nlikit.data.labels import CLASSES

REAL = "cross-encoder/nli-MiniLM2-L6-H768"
PAIRS = list(zip(tiny.PAIRS.premise, tiny.PAIRS.hypothesis, strict=True))
PASSAGES = ["the dog runs . a bird sings", 'the cat\'s "big" 😀 dog sleeps .\nthe cat never sings .']
ANSWER = "the cat never sings .  a bird sings today ."


@pytest.fixture
def folder(tmp_path):
    return tiny.save(tiny.classifier(), tmp_path / "model")


@pytest.fixture(scope="module")
def real():
    return nlikit.load(REAL)


def test_a_loaded_model_gives_the_probabilities_of_transformers_and_writes_nothing(folder, cache):
    model = nlikit.load(folder)
    found, expected = model.predict(PAIRS), tiny.plain(tiny.classifier()).softmax(-1).numpy()
    assert found[list(CLASSES)].to_numpy() == pytest.approx(expected, abs=1e-5)
    assert found.label.tolist() == [CLASSES[place] for place in expected.argmax(1)]
    assert list(model.predict([])) == list(found) == ["label", *CLASSES]
    model.check(PASSAGES, ANSWER)
    assert list(cache.iterdir()) == []


def test_threads_share_a_model(folder):
    model = nlikit.load(folder)

    def ask(pair):
        return model.predict([pair]).entailment[0], model.check(pair[0] * 20, pair[1]).support

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(ask, PAIRS * 3)) == list(map(ask, PAIRS)) * 3


def test_predict_writes_every_row_and_column_as_it_was(folder, tmp_path, nlikit_command):
    table = tiny.PAIRS.set_axis(["Sentence1", "Sentence2", "label"], axis=1)
    table = table.assign(label=["7", "", "x"] * 2, split=["train", "test"] * 3, prediction="old", id="007")
    write_table(table, file := tmp_path / "in.csv")
    out = tmp_path / "out.csv"
    assert nlikit_command("predict", folder, "--file", file, "--out", out)[0] == 0
    written, expected = read_table(out), nlikit.load(folder).predict(PAIRS)
    assert written.iloc[:, :6].equals(read_table(file).rename(columns={"prediction": "file_prediction"}))
    assert written.prediction.tolist() == expected.label.tolist()
    assert written.p_neutral.astype(float).to_numpy() == pytest.approx(expected.neutral, abs=1e-5)
    status, _, message = nlikit_command("predict", folder, "--file", file, "--out", file, "--overwrite")
    assert status == 2 and "never replaced" in message


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("documents", "answer"),
    [("contexts", "answer"), ("retrieved_contexts", "response"), ("retrieval_context", "actual_output")],
)
def test_check_gives_each_sentence_its_evidence_with_offsets(
    folder, tmp_path, nlikit_command, suffix, documents, answer
):
    row = {"id": "q1", "question": "Who sings?", documents: PASSAGES, answer: ANSWER, "reference": "a bird"}
    write_table(pd.DataFrame([row]), file := tmp_path / f"rows.{suffix}")
    status, printed, _ = nlikit_command("check", folder, "--file", file, "--json")
    (found,) = json.loads(printed)["answers"]
    assert (status, found["id"]) == (0, "q1")
    assert [ANSWER[one["start"] : one["end"]] for one in found["sentences"]] == ANSWER.split("  ")
    evidence = [one["evidence"][0] for one in found["sentences"]]
    assert [(one["passage"], one["text"]) for one in evidence] == [
        (1, "the cat never sings ."),
        (0, "a bird sings"),
    ]
    assert all(PASSAGES[one["passage"]][one["start"] : one["end"]] == one["text"] for one in evidence)
    assert found["support"] == min(one["support"] for one in found["sentences"])


def test_documents_may_be_a_text_or_a_retrievers_records(folder, tmp_path):
    model, records = nlikit.load(folder), [{"page_content": text, "metadata": {}} for text in PASSAGES]
    expected = model.check(PASSAGES, ANSWER)
    assert model.check(records, ANSWER) == model.check([SimpleNamespace(**one) for one in records], ANSWER)
    assert model.check("\n\n".join(PASSAGES), ANSWER).support == expected.support
    (tmp_path / "one.json").write_text(json.dumps({"documents": records, "answer": ANSWER}))
    assert nlikit.check(folder, tmp_path / "one.json").answers == [expected]
    pd.DataFrame({"documents": [records], "answer": ANSWER}).to_csv(tmp_path / "one.csv", index=False)
    assert nlikit.check(folder, tmp_path / "one.csv").answers == [expected]
    rows = pd.DataFrame({"documents": [records], "answer": ANSWER})
    assert model.predict(rows).entailment[0] == pytest.approx(expected.support)


def test_a_threshold_from_eval_gives_the_same_verdicts_everywhere(folder):
    pairs = tiny.cued_pairs(40)
    rows = pd.DataFrame({"contexts": [[text, "a dog runs"] for text in pairs.premise]})
    rows["answer"] = pairs.hypothesis + " . the cat sings ."
    support = pd.Series([one.support for one in nlikit.check(folder, rows).answers])
    supported = support >= support.median()
    rows["label"] = supported.map({True: "supported", False: "unsupported"})
    threshold = nlikit.evaluate(folder, file=rows, precision=100).thresholds["pairs"]["threshold"]
    expected = (support >= threshold).tolist()
    assert 0 < sum(expected) <= supported.sum()
    checked = nlikit.check(folder, rows, threshold=threshold).answers
    assert [one.verdict == "supported" for one in checked] == expected
    for table in (
        nlikit.predict(folder, rows, threshold=threshold),
        nlikit.evaluate(folder, file=rows, threshold=threshold).predictions(),
    ):
        assert table.prediction.eq("entailment").tolist() == expected
    assert set(nlikit.load(folder, threshold=0).predict(PAIRS).label) == {"entailment"}
    assert nlikit.load(folder, threshold=0).check(PASSAGES, ANSWER, threshold=1).verdict != "supported"


@pytest.mark.parametrize("command", ["predict", "check"])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"contexts": ["a"], "answer": ["a", "b"]}, "line 2, column 'answer'"),
        ({"contexts": [1], "answer": "a"}, "as text or as a list of texts"),
    ],
)
def test_a_row_that_is_no_text_is_refused_before_the_model_is_loaded(
    tmp_path, nlikit_command, command, row, message
):
    (file := tmp_path / "rows.jsonl").write_text(f'{{"contexts": ["a"], "answer": "b"}}\n{json.dumps(row)}')
    status, _, messages = nlikit_command(command, "./absent", "--file", file, "--out", tmp_path / "out.csv")
    assert status == 2 and message in messages and list(tmp_path.iterdir()) == [file]


def test_a_loaded_model_refuses_what_is_no_text(folder):
    model = nlikit.load(folder)
    for ask, message in [
        (lambda: model.check([3], "a"), "as text or as a list of texts"),
        (lambda: model.check("a", "b", "When?"), "write question="),
        (lambda: model.predict([("a", "b"), ("a", "")]), "hypothesis of pair 2"),
        (lambda: model.predict(("ab", "cd")), "Item 1 is 'ab'"),
        (lambda: model.predict(PAIRS, threshold=90), "from 0 to 1"),
    ]:
        with pytest.raises(nlikit.InputError, match=message):
            ask()


def test_the_readmes_example_prints_what_the_readme_shows(tmp_path, monkeypatch, nlikit_command):
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    block = next(text for text in re.findall(r"```console\n(.*?)```", readme, re.S) if "nlikit check" in text)
    written, command, shown = re.fullmatch(r"\$ (echo .*?)\n\$ (nlikit .*?)\n(.*)", block, re.S).groups()
    monkeypatch.chdir(tmp_path)
    _, content, _, name = shlex.split(written)
    Path(name).write_text(content)
    status, printed, _ = nlikit_command(*shlex.split(command)[1:])
    assert status == 0 and printed.startswith(shown.removesuffix("...\n"))


def test_contradictions_are_found_behind_45_other_sentences(real, shared):
    rows = Corpora(shared / "data").load("snli", "dev").drop_duplicates("premise")
    pairs = rows[rows.label == "contradiction"].head(10)
    sentences = Corpora(shared / "data").load("mnli", "dev_matched").premise.drop_duplicates()
    others = " ".join(sentences[sentences.str.endswith(".")].head(45))
    assert len(others.split()) > 512
    bare, behind = (
        real.predict(pairs.assign(premise=before + pairs.premise)).label.eq("contradiction").sum()
        for before in ("", f"{others} ")
    )
    assert bare >= 9 and behind >= 8


def test_claims_that_stand_in_seven_passages_word_for_word_are_supported(real, shared):
    passages = Corpora(shared / "data").load("anli", "dev").premise.unique()[:7].tolist()
    claims = [text[start:end] for text in passages for start, end in sentence_spans(text)]
    pairs = pd.DataFrame({"premise": " ".join(passages), "hypothesis": claims})
    assert nlikit.predict(REAL, pairs, windows=True).prediction.tolist() == ["entailment"] * 17
    assert real.check(passages, "\n".join(claims)).verdict == "supported"
