import json
import re

import pandas as pd
import pytest
import tiny
import yaml

import nlikit
from nlikit.chapters.harden.ingredients import INGREDIENTS
from nlikit.chapters.harden.recipe import load_recipe
from nlikit.data import demo
from nlikit.data.download.licences import LICENCES, NON_COMMERCIAL
from nlikit.data.download.registry import CORPORA
from nlikit.data.pairs import pair_keys
from nlikit.report.model_card import licences
from nlikit.runs.profile import bundled_project
from nlikit.runs.results import Results
from nlikit.tools.harden_data import apart, gather

ORDER = "contradiction,entailment,neutral"
# Nothing in these is entailed and nothing is replayed, so a model forgets how to say entailment.
ONE_SIDED = dict.fromkeys(INGREDIENTS, 0) | {"unsupported clauses": 96}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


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
    recipe = harmful(3e-3) | {"share": 1}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    (data := tmp_path / "data").mkdir()
    (data / "nltk_data").symlink_to(shared / "data/nltk_data")
    arguments = ["harden", model, "--train", tmp_path / "mine.csv", "--recipe", tmp_path / "recipe.yaml"]
    arguments += ["--keep", tmp_path / "mine.csv"]
    arguments += ["--labels", ORDER, "--data", data, "--out", tmp_path / "new", "--json"]

    status, printed, messages = nlikit_command(*arguments)
    changes = {name: found["difference"] for name, found in json.loads(printed)["sets"].items()}
    assert status == 0 and changes["unsupported clauses"] > 10 and changes["ordinary"] < -10
    assert [name for name in changes if f"worse on {name}:" in messages] == [
        name for name, change in changes.items() if change < 0
    ]
    classify = pipeline("text-classification", str(tmp_path / "new"))
    assert classify({"text": "the cat runs", "text_pair": "a dog today and a bird"})["label"] != "entailment"
    card = (tmp_path / "new/README.md").read_text()
    assert "unsupported clauses (96)" in card and "does not know the terms of mine" in card
    facts = [line for line in card.splitlines() if line.startswith("- **")]
    (gain,) = (line for line in facts if "unsupported clauses +" in line)
    assert gain == facts[-1] and "edits like those of training" in gain
    assert nlikit_command(*arguments)[0] == 2


@pytest.fixture
def any_language(monkeypatch):
    """The generated corpus's tagger, so that NLTK's is not needed."""
    for module in ("ingredients", "held_out"):
        monkeypatch.setattr(f"nlikit.chapters.harden.{module}.language", lambda study: demo.tag)


def harmful(rate):
    return {
        "pairs": ONE_SIDED,
        "top_layers": 3,
        "training": {"epochs": 12, "rate": rate, "precision": "full"},
    }


def test_the_guard_backs_off_from_a_harmful_recipe(model, tmp_path, any_language):
    options = {"train": tiny.cued_pairs(600), "keep": tiny.cued_pairs(450, seed=2), "labels": ORDER}
    unguarded = nlikit.harden(model, tmp_path / "all", recipe=harmful(3e-4) | {"share": 1}, **options)
    guarded = nlikit.harden(model, tmp_path / "new", recipe=harmful(3e-4), **options)
    (before,), (after,) = (result.kept.sets.values() for result in (unguarded, guarded))
    assert before.difference < -10 and after.difference >= -1 and guarded.share < unguarded.share == 1
    card = (tmp_path / "new/README.md").read_text()
    assert all(fact in card for fact in ("Kept", "a margin of 1", f"a share of {guarded.share:g}"))


def test_the_guard_refuses_if_every_distance_harms(model, tmp_path, nlikit_command, any_language):
    tiny.cued_pairs(600).to_csv(tmp_path / "mine.csv", index=False)
    tiny.cued_pairs(450, seed=2).to_csv(tmp_path / "precious.csv", index=False)
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(harmful(0.03)))
    arguments = ["--train", tmp_path / "mine.csv", "--keep", tmp_path / "precious.csv", "--labels", ORDER]
    arguments += ["--recipe", tmp_path / "recipe.yaml", "--out", tmp_path / "new"]
    status, _, messages = nlikit_command("harden", model, *arguments)
    assert status == 1 and re.search("No model is written.*precious", messages)
    assert not (tmp_path / "new").exists()
    assert nlikit_command("harden", model, *arguments, "--margin", 100)[0] == 0
    assert nlikit_command("harden", model, *arguments, "--margin", -1)[0] == 2


