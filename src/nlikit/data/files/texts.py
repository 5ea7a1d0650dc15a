"""The texts of a table's pairs, given which column has which role."""

from collections.abc import Mapping

import pandas as pd

from nlikit.data.answers import MODE, PASSAGES, QUESTION, Mode, Passage, joined
from nlikit.data.files.answer_columns import called
from nlikit.data.files.cells import (
    answers_as_text,
    documents_as_passages,
    hypotheses_as_text,
    premises_as_passages,
    questions_as_text,
)
from nlikit.data.files.sheets import as_text
from nlikit.data.pairs import TEXT


def texts_of(
    table: pd.DataFrame, columns: Mapping[str, str], mode: Mode, is_sheet: bool
) -> dict[str, pd.Series]:
    """The premises and the hypotheses, with any passages and questions, as a table of pairs names them.

    Args:
        table: The user's table.
        columns: Its column for each role.
        mode: `claims` for a file of answers.
        is_sheet: Whether it was a CSV file or a workbook, where the line ends within a cell are those of the
            program that saved it. Those of answers become LF.
    """
    cells = {role: table[columns[role]] for role in (*TEXT, QUESTION) if role in columns}
    if mode != "claims":
        texts = _of_pairs(cells)
    elif MODE in table:  # nlikit wrote these texts, with their passages beside them.
        texts = {role: as_text(column) for role, column in cells.items()}
    else:
        if is_sheet:
            cells = {
                role: as_text(one).str.replace(r"\r*\n|\r", "\n", regex=True) for role, one in cells.items()
            }
        texts = _of_answers(cells, _is_from_deepeval(columns))
    if PASSAGES in table and PASSAGES not in texts:
        texts[PASSAGES] = documents_as_passages(table[PASSAGES])
    return texts


def _of_pairs(cells: Mapping[str, pd.Series]) -> dict[str, pd.Series]:
    passages = premises_as_passages(cells["premise"])
    hypotheses = hypotheses_as_text(cells["hypothesis"])
    if passages is None:
        return {"premise": as_text(cells["premise"]), "hypothesis": hypotheses}
    premises = passages.map(lambda parts: joined(parts, " ")).astype("str")
    return {"premise": premises, "hypothesis": hypotheses, PASSAGES: passages}


def _of_answers(cells: Mapping[str, pd.Series], joined_by_bars: bool) -> dict[str, pd.Series]:
    documents = cells["premise"]
    passages = documents_as_passages(documents, joined_by_bars)
    # A plain text stays the premise to the letter, so that offsets into the one fit the other.
    is_plain = [
        isinstance(cell, str) and parts == ((Passage(cell),) if cell.strip() else ())
        for cell, parts in zip(documents, passages, strict=True)
    ]
    premises = passages.map(joined).astype("object").mask(is_plain, documents).astype("str")
    texts = {"premise": premises, "hypothesis": answers_as_text(cells["hypothesis"])}
    if not all(is_plain):
        texts[PASSAGES] = passages
    if QUESTION in cells:
        texts[QUESTION] = questions_as_text(cells[QUESTION])
    return texts


def _is_from_deepeval(columns: Mapping[str, str]) -> bool:
    documents, answers = ([columns[role]] for role in TEXT)
    is_its_context = called(documents, "context") and called(answers, "actualoutput")
    return bool(called(documents, "retrievalcontext") or is_its_context)
