"""Fast paths: the same function as a model's own forward pass, with less work.

To add an architecture, subclass `PackedTransformer` and list it here. Loading checks it against transformers.
"""

from typing import Any

import pandas as pd
import torch

from nlikit.errors import InputError
from nlikit.models.checkpoint import Folders
from nlikit.models.device import apple_gpu
from nlikit.models.packed.bert import PackedBert
from nlikit.models.packed.deberta import PackedDeberta
from nlikit.models.packed.modernbert import PackedModernBert
from nlikit.models.packed.network import PackedTransformer
from nlikit.models.transformer import PlainTransformer, Transformer

_PATHS = (PackedBert, PackedDeberta, PackedModernBert)


def packed_path(config: Any) -> type[PackedTransformer] | None:
    return next((path for path in _PATHS if path.suits(config)), None)


# Of unlike lengths, so that two of them are padded.
_PAIRS = pd.DataFrame(
    [
        ("a dog sleeps", "the cat runs"),
        ("The old man, who sold bread near the bridge, never said a word today.", "A man was not asleep."),
        ("Two girls sing in the park.", "Nobody sings."),
    ],
    columns=["premise", "hypothesis"],
)
# Of the largest logit. Rounding stays a hundred times below this.
_TOLERANCE = 2e-4


@torch.no_grad()
def fastest_network(folders: Folders, model: Any, tokenizer: Any, labels: tuple[str, ...]) -> Transformer:
    # Training draws its numbers from the same stream, and some models draw even when they only predict.
    with torch.random.fork_rng(devices=[]):
        plain = PlainTransformer(model, tokenizer, labels).eval()
        try:
            examples = plain.encode(_PAIRS)
            expected, pooled = plain(examples)
        except InputError:
            raise
        except Exception as error:  # Each architecture has its own way to ask for an image or a table.
            raise InputError(
                f"transformers cannot run {folders.name} ({model.config.model_type}) on a pair of texts "
                f"alone: {type(error).__name__}: {' '.join(str(error).split())[:300]}"
            ) from error

        chosen: Transformer = plain
        ways = [way for way in (packed_path(model.config), Transformer) if way]
        for way in ways:
            if _agrees(network := way(model, tokenizer, labels).eval(), examples, expected):
                chosen = network
                break
    if type(chosen) is not ways[0]:
        slower = "one pair at a time" if chosen is plain else "in padded batches"
        folders.warn(
            f"answers differently on nlikit's fast path, so it runs through plain transformers, {slower}."
        )
    chosen.width = pooled.shape[1]
    return chosen


@torch.no_grad()
def on_apples_gpu(folders: Folders, network: Transformer) -> Transformer:
    """For scoring, if there is such a GPU, it has room, and it answers as the CPU does."""
    if not (gpu := apple_gpu()):
        return network
    examples = network.encode(_PAIRS)
    expected = network(examples).logits
    try:
        network.to(gpu)
    except RuntimeError:  # A virtual Mac reports a GPU on which nothing can be allocated.
        folders.warn("cannot be moved to Apple's GPU, so it runs on the CPU.")
        return network.cpu()
    if not _agrees(network, examples, expected):
        folders.warn("answers differently on Apple's GPU, so it runs on the CPU.")
        network.cpu()
    return network


def _agrees(network: Transformer, examples: list[Any], expected: torch.Tensor) -> bool:
    try:
        found = network(examples).logits.cpu()
    except Exception:  # A model that takes no batch of this form has run alone all the same.
        return False
    tolerance = _TOLERANCE * max(float(expected.nan_to_num(0, 0, 0).abs().max()), 0.1)
    return found.shape == expected.shape and torch.allclose(found, expected, 0, tolerance, equal_nan=True)
