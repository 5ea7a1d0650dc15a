"""Where nlikit keeps what it can compute again, and how it writes without leaving half a file."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import platformdirs
import xxhash

from nlikit.errors import InputError

_DOWNLOADS = ("data", "glove", "nltk_data")


def cache_dir() -> Path:
    return Path(os.environ.get("NLIKIT_CACHE") or platformdirs.user_cache_dir("nlikit")).expanduser()


@contextmanager
def empty_cache() -> Iterator[str]:
    """For this block, the cache holds only what was downloaded."""
    from unittest.mock import patch

    usual = cache_dir().absolute()
    usual.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=usual) as folder:
        for name in _DOWNLOADS:
            (usual / name).mkdir(exist_ok=True)
            Path(folder, name).symlink_to(usual / name)
        with patch.dict(os.environ, NLIKIT_CACHE=folder):
            yield folder


def digest(*parts: object) -> str:
    """A stable hash of anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True).encode())


def file_digest(path: Path) -> str:
    state = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            state.update(block)
    return state.hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path that one rename turns into `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as folder:
        scratch = Path(folder) / path.name
        yield scratch
        give_usual_mode(scratch)
        scratch.replace(path)


def give_usual_mode(path: Path) -> None:
    """The mode of any new file there. safetensors makes its files readable by their owner alone."""
    probe = path.with_name(".nlikit-mode")
    probe.touch()
    with suppress(OSError):  # Some file systems have no modes.
        shutil.copymode(probe, path)
    probe.unlink()


def unwritable(path: Path, cause: Exception) -> InputError:
    return InputError(
        f"Cannot write {path} ({cause}). Free some disk space or move NLIKIT_CACHE, and run again."
    )


class RowCache:
    """Bytes by key, on disk, for work that is done row by row and may be interrupted.

    `identity` is everything beside the key that the values depend on. Past `max_bytes` nothing is added.
    """

    def __init__(self, kind: str, *identity: object, max_bytes: int = 8 << 30) -> None:
        self.path = cache_dir() / kind / f"{digest(*identity)}.sqlite"
        self.max_bytes = max_bytes

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        query = "SELECT key, value FROM rows WHERE key IN (SELECT value FROM json_each(?))"
        with self._database() as database:
            return dict(database.execute(query, [json.dumps(list(keys))]))

    def put(self, values: Mapping[str, bytes]) -> None:
        with self._database() as database:
            if self.path.stat().st_size < self.max_bytes:
                database.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?)", values.items())

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as database, database:
                database.execute("PRAGMA page_size = 32768")
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS rows (key TEXT PRIMARY KEY, value BLOB)")
                yield database
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"Cannot use the cache file {self.path}: {error}. It is safe to delete; "
                "NLIKIT_CACHE moves the cache."
            ) from error
