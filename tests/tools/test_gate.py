"""The release gate passes no model whose measured loss exceeds the margin."""

import json
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, balanced_accuracy_score

import nlikit
from nlikit.data.labels import CLASSES
from nlikit.scoring.gate import checks as gate_checks

E, N, C = CLASSES


def pairs_of(labels, premises=1000):
    rows = range(len(labels))
    texts = {
        "premise": [f"premise {row * premises // len(rows)}" for row in rows],
        "hypothesis": map(str, rows),
    }
    return pd.DataFrame({**texts, "label": labels})


def scored(pairs, wrong):
    """Wrong on the rows that `wrong` has, or on that many of the first."""
    wrong = range(wrong) if isinstance(wrong, int) else wrong
    said = [CLASSES[CLASSES.index(label) - (row in wrong)] for row, label in enumerate(pairs.label)]
    return nlikit.score(said, file=pairs)


@pytest.fixture
def gate(tmp_path, nlikit_command):
    def run(old, new, *options):
        old.save(tmp_path / "old", overwrite=True)
        new.save(tmp_path / "new", overwrite=True)
        return nlikit_command("compare", tmp_path / "old", tmp_path / "new", "--fail-below", 2, *options)

    return run


@pytest.mark.parametrize(("premises", "wrong"), [(2, 1000), (4, 1000), (10, 300)])
def test_few_premises_do_not_turn_a_loss_into_a_pass(gate, premises, wrong):
    pairs = pairs_of([E, N] * 500, premises)
    status, printed, _ = gate(scored(pairs, 100), scored(pairs, wrong))
    assert status == 1 and "could be chance: its 1,000 rows support a margin of" in printed
    assert gate(scored(pairs, 100), scored(pairs, 100))[0] == 0


def test_a_failure_that_could_be_chance_gives_the_rows_that_the_margin_needs(gate):
    pairs = pairs_of([E] * 100)
    status, printed, _ = gate(scored(pairs, 10), scored(pairs, range(3, 16)), "--json")
    (check,) = json.loads(printed)["gate"]["checks"]
    assert (status, check["difference"], check["sure"]) == (1, -3, False)
    assert check["supported_margin"] == pytest.approx(6.6, abs=0.1)
    assert check["rows_needed"] == pytest.approx(100 * (6.6 / 2) ** 2, rel=0.03)


def test_erratic_seeds_do_not_turn_a_loss_into_a_pass():
    pairs = pairs_of([E, N, C, E] * 50)
    old, new = ([scored(pairs, wrong) for wrong in side] for side in ([20] * 3, [40, 60, 134]))
    result = nlikit.compare(old, new, fail_below=2)
    assert (result.failed, result["pairs"].difference) == (["pairs"], pytest.approx(-29))
    assert result.first.seeds == 1  # Three copies of one result are no three seeds.


def test_a_set_that_the_new_side_lacks_is_refused(gate):
    def judge(pairs):
        return [CLASSES[len(hypothesis) % 3] for _, hypothesis in pairs]

    old, new = (nlikit.evaluate(judge, file=tiny.cued_pairs(60), stress=stress) for stress in (True, False))
    status, _, messages = gate(old, new)
    assert status == 2 and "the new side lacks pairs:true_clause" in messages
    assert gate(new, old)[0] == 0
    assert "pairs:negation" in nlikit.compare(old, new).to_json()["not_compared"]


