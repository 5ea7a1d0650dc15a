"""nlikit's own time and peak memory in `eval --stress --out`, with a model that takes no time.

python benchmarks/stress.py --data DIR
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import nlikit
from nlikit.data.corpora import Corpora


def by_length(pairs: list[tuple[str, str]]) -> list[dict[str, float]]:
    chances = (1 / (1 + len(hypothesis) / max(len(premise), 1)) for premise, hypothesis in pairs)
    return [{"entailment": p, "neutral": 0.7 * (1 - p), "contradiction": 0.3 * (1 - p)} for p in chances]


def measure(data: str | None, rows: int) -> tuple[int, float, float]:
    pairs = Corpora(data).load("litl_baseline", "train").head(rows)
    start = time.process_time()
    result = nlikit.evaluate(by_length, file=pairs, stress=True)
    with TemporaryDirectory() as folder:
        result.save(folder)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return len(result.predictions()), time.process_time() - start, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data")
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 10_000])
    options = parser.parse_args()
    print("| Rows | With the derived sets | CPU time | Peak memory |\n|--:|--:|--:|--:|")
    # Each size has a process of its own, so that the peak is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for rows in options.rows:
            scored, seconds, peak = pool.submit(measure, options.data, rows).result()
            print(f"| {rows:,} | {scored:,} | {seconds:.1f} s | {peak / 1e9:.2f} GB |")


if __name__ == "__main__":
    main()
