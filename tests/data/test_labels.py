import pandas as pd
import pytest

from nlikit.data.labels import LABELS, covered, label_codes, label_name, parse_meanings, parse_order
from nlikit.errors import InputError


@pytest.mark.parametrize(
    ("label", "spellings"),
    [
        ("entailment", ["ENTAILMENT", "e", "entails", "entailed", " Entailment\r", "SUPPORTS", "Supported"]),
        ("neutral", ["NEUTRAL", "n", "NOT ENOUGH INFO", "not_enough_info", "NEI", "NOINFO"]),
        ("contradiction", ["Contradiction", "c", "contradictory", "REFUTES", "refuted"]),
        (
            "non-entailment",
            ["not_entailment", "not-entailed", "non entailment", "NOT_SUPPORTED", "unsupported"],
        ),
        ("non-contradiction", ["non-contradicted", "NOT_CONTRADICTION"]),
        (None, ["-", "", -1, 0, "1", "LABEL_0", None, "entailmint"]),
    ],
)
def test_spellings(label, spellings):
    assert {label_name(spelling) for spelling in spellings} == {label}


def test_an_order_is_text_or_a_sequence():
    assert parse_order("C, e,neutral") == ("contradiction", "entailment", "neutral")
    assert parse_order(["not_entailment", "entailment"]) == ("non-entailment", "entailment")


@pytest.mark.parametrize("order", ["", "e", "e,e,c", "e,n,maybe", "e,n,non-entailment", "0,1,2"])
def test_an_order_must_name_each_class_at_most_once(order):
    with pytest.raises(InputError, match="not a label order"):
        parse_order(order)


@pytest.mark.parametrize("given", ["yes=maybe", "yes=e,no", "yes=e,YES=c", "=e", "yes=", {"yes": 1}])
def test_a_mapping_must_give_each_spelling_one_label(given):
    with pytest.raises(InputError, match="does not name labels"):
        parse_meanings(given)


def test_each_label_covers_its_classes():
    assert covered(iter(LABELS)).astype(int).tolist() == [
        [1, 0, 0],
        [0, 1, 0],
        [0, 0, 1],
        [0, 1, 1],
        [1, 1, 0],
    ]


def test_an_unknown_label_is_refused_by_position():
    with pytest.raises(InputError, match="Row 2 has the label 'maybe'"):
        label_codes(pd.Series(["neutral", "maybe"], index=[7, 3]))
