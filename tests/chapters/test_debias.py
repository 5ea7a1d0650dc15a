import math

import numpy as np
import pandas as pd
import pytest

from nlikit.chapters.debias import (
    FeatureModel,
    instance_weights,
    joint_bias,
    length_features,
    overlap_features,
    overlap_model,
)
from nlikit.data.demo import DemoCorpora
from nlikit.data.pairs import COLUMNS
from nlikit.data.vectors import WordVectors
from nlikit.scoring.predictions import class_probabilities

VECTORS = WordVectors(["cat", "kitten", "ran"], np.array([[2, 0], [3, 4], [0, 1]], dtype=np.float32))
PAIRS = pd.DataFrame(
    {
        "premise": ["The cat ran home.", "The cat ran home.", "The cat sat on mats.", "Concatenate."],
        "hypothesis": ["Cat ran.", "Home ran the cat.", "The kitten flew.", "cat"],
    }
)


def test_the_papers_five_features():
    expected = [[1, 1, 1, 0, 0], [0, 1, 1, 0, 0], [0, 0, 1 / 3, (0 + 0.4 + 1) / 3, 1], [0, 0, 0, 1, 1]]
    assert overlap_features(PAIRS, VECTORS) == pytest.approx(np.array(expected))


def test_clarks_seven_features():
    found = overlap_features(PAIRS, VECTORS, "clark")
    assert found[2] == pytest.approx([0, 0, 1 / 3, math.log(2), 1.6 / 3, 0, 0.6])
    assert found[3] == pytest.approx([0] * 7)


def test_length_features():
    assert length_features(PAIRS)[2].tolist() == [5, 3, 4, 2]


def test_the_overlap_model_shares_non_entailment_between_its_classes():
    pairs = DemoCorpora().load("mnli", "train").head(900)
    model = overlap_model(lambda rows: overlap_features(rows, None), pairs)
    same, other = class_probabilities(model.predict(PAIRS.iloc[[0, 3]]))
    assert same[0] > 0.8 > 0.2 > other[0]
    assert other[1] == other[2] == pytest.approx((1 - other[0]) / 2)


def test_the_length_model_learns_from_length_alone():
    lengths = {"entailment": 2, "contradiction": 5, "neutral": 9}
    pairs = pd.DataFrame([("a b c", "word " * n, label) for label, n in lengths.items()] * 4, columns=COLUMNS)
    unseen = pairs.assign(hypothesis=pairs.hypothesis.str.replace("word", "other"))
    assert FeatureModel(length_features, pairs).predict(unseen).prediction.tolist() == pairs.label.tolist()


def test_reweighting_and_mixweight():
    first, second = np.array([[0.7, 0.2, 0.1]] * 3), np.array([[0.5, 0.25, 0.25]] * 3)
    labels = ["entailment", "neutral", "non-entailment"]
    assert instance_weights([first], labels) == pytest.approx([0.3, 0.8, 0.7])
    assert instance_weights([first, second], labels) == pytest.approx([0.15, 0.6, 0.35])


def test_an_expert_does_not_rule_out_a_class_that_it_never_saw():
    assert joint_bias([np.array([[2 / 3, 1 / 3, 0]])])[0] == pytest.approx([0.5, 0.25, 0.25])


def test_addproduct():
    joint = joint_bias([np.array([[0.7, 0.2, 0.1], [1, 0, 0]]), np.array([[0.5, 0.25, 0.25], [0, 1, 0]])])
    assert joint == pytest.approx(np.array([[14 / 17, 2 / 17, 1 / 17], [0.5, 0.5, 0]]), abs=1e-6)
