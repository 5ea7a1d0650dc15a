"""One model's results, and the folder that keeps them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.evalset import ADVERSARIAL, LINEAGE, EvalSet, premise_hashes
from nlikit.data.files import read_table, write_table
from nlikit.data.labels import CLASSES, LABELS
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError
from nlikit.outputs import claim, filling
from nlikit.report.summary import summary_table
from nlikit.scoring.predictions import from_labels
from nlikit.scoring.resample import resampled_test_set
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored

FORMAT_VERSION = 1
SCORES, PREDICTIONS, REPORT = "scores.json", "predictions.jsonl", "report.html"
FOR_AUTHORS_SCORER = "robust_nli_predictions.txt"
_ROW = [*COLUMNS, *LINEAGE]


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`evaluation["IS-SD"]` and `evaluation["adversarial"]` have a `score` and its interval `ci`."""

    model: str
    card: Scorecard
    resample: bool = False

    def __post_init__(self) -> None:
        if not self.card.sets:
            raise InputError(
                f"A two-way model cannot answer {', '.join(self.card.left_out)}. Choose other sets."
            )

    def __getitem__(self, name: str) -> Any:
        return self.card[name]

    def __repr__(self) -> str:
        return repr(summary_table(self.card, self.resample))

    def _repr_html_(self) -> str:
        return summary_table(self.card, self.resample)._repr_html_()

    def to_json(self) -> dict[str, Any]:
        result = {"model": self.model, **self.card.to_json()}
        for name, scored in self.card.sets.items() if self.resample else ():
            result["sets"][name]["resample"] = resampled_test_set(scored)._asdict()
        return result

    def predictions(self) -> pd.DataFrame:
        """A row for each pair of each set."""
        return pd.concat(map(_with_pairs, self.card.sets.values()), ignore_index=True)

    def save(self, out: str | Path, overwrite: bool = False) -> None:
        """Write the predictions, the scores and the report card into the folder `out`."""
        from nlikit.report.card import report_card

        scores = {"format": FORMAT_VERSION, **self.to_json()}
        with filling(claim(out, overwrite), stale=(FOR_AUTHORS_SCORER,)) as folder:
            write_table(self.predictions(), folder / PREDICTIONS)
            (folder / SCORES).write_text(json.dumps(scores, indent=1))
            (folder / REPORT).write_text(report_card(self.model, self.card), encoding="utf-8")
            if labels := self._in_the_authors_order():
                (folder / FOR_AUTHORS_SCORER).write_text("".join(f"{label}\n" for label in labels))

    @classmethod
    def load(cls, folder: str | Path) -> "Evaluation":
        """What `save` wrote."""
        try:
            scores = json.loads((Path(folder) / SCORES).read_bytes())
            if scores["format"] > FORMAT_VERSION:
                raise InputError(f"it has format version {scores['format']}. Upgrade nlikit")
            table = _with_source_premises(read_table(Path(folder) / PREDICTIONS))
            scored = [
                _scored(name, table[table["set"] == name], facts) for name, facts in scores["sets"].items()
            ]
            resampled = any("resample" in facts for facts in scores["sets"].values())
            return cls(scores["model"], Scorecard(scored), resampled)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} is not a whole folder from `nlikit eval --out`: {error}.") from error

    def _in_the_authors_order(self) -> list[str]:
        """Empty unless every row of a merged benchmark file has one of the three labels."""
        parts = [self.card.sets[name] for name in ADVERSARIAL if name in self.card.sets]
        if len(parts) < len(ADVERSARIAL) or any(
            p.test_set.sampled or "file_row" not in p.test_set.rows for p in parts
        ):
            return []
        labels = pd.concat(p.predictions[0].prediction.set_axis(p.test_set.rows.file_row) for p in parts)
        return labels.sort_index().tolist() if labels.isin(CLASSES).all() else []


def predictions_in(part: pd.DataFrame) -> pd.DataFrame:
    """The table of predictions in one set's rows of a predictions file."""
    probabilities = {label: f"p_{label}" for label in LABELS if f"p_{label}" in part}
    extras = {label: part[column].to_numpy(float) for label, column in probabilities.items()}
    if "truncated" in part:
        extras["truncated"] = part["truncated"].astype("str").str.lower().eq("true").to_numpy()
    return from_labels(part["prediction"].tolist()).assign(**extras)


def _with_pairs(scored: Scored) -> pd.DataFrame:
    test_set = scored.test_set
    rows = test_set.rows[_ROW].reset_index(names="position")
    answers = scored.predictions[0].rename(columns={label: f"p_{label}" for label in LABELS})
    categories = test_set.rows[list(test_set.categories)].add_prefix("category_").reset_index(drop=True)
    table = pd.concat([rows, answers.assign(correct=scored.right[0]), categories], axis=1)
    table.insert(0, "set", test_set.name)
    return table


def _with_source_premises(table: pd.DataFrame) -> pd.DataFrame:
    """A folder may lack them. Each source row then takes the premise that it has where it is least edited."""
    if "source_premise" in table:
        return table
    premises = table["premise"].mask(table["set"] == "LI-TS", table["hypothesis"])
    plainest_first = premises.iloc[(table["set"] == "ST-LM").argsort(kind="stable")]
    first = plainest_first.groupby([table["source"], table["source_row"]]).transform("first")
    return table.assign(source_premise=premise_hashes(first.reindex(table.index)))


def _scored(name: str, part: pd.DataFrame, facts: dict[str, Any]) -> Scored:
    if len(part) != facts["n"]:
        raise InputError(f"{name} has {len(part)} predictions, not {facts['n']}")
    categories = {column: part[f"category_{column}"].fillna("") for column in list(facts["breakdowns"])[1:]}
    rows = part[_ROW].astype(dict.fromkeys(LINEAGE[1:], int)).assign(**categories)
    rows = rows.set_axis(part["position"].astype(int))
    return Scored(
        EvalSet(name, rows, facts["origin"], facts["total"], tuple(categories)), [predictions_in(part)]
    )
