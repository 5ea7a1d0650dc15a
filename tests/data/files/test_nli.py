import datasets
import pandas as pd
import pytest

from nlikit.data.files import as_pairs, read_pairs, write_table
from nlikit.errors import InputError

CLASSES = ["entailment", "neutral", "contradiction"]


def labelled(labels, **others):
    return pd.DataFrame({"premise": "p", "hypothesis": "h", "label": labels, **others})


@pytest.mark.parametrize(
    "labels",
    [
        CLASSES,
        ["ENTAILMENT", " Neutral\xa0", "contradiction."],
        ["e", "n", "c"],
        ["entails", "neutral", "contradicts"],
        [1, 2, 0],
        [1.0, 2.0, 0.0],
        ["1", "2,0", "0.000e+00"],
        pd.Categorical(CLASSES),
    ],
)
def test_spellings_give_equal_tables(labels):
    pd.testing.assert_frame_equal(as_pairs(labelled(labels), order="c,e,n"), labelled(CLASSES))


def test_two_way_labels():
    expected = ["entailment", "non-entailment"]
    assert as_pairs(labelled(["entailed", "not-entailed"]))["label"].tolist() == expected
    assert as_pairs(labelled([True, False]), order=expected[::-1])["label"].tolist() == expected


@pytest.mark.parametrize(
    ("label", "order", "message"),
    [
        ("2", None, "line 4 has the label '2'.*--file-labels"),
        ("3", "e,n,c", "line 4 has the label '3'.*only 0, 1, 2"),
        ("0.5", "e,n,c", "line 4 has the label '0.5'"),
        ("maybe", None, "line 4 has the label 'maybe'. Use entailment"),
    ],
)
def test_a_doubtful_label_is_refused_with_its_line(saved, label, order, message):
    with pytest.raises(InputError, match=message):
        read_pairs(saved(f"premise,hypothesis,label\na,b,neutral\n\nc,d,{label}\n"), order=order)


@pytest.mark.parametrize("none", [-1, "-1", "-", "", " ", None])
def test_unlabelled_rows_are_reported_or_kept(caplog, none):
    table = labelled([0, none, 2])
    kept = as_pairs(table, order=CLASSES, labelled=False)
    assert kept["label"].isna().tolist() == [False, True, False]
    assert not caplog.messages
    assert as_pairs(table, order=CLASSES)["label"].to_dict() == {0: "entailment", 1: "contradiction"}
    assert caplog.messages == ["DataFrame: dropped 1 unlabelled row (row 2)."]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (labelled([-1, -1]), "no row has a label"),
        (labelled([0, 0]).drop(columns="label"), "no label column.*--columns label=NAME"),
    ],
)
def test_a_table_without_labels_serves_only_where_none_are_needed(table, message):
    assert as_pairs(table, labelled=False)["label"].isna().tolist() == [True, True]
    with pytest.raises(InputError, match=message):
        as_pairs(table)


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        (["Sentence 1", "SENTENCE_2", "Gold_Label"], None),
        (["context", "hypo", "labels"], None),
        (["text", "hypothesis", "label"], None),
        (["text_a", "text_b", "y"], "premise=text_a, hypothesis=Text_B,label=y"),
        (["a, b", "hypothesis", "c"], "premise=a, b,label=c"),
        ([0, 1, 2], {"premise": 0, "hypothesis": 1, "label": 2}),
        (["hypothesis", "premise", "label"], "premise=hypothesis,hypothesis=premise"),
    ],
)
def test_columns_are_recognised_or_named(names, columns):
    pairs = as_pairs(labelled(CLASSES).set_axis(names, axis="columns"), columns=columns)
    pd.testing.assert_frame_equal(pairs, labelled(CLASSES))


def test_rival_columns_need_a_choice_unless_they_agree(saved):
    table = labelled(CLASSES, gold_label="neutral")
    with pytest.raises(InputError, match=r"'label' and 'gold_label' could each be the label.*--columns"):
        as_pairs(table)
    pairs = as_pairs(table, columns="label=gold_label")
    assert (pairs["label"].tolist(), pairs["file_label"].tolist()) == (["neutral"] * 3, CLASSES)
    assert as_pairs(labelled(CLASSES, gold_label=CLASSES))["label"].tolist() == CLASSES
    with pytest.raises(InputError, match=r"'label' and 'label \(2\)' could each be"):
        read_pairs(saved("premise,hypothesis,label,label\na,b,e,c\n"))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("premis=a", "Did you mean 'premise'"),
        ("a,b", "Write it like --columns"),
        ("premise=label,label=label", "repeats a role or a column"),
        ("label=y", "--columns names 'y', but the columns are 'premise'"),
    ],
)
def test_a_wrong_column_option_is_refused(columns, message):
    with pytest.raises(InputError, match=message):
        as_pairs(labelled(CLASSES), columns=columns)


def test_a_file_without_a_header_is_refused(saved):
    with pytest.raises(InputError, match="add a header"):
        read_pairs(saved("a\tb\tentails\nc\td\tneutral\n", "a.tsv"))


def test_rows_with_one_id_stay_apart_and_the_input_is_untouched():
    table = labelled(["e", "n"], index=[0, 1], pairID=[7, 7], Split="IS_SD").set_axis([3, 3])
    before = table.copy()
    pairs = as_pairs(table)
    assert pairs.columns.tolist() == ["premise", "hypothesis", "label", "index", "id", "split"]
    assert pairs["id"].to_dict() == {0: "7", 1: "7"}
    pd.testing.assert_frame_equal(table, before)


