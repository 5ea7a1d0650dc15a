import json
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
import tiny

import nlikit
from nlikit.data.corpora import Corpora
from nlikit.data.faults import faults
from nlikit.data.files import read_table, write_table
from nlikit.data.likeness import _Trigrams


def test_a_planted_cue_is_found_and_the_rows_that_break_it_are_hard(tmp_path, nlikit_command):
    pairs = tiny.cued_pairs(600)
    pairs.loc[:29, "label"] = pairs.label[1:31].to_numpy()
    pairs.to_csv(tmp_path / "mine.csv", index=False)
    status, out, _ = nlikit_command("audit", tmp_path / "mine.csv", "--out", tmp_path / "out", "--json")
    found = json.loads(out)
    assert status == 0
    assert found["shortcuts"]["hypothesis"]["score"] == pytest.approx(95)
    assert [name for name, result in found["shortcuts"].items() if result["beats_majority"]] == ["hypothesis"]
    assert found["give_away_words"]["contradiction"][0]["word"] == "never"
    assert (
        pd.read_json(tmp_path / "out/hard.jsonl", lines=True).hypothesis.tolist()
        == pairs.hypothesis[:30].tolist()
    )


def test_random_labels_have_no_shortcut():
    pairs = tiny.cued_pairs(600)
    result = nlikit.audit(pairs.assign(label=pairs.label.sample(frac=1, random_state=0).to_numpy()))
    assert not any(found["beats_majority"] for found in result.findings["shortcuts"].values())
    assert len(result.hard) == 600
    assert not any(result.findings["give_away_words"].values())
    assert "hypothesis alone" in repr(result)


def test_repeats_conflicts_and_overlap_with_a_test_file():
    pairs = tiny.cued_pairs(30)
    again = pairs.head(3).assign(
        premise=pairs.premise.str.upper(), label=["entailment", "non-entailment", "neutral"]
    )
    result = nlikit.audit(pd.concat([pairs, again]), test=pd.concat([pairs.tail(4), tiny.PAIRS]))
    assert (result.findings["duplicates"], result.findings["conflicts"]) == (3, 1)
    assert result.findings["test_overlap"] == {"n": 10, "shared": 4}
    assert result.repeated.conflicting.tolist() == [False, False, True] * 2


@pytest.fixture
def planted(shared):
    """1,500 SNLI pairs and the planted rows, whose `fault` is the reason that the audit should give."""
    rows = Corpora(shared / "data").load("snli", "dev")[["premise", "hypothesis", "label"]]
    clean, test = rows.head(1500), rows.tail(3000).drop_duplicates("premise").head(300)
    typed = clean.hypothesis.str.replace("e", "ee", n=1).where(
        clean.index % 2 == 0, "Clearly, " + clean.hypothesis
    )
    faults = [
        ("test premise", test[:17].assign(hypothesis="Somebody is outside.")),
        ("test premise", test[17:34].assign(premise=test.hypothesis, hypothesis=test.premise)),
        (
            "nearly a test premise",
            test[34:50].assign(premise="Indeed, " + test.premise, hypothesis="It is day."),
        ),
        ("test pair", test[50:70]),
        ("near duplicate", clean.assign(hypothesis=typed)[typed != clean.hypothesis][::70][:20]),
        ("junk", clean[:15:3].assign(hypothesis=["n/a", ".", "N/A", "-", "none"])),
        ("equal texts", clean[30:45:3].assign(hypothesis=clean.premise, label="contradiction")),
    ]
    table = pd.concat([clean.assign(fault=""), *(part.assign(fault=name) for name, part in faults)])
    return table.reset_index(drop=True), test


def test_planted_faults_are_flagged_and_left_out_of_the_users_own_file(planted, tmp_path, nlikit_command):
    table, test = planted
    table.rename(columns={"premise": "Sentence1"}).to_csv(file := tmp_path / "mine.csv", index=False)
    test.to_csv(tmp_path / "test.csv", index=False)
    before = file.read_bytes()
    assert nlikit_command("audit", file, "--test", tmp_path / "test.csv", "--out", tmp_path / "out")[0] == 0
    flagged = read_table(tmp_path / "out/flagged.jsonl").set_index("position")
    said = flagged.reasons.reindex(table.index).fillna("")
    found = pd.Series([fault in reason for fault, reason in zip(table.fault, said, strict=True)])
    shares = found.groupby(table.fault).mean()
    assert shares[["test pair", "junk", "equal texts"]].eq(1).all() and shares.min() >= 0.9, shares
    assert said[table.fault == ""].ne("").mean() < 0.01 and (flagged.line == flagged.index + 2).all()
    assert not flagged.dropped[flagged.reasons.isin(["near duplicate", "nearly a test premise"])].any()
    clean = read_table(tmp_path / "out/clean.csv")
    assert clean.equals(read_table(file).drop(flagged.index[flagged.dropped]).reset_index(drop=True))
    assert file.read_bytes() == before


