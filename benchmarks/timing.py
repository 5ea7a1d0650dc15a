"""Timing contenders in turn, each in a process of its own with an empty cache."""

import os
import resource
import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from nlikit.models.device import keep_freed_memory
from nlikit.models.packed.network import linear
from nlikit.models.pretrained import quiet_transformers

# A contender loads its model, which is not timed, and returns the work of one round.
Contender = Callable[[], Callable[[], Any]]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    output: Any


class Result(NamedTuple):
    title: str
    seconds: dict[str, np.ndarray]  # Of each contender, round by round.

    def lead(self, ours: str, peer: str) -> str:
        """The median ratio of the rounds, and their quartiles. Within a round, the machine changes little."""
        low, middle, high = np.percentile(self.seconds[peer] / self.seconds[ours], [25, 50, 75])
        return f"{middle:.2f}x [{low:.2f}, {high:.2f}]"


def isolated(function: Callable, *arguments: Any) -> Any:
    # A fork shares the imports. It is safe because this process never computes with torch.
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def alternate(contenders: Mapping[str, Contender], rounds: int) -> dict[str, list[Timing]]:
    timings: dict[str, list[Timing]] = {name: [] for name in contenders}
    with ExitStack() as stack:
        processes = {}
        for name, contender in contenders.items():
            cache = stack.enter_context(TemporaryDirectory())
            processes[name] = stack.enter_context(ProcessPoolExecutor(1, get_context("fork")))
            if "nlikit" in name:  # As its command does.
                processes[name].submit(keep_freed_memory).result()
            processes[name].submit(_load, contender, cache).result()
        for _ in range(rounds):
            for name, process in processes.items():
                timings[name].append(process.submit(_time).result())
    return timings


def show(
    title: str,
    timings: Mapping[str, list[Timing]],
    pairs: int,
    fastest: float = 0,
    notes: Mapping[str, Mapping[str, object]] | None = None,
) -> Result:
    """`fastest` is the time that nlikit's linear layers would take at the peak. `notes` are more columns."""
    result = Result(title, {name: np.array([run.seconds for run in runs]) for name, runs in timings.items()})
    seconds = {name: np.median(rounds) for name, rounds in result.seconds.items()}
    rows = {
        name: {
            "pairs/s": f"{pairs / seconds[name]:.1f}",
            "nlikit is": result.lead("nlikit", name),
            "peak MB": f"{max(timing.megabytes for timing in runs):.0f}",
        }
        | {heading: column[name] or "" for heading, column in (notes or {}).items()}
        for name, runs in timings.items()
    }
    print(f"{title}, {pairs} pairs\n{pd.DataFrame(rows).T.to_string()}")
    if fastest:
        print(f"nlikit runs at {fastest / seconds['nlikit']:.0%} of the peak.")
    print(flush=True)
    return result


def layer_flops(model: str, pairs: pd.DataFrame) -> tuple[int, float, float]:
    """The number of layers, and the forward pass of one: whole, and for the first tokens alone."""
    from transformers import AutoConfig, AutoTokenizer

    config = AutoConfig.from_pretrained(model)
    ids = AutoTokenizer.from_pretrained(model)(pairs.premise.tolist(), pairs.hypothesis.tolist())["input_ids"]
    width = config.hidden_size
    if config.is_encoder_decoder:  # A layer of each, which have three attentions between them.
        a_token = 2 * width * (12 * width + 2 * config.encoder_ffn_dim + 2 * config.decoder_ffn_dim)
    else:
        gated = config.model_type == "modernbert"
        a_token = 2 * width * (4 * width + (2 + gated) * config.intermediate_size)
    return config.num_hidden_layers, a_token * sum(map(len, ids)), a_token * len(ids)


@torch.no_grad()
def matmul_peak() -> float:
    layer, inputs, best = torch.nn.Linear(2048, 2048), torch.randn(2048, 2048), 0.0
    for _ in range(10):
        started = time.perf_counter()
        linear(inputs, layer)
        best = max(best, 2 * 2048**3 / (time.perf_counter() - started))
    return best


_loaded: list[Callable[[], Any]] = []


def _load(contender: Contender, cache: str) -> None:
    os.environ["NLIKIT_CACHE"] = cache
    with quiet_transformers():
        _loaded.append(contender())


def _time() -> Timing:
    with quiet_transformers():
        started = time.perf_counter()
        output = _loaded[0]()
        seconds = time.perf_counter() - started
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Timing(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit, output)
