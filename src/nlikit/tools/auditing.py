"""How biased a data set is."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.files import write_table
from nlikit.data.labels import Order, covered
from nlikit.data.pairs import pair_keys
from nlikit.errors import InputError
from nlikit.methods.audit import FOLDS, give_away_words, shortcut_predictions
from nlikit.report.audit import audit_tables
from nlikit.scoring.comparison import LEVEL
from nlikit.scoring.metrics import is_correct
from nlikit.scoring.statistics import mcnemar, wilson_interval
from nlikit.tools.inputs import Columns, Source, pairs_from
from nlikit.tools.outputs import claim, filling

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Audit:
    """`hard` holds the rows that every working shortcut gets wrong, and `repeated` those that repeat."""

    findings: dict[str, Any]
    hard: pd.DataFrame
    repeated: pd.DataFrame

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, audit_tables(self.findings)))

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in audit_tables(self.findings))

    def to_json(self) -> dict[str, Any]:
        return self.findings

    def save(self, out: str | Path, overwrite: bool = False) -> None:
        with filling(claim(out, overwrite)) as folder:
            (folder / "audit.json").write_text(
                json.dumps({"format": FORMAT_VERSION, **self.findings}, indent=1)
            )
            write_table(self.hard, folder / "hard.jsonl")
            write_table(self.repeated, folder / "repeated.jsonl")


def audit(file: Source, *, test: Source = None, columns: Columns = None, file_labels: Order = None) -> Audit:
    """Measure the shortcuts and repeats in labelled pairs, and what they share with the pairs of `test`."""
    pairs = pairs_from(file, columns, file_labels)
    tested = None if test is None else pairs_from(test, columns, file_labels, labelled=False)
    if len(pairs) < 2 * FOLDS or pairs.label.nunique() < 2:
        raise InputError(f"An audit needs at least {2 * FOLDS} pairs, of at least two labels.")
    majority = pairs.label.mode()[0]
    constant = is_correct([majority] * len(pairs), pairs.label)
    right = {name: is_correct(labels, pairs.label) for name, labels in shortcut_predictions(pairs).items()}
    shortcuts = {name: _accuracy(hits, constant) for name, hits in right.items()}
    easy = sum((right[name] for name in right if shortcuts[name]["beats_majority"]), np.zeros(len(pairs))) > 0

    keys = pair_keys(pairs)
    # Labels conflict when no class is allowed by all of them.
    conflicting = ~pd.DataFrame(covered(pairs.label)).groupby(keys.to_numpy()).transform("all").any(axis=1)
    findings = {
        "n": len(pairs),
        "labels": pairs.label.value_counts().to_dict(),
        "majority": {"label": majority, "score": 100 * constant.mean()},
        "shortcuts": shortcuts,
        "give_away_words": {
            label: table.to_dict("records") for label, table in give_away_words(pairs).items()
        },
        "duplicates": int(keys.duplicated().sum()),
        "conflicts": keys[conflicting].nunique(),
        "test_overlap": None
        if tested is None
        else {"n": len(tested), "shared": int(pair_keys(tested).isin(keys).sum())},
        "hard": int((~easy).sum()),
    }
    return Audit(findings, pairs[~easy], pairs.assign(conflicting=conflicting)[keys.duplicated(keep=False)])


def _accuracy(right: np.ndarray, constant: np.ndarray) -> dict[str, Any]:
    return {
        "score": 100 * right.mean(),
        "ci": wilson_interval(int(right.sum()), len(right)),
        "beats_majority": bool(right.sum() > constant.sum() and mcnemar(constant, right) < LEVEL),
    }
