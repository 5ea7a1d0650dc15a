"""Putting a corpus's splits into the cache, each by the first of its routes that works."""

import shutil
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from zipfile import BadZipFile

from filelock import AcquireReturnProxy, FileLock, Timeout

from nlikit.data.download.layout import split_path, write_split
from nlikit.data.download.route import Corpus, File, Route
from nlikit.data.download.tables import labelled, read_route
from nlikit.data.download.transfer import fetch, offline, verify
from nlikit.errors import InputError
from nlikit.progress import log

# What a dead link, or a file that is not what its route expects, can raise.
_ROUTE_FAULTS = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    BadZipFile,
    zlib.error,
)


def install(name: str, corpus: Corpus, splits: Sequence[str], cache: Path, folder: Path | None) -> None:
    """Add `splits` to `cache`. The authors' files are looked for there and in `folder` first."""
    try:
        with _locked(cache / ".locks" / name):
            installer = _Installer(name, corpus, cache, folder)
            try:
                for split in splits:
                    if not split_path(cache, name, split).is_file():
                        installer.add(split)
            finally:
                shutil.rmtree(installer.scratch, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {name} to {cache} ({error}). NLIKIT_CACHE moves the cache."
        ) from error


def _locked(path: Path) -> AcquireReturnProxy:
    lock = FileLock(path)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        log.warning("Waiting for another process that is downloading %s.", path.name)
        return lock.acquire()


@dataclass
class _Installer:
    name: str
    corpus: Corpus
    cache: Path
    folder: Path | None
    verified: dict[File, Path] = field(default_factory=dict)

    @property
    def scratch(self) -> Path:
        """Always the same folder, so that the next download clears what a killed one left."""
        return self.cache / f".partial-{self.name}"

    def add(self, split: str) -> None:
        faults: list[str] = []
        for route, copy in self._attempts(split, faults):
            try:
                self._take(split, route, copy, faults)
            except _RouteError as error:
                faults.append(f"{copy or route.files[0].url}: {error}")
            else:
                return self._add_from_same_files(route, copy)
        raise InputError("\n".join([f"Cannot get {self.name}/{split}:", *faults, self._remedy(split)]))

    def _attempts(self, split: str, faults: list[str]) -> Iterator[tuple[Route, Path | None]]:
        """The routes whose file the user has fetched, with that copy, and then every route."""
        routes = list(self.corpus.routes(split))
        for root in filter(None, (self.folder, self.cache)):
            for route in routes:
                if route.by_hand and (copy := root / self.name / route.by_hand.name).is_file():
                    yield route, copy
        if reason := offline(route.files[0] for route in routes):
            faults.append(f"It is not on disk, and {reason}.")
        else:
            yield from ((route, None) for route in routes)

    def _add_from_same_files(self, used: Route, copy: Path | None) -> None:
        """An archive holds other splits too, and taking them now saves fetching it again."""
        for split in self.corpus.sizes:
            route = next((route for route in self.corpus.routes(split) if route.files == used.files), None)
            if route and not split_path(self.cache, self.name, split).is_file():
                try:
                    self._take(split, route, copy)
                except _RouteError as error:
                    log.debug("Left %s/%s for its other routes: %s", self.name, split, error)

    def _locate(self, file: File, copy: Path | None) -> Path:
        if copy:
            verify(file, copy)
            return copy
        if file not in self.verified:
            log.info("Fetching %s", file.url)
            self.scratch.mkdir(exist_ok=True)
            path = self.scratch / str(len(self.verified))
            fetch(file, path)
            verify(file, path)
            self.verified[file] = path
        return self.verified[file]

    def _take(self, split: str, route: Route, copy: Path | None, faults: Sequence[str] = ()) -> None:
        try:
            every_row = read_route(route, lambda file: self._locate(file, copy), self.corpus.keep)
            rows = labelled(every_row)
        except _ROUTE_FAULTS as error:
            raise _RouteError(str(error)) from error
        published = self.corpus.sizes[split] or len(rows)
        notes = [f"Took another route after {fault}." for fault in faults]
        if dropped := len(every_row) - len(rows):
            notes.append(f"Dropped the rows with no gold label: {dropped:,}.")
        if len(rows) != published:
            notes.append(f"Got {len(rows):,} rows where {published:,} are published.")
        if route.caveat:
            notes.append(route.caveat)
        for note in notes:
            log.warning("%s/%s: %s", self.name, split, note)
        about = {
            "complete": len(rows) >= published and not route.partial,
            "authors": self.corpus.authors,
            "copied_from": [file.url for file in route.files],
            "notes": notes,
        }
        write_split(self.cache, self.name, split, rows, about)

    def _remedy(self, split: str) -> str:
        root = self.folder or self.cache
        files = filter(None, (route.by_hand for route in self.corpus.routes(split)))
        ways = [
            f"download {file.url} yourself and save it as {root / self.name / file.name}" for file in files
        ]
        ready = (
            f"put JSON lines with premise, hypothesis and label in {split_path(root, self.name, split)}, "
            f"or name a data folder that has {self.name}/{split}.jsonl.gz with --data or NLIKIT_DATA"
        )
        return f"To go on, {', or '.join([*ways[:1], ready])}."


class _RouteError(Exception):
    """This route failed, but another may work."""
