"""A network whose linear layers multiply 8-bit integers, through oneDNN."""

from copy import deepcopy
from itertools import chain

import torch
from torch import Tensor, nn

from nlikit.models.network import Network


def in_int8(network: Network) -> Network:
    """A copy that shares all other weights. The head stays in float: it is small, and nearest the answer."""
    shared = [*chain(network.parameters(), network.buffers()), getattr(network, "tokenizer", None)]
    copy = deepcopy(network, {id(part): part for part in shared})
    for stack in [module for module in copy.modules() if isinstance(module, nn.ModuleList)]:
        for name, layer in list(stack.named_modules()):
            if type(layer) is nn.Linear:
                stack.set_submodule(name, Int8Linear(layer))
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
