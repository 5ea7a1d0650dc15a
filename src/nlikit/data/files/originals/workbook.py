"""An xlsx workbook, copied with its sheets, and with each cell's type and style."""

import io
import warnings
from bisect import bisect_left, bisect_right
from copy import copy
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import pandas as pd

from nlikit.data.files.notices import warn
from nlikit.data.files.originals import Edit, Original
from nlikit.data.files.sheets import cell_text
from nlikit.data.files.workbook import has_result, open_workbook
from nlikit.data.files.write import save_workbook, set_cell


@dataclass(frozen=True)
class WorkbookOriginal(Original):
    """`title` names the sheet that was read, and `names` has the table's name for each of its columns."""

    content: bytes
    title: str
    header_row: int
    names: list[str]

    def suffixes(self, edit: Edit) -> list[str]:
        return [".xlsx"]

    def write(self, edit: Edit, file: io.BufferedIOBase, suffix: str) -> None:
        # openpyxl warns of every style and extension that it skips.
        with warnings.catch_warnings(action="ignore"):
            book = self._with_results()
            sheet = book[self.title]
            self._add_columns(sheet, edit)
            _remove_rows(sheet, edit.numbers[~edit.kept].tolist())
            save_workbook(book, file)

    def typed(self, table: pd.DataFrame) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore"):
            sheet = open_workbook(io.BytesIO(self.content), results=True)[self.title]
            sheet.reset_dimensions()
            rows = dict(enumerate(sheet.iter_rows(max_col=len(self.names), values_only=True), 1))
        columns = {}
        for name, texts in table.items():
            place = self.names.index(name)
            columns[name] = _typed_column(texts, [rows[number][place] for number in table.index])
        return pd.DataFrame(columns)

    def _with_results(self) -> Any:
        """openpyxl saves a formula without its result, so every program but a spreadsheet would see none."""
        import openpyxl  # It is slow to load.

        book = openpyxl.load_workbook(io.BytesIO(self.content), data_only=True)
        with_formulas = open_workbook(io.BytesIO(self.content))
        replaced = 0
        for sheet in with_formulas.worksheets:
            sheet.reset_dimensions()
            for given in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
                cell = book[sheet.title].cell(given.row, given.column)
                if given.data_type == "f" and has_result(cell):
                    replaced += 1
                elif given.data_type == "f":
                    cell.value = given.value
                if cell.data_type == "n" and cell.value is not None:
                    set_cell(cell, cell.value)
        if replaced:
            warn(f"{replaced:,} cell(s) hold the result of your formula, and not the formula.")
        return book

    def _add_columns(self, sheet: Any, edit: Edit) -> None:
        if edit.added.columns.empty:
            return
        header = sheet[self.header_row]
        for cell in header:
            if str(cell.value).strip() in edit.renamed:
                cell.value = edit.renamed[cell.value.strip()]
        for table in sheet.tables.values():  # Excel wants a table's names to be those in its header.
            for column in table.tableColumns:
                column.name = edit.renamed.get(column.name.strip(), column.name)
        last_name = [cell for cell in header if cell.value is not None][-1]
        filled = (cell.column for row in sheet.iter_rows() for cell in row if cell.value is not None)
        merged = (area.max_col for area in sheet.merged_cells.ranges if area.max_row >= self.header_row)
        first_free = max(max(filled), max(merged, default=0)) + 1
        for column, (name, values) in enumerate(edit.added.items(), first_free):
            heading = sheet.cell(self.header_row, column, name)
            for part in ("font", "fill", "border", "alignment"):
                setattr(heading, part, copy(getattr(last_name, part)))
            for row, value in zip(edit.numbers[edit.kept].tolist(), values.tolist(), strict=True):
                set_cell(sheet.cell(row, column), value)


def _typed_column(texts: pd.Series, values: list[Any]) -> pd.Series:
    """The sheet's `values` where they are what the `texts` spell. An empty cell among them is missing."""
    if all(isinstance(value, str | None) for value in values):
        return texts
    cells = [value if cell_text(value) == text else text for value, text in zip(values, texts, strict=True)]
    return pd.Series(cells, texts.index, "object").convert_dtypes()


def _remove_rows(sheet: Any, removed: list[int]) -> None:
    """`delete_rows` would move all the lower rows for each one, and leave their heights and links behind."""
    from openpyxl.worksheet.cell_range import CellRange

    if not removed:
        return
    last_row, last_column = sheet.max_row, sheet.max_column
    merged = [copy(area) for area in sheet.merged_cells.ranges]
    for area in merged:
        sheet.unmerge_cells(area.coord)
    for count, (gap, next_gap) in enumerate(pairwise([*removed, last_row + 1]), 1):
        if next_gap > gap + 1:
            between = CellRange(min_col=1, min_row=gap + 1, max_col=last_column, max_row=next_gap - 1)
            sheet.move_range(between, rows=-count, translate=True)
    sheet.delete_rows(last_row - len(removed) + 1, len(removed))

    for row in sheet.iter_rows(min_row=removed[0]):
        for cell in row:
            if cell.hyperlink:
                cell.hyperlink.ref = cell.coordinate
    _move_row_heights(sheet, removed)
    for area in merged:
        if moved := _without_rows(area.coord, removed):
            sheet.merge_cells(moved)
    tables = list(sheet.tables.values())
    for part in [sheet.auto_filter, *tables, *(table.autoFilter for table in tables)]:
        if part is not None and part.ref:
            part.ref = _without_rows(part.ref, removed) or part.ref


def _move_row_heights(sheet: Any, removed: list[int]) -> None:
    gone = set(removed)
    dimensions = [(row, dimension) for row, dimension in sheet.row_dimensions.items() if row not in gone]
    sheet.row_dimensions.clear()
    for row, dimension in dimensions:
        dimension.index = row - bisect_left(removed, row)
        sheet.row_dimensions[dimension.index] = dimension


def _without_rows(area: str, removed: list[int]) -> str | None:
    """Where an area like `A1:C9` lies once the rows are gone. None if all its rows are."""
    from openpyxl.utils import get_column_letter, range_boundaries

    left, top, right, bottom = range_boundaries(area)
    if None in (left, top):  # It spans whole rows or columns.
        return area
    top, bottom = top - bisect_left(removed, top), bottom - bisect_right(removed, bottom)
    return f"{get_column_letter(left)}{top}:{get_column_letter(right)}{bottom}" if top <= bottom else None
