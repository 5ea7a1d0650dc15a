"""Finding a Hugging Face checkpoint, and telling one set of weights from another."""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from nlikit.cache import digest, file_digest
from nlikit.errors import InputError
from nlikit.messages import keep_notice, log, without_folders
from nlikit.models.hub import download

# The name of the checker that comes with nlikit: an adapter, whose base is on the hub.
DEFAULT = "default"

_SMALL_FILES = ("*.json", "*.txt", "*.model", "*.spm", "*.codes", "*.tokenizer")
_CHAT_TEMPLATES = "*.jinja"  # They shape only a prompted model's answers.
_EXPORTS = {
    "*.onnx": "an ONNX",
    "openvino*.xml": "an OpenVINO",
    "*.gguf": "a GGUF",
    "tf_model*.h5": "a TensorFlow",
    "flax_model*.msgpack": "a Flax",
}
_PICKLES = ("pytorch_model*.bin", "adapter_model.bin")
# In the order in which transformers and peft look for them.
_MODEL = (
    *("model.safetensors", "model.safetensors.index.json"),
    *("pytorch_model.bin", "pytorch_model.bin.index.json"),
)
_ADAPTER = ("adapter_model.safetensors", "adapter_model.bin")
_VOCABULARIES = ("tokenizer.json", "tekken.json", "vocab*", "*.model", "*.spm", "*.tokenizer")
_TRAINER_STEP = re.compile(r"checkpoint-(\d+)")


@dataclass(frozen=True)
class Folders:
    """Where the parts of the checkpoint `name` lie. Most checkpoints have one folder and no adapter."""

    name: str
    model: Path
    adapter: Path | None
    tokenizer: Path

    @property
    def own(self) -> Path:
        return self.adapter or self.model

    def model_files(self) -> list[Path]:
        return _weight_files(self.model, _MODEL)

    def adapter_files(self) -> list[Path]:
        return _weight_files(self.adapter, _ADAPTER) if self.adapter else []

    def warn(self, message: str) -> None:
        """Once, though a command loads its checkpoint several times."""
        _warn_once(self.own.absolute(), f"{self.name} {message}")
        keep_notice(f"{without_folders(self.name)} {message}")


def trusted() -> bool:
    """Whether the user allows a checkpoint's own code. Pickled weights are read as tensors alone."""
    return os.environ.get("NLIKIT_TRUST") == "1"


def locate(name: str | Path) -> Folders:
    """A local checkpoint, or a hub checkpoint after downloading it."""
    given = _folder(str(name))
    own = given if _first(given, _MODEL + _ADAPTER) else _trainers_choice(given) or given
    if not _first(own, _MODEL + _ADAPTER):
        _refuse_exports(str(name), own)
    adapter = own if (own / "adapter_config.json").is_file() or _first(own, _ADAPTER) else None
    model = _base(str(name), own) if adapter and not _first(own, _MODEL) else own
    if not (model / "config.json").is_file():
        raise InputError(f"{name} is not a Hugging Face checkpoint: it has no config.json.")
    above = [own.absolute().parent] if _TRAINER_STEP.fullmatch(own.absolute().name) else []
    tokenizer = next(filter(holds_vocabulary, [own, *above, model]), own)

    folders = Folders(str(name), model, adapter, tokenizer)
    _require_loadable(str(name), folders.model_files(), _MODEL[0])
    if adapter:
        _require_loadable(str(name), folders.adapter_files(), _ADAPTER[0])
    if own != given:
        folders.warn(f"is a Trainer's output, so its {own.name} is used. Name another to use that.")
    return folders


def holds_vocabulary(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _VOCABULARIES)


def read_settings(path: Path) -> dict[str, Any]:
    """One of a checkpoint's JSON files. One that is absent sets nothing."""
    if not path.is_file():
        return {}
    refuse_pointers([path])
    try:
        settings = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(settings, dict):
        raise InputError(f"{path} holds no settings: it is not a JSON object.")
    return settings


def refuse_pointers(paths: Iterable[Path]) -> None:
    for path in paths:
        if (
            path.is_file()
            and path.stat().st_size < 1024
            and path.read_bytes().startswith(b"version https://")
        ):
            raise InputError(f"{path} is only a Git LFS pointer. Run `git lfs pull` in its folder.")


