"""The default checker beside other recipes, on dev rows: `python benchmarks/checker.py FOLDER [RECIPE...]`.

Each recipe changes one thing. RAGTruth's rows are the fifth of its dev documents that training holds out.
A recipe takes over an hour on one core. Its model and its figures stay in FOLDER.
"""

import json
from pathlib import Path
from typing import Annotated, Any
from unittest.mock import patch

import pandas as pd
import typer
from sklearn.metrics import roc_auc_score

import nlikit
from nlikit.checking import windows
from nlikit.checking.reading import Reading
from nlikit.data.corpora import Corpora
from nlikit.data.documents import held_out
from nlikit.models.load import load_classifier

# As in the Makefile's `checker`.
DEFAULT: dict[str, Any] = {
    "model": "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "train": ["ragtruth/dev", "vitaminc"],
    "dev": ["ragtruth/dev", "wice/dev"],
    "limit": 1500,
    "adapter": True,
    "frozen_layers": 8,
    "epochs": 1,
    "batch": 16,
    "checks": 1,
}
RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "second-seed": {"seed": 1},
    "untrained": {"epochs": 0},
    "ragtruth-alone": {"train": ["ragtruth/dev"]},
    "with-factcg": {"train": ["ragtruth/dev", "vitaminc", "factcg"]},
    "product-of-experts": {"debias": "product"},
    "three-way-base": {"model": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"},
    "whole-layers": {"adapter": False},
    "adapter-on-every-layer": {"frozen_layers": None},
    "wider-window": {"window": windows.WindowSize(4, 1100)},
}


def dev_sets() -> dict[str, pd.DataFrame]:
    corpora = Corpora()
    ragtruth = corpora.load("ragtruth", "dev")
    tasks = dict(list(ragtruth[held_out(ragtruth)].groupby("task_type")))
    others = {"WiCE": "wice", "QAGS": "qags", "FEVER-Sym": "fever_symmetric"}
    return {name: corpora.load(corpus, "dev") for name, corpus in others.items()} | tasks


def trained(recipe: dict[str, Any], folder: Path) -> str:
    if not recipe["epochs"]:
        return recipe["model"]
    with patch.object(windows, "FOR_TRAINING", recipe.pop("window", windows.FOR_TRAINING)):
        nlikit.train(out=folder, overwrite=True, **recipe)
    return str(folder)


def predictions(model: str) -> pd.DataFrame:
    classifier = load_classifier(model)
    tables = [
        Reading("claims")
        .predict(classifier, rows)
        .assign(set=name, faithful=rows.label.eq("entailment").array)
        for name, rows in dev_sets().items()
    ]
    return pd.concat(tables)[["set", "faithful", "prediction", "entailment"]]


def figures(table: pd.DataFrame) -> dict[str, float]:
    table = table.assign(flagged=table.prediction.ne("entailment"))
    answers, fever = table[table.set != "FEVER-Sym"], table[table.set == "FEVER-Sym"]
    shares = {name: roc_auc_score(rows.faithful, rows.entailment) for name, rows in answers.groupby("set")}
    shares["mean"] = sum(shares.values()) / len(shares)
    prose, wice = answers[answers.set.isin(["Summary", "QA"])], answers[answers.set == "WiCE"]
    shares["WiCE balanced"] = (wice.flagged != wice.faithful).groupby(wice.faithful).mean().mean()
    shares["faithful flagged"] = prose.flagged[prose.faithful].mean()
    shares["faulty caught"] = prose.flagged[~prose.faithful].mean()
    shares["refuted passed"] = 1 - fever.flagged[~fever.faithful].mean()
    for verdict, is_given in [
        ("contradicted", answers.prediction == "contradiction"),
        ("unsupported", answers.flagged & (answers.prediction != "contradiction")),
    ]:
        shares[f"faulty if {verdict}"] = 1 - answers.faithful[is_given].mean()
    return {name: round(100 * float(share), 1) for name, share in shares.items()}


def main(folder: Path, recipes: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for name in recipes or RECIPES:
        table = predictions(trained(DEFAULT | RECIPES[name], folder / name))
        folder.mkdir(parents=True, exist_ok=True)
        table.to_csv(folder / f"{name}.csv", index=False)
        (folder / f"{name}.json").write_text(json.dumps(figures(table)))
    rows = {path.stem: json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))}
    print(pd.DataFrame(rows).T.to_string())


if __name__ == "__main__":
    typer.run(main)
