import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from nlikit.data.pairs import fingerprint, sample, words

PAIRS = pd.DataFrame({"premise": ["ab", "c"], "hypothesis": ["x", "y"], "label": ["neutral", "entailment"]})


def test_words_split_off_clitics_and_punctuation():
    assert words("She's sure I don't (often) run.") == [
        "She",
        "'s",
        "sure",
        "I",
        "do",
        "n't",
        "(",
        "often",
        ")",
        "run",
        ".",
    ]


def test_a_fingerprint_ignores_ids_the_index_and_the_order_of_columns():
    assert fingerprint(PAIRS.assign(id="1").set_axis([5, 9]).iloc[:, ::-1]) == fingerprint(PAIRS)


def test_a_fingerprint_sees_texts_their_boundaries_labels_and_order():
    others = [
        PAIRS.assign(premise=["a", "bc"]),
        PAIRS.assign(premise=PAIRS["hypothesis"], hypothesis=PAIRS["premise"]),
        PAIRS.assign(label="neutral"),
        PAIRS[::-1],
    ]
    assert len({fingerprint(pairs) for pairs in [PAIRS, *others]}) == 5


@given(st.lists(st.sampled_from("aaabbc"), min_size=1, max_size=80), st.integers(1, 90), st.integers(0, 9))
def test_a_sample_is_ordered_stratified_and_part_of_any_larger_one(labels, size, seed):
    pairs = pd.DataFrame({"label": labels}, index=range(100, 100 + len(labels)))
    drawn = sample(pairs, size, seed=seed)
    assert len(drawn) == min(size, len(pairs))
    assert drawn.index.is_monotonic_increasing and drawn.index.is_unique
    assert drawn.index.isin(sample(pairs, size + 1, seed=seed).index).all()
    fair = pairs["label"].value_counts() * len(drawn) / len(pairs)
    assert drawn["label"].value_counts().sub(fair, fill_value=0).abs().max() < 2


def test_a_sample_depends_on_its_seed_and_keeps_rows_without_a_category():
    pairs = pd.DataFrame({"label": "neutral", "genre": ["oup", None] * 50})
    first, again, other = (sample(pairs, 10, ["label", "genre"], seed) for seed in (0, 0, 1))
    assert first.index.tolist() == again.index.tolist() != other.index.tolist()
    assert first["genre"].isna().sum() == 5
