"""From a file, a folder or a hub name to a table. A file's format is told by its content before its name."""

import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.files.arrow import arrow_table, dataset_rows, read_parquet
from nlikit.data.files.content import decode, format_suffix, read_content
from nlikit.data.files.delimited import lines, read_delimited
from nlikit.data.files.given import GivenTable
from nlikit.data.files.notices import LIMITS, about, beyond, listed
from nlikit.data.files.originals.arrow import ArrowOriginal
from nlikit.data.files.originals.delimited import DelimitedOriginal
from nlikit.data.files.originals.records import JSON_SUFFIXES, JsonOriginal
from nlikit.data.files.originals.workbook import WorkbookOriginal
from nlikit.data.files.records import read_records
from nlikit.data.files.sheets import SheetChoice, column_names
from nlikit.data.files.workbook import read_workbook
from nlikit.errors import InputError

_JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_HUB_FORMS = "hf:OWNER/NAME:SPLIT or hf:OWNER/NAME:CONFIG:SPLIT"


def read_table(path: Path | str) -> pd.DataFrame:
    """The table in a CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, plain or gzipped, or in a data set.

    The cells of CSV, TSV and xlsx files are text, and empty ones are "". The others keep their types.
    """
    with about(path):
        return numbered_table(path).reset_index(drop=True)


def read_lines(path: Path | str) -> list[str]:
    """The lines of a plain or gzipped text file, without their ends. Empty lines are kept."""
    with about(path):
        text, _ = decode(read_content(Path(path).expanduser()))
        return [line.rstrip("\r\n") for line in lines(text)]


def numbered_table(
    source: Path | str, expected: Collection[str] = (), sheets: SheetChoice = None
) -> pd.DataFrame:
    """The table of `read_given`, for a caller that will not write it back."""
    return read_given(source, expected, sheets).table


def read_given(source: Path | str, expected: Collection[str] = (), sheets: SheetChoice = None) -> GivenTable:
    """The table, indexed by the line, row or record where the user will find each row, and its original.

    Args:
        source: A file, a folder that `save_to_disk` wrote, or a name on the hub.
        expected: The name keys of likely columns, which tell the header from a title.
        sheets: Chooses among a workbook's sheets that have such a header.
    """
    path = Path(source).expanduser()
    if hub_parts(source) or is_saved_dataset(path):
        given = given_dataset(_dataset(path))
    elif path.is_dir():
        raise InputError("this is a folder, and not one that `save_to_disk` wrote. Name a file in it.")
    elif not path.exists() and re.fullmatch(r"\w[\w.-]*/[\w:-]+", path.as_posix()):
        raise InputError(f"No such file or directory. A data set on the hub is named like {_HUB_FORMS}.")
    else:
        given = _given_file(path, expected, sheets)
    for _, column in given.table.select_dtypes("str").items():
        too_long = column.str.len() > LIMITS["characters in a field"]
        if too_long.any():
            raise beyond("characters in a field", f"{column.index.name} {too_long.idxmax()}")
    return given


def hub_parts(source: Path | str) -> list[str]:
    """The name, config and split in `hf:OWNER/NAME:CONFIG:SPLIT`, as far as given. A path has none."""
    match = re.fullmatch(r"hf:/*(?:datasets/)?(.+)", Path(source).as_posix())
    # A split may be sliced, like test[:100].
    return re.split(r":(?![^\[]*\])", match[1], maxsplit=2) if match else []


def is_saved_dataset(path: Path) -> bool:
    return (path / "state.json").is_file() or (path / "dataset_dict.json").is_file()


def given_dataset(dataset: Any) -> GivenTable:
    rows = dataset_rows(dataset)
    return GivenTable(arrow_table(rows), ArrowOriginal(rows))


def _dataset(path: Path) -> Any:
    import datasets

    parts = hub_parts(path)
    try:
        if parts:
            name, *options = parts
            config, split = [None, None, *options][-2:]
            dataset = datasets.load_dataset(name, config, split=split or None)
        else:
            dataset = datasets.load_from_disk(str(path))
    except Exception as error:  # The library passes on those of every file format and HTTP client.
        advice = f"Name it like {_HUB_FORMS}." if parts else "Save it again."
        raise InputError(f"cannot load the data set ({error}). {advice}") from error
    if not isinstance(dataset, dict):
        return dataset
    if len(dataset) != 1:
        names = [f"{path}{':' if parts else '/'}{split}" for split in dataset]
        raise InputError(f"choose one of its splits: {listed(names, most=20)}.")
    return next(iter(dataset.values()))


def _given_file(path: Path, expected: Collection[str], sheets: SheetChoice) -> GivenTable:
    content = read_content(path)
    if content.startswith(b"PAR1\x15"):
        rows = read_parquet(content)
        return GivenTable(arrow_table(rows), ArrowOriginal(rows))
    if content.startswith(b"PK\x03\x04"):
        table, title, (header_row, header) = read_workbook(io.BytesIO(content), expected, sheets)
        return GivenTable(table, WorkbookOriginal(content, title, header_row, column_names(header)))
    text, encoding = decode(content)
    del content
    suffix = format_suffix(path)
    if suffix in JSON_SUFFIXES or _JSON_START.match(text):
        table, keys = read_records(text, expected)
        return GivenTable(table, JsonOriginal(text, encoding, suffix, keys))
    table, dialect = read_delimited(text, suffix, expected)
    return GivenTable(table, DelimitedOriginal(text, encoding, suffix, dialect))