def test_rows_that_are_not_pairs_are_reported(saved, caplog):
    header = "\ufeffpremise,hypothesis,label\n"
    pairs = read_pairs(saved(f"{header}a,b,e\n{header}c,,c\n,,2\n"))
    assert pairs["premise"].tolist() == ["a", "c"]
    assert [message.split(": ")[-1] for message in caplog.messages] == [
        "skipped 1 repeated header (line 3).",
        "skipped 1 row (line 5) with neither premise nor hypothesis.",
        "the hypothesis is empty in 1 row (line 4).",
    ]


@pytest.mark.parametrize(
    ("labels", "order"),
    [
        (["Yes", "MAY BE", "no.", "?"], "yes=entailment, may_be=n,NO=contradiction,?=-"),
        ([1.0, 0.0, -1.0, None], "1=e,0=n,-1=c"),
        ([5, "neutral", False, "-"], {5: "entailment", False: "contradiction"}),
        (["c", "n", "e", "x"], {"c": "e", "e": "c", "x": None}),
    ],
)
def test_any_labels_can_be_named(labels, order):
    assert as_pairs(labelled(labels), order=order)["label"].tolist() == CLASSES


@pytest.mark.parametrize(
    ("labels", "order", "advice"),
    [
        (["entails", "N"], None, "neutral=non-entailment"),
        ([0, 1], "e,n", "0=entailment,1=non-entailment"),
        (["yes", "no"], "yes=e,no=n", "yes=entailment,no=non-entailment"),
    ],
)
def test_neutral_as_the_only_other_label_draws_advice_that_works(caplog, labels, order, advice):
    assert as_pairs(labelled(labels), order=order)["label"].tolist() == ["entailment", "neutral"]
    assert caplog.messages[0].endswith(f"two-way reading with --file-labels {advice}.")
    assert as_pairs(labelled(labels), order=advice)["label"].tolist() == ["entailment", "non-entailment"]
    as_pairs(labelled(["e", "n"]), order="neutral=neutral")
    assert len(caplog.messages) == 1


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@pytest.mark.parametrize("names", [["claim", "evidence", "label"], ["Statement", "Evidence Text", "verdict"]])
def test_a_fact_checking_file_has_its_evidence_as_the_premise(tmp_path, names, suffix):
    rows = [["a", ["One. ", "Two."], "SUPPORTS"], ["b", [], "NOT ENOUGH INFO"], ["c", ["Three."], "Refuted"]]
    write_table(pd.DataFrame(rows, columns=names), tmp_path / f"a.{suffix}")
    assert read_pairs(tmp_path / f"a.{suffix}").to_dict("list") == {
        "premise": ["One. Two.", "", "Three."],
        "hypothesis": ["a", "b", "c"],
        "label": CLASSES,
    }


def test_evidence_that_is_not_plain_text_is_pointed_out():
    claims = pd.DataFrame({"claim": ["a"], "label": "SUPPORTS"})
    with pytest.raises(InputError, match=r"row 1, column 'evidence'.*as text or as a list of texts"):
        as_pairs(claims.assign(evidence=[[[[1, 2, "A_page", 0]]]]))
    with pytest.raises(InputError, match="'evidence' and 'context' could each be the premise"):
        as_pairs(claims.assign(evidence="b", context="c"))
    for printed in ["['One.', \"It's two.\"]", "['One.'\n 'It\\'s two.']", '["One.", "It\\u0027s two."]']:
        assert as_pairs(claims.assign(evidence=printed)).premise[0] == "One. It's two."
    assert as_pairs(claims.assign(evidence="['One'] and ['two']")).premise[0] == "['One'] and ['two']"


def test_only_llm_aggrefacts_layout_needs_no_order():
    table = pd.DataFrame({"dataset": "x", "doc": "p", "claim": "h", "label": [1, 0]})
    assert as_pairs(table)["label"].tolist() == ["entailment", "non-entailment"]
    assert as_pairs(table, order="e,c")["label"].tolist() == ["contradiction", "entailment"]
    for other in table.assign(label=[1, 2]), table.rename(columns={"doc": "evidence"}):
        with pytest.raises(InputError, match=r"say what 0, 1\.\.\. stand for"):
            as_pairs(other)


def test_class_names_can_be_named_too():
    table = dataset(["true", "unknown", "false"])
    assert as_pairs(table, order="true=e,false=c")["label"].tolist() == ["entailment", "contradiction"]


def dataset(names):
    return datasets.Dataset.from_pandas(labelled([0, -1, 2])).cast_column(
        "label", datasets.ClassLabel(names=names)
    )


def test_a_dataset_and_its_parquet_file_state_their_own_order(tmp_path, caplog):
    stated = dataset(CLASSES[::-1])
    stated.to_parquet(tmp_path / "a.parquet")
    assert read_pairs(tmp_path / "a.parquet")["label"].tolist() == ["contradiction", "entailment"]
    assert as_pairs(stated.select([2, 0]))["label"].tolist() == ["entailment", "contradiction"]
    assert as_pairs(stated, order=CLASSES)["label"].tolist() == ["entailment", "contradiction"]
    assert "its own label order is contradiction,neutral,entailment" in caplog.text


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: dataset(["LABEL_0", "LABEL_1", "LABEL_2"]), "--file-labels"),
        (lambda: datasets.DatasetDict(test=dataset(CLASSES)), "choose one of the splits test"),
        (lambda: "pairs.csv", "not a table"),
        (lambda: labelled(CLASSES).head(0), "no pairs"),
        (lambda: labelled(["e"], hypothesis=[["a", "dog"]]), "list of several texts"),
    ],
)
def test_unusable_tables_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        as_pairs(make())
