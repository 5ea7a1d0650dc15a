"""Selections of test rows that are slow to find, kept on disk as row numbers."""

import inspect
import json
from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from nlikit.cache import atomic, cache_dir, digest
from nlikit.data.pairs import fingerprint

# Raise this whenever a builder would select other rows from the same tables and parameters.
VERSION = 1


def remembered(
    select: Callable[..., pd.DataFrame], train: pd.DataFrame, test: pd.DataFrame, **parameters: float
) -> pd.DataFrame:
    """`select(train, test, **parameters)`, computed once for these tables and parameters."""
    settings = inspect.signature(select).bind_partial(**parameters)
    settings.apply_defaults()
    key = digest(VERSION, select.__name__, settings.arguments, fingerprint(train), fingerprint(test))
    path = cache_dir() / "rebuilt" / f"{key}.json"
    with suppress(FileNotFoundError, ValueError, TypeError, IndexError):  # Not there yet, or damaged.
        return test.iloc[json.loads(path.read_text())]
    rows = select(train, test.reset_index(drop=True), **parameters).index.tolist()
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(rows))
    return test.iloc[rows]
