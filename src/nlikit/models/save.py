"""Saving a trained transformer."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nlikit.errors import InputError
from nlikit.manifest import MODEL_FILES, VOCABULARY_FILES, files_of_nlikit
from nlikit.models.pretrained import quiet_transformers
from nlikit.outputs import claim, files_in, filling, users_files
from nlikit.progress import log

# Left beside a new model, these would be loaded with it or in its place.
_ALWAYS_LOADED = (
    *MODEL_FILES,
    *("model.safetensors.index.json", "config_sentence_transformers.json"),
    *("adapter_config.json", "adapter_model.safetensors", "adapter_model.bin"),
    *("special_tokens_map.json", "added_tokens.json"),
)
_STALE = (*_ALWAYS_LOADED, *VOCABULARY_FILES, "model-*.safetensors", "chat_template.jinja", "MODEL_CARD.md")
_AFTER_TRAINING = (
    "The trained weights stay in nlikit's store, so the same command, with this --out or another, "
    "does not train again."
)


def require_room_for(network: Any, folder: Path) -> None:
    """Refuse, before it is trained, if a file of the user's stands in the way of `network`."""
    with _writing(folder, "Free some disk space, and run again."), _tokenizer_files(network) as tokenizer:
        names = files_in(tokenizer)
    claim(folder, overwrite=True, writes=[*_ALWAYS_LOADED, *names, _card_name(folder)])


def save_checkpoint(network: Any, folder: Path, card: str) -> None:
    """A transformer as an ordinary Hugging Face folder, with `card` as its README."""
    name = _card_name(folder)
    with _writing(folder, f"Free some disk space. {_AFTER_TRAINING}"), filling(folder, _STALE) as scratch:
        with quiet_transformers(), _tokenizer_files(network) as tokenizer:
            network.model.save_pretrained(scratch)
            shutil.copytree(tokenizer, scratch, dirs_exist_ok=True)
        (scratch / name).write_text(card, encoding="utf-8")
    if name != "README.md":
        log.warning("%s is yours and stays as it is. The new model's card is %s.", folder / "README.md", name)


def _card_name(folder: Path) -> str:
    return "MODEL_CARD.md" if users_files(folder, ["README.md"], files_of_nlikit(folder)) else "README.md"


@contextmanager
def _tokenizer_files(network: Any) -> Iterator[Path]:
    """In a folder of their own, since `tokenizers` writes to no path that is not UTF-8."""
    with TemporaryDirectory(prefix="nlikit-") as folder:
        network.tokenizer.save_pretrained(folder)
        yield Path(folder)


@contextmanager
def _writing(folder: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # safetensors and tokenizers pass the system's error on as text.
        if not isinstance(error, OSError) and "os error" not in str(error):
            raise
        raise InputError(f"Cannot write the model to {folder} ({error}). {remedy}") from error
