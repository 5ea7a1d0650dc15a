"""Corpora on disk: from the user's data folder, else from the cache, else downloaded into the cache.

Both hold `<corpus>/<split>.jsonl.gz`, and a manifest that describes each split.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa
import pyarrow.json
from filelock import AcquireReturnProxy, FileLock, Timeout

from nlikit.cache import atomic, downloads_dir, scratch_folder
from nlikit.data.download import Corpus, File, Route, fetch, verify, with_ids
from nlikit.data.download.registry import CORPORA
from nlikit.data.files import as_pairs
from nlikit.data.labels import label_name
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError, choose
from nlikit.messages import log
from nlikit.plugins import imported

DataFolders = Path | str | Sequence[Path | str] | None


def split_name(corpus: str, role: str) -> str:
    """The split that serves as `train`, `dev` or `test`. MNLI's test labels are not public."""
    return {"dev": "dev_matched", "test": "dev_mismatched"}.get(role, role) if corpus == "mnli" else role


def plugin_split(name: str, split: str) -> pd.DataFrame:
    """From the user's function `module:name`, which takes `train`, `dev` or `test`."""
    if not callable(function := imported(name)):
        raise InputError(f"{name} must be a function from a split's name to a table of pairs.")
    return as_pairs(function(split))


class CorpusSource(Protocol):
    synthetic: bool

    def load(self, corpus: str, split: str) -> pd.DataFrame:
        """The split's `premise`, `hypothesis`, `label`, `id` and categories, numbered from 0."""


def data_folders(given: DataFolders) -> list[Path]:
    named = given or os.environ.get("NLIKIT_DATA") or []
    folders = [
        Path(name).expanduser().absolute()
        for one in ([named] if isinstance(named, str | Path) else named)
        for name in ([one] if Path(one).expanduser().is_dir() else re.split(f" *[,{os.pathsep}] *", str(one)))
        if name
    ]
    if absent := [folder for folder in folders if not folder.is_dir()]:
        raise InputError(
            f"The data folder {absent[0]} does not exist. Correct --data or NLIKIT_DATA, "
            "or leave both out to download the corpora."
        )
    return folders


class Corpora:
    """The real corpora. `folder`, or else NLIKIT_DATA, is searched first and never written to.

    It may be several folders, in a list or with commas between.
    """

    synthetic = False

    def __init__(self, folder: DataFolders = None) -> None:
        self.folders = data_folders(folder)
        self.cache = downloads_dir() / "data"
        self._loaded: dict[tuple[str, str], pd.DataFrame] = {}

    def load(self, corpus: str, split: str) -> pd.DataFrame:
        """The split's rows. It is downloaded if it is not at hand."""
        corpus, split = self._spelt(corpus, split)
        if (corpus, split) not in self._loaded:
            self._download(corpus, [split])
            path = self.find(corpus, split) or split_path(self.cache, corpus, split)
            rows = _read_split(path)
            if (listed := self._about(corpus, split).get("rows", len(rows))) != len(rows):
                log.warning("%s has %d labelled rows, but its manifest says %d.", path, len(rows), listed)
            self._loaded[corpus, split] = rows
        return self._loaded[corpus, split].copy(deep=False)

    def get(self, name: str) -> pd.DataFrame:
        """Download what is missing of `name`, a corpus or a `corpus/split`. Returns its rows of `listing`."""
        corpus, _, split = name.partition("/")
        known = self._known()
        corpus = choose("corpus", corpus, known)
        splits = [self._spelt(corpus, split)[1]] if split else known[corpus]
        self._download(corpus, splits)
        return self._listing({corpus: splits})

    def listing(self) -> pd.DataFrame:
        """Each split's `corpus`, `split`, `rows`, `complete` and `where`: folder, cache or missing."""
        return self._listing(self._known())

    def find(self, corpus: str, split: str) -> Path | None:
        """The split's file, if it is at hand without a download."""
        for folder in self.folders:
            if (path := split_path(folder, corpus, split)).is_file():
                return path
        return split_path(self.cache, corpus, split) if is_whole(self.cache, corpus, split) else None

    def complete(self, corpus: str, split: str) -> bool | None:
        """Whether the split at hand has all its authors' rows; None if that is not known."""
        about, rows = self._about(corpus, split), len(self.load(corpus, split))
        if about.get("complete") is not None:
            return about["complete"] and rows >= about.get("rows", rows)
        published = CORPORA[corpus].confirmed_size(split) if corpus in CORPORA else None
        return rows >= published if published else None

    def shortfall(self, corpus: str, split: str) -> str | None:
        """A sentence, if the split at hand is only a part."""
        if self.complete(corpus, split) is not False:
            return None
        published = CORPORA[corpus].confirmed_size(split) if corpus in CORPORA else None
        of = f" of its {published:,}" if published else ""
        return f"Only a part of {corpus}/{split} is at hand: {len(self.load(corpus, split)):,}{of} pairs."

    def _about(self, corpus: str, split: str) -> dict[str, Any]:
        path = self.find(corpus, split)
        return read_manifest(path.parents[1]).get(f"{corpus}/{split}", {}) if path else {}

    def _known(self) -> dict[str, list[str]]:
        """The splits of the published corpora, and of any others on disk."""
        known = {name: list(corpus.sizes) for name, corpus in CORPORA.items()}
        for root in [*self.folders, self.cache]:
            for corpus, split in _splits_in(root):
                if split not in known.setdefault(corpus, []):
                    known[corpus].append(split)
        return known

    def _spelt(self, corpus: str, split: str) -> tuple[str, str]:
        if self.find(corpus, split):
            return corpus, split
        known = self._known()
        corpus = choose("corpus", corpus, known)
        return corpus, choose(f"split of {corpus}", split, known[corpus])

    def _download(self, corpus: str, splits: Sequence[str]) -> None:
        if missing := [split for split in splits if not self.find(corpus, split)]:
            install(corpus, CORPORA[corpus], missing, self.cache, self.folders)

    def _listing(self, splits: dict[str, list[str]]) -> pd.DataFrame:
        rows = [(corpus, split, *self._state(corpus, split)) for corpus in splits for split in splits[corpus]]
        table = pd.DataFrame(rows, columns=["corpus", "split", "rows", "complete", "where"])
        return table.astype({"rows": "Int64", "complete": "boolean"})

    def _state(self, corpus: str, split: str) -> tuple[int | None, bool | None, str]:
        if not (path := self.find(corpus, split)):
            return None, None, "missing"
        about = self._about(corpus, split)
        rows = about.get("rows") or len(self.load(corpus, split))
        return rows, about.get("complete"), "folder" if path.parents[1] in self.folders else "cache"


