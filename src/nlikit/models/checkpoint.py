"""Finding a Hugging Face checkpoint, and telling one set of weights from another."""

import json
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from nlikit.cache import digest, file_digest
from nlikit.errors import InputError

_SAFE_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.spm"]
_PICKLES = "pytorch_model*.bin"


def trusted() -> bool:
    """Whether the user allows pickled weights and a checkpoint's own code."""
    return os.environ.get("NLIKIT_TRUST") == "1"


def checkpoint_folder(name: str | Path) -> Path:
    """The folder of a local checkpoint, or of a hub checkpoint after downloading it."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        folder = _download(str(name), trusted())
    if not (folder / "config.json").is_file():
        raise InputError(f"{name} is not a Hugging Face checkpoint: it has no config.json.")
    if not _has_safe_weights(folder) and not (trusted() and any(folder.glob(_PICKLES))):
        raise InputError(
            f"{name} has no safetensors weights. Pickled weights can run code, so they are loaded only "
            "with --trust or NLIKIT_TRUST=1."
        )
    return folder


def checkpoint_config(name: str | Path) -> dict[str, Any]:
    try:
        return json.loads((checkpoint_folder(name) / "config.json").read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"The config.json of {name} is not valid JSON: {error}.") from error


def checkpoint_fingerprint(name: str | Path) -> str:
    """A hash of the weights, configuration and tokeniser, wherever they are kept."""
    folder = checkpoint_folder(name)
    weights = [] if _has_safe_weights(folder) else [_PICKLES]
    patterns = [*_SAFE_FILES, *weights, "*.py"]
    return files_fingerprint(path for pattern in patterns for path in folder.glob(pattern))


def files_fingerprint(paths: Iterable[Path]) -> str:
    return digest({path.name: _content(path, path.stat().st_size, path.stat().st_ctime_ns) for path in paths})


def loading_options(folder: Path) -> dict[str, bool]:
    # On a GPU, transformers would otherwise fetch compiled kernels from the hub and run them.
    return {
        "trust_remote_code": trusted(),
        "use_safetensors": _has_safe_weights(folder),
        "use_kernels": False,
    }


def _has_safe_weights(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("model.safetensors", "model.safetensors.index.json"))


@cache
def _content(path: Path, size: int, changed: int) -> str:
    return file_digest(path)


@cache
def _download(name: str, trust: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    def download(patterns: list[str]) -> Path:
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=["*/*"]))

    try:
        with disable_progress_bars():
            folder = download([*_SAFE_FILES, "*.py"] if trust else _SAFE_FILES)
            return download([_PICKLES]) if trust and not _has_safe_weights(folder) else folder
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"{name} is not a folder, and the model hub did not supply it: {reason}") from error
