"""The tables that show an audit."""

from typing import Any

import pandas as pd

from nlikit.report.table import Table, interval, number

_SHORTCUTS = {"hypothesis": "hypothesis alone", "overlap": "word overlap", "length": "sentence length"}


def audit_tables(findings: dict[str, Any]) -> list[Table]:
    """`findings` is what `nlikit audit --json` prints."""
    majority = findings["majority"]
    scores = {f"always {majority['label']}": [number(majority["score"]), "", ""]} | {
        _SHORTCUTS[name]: [
            number(shortcut["score"]),
            interval(shortcut["ci"]),
            "yes" if shortcut["beats_majority"] else "no",
        ]
        for name, shortcut in findings["shortcuts"].items()
    }
    words = {
        label: ", ".join(map(_word_phrase, give_aways)) or "none"
        for label, give_aways in findings["give_away_words"].items()
    }
    counts = {
        "pairs": findings["n"],
        **{f"flagged: {reason}": count for reason, count in findings["flagged"].items()},
        "left out of the clean file": findings["dropped"],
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
            "The hard subset holds the pairs that every shortcut which beats the majority gets wrong. "
            f"Wrong labels gather there too. {_next_step(findings)}",
        ),
    ]


def _next_step(findings: dict[str, Any]) -> str:
    if any(findings["flagged"].values()):
        outcome = (
            "Near duplicates, conflicting labels and other doubtful rows stay in the clean file. "
            "Read them in flagged.jsonl, which --out DIR writes."
        )
    else:
        outcome = "No row was flagged, so the file can be used as it is, as with `nlikit train`."
    untried = []
    if "suspect label" not in findings["flagged"]:
        untried.append("To look for wrong labels, add --model with an NLI model.")
    if findings["test_overlap"] is None:
        untried.append("To look for leaks, add --test with your test file.")
    return " ".join([outcome, *untried])


def _word_phrase(word: dict[str, Any]) -> str:
    source = word.get("from")
    where = f"; {source['share']:.0f}% of those have {source['column']} = {source['value']}" if source else ""
    return f"{word['word']} ({word['share']:.0f}%{where})"