def _splits_in(root: Path) -> list[tuple[str, str]]:
    paths = sorted(root.glob(f"[!.]*/[!.]*{SUFFIX}"))
    return [(path.parent.name, path.name.removesuffix(SUFFIX)) for path in paths]


def _read_split(path: Path) -> pd.DataFrame:
    """This format is nlikit's own, and some splits are large, so Arrow reads it."""
    options = pyarrow.json.ParseOptions(pa.schema(dict.fromkeys(COLUMNS, pa.string())))
    try:
        table = pyarrow.json.read_json(path, parse_options=options)
        table.validate(full=True)  # The reader lets broken UTF-8 through.
        rows = table.to_pandas()
        for column in COLUMNS:
            if (absent := rows[column].isna()).any():
                raise InputError(f"row {absent.argmax() + 1} has no {column}")
        names = {spelling: label_name(spelling) for spelling in rows.label.unique()}
        if unknown := [
            spelling for spelling, name in names.items() if not name and spelling not in ("-", "-1")
        ]:
            raise InputError(
                f"row {rows.label.eq(unknown[0]).argmax() + 1} has the unknown label {unknown[0]!r}"
            )
        rows = with_ids(rows.assign(label=rows.label.map(names).astype("str")))
        if rows.label.isna().all():
            raise InputError("no row has a gold label")
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. It must be gzipped JSON lines, each with a premise, a hypothesis "
            "and a label in words. Restore it, or delete it to have it downloaded."
        ) from error
    if dropped := rows.label.isna().sum():
        log.warning("%s: Dropped the rows with no gold label: %d.", path, dropped)
    return rows.dropna(subset="label", ignore_index=True)


SUFFIX = ".jsonl.gz"


def split_path(root: Path, corpus: str, split: str) -> Path:
    return root / corpus / f"{split}{SUFFIX}"


def is_whole(cache: Path, corpus: str, split: str) -> bool:
    """Whether the cache has the split. A download that fell short counts as missing."""
    if not split_path(cache, corpus, split).is_file():
        return False
    return read_manifest(cache).get(f"{corpus}/{split}", {}).get("complete", True)


