"""Whether their documents support the answers in a file."""

import pickle
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from nlikit.cache import digest
from nlikit.checking.checked import CheckedAnswer
from nlikit.checking.reading import Reading
from nlikit.data.files.answer_log import AnswerLog, read_log
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source
from nlikit.data.labels import FileLabels, Order
from nlikit.errors import InputError
from nlikit.messages import progress
from nlikit.models.checkpoint import hub_commit
from nlikit.models.classifier import Classifier
from nlikit.outputs import CHECK_FILES, atomic_folder, check_output
from nlikit.report.checked import answer_lines, summary_text, wrong_citations
from nlikit.report.checked_page import checked_page
from nlikit.scoring.flags import FLAGGED, Summary, summarise, worst_first
from nlikit.tools.check_folder import FORMAT_VERSION, PAGE, RESULTS, CheckedSystem, write_json
from nlikit.tools.checkpoints import load_checkpoint

# Enough pairs to batch well, and few enough to bound the memory and to show progress.
_ANSWERS_AT_A_TIME = 128
# A longer file is printed as its worst few answers.
_PRINTED_WHOLE, _WORST_FEW = 20, 5


class Results:
    """Checked answers by their row. They are kept compressed, as a large file's would fill the memory."""

    def __init__(self) -> None:
        self._packed: list[bytes] = []
        self._verdicts: list[tuple[str, float, bool]] = []

    def append(self, answer: CheckedAnswer) -> None:
        self._packed.append(zlib.compress(pickle.dumps(answer), level=1))
        self._verdicts.append((answer.verdict, answer.support, any(map(wrong_citations, answer.sentences))))

    def answer(self, row: int) -> CheckedAnswer:
        return pickle.loads(zlib.decompress(self._packed[row]))

    def verdicts(self) -> pd.DataFrame:
        return pd.DataFrame(self._verdicts, columns=["verdict", "support", "wrong_citation"])


@dataclass(frozen=True, repr=False, eq=False)
class CheckedFile:
    """A file of checked answers. It prints as `nlikit check` does, and `compare` and `rank` take it."""

    model: str
    commit: str | None
    fingerprint: str
    fast: bool
    reading: Reading
    log: AnswerLog
    results: Results

    @property
    def threshold(self) -> float:
        return self.reading.claim_threshold

    @cached_property
    def answers(self) -> list[CheckedAnswer]:
        """One for each row of the file, in its order."""
        return list(map(self.results.answer, range(len(self.log.answers))))

    @cached_property
    def summary(self) -> Summary:
        """The share of each verdict, and what any labels say about the checker."""
        return summarise(self._verdicts)

    @cached_property
    def groups(self) -> dict[str, Summary]:
        """A summary for each value of the column `by`."""
        if self.log.groups is None:
            return {}
        return {name: summarise(part) for name, part in self._verdicts.groupby(self.log.groups)}

    def __repr__(self) -> str:
        is_large = self.summary.answers > _PRINTED_WHOLE
        rows, lines = list(range(self.summary.answers)), []
        if is_large:
            rows = worst_first(self._verdicts)[: min(_WORST_FEW, self.summary.flagged.n)].tolist()
        if is_large and rows:
            lines.append(
                f"The worst {len(rows)} of {self.summary.answers:,}. --out and --json give them all."
            )
        for row in rows:
            lines += answer_lines(self.results.answer(row), row, self.log.answers[row].question, is_large)
        return "\n".join([*lines, "", summary_text(self.summary, self.log.by, self.groups)]).lstrip("\n")

    def to_frame(self) -> pd.DataFrame:
        """A row for each answer: its `id`, `question`, `answer`, `verdict`, `support` and `flagged`.

        The file's other columns follow. One that has such a name already becomes, say, `file_verdict`.
        """
        frame = pd.DataFrame(
            {
                "id": pd.Series(self.log.ids, dtype="object"),
                "question": [answer.question for answer in self.log.answers],
                "answer": [answer.text for answer in self.log.answers],
                "verdict": self._verdicts.verdict,
                "support": self._verdicts.support,
                "flagged": self._verdicts.verdict.isin(FLAGGED),
            }
        )
        for name, column in self.log.columns.items():
            while name in frame:
                name = f"file_{name}"
            frame[name] = column
        return frame

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return self._about() | {"answers": list(self._records())}

    def write_json(self, stream: TextIO) -> None:
        """Write `to_json` to `stream`, an answer at a time."""
        write_json(self._about(), self._records(), stream)

    def as_system(self, name: str) -> CheckedSystem:
        return CheckedSystem.of(name, self._about(), self._records())

    def save(self, out: str | Path, overwrite: bool = False) -> None:
        """Write `check.json`, and the page `check.html`.

        Args:
            out: The folder for them.
            overwrite: Whether to replace what nlikit wrote there before.
        """
        with atomic_folder(check_output(out, overwrite, writes=CHECK_FILES)) as folder:
            with (folder / RESULTS).open("w", encoding="utf-8") as file:
                write_json({"format": FORMAT_VERSION, **self._about()}, self._records(), file)
            (folder / PAGE).write_text(self._page(), "utf-8", errors="backslashreplace")

    @cached_property
    def _verdicts(self) -> pd.DataFrame:
        return self.results.verdicts().assign(faulty=self.log.faulty)

    def _about(self) -> dict[str, Any]:
        summary = asdict(self.summary, dict_factory=_with_lists)
        if self.log.by is not None:
            groups = {name: asdict(group, dict_factory=_with_lists) for name, group in self.groups.items()}
            summary |= {"by": self.log.by, "groups": groups}
        return {
            "model": self.model,
            "commit": self.commit,
            "fingerprint": self.fingerprint,
            "fast": self.fast,
            "threshold": self.threshold,
            "reading": self.reading.to_json(),
            "summary": summary,
        }

    def _records(self) -> Iterator[dict[str, Any]]:
        for row, columns in enumerate(self.log.records(np.arange(len(self.log.answers)))):
            given = self.log.answers[row]
            yield self.results.answer(row).to_json() | {
                "question": given.question or None,
                "answer": given.text,
                "label": self.log.label(row),
                "columns": columns,
            }

    def _page(self) -> str:
        order = worst_first(self._verdicts)
        return checked_page(
            self.model, self.threshold, self.log, self.results.answer, order, self.summary, self.groups
        )


