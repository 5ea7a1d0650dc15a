"""Faster CPU forms of the two operations that take most of a transformer's time."""

import platform
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn


def linear(inputs: Tensor, layer: nn.Linear) -> Tensor:
    """`layer(inputs)` for a matrix."""
    plain_float32 = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if plain_float32 and isinstance(layer, nn.Linear) and _onednn_is_faster():
        return _OneDnnLinear.apply(inputs, layer.weight, layer.bias)
    return layer(inputs)


@cache
def _onednn_is_faster() -> bool:
    """torch multiplies with MKL, which leaves AVX-512 unused on AMD processors, but is faster on Intel's."""
    about = Path("/proc/cpuinfo")
    is_amd = "AuthenticAMD" in (about.read_text() if about.exists() else platform.processor())
    return (
        is_amd
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.backends.mkldnn.is_available()
    )


def _times_transposed(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(left, right, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return _times_transposed(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        inputs, weight = context.saved_tensors
        to_inputs = _times_transposed(gradient, weight.T) if context.needs_input_grad[0] else None
        # The left operand is copied when it is transposed, so let that be the narrower one.
        if gradient.shape[1] <= inputs.shape[1]:
            to_weight = _times_transposed(gradient.T, inputs.T)
        else:
            to_weight = _times_transposed(inputs.T, gradient.T).T
        return to_inputs, to_weight, gradient.sum(0) if context.needs_input_grad[2] else None


def dropout_rate(layer: nn.Module) -> float:
    return layer.p if layer.training and isinstance(layer, nn.Dropout) else 0.0


def dropout(inputs: Tensor, layer: nn.Module) -> Tensor:
    """`layer(inputs)`, from 16 random bits a value. torch draws a double for each, one at a time."""
    if not (0 < (rate := dropout_rate(layer)) < 1 and inputs.is_cpu):
        return layer(inputs)
    generator = np.random.SFC64(int(torch.randint(1 << 62, ())))
    bits = generator.random_raw(inputs.numel() // 4 + 1).view(np.uint16)[: inputs.numel()]
    scale = np.multiply(bits >= round(rate * 65536), 1 / (1 - rate), dtype=np.float32)
    return inputs * torch.from_numpy(scale).view(inputs.shape)
