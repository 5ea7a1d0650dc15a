import json

import pandas as pd
import pytest

from nlikit.data.files import read_pairs, read_table, records
from nlikit.errors import InputError

RECORDS = [
    {"premise": "A café.", "hypothesis": "A [place], {x}.", "label": "entailment"},
    {"premise": "Dogs run.", "hypothesis": "None", "label": "neutral"},
]
LINES = [json.dumps(record) for record in RECORDS]
LAYOUTS = {
    "lines": "\n".join(LINES),
    "untidy lines": f"\ufeff{LINES[0]}\r\n\r\n\ufeff{LINES[1]}\r\n\r\n",
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "indented array": json.dumps(RECORDS, indent=2),
    "wrapped": json.dumps({"version": "1.0", "data": RECORDS}),
    "wrapped twice": json.dumps({"about": {"a": [1], "b": [1, 2]}, "data": {"examples": RECORDS}}),
    "wrapped lists": json.dumps({"data": pd.DataFrame(RECORDS).to_dict("list")}),
    "wrapped by id": json.dumps({"name": "mine", "data": dict(zip("ab", RECORDS, strict=True))}),
    "table": pd.DataFrame(RECORDS).to_json(orient="table", index=False),
    "lists": json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
    **{
        orient: pd.DataFrame(RECORDS).to_json(orient=orient)
        for orient in ("records", "columns", "index", "split")
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_one_table(saved, layout):
    path = saved(LAYOUTS[layout], "pairs.json")
    assert read_table(path).to_dict("records") == RECORDS
    assert read_pairs(path).to_dict("records") == RECORDS


def nested(record):
    return {"label": record["label"], "example": {key: record[key] for key in ("premise", "hypothesis")}}


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize(
    "layout",
    [
        lambda rows: "\n".join(json.dumps(nested(row) | {"votes": [{"by": "a"}]}) for row in rows),
        lambda rows: "\n".join(json.dumps({"a": {"b": row}, "text": "notes"}) for row in rows),
        lambda rows: json.dumps({"features": [{"name": "premise"}], "rows": [{"row": row} for row in rows]}),
        lambda rows: json.dumps({"data": {"dev": list(map(nested, rows))}}),
    ],
)
def test_pairs_nested_in_their_rows_are_found(saved, layout, count):
    pairs = read_pairs(saved(layout(RECORDS[:count]), "pairs.json"))
    assert pairs[list(RECORDS[0])].to_dict("records") == RECORDS[:count]


def test_a_nested_label_beside_plain_texts_must_be_named(saved):
    path = saved(json.dumps([{"premise": "a", "hypothesis": "b", "guess": {"label": "n"}}]), "pairs.json")
    with pytest.raises(InputError, match="no label column"):
        read_pairs(path)
    assert read_pairs(path, columns="label=guess.label")["label"].tolist() == ["neutral"]


def test_rival_nested_pairs_need_a_choice(saved):
    path = saved(json.dumps([{"old": RECORDS[0], "new": RECORDS[1]}]), "pairs.json")
    with pytest.raises(InputError, match=r"'old.hypothesis' and 'new.hypothesis' could each be"):
        read_pairs(path)
    columns = {role: f"new.{role}" for role in RECORDS[1]}
    assert read_pairs(path, columns=columns)[list(columns)].to_dict("records") == RECORDS[1:]


def test_the_benchmark_file_is_json_lines_under_a_txt_name(saved):
    row = {
        "idx": 7,
        "split": "LI_TS",
        "prem": "It was n't . ",
        "hypo": "It is .",
        "label": "non-contradiction",
    }
    assert read_pairs(saved(json.dumps(row), "robust_nli.txt")).to_dict("records") == [
        {
            "premise": row["prem"],
            "hypothesis": row["hypo"],
            "label": row["label"],
            "id": "7",
            "split": "LI_TS",
        }
    ]


def test_a_lone_record_may_hold_records(saved):
    path = saved(json.dumps(RECORDS[0] | {"votes": [{"by": "a"}]}), "one.jsonl")
    assert read_pairs(path).to_dict("records") == [RECORDS[0] | {"votes": [{"by": "a"}]}]


@pytest.mark.parametrize("batch", [1, 2, 100])
def test_values_keep_their_types_across_batches(saved, monkeypatch, batch):
    monkeypatch.setattr(records, "BATCH_ROWS", batch)
    rows = [{"n": 2**60 + 1, "x": 1, "s": None}, {"x": "1", "big": 10**30}, {"n": 3, "x": [1], "s": "a"}]
    table = read_table(saved(json.dumps(rows), "a.json"))
    assert table["n"].dropna().tolist() == [2**60 + 1, 3]
    assert table["x"].tolist() == [1, "1", [1]]
    assert table["big"].dropna().tolist() == [10**30]
    assert table["s"].dtype == "str"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{LINES[0]}\n\n{{'premise': 1}}\n", "line 3 is not valid JSON"),
        (f"{LINES[0]}\n{LINES[1][:20]}", "line 2 is not valid JSON"),
        (f"[{LINES[0]},\n{LINES[1]}", "ends too soon"),
        (f'{LINES[0]}\n"neutral"\n', "line 2 holds 'neutral' in place of an object"),
        ('{"label": "e", "label": "c"}', "'label' stands twice"),
        ('{"a": "x"}\n{"a": "\\ud83d"}', "line 2 has half of a surrogate pair"),
        (json.dumps({"train": RECORDS, "test": RECORDS}), r"several lists of records \('train', 'test'\)"),
        (json.dumps({"data": {"dev": RECORDS, "test": RECORDS}}), "'data.dev', 'data.test'"),
        (f"// mine\n{LINES[0]}", "line 1 is not valid JSON.* at '// mine'"),
        ('{"premise": ["a"], "hypothesis": ["b", "c"], "label": ["e"]}', "list of several texts"),
        ("[]", "empty"),
    ],
)
def test_faults_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_pairs(saved(content, "pairs.jsonl"))
