"""The examples of the manual's page on extending, run as they are printed."""

import re
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from nlikit.data.download.registry import CORPORA
from nlikit.data.pairs import COLUMNS
from nlikit.models.classic import CLASSIC
from nlikit.study import Study

PAGE = Path(__file__).parents[2] / "book" / "manual" / "extending.md"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """What the page's code defines. It runs once, offline, and leaves the registries as they were."""
    folder, names = tmp_path_factory.mktemp("extending"), {"__name__": "extending"}
    with pytest.MonkeyPatch.context() as outside, patch.dict(CORPORA), patch.dict(CLASSIC):
        outside.chdir(folder)
        outside.setenv("NLIKIT_CACHE", str(folder / "cache"))
        outside.setenv("HF_HUB_OFFLINE", "1")
        outside.delenv("NLIKIT_DATA", raising=False)
        for block in re.findall(r"^```python\n(.*?)^```$", PAGE.read_text("utf-8"), re.M | re.S):
            exec(block, names)
        yield SimpleNamespace(**names)


def test_a_new_corpus_is_read_by_its_route_and_a_study_can_sample_it(page):
    assert set(page.pairs) == {"id", *COLUMNS, "genre"}
    assert page.pairs.premise.tolist() == page.published.premise.tolist()
    assert page.pairs.label.tolist() == page.published.gold_label.tolist()

    real = Study("cpu", data_dir="my-data")
    assert real.rows("my_nli", size=90).load(real).label.value_counts().tolist() == [30, 30, 30]
    assert real.corpora.complete("my_nli", "train")


def test_a_new_bias_learns_the_shortcut_and_training_against_it_helps(page):
    assert page.study.score(page.bias, page.sets)["PI-CD"].score == 0
    assert page.debiased["PI-CD"].score > page.before["PI-CD"].score + 20


def test_a_new_augmenter_lengthens_each_premise_and_doubles_the_run(page):
    old, new = page.control.data.load(page.study), page.new.load(page.study)
    added = {longer.removeprefix(f"{text} ") for text, longer in zip(old.premise, new.premise, strict=True)}
    assert added == {"That is all.", "So it goes."}
    assert new[["hypothesis", "label"]].equals(old[["hypothesis", "label"]])
    assert set(new.method) == {"aside"}
    assert page.study.result(page.augmented).attrs["rows"] == 4000


def test_a_new_model_trains_and_beats_chance(page):
    network = page.bag.trained(page.study)
    assert type(network) is page.BagOfWords
    assert network(network.encode(page.pairs[:5])).pooled.shape == (5, network.width)
    assert page.study.score(page.bag, page.sets)["MNLI"].ci[0] > 100 / 3