def test_a_two_way_model_keeps_its_head_and_learns_an_edit(tmp_path, any_language):
    labels = ["non-entailment", "entailment"]
    model = tiny.save(tiny.classifier(labels=labels, initializer_range=0.1), tmp_path / "model")
    pairs = tiny.cued_pairs(300).replace({"neutral": labels[0], "contradiction": labels[0]})
    recipe = harmful(5e-3) | {"pairs": ONE_SIDED | {"swap": 60}, "share": 1}
    result = nlikit.harden(model, tmp_path / "new", train=pairs, keep=pairs, labels=labels, recipe=recipe)
    assert result.second["unsupported clauses"].score == 100 and "swap" not in result.sets
    assert list(json.loads((tmp_path / "new/config.json").read_text())["id2label"].values()) == labels


def test_long_premises_are_read_in_windows_and_unlabelled_pairs_are_replayed(
    model, tmp_path, any_language, caplog
):
    pairs = tiny.cued_pairs(150)
    long = pairs.assign(premise=pairs.premise + " . " + "the big cat runs . " * 15)
    recipe = {"pairs": dict.fromkeys(INGREDIENTS, 0) | {"replay": 40, "wide replay": 20}, "share": 1}
    tiny.cued_pairs(20, seed=3).drop(columns="label").to_csv(tmp_path / "unlabelled.csv", index=False)
    options = {"replay": tmp_path / "unlabelled.csv", "windows": True, "recipe": recipe, "labels": ORDER}
    result = nlikit.harden(model, tmp_path / "new", train=long, keep=long, **options)
    assert result.second.sets["ordinary"].predictions[0].windows.min() > 1 and "truncated" not in caplog.text
    assert re.search("replayed.*unlabelled", (tmp_path / "new/README.md").read_text())


def test_it_cuts_no_pair_off_and_keeps_the_users_readme(tmp_path, shared, nothing_is_cut):
    model = tiny.save(tiny.classifier(labels=ORDER.split(",")), tmp_path / "model")
    (tmp_path / "new").mkdir()
    (tmp_path / "new/README.md").write_text("mine")
    dev = tiny.PAIRS.assign(premise=["the cat runs " * 30] * 2 + ["a dog"] * 4)
    recipe = {"pairs": dict.fromkeys(INGREDIENTS, 0) | {"replay": 12, "true clauses": 12}, "top_layers": 1}
    train = tiny.cued_pairs(12).assign(premise=lambda pairs: pairs.premise + " a bird sings ." * 20)
    (data := tmp_path / "data").mkdir()
    (data / "nltk_data").symlink_to(shared / "data/nltk_data")
    options = {"recipe": recipe, "labels": ORDER, "data": data, "overwrite": True}
    nlikit.harden(model, tmp_path / "new", train=train, keep=train, dev=dev, margin=100, **options)
    assert "12 in the training pairs, 2 in the held-out pairs" in (tmp_path / "new/MODEL_CARD.md").read_text()
    assert (tmp_path / "new/README.md").read_text() == "mine"


