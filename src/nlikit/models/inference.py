"""Running a network over many pairs."""

from collections.abc import Callable, Iterator, Sequence, Sized
from functools import partial

import numpy as np
import torch
from torch import Tensor

from nlikit.models.batching import pieces, within_memory
from nlikit.models.device import Precision, autocast, keep_freed_memory
from nlikit.models.network import Network


def run_pieces(
    network: Network, examples: Sequence[Sized], read: Callable[[list], Tensor], precision: Precision
) -> Iterator[tuple[list[int], np.ndarray]]:
    """`read` of each piece of the examples, with their positions."""

    def run(piece: list[int], shrink: int) -> np.ndarray:
        parts = pieces(network, [len(examples[position]) for position in piece], shrink)
        with torch.no_grad(), autocast(precision):
            outputs = [read([examples[piece[place]] for place in part]) for part in parts]
        return torch.cat(outputs).float().cpu().numpy()[np.concatenate(parts).argsort()]

    keep_freed_memory()
    network.eval()
    for piece in pieces(network, [len(example) for example in examples]):
        yield piece, within_memory(partial(run, piece))


def probabilities_by_piece(
    network: Network, examples: Sequence[Sized], precision: Precision
) -> Iterator[tuple[list[int], np.ndarray]]:
    return run_pieces(network, examples, lambda piece: network(piece).logits.float().softmax(-1), precision)


def probabilities(network: Network, examples: Sequence[Sized], precision: Precision) -> np.ndarray:
    """Shape (examples, labels), in the network's label order."""
    result = np.zeros((len(examples), len(network.labels)), dtype=np.float32)
    for piece, values in probabilities_by_piece(network, examples, precision):
        result[piece] = values
    return result
