"""The time to check RAGTruth's answers: `python benchmarks/answers.py [MODEL...] --answers 36`.

It takes dev answers of each of the three tasks alike, with no cache, after loading each model.
"""

import time
from typing import Annotated

import pandas as pd
import typer

import nlikit
from nlikit.data.corpora import Corpora
from nlikit.data.pairs import even_sample

MODELS = ["default", "cross-encoder/nli-MiniLM2-L6-H768"]


def main(models: Annotated[list[str] | None, typer.Argument()] = None, answers: int = 36) -> None:
    rows = even_sample(Corpora().load("ragtruth", "dev"), answers, "task_type")
    table = pd.DataFrame({"contexts": rows.premise, "answer": rows.hypothesis})
    for name in models or MODELS:
        model = nlikit.load(name)
        started = time.process_time()
        model.predict(table)
        print(f"{name}: {(time.process_time() - started) / len(table):.2f} CPU seconds an answer")


if __name__ == "__main__":
    typer.run(main)
