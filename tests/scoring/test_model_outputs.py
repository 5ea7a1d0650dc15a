"""Answers in words and in numbers are read rightly, or not at all."""

import pytest

from nlikit.data.labels import CLASSES, UNREADABLE
from nlikit.errors import InputError
from nlikit.scoring.model_outputs import from_outputs

E, N, C = CLASSES
NOT = "non-entailment"


def read(answers, order=None, from_a_function=True):
    return from_outputs(answers, order, "--labels", from_a_function)


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("<think>It is neutral. No.</think>\n\nContradiction", C),
        ("It is neutral, I guess.\n</think>\nEntailment.", E),
        ("[THINK]Answer: neutral[/THINK]contradiction", C),
        ("<|channel|>analysis<|message|>neutral<|end|><|channel|>final<|message|>Entailment<|return|>", E),
        ("<reasoning>Surely it is neutral.", None),
        ("**Final Answer:** _Neutral_", N),
        ("## Reasoning\nThe gate is open.\n\n## Label\n\n`contradiction`", C),
        ("- Label: not_entailment\n- Reason: it says nothing of this", NOT),
        ("<answer> Refuted </answer>", C),
        ("So we get \\boxed{\\text{neutral}}", N),
        ('Here you are: {"reason": "it is not neutral", "verdict": "SUPPORTED"}', E),
        ('{"supported": false, "reason": "no evidence"}', NOT),
        ('{"label": "neutral", "confidence": 0.2}', N),
        ('{"reason": "It is neutral.", "label": "enta', None),
        ("The premise does not say so, so the answer is neutral.", N),
        ("Neutral. The premise neither entails nor contradicts it, so there is no contradiction.", N),
        ("Entailment - the baker sold all of the loaves", E),
        ("Contradiction, because the gate was open.", C),
        ("It is neutral at first sight. Answer: contradiction", C),
        ("The relationship is not enough info", N),
        ("Verdict: Not supported.", NOT),
        ("I don't think it is neutral.", None),
        ("Some would say the answer is entailment.", None),
        ("If the gate was shut, the answer is contradiction.", None),
        ("The answer is not entailment but neutral", None),
        ("Answer: neutral. Wait, that is wrong: I meant contradiction here.", None),
        ("It is neutral. On reflection I prefer contradiction.", None),
        ("Entailment? No.", None),
        ("Entailment: no\nNeutral: yes", None),
        ("Answer: entailment, neutral or contradiction", None),
    ],
)
def test_an_answer_in_words(answer, label):
    assert read([answer]).prediction[0] == (label or UNREADABLE)


@pytest.mark.parametrize("order", [None, f"{E},{NOT}", f"{NOT},{E}", CLASSES])
def test_whole_numbers_among_fractions_are_probabilities(order):
    assert read([1.0, 0.9, 0.0, 0.1], order).entailment.tolist() == [1, 0.9, 0, 0.1]


def test_whole_numbers_alone_are_classes():
    assert read([1.0, 0, True, "False"], f"{NOT},{E}").prediction.tolist() == [E, NOT, E, NOT]


def test_a_zero_shot_records_scores_belong_to_its_labels():
    record = {"sequence": "text", "labels": [C, E, N], "scores": [0.7, 0.2, 0.1]}
    assert read([record], CLASSES).iloc[0].tolist() == [C, 0.2, 0.1, 0.7]


def test_a_one_output_pipelines_score_is_that_of_its_label():
    assert read([[{"label": E, "score": p}] for p in (0.9, 0.2)]).prediction.tolist() == [E, NOT]


@pytest.mark.parametrize("from_a_function", [True, False])
@pytest.mark.parametrize(
    ("answers", "order", "cause"),
    [
        ([0.8, -0.3], None, "from 0 to 1"),
        ([0.5, 4.5], None, "from 0 to 1"),
        ([0, 1] * 10 + [0.5], f"{E},{NOT}", "classes or probabilities"),
        ([0.9, 0.2], "contradiction,non-contradiction", "which the order lacks"),
        ([{"label": "LABEL_0", "score": p} for p in (0.9, 0.2)], CLASSES, "one output"),
        ([{"label": E, "score": p} for p in (0.9, 0.4)], None, "one output"),
        ([{"label": E, "score": 0.4}, {"label": NOT, "score": 0.9}], None, "gold label"),
        ([{"labels": ["sport", "news"], "scores": [0.6, 0.4]}], None, "zero-shot"),
        ([{"labels": [E, C], "scores": [0.1, 0.05]}], None, "multi-label"),
    ],
)
def test_ambiguous_numbers_are_refused(answers, order, cause, from_a_function):
    with pytest.raises(InputError, match=cause):
        read(answers, order, from_a_function)
