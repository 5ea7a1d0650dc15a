import json

import pandas as pd
import pytest

import nlikit
from nlikit.data import rebuild
from nlikit.data.benchmark import Benchmark, sets_in
from nlikit.data.corpora import Corpora, read_manifest
from nlikit.data.evalset import ADVERSARIAL, parse_set_names
from nlikit.data.pairs import TEXT, fingerprint
from nlikit.errors import InputError

E, N, C = "entailment", "neutral", "contradiction"


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def pairs(*hypotheses, label=E, **columns):
    return pd.DataFrame({"premise": "A cat sat.", "hypothesis": hypotheses, "label": label, **columns})


def put(root, name, rows):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    rows.to_json(root / f"{name}.jsonl.gz", orient="records", lines=True)
    entries = read_manifest(root) | {name: {"complete": True}}
    (root / "manifest.json").write_text(json.dumps(entries))


@pytest.fixture
def folder(tmp_path):
    put(tmp_path, "mnli/dev_mismatched", pairs("It sat.", "It ran.", label=[E, C], genre=["oup", None]))
    put(
        tmp_path,
        "hans/test",
        pairs("A cat.", "It sat.", id=["ex0", "ex1"], subcase=["a", "b"], heuristic="h"),
    )
    put(tmp_path, "dnc/test", pairs("From DNC."))
    return tmp_path


@pytest.fixture
def merged(cache):
    hypotheses = ["It sat and false is not true .", "It sat .", "A cat .", "It sat and true is true ."]
    put(cache / "data", "robust_nli/test", pairs(*hypotheses, split=["ST_NE", "IS_SD", "IS_SD", "ST_WO"]))


class Generated:
    synthetic = True

    def load(self, corpus, split):
        return pairs(f"{corpus}/{split}")


def test_a_rebuilt_set_says_so_and_names_its_source_rows(folder):
    negation = Benchmark(Corpora(folder)).load("st-ne")
    assert (negation.name, negation.origin, negation.total, negation.categories) == (
        "ST-NE",
        "rebuilt",
        2,
        ("genre",),
    )
    assert negation.rows[["hypothesis", "source", "source_row", "genre"]].to_numpy().tolist() == [
        ["It sat and false is not true.", "mnli/dev_mismatched", 0, "oup"],
        ["It ran and false is not true.", "mnli/dev_mismatched", 1, ""],
    ]


@pytest.mark.usefixtures("merged")
@pytest.mark.parametrize(("official", "origin"), [(None, "official"), (True, "official"), (False, "rebuilt")])
def test_the_merged_file_is_preferred_unless_it_is_ruled_out(folder, official, origin):
    negation = Benchmark(Corpora(folder), official).load("ST-NE")
    assert (negation.origin, negation.total) == (origin, 1 if origin == "official" else 2)


@pytest.mark.usefixtures("merged")
def test_merged_rows_from_one_pair_share_a_source(folder):
    benchmark = Benchmark(Corpora(folder))
    first, second = (benchmark.load(name).rows.iloc[0] for name in ("ST-NE", "ST-WO"))
    assert (first["source"], first["source_row"]) == (second["source"], second["source_row"])
    assert (first["file_row"], second["file_row"]) == (0, 3)


@pytest.mark.usefixtures("merged")
def test_merged_hans_rows_get_their_categories_only_if_the_pairs_match(folder):
    rows = Benchmark(Corpora(folder)).load("IS-SD").rows
    assert rows[["hypothesis", "id", "subcase"]].to_numpy().tolist() == [
        ["It sat .", "ex1", "b"],
        ["A cat .", "ex0", "a"],
    ]
    put(folder, "hans/test", pairs("A dog.", "It sat.", subcase=["a", "b"]))
    assert Benchmark(Corpora(folder)).load("IS-SD").categories == ()


@pytest.mark.parametrize("columns", [{"split": "IS_SD"}, {}])
def test_a_merged_file_without_the_set_is_refused(folder, columns):
    put(folder, "robust_nli/test", pairs("h", **columns))
    with pytest.raises(InputError, match="No row of robust_nli/test has LI-TS"):
        Benchmark(Corpora(folder)).load("LI-TS")


