"""One model's results, and the folder that keeps them."""

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.checking.reading import Reading
from nlikit.data.evalset import ADVERSARIAL, LINEAGE, EvalSet, premise_hashes
from nlikit.data.files import read_table, write_table
from nlikit.data.labels import CLASSES, LABELS, UNREADABLE, label_name
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError
from nlikit.messages import printable
from nlikit.outputs import atomic_folder, check_output
from nlikit.report.card import report_card
from nlikit.report.next_steps import Command
from nlikit.report.summary import Shown, recall_remark, summary_table, threshold_remark
from nlikit.report.table import Table
from nlikit.scoring.comparison import Stress, stresses
from nlikit.scoring.entailed import at_precision, at_recall, auroc, balanced_accuracy, has_both_classes
from nlikit.scoring.predictions import from_labels
from nlikit.scoring.resample import resampled_test_set
from nlikit.scoring.scores import Estimate, Scorecard, Scored

FORMAT_VERSION = 1
SCORES, PREDICTIONS, REPORT = "scores.json", "predictions.jsonl", "report.html"
FOR_AUTHORS_SCORER = "robust_nli_predictions.txt"
_ROW = [*COLUMNS, *LINEAGE]


_BESIDE_THE_PREDICTION = ["answer", "window", "windows", "window_start", "window_end", "fast"]


@dataclass(frozen=True, repr=False)
class Evaluation(Shown):
    """`evaluation["IS-SD"]` and `evaluation["adversarial"]` have a `score` and its interval `ci`."""

    model: str
    card: Scorecard
    resample: bool = False
    precision: float | None = None
    command: Command | None = None
    # What was said of the model and the files as they were read, and the model's commit on the hub.
    notices: Sequence[str] = ()
    commit: str | None = None
    # How each set was read, where that is known.
    readings: Mapping[str, Reading] = field(default_factory=dict)
    # The percentage of faults to catch, and the words of the `nlikit check` that reads as this did.
    recall: float | None = None
    check_command: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.card.answered:
            raise InputError(
                f"A two-way model cannot answer {', '.join(self.card.left_out)}. Choose other sets."
            )
        if not self.card.sets and not self.stress:
            raise InputError(
                " ".join(["The pairs have no labels, and no test suits them.", *self.card.notes()])
            )
        if self.recall is not None and not self.recall_thresholds:
            raise InputError("--recall needs a set with labels, of supported answers and others.")

    @classmethod
    def of(
        cls,
        model: str,
        scored: Sequence[Scored],
        resample: bool,
        precision: float | None,
        absent: Mapping[str, str] | None = None,
        command: Command | None = None,
    ) -> "Evaluation":
        check_percentage("--precision", precision)
        evaluation = cls(model, Scorecard(scored, absent=absent), resample, precision, command)
        if precision is not None and not evaluation.thresholds:
            raise InputError("--precision needs a set with labels, of entailed pairs and others.")
        return evaluation

    def __getitem__(self, name: str) -> Any:
        return self.card[name]

    @cached_property
    def stress(self) -> dict[str, Stress]:
        """For each derived set, its `change` and its `flip_rate`."""
        return stresses(self.card)

    @cached_property
    def thresholds(self) -> dict[str, dict[str, Any]]:
        if self.precision is None:
            return {}
        return {name: at_precision(part, self.precision) for name, part in self._for_thresholds().items()}

    @cached_property
    def recall_thresholds(self) -> dict[str, dict[str, Any]]:
        """For each set, the `threshold` that reaches `recall`, its figures, and a `command` with it."""
        if self.recall is None:
            return {}
        thresholds = {name: at_recall(part, self.recall) for name, part in self._for_thresholds().items()}
        for chosen in thresholds.values():
            if chosen["threshold"] is not None and self.check_command:
                words = [*self.check_command, "--threshold", repr(chosen["threshold"])]
                chosen["command"] = shlex.join(words)
        return thresholds

    def _for_thresholds(self) -> dict[str, Scored]:
        own = {name: part for name, part in self.card.sets.items() if not part.test_set.derived_from}
        return {name: part for name, part in own.items() if has_both_classes(part)}

    def table(self) -> Table:
        return summary_table(self.card, self.resample, [*self._remarks(), *self.notices])

    def __repr__(self) -> str:
        commands = [chosen["command"] for chosen in self.recall_thresholds.values() if "command" in chosen]
        return "\n".join([repr(self.table()), *map(printable, commands)])

    def _remarks(self) -> list[str]:
        return [
            *(threshold_remark(name, chosen) for name, chosen in self.thresholds.items()),
            *(recall_remark(name, chosen) for name, chosen in self.recall_thresholds.items()),
        ]

    def to_json(self) -> dict[str, Any]:
        result = {"model": self.model, "commit": self.commit, **self.card.to_json()}
        result |= {"notes": [*result["notes"], *self.notices], "notices": list(self.notices)}
        for name, facts in result["sets"].items():
            scored = self.card.answered[name]
            if self.resample and name in self.card.sets:
                facts["resample"] = resampled_test_set(scored)._asdict()
            if has_both_classes(scored):
                facts |= _figure("balanced_accuracy", balanced_accuracy(scored)) | _figure(
                    "auroc", auroc(scored)
                )
            if found := self.stress.get(name):
                facts |= {
                    "derived_from": scored.test_set.derived_from,
                    **_figure("flip_rate", found.flip_rate),
                }
                facts["change"] = found.change and {
                    "difference": found.change.difference,
                    "ci": list(found.change.ci),
                    "p": found.change.p,
                }
            if name in self.readings:
                facts["reading"] = self.readings[name].to_json()
            if name in self.thresholds:
                facts["at_precision"] = self.thresholds[name]
            if name in self.recall_thresholds:
                facts["at_recall"] = self.recall_thresholds[name]
        return result

    def predictions(self) -> pd.DataFrame:
        """A row for each pair of each set."""
        return pd.concat(map(_with_pairs, self.card.answered.values()), ignore_index=True)

    def save(self, out: str | Path, overwrite: bool = False) -> None:
        """Write the predictions, the scores and the report card into the folder `out`."""
        scores = {"format": FORMAT_VERSION, **self.to_json()}
        with atomic_folder(check_output(out, overwrite), stale=(FOR_AUTHORS_SCORER,)) as folder:
            write_table(self.predictions(), folder / PREDICTIONS)
            (folder / SCORES).write_text(json.dumps(scores, indent=1))
            page = report_card(
                self.model, self.card, self._remarks(), self.command, self.notices, self.commit, out
            )
            (folder / REPORT).write_text(page, "utf-8", errors="backslashreplace")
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
            targets = (
                facts["at_precision"]["target"]
                for facts in scores["sets"].values()
                if "at_precision" in facts
            )
            card = Scorecard(scored, absent=scores.get("why_left_out"))
            readings = {
                name: Reading(**facts["reading"])
                for name, facts in scores["sets"].items()
                if "reading" in facts
            }
            recalls = [facts["at_recall"] for facts in scores["sets"].values() if "at_recall" in facts]
            check_command = next((chosen["command"] for chosen in recalls if "command" in chosen), "")
            return cls(
                scores["model"],
                card,
                resampled,
                next(targets, None),
                None,
                scores.get("notices", ()),
                scores.get("commit"),
                readings,
                next((chosen["target"] for chosen in recalls), None),
                shlex.split(check_command)[:-2],  # without its threshold
            )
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


