import re
from itertools import chain
from random import Random
from types import SimpleNamespace

import pandas as pd
import pytest

from nlikit.chapters.augment.sentences import Sentence
from nlikit.chapters.harden import outcome, phrases, syntax
from nlikit.chapters.harden.ingredients import INGREDIENTS, edited
from nlikit.chapters.harden.recipe import load_recipe
from nlikit.data import demo
from nlikit.data.pairs import COLUMNS
from nlikit.runs.plan import planned
from nlikit.runs.profile import bundled_project

E, NOT = "entailment", "non-entailment"
PAIRS = demo.DemoCorpora().load("mnli", "dev_matched")

# The generated sentences have no modifier after their subject.
SUITED = {"modifiers": PAIRS.assign(hypothesis="The cook near the tailor repaired the car.")}


def made(name, pairs=PAIRS, size=200, held_out=False):
    return edited(name, pairs, size, lambda: demo.tag, held_out)


def tagged(text, tags):
    return Sentence.tagged(text, lambda words: tags.split())


def outcomes(edit, sentence):
    return {tuple(edit(sentence, Random(seed))) for seed in range(40)}


def test_roles_come_in_both_orders_and_voices_each_with_an_entailed_twin():
    def twins(premise, true, false):
        return (premise, true, E), (premise, false, NOT)

    fox, hens = "The fox chased two hens.", "Two hens chased the fox."
    assert outcomes(syntax.exchanged_roles, tagged("The fox chases two hens.", "DT NN VBZ CD NNS .")) == {
        twins(fox, fox, hens),
        twins(hens, hens, fox),
        twins("Two hens were chased by the fox.", fox, hens),
        twins("The fox was chased by two hens.", hens, fox),
    }


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("The fox met a hen.", "DT NN VBD DT NN ."),
        ("The fox chased a hen if it ran.", "DT NN VBD DT NN IN PRP VBD ."),
        ("A fox chased a fox.", "DT NN VBD DT NN ."),
        ("The fox slept.", "DT NN VBD ."),
    ],
)
def test_roles_leave_alone_a_sentence_whose_label_would_be_unsure(text, tags):
    assert outcomes(syntax.exchanged_roles, tagged(text, tags)) == {()}


def test_the_nearest_noun_is_not_the_subject():
    shed, oak = "The shed near the oak fell.", "The oak near the shed fell."
    assert outcomes(syntax.nearest_noun, tagged(shed, "DT NN IN DT NN VBD .")) == {
        ((shed, "The shed fell.", E), (shed, "The oak fell.", NOT)),
        ((oak, "The oak fell.", E), (oak, "The shed fell.", NOT)),
    }
    given_away = tagged("The sheds near the oak fall.", "DT NNS IN DT NN VBP .")
    assert outcomes(syntax.nearest_noun, given_away) == {()}


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("unsupported clauses", {(E, NOT)}),
        ("swap", {(E, "non-contradiction"), ("neutral", "non-contradiction"), ("contradiction",) * 2}),
        ("true clauses", {(label, label) for label in PAIRS.label}),
    ],
)
def test_an_edit_changes_the_text_and_gives_the_label_that_follows(name, labels):
    new = made(name)
    old = PAIRS.loc[new.source_row]
    assert set(zip(old.label, new.label, strict=True)) == labels
    assert ((old.premise + old.hypothesis).to_numpy() != new.premise + new.hypothesis).all()


@pytest.mark.parametrize("name", INGREDIENTS)
def test_fewer_pairs_are_the_start_of_more_and_no_pairs_give_none(name):
    fewer, more = (made(name, SUITED.get(name, PAIRS), size) for size in (4, 8))
    assert len(more) == 8 and fewer.equals(more.head(4))
    assert made(name, PAIRS.head(0)).empty


def clauses(held_out):
    random = Random(0)
    return {phrases.true_clause(random, held_out) for _ in range(20_000)}


def test_the_checks_draw_no_clause_or_frame_that_training_does():
    assert len(clauses(True)) > 40 and not clauses(True) & clauses(False)
    pairs = pd.DataFrame([("A", "it rains.", E)] * 200, columns=COLUMNS)
    trained, checked = (set(made("frames", pairs, 400, held_out).premise) for held_out in (False, True))
    assert (len(trained), len(checked), trained & checked) == (24, 8, set())


def test_no_clause_has_a_word_of_the_stress_tests():
    text = " ".join(chain(clauses(False), *phrases.FRAMES.values())).lower()
    assert not re.findall(r"\b(true|false)\b", text)


def test_no_frame_has_an_adverb_or_verb_of_hans(shared):
    from nlikit.data.corpora import Corpora

    hans = Corpora(shared / "data").load("hans", "test")
    theirs = set(re.findall(r"\w+", " ".join(hans.premise + " " + hans.hypothesis).lower()))
    ours = set(re.findall(r"\w+", " ".join(chain(*phrases.FRAMES.values())).lower()))
    assert ours & theirs <= {"a", "is", "it", "of", "that", "the", "was"}


def test_the_chapter_says_what_the_default_gives_only_if_it_has_run_it():
    plan = planned(bundled_project() / "notebooks/08_harden.ipynb", {"profile": "cpu"})
    chosen, change = plan["chosen"], SimpleNamespace(difference=1.5, ci=(1, 2))
    names = ["adversarial average", "unseen average", "ANLI"]
    measured = SimpleNamespace(guards=[SimpleNamespace(passed=True)], changes=dict.fromkeys(names, change))
    alone = outcome.about_the_default({"hardened": chosen}, {}).markdown
    assert "trains on ANLI and SICK" in alone and "not measured here" in alone
    both = outcome.about_the_default({"hardened": chosen, "plain": load_recipe()}, {"plain": measured})
    assert "the column *plain*. It changes the adversarial average by +1.5 [1.0, 2.0]" in both.markdown