def test_a_folder_with_the_parts_is_used_without_a_download_and_with_one_notice(folder, caplog):
    benchmark = Benchmark(Corpora(folder))
    assert [benchmark.load(name).origin for name in ("LI-TS", "ST-WO", "IS-SD")] == [
        "rebuilt",
        "rebuilt",
        "official",
    ]
    [notice] = caplog.messages
    assert "nlikit data get robust_nli" in notice and "could not be downloaded" not in notice


def test_without_a_folder_the_merged_file_is_tried_first(cache, caplog):
    put(cache / "data", "mnli/dev_mismatched", pairs("h"))
    assert Benchmark(Corpora()).load("ST-LM").origin == "rebuilt"
    assert "could not be downloaded" in caplog.text


@pytest.mark.parametrize(("name", "part"), [("ST-NE", "robust_nli/test"), ("DNLI", "dnli/test")])
def test_official_sets_can_be_insisted_on(folder, name, part):
    with pytest.raises(InputError, match=f"Cannot get {part}"):
        Benchmark(Corpora(folder), official=True).load(name)


def test_dnc_stands_in_for_dnli_and_is_marked(folder):
    def load(official):
        dnli = Benchmark(Corpora(folder), official).load("DNLI")
        return dnli.rows["hypothesis"][0], dnli.origin

    assert load(None) == ("From DNC.", "rebuilt")
    put(folder, "dnli/test", pairs("From White."))
    assert load(None) == ("From White.", "official")
    assert load(False) == ("From DNC.", "rebuilt")


def test_a_set_that_no_row_qualifies_for_is_refused(folder):
    put(folder, "mnli/train", pairs("It sat."))
    with pytest.raises(InputError, match="qualifies for PI-SP"):
        Benchmark(Corpora(folder)).load("PI-SP")


def test_a_dev_set_leaves_out_the_tested_pairs(folder):
    put(folder, "mnli/dev_matched", pairs("It ran.", "It hid."))
    dev = Benchmark(Corpora(folder)).dev("MNLI")
    assert dev.rows[["hypothesis", "source_row"]].to_numpy().tolist() == [["It hid.", 1]]
    with pytest.raises(InputError, match="Unknown set with a dev split 'DIAG'"):
        Benchmark(Corpora(folder)).dev("DIAG")


def test_generated_sets_are_never_official():
    assert {Benchmark(Generated()).load(name).origin for name in ("MNLI", "IS-SD", "LI-TS", "DNLI")} == {
        "synthetic"
    }
    with pytest.raises(InputError, match="no official test sets"):
        Benchmark(Generated(), official=True)


def test_a_users_table_is_one_set_with_its_own_categories():
    table = pairs(
        *"abcd",
        source=["web", "news"] * 2,
        split=["dev", "test"] * 2,
        note=list("wxyz"),
        score=[0.5, 1.5] * 2,
    )
    [mine] = sets_in(table.set_axis([9, 9, 2, 1]), "mine")
    assert (mine.name, mine.origin, mine.categories) == ("mine", "file", ("file_source", "split"))
    assert mine.rows["source_row"].tolist() == mine.rows.index.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("dtype", ["str", object])
def test_a_table_with_the_benchmarks_split_column_is_several_sets(dtype):
    sets = sets_in(pairs(*"abcd", split=["ST_NE", "is-sd", "ST_NE", "extra"]).astype(dtype), "mine")
    assert {part.name: part.rows["file_row"].tolist() for part in sets} == {
        "ST-NE": [0, 2],
        "IS-SD": [1],
        "extra": [3],
    }


@pytest.fixture(scope="module")
def real(shared):
    return Benchmark(Corpora(shared / "data"), official=False)


# The last value starts the fingerprint of a sample of 1,000. The recorded study was scored on those rows.
@pytest.mark.parametrize(
    ("name", "total", "origin", "recorded"),
    [
        ("PI-CD", 3_261, "official", "1bf441fb"),
        ("PI-SP", 362, "rebuilt", "f78d271d"),
        ("IS-SD", 30_000, "official", "ce20a9c7"),
        ("LI-LI", 9_927, "official", "49c9f190"),
        ("LI-TS", 9_832, "rebuilt", "2ee49288"),
        ("ST-WO", 9_832, "rebuilt", "9fb6e5d7"),
        ("ST-NE", 9_832, "rebuilt", "e1548275"),
        ("ST-LM", 9_832, "rebuilt", "984b33e4"),
        ("ST-SE", 38_700, "rebuilt", "ffd3b73c"),
        ("RTE", 277, "official", "946d919e"),
        ("DIAG", 1_104, "official", "4cc035a7"),
        ("SICK", 4_927, "official", "617cff51"),
        ("SciTail", 2_126, "official", "d70a0dfd"),
        ("DNLI", 28_159, "rebuilt", "53ae543f"),
        ("ANLI", 3_200, "official", "5eee7c4f"),
        ("SNLI", 9_824, "official", "e7469353"),
        ("MNLI", 9_832, "official", "18f4f1a1"),
    ],
)
def test_the_real_sets(real, name, total, origin, recorded):
    drawn = real.load(name).sample(1000)
    assert (drawn.total, drawn.origin, drawn.sampled) == (total, origin, total > 1000)
    assert fingerprint(drawn.rows).startswith(recorded)


