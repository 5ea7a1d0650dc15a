"""How biased a data set is, and which of its rows are faulty."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.faults import REASONS_TO_DROP, faults, reasons
from nlikit.data.files.columns import Columns
from nlikit.data.files.given import EditedTable
from nlikit.data.files.nli import FileRows, Source, labelled_rows, pairs_from
from nlikit.data.files.write import write_table
from nlikit.data.labels import Order, covered
from nlikit.data.pairs import COLUMNS, pair_keys
from nlikit.errors import InputError
from nlikit.outputs import AUDIT_FILES, atomic_folder, check_output, refuse_inputs
from nlikit.report.audit import audit_tables
from nlikit.scoring.comparison import LEVEL
from nlikit.scoring.metrics import is_correct
from nlikit.scoring.predictions import probability_columns
from nlikit.scoring.statistics import mcnemar, wilson_interval
from nlikit.tools.shortcuts import FOLDS, give_away_words, shortcut_predictions, source_of

# A label is suspect if the model gives it less than this probability.
SUSPECT = 0.02

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit` found.

    Attributes:
        findings: The figures that `--json` prints.
        hard: The rows that every working shortcut gets wrong.
        repeated: Every copy of a pair that repeats.
        flagged: Each faulty or doubtful row, with its `reasons` and whether it was `dropped`.
        cleaned: The user's file without the dropped rows. `clean` is its table.
        inputs: The files that were read, which `save` never replaces.
    """

    findings: dict[str, Any]
    hard: pd.DataFrame
    repeated: pd.DataFrame
    flagged: pd.DataFrame
    cleaned: EditedTable
    inputs: tuple[Path, ...] = ()

    @property
    def clean(self) -> pd.DataFrame:
        return self.cleaned.table

    @property
    def clean_file(self) -> str:
        return f"clean{self.cleaned.suffix}"

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, audit_tables(self.findings)))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in audit_tables(self.findings))

    def to_json(self) -> dict[str, Any]:
        return self.findings

    def save(self, out: str | Path, overwrite: bool = False) -> None:
        """Write the audit's files into the folder `out`. With `overwrite`, they replace an earlier audit."""
        refuse_inputs(out, self.inputs)
        with atomic_folder(check_output(out, overwrite, writes=AUDIT_FILES), stale=("clean.*",)) as folder:
            (folder / "audit.json").write_text(
                json.dumps({"format": FORMAT_VERSION, **self.findings}, indent=1)
            )
            write_table(self.hard, folder / "hard.jsonl")
            write_table(self.repeated, folder / "repeated.jsonl")
            write_table(self.flagged, folder / "flagged.jsonl")
            self.cleaned.save(folder / self.clean_file)