Result = Evaluation | Scorecard | str | Path


def opened(result: Result) -> Evaluation:
    if isinstance(result, Scorecard):
        return Evaluation("model", result)
    return result if isinstance(result, Evaluation) else Evaluation.load(result)


def check_percentage(option: str, value: float | None) -> None:
    if value is not None and not 1 < value <= 100:
        raise InputError(f"{option} is a percentage, like 90, and not {value:g}.")


def _figure(name: str, estimate: Estimate | None) -> dict[str, Any]:
    return {name: estimate and estimate.score, f"{name}_ci": estimate and list(estimate.ci)}


def predictions_in(part: pd.DataFrame) -> pd.DataFrame:
    """The table of predictions in one set's rows of a predictions file."""
    probabilities = {label: f"p_{label}" for label in LABELS if f"p_{label}" in part}
    extras = {label: part[column].to_numpy(float) for label, column in probabilities.items()}
    if "truncated" in part:
        extras["truncated"] = part["truncated"].astype("str").str.lower().eq("true").to_numpy()
    extras |= {column: part[column].to_numpy() for column in _BESIDE_THE_PREDICTION if column in part}
    labels = part["prediction"].map(lambda label: label if label == UNREADABLE else label_name(label))
    if labels.isna().any():
        raise InputError(f"The prediction {part['prediction'][labels.isna()].iloc[0]!r} is not a label.")
    return from_labels(labels.tolist()).assign(**extras)


def _with_pairs(scored: Scored) -> pd.DataFrame:
    test_set = scored.test_set
    rows = test_set.rows.filter(["id", *_ROW]).reset_index(names="position")
    answers = scored.predictions[0].rename(columns={label: f"p_{label}" for label in LABELS})
    categories = test_set.rows[list(test_set.categories)].add_prefix("category_").reset_index(drop=True)
    table = pd.concat(
        [rows, answers.assign(**({"correct": scored.right[0]} if test_set.labelled else {})), categories],
        axis=1,
    )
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
    ids = ["id"] if "id" in part and part["id"].notna().any() else []
    rows = part[[*ids, *_ROW]].astype(dict.fromkeys(LINEAGE[1:], int)).assign(**categories)
    rows = rows.set_axis(part["position"].astype(int))
    rows["label"] = rows.label.astype("str")
    test_set = EvalSet(
        name, rows, facts["origin"], facts["total"], tuple(categories), None, facts.get("derived_from")
    )
    return Scored(test_set, [predictions_in(part)])