def test_real_misleading_rows_are_unchanged_test_rows(real, tmp_path):
    """On a part of the training rows, because fitting all of them is slow."""
    train, test = (
        real.corpora.load("mnli", "train").head(4000),
        real.corpora.load("mnli", "dev_mismatched").head(2000),
    )
    put(tmp_path, "mnli/train", train)
    put(tmp_path, "mnli/dev_mismatched", test)
    misleading = Benchmark(Corpora(tmp_path), official=False).load("IS-CS")
    assert misleading.origin == "rebuilt"
    sources = test[rebuild.misleading_scores(train, test) > 0.7]
    assert misleading.rows["source_row"].tolist() == sources.index.tolist()
    assert fingerprint(misleading.rows) == fingerprint(sources)


def test_a_real_sample_of_hans_has_every_subcase_equally(real):
    assert real.load("IS-SD").sample(300).rows["subcase"].value_counts().tolist() == [10] * 30


def test_the_real_sick_dev_set_loses_the_pairs_that_it_shares_with_the_test_set(real):
    dev = real.dev("SICK")
    assert dev.total == 495
    assert dev.rows.merge(real.load("SICK").rows, on=TEXT).empty


def test_real_sets_are_told_apart_and_linked_again_in_one_table(real):
    names = [name for name in ADVERSARIAL if name[:2] in ("ST", "LI")]
    parts = [real.load(name).rows.query("source_row < 600").assign(split=name) for name in names]
    sets = sets_in(pd.concat(parts), "merged")
    assert [(part.name, part.total) for part in sets] == list(zip(names, map(len, parts), strict=True))
    rows = pd.concat(part.rows for part in sets if part.name != "LI-LI")
    assert rows.groupby("file_source_row")["source_row"].nunique().max() == 1
    assert rows["source_row"].nunique() > 590


def test_other_peoples_sets_from_two_folders(shared):
    benchmark = Benchmark(Corpora(f"{shared / 'data'},{shared / 'more-data'}"))
    sets = {name: benchmark.load(name) for name in parse_set_names("independent,documents")}
    assert {name: (len(one.rows), one.rows.label.nunique(), one.origin) for name, one in sets.items()} == {
        "MoNLI": (2678, 2, "official"),
        "NaN-NLI": (258, 3, "official"),
        "CF-SNLI": (1600, 3, "official"),
        "WANLI": (3000, 3, "partial"),
        "FEVER-Sym": (712, 2, "official"),
        "VitaminC": (3000, 3, "partial"),
        "Numerical": (3000, 3, "partial"),
        "ANLI": (3200, 3, "official"),
        "WiCE": (358, 2, "official"),
        "QAGS": (236, 2, "partial"),
        "RAGTruth-Summary": (450, 2, "partial"),
        "RAGTruth-QA": (408, 2, "partial"),
        "RAGTruth-Data2txt": (450, 2, "partial"),
        "ContractNLI": (2091, 3, "official"),
    }
    assert all("non-entailment" in set(sets[name].rows.label) for name in ("MoNLI", "FEVER-Sym"))
    assert len(benchmark.dev("RAGTruth-QA").rows) == 409
    assert benchmark.load("RAGTruth-QA").rows.question.str.len().min() > 0


def test_the_independent_average_is_the_mean_of_its_eight_sets(shared):
    data = [shared / "data", shared / "more-data"]
    found = nlikit.evaluate(
        lambda pairs: ["neutral"] * len(pairs), "independent", limit=50, data=data
    ).to_json()
    scores = [one["score"] for one in found["sets"].values()]
    assert len(scores) == 8 and found["averages"]["independent"] == pytest.approx(sum(scores) / 8)
