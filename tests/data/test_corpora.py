import gzip
import json
import subprocess
import sys

import pandas as pd
import pytest

from nlikit.data.corpora import Corpora
from nlikit.errors import InputError

ROW = {"premise": "A cat sat.", "hypothesis": "n/a", "label": "neutral"}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def put(root, name, *rows):
    path = root / f"{name}.jsonl.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(lines(*rows)))
    return path


def test_the_folder_comes_before_the_cache(tmp_path, cache, monkeypatch):
    put(tmp_path, "rte/dev", ROW | {"id": "folder"})
    for name in ("rte/dev", "rte/train"):
        put(cache / "data", name, ROW | {"id": "cache"})
    assert Corpora().load("rte", "dev")["id"][0] == "cache"
    monkeypatch.setenv("NLIKIT_DATA", str(tmp_path))
    assert [Corpora().load("RTE", split)["id"][0] for split in ("dev", "train")] == ["folder", "cache"]


def test_a_folder_that_is_not_there_is_refused(tmp_path):
    with pytest.raises(InputError, match="NLIKIT_DATA"):
        Corpora(tmp_path / "nowhere")


@pytest.mark.parametrize(("name", "hint"), [("mlni", "'mnli'"), ("mnli/dev_mached", "'dev_matched'")])
def test_an_unknown_name_gets_a_suggestion(name, hint):
    with pytest.raises(InputError, match=f"Did you mean {hint}"):
        Corpora().get(name)


def test_rows_with_one_id_and_odd_text_all_stay(tmp_path):
    texts = ["n/a", "None", "null", "a\u2028b\x85c", "2020-01-01"]
    put(tmp_path, "mine/test", *[ROW | {"id": 7, "hypothesis": text} for text in texts])
    rows = Corpora(tmp_path).load("mine", "test")
    assert rows["hypothesis"].to_dict() == dict(enumerate(texts))
    assert rows["id"].tolist() == ["7"] * 5


def test_labels_get_their_usual_names_and_unlabelled_rows_are_reported(tmp_path, caplog):
    put(tmp_path, "mine/test", *[ROW | {"label": label} for label in ("E", "-", "not-entailed")])
    rows = Corpora(tmp_path).load("mine", "test")
    assert rows[["id", "label"]].to_dict("list") == {
        "id": ["0", "2"],
        "label": ["entailment", "non-entailment"],
    }
    assert "no gold label: 1." in caplog.text


def test_changing_a_loaded_table_does_not_change_the_next(tmp_path):
    put(tmp_path, "rte/dev", ROW)
    corpora = Corpora(tmp_path)
    rows = corpora.load("rte", "dev")
    rows.loc[0, "label"] = "entailment"
    assert corpora.load("rte", "dev")["label"][0] == "neutral"


DAMAGED = {
    "not gzip": (lines(ROW), ""),
    "cut short": (gzip.compress(lines(*[ROW] * 50))[:-12], ""),
    "empty": (gzip.compress(b""), ""),
    "not JSON": (gzip.compress(b"premise\thypothesis\n"), "JSON parse error"),
    "not UTF-8": (gzip.compress(lines(ROW).replace(b"cat", b"caf\xe9")), "UTF8"),
    "no premise": (gzip.compress(lines(ROW, ROW | {"premise": None})), "row 2 has no premise"),
    "other names": (gzip.compress(lines({"sentence1": "a"})), "row 1 has no premise"),
    "integers": (gzip.compress(lines(ROW | {"label": 0})), "label in words"),
    "unknown label": (
        gzip.compress(lines(ROW, ROW | {"label": "maybe"})),
        "row 2 has the unknown label 'maybe'",
    ),
    "unlabelled": (gzip.compress(lines(ROW | {"label": "-"})), "no row has a gold label"),
}


@pytest.mark.parametrize(("body", "cause"), DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_file_is_refused_by_name(tmp_path, body, cause):
    put(tmp_path, "rte/dev").write_bytes(body)
    with pytest.raises(InputError, match=rf"rte.dev\.jsonl\.gz: .*{cause}"):
        Corpora(tmp_path).load("rte", "dev")


@pytest.mark.parametrize("text", ["{", "[]", '{"rte/dev": 3}', '{"rte/dev": {"rows": "many"}}'])
def test_a_damaged_manifest_is_refused_by_name(tmp_path, text):
    put(tmp_path, "rte/dev", ROW)
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(InputError, match=r"manifest\.json"):
        Corpora(tmp_path).listing()


def test_a_file_that_disagrees_with_its_manifest_draws_a_warning(tmp_path, caplog):
    put(tmp_path, "rte/dev", ROW)
    (tmp_path / "manifest.json").write_text('{"rte/dev": {"rows": 277}}')
    Corpora(tmp_path).load("rte", "dev")
    assert "1 labelled rows, but its manifest says 277" in caplog.text


def test_the_listing_says_what_is_where(tmp_path, cache):
    put(tmp_path, "rte/dev", ROW)
    (tmp_path / "manifest.json").write_text('{"rte/dev": {"rows": 1, "complete": false}}')
    put(cache / "data", "mine/test", ROW, ROW)
    listing = Corpora(tmp_path).listing()
    assert listing.columns.tolist() == ["corpus", "split", "rows", "complete", "where"]
    states = listing.set_index(["corpus", "split"])
    assert states.loc["rte", "dev"].tolist() == [1, False, "folder"]
    assert states.loc["mine", "test"].tolist() == [2, pd.NA, "cache"]
    assert states.loc["rte", "train"].tolist() == [pd.NA, pd.NA, "missing"]


def test_get_downloads_nothing_that_is_at_hand(shared):
    corpora = Corpora(shared / "data")
    got = corpora.get("mnli")
    assert got["rows"].tolist() == [76_923, 9_815, 9_832]
    assert got["complete"].tolist() == [False, True, True]
    assert corpora.complete("mnli", "train") is False
    assert not corpora.cache.exists()


def test_importing_loads_no_heavy_library():
    script = "import sys, nlikit.data.benchmark; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"torch", "datasets", "sklearn", "scipy", "requests", "huggingface_hub"} & set(modules.split())