def test_wrong_labels_are_ranked_as_suspects_and_stay(planted):
    pairs = planted[0].head(150).drop(columns="fault")
    wrong = pairs.index[pairs.label == "entailment"][:10]
    pairs.loc[wrong, "label"] = "contradiction"
    result = nlikit.audit(pairs, model="cross-encoder/nli-MiniLM2-L6-H768")
    suspects = result.flagged[result.flagged.reasons == "suspect label"]
    assert suspects.position.isin(wrong).sum() >= 8 and suspects.p_label.is_monotonic_increasing
    assert suspects.prediction[suspects.position.isin(wrong)].eq("entailment").sum() >= 8
    assert not suspects.dropped.any() and len(result.clean) == 150 - result.flagged.dropped.sum()


def test_the_annotator_behind_a_cue_is_named():
    pairs = tiny.cued_pairs(600).assign(annotator=list("abcd") * 150)
    cued = pairs.annotator.eq("c") & pairs.label.eq("neutral")
    result = nlikit.audit(
        pairs.assign(hypothesis=pairs.hypothesis.mask(cued, pairs.hypothesis + " probably"))
    )
    sources = {word["word"]: word.get("from") for word in result.findings["give_away_words"]["neutral"]}
    assert sources == {"maybe": None, "probably": {"column": "annotator", "value": "c", "share": 100}}
    assert "100% of those have annotator = c" in repr(result)


def audit_of(*rows):
    own = pd.DataFrame(rows, columns=["premise", "hypothesis", "label"])
    result = nlikit.audit(pd.concat([own, tiny.cued_pairs(12)]))
    return result, result.flagged[result.flagged.position < len(rows)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Her age is > 65.", "Her age is < 65."),
        ("The dog chased the cat", "The cat chased the dog"),
        ("There is a man on the stage.", "There is no man on the stage."),
        ("The man is happy.", "The man is unhappy."),
        ("A man is playing a guitar.", "A man is playing a guitarr."),
        ("They eat, grandma.", "They eat grandma."),
        ("He is here.", "He is here?"),
        ("It is now here.", "It is nowhere."),
        ("They were there.", "They we're there."),
    ],
)
def test_minimal_pairs_stay(first, second):
    premise = "Something happens in a large hall."
    result, _ = audit_of(
        (premise, first, "neutral"),
        (premise, second, "neutral"),
        (first, second, "neutral"),
        (second, first, "neutral"),
    )
    assert result.findings["dropped"] == 0 and len(result.clean) == 16


def test_a_repeat_goes_and_a_near_duplicate_or_another_label_is_listed_with_its_earlier_row():
    premise = "A man sits on a stage, in a large hall."
    result, flagged = audit_of(
        (premise, "He isn't playing a guitar.", "neutral"),
        (premise.upper(), "He is n’t playing a  guitar", "neutral"),
        (premise, "He isn't playing a guitarr.", "neutral"),
        (premise, "He sits.", "entailment"),
        (premise, "He sits.", "contradiction"),
    )
    assert flagged[["row", "like_row", "reasons", "dropped"]].fillna(0).to_numpy().tolist() == [
        [2, 1, "repeat", True],
        [3, 1, "near duplicate", False],
        [4, 0, "conflicting labels", False],
        [5, 0, "conflicting labels", False],
    ]
    assert "Read them in flagged.jsonl" in repr(result)


def test_only_exact_repeats_leave_the_diagnostic_set(shared):
    pairs = Corpora(shared / "data").load("diagnostic", "test")[["premise", "hypothesis", "label"]]
    assert nlikit.audit(pairs).clean.equals(pairs.drop_duplicates().reset_index(drop=True))


def test_templated_rows_are_not_compared_each_with_each(monkeypatch):
    compared, likeness = [], _Trigrams.likeness

    def counting(self, rows, other_rows):
        compared.append(len(rows))
        return likeness(self, rows, other_rows)

    monkeypatch.setattr(_Trigrams, "likeness", counting)
    names = ["".join(letters) for letters in product("abcdefghijklm", repeat=3)]
    premises = [f"The customer ordered the item {name}." for name in names]
    flags, _ = faults(pd.DataFrame({"premise": premises, "hypothesis": "It is sold.", "label": "neutral"}))
    assert sum(compared) < 40 * len(names) and flags["near duplicate"].mean() > 0.95


def test_an_audit_without_a_flag_says_so_and_names_the_next_step():
    printed = repr(nlikit.audit(tiny.cued_pairs(12)))
    assert "No row was flagged" in printed and "add --model" in printed and "add --test" in printed


@pytest.mark.parametrize(
    "inputs", [["a/clean.jsonl"], ["a/hard.jsonl"], ["link.jsonl"], ["mine.jsonl", "--test", "a/clean.jsonl"]]
)
def test_an_audit_never_replaces_its_input(tmp_path, monkeypatch, nlikit_command, inputs):
    monkeypatch.chdir(tmp_path)
    write_table(tiny.cued_pairs(12), "mine.jsonl")
    nlikit.audit("mine.jsonl").save("a")
    Path("link.jsonl").symlink_to("a/clean.jsonl")
    status, printed, messages = nlikit_command("audit", *inputs, "--out", "a", "--overwrite")
    assert (status, printed) == (2, "") and "is an input, which is never replaced" in messages
    with pytest.raises(nlikit.InputError, match="is an input"):
        nlikit.audit("a/clean.jsonl").save("a", overwrite=True)