def checkpoint_fingerprint(name: str | Path) -> str:
    """A hash of the weights, configuration and tokeniser, wherever they are kept."""
    folders = locate(name)
    pickles = [path for path in folders.model_files() + folders.adapter_files() if path.suffix == ".bin"]
    weights = ("*.safetensors", *(_PICKLES if pickles else ()))
    parts = {folders.tokenizer: (), folders.own: weights, folders.model: weights}
    hashes = [
        files_fingerprint(path for pattern in (*_SMALL_FILES, *more, "*.py") for path in folder.glob(pattern))
        for folder, more in parts.items()
    ]
    # Stored results that name only the files of these were computed without their segment ids.
    if read_settings(folders.model / "config.json").get("model_type") in ("albert", "xlnet"):
        hashes.append("segment ids")
    return hashes[0] if len(hashes) == 1 else digest(hashes)


def chat_template_fingerprints(name: str | Path) -> list[str]:
    """One, or none if the checkpoint keeps no template in a file of its own."""
    templates = list(locate(name).tokenizer.glob(_CHAT_TEMPLATES))
    return [files_fingerprint(templates)] if templates else []


def hub_commit(name: str | Path) -> str | None:
    """None for a local folder."""
    found = re.search(r"/snapshots/([0-9a-f]{40})(/|$)", locate(name).own.as_posix())
    return found[1] if found else None


def files_fingerprint(paths: Iterable[Path]) -> str:
    return digest({path.name: _content(path, path.stat().st_size, path.stat().st_ctime_ns) for path in paths})


def _folder(name: str) -> Path:
    folder = Path(name).expanduser()
    if name == DEFAULT and not _first(folder, _MODEL + _ADAPTER):
        return Path(__file__).parent / "default"
    if folder.is_file():
        raise InputError(f"{name} is a file. Name the checkpoint's folder, which holds its config.json.")
    if folder.is_dir():
        return folder
    small = (*_SMALL_FILES, _CHAT_TEMPLATES, *(["*.py"] if trusted() else []))
    folder = download(name, small, (_MODEL, _ADAPTER))
    if _TRAINER_STEP.fullmatch(folder.name) and not holds_vocabulary(folder):
        download(name, small, above=True)
    return folder


def _trainers_choice(folder: Path) -> Path | None:
    """The best of a Trainer's checkpoints if it noted one, and otherwise the last."""
    steps = {
        int(match[1]): path
        for path in folder.glob("checkpoint-*")
        if (match := _TRAINER_STEP.fullmatch(path.name)) and _first(path, _MODEL + _ADAPTER)
    }
    if not steps:
        return None
    last = steps[max(steps)]
    best = re.search(r"\d+$", read_settings(last / "trainer_state.json").get("best_model_checkpoint") or "")
    return steps.get(int(best[0]), last) if best else last


def _base(name: str, adapter: Path) -> Path:
    settings = read_settings(adapter / "adapter_config.json")
    if not (base := settings.get("base_model_name_or_path")):
        raise InputError(
            f"{name} is an adapter, but no adapter_config.json gives its base_model_name_or_path."
        )
    nearby = [
        path for path in (Path(base).expanduser(), adapter / base, adapter.parent / base) if path.is_dir()
    ]
    revision = f"@{settings['revision']}" if settings.get("revision") else ""
    try:
        folder = nearby[0] if nearby else _folder(base + revision)
    except InputError as error:
        raise InputError(
            f"{name} is an adapter, and needs the base_model_name_or_path of its adapter_config.json. {error}"
        ) from error
    if _first(folder, _ADAPTER) or not (folder / "config.json").is_file():
        raise InputError(f"{name} is an adapter, but its base {base} is not a whole model without adapters.")
    return folder


def _first(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _weight_files(folder: Path, names: Iterable[str]) -> list[Path]:
    first = _first(folder, names)
    if first and first.suffix == ".json":
        return [folder / shard for shard in sorted(set(read_settings(first).get("weight_map", {}).values()))]
    return [first] if first else []


def _refuse_exports(name: str, folder: Path) -> None:
    for pattern, kind in _EXPORTS.items():
        if any(folder.glob(pattern)) or any(folder.glob(f"*/{pattern}")):
            raise InputError(
                f"{name} holds only {kind} export, which nlikit does not run. Name the checkpoint that it "
                "was made from, or score it through a function, named like module:function."
            )


def _require_loadable(name: str, files: list[Path], usual: str) -> None:
    refuse_pointers(files)
    if not files:
        raise InputError(f"{name} has no weights, like {usual}.")
    if absent := [path.name for path in files if not path.is_file()]:
        raise InputError(f"{name} lacks a part of its weights: {absent[0]}.")


@cache
def _warn_once(folder: Path, message: str) -> None:
    log.warning("%s", message)


@cache
def _content(path: Path, size: int, changed: int) -> str:
    return file_digest(path)
