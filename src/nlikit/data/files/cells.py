"""Values of any type as the text that a cell would show."""

import json
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=_plain)


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict | np.ndarray):
        return as_json(value)
    if pd.isna(value):
        return ""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return str(value)


def as_text(column: pd.Series) -> pd.Series:
    """The column as text, with missing values empty."""
    if column.dtype == "str" or column.dtype.kind in "iufb":
        return column.astype("str").fillna("")
    return pd.Series(list(map(cell_text, column)), index=column.index, dtype="str", name=column.name)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else cell_text(value)
