"""Whether their documents support the answers in a file."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nlikit.checking.checked import CheckedAnswer
from nlikit.checking.reading import Reading
from nlikit.data.answers import answers_in
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source, every_row
from nlikit.data.labels import Order
from nlikit.models.checkpoint import hub_commit
from nlikit.outputs import CHECK_FILES, atomic_folder, check_output
from nlikit.report.checked import as_page, as_text
from nlikit.tools.checkpoints import load_checkpoint

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class CheckedFile:
    """`answers` has one for each row of the file, in its order."""

    model: str
    commit: str | None
    reading: Reading
    answers: list[CheckedAnswer]

    @property
    def threshold(self) -> float:
        return self.reading.claim_threshold

    def __repr__(self) -> str:
        return as_text(self.answers)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "commit": self.commit,
            "threshold": self.threshold,
            "reading": self.reading.to_json(),
            "answers": [answer.to_json() for answer in self.answers],
        }

    def save(self, out: str | Path, overwrite: bool = False) -> None:
        """Write `check.json`, and `check.html`, which shows each sentence beside its evidence.

        Args:
            out: The folder for them.
            overwrite: Whether to replace what nlikit wrote there before.
        """
        stored = {"format": FORMAT_VERSION, **self.to_json()}
        with atomic_folder(check_output(out, overwrite, writes=CHECK_FILES)) as folder:
            (folder / "check.json").write_text(json.dumps(stored, indent=1))
            (folder / "check.html").write_text(as_page(self.model, self.threshold, self.answers), "utf-8")


def check(
    model: str | Path,
    file: Source,
    *,
    threshold: float | None = None,
    labels: Order = None,
    prompt: str | Path | None = None,
    columns: Columns = None,
) -> CheckedFile:
    """For each row of a file, whether its documents support each sentence of its answer.

    Args:
        model: A checkpoint's name or folder.
        file: A path, a hub name, a DataFrame or a Dataset.
        threshold: The probability from which a sentence counts as supported.
        labels: The order of the model's outputs, where its configuration does not say.
        prompt: Ask a generative model with this prompt: `default`, or a file.
        columns: The file's columns, like `premise=contexts,hypothesis=result`.
    """
    reading = Reading("claims", threshold)
    rows = every_row(file, columns)
    classifier = load_checkpoint(str(model), labels, prompt)
    checked = reading.check(classifier, list(answers_in(rows.pairs)))
    answers = [replace(answer, id=name) for answer, name in zip(checked, rows.ids(), strict=True)]
    return CheckedFile(str(model), hub_commit(model), reading, answers)