def check(
    model: str | Path | None = None,
    file: Source = None,
    *,
    by: str | None = None,
    threshold: float | None = None,
    labels: Order = None,
    prompt: str | Path | None = None,
    columns: Columns = None,
    file_labels: FileLabels = None,
    fast: bool = False,
) -> CheckedFile:
    """For each row of a file, whether its documents support each sentence of its answer.

    The model's predictions are cached as they are made, so an interrupted call resumes.

    Args:
        model: A checkpoint's name or folder. Without one, the default checker.
        file: A path, a hub name, a DataFrame or a Dataset. Any of its rows may have a `label`.
        by: Also summarise the answers for each value of this column.
        threshold: The probability from which a sentence counts as supported.
        labels: The order of the model's outputs, where its configuration does not say.
        prompt: Ask a generative model with this prompt: `default`, or a file.
        columns: The file's columns, like `premise=contexts,hypothesis=result`.
        file_labels: What the file's labels stand for, like `1=supported,0=unsupported`.
        fast: Score in 16 or 8 bits, and the close calls again in float32.
    """
    if file is None:
        raise InputError('Name the file of answers, like check(file="answers.jsonl").')
    name = "default" if model is None else str(model)
    reading = Reading("claims", threshold)
    log = read_log(file, columns, file_labels, by)
    classifier = load_checkpoint(name, labels, prompt, fast=fast)
    results = _checked(reading, classifier, log)
    # `--fast` wraps the same weights.
    fingerprint = digest(getattr(classifier, "exact", classifier).fingerprint, classifier.labels)
    return CheckedFile(name, hub_commit(name), fingerprint, fast, reading, log, results)


def _checked(reading: Reading, classifier: Classifier, log: AnswerLog) -> Results:
    results = Results()
    with progress("Checking", len(log.answers), "answer") as bar:
        for start in range(0, len(log.answers), _ANSWERS_AT_A_TIME):
            part = slice(start, start + _ANSWERS_AT_A_TIME)
            checked = reading.check(classifier, log.answers[part])
            for answer, name in zip(checked, log.ids[part], strict=True):
                results.append(replace(answer, id=name))
            bar.update(len(checked))
    return results


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}
