"""Writing where the user asks, and replacing nothing unasked."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nlikit.errors import InputError

# Left beside a new model, an old one's files could be loaded in its place.
_CHECKPOINT_FILES = (
    *("model.safetensors", "model.safetensors.index.json", "model-?????-of-?????.safetensors"),
    *("vocab.txt", "vocab.json", "merges.txt", "special_tokens_map.json", "added_tokens.json"),
)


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


def save_checkpoint(network: Any, folder: Path, card: str) -> None:
    """A transformer as an ordinary Hugging Face folder, with `card` as its README."""
    from nlikit.models.load import quiet_transformers

    with filling(folder, stale=_CHECKPOINT_FILES) as scratch, quiet_transformers():
        network.model.save_pretrained(scratch)
        network.tokenizer.save_pretrained(scratch)
        (scratch / "README.md").write_text(card, encoding="utf-8")