def audit(
    file: Source,
    *,
    test: Source = None,
    model: str | Path | None = None,
    labels: Order = None,
    columns: Columns = None,
    file_labels: Order = None,
) -> Audit:
    """Measure the shortcuts in labelled pairs, and find their faulty rows.

    Args:
        file: A path, a hub name, a DataFrame or a Dataset.
        test: Test pairs, in any of those forms. The rows that leak them are flagged.
        model: An NLI model's name or folder. The labels that it doubts are flagged and ranked.
        labels: The order of the model's outputs, where its configuration does not say.
        columns: The files' columns, like `premise=a,hypothesis=b,label=y`.
        file_labels: What the files' labels stand for, like `entailment,neutral,contradiction`.
    """
    has_test = test is not None
    rows = labelled_rows(
        file, columns, file_labels, split="train" if has_test else None, one_of_several=has_test
    )
    pairs = rows.plain_pairs().reset_index(drop=True)
    tested = None
    if has_test:
        tested = pairs_from(test, columns, file_labels, labelled=False, split="test", one_of_several=True)
    if len(pairs) < 2 * FOLDS or pairs.label.nunique() < 2:
        raise InputError(f"An audit needs at least {2 * FOLDS} pairs, of at least two labels.")

    bias, is_hard = _bias(pairs)
    flags, copy_of = faults(pairs, tested)
    opinions = pd.DataFrame(index=pairs.index)
    if model is not None:
        opinions = _opinions(str(model), labels, rows)
        flags["suspect label"] = opinions.p_label < SUSPECT
    is_dropped = flags.filter(REASONS_TO_DROP).any(axis=1).to_numpy()
    keys, is_conflicting = pair_keys(pairs), flags["conflicting labels"]
    findings = {
        "n": len(pairs),
        "labels": pairs.label.value_counts().to_dict(),
        **bias,
        "duplicates": int(keys.duplicated().sum()),
        "conflicts": keys[is_conflicting].nunique(),
        "test_overlap": None if tested is None else _overlap(tested, keys),
        "hard": int(is_hard.sum()),
        "flagged": {reason: int(count) for reason, count in flags.sum().items()},
        "dropped": int(is_dropped.sum()),
    }

    flagged = pairs.filter(["id", *COLUMNS]).assign(
        **opinions, **_places(rows, copy_of), reasons=reasons(flags), dropped=is_dropped
    )
    pairs = pairs.assign(**opinions.filter(["p_label"]))
    is_kept = ~np.isin(range(len(rows.table)), rows.pairs.index[is_dropped])
    return Audit(
        findings,
        hard=pairs[is_hard],
        repeated=pairs.assign(conflicting=is_conflicting)[keys.duplicated(keep=False)],
        flagged=flagged[flags.any(axis=1)].sort_values("position" if model is None else "p_label"),
        cleaned=rows.given.edited(is_kept),
        inputs=tuple(
            Path(one).expanduser().absolute() for one in (file, test) if isinstance(one, str | Path)
        ),
    )


def _bias(pairs: pd.DataFrame) -> tuple[dict[str, Any], np.ndarray]:
    """The findings on shortcuts and words, and whether every working shortcut gets a row wrong."""
    majority = pairs.label.mode()[0]
    constant = is_correct([majority] * len(pairs), pairs.label)
    shortcuts = {}
    is_hard = np.ones(len(pairs), dtype=bool)
    for name, predicted in shortcut_predictions(pairs).items():
        right = is_correct(predicted, pairs.label)
        shortcuts[name] = _accuracy(right, constant)
        if shortcuts[name]["beats_majority"]:
            is_hard &= right == 0
    words = {
        label: [word | source_of(pairs, word["word"], label) for word in table.to_dict("records")]
        for label, table in give_away_words(pairs).items()
    }
    majority_score = {"label": majority, "score": 100 * constant.mean()}
    return {"majority": majority_score, "shortcuts": shortcuts, "give_away_words": words}, is_hard


def _accuracy(right: np.ndarray, constant: np.ndarray) -> dict[str, Any]:
    return {
        "score": 100 * right.mean(),
        "ci": wilson_interval(int(right.sum()), len(right)),
        "beats_majority": bool(right.sum() > constant.sum() and mcnemar(constant, right) < LEVEL),
    }


def _opinions(model: str, order: Order, rows: FileRows) -> pd.DataFrame:
    """For each row, the model's own label, and the probability that it gives the file's."""
    from nlikit.checking.reading import Reading
    from nlikit.models.load import load_classifier

    predictions = Reading(rows.mode).predict(load_classifier(model, order), rows.pairs)
    names = probability_columns(predictions)
    agrees = covered(rows.pairs.label) @ covered(names).T
    p_label = (predictions[names].to_numpy(float) * agrees).sum(axis=1)
    return pd.DataFrame({"prediction": predictions.prediction.to_numpy(), "p_label": p_label})


def _overlap(tested: pd.DataFrame, keys: pd.Series) -> dict[str, int]:
    return {"n": len(tested), "shared": int(pair_keys(tested).isin(keys).sum())}


def _places(rows: FileRows, copy_of: np.ndarray) -> dict[str, Any]:
    """Where each pair stands in the user's file, by line, row or record, and where its earlier copy does."""
    numbers = rows.own_rows().index
    earlier = pd.array(numbers, "Int64").take(copy_of, allow_fill=True)
    return {"position": rows.pairs.index, numbers.name: numbers, f"like_{numbers.name}": earlier}
