"""The checker that comes with nlikit."""

import doctest
import json
import re
from pathlib import Path

import pytest

import nlikit
from nlikit.models.checkpoint import locate

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def checker():
    return nlikit.load()


def test_it_is_a_small_adapter_on_a_pinned_base():
    folders = locate("default")
    assert sum(path.stat().st_size for path in folders.adapter.iterdir()) < 3e6
    revision = json.loads((folders.adapter / "adapter_config.json").read_bytes())["revision"]
    assert folders.model.name == revision and f"@{revision}" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize(
    ("documents", "true", "false"),
    [
        (
            "The fare covers:\n- Meals\n\nIt does not cover:\n- Drinks",
            "The fare covers meals.",
            "It covers drinks.",
        ),
        (
            [{"name": "Cafe Rio", "wifi": True, "parking": False}],
            "Cafe Rio has wifi.",
            "Cafe Rio has parking.",
        ),
        ("The port opened in 1931.", "Sure! It opened in 1931 [1].", "It opened in 1931, and has a cinema."),
        ("The train leaves at 17:45.", "The train leaves at 5:45 pm.", "The train leaves at 7:45 pm."),
        ([{"shipped": "2023-09-21"}], "It shipped on September 21, 2023.", "It shipped on August 21, 2023."),
        ([{"name": "Norvel", "staff": 1240}], "Norvel has 1,240 staff.", "Norvel has 1,420 staff."),
    ],
)
def test_it_tells_a_faithful_answer_from_a_faulty_one(checker, documents, true, false):
    assert [checker.check(documents, answer).verdict for answer in (true, false)] == [
        "supported",
        "unsupported",
    ]


def test_the_manuals_service_prints_what_the_manual_shows(checker, monkeypatch):
    monkeypatch.setattr(nlikit, "load", lambda: checker)
    (shown,) = re.findall(r"```pycon\n(.*?)```", (ROOT / "book/manual/check.md").read_text("utf-8"), re.S)
    examples = doctest.DocTestParser().get_doctest(shown, {}, "check.md", None, 0)
    assert tuple(doctest.DocTestRunner().run(examples)) == (0, 5)
