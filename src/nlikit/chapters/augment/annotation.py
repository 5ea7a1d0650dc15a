"""A blind labelling task for people, and the labels that they send back."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from nlikit.cache import digest
from nlikit.data.files import read_table, write_table
from nlikit.data.labels import CLASSES, label_name
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.messages import log
from nlikit.outputs import atomic_folder, check_output
from nlikit.report.pages import render_page


def answer_key(labels: Mapping[str, pd.Series]) -> pd.DataFrame:
    """The `method`, `row` and `label` of each item, in a fixed shuffled order and under a blind name."""
    key = pd.concat(
        {method: part.reset_index(drop=True) for method, part in labels.items()}, names=["method", "row"]
    )
    key = key.rename("label").reset_index().sample(frac=1, random_state=0)
    # The task's own mark keeps one task's answers from being read against another's key.
    mark = digest(key.to_numpy().tolist())[:4]
    return key.set_axis(pd.Index([f"q{mark}-{number}" for number in range(1, len(key) + 1)], name="item"))


def in_key_order(key: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each item's row, from each method's table."""
    rows = pd.concat({method: table.reset_index(drop=True) for method, table in tables.items()})
    return rows.loc[list(zip(key.method, key.row, strict=True))].set_axis(key.index)


def write_task(key: pd.DataFrame, tables: Mapping[str, pd.DataFrame], out: str | Path) -> None:
    """`for_annotators/` holds a page and a spreadsheet, either of which will do. `key.csv` stays with you."""
    sheet = in_key_order(key, tables)[TEXT].reset_index()
    items = sheet.to_dict("records")
    page = render_page("nlikit.chapters.augment", "annotate.html", items=items, task=digest(items))
    with atomic_folder(check_output(out, overwrite=False)) as folder:
        write_table(key.reset_index(), folder / "key.csv")
        write_table(sheet.assign(label=""), folder / "for_annotators" / "sheet.xlsx")
        (folder / "for_annotators" / "page.html").write_text(page, encoding="utf-8")


def read_votes(key: pd.DataFrame, paths: Sequence[str | Path]) -> pd.DataFrame:
    """A column for each annotator's file, with gaps, and a row for each item that at least two labelled."""
    if len({Path(path).resolve() for path in paths}) < max(len(paths), 2):
        raise InputError("Give the files of at least two annotators, each once.")
    votes = pd.DataFrame({str(path): _labels(path, key.index) for path in paths})
    for path, missing in votes.isna().sum().loc[lambda counts: counts > 0].items():
        log.warning("%s has no label for %d of the %d items.", path, missing, len(key))
    used = votes.dropna(thresh=2)
    if used.empty:
        raise InputError("No item has the labels of two annotators. Ask them to finish their files.")
    if len(used) < len(key):
        log.warning("Only the %d of the %d items that have two labels or more are used.", len(used), len(key))
    return used


def _labels(path: str | Path, items: pd.Index) -> pd.Series:
    table = read_table(path).rename(columns=lambda name: str(name).strip().lower())
    if not {"item", "label"} <= set(table):
        raise InputError(f"{path} needs the columns item and label.")
    cells = {name: table[name].astype("str").fillna("").str.strip() for name in ("item", "label")}
    table = pd.DataFrame(cells).reset_index(drop=True).query("label != ''")
    table = table.assign(given=table["label"].map(label_name), repeated=table["item"].duplicated())
    faults = []
    for row, item, label, given, repeated in table.set_axis(table.index + 2).itertuples():
        if item not in items or repeated:
            faults.append(f"row {row} {'repeats the item' if repeated else 'is from another task:'} {item}")
        elif given not in CLASSES:
            faults.append(f"row {row} ({item}) has the label {label!r}")
    if faults:
        more = f", and {len(faults) - 10} more" if len(faults) > 10 else ""
        raise InputError(f"In {path}, {'; '.join(faults[:10])}{more}. The labels are {', '.join(CLASSES)}.")
    return table.set_index("item")["given"].reindex(items)
