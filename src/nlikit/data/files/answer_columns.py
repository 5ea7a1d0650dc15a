"""Which columns hold the answer, its documents and its question. Where two could, none is guessed."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

import pandas as pd

from nlikit.data.files.cells import answers_as_text, filled_cells, first_reference
from nlikit.data.files.notices import listed, quoted, warn
from nlikit.data.files.objects import items_of
from nlikit.data.files.passages import is_span
from nlikit.data.files.sheets import as_text, name_key
from nlikit.data.labels import label_name
from nlikit.errors import InputError

# As the tools for retrieval-augmented generation call their columns, and as `name_key` spells that.
ANSWERS = (
    "answer response actualoutput generatedanswer predictedanswer generation completion summary output "
    "outputs modeloutput modelanswer modelresponse llmoutput llmanswer llmresponse generatedtext "
    "generatedsummary reply replies"
)
PASSAGES = (
    "contexts retrievedcontexts retrievalcontext retrievedcontext retrieveddocuments retrieveddocs "
    "retrievedpassages retrievedchunks retrievedtexts retrieved retrievalresults searchresults "
    "sourcedocuments sourcenodes documents docs passages chunks"
)
EVIDENCE = "evidence evidences evidencetext evidencesentences goldevidence doc document"
# Such a column may as well say where the documents came from.
SOURCES = "source sources article text"
QUESTIONS = "question questions query userinput userquery querystr input inputs request prompt messages"
# Names on one line are rivals. A later line counts only where no earlier one has documents.
DOCUMENTS = ["premise premises sentence1", PASSAGES, f"context {EVIDENCE}", SOURCES]
# These names mean an answer only beside a retriever's passages.
_VAGUE_ANSWERS = "result prediction predictions data message messages"
# Data sets give these names to the answer that they expect.
_MAYBE_GOLD = ("answer", "summary")
_GOLD = re.compile(r"gold|expect|reference|truth|true|correct|target|ideal|human|label")
_COUNT_OR_FLAG = re.compile(r"(?i)(?:has|is|n|num)[ _]")
_VERDICT = re.compile(r"(?i)pass(?:ed)?|fail(?:ed)?|contradicted|no claim|unreadable|[01](?:\.\d+)?|")
_ANSWER_WORD = (
    "(?:answer|response|output|completion|generation|summary|reply|result|pred|predict(?:ion|ed))s?"
)
_BY_A_MODEL = re.compile(
    rf".*{_ANSWER_WORD}|{_ANSWER_WORD}(?:text|.*\d.*|.*(?:model|llm|gpt|rag).*)|generated"
)


def column_key(name: str) -> str:
    """`answer` for `Answer (2)` and for `outputs.answer`."""
    return name_key(re.sub(r" \(\d+\)$", "", name).rpartition(".")[2])


def called(columns: Iterable[str], names: str) -> list[str]:
    """Those of the `columns` that have one of the `names`."""
    return [column for column in columns if column_key(column) in names.split()]


def could_be_answers(columns: list[str]) -> list[str]:
    """Those of the `columns` whose names may mean the answer."""
    has_passages = called(columns, f"{PASSAGES} context spans")
    return called(columns, ANSWERS) or (called(columns, _VAGUE_ANSWERS) if has_passages else [])


def answer_column(table: pd.DataFrame, free: list[str]) -> str | None:
    """The answers' column among the `free` ones of `table`."""
    candidates = could_be_answers(free)
    if not candidates:
        return None
    filled = [name for name in candidates if filled_cells(table[name])] or candidates
    # A vague name may also stand for a verdict on the answer.
    texts = [name for name in filled if called([name], ANSWERS) or _holds_text(table[name])] or filled
    first = texts[0]
    rivals = texts
    if column_key(first) in _MAYBE_GOLD:
        unfilled = [name for name in candidates if name not in filled and column_key(name) != "summary"]
        others = [name for name in free if name not in candidates and _may_be_generated(table[name])]
        rivals = [*texts, *unfilled, *others]
    _require_alike(table, rivals, "answer")
    return first


