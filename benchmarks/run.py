"""nlikit beside the tools that its users would run instead: `make bench ARGS="--data DIR"`."""

from pathlib import Path
from typing import Annotated

import inference
import scoring
import timing
import training
import typer

from nlikit.data.corpora import Corpora
from nlikit.data.pairs import sample
from nlikit.runs.provenance import hardware


def main(
    data: Annotated[Path | None, typer.Option(help="A folder of corpora.")] = None,
    only: Annotated[
        str, typer.Option(help="Any of inference, training and scoring.")
    ] = "inference,training,scoring",
    rounds: int = 2,
    test_rows: int = 640,
    train_rows: int = 384,
) -> None:
    corpora = Corpora(data)
    peak = timing.isolated(timing.matmul_peak)
    print(f"{hardware()}. Matrix products peak at {peak / 1e9:.0f} GFLOP/s.\n")
    if "inference" in only:
        inference.compare(sample(corpora.load("mnli", "dev_mismatched"), test_rows), rounds, peak)
    if "training" in only:
        training.compare(sample(corpora.load("mnli", "train"), train_rows), rounds, peak)
    if "scoring" in only:
        scoring.measure(corpora, rounds)


if __name__ == "__main__":
    typer.run(main)
