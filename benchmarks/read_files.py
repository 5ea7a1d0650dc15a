"""CPU time and peak memory of `read_pairs` on generated pairs about as long as MNLI's.

python benchmarks/read_files.py --rows 135000 1350000 --formats tsv csv jsonl
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nlikit.data.files import read_pairs, write_table
from nlikit.data.labels import CLASSES

WORDS = ["the", "a", "woman", "reads", "quietly,", "near", "river", "while", "children", "play"] * 20
RARE_WORDS = ['"no"', "café"]


def write(path: Path, rows: int) -> float:
    random = np.random.default_rng(0)
    ids = pd.Series(range(rows)).astype("str")

    def sentences(length: int) -> pd.Series:
        stock = pd.array([" ".join(random.choice(WORDS + RARE_WORDS, length)) for _ in range(1000)], "str")
        return pd.Series(stock.take(random.integers(len(stock), size=rows))) + " " + ids

    labels = pd.array(CLASSES, "str").take(random.integers(len(CLASSES), size=rows))
    pairs = pd.DataFrame({"premise": sentences(20), "hypothesis": sentences(10), "label": labels, "id": ids})
    start = time.process_time()
    write_table(pairs, path)
    return time.process_time() - start


def read(path: Path, rows: int) -> tuple[float, float]:
    start = time.process_time()
    assert len(read_pairs(path)) == rows
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.process_time() - start, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[135_000, 1_350_000])
    parser.add_argument("--formats", nargs="+", default=["tsv", "csv", "jsonl"])
    options = parser.parse_args()
    print("| Format | Rows | File | Writing | Reading | Peak memory, reading |\n|---|--:|--:|--:|--:|--:|")
    # Each step has a process of its own, so that the peak is that of reading alone.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for suffix in options.formats:
            for rows in options.rows:
                with TemporaryDirectory() as folder:
                    path = Path(folder) / f"pairs.{suffix}"
                    writing = pool.submit(write, path, rows).result()
                    reading, peak = pool.submit(read, path, rows).result()
                    print(
                        f"| {suffix} | {rows:,} | {path.stat().st_size / 1e6:.0f} MB | {writing:.1f} s "
                        f"| {reading:.1f} s | {peak / 1e9:.2f} GB |"
                    )


if __name__ == "__main__":
    main()
