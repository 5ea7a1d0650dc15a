"""The page on which a reader goes through checked answers, and labels them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nlikit.cache import digest
from nlikit.checking.checked import CheckedAnswer, CheckedSentence
from nlikit.data.files.answer_columns import called, could_be_answers
from nlikit.data.files.answer_log import AnswerLog, as_plain
from nlikit.messages import without_folders
from nlikit.report.checked import citation_fault, findings, group_table, why_no_claim, wrong_citations
from nlikit.report.pages import render_page
from nlikit.scoring.flags import Summary

# A browser opens no page with a whole day's traffic. A larger file is shown by these two parts.
WORST, SAMPLED = 1000, 4000
# The columns of the file that the page saves. Not `answer`, which may also name a gold answer.
_OWN_COLUMNS = "id question contexts response label labels goldlabel"
_LARGEST_EXACT = 2**53  # JavaScript rounds a whole number beyond this.


def checked_page(
    model: str,
    threshold: float,
    log: AnswerLog,
    checked: Callable[[int], CheckedAnswer],
    worst_first: np.ndarray,
    summary: Summary,
    groups: Mapping[str, Summary],
) -> str:
    """One file of HTML, which needs no network.

    Args:
        model: The checker's name.
        threshold: The support from which a sentence is supported.
        log: The answers as they were given.
        checked: Gives the result for a row of `log`.
        worst_first: The rows of `log` in that order.
        summary: Of all answers.
        groups: The summary of each of the groups of `log`.
    """
    total = len(log.answers)
    draws = np.random.default_rng(0).permutation(total)
    sampled = draws < (total if total <= WORST + SAMPLED else SAMPLED)
    rows = worst_first[sampled[worst_first] | (np.arange(total) < WORST)]
    answers = [
        _judged(checked(row))
        | {"row": row, "draw": int(draws[row]) if sampled[row] else None, "label": log.label(row)}
        | {"given": _given(log, row, columns)}
        for row, columns in zip(rows.tolist(), log.records(rows), strict=True)
    ]
    # The same answers keep their labels in the browser when they are checked again.
    task = digest([digest(repr(answer), log.label(row)) for row, answer in enumerate(log.answers)])
    return render_page(
        "nlikit.report",
        "checked.html",
        model=without_folders(model),
        threshold=threshold,
        summary=summary,
        findings=findings(summary),
        by=log.by,
        groups=None if log.by is None else group_table(log.by, groups)._repr_html_(),
        worst=WORST,
        sampled=int(sampled.sum()),
        answers=answers,
        task=task,
    )


def _judged(answer: CheckedAnswer) -> dict[str, Any]:
    sentences = list(map(_sentence, answer.sentences))
    return {"verdict": answer.verdict, "support": round(answer.support, 4), "sentences": sentences}


def _sentence(sentence: CheckedSentence) -> dict[str, Any]:
    """Its texts are cut from the answer and the passages, which the page has anyway."""
    shown: dict[str, Any] = {
        "start": sentence.start,
        "end": sentence.end,
        "verdict": sentence.verdict,
        "support": round(sentence.support, 4),
        "evidence": [(one.passage, one.start, one.end) for one in sentence.evidence],
        "wrongCitations": list(map(citation_fault, wrong_citations(sentence))),
    }
    if sentence.verdict == "no claim":
        shown["reason"] = why_no_claim(sentence)
    if sentence.claim and sentence.claim.split() != sentence.text.split():
        shown["claim"] = sentence.claim
    return shown


def _given(log: AnswerLog, row: int, columns: dict[str, Any]) -> dict[str, Any]:
    """The row as the page saves it. Lists and objects among the other columns may be large, and stay out."""
    answer = log.answers[row]
    others = {name: value for name, value in columns.items() if not isinstance(value, list | dict)}
    others.pop(log.label_column or "", None)
    if log.groups is not None and "." in log.groups.name:  # A field of such an object is needed for --by.
        others.setdefault(log.groups.name, log.groups[row])
    given = {"id": as_plain(log.ids[row])} if log.ids[row] is not None else {}
    given |= {"question": answer.question} if answer.question else {}
    given |= {"contexts": [passage.to_json() for passage in answer.passages], "response": answer.text}
    given |= {_beside_own(name): value for name, value in others.items()}
    return {name: str(value) if _is_too_long(value) else value for name, value in given.items()}


def _beside_own(name: str) -> str:
    """A name under which the column is not read in place of one of the page's own."""
    is_rival = called([name], _OWN_COLUMNS) or could_be_answers([name])
    return f"file_{name.replace('.', '_')}" if is_rival else name


def _is_too_long(value: object) -> bool:
    return isinstance(value, int) and abs(value) >= _LARGEST_EXACT
