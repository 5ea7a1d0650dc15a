"""Pairs and test sets, however the user names them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.benchmark import Benchmark, sets_in
from nlikit.data.corpora import Corpora
from nlikit.data.evalset import EvalSet, parse_set_names
from nlikit.data.files import as_pairs, read_pairs
from nlikit.data.labels import Order
from nlikit.errors import InputError

Source = Any  # a path, a DataFrame or a datasets.Dataset
Columns = str | Mapping[str, str] | None


def pairs_from(
    source: Source, columns: Columns = None, order: Order = None, labelled: bool = True
) -> pd.DataFrame:
    read = read_pairs if isinstance(source, str | Path) else as_pairs
    return read(source, columns=columns, order=order, labelled=labelled)


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")


def name_of(source: Source) -> str:
    return Path(Path(source).name.removesuffix(".gz")).stem if isinstance(source, str | Path) else "pairs"


def chosen_sets(
    sets: str | Sequence[str] | None,
    file: Source,
    data: str | Path | None,
    columns: Columns,
    file_labels: Order,
    default: str | Sequence[str],
) -> list[EvalSet]:
    if file is None:
        names = parse_set_names(default if sets is None else sets)
        return list(map(Benchmark(Corpora(data)).load, names))
    if sets is not None:
        raise InputError("Give either --sets or --file, not both.")
    return sets_in(pairs_from(file, columns, file_labels), name_of(file))
