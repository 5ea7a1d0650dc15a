"""Whether the recording is true of today's code: one model is made again from the data, and compared."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from nlikit.cache import cache_dir
from nlikit.errors import InputError, choose, only
from nlikit.report.table import Table
from nlikit.study import Study
from nlikit.study.plan import named, work_of
from nlikit.study.project import project_root
from nlikit.study.store import Entry, Store
from nlikit.study.waves import Task, scorings
from nlikit.tools.book import chapter_parameters, chapters

_DOWNLOADS = ("data", "glove", "nltk_data")


@dataclass(frozen=True, repr=False)
class Verification:
    """`found` has a row for each recorded result that was computed again."""

    found: pd.DataFrame
    tolerance: float

    @property
    def drifted(self) -> bool:
        return bool((~self.found.same_inputs | (self.found.changed > self.tolerance)).any())

    def __repr__(self) -> str:
        shown = pd.DataFrame(
            {
                "rows": self.found.rows,
                "same inputs": self.found.same_inputs.map({True: "yes", False: "NO"}),
                "labels changed": self.found.changed.map("{:.1f}%".format),
                "largest gap": self.found.gap.map("{:.3g}".format),
            }
        )
        verdict = "has drifted" if self.drifted else "holds"
        return repr(Table(shown, f"The record {verdict}: up to {self.tolerance:g}% of labels may change."))


def verify(
    chapter: str,
    system: str | None = None,
    *,
    seed: int = 0,
    sets: str = "MNLI",
    tolerance: float = 1,
    profile: str = "cpu",
    data: Path | None = None,
) -> Verification:
    """Compute a row of a chapter's table and all that it builds on, with nothing stored or cached."""
    task = _task(chapter, system, seed, sets, chapter_parameters(profile, True, data))
    recorded = Study(profile, mode="replay")
    for step in task:
        recorded.entry(step)  # so that a missing record costs no training
    with _empty_cache():
        study = Study(profile, data_dir=data)
        recording, study.recording = study.recording, None
        for step in task:
            study.entry(step)
        assert recording
        return Verification(_compared(study.store, recording), tolerance)


def _task(chapter: str, system: str | None, seed: int, sets: str, parameters: dict) -> Task:
    notebooks = {path.stem: path for path in chapters(project_root())}
    work = work_of(notebooks[choose("chapter", chapter, notebooks)], parameters)
    if not work:
        raise InputError(f"{chapter} has no runs under this profile.")
    systems, scored_on = named(work[0][0]), {rows.name: rows for rows in work[0][1]}
    name = next(iter(systems)) if system is None else choose("system", system, systems)
    seeds = scorings([(systems[name], list(only("test set", sets, scored_on).values()))])
    if not 0 <= seed < len(seeds):
        raise InputError(f"--seed counts the row's models from 0, and it has {len(seeds)}.")
    return seeds[seed]


@contextmanager
def _empty_cache() -> Iterator[None]:
    """One that holds only what was downloaded."""
    usual, before = cache_dir().absolute(), os.environ.get("NLIKIT_CACHE")
    usual.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=usual) as folder:
        for name in _DOWNLOADS:
            (usual / name).mkdir(exist_ok=True)
            Path(folder, name).symlink_to(usual / name)
        os.environ["NLIKIT_CACHE"] = folder
        try:
            yield
        finally:
            del os.environ["NLIKIT_CACHE"]
            os.environ.update({"NLIKIT_CACHE": before} if before else {})


def _compared(fresh: Store, recording: Store) -> pd.DataFrame:
    rows = {
        _title(new, fresh): _comparison(old, new) for new in fresh if (old := recording.read(new.record.spec))
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _title(entry: Entry, store: Store) -> str:
    spec = entry.record.spec
    on = spec.get("rows", {}).get("name")
    return f"{store.path(spec).stem[:8]} {spec['kind']}" + (f" on {on}" if on else "")


def _comparison(old: Entry, new: Entry) -> dict[str, object]:
    alike = old.table.shape == new.table.shape and list(old.table) == list(new.table)
    found = {
        "rows": len(new.table),
        "same_inputs": alike and old.record.fingerprints == new.record.fingerprints,
    }
    if not alike:
        return found | {"changed": 100.0, "gap": np.nan}
    numbers = list(new.table.select_dtypes("number"))
    labels = old.table.drop(columns=numbers) != new.table.drop(columns=numbers)
    gaps = (old.table[numbers].astype(float) - new.table[numbers].astype(float)).abs()
    return found | {"changed": 100 * max(labels.mean(), default=0.0), "gap": max(gaps.max(), default=0.0)}
