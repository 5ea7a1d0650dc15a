"""The folder that `check --out` writes, and what a comparison needs of it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from nlikit.errors import InputError
from nlikit.outputs import CHECK_FILES
from nlikit.scoring.flags import FLAGGED, VERDICTS

FORMAT_VERSION = 1
RESULTS, PAGE = CHECK_FILES
_BEFORE_ANSWERS, _AFTER_ANSWERS = ', "answers": [', "]}"


def write_json(about: Mapping[str, Any], answers: Iterable[Mapping[str, Any]], stream: TextIO) -> None:
    """One JSON object: `about`, and then the `answers`, a line each. They are never all in memory."""
    stream.write(json.dumps(about).removesuffix("}") + _BEFORE_ANSWERS)
    for row, answer in enumerate(answers):
        stream.write(f"{',' if row else ''}\n{json.dumps(answer)}")
    stream.write(f"\n{_AFTER_ANSWERS}\n")


@dataclass(frozen=True)
class CheckedSystem:
    """One system's verdicts, and the checker that gave them.

    Attributes:
        name: Its folder.
        fingerprint: Of the checker's weights, tokeniser and labels. The first release did not store it.
        answers: The `id`, `question`, `verdict` and `support` of each, and its weakest flagged `sentence`.
    """

    name: str
    model: str
    commit: str | None
    fingerprint: str | None
    threshold: float
    reading_version: int
    fast: bool
    answers: pd.DataFrame

    @classmethod
    def of(cls, name: str, about: Mapping[str, Any], answers: Iterable[Mapping[str, Any]]) -> "CheckedSystem":
        """From what `write_json` takes."""
        table = pd.DataFrame(map(_row, answers), dtype="object")
        if table.empty or not table.verdict.isin(VERDICTS).all():
            raise ValueError("it has no answers, or a verdict that nlikit does not give")
        if "summary" not in about:  # The first release stored no questions, so only their order is known.
            table["row"] = range(1, len(table) + 1)
        return cls(
            name=name,
            model=about["model"],
            commit=about["commit"],
            fingerprint=about.get("fingerprint"),
            threshold=float(about["threshold"]),
            reading_version=about.get("reading", {}).get("version", 1),
            fast=about.get("fast", False),
            answers=table,
        )

    @classmethod
    def load(cls, folder: str | Path, name: str) -> "CheckedSystem":
        try:
            with (Path(folder).expanduser() / RESULTS).open(encoding="utf-8") as file:
                about, answers = _read_json(file)
                if about["format"] > FORMAT_VERSION:
                    raise InputError(f"it has format version {about['format']}. Upgrade nlikit")
                return cls.of(name, about, answers)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{name} is not a whole folder from `nlikit check --out`: {error}.") from error


def _read_json(file: TextIO) -> tuple[dict[str, Any], Iterable[dict[str, Any]]]:
    """What `write_json` was given. JSON that is laid out in another way is read whole."""
    first = file.readline().rstrip()
    if first.endswith(_BEFORE_ANSWERS):
        return json.loads(first + _AFTER_ANSWERS), _answers_by_line(file)
    stored = json.loads(first + file.read())
    return stored, stored.get("answers", [])


def _answers_by_line(file: TextIO) -> Iterator[dict[str, Any]]:
    for line in map(str.rstrip, file):
        if line == _AFTER_ANSWERS:
            return
        yield json.loads(line.removesuffix(","))
    raise ValueError("it is cut short")


def _row(answer: Mapping[str, Any]) -> dict[str, Any]:
    flagged = [sentence for sentence in answer["sentences"] if sentence["verdict"] in FLAGGED]
    weakest = min(flagged, key=lambda sentence: sentence["support"], default={"text": None})
    return {
        "id": answer["id"],
        "question": answer.get("question"),
        "verdict": answer["verdict"],
        "support": float(answer["support"]),
        "sentence": weakest["text"],
    }
