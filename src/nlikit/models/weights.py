"""The part of a network that training changes."""

from collections.abc import Mapping
from pathlib import Path

import torch
import xxhash
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from nlikit.cache import digest

Weights = dict[str, Tensor]


def trained_weights(module: nn.Module) -> Weights:
    """A copy of the trainable parameters. The rest can be rebuilt from where the module came from."""
    return {
        name: parameter.detach().to("cpu", copy=True).contiguous()
        for name, parameter in module.named_parameters()
        if parameter.requires_grad
    }


@torch.no_grad()
def restore(module: nn.Module, weights: Mapping[str, Tensor]) -> None:
    for name, parameter in module.named_parameters():
        # A run of an earlier release also trained DeBERTa's table of distances above frozen layers.
        if parameter.requires_grad or name in weights:
            parameter.copy_(weights[name])


def readable(path: Path) -> bool:
    """Whether the file is there and undamaged. Without a checksum, only its length can be checked."""
    try:
        with safe_open(path, "pt") as file:
            metadata = dict(file.metadata() or {})
            if (written := metadata.pop("checksum", None)) is None:
                return True
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no mapping)
            return written == checksum(tensors, metadata)
    except (OSError, SafetensorError):
        return False


def checksum(tensors: Mapping[str, Tensor], metadata: Mapping[str, str]) -> str:
    layout = {name: [str(tensor.dtype), *tensor.shape] for name, tensor in tensors.items()}
    return digest(weights_fingerprint(tensors), layout, metadata)


def weights_fingerprint(weights: Mapping[str, Tensor]) -> str:
    state = xxhash.xxh3_128()
    for name in sorted(weights):
        state.update(weights[name].detach().cpu().flatten().view(torch.uint8).numpy().data)
    return state.hexdigest()
