"""Answers that were checked against their documents, and their summary, as `check` prints them."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from nlikit.checking.checked import CheckedAnswer, CheckedSentence, Citation
from nlikit.messages import printable
from nlikit.report.table import Cell, Table, interval, number
from nlikit.scoring.flags import FLAGGED, EstimatedShare, Share, Summary

_MOST_GROUPS = 30
_SENTENCES_IN_BRIEF = 3
_INDENT = " " * 21


def answer_lines(answer: CheckedAnswer, row: int, question: str, brief: bool = False) -> list[str]:
    """An answer with each sentence and its closest evidence.

    Args:
        answer: The one to show.
        row: Its place in the file, from 0. That names it if it has no id.
        question: The one that it answers, or nothing.
        brief: Whether to show only its weakest sentences that have a fault.
    """
    lines = [f"Answer {row + 1 if answer.id is None else answer.id}: {answer.verdict}"]
    if question:
        lines.append(f"  {'question':<19}{question}")
    shown = answer.sentences
    if brief:
        faulty = [one for one in shown if one.verdict in FLAGGED or wrong_citations(one)]
        shown = sorted(faulty, key=lambda one: one.support)[:_SENTENCES_IN_BRIEF]
    for sentence in shown:
        lines += _sentence_lines(sentence)
    if len(shown) < len(answer.sentences):
        lines.append(f"  and {counted(len(answer.sentences) - len(shown), 'other sentence')}")
    return list(map(printable, lines))


def wrong_citations(sentence: CheckedSentence) -> list[Citation]:
    return [citation for citation in sentence.citations if citation.verdict in FLAGGED]


def citation_fault(citation: Citation) -> str:
    if citation.passage is None:
        return f"{citation.text} names no passage"
    fault = "contradicts" if citation.verdict == "contradicted" else "does not support"
    return f"{citation.text} names passage {citation.passage + 1}, which {fault} the sentence"


def why_no_claim(sentence: CheckedSentence) -> str:
    return "code, not checked" if sentence.reason == "code" else sentence.reason or "nothing to check"


def _sentence_lines(sentence: CheckedSentence) -> Iterator[str]:
    text = _on_one_line(sentence.text)
    if sentence.verdict == "no claim":
        yield f"  {sentence.verdict:<19}{text}  ({why_no_claim(sentence)})"
        return
    yield f"  {sentence.verdict:<12} {sentence.support:.2f}  {text}"
    if sentence.claim and _on_one_line(sentence.claim) != text:
        yield f"{_INDENT}read as: {_on_one_line(sentence.claim)}"
    for evidence in sentence.evidence[:1]:
        yield f"{_INDENT}passage {evidence.passage + 1}: {_on_one_line(evidence.text)}"
    for citation in wrong_citations(sentence):
        yield f"{_INDENT}wrong citation: {citation_fault(citation)}"


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def verdict_table(summary: Summary) -> Table:
    rows = {
        verdict: {"answers": f"{part.n:,}", "%": number(part.share), "95% interval": interval(part.ci)}
        for verdict, part in summary.verdicts.items()
    }
    return Table(pd.DataFrame(rows).T)


def group_table(column: str, groups: Mapping[str, Summary]) -> Table:
    """The largest `groups`, which are the values of `column`."""
    largest = set(sorted(groups, key=lambda name: -groups[name].answers)[:_MOST_GROUPS])
    shown = {name: group for name, group in groups.items() if name in largest}
    rows = []
    for group in shown.values():
        row: dict[str, object] = {"answers": f"{group.answers:,}"}
        row |= {verdict: _cell(part) for verdict, part in group.verdicts.items()}
        if group.labelled and group.labelled.estimate:
            row["faulty (estimate)"] = _cell(group.labelled.estimate)
        rows.append(row)
    names = pd.Index([name or "(empty)" for name in shown], name=column)
    caption = "Percentages of each row's answers, with 95% intervals."
    if len(shown) < len(groups):
        caption += f" These are the {len(shown)} largest of {len(groups):,} groups. The JSON has them all."
    return Table(pd.DataFrame(rows, names).fillna("–"), caption, user_sets=set(names))


def findings(summary: Summary) -> list[str]:
    """What the summary comes to, a sentence each."""
    flagged = summary.flagged
    sentences = [f"Flagged: {flagged.n:,} of {counted(flagged.of, 'answer')}, {_percent(flagged)}."]
    if summary.wrong_citations.n:
        sentences.append(f"Answers with a wrong citation: {_out_of(summary.wrong_citations)}.")
    labelled = summary.labelled
    if labelled is None:
        return [*sentences, "The checker errs too, so read the evidence, and label a random few."]
    sentences.append(f"Labelled answers that are faulty: {_out_of(labelled.faulty)}.")
    if labelled.flags_right:
        sentences.append(f"Flags that are right: {_out_of(labelled.flags_right)}.")
    if labelled.faults_caught:
        sentences.append(f"Faults that are caught: {_out_of(labelled.faults_caught)}.")
    if labelled.answers == summary.answers:
        return sentences
    if labelled.estimate is None:
        return [
            *sentences,
            "The share of faulty answers is not estimated. That needs labels on a random sample, and the "
            "labelled answers differ in support from the others by more than chance allows.",
        ]
    return [
        *sentences,
        f"Faulty answers in all, estimated from labels and flags: {_percent(labelled.estimate)}.",
        "That holds only if the labelled answers are a random sample.",
    ]


def summary_text(summary: Summary, column: str | None, groups: Mapping[str, Summary]) -> str:
    parts: Sequence[str] = [repr(verdict_table(summary)), *findings(summary)]
    return "\n".join(parts if column is None else [repr(group_table(column, groups)), "", *parts])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _cell(part: Share | EstimatedShare) -> Cell:
    return Cell(number(part.share), (interval(part.ci),))


def _percent(part: Share | EstimatedShare) -> str:
    return f"{number(part.share)}% {interval(part.ci)}"


def _out_of(part: Share) -> str:
    return f"{part.n:,} of {part.of:,}, {_percent(part)}"
