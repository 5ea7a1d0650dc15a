"""The default checker beside other recipes, on dev rows: `python benchmarks/checker.py FOLDER [RECIPE...]`.

A recipe takes from five minutes to an hour on one core. Its model stays in FOLDER, and is trained again only
if you delete it there.
"""

from functools import cache
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

import nlikit
from nlikit.checking.examples import claim_pairs
from nlikit.checking.fitting import always_fits
from nlikit.checking.judge import Reader
from nlikit.checking.reading import Reading
from nlikit.checking.windows import FOR_TRAINING
from nlikit.data.corpora import Corpora
from nlikit.data.documents import held_out
from nlikit.data.evalset import EvalSet, premise_hashes
from nlikit.data.pairs import sample
from nlikit.models.load import load_classifier
from nlikit.report.prose import signed
from nlikit.scoring.comparison import change
from nlikit.scoring.entailed import auroc
from nlikit.scoring.scores import Estimate, Scored, mean_of

# As in the Makefile's `checker`.
DEFAULT: dict[str, Any] = {
    "model": "MoritzLaurer/deberta-v3-base-zeroshot-v2.0@8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    "train": ["ragtruth/dev", "vitaminc"],
    "limit": 1500,
    "adapter": True,
    "frozen_layers": 8,
    "epochs": 1,
    "batch": 16,
    "checks": 1,
}
SHORT = DEFAULT | {"epochs": 0.25}
RECIPES: dict[str, dict[str, Any]] = {
    "untrained": DEFAULT | {"epochs": 0},
    "shipped": DEFAULT | {"model": "default", "epochs": 0},
    "second-seed": DEFAULT | {"seed": 1},
    "short": SHORT,
    "ragtruth-alone": SHORT | {"train": ["ragtruth/dev"]},
    "with-factcg": SHORT | {"train": ["ragtruth/dev", "vitaminc", "factcg"]},
    "product-of-experts": SHORT | {"debias": "product"},
    "three-way-base": SHORT | {"model": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"},
    "whole-layers": SHORT | {"adapter": False},
}
FALSE_ALARMS = 0.2


@cache
def held_out_answers() -> pd.DataFrame:
    """The fifth of RAGTruth's dev documents that the default checker's training holds out."""
    ragtruth = Corpora().load("ragtruth", "dev")
    return ragtruth[held_out(ragtruth)]


def held_out_claims() -> pd.DataFrame:
    """Every unsupported claim of the held-out answers beside its window, and as many supported ones a task.

    Whole answers would cost several times as much to score, since most of their claims are supported.
    """
    reader = Reader(always_fits, [FOR_TRAINING])
    claims = pd.concat(
        claim_pairs(answers, reader, None).assign(task=task, source=source)
        for (task, source), answers in held_out_answers().groupby(["task_type", "source_id"])
    )
    kept = []
    for _, of_task in claims.groupby("task"):
        is_supported = of_task.label.eq("entailment")
        kept += [of_task[~is_supported], sample(of_task[is_supported], (~is_supported).sum())]
    return pd.concat(kept, ignore_index=True)


@cache
def dev_sets() -> dict[str, pd.DataFrame]:
    corpora = Corpora()
    return {
        "WiCE": sample(corpora.load("wice", "dev"), 200),
        "QAGS": sample(corpora.load("qags", "dev"), 120),
        "RAGTruth": held_out_claims(),
        "FEVER-Sym": sample(corpora.load("fever_symmetric", "dev"), 300),
    }


def trained(recipe: dict[str, Any], folder: Path) -> str:
    if not recipe["epochs"]:
        return recipe["model"]
    if folder.exists():
        return str(folder)
    # The table sets its own thresholds, so training need not score more than one of the held-out answers.
    answers = held_out_answers()
    nlikit.train(out=folder, dev=answers[:1], test=answers[1:], **recipe)
    return str(folder)


def predictions(model: str) -> pd.DataFrame:
    classifier = load_classifier(model)
    classifier.network.model.config.trained_window = list(FOR_TRAINING)
    # What frozen layers compute is kept on disk, so recipes with the same base model share that work.
    classifier.network.freeze(DEFAULT["frozen_layers"])
    tables = [
        Reading("whole" if name == "RAGTruth" else "claims").predict(classifier, rows).assign(set=name)
        for name, rows in dev_sets().items()
    ]
    return pd.concat(tables, ignore_index=True)[["set", "prediction", "entailment"]]


def aurocs(table: pd.DataFrame) -> dict[str, Estimate]:
    found = {}
    for name in ("WiCE", "QAGS", "RAGTruth"):
        rows = dev_sets()[name]
        rows = rows.assign(source_premise=premise_hashes(rows.get("source", rows.premise).astype("str")))
        found[name] = auroc(Scored(EvalSet(name, rows, "official", len(rows)), [table[table.set == name]]))
    return found | {"mean": mean_of(list(found.values()))}


def verdict_rates(table: pd.DataFrame) -> dict[str, float]:
    """At the threshold that flags `FALSE_ALARMS` of the supported rows, those of FEVER-Symmetric aside."""
    is_faulty = pd.concat(dev_sets().values()).label.ne("entailment").to_numpy()
    is_fever = table.set == "FEVER-Sym"
    is_flagged = table.entailment < table.entailment[~is_fever & ~is_faulty].quantile(FALSE_ALARMS)
    is_contradicted = table.prediction == "contradiction"
    shares = {
        "refuted passed": (~is_flagged)[is_fever & is_faulty],
        "faulty if contradicted": pd.Series(is_faulty)[~is_fever & is_flagged & is_contradicted],
        "faulty if unsupported": pd.Series(is_faulty)[~is_fever & is_flagged & ~is_contradicted],
    }
    return {name: 100 * rows.mean() for name, rows in shares.items()}


def control_of(name: str) -> str:
    """A variant of the short recipe is set against that, and the others against the untrained model."""
    return "short" if name != "short" and RECIPES[name]["epochs"] == SHORT["epochs"] else "untrained"


def comparison(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    estimates = {name: aurocs(table) for name, table in tables.items()}
    rows = {}
    for name, table in tables.items():
        rows[name] = {title: one.score for title, one in estimates[name].items()} | verdict_rates(table)
        if (control := control_of(name)) != name and control in tables:
            gain = change(estimates[control]["mean"], estimates[name]["mean"])
            rows[name] |= {"change in the mean": signed(gain), "against": control}
    return pd.DataFrame.from_dict(rows, orient="index").round(1)


def main(folder: Path, recipes: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    tables = {name: predictions(trained(RECIPES[name], folder / name)) for name in recipes or RECIPES}
    print(comparison(tables).to_string(na_rep=""))


if __name__ == "__main__":
    typer.run(main)
