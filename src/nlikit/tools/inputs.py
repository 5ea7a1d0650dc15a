"""Pairs and test sets, however the user names them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.benchmark import Benchmark, sets_in
from nlikit.data.corpora import Corpora, DataFolders
from nlikit.data.evalset import EvalSet, parse_set_names
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source, labelled_rows
from nlikit.data.files.notices import readable
from nlikit.data.files.read import hub_parts, is_saved_dataset
from nlikit.data.labels import FileLabels
from nlikit.data.stress import as_one_table, sets_of_table, with_stress_tests
from nlikit.errors import InputError
from nlikit.messages import log, notice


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


def several(given: Any) -> list[Any]:
    """A list of none, one or more."""
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


def chosen_sets(
    sets: str | Sequence[str] | None,
    file: Source | Sequence[Source],
    data: DataFolders,
    columns: Columns,
    file_labels: FileLabels,
    default: str | Sequence[str],
    limit: int | None = None,
    stress: bool = False,
    only_available: bool = False,
) -> tuple[list[EvalSet], dict[str, str]]:
    """The sets, and why others are left out. A missing corpus is an error, unless `only_available`."""
    if not several(file):
        if stress:
            raise InputError("--stress derives its tests from your own pairs. Name them with --file.")
        names = parse_set_names(default if sets is None else sets)
        return _benchmark_sets(names, data, limit, only_available)
    if sets is not None:
        raise InputError("Give either --sets or --file, not both.")
    found: list[EvalSet] = []
    left_out: dict[str, str] = {}
    for source, name in zip(several(file), _distinct_names(several(file)), strict=True):
        read = labelled_rows(
            source, columns, file_labels, not stress, split="test", one_of_several=len(several(file)) > 1
        )
        pairs = _labelled_if_any(read.pairs.reset_index(drop=True), name)
        written = sets_of_table(pairs, read.mode)
        if written and limit is None:
            found += written
            continue
        for whole in [one for one in written if not one.derived_from] or sets_in(pairs, name, read.mode):
            derived, unsuited = (
                with_stress_tests(whole, limit) if stress or written else ([whole.sample(limit)], {})
            )
            found, left_out = found + derived, left_out | unsuited
    if repeated := [name for name, count in Counter(one.name for one in found).items() if count > 1]:
        raise InputError(
            f"Two of the files have a set called {repeated[0]}. Score them apart, or rename one."
        )
    return found, left_out


def _benchmark_sets(
    names: Sequence[str], data: DataFolders, limit: int | None, only_available: bool
) -> tuple[list[EvalSet], dict[str, str]]:
    benchmark, found, faults = Benchmark(Corpora(data)), [], {}
    for name in names:
        try:
            found.append(benchmark.load(name).sample(limit))
        except InputError as fault:
            if not only_available:
                raise
            faults[name] = fault
    if not found:
        raise faults[names[0]]
    return found, {
        name: f"the data could not be had. {' '.join(str(fault).split())}" for name, fault in faults.items()
    }


def _labelled_if_any(pairs: pd.DataFrame, name: str) -> pd.DataFrame:
    if 0 < (lacking := int(pairs.label.isna().sum())) < len(pairs):
        notice(f"{name}: dropped {lacking:,} unlabelled rows.")
        return pairs[pairs.label.notna()]
    return pairs


def _distinct_names(sources: Sequence[Source]) -> list[str]:
    """Files with one stem are told apart by their folders, or else by their places."""
    names = list(map(name_of, sources))

    def longer(source: Source, name: str) -> str:
        return (
            f"{readable(Path(source).absolute().parent.name)}/{name}"
            if isinstance(source, str | Path)
            else name
        )

    names = [
        longer(source, name) if names.count(name) > 1 else name
        for source, name in zip(sources, names, strict=True)
    ]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def stress_tests(
    file: Source, *, limit: int | None = None, columns: Columns = None, file_labels: FileLabels = None
) -> pd.DataFrame:
    """The pairs, then each derived set. `split` names the set. `score` takes the table back as its `file`."""
    check_limit(limit)
    sets, left_out = chosen_sets(None, file, None, columns, file_labels, (), limit, stress=True)
    for name, reason in left_out.items():
        log.warning("Left out: %s, because %s.", name, reason)
    return as_one_table(sets)