def install(name: str, corpus: Corpus, splits: Sequence[str], cache: Path, folders: list[Path]) -> None:
    """Add `splits` to `cache`. The authors' files are looked for there and in `folders` first."""
    try:
        with _locked(cache / ".locks" / name), scratch_folder(cache) as scratch:
            installer = _Installer(name, corpus, cache, folders, scratch)
            for split in splits:
                if not is_whole(cache, name, split):
                    installer.add(split)
    except OSError as error:
        raise InputError(
            f"Cannot write {name} to {cache} ({error}). NLIKIT_CACHE moves the cache."
        ) from error


def read_manifest(root: Path) -> dict[str, dict[str, Any]]:
    path = root / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as JSON ({error}). Restore it or delete it.") from error
    if not isinstance(manifest, dict) or not all(map(_is_entry, manifest.values())):
        raise InputError(
            f'{path} must look like {{"rte/dev": {{"rows": 277, "complete": true}}}}. Restore or delete it.'
        )
    return manifest


def _is_entry(entry: object) -> bool:
    kinds = {"rows": int, "complete": bool}
    return isinstance(entry, dict) and all(isinstance(entry[key], kinds[key]) for key in kinds.keys() & entry)


def _write_split(root: Path, corpus: str, split: str, rows: pd.DataFrame, about: Mapping[str, Any]) -> None:
    """The split appears whole or not at all, and only then does the manifest name it."""
    with atomic(split_path(root, corpus, split)) as scratch:
        rows.to_json(
            scratch, orient="records", lines=True, compression={"method": "gzip", "compresslevel": 4}
        )
    entry = {"rows": len(rows), "labels": rows["label"].value_counts().sort_index().to_dict(), **about}
    with FileLock(root / ".locks" / "manifest.json"), atomic(root / "manifest.json") as scratch:
        scratch.write_text(json.dumps(read_manifest(root) | {f"{corpus}/{split}": entry}, indent=1))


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
    folders: list[Path]
    scratch: Path
    fetched: dict[File, Path] = field(default_factory=dict)

    def add(self, split: str) -> None:
        route, copy = self._route(split)
        try:
            self._take(split, route, copy)
        except InputError as error:
            cause = f"{copy or route.files[0].url}: {error}"
            raise InputError(f"Cannot get {self.name}/{split}:\n{cause}\n{self._remedy(split)}") from error
        # An archive holds other splits too, and taking them now saves fetching it again.
        for other in self.corpus.sizes:
            for alike in self.corpus.routes(other):
                if alike.files == route.files and not is_whole(self.cache, self.name, other):
                    with suppress(InputError):  # It is met again if that split is asked for.
                        self._take(other, alike, copy)

    def _route(self, split: str) -> tuple[Route, Path | None]:
        """One whose file the user has fetched, with that copy, or else the one to download."""
        routes = list(self.corpus.routes(split))
        for root, route in product([*self.folders, self.cache], routes):
            if route.by_hand and (copy := root / self.name / route.by_hand.name).is_file():
                return route, copy
        return routes[0], None

    def _locate(self, file: File, copy: Path | None) -> Path:
        if copy:
            verify(file, copy)
        elif file not in self.fetched:
            self.fetched[file] = fetch(file, self.scratch / str(len(self.fetched)) / file.name)
        return copy or self.fetched[file]

    def _take(self, split: str, route: Route, copy: Path | None) -> None:
        try:
            rows = route.read(lambda file: self._locate(file, copy)).filter(
                ["id", *COLUMNS, *self.corpus.keep]
            )
        except Exception as error:  # A file that is not what its route expects can raise anything.
            raise InputError(str(error)) from error
        if len(rows) < (published := self.corpus.confirmed_size(split) or 1):
            raise InputError(f"It has only {len(rows):,} of the {published:,} published rows.")
        if split in self.corpus.inferred and len(rows) != self.corpus.sizes[split]:
            log.warning(
                "%s/%s has %d rows, where nlikit expected %d. That was a guess, so the rows are kept.",
                *(self.name, split, len(rows), self.corpus.sizes[split]),
            )
        about = {
            "complete": True,
            "authors": self.corpus.authors,
            "copied_from": [file.url for file in route.files],
        }
        _write_split(self.cache, self.name, split, rows, about)

    def _remedy(self, split: str) -> str:
        root = [*self.folders, self.cache][0]
        files = filter(None, (route.by_hand for route in self.corpus.routes(split)))
        ways = [
            f"download {file.url} yourself and save it as {root / self.name / file.name}" for file in files
        ]
        ready = (
            f"put JSON lines with premise, hypothesis and label in {split_path(root, self.name, split)}, "
            f"or name a data folder that has {self.name}/{split}.jsonl.gz with --data or NLIKIT_DATA"
        )
        return f"To go on, {', or '.join([*ways[:1], ready])}."
