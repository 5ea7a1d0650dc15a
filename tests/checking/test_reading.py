"""Every tool reads a file in the same way, and a result says which way that was."""

import json

import pandas as pd
import pytest
import tiny

import nlikit
from nlikit.chapters.harden import guard
from nlikit.chapters.harden.recipe import load_recipe
from nlikit.chapters.own_data import InWindows
from nlikit.checking import reading
from nlikit.data.files import write_table
from nlikit.runs.predictors import Checkpoint
from nlikit.runs.results import Results
from nlikit.tools.harden_data import gather

PAIRS = tiny.cued_pairs(30)
PAIRS["hypothesis"] = "It runs and " + PAIRS.hypothesis
LABELS = ["entailment", "non-entailment"] * 15
ANSWERS = pd.DataFrame(
    {
        "contexts": [[text, "a dog runs", "the big bird sings . a cat sleeps"] for text in PAIRS.premise],
        "answer": PAIRS.hypothesis + " .\n\nSure!",
        "label": LABELS,
    }
)
FILLER = "\n\n".join(tiny.cued_pairs(12, seed=1).premise)
LONG_PAIRS = PAIRS.assign(premise=PAIRS.premise + "\n\n" + FILLER, label=LABELS)
VERDICTS = {"supported": "entailment", "unsupported": "neutral", "contradicted": "contradiction"}


@pytest.fixture
def folder(tmp_path):
    return tiny.save(tiny.classifier(seed=1), tmp_path / "model")


def guarded_labels(folder, file, columns):
    """Those of the rows that `harden --keep FILE` judges a model by, under their hypotheses."""
    study, recipe = Results(), load_recipe(None)
    recipe = recipe.without([*recipe.real_pairs(), "wide replay"])
    others = pd.read_json(file, lines=True)
    others[others.columns[1]] += " maybe"
    kept = gather(study, others, None, file, None, columns, None, recipe).kept
    model, labels = InWindows(whole=Checkpoint(name=folder)), {}
    for rows in [*guard.kept_sets(kept, "choose"), *guard.kept_sets(kept, "confirm")]:
        predictions = study.result(model.scored_on(rows)).prediction
        labels |= dict(zip(rows.load(study).hypothesis, predictions, strict=True))
    return labels


@pytest.mark.parametrize(
    ("table", "columns"),
    [(ANSWERS, None), (LONG_PAIRS, None), (ANSWERS.rename(columns={"answer": "said"}), "hypothesis=said")],
    ids=["answers", "long pairs", "named answers"],
)
def test_every_tool_gives_the_same_labels(folder, tmp_path, table, columns):
    write_table(table, file := tmp_path / "rows.jsonl")
    checked = nlikit.check(folder, file, columns=columns).answers
    expected = [VERDICTS[answer.verdict] for answer in checked]
    assert len(set(expected)) > 1
    assert nlikit.predict(folder, file, columns=columns).prediction.tolist() == expected

    write_table(nlikit.stress_tests(file, columns=columns), stressed := tmp_path / "stressed.csv")
    for evaluation in [
        nlikit.evaluate(folder, file=file, columns=columns),
        nlikit.evaluate([folder, folder], file=file, columns=columns),
        nlikit.evaluate(folder, file=stressed),
    ]:
        predictions = evaluation.predictions().query("set == 'rows'")
        assert predictions.prediction.tolist() == expected
        assert predictions.p_entailment.tolist() == pytest.approx([one.support for one in checked], abs=1e-5)
    assert guarded_labels(folder, file, columns) == dict(zip(table.iloc[:, 1], expected, strict=True))


def test_a_model_passes_the_gate_against_itself_after_data_stress(folder, tmp_path):
    write_table(nlikit.stress_tests(ANSWERS), stressed := tmp_path / "stressed.jsonl")
    old, new = nlikit.evaluate(folder, file=ANSWERS, stress=True), nlikit.evaluate(folder, file=stressed)
    assert old.predictions().prediction.tolist() == new.predictions().prediction.tolist()
    assert nlikit.compare(old, new, fail_below=0).failed == []


def test_compare_refuses_sides_that_were_read_differently(folder, tmp_path, nlikit_command):
    nlikit.evaluate(folder, file=PAIRS).save(tmp_path / "whole")
    nlikit.evaluate(folder, file=PAIRS, windows=True, threshold=0.9).save(tmp_path / "claims")
    stored = json.loads((tmp_path / "claims/scores.json").read_bytes())["sets"]["pairs"]["reading"]
    assert stored == {"mode": "claims", "threshold": 0.9, "version": reading.VERSION}
    status, _, message = nlikit_command("compare", tmp_path / "whole", tmp_path / "claims")
    assert status == 2 and "read pairs differently" in message and "--windows" in message
    assert "read pairs differently" in repr(nlikit.rank([tmp_path / "whole", tmp_path / "claims"]))


def test_compare_names_a_different_threshold_and_takes_a_function_as_it_reads(folder):
    usual, same, strict = (nlikit.evaluate(folder, file=ANSWERS, threshold=one) for one in (None, 0.5, 0.9))
    assert nlikit.compare(usual, same).notes == []
    (note,) = nlikit.compare(usual, strict).notes
    assert "different thresholds" in note and "0.5 against 0.9" in note
    constant = nlikit.evaluate(lambda pairs: ["neutral"] * len(pairs), file=ANSWERS)
    assert nlikit.compare(constant, usual)["pairs"].difference == pytest.approx(usual["pairs"].score - 50)


def test_a_loaded_model_skips_a_repeated_header(folder):
    header = pd.DataFrame([["premise", "hypothesis", "label"]], columns=PAIRS.columns)
    rows = pd.concat([PAIRS[:2], header, PAIRS[2:4]]).set_axis(list("abcde"))
    predictions = nlikit.load(folder).predict(rows)
    assert predictions.index.tolist() == list("abde")
    assert predictions.label.tolist() == nlikit.load(folder).predict(PAIRS[:4]).label.tolist()


def test_one_version_is_in_the_key_of_all_that_reads_claims(monkeypatch):
    from nlikit.chapters import documents
    from nlikit.runs.rows import EvalSetSpec, Rows
    from nlikit.runs.run import Architecture, Shortened

    model = Checkpoint(name="a/b")
    specs = [
        InWindows(whole=model),
        documents.Pointing(model=documents.Reading(reader=model), rows=EvalSetSpec(name="WiCE")),
        Shortened(data=Rows(corpus="mnli"), network=Architecture(model="a/b")),
    ]
    before = [spec.describe() for spec in specs]
    monkeypatch.setattr(reading, "VERSION", reading.VERSION + 1)
    assert all(spec.describe() != old for spec, old in zip(specs, before, strict=True))
