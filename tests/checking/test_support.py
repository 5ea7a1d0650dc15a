"""Pairs of any length, claim by claim."""

import numpy as np
import pandas as pd
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

import nlikit
from nlikit.checking.fitting import cut_to_fit, fits_all, too_long
from nlikit.checking.sentences import sentence_spans
from nlikit.checking.shortening import shortened
from nlikit.checking.support import Judgement, of_answer, of_claim
from nlikit.data.labels import CLASSES
from nlikit.models.load import load_classifier
from nlikit.scoring.predictions import from_probabilities, with_threshold

COLUMNS = [f"p_{label}" for label in CLASSES]
LONG = " ".join(f"{text} ." for text in tiny.cued_pairs(30).premise)


def fits_40(texts, _):
    return [len(text) <= 40 for text in texts]


@given(st.text(st.sampled_from('ab A.,!"(\n\r 1。é😀'), max_size=200))
def test_the_pieces_fit_and_lose_nothing_but_space(text):
    pieces = [text[start:end] for start, end in cut_to_fit(text, sentence_spans(text), fits_40, 5000)]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(piece) <= 40 for piece in pieces)


def judged(*lines):
    """Each one's window is only its number."""
    return [
        Judgement(CLASSES[np.argmax(line)], dict(zip(CLASSES, line, strict=True)), number, False)
        for number, line in enumerate(lines)
    ]


def test_the_smallest_window_that_entails_decides_and_then_a_contradiction():
    assert of_claim(judged((0, 0, 1), (0.6, 0.4, 0), (0.9, 0.1, 0)), 0.5).window == 1
    assert of_claim(judged((0.3, 0.3, 0.4), (0.4, 0.6, 0)), 0.5).window == 0
    assert of_claim(judged((0.1, 0.9, 0), (0.3, 0.7, 0)), 0.5).window == 1


def test_the_weakest_claim_decides_and_one_contradiction_is_enough():
    entailed = of_answer(judged((0.9, 0.1, 0), (0.6, 0.4, 0)))
    contradicted = of_answer(judged((0, 1, 0), (0.1, 0.1, 0.8)))
    assert (entailed.label, contradicted.label) == ("entailment", "contradiction")
    assert list(entailed.probabilities.values()) == pytest.approx([0.6, 0.4, 0])
    assert list(contradicted.probabilities.values()) == pytest.approx([0, 0.2, 0.8])


@pytest.fixture
def folder(tmp_path):
    return tiny.save(tiny.classifier(), tmp_path / "model")


@pytest.fixture
def pairs():
    pairs = tiny.PAIRS.copy()
    pairs.loc[1, ["premise", "hypothesis"]] = f"{LONG}\n\nnever maybe today . {LONG}", "never maybe today ."
    pairs.loc[2, "premise"] = "the cat runs and " * 40
    pairs.loc[3, "hypothesis"] = LONG
    return pairs


def test_by_default_long_pairs_are_read_whole_and_the_others_score_as_before(folder, pairs, tmp_path):
    result = nlikit.evaluate(folder, file=pairs)
    found, plain = result.predictions(), load_classifier(folder).predict(pairs)
    assert plain.truncated.tolist() == [False, True, True, True, False, False] and not found.truncated.any()
    fitting = ~plain.truncated
    assert found[COLUMNS][fitting].to_numpy() == pytest.approx(plain[list(CLASSES)][fitting].to_numpy())
    assert found[COLUMNS].sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)
    row = found.iloc[1]
    assert "never maybe today ." in row.premise[row.window_start : row.window_end]
    assert sentence_spans(row.premise)[row.window - 1][1] == row.premise.index("today .") + len("today .")
    result.save(tmp_path / "out")
    assert nlikit.Evaluation.load(tmp_path / "out").predictions().window.tolist() == found.window.tolist()


def test_windows_takes_the_best_window_of_the_weakest_claim(folder):
    first, second, claims = "the cat runs .", "a dog sleeps .", ["The cat runs today .", "A dog sings ."]
    pair = tiny.PAIRS.head(1).assign(premise=f"{first} {second}", hypothesis=" ".join(claims))
    windows = [
        (first, claims[0]),
        (pair.premise[0], claims[0]),
        (second, claims[1]),
        (pair.premise[0], claims[1]),
    ]
    each = load_classifier(folder).predict(pd.DataFrame(windows, columns=["premise", "hypothesis"]))
    found = nlikit.evaluate(folder, file=pair, windows=True).predictions()
    assert found.p_entailment[0] == pytest.approx(each.entailment.to_numpy().reshape(2, 2).max(1).min())


def test_a_long_training_pair_keeps_its_evidence_and_its_label(folder, pairs):
    fits = fits_all([load_classifier(folder).network])
    short = shortened(pairs, fits)
    assert not too_long(fits, short).any() and "never maybe today ." in short.premise[1]
    assert short.label.equals(pairs.label) and short.drop([1, 2, 3]).equals(pairs.drop([1, 2, 3]))


@pytest.mark.usefixtures("nothing_is_cut")
def test_training_cuts_nothing_off(folder, pairs, tmp_path):
    nlikit.train(folder, pairs, tmp_path / "new", epochs=1)
    assert "read as claims and their evidence: 3 in pairs" in (tmp_path / "new/README.md").read_text()


def test_a_high_threshold_turns_no_support_into_a_contradiction():
    lines = [(0.92, 0.03, 0.05), (0.95, 0, 0.05), (0.2, 0.1, 0.7)]
    whole = with_threshold(from_probabilities(np.array(lines), CLASSES), 0.93)
    assert whole.prediction.tolist() == ["neutral", "entailment", "contradiction"]
    assert [of_claim([window], 0.93).label for window in judged(*lines)] == whole.prediction.tolist()
