"""Writing where the user asks: one run at a time, and over nothing but what nlikit wrote."""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from nlikit.cache import digest, file_digest, give_usual_mode
from nlikit.errors import InputError, remedy_for

# Not *.json, which would make it part of a checkpoint's fingerprint.
MANIFEST = ".nlikit-files"
FORMAT_VERSION = 1

EVALUATION_FILES = ("scores.json", "predictions.jsonl", "report.html")
AUDIT_FILES = ("audit.json", "hard.jsonl", "repeated.jsonl", "flagged.jsonl")
CHECK_FILES = ("check.json", "check.html")
MODEL_FILES = ("config.json", "model.safetensors", "tokenizer_config.json", "tokenizer.json")
# Only a tokeniser that has no tokenizer.json saves these.
VOCABULARY_FILES = ("vocab.txt", "vocab.json", "merges.txt", "*.model", "*.spm", "added_tokens.json")

# A folder without a manifest is known by some words in one of its files. Nothing shows whether its
# README was edited, so that counts as the user's.
_KNOWN_BY = {
    ("scores.json", b'{\n "format": 1,'): (*EVALUATION_FILES, "robust_nli_predictions.txt"),
    ("audit.json", b'{\n "format": 1,'): AUDIT_FILES,
    ("README.md", b"It was trained with nlikit"): (*MODEL_FILES, "chat_template.jinja"),
}


def files_of_nlikit(folder: Path) -> dict[str, str]:
    """The checksum of each file that nlikit wrote there, unless it has been changed since."""
    if not (folder / MANIFEST).exists():
        return {path.name: file_digest(path) for path in _known_without_manifest(folder)}
    listed = _read(folder / MANIFEST)
    found = {name: file_digest(folder / name) for name, _ in listed if (folder / name).is_file()}
    return dict(listed & found.items())


def write_manifest(path: Path, files: list[tuple[str, str]]) -> None:
    content = {"format": FORMAT_VERSION, "files": sorted(set(files))}
    path.write_text(json.dumps(content) + "\n", encoding="ascii")


def _read(path: Path) -> set[tuple[str, str]]:
    try:
        content = json.loads(path.read_bytes())
        newer = content["format"] > FORMAT_VERSION
        files = set() if newer else {(name, checksum) for name, checksum in content["files"]}
    except (ValueError, KeyError, TypeError):
        return set()  # Every file then counts as the user's.
    if newer:
        raise InputError(
            f"{path} has format version {content['format']}, and this nlikit reads up to {FORMAT_VERSION}. "
            "Upgrade nlikit."
        )
    return files


def _known_without_manifest(folder: Path) -> list[Path]:
    patterns: list[str] = []
    for (name, words), files in _KNOWN_BY.items():
        with suppress(OSError):
            if words in (folder / name).read_bytes().replace(b"\r", b""):
                patterns += files
    if "tokenizer.json" in patterns and not (folder / "tokenizer.json").exists():
        patterns += VOCABULARY_FILES
    files_there = (path for path in folder.glob("*") if path.is_file())
    return [path for path in files_there if any(fnmatchcase(path.name, pattern) for pattern in patterns)]


# A folder with this prefix holds unfinished files. Its run holds the lock in it, for as long as it lives.
_PARTIAL = ".partial-"
_OURS = f"{_PARTIAL}out"
_locked: ContextVar[tuple[Path, ...]] = ContextVar("locked", default=())


