"""Running the chapters, and rendering them as a book."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import nbformat
import papermill
import yaml

from nlikit.errors import InputError, MissingSectionError
from nlikit.outputs import claim
from nlikit.progress import log
from nlikit.report.landing import fill_landing_page
from nlikit.runs.plan import work_of
from nlikit.runs.project import own_project, project_root
from nlikit.study import Study

PROJECT_FILES = ("_config.yml", "_toc.yml", "notebooks", "params", "book")
_FAIRSEQ = "environment-fairseq.yml"
_MARK = ".made-by-nlikit"


def build_book(profile: str = "cpu", live: bool = False, data: Path | None = None) -> Path:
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


def chapter_parameters(profile: str, live: bool, data: Path | None) -> dict[str, Any]:
    return {
        "profile": str(Path(profile).absolute()) if Path(profile).is_file() else profile,
        "mode": "live" if live else "replay",
        "data_dir": str(data.absolute()) if data else None,
    }


def init_project(folder: Path) -> None:
    """Lay out the notebooks, profiles and book. A checkout brings its recording too."""
    for name in PROJECT_FILES:
        if (folder / name).exists():
            raise InputError(f"{folder / name} already exists. Give a new folder.")
    _copy_project(own_project(), claim(folder, overwrite=True))
    if not (folder / _FAIRSEQ).exists():
        shutil.copyfile(own_project() / _FAIRSEQ, folder / _FAIRSEQ)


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
        )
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
