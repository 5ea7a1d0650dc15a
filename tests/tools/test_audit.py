import json

import pandas as pd
import pytest
import tiny

import nlikit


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