def check_output(out: str | Path, overwrite: bool, folder: bool = True, writes: Collection[str] = ()) -> Path:
    """`out`, if the files `writes` may be written there. Call this before the work, so none is wasted."""
    path = Path(out).expanduser()
    if path.exists() and path.is_dir() != folder:
        raise InputError(f"{path} is a {'file' if folder else 'folder'}. Give another --out.")
    if not overwrite and path.exists() and (not folder or set(path.iterdir()) - set(_partials(path))):
        raise InputError(f"{path} already exists. Give another --out, or --overwrite to replace it.")
    nearest = next(place for place in [path, *path.absolute().parents] if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
        raise InputError(f"Cannot write to {path}. Give another --out.")
    if writes:
        _refuse_users_files(path, writes, files_of_nlikit(path))
    return path


def refuse_inputs(out: str | Path, inputs: Iterable[Path | None]) -> None:
    """An earlier run's file in the folder `out` may be overwritten, unless it is one of the `inputs`."""
    folder = Path(out).expanduser()
    read = [path.expanduser() for path in inputs if path and path.expanduser().is_file()]
    for name in files_of_nlikit(folder) if read else ():
        if any(map((folder / name).samefile, read)):
            raise InputError(f"{folder / name} is an input, which is never replaced. Give another --out.")


@contextmanager
def lock_output(
    out: str | Path | None, overwrite: bool, writes: Collection[str] = (), inputs: Iterable[Path | None] = ()
) -> Iterator[None]:
    """Check the folder `out`, if one is given, and keep other runs out of it for this block."""
    if out is None:
        yield
        return
    refuse_inputs(out, inputs)
    with _holding(folder := check_output(out, overwrite)):
        check_output(folder, overwrite, writes=writes)
        yield


@contextmanager
def atomic_folder(folder: Path, stale: tuple[str, ...] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are written.

    nlikit's own files there that match the patterns in `stale` belong to the output that is replaced.
    """
    with ExitStack() as stack:
        if folder.resolve() not in _locked.get():
            stack.enter_context(_holding(folder))
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=folder / _OURS)))
        with _named(scratch, folder):
            yield scratch
        new = {name: file_digest(scratch / name) for name in files_in(scratch)}
        old = files_of_nlikit(folder)
        _refuse_users_files(folder, new, old)
        # The manifest goes first and vouches for both, so that a run that is killed here can be repeated.
        write_manifest(scratch / MANIFEST, [*old.items(), *new.items()])
        for name in [MANIFEST, *new]:
            give_usual_mode(scratch / name)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).replace(folder / name)
        for pattern in stale:
            for path in list(folder.glob(pattern)):
                if path.relative_to(folder).as_posix() in old.keys() - new.keys():
                    path.unlink()


@contextmanager
def atomic_file(out: str | Path, overwrite: bool) -> Iterator[Path]:
    """A scratch path that becomes the file `out` after this block, during which other runs are kept out."""
    path = check_output(out, overwrite, folder=False)
    partial = path.with_name(_PARTIAL + digest(path.name)[:8])
    with _owning(partial, path):
        scratch = partial / "files" / path.name
        scratch.parent.mkdir()
        with _named(scratch, path):
            yield scratch
        scratch.replace(check_output(path, overwrite, folder=False))


@contextmanager
def _named(scratch: Path, out: Path) -> Iterator[None]:
    """Errors name the path that the user gave."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace(str(scratch), str(out))) from error


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def users_files(folder: Path, names: Iterable[str], own: Collection[str]) -> list[str]:
    return sorted({name for name in names if os.path.lexists(folder / name) and name not in own})


def _refuse_users_files(folder: Path, names: Iterable[str], own: Collection[str]) -> None:
    if found := users_files(folder, names, own):
        raise InputError(
            f"{folder} holds {', '.join(found)}, which nlikit did not write or you have changed since. "
            "--overwrite replaces only nlikit's own files. Move yours, or give another --out."
        )


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    with _owning(folder / _OURS, folder) as ours:
        for partial in set(_partials(folder)) - {ours}:
            with suppress(OSError), FileLock(partial / "lock", blocking=False):  # Its run is dead.
                shutil.rmtree(partial, ignore_errors=True)
        token = _locked.set((*_locked.get(), folder.resolve()))
        try:
            yield
        finally:
            _locked.reset(token)


@contextmanager
def _owning(partial: Path, out: Path) -> Iterator[Path]:
    """The folder `partial`, for this run alone. Afterwards it is gone, as are folders made just for it."""
    made = [place for place in partial.absolute().parents if not place.exists()]
    lock = FileLock(partial / "lock", blocking=False)
    try:
        partial.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {out}. Wait for it, or give another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {out} ({error.strerror}). {remedy_for(error)}") from error
    try:
        for leftover in partial.glob("*/"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        lock.release()
        for place in [partial, *made]:
            with suppress(OSError):
                place.rmdir()


def _partials(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{_PARTIAL}*") if path.is_dir() and not path.is_symlink()]
