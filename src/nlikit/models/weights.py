"""The part of a network that training changes."""

from collections.abc import Mapping
from pathlib import Path

import torch
import xxhash
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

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
        if parameter.requires_grad:
            parameter.copy_(weights[name])


def readable(path: Path) -> bool:
    try:
        with safe_open(path, "pt"):
            return True
    except (OSError, SafetensorError):
        return False


def weights_fingerprint(weights: Mapping[str, Tensor]) -> str:
    state = xxhash.xxh3_128()
    for name in sorted(weights):
        state.update(weights[name].detach().cpu().flatten().view(torch.uint8).numpy().data)
    return state.hexdigest()