def test_real_pairs_are_learnt_with_their_labels_and_their_licence_is_named(model, tmp_path, any_language):
    kept = tiny.cued_pairs(60, seed=2)
    (tmp_path / "data/vitaminc").mkdir(parents=True)
    real = pd.concat([tiny.cued_pairs(90, seed=4), kept]).assign(label="neutral")
    real.to_json(tmp_path / "data/vitaminc/train.jsonl.gz", orient="records", lines=True)
    recipe = harmful(3e-3) | {
        "pairs": dict.fromkeys(INGREDIENTS, 0) | {"vitaminc": 150},
        "share": 1,
    }
    options = {"train": tiny.cued_pairs(90), "keep": kept, "labels": ORDER, "data": tmp_path / "data"}
    result = nlikit.harden(model, tmp_path / "new", recipe=recipe, **options)
    assert set(result.second.sets["ordinary"].predictions[0].prediction) == {"neutral"}
    card = (tmp_path / "new/README.md").read_text()
    assert (
        re.search("labels of.*vitaminc", card)
        and "vitaminc: CC BY-SA 3.0" in card
        and "non-commercial" not in card
    )
    found = gather(
        Results(data_dir=options["data"]), options["train"], None, kept, None, None, None, load_recipe(recipe)
    )
    assert len(found.real["vitaminc"]) and not pair_keys(found.real["vitaminc"]).isin(pair_keys(kept)).any()


def test_held_out_pairs_are_never_trained_on():
    pairs = pd.concat(
        [tiny.cued_pairs(100), tiny.cued_pairs(100).assign(hypothesis="a cat")], ignore_index=True
    )
    train, held_out = apart(pairs, [])
    assert len(held_out) >= 20 and not set(train.premise) & set(held_out.premise)
    assert len(apart(pairs, [pairs.head(5)])[0]) == 195
    assert len(apart(pairs, [pairs.tail(1)])[0]) == 100
    with pytest.raises(nlikit.InputError, match="No training pair is left"):
        apart(pairs, [pairs])


def test_offline_it_stops_until_the_user_has_named_what_to_use(tmp_path, any_language):
    model, pairs = (
        tiny.save(tiny.classifier(labels=ORDER.split(",")), tmp_path / "model"),
        tiny.cued_pairs(60),
    )
    options = {"train": pairs, "labels": ORDER, "margin": 100}
    for refusal, remedy in [
        ("The guard needs MNLI dev, unless --keep", {"keep": pairs}),
        ("The recipe replays RTE train, unless --replay", {"replay": tiny.cued_pairs(20, seed=3)}),
        ("The recipe trains on vitaminc", {}),
    ]:
        with pytest.raises(nlikit.InputError, match=refusal) as error:
            nlikit.harden(model, tmp_path / "new", **options)
        assert not (tmp_path / "new").exists()
        options |= remedy
    as_printed = yaml.safe_load(str(error.value).split("`")[1])
    nlikit.harden(model, tmp_path / "new", recipe=as_printed, **options)
    card = (tmp_path / "new/README.md").read_text()
    assert "Not replayed" in card and "vitaminc" not in card


def test_a_non_commercial_corpus_is_trained_on_only_by_choice_and_the_card_says_so(shared):
    study, pairs = Results(data_dir=[shared / "data", shared / "more-data"]), tiny.cued_pairs(60)
    default, chosen = (
        gather(study, pairs, None, None, None, None, None, load_recipe(changes))
        for changes in (None, {"pairs": {"anli": 1500}, "replay_sick": True})
    )
    assert [*default.real, *default.replayed] == [
        *("vitaminc", "wanli", "litl_baseline", "litl_lots", "litl_litl", "RTE train", "SciTail dev")
    ]
    assert "SICK train" in default.kept and "SICK train" in chosen.replayed and "anli" in chosen.real
    assert "non-commercial" not in licences(default.trained_on) and "rte: None" in licences(
        default.trained_on
    )
    assert "trained on non-commercial data, from anli and sick." in licences(chosen.trained_on)


def test_every_corpus_has_the_licence_that_the_bibliography_gives():
    page = (bundled_project() / "book/bibliography.md").read_text()
    printed = dict(re.findall(r"^\| `(.+?)` \|.*\| (.*) \|$", page, re.MULTILINE))
    assert {name: printed[re.sub("litl_.*", "litl_*", name)] for name in CORPORA} == LICENCES
    restricted = {name for name, terms in LICENCES.items() if re.search("-NC|non-commercial", terms)}
    assert restricted == set(NON_COMMERCIAL)
