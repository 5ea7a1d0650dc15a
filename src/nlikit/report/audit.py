"""An audit's findings."""

from typing import Any

import pandas as pd

from nlikit.report.table import Table, interval, number

_SHORTCUTS = {"hypothesis": "hypothesis alone", "overlap": "word overlap", "length": "sentence length"}


def audit_tables(findings: dict[str, Any]) -> list[Table]:
    majority = findings["majority"]
    scores = {f"always {majority['label']}": [number(majority["score"]), "", ""]} | {
        _SHORTCUTS[name]: [
            number(found["score"]),
            interval(found["ci"]),
            "yes" if found["beats_majority"] else "no",
        ]
        for name, found in findings["shortcuts"].items()
    }
    words = {
        label: ", ".join(f"{word['word']} ({word['share']:.0f}%)" for word in found) or "none"
        for label, found in findings["give_away_words"].items()
    }
    counts = {
        "pairs": findings["n"],
        "repeats of an earlier pair": findings["duplicates"],
        "pairs with conflicting labels": findings["conflicts"],
        "pairs in the hard subset": findings["hard"],
    }
    if shared := findings["test_overlap"]:
        counts[f"test pairs, of {shared['n']:,}, that are here too"] = shared["shared"]
    return [
        Table(
            pd.DataFrame(scores, ["accuracy", "95% interval", "beats the majority"]).T,
            "Cross-validated accuracy of models that cannot read the pair.",
        ),
        Table(
            pd.DataFrame({"give-away words": words}),
            "Each word with the share of its hypotheses that have the label.",
            words=("give-away words",),
        ),
        Table(
            pd.DataFrame({"count": {name: f"{count:,}" for name, count in counts.items()}}),
            "The hard subset holds the pairs that every shortcut which beats the majority gets wrong.",
        ),
    ]
