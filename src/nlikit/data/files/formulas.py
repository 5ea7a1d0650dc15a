"""A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe stands before it."""

import pandas as pd

from nlikit.data.files.notices import warn

# Apostrophes that were there already get one more, so that taking one off restores any text.
_FORMULA = r"'*[ \t\r\n]*[=+\-@]"
_HARMLESS = r"-|[+-][0-9]*\.?[0-9]+(?:[eE][+-]?[0-9]+)?"


def guarded(texts: pd.Series) -> pd.Series:
    risky = texts.str.match(_FORMULA) & ~texts.str.fullmatch(_HARMLESS)
    return texts.mask(risky, "'" + texts) if risky.any() else texts


def unguarded(table: pd.DataFrame) -> pd.DataFrame:
    table.columns = _restored(table.columns.to_series().astype("str"))[0].tolist()
    total = 0
    for name in table:
        table[name], count = _restored(table[name])
        total += count
    if total:
        warn(f"took the apostrophe that guards against formulas (as in '=1+1) off {total:,} cell(s).")
    return table


def _restored(texts: pd.Series) -> tuple[pd.Series, int]:
    marked = texts.str.match("'" + _FORMULA)
    return (texts.mask(marked, texts.str[1:]) if marked.any() else texts), int(marked.sum())
