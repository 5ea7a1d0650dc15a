"""`--fast`: every pair in 16 or 8 bits, and the close calls again in float32."""

from collections.abc import Callable
from copy import deepcopy
from itertools import chain

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from nlikit.cache import digest
from nlikit.errors import InputError
from nlikit.models.classifier import Classifier
from nlikit.models.device import compute_dtype, device
from nlikit.models.network import Network
from nlikit.scoring.predictions import from_probabilities

# The closest calls that are always scored again, and the share of rounding errors that the margin covers.
_AT_LEAST, _COVERED = 32, 0.99
# 16 bits round little, and float32 is several times as slow, so a small table gives one pair in this many.
_ONE_IN, _FEWEST = 32, 4


class Fast(Classifier):
    """Adds `fast`: the number format that gave each answer."""

    def __init__(self, exact: Classifier) -> None:
        name, self.exact, dtype = exact.fingerprint, exact, compute_dtype("mixed")
        if dtype != torch.float32:
            self.format = str(dtype).removeprefix("torch.")
            super().__init__(lambda: in_16_bits(exact.network, dtype), name, exact.labels, "mixed")
        elif torch.backends.mkldnn.is_available():
            self.format, name = "int8", name and digest(name, "int8")
            super().__init__(lambda: in_int8(exact.network), name, exact.labels, "full")
        else:
            raise InputError("--fast needs a GPU, or a build of torch with oneDNN. Leave it out.")

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """The pairs that were scored again show how far rounding moves this model, and so set the margin."""
        rough = self.outputs(pairs)
        outputs, ranks = rough.copy(), np.argsort(-rough[:, :-1], axis=1)
        lead, again = _lead(rough, ranks), np.zeros(len(pairs), dtype=bool)
        close = lead <= np.sort(lead)[: self._first_calls(len(pairs))].max(initial=0)
        while close.any():
            outputs[close] = self.exact.outputs(pairs[close])
            again |= close
            errors = np.abs(_lead(outputs, ranks) - lead)[again]
            close = (lead <= np.quantile(errors, _COVERED)) & ~again
        table = from_probabilities(outputs[:, :-1], self.labels)
        return table.assign(truncated=outputs[:, -1] > 0, fast=np.where(again, "float32", self.format))

    def _first_calls(self, pairs: int) -> int:
        return _AT_LEAST if self.format == "int8" else min(max(pairs // _ONE_IN, _FEWEST), _AT_LEAST)


def _lead(outputs: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The log-odds of the label that `ranks` puts first, against the best of the others."""
    log_p = np.log(np.take_along_axis(outputs, ranks, axis=1) + 1e-30)
    return log_p[:, 0] - log_p[:, 1:].max(axis=1)


def in_16_bits(network: Network, dtype: torch.dtype) -> Network:
    """Autocast would round every weight again for each micro-batch, which a CPU is slow to do."""

    def rounded(layer: nn.Linear) -> nn.Linear:
        layer.weight = nn.Parameter(layer.weight.detach().to(dtype), requires_grad=False)
        return layer

    return _with_layers(network, rounded) if device().type == "cpu" else network


def in_int8(network: Network) -> Network:
    return _with_layers(network.cpu(), Int8Linear)


def _with_layers(network: Network, convert: Callable[[nn.Linear], nn.Module]) -> Network:
    """A copy that shares all other weights. The head stays in float: it is small, and nearest the answer."""
    shared = [*chain(network.parameters(), network.buffers()), getattr(network, "tokenizer", None)]
    copy = deepcopy(network, {id(part): part for part in shared})
    for stack in [module for module in copy.modules() if isinstance(module, nn.ModuleList)]:
        for name, layer in list(stack.named_modules()):
            if type(layer) is nn.Linear:
                stack.set_submodule(name, convert(layer))
    return copy


class Int8Linear(nn.Module):
    """Each token has its own scale, or one outlier would flatten the rest."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        # With seven bits, two products add up within the 16 bits that a processor without VNNI has for them.
        self.scales = layer.weight.detach().abs().amax(1).clamp(min=1e-12) / 63
        steps = (layer.weight.detach() / self.scales[:, None]).round().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(steps, None)
        self.zeros = torch.zeros(len(steps), dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        scale = torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp(min=1e-12) / 127
        steps = torch.addcmul(rows.new_tensor(128.5), rows, 1 / scale).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            steps, 1.0, 128, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        bias = product.new_zeros(()) if self.bias is None else self.bias
        return torch.addcmul(bias, product, scale, out=product).view(*inputs.shape[:-1], -1)