def documents_column(table: pd.DataFrame, free: list[str]) -> str | None:
    """The documents' column among the `free` ones of `table`. One without documents gives way to another."""
    empty, references = [], {}
    for names in DOCUMENTS:
        rivals = []
        for name in called(free, names):
            may_hold_titles = names == SOURCES and column_key(name) != "text"
            if not filled_cells(table[name]):
                empty.append(name)
            elif example := first_reference(table[name], needs_prose=may_hold_titles):
                references[name] = example
            else:
                rivals.append(name)
        if rivals:
            _require_alike(table, rivals, "documents")
            _warn_of_passed_over(rivals[0], [*empty, *references])
            return rivals[0]
    if traces := [name for name in called(free, "spans") if _holds_spans(table[name])]:
        return traces[0]
    for name, example in references.items():
        raise InputError(
            f"the column {quoted(name)} names documents, like {quoted(example)}, and does not hold their "
            f"text. Add the text, or name its column with --columns documents=NAME."
        )
    if gold := called(free, "reference references referencecontexts groundtruth groundtruths"):
        raise InputError(
            f"no column has retrieved documents, and {quoted(gold[0])} usually holds what was expected. "
            f"To check the answers against it, say --columns documents={gold[0]}."
        )
    return empty[0] if empty else None


def question_column(table: pd.DataFrame, columns: Mapping[str, str]) -> str | None:
    """The questions' column, given the `columns` of the other roles. A conversation may hold both."""
    free = [name for name in table if name not in columns.values() or column_key(name) == "messages"]
    candidates = (column for name in QUESTIONS.split() for column in called(free, name))
    return next((name for name in candidates if filled_cells(table[name])), None)


def _require_alike(table: pd.DataFrame, rivals: list[str], role: str) -> None:
    def texts(name: str) -> pd.Series:
        with suppress(InputError):
            return answers_as_text(table[name])
        return as_text(table[name])

    first, *others = rivals
    differing = [name for name in others if not texts(name).equals(texts(first))]
    if differing:
        example = differing[0] if column_key(first) in _MAYBE_GOLD else first
        raise InputError(
            f"the columns {' and '.join(map(quoted, [first, *differing]))} could each be the {role}. "
            f"Choose one, like --columns {role}={example}."
        )


def _warn_of_passed_over(chosen: str, others: list[str]) -> None:
    passed = [quoted(name) for name in others if not called([name], SOURCES)]
    if passed:
        warn(f"there is no text of documents in {listed(passed)}, so {quoted(chosen)} is read.")


def _may_be_generated(column: pd.Series) -> bool:
    """Whether a column of an unusual name, like `gpt4_answer`, may hold a model's answers."""
    name = str(column.name)
    if _GOLD.search(name_key(name)) or _COUNT_OR_FLAG.match(name) or called([name], PASSAGES):
        return False
    wraps_answers = any(isinstance(cell, dict) and called(map(str, cell), ANSWERS) for cell in column[:20])
    return bool(wraps_answers or _BY_A_MODEL.fullmatch(column_key(name))) and _holds_text(column)


def _holds_text(column: pd.Series) -> bool:
    """Whether it may hold answers, and not scores or verdicts."""
    with suppress(InputError):
        texts = answers_as_text(pd.Series(filled_cells(column), dtype="object"))
        return not all(_is_verdict(text) for text in texts)
    return True


def _is_verdict(text: str) -> bool:
    is_label = len(text) > 1 and label_name(text)  # A lone letter may answer a multiple choice.
    return bool(is_label or _VERDICT.fullmatch(text))


def _holds_spans(column: pd.Series) -> bool:
    return any(is_span(item) for cell in filled_cells(column) for item in items_of(cell) or ())
