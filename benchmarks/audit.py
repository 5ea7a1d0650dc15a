"""CPU time and peak memory of `nlikit.audit` on templated pairs, where every row is like many others.

python benchmarks/audit.py --rows 10000 100000
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, product
from multiprocessing import get_context
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory

import pandas as pd

from nlikit.data.files import write_table
from nlikit.data.labels import CLASSES
from nlikit.tools.audit import audit


def templated(items: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "premise": [f"The customer ordered item {item}." for item in items],
            "hypothesis": [f"Item {item} was sold to a customer." for item in items],
            "label": [CLASSES[row % 3] for row in range(len(items))],
        }
    )


def item_names(kind: str, count: int) -> list[str]:
    """Rows with other numbers are never compared, so names of letters are the harder case."""
    if kind == "numbers":
        return list(map(str, range(count)))
    return list(map("".join, islice(product(ascii_lowercase, repeat=5), count)))


def measure(kind: str, rows: int) -> str:
    """A row of the table: reading, auditing against a test file a tenth as large, and writing."""
    pairs = templated(item_names(kind, rows + rows // 10))
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_table(pairs[:rows], folder / "train.csv")
        write_table(pairs[rows:], folder / "test.csv")
        start = time.process_time()
        result = audit(folder / "train.csv", test=folder / "test.csv")
        result.save(folder / "audit")
        seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    counts = f"{len(result.flagged):,} | {result.findings['dropped']:,}"
    return f"| {kind} | {rows:,} | {counts} | {seconds:.0f} s | {peak / 1e9:.2f} GB |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    sizes = parser.parse_args().rows
    print("| Items | Rows | Flagged | Dropped | CPU time | Peak memory |\n|---|--:|--:|--:|--:|--:|")
    # Each size has a process of its own, so that the peak is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind, rows in product(["numbers", "letters"], sizes):
            print(pool.submit(measure, kind, rows).result(), flush=True)


if __name__ == "__main__":
    main()
