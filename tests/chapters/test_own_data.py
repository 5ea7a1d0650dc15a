"""Chapter 9, on a reader's own file."""

import pytest
import tiny
import yaml

from nlikit.chapters import own_data
from nlikit.data.demo import DemoCorpora
from nlikit.runs.profile import bundled_project

ROOT = bundled_project()


def test_a_file_gets_the_scores_that_the_stand_in_corpus_gets_for_the_same_pairs(tmp_path):
    profile = yaml.safe_load((ROOT / "params/demo.yaml").read_text())["profile"]
    profile["learners"]["DAM"]["rows"] = 300
    checkpoint = tiny.save(tiny.classifier(), tmp_path / "model")
    profile["own_data"] |= {
        "candidate": checkpoint,
        "long_model": checkpoint,
        "long_rows": 2,
        "long_words": 60,
    }
    DemoCorpora().load("litl_baseline", "dev").to_csv(file := tmp_path / "mine.csv", index=False)

    page = tiny.run_cells(ROOT / "notebooks/09_own_data.ipynb", profile=profile, file=str(file))
    stand_in = own_data.stand_in_scores(page["study"], "DAM")
    assert len(page["result"].card.sets) == len(stand_in.sets) == 12
    assert page["result"]["mine:negation"].score == pytest.approx(stand_in["pairs:negation"].score, abs=0.5)
    assert len(page["gate"].second.sets) == 12
