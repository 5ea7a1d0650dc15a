"""The book's chapters: running and rendering them, listing their runs, and verifying a recorded one."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import nbformat
import numpy as np
import pandas as pd
import papermill
import yaml
from jupyter_client import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from traitlets.config import Config

from nlikit.cache import empty_cache
from nlikit.data.corpora import DataFolders, data_folders
from nlikit.data.evalset import GROUPS, resolve_names
from nlikit.errors import InputError, MissingSectionError, choose
from nlikit.messages import log
from nlikit.outputs import check_output
from nlikit.report.landing import fill_landing_page
from nlikit.report.table import Table
from nlikit.runs.plan import Task, named, runs_in, scorings, work_of
from nlikit.runs.profile import bundled_project, project_root
from nlikit.runs.run import Run
from nlikit.runs.store import Entry, Store
from nlikit.study import Study

PROJECT_FILES = ("_config.yml", "_toc.yml", "notebooks", "params", "book")
_FAIRSEQ = "environment-fairseq.yml"
_MARK = ".made-by-nlikit"


def build_book(profile: str = "cpu", live: bool = False, data: DataFolders = None) -> Path:
    """Run every chapter and render the book. Returns its first page."""
    root = project_root()
    build = (root if Path.cwd().is_relative_to(root) else Path.cwd()) / "_build"
    study = Study(profile, mode="live" if live else "replay", data_dir=data)
    parameters = chapter_parameters(profile, live, data)
    html = build / "html"
    if html.exists() and not (html / _MARK).exists():
        raise InputError(f"{html} was not made by nlikit, and is left alone. Move it, or run elsewhere.")
    if live and study.profile.cluster:  # All at once, so that no chapter waits for another.
        study.launch_all([work for notebook in chapters(root) for work in work_of(notebook, parameters)])
    build.mkdir(exist_ok=True)
    for_kernels = patch.dict(os.environ, NLIKIT_PROJECT=str(root))
    with TemporaryDirectory(prefix="source-", dir=build) as scratch, for_kernels:
        source = Path(scratch)
        _copy_project(root, source, skip=("results",))
        for notebook in chapters(source):
            log.info("Running %s.", notebook.name)
            _run(notebook, parameters)
        if (landing := source / "book" / "index.md").exists():
            fill_landing_page(landing, chapters(source))
        rendered = _render(source)
        (rendered / _MARK).touch()
        shutil.rmtree(html, ignore_errors=True)
        rendered.rename(html)
    return html / "index.html"


def chapter_parameters(profile: str, live: bool, data: DataFolders) -> dict[str, Any]:
    return {
        "profile": str(Path(profile).absolute()) if Path(profile).is_file() else profile,
        "mode": "live" if live else "replay",
        "data_dir": list(map(str, data_folders(data))) if data else None,
    }


def init_project(folder: Path) -> None:
    """Lay out the notebooks, profiles and book. A checkout brings its recording too."""
    for name in PROJECT_FILES:
        if (folder / name).exists():
            raise InputError(f"{folder / name} already exists. Give a new folder.")
    _copy_project(bundled_project(), check_output(folder, overwrite=True))
    if not (folder / _FAIRSEQ).exists():
        shutil.copyfile(bundled_project() / _FAIRSEQ, folder / _FAIRSEQ)


def chapters(root: Path) -> list[Path]:
    """The notebooks in the table of contents."""

    def files(node: Any) -> Iterator[str]:
        if isinstance(node, dict) and "file" in node:
            yield node["file"]
        for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
            yield from files(child)

    paths = (
        root / f"{name.removesuffix('.ipynb')}.ipynb"
        for name in files(yaml.safe_load((root / "_toc.yml").read_bytes()))
    )
    return [path for path in paths if path.exists()]


def _copy_project(root: Path, target: Path, skip: tuple[str, ...] = ()) -> None:
    target.mkdir(parents=True, exist_ok=True)
    for name in PROJECT_FILES:
        if (root / name).is_dir():
            ignore = shutil.ignore_patterns(".*", "__pycache__", *skip)
            shutil.copytree(root / name, target / name, ignore=ignore, copy_function=shutil.copyfile)
        else:
            shutil.copyfile(root / name, target / name)


class _QuietShutdown(AsyncKernelManager):
    """Jupyter interrupts a kernel before it stops it, and the kernel may report that as an error."""

    async def shutdown_kernel(self, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
        await self.request_shutdown(restart)
        await self.finish_shutdown(restart=restart)


def _run(notebook: Path, parameters: dict[str, Any]) -> None:
    source = nbformat.read(notebook, 4)
    try:
        done = papermill.execute_notebook(
            notebook,
            notebook,
            parameters,
            progress_bar=False,
            stderr_file=sys.stderr,
            request_save_on_cell_execute=False,
            kernel_name="nlikit",
            kernel_manager_class=_QuietShutdown,
            config=Config({"KernelManager": {"transport_encryption": "auto"}}),
        )
    except DeadKernelError:
        raise InputError(
            f"The kernel of {notebook.name} died, as it does when memory runs out. Run again to resume, "
            "with more memory or a smaller profile."
        ) from None
    except papermill.PapermillExecutionError as error:
        if error.ename != MissingSectionError.__name__:
            raise InputError(
                f"{notebook.name} failed in cell {error.exec_count}. {error.ename}: {error.evalue}"
            ) from error
        log.warning("%s is not run. %s", notebook.name, error.evalue)
        done = source
        done.cells = [done.cells[0], nbformat.v4.new_markdown_cell(f"**Not run.** {error.evalue}")]
    # The injected cell may hold a local path, and the page's last line names the profile.
    done.cells = [cell for cell in done.cells if "injected-parameters" not in cell.metadata.get("tags", [])]
    done.metadata.pop("papermill", None)
    nbformat.write(done, notebook)


def _render(source: Path) -> Path:
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build", str(source)]
    built = subprocess.run(
        [*command, "--warningiserror", "--keep-going", "--quiet"], stdout=subprocess.DEVNULL
    )
    pages = [
        source / "_build/html" / notebook.relative_to(source).with_suffix(".html")
        for notebook in chapters(source)
    ]
    if built.returncode or not all(page.exists() for page in pages):
        raise InputError("Jupyter Book could not render every page. Its messages are above.")
    return source / "_build" / "html"


def list_runs(profile: str, data: DataFolders = None) -> Table:
    """A row for each run that a live build would need, under the first chapter that asks for it."""
    study, parameters = Study(profile, data_dir=data), chapter_parameters(profile, True, data)
    names: dict[Run, tuple[str, str]] = {}
    needed: set[Run] = set()
    for notebook in chapters(project_root()):
        for systems, sets in work_of(notebook, parameters):
            for name, system in named(systems).items():
                names |= {run: (notebook.stem, name) for run in runs_in(system) if run not in names}
                unscored = [task for task in scorings([(system, sets)]) if not all(map(study.has_key, task))]
                needed.update(runs_in(unscored))
    stored = {run for run in names if run not in needed or (study.has_key(run) and not run.keep_checks)}
    table = pd.DataFrame(
        {
            "chapter": chapter,
            "for": name,
            "model": run.network.model.split("/")[-1],
            "seed": run.seed,
            "stored": "yes" if run in stored else "no",
        }
        for run, (chapter, name) in names.items()
    )
    return Table(
        table.set_index("chapter"), f"{len(names)} runs, of which {len(stored)} are stored or recorded."
    )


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
                "labels changed": self.found.changed.map("{:.1f}%".format).replace("nan%", "–"),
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
    data: DataFolders = None,
) -> Verification:
    """Compute a row of a chapter's table and all that it builds on, with nothing stored or cached."""
    task = _task(chapter, system, seed, sets, chapter_parameters(profile, True, data))
    recorded = Study(profile, mode="replay")
    records = [recorded.entry(step).record for step in task]
    with empty_cache():
        study = Study(profile, data_dir=data)
        if [record.fingerprints for record in records] != list(map(study.fingerprints, task)):
            raise InputError(
                "The record was made from other rows or weights. Either the data folder is not the "
                "recording's, or the code now draws other rows."
            )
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
    rows = {name: (models, tested) for systems, tested in work for name, models in named(systems).items()}
    models, tested = rows[next(iter(rows)) if system is None else choose("system", system, rows)]
    names = resolve_names(sets, [*(rows.name for rows in tested), *GROUPS])
    wanted = {member for name in names for member in GROUPS.get(name, [name])}
    seeds = scorings([(models, [rows for rows in tested if rows.name in wanted or "all" in names])])
    if not 0 <= seed < len(seeds):
        raise InputError(f"--seed counts the row's models from 0, and it has {len(seeds)}.")
    return seeds[seed]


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
    new = replace(new, table=new.table.filter(list(old.table)))  # The record may hold only the labels.
    alike = old.table.shape == new.table.shape
    found = {
        "rows": len(new.table),
        "same_inputs": alike and old.record.fingerprints == new.record.fingerprints,
    }
    if not alike:
        return found | {"changed": 100.0, "gap": np.nan}
    numbers = list(new.table.select_dtypes("number"))
    labels = old.table.drop(columns=numbers) != new.table.drop(columns=numbers)
    gaps = (old.table[numbers].astype(float) - new.table[numbers].astype(float)).abs()
    return found | {"changed": 100 * max(labels.mean(), default=np.nan), "gap": max(gaps.max(), default=0.0)}
