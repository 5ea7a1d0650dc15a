"""Saving a trained transformer."""

from pathlib import Path
from typing import Any

from nlikit.models.load import quiet_transformers
from nlikit.outputs import filling

# Left beside a new model, an old one's files could be loaded in its place.
_CHECKPOINT_FILES = (
    *("model.safetensors", "model.safetensors.index.json", "model-?????-of-?????.safetensors"),
    *("vocab.txt", "vocab.json", "merges.txt", "special_tokens_map.json", "added_tokens.json"),
)


def save_checkpoint(network: Any, folder: Path, card: str) -> None:
    """A transformer as an ordinary Hugging Face folder, with `card` as its README."""
    with filling(folder, stale=_CHECKPOINT_FILES) as scratch, quiet_transformers():
        network.model.save_pretrained(scratch)
        network.tokenizer.save_pretrained(scratch)
        (scratch / "README.md").write_text(card, encoding="utf-8")
