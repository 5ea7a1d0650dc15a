"""Pairs and test sets, however the user names them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.benchmark import Benchmark, sets_in
from nlikit.data.corpora import Corpora
from nlikit.data.evalset import EvalSet, parse_set_names
from nlikit.data.files import as_pairs, read_pairs
from nlikit.data.files.columns import Columns
from nlikit.data.files.notices import readable
from nlikit.data.files.read import hub_parts, is_saved_dataset
from nlikit.data.labels import FileLabels
from nlikit.errors import InputError

Source = Any  # a path, a hub name like hf:OWNER/NAME:SPLIT, a DataFrame or a datasets.Dataset


def pairs_from(
    source: Source, columns: Columns = None, order: FileLabels = None, labelled: bool = True
) -> pd.DataFrame:
    read = read_pairs if isinstance(source, str | Path) else as_pairs
    return read(source, columns=columns, order=order, labelled=labelled)


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")


def names_pairs(source: str) -> bool:
    """Whether `source` is plainly a file, a saved data set or a hub name, and so not the name of a corpus."""
    path = Path(source).expanduser()
    return bool(path.suffix or path.is_file() or is_saved_dataset(path) or hub_parts(source))


def name_of(source: Source) -> str:
    if not isinstance(source, str | Path):
        return "pairs"
    if parts := hub_parts(source):
        return readable("-".join(parts).rpartition("/")[2])
    path = Path(source).expanduser()
    return readable(path.absolute().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem)


def chosen_sets(
    sets: str | Sequence[str] | None,
    file: Source,
    data: str | Path | None,
    columns: Columns,
    file_labels: FileLabels,
    default: str | Sequence[str],
) -> list[EvalSet]:
    if file is None:
        names = parse_set_names(default if sets is None else sets)
        return list(map(Benchmark(Corpora(data)).load, names))
    if sets is not None:
        raise InputError("Give either --sets or --file, not both.")
    return sets_in(pairs_from(file, columns, file_labels), name_of(file))