def test_a_failed_download_is_refused_with_its_cause(gate, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    sides = []
    for split in ("sick/test", "rte/dev"):
        (tmp_path / split).parent.mkdir()
        tiny.PAIRS.to_json(tmp_path / f"{split}.jsonl.gz", orient="records", lines=True)
        sides.append(nlikit.evaluate(lambda pairs: [E] * len(pairs), "RTE,SICK", data=tmp_path))
    status, _, messages = gate(*sides[::-1])
    assert status == 2 and "RTE was left out: the data could not be had" in messages


def test_two_way_scores_are_never_set_against_three_way_ones(gate):
    pairs = pairs_of([E, N, C] * 10)
    old, new = (nlikit.score([E, C, N] * 10, file=pairs, two_way=two_way) for two_way in (False, True))
    status, _, messages = gate(old, new)
    assert status == 2 and "--two-way" in messages
    assert nlikit.compare(old, new)["pairs"].difference == 0
    assert [place.estimate.score for place in nlikit.rank([old, new]).places] == [100, 100]

    merged = pairs.replace({N: "non-entailment", C: "non-entailment"})
    assert (
        gate(*(nlikit.score([E, C, N] * 10, file=merged, two_way=asked) for asked in (False, True)))[0] == 0
    )


def test_a_constant_fails_the_gate_and_is_named_in_a_ranking(gate):
    pairs = pairs_of([E] * 900 + [N] * 100)
    constant = nlikit.score([E] * 1000, file=pairs)
    sound = nlikit.score([N] * 135 + [E] * 780 + [N] * 85, file=pairs)
    status, printed, _ = gate(sound, constant)
    assert status == 1 and "pairs (−35.0 [" in printed and "in balanced accuracy" in printed

    ranking = nlikit.rank([constant, sound])
    first = ranking.to_json()["ranking"][0]
    assert (first["score"], first["balanced_accuracy"], first["constant_on"]) == (90, 50, ["pairs"])
    assert "is a constant on pairs" in repr(ranking)


def test_a_lost_label_fails_though_the_score_stays():
    pairs = pairs_of([E] * 40 + [N] * 50 + [C] * 10)
    old, new = (nlikit.score([E] * 40 + rest, file=pairs) for rest in ([N] * 40 + [C] * 20, [N] * 60))
    result = nlikit.compare(old, new, fail_below=2)
    assert (result["pairs"].difference, result.failed) == (0, ["pairs"])


@pytest.mark.filterwarnings("ignore:y_pred contains classes", "ignore:A single label")
@given(st.integers(0, 2**31), st.integers(3, 90), st.integers(1, 90), st.sampled_from([0, 1, 2, 5, 20]))
def test_it_passes_exactly_if_no_measured_loss_exceeds_the_margin(seed, rows, premises, margin):
    random = np.random.RandomState(seed)
    gold = random.choice(CLASSES, rows, p=random.dirichlet([1, 1, 1]))
    old = np.where(random.rand(rows) < 0.8, gold, random.choice(CLASSES, rows))
    new = np.where(random.rand(rows) < 0.9, old, random.choice(CLASSES, rows))

    def figures(said):
        entailed = balanced_accuracy_score(gold == E, said == E) if 0 < (gold == E).mean() < 1 else 0
        by_label = balanced_accuracy_score(gold, said) if len(set(gold) - {E}) > 1 else 0
        return 100 * np.array([accuracy_score(gold, said), entailed, by_label])

    sides = (nlikit.score(said.tolist(), file=pairs_of(gold, premises)) for said in (old, new))
    passed = not nlikit.compare(*sides, fail_below=margin).failed
    assert passed == ((figures(old) - figures(new)).round(8) <= margin).all()


def test_the_simulation_behind_the_manuals_rows_follows_the_gate():
    simulation = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/gate.py"))
    rows, random = {E: 120, N: 20, C: 40}, np.random.default_rng(0)
    pairs = pairs_of([label for label, count in rows.items() for _ in range(count)])

    def wrong_on(mistakes):
        said = pairs.label.mask(mistakes, pairs.label.map({E: N, N: E, C: E}))
        return nlikit.score(said.tolist(), file=pairs).card

    verdicts = []
    for old, new in random.random((12, 2, len(pairs))) < 0.1:
        net_gains = pd.Series(old * 1 - new * 1).groupby(pairs.label, sort=False).sum().to_numpy()
        failed = any(check.failed for check in gate_checks(wrong_on(old), wrong_on(new), 2))
        assert simulation["fails"](rows, net_gains[None], 2)[0] == failed
        verdicts.append(failed)
    assert set(verdicts) == {True, False}
    # With one label, a loss of over 2% is 1.645 standard errors on about 680 rows.
    assert simulation["rows_needed"]([{E: 1}], 2) == 800
