import shutil

import pytest
import yaml

from nlikit.runs.project import own_project
from nlikit.study import Architecture, Merged, Study
from nlikit.tools import forecast


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Chapters 1 and 5, on a machine that makes a thousand million multiplications a second."""
    for name in ("params", "notebooks"):
        shutil.copytree(own_project() / name, tmp_path / name)
    files = [{"file": "notebooks/01_benchmark"}, {"file": "notebooks/05_select"}]
    (tmp_path / "_toc.yml").write_text(yaml.safe_dump({"chapters": files}))
    monkeypatch.setenv("NLIKIT_PROJECT", str(tmp_path))
    monkeypatch.setattr(forecast, "measured_rate", lambda: 1e9)


def test_the_paper_profile_is_listed_with_the_published_sizes_and_nothing_is_fetched(
    project, cache, monkeypatch, nlikit_command
):
    monkeypatch.setattr(forecast, "weights_per_token", lambda network: None if "xl" in network.model else 1e6)
    status, printed, _ = nlikit_command("book", "--profile", "paper", "--live", "--dry-run")
    # Three epochs of three passes, 12 checks and 15 test sets.
    hours = (9 * 392_702 + (12 + 15) * 10_000) * 1e6 * 40 / 1e9 / 3600
    line = next(line for line in printed.splitlines() if "bert-base-uncased" in line)
    assert status == 0
    assert line.split()[1:] == ["BERT-base", "bert-base-uncased", "0", "392,702", "no", f"{hours:.2f}"]
    assert "33 runs, of which 0 are stored" in printed and "leaves out 6 whose" in printed
    assert list(cache.iterdir()) == []


def test_a_stored_run_is_marked(project):
    study = Study("demo")
    study.result(study.baseline("DAM"))
    table = forecast.forecast("demo")
    assert table.cells.set_index("for").stored.to_dict() == {
        "InferSent": "no",
        "DAM": "yes",
        "ESIM": "no",
        "MiniLM-cold": "no",
        "origin": "no",
    }
    assert table.caption.startswith("5 runs, of which 1 are stored")


def test_sizes_and_costs_come_from_the_specifications():
    study = Study("cpu")
    mixture = Merged(tables=[study.rows("MNLI", size=100), study.rows("ANLI")])
    assert mixture.expected_rows(study) == 100 + 162_865
    network = Architecture(model="cross-encoder/ms-marco-MiniLM-L6-v2", frozen_layers=3)
    assert forecast.weights_per_token(network) == pytest.approx((2 * 12 + 2) * 384**2)
