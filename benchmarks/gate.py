"""How often the gate fails a model that is as good as the old one, and the rows that a margin needs.

    python benchmarks/gate.py [DATA_FOLDER]

The two models are equally accurate, and on a tenth of the rows only one of them is right. Each is as likely
to be that one. The files are SNLI's dev split, whose labels are even, and a part of it whose labels are
skewed. The stress tests have the sizes and labels that these files give them. Their luck is drawn anew for
each test, which overstates the rows where the models differ on the same pairs in every test.
"""

import sys
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

import nlikit
from nlikit.data.corpora import Corpora

DISAGREEMENT = 0.1
TRIALS = 20_000
TOLERATED = 0.05  # the share of equal models that may fail
MARGINS = (1, 2, 5)
SIZES = [int(step * 10**power) for power in (2, 3, 4) for step in (1, 1.5, 2, 3, 4, 5, 6, 8)] + [100_000]
SKEWED = {"entailment": 0.8, "neutral": 0.1, "contradiction": 0.1}


def fails(rows: Mapping[str, int], net_gains: np.ndarray, margin: float) -> np.ndarray:
    """The gate's rule for one set, for many trials at once.

    `rows` counts each label. `net_gains` has a row a trial and a column a label: the pairs that the new model
    gained, less those that it lost. A wrong answer is taken to be wrong about entailment too.
    """
    counts, entailed = np.array(list(rows.values())), np.array([label == "entailment" for label in rows])
    changes = [net_gains.sum(1) / counts.sum(), (net_gains / counts).mean(1)]
    if entailed.any() and not entailed.all():
        halves = [net_gains[:, half].sum(1) / counts[half].sum() for half in (entailed, ~entailed)]
        changes.append(np.mean(halves, axis=0))
    return 100 * np.min(changes, axis=0) < -margin - 1e-9


def failure_rate(sets: Sequence[Mapping[str, float]], size: int, margin: float) -> float:
    """Each of `sets` gives its labels' rows, as shares of the file's `size`."""
    random, failed = np.random.default_rng(0), np.zeros(TRIALS, bool)
    for shares in sets:
        rows = {label: round(share * size) for label, share in shares.items() if round(share * size)}
        differing = random.binomial(list(rows.values()), DISAGREEMENT, (TRIALS, len(rows)))
        failed |= fails(rows, 2 * random.binomial(differing, 0.5) - differing, margin)
    return failed.mean()


def rows_needed(sets: Sequence[Mapping[str, float]], margin: float) -> int | None:
    return next((size for size in SIZES if failure_rate(sets, size, margin) <= TOLERATED), None)


def with_stress_tests(pairs: pd.DataFrame) -> list[dict[str, float]]:
    """The file's own set, and then those that derive from it."""
    sets = nlikit.stress_tests(pairs).groupby("split", sort=False)
    return [(rows.label.value_counts() / len(pairs)).to_dict() for _, rows in sets]


def main(folder: str | None = None) -> None:
    even = Corpora(folder).load("snli", "dev")[["premise", "hypothesis", "label"]]
    skewed = pd.concat(even[even.label == label].head(round(4000 * share)) for label, share in SKEWED.items())
    settings = {}
    for name, pairs in {"even labels": even, "skewed labels": skewed}.items():
        sets = with_stress_tests(pairs)
        settings |= {name: sets[:1], f"{name}, --stress": sets}
    rates = {
        name: {size: f"{failure_rate(sets, size, 2):.0%}" for size in (200, 1000, 5000)}
        for name, sets in settings.items()
    }
    print(f"Equal models that fail at a margin of 2, by rows:\n{pd.DataFrame(rates).T}\n")
    needed = {
        name: {margin: rows_needed(sets, margin) for margin in MARGINS} for name, sets in settings.items()
    }
    print(f"Rows at which at most {TOLERATED:.0%} of them fail, by margin:\n{pd.DataFrame(needed).T}")


if __name__ == "__main__":
    main(*sys.argv[1:])
