"""A neural model: how it runs over many pairs in micro-batches, and the weights that training changes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import torch
import xxhash
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from nlikit.cache import digest
from nlikit.data.labels import CLASSES
from nlikit.errors import InputError
from nlikit.models.device import Precision, autocast

Example = TypeVar("Example", bound=Sized)


class Output(NamedTuple):
    logits: Tensor  # (pairs, labels)
    pooled: Tensor  # (pairs, width): the vector that the classifier reads


class Network(nn.Module, ABC, Generic[Example]):
    """A classifier of pairs. An example is one encoded pair, and its `len` is its number of tokens."""

    labels: tuple[str, ...] = CLASSES
    width: int
    # What one forward pass may hold on a CPU, and the share of it that may be padding.
    token_budget: int = 2048
    max_padding: float = 0.25
    # A network that packs its examples end to end pays nothing for their unequal lengths.
    packs: bool = False

    @abstractmethod
    def encode(self, pairs: pd.DataFrame) -> list[Example]:
        """One example a row."""

    @abstractmethod
    def forward(self, examples: Sequence[Example]) -> Output:
        """The output for each example, which must not depend on the others."""

    @property
    def trained_window(self) -> Sequence[int] | None:
        """If it was trained on answers, the sentences and the characters of the window that it read."""
        return None

    def truncated(self, example: Example) -> bool:
        return False


T = TypeVar("T")

_GPU_TOKEN_BUDGET = 32_768


def by_length(lengths: Sequence[int], budget: float, max_padding: float) -> list[list[int]]:
    """Positions in groups, longest first. Padded, a group holds `budget` tokens or one example."""
    groups: list[list[int]] = []
    longest = tokens = 0
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        tokens += lengths[position]
        padded = longest * (len(groups[-1]) + 1) if groups else 0
        if groups and padded <= budget and padded - tokens <= max_padding * padded:
            groups[-1].append(position)
        else:
            groups.append([position])
            longest = tokens = lengths[position]
    return groups


def micro_batches(network: Network, lengths: Sequence[int], shrink: int = 1) -> list[list[int]]:
    """The forward passes in which `network` best takes examples of these lengths."""
    if next(network.parameters()).is_cuda:
        return by_length(lengths, _GPU_TOKEN_BUDGET / shrink, max_padding=1)
    if network.packs:
        return _packed(lengths, network.token_budget / shrink)
    return by_length(lengths, network.token_budget / shrink, network.max_padding)


def _packed(lengths: Sequence[int], budget: float) -> list[list[int]]:
    groups: list[list[int]] = []
    room = 0.0
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        if not groups or lengths[position] > room:
            groups.append([])
            room = budget
        groups[-1].append(position)
        room -= lengths[position]
    return groups


def within_memory(work: Callable[[int], T]) -> T:
    """Call `work(shrink)` with ever smaller micro-batches until it fits in the GPU's memory."""
    for halvings in range(_GPU_TOKEN_BUDGET.bit_length()):
        try:
            return work(2**halvings)
        except torch.OutOfMemoryError:
            pass  # Outside this block the traceback no longer holds the failed pass's tensors.
        torch.cuda.empty_cache()
    raise InputError("Even one pair at a time does not fit in the GPU's memory. Use a smaller model.")


def run_micro_batches(
    network: Network, examples: Sequence[Sized], read: Callable[[list], Tensor], precision: Precision
) -> Iterator[tuple[list[int], np.ndarray]]:
    """`read` of each micro-batch of the examples, with their positions."""

    def run(micro_batch: list[int], shrink: int) -> np.ndarray:
        parts = micro_batches(network, [len(examples[position]) for position in micro_batch], shrink)
        with torch.no_grad(), autocast(precision):
            outputs = [read([examples[micro_batch[place]] for place in part]) for part in parts]
        return torch.cat(outputs).float().cpu().numpy()[np.concatenate(parts).argsort()]

    network.eval()
    for micro_batch in micro_batches(network, [len(example) for example in examples]):
        yield micro_batch, within_memory(partial(run, micro_batch))


def micro_batch_probabilities(
    network: Network, examples: Sequence[Sized], precision: Precision
) -> Iterator[tuple[list[int], np.ndarray]]:
    return run_micro_batches(
        network, examples, lambda micro_batch: network(micro_batch).logits.float().softmax(-1), precision
    )


def probabilities(network: Network, examples: Sequence[Sized], precision: Precision) -> np.ndarray:
    """Shape (examples, labels), in the network's label order."""
    result = np.zeros((len(examples), len(network.labels)), dtype=np.float32)
    for micro_batch, values in micro_batch_probabilities(network, examples, precision):
        result[micro_batch] = values
    return result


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
