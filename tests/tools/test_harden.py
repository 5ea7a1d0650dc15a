import json

import pandas as pd
import pytest
import tiny
import yaml

import nlikit
from nlikit.chapters.harden.ingredients import INGREDIENTS
from nlikit.chapters.harden.tables import target_table
from nlikit.data.evalset import ADVERSARIAL, GENERALISATION
from nlikit.scoring.scorecard import Scorecard
from nlikit.tools.harden import _apart

ORDER = "contradiction,entailment,neutral"
ONLY_SWAP = dict.fromkeys(INGREDIENTS, 0) | {"swap": 300}


@pytest.fixture
def model(tmp_path):
    """It has learnt the cued pairs, so it has something to lose."""
    cold = tiny.save(tiny.classifier(labels=ORDER.split(","), initializer_range=0.1), tmp_path / "cold")
    nlikit.train(
        cold, tiny.cued_pairs(96, seed=1), tmp_path / "model", labels=ORDER, epochs=12, batch=16, rate=5e-3
    )
    return tmp_path / "model"


def test_the_command_writes_a_folder_for_transformers_and_warns_of_every_loss(
    model, tmp_path, nlikit_command, shared
):
    from transformers import pipeline

    tiny.cued_pairs(600).to_csv(tmp_path / "mine.csv", index=False)
    recipe = {"pairs": ONLY_SWAP, "top_layers": 3, "share": 1, "training": {"epochs": 12, "rate": 3e-3}}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    (data := tmp_path / "data").mkdir()
    (data / "nltk_data").symlink_to(shared / "data/nltk_data")
    arguments = ["harden", model, "--train", tmp_path / "mine.csv", "--recipe", tmp_path / "recipe.yaml"]
    arguments += ["--labels", ORDER, "--data", data, "--out", tmp_path / "new", "--json"]

    status, printed, messages = nlikit_command(*arguments)
    changes = {name: found["difference"] for name, found in json.loads(printed)["sets"].items()}
    assert status == 0 and changes["swap"] > 10 and changes["ordinary"] < -10
    assert [name for name in changes if f"worse on {name}:" in messages] == [
        name for name, change in changes.items() if change < 0
    ]
    classify = pipeline("text-classification", str(tmp_path / "new"))
    assert classify({"text": "the cat runs never", "text_pair": "a dog"})["label"] == "contradiction"
    assert "swap (300)" in (tmp_path / "new/README.md").read_text()
    assert nlikit_command(*arguments)[0] == 2


def test_a_two_way_model_is_refused(tmp_path):
    labels = ["entailment", "non-entailment"]
    model = tiny.save(tiny.classifier(labels=labels), tmp_path / "model")
    with pytest.raises(nlikit.InputError, match="two-way"):
        nlikit.harden(model, tmp_path / "new", train=tiny.PAIRS, labels=labels)


def test_it_warns_of_truncated_pairs_and_keeps_the_users_readme(tmp_path, caplog, shared):
    model = tiny.save(tiny.classifier(labels=ORDER.split(",")), tmp_path / "model")
    (tmp_path / "new").mkdir()
    (tmp_path / "new/README.md").write_text("mine")
    dev = tiny.PAIRS.assign(premise=["the cat runs " * 30] * 2 + ["a dog"] * 4)
    recipe = {"pairs": dict.fromkeys(INGREDIENTS, 0) | {"replay": 12}, "top_layers": 1}
    (data := tmp_path / "data").mkdir()
    (data / "nltk_data").symlink_to(shared / "data/nltk_data")
    options = {"recipe": recipe, "labels": ORDER, "data": data, "overwrite": True}
    nlikit.harden(model, tmp_path / "new", train=tiny.cued_pairs(12), dev=dev, **options)
    assert "Pairs were truncated to fit the model: 2 in the held-out pairs." in caplog.messages
    assert (tmp_path / "new/README.md").read_text() == "mine"


def test_held_out_pairs_are_never_trained_on():
    pairs = pd.concat(
        [tiny.cued_pairs(100), tiny.cued_pairs(100).assign(hypothesis="a cat")], ignore_index=True
    )
    train, held_out = _apart(pairs, [])
    assert len(held_out) >= 20 and not set(train.premise) & set(held_out.premise)
    assert len(_apart(pairs, [pairs.head(5)])[0]) == 195
    assert len(_apart(pairs, [pairs.tail(1)])[0]) == 100
    with pytest.raises(nlikit.InputError, match="No training pair is left"):
        _apart(pairs, [pairs])


def card(wrong):
    """Of 3,000 rows a set, or 278 for RTE. `wrong` gives the rows that are missed."""

    def scored(name):
        rows, missed = 278 if name == "RTE" else 3000, wrong.get(name, ())
        gold = ["entailment", "neutral"] * (rows // 2)
        said = ["contradiction" if row in missed else label for row, label in enumerate(gold)]
        return tiny.card(gold, said, name=name).sets[name]

    return Scorecard(map(scored, [*ADVERSARIAL, *GENERALISATION, "MNLI"]))


@pytest.mark.parametrize(
    ("before", "after", "minutes", "verdicts"),
    [
        ({"IS-SD": range(870)}, {"MNLI": range(27)}, 19, ["met"] * 4),
        ({"IS-SD": range(810)}, {"MNLI": range(33), "SICK": range(57)}, 21, ["not met"] * 4),
        ({}, {"RTE": range(8)}, None, ["not met", "not met", "met", "not measured"]),
        ({"RTE": range(5)}, {"RTE": range(5, 10)}, None, ["not met", "inconclusive", "met", "not measured"]),
    ],
)
def test_each_part_of_the_target_is_judged(before, after, minutes, verdicts):
    table = target_table(card(before), card(after), minutes and {"minutes": minutes, "cores": 2})
    assert [cell.text for cell in table.cells.verdict] == verdicts
