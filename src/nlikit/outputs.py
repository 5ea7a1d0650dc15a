"""Writing where the user asks, and replacing nothing unasked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from nlikit.errors import InputError


def claim(out: str | Path, overwrite: bool, folder: bool = True) -> Path:
    """`out`, if it may be written. Call this before the work, so that none is wasted."""
    path = Path(out).expanduser()
    if path.exists() and path.is_dir() != folder:
        raise InputError(f"{path} is a {'file' if folder else 'folder'}. Give another --out.")
    if not overwrite and path.exists() and (not folder or any(path.iterdir())):
        raise InputError(f"{path} already exists. Give another --out, or --overwrite to replace it.")
    nearest = next(place for place in [path, *path.absolute().parents] if place.exists())
    if not os.access(nearest, os.W_OK) or (nearest != path and not nearest.is_dir()):
        raise InputError(f"Cannot write to {path}. Give another --out.")
    return path


@contextmanager
def filling(folder: Path, stale: tuple[str, ...] = ()) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` once all are written.

    Files there that match the patterns in `stale` belong to the output that is replaced. Others stay.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        for old in [path for pattern in stale for path in folder.glob(pattern)]:
            old.unlink(missing_ok=True)
        for path in Path(scratch).iterdir():
            shutil.move(path, folder / path.name)
