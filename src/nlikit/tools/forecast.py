"""What a live build of the book would train, and roughly how long it would take. No corpus is loaded."""

import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import pandas as pd
import torch

from nlikit.errors import InputError
from nlikit.models.checkpoint import trusted
from nlikit.models.device import autocast, default_precision, device
from nlikit.models.packed import packed_path
from nlikit.report.table import Table
from nlikit.runs.plan import named, runs_in, work_of
from nlikit.runs.project import project_root
from nlikit.runs.provenance import hardware
from nlikit.runs.rows import SetRows
from nlikit.runs.run import Architecture, Run
from nlikit.runs.waves import scorings
from nlikit.study import Study
from nlikit.tools.book import chapter_parameters, chapters

# MNLI's mean, in word pieces.
TOKENS_A_PAIR = 40


def forecast(profile: str, data: Path | None = None) -> Table:
    """A row for each run, under the first chapter that asks for it."""
    study, parameters = Study(profile, data_dir=data), chapter_parameters(profile, True, data)
    names: dict[Run, tuple[str, str]] = {}
    scored_on: dict[Run, set[SetRows]] = defaultdict(set)
    needed: set[Run] = set()
    for notebook in chapters(project_root()):
        for systems, sets in work_of(notebook, parameters):
            for name, system in named(systems).items():
                runs = runs_in(system)
                names |= {run: (notebook.stem, name) for run in runs if run not in names}
                helpers = runs_in([list(run.parts()) for run in runs])
                for run in set(runs) - set(helpers):
                    scored_on[run].update(sets)
                unscored = [task for task in scorings([(system, sets)]) if not all(map(study.has_key, task))]
                needed.update(runs_in(unscored))

    table = pd.DataFrame(
        {
            "chapter": chapter,
            "for": name,
            "model": run.network.model.split("/")[-1],
            "seed": run.seed,
            "pairs": round(run.data.expected_rows(study)),
            "stored": run not in needed or (study.has_key(run) and not run.keep_checks),
            "hours": _hours(study, run, scored_on[run]),
        }
        for run, (chapter, name) in names.items()
    )
    shown = table.assign(
        pairs=table.pairs.map("{:,}".format),
        stored=table.stored.map({True: "yes", False: "no"}),
        hours=table.hours.map("{:.2f}".format).replace("nan", "?"),
    )
    return Table(shown.set_index("chapter"), _summary(table))


def _hours(study: Study, run: Run, sets: set[SetRows]) -> float:
    if (weights := weights_per_token(run.network)) is None:
        return float("nan")
    passes = run.training.epochs * run.data.expected_rows(study)
    read = sum(rows.expected_rows(study) for rows in sets)
    read += run.training.checks * run.dev.expected_rows(study) if run.dev else 0
    # A backward pass costs two forward ones.
    return (3 * passes + read) * weights * TOKENS_A_PAIR / measured_rate() / 3600


def _summary(runs: pd.DataFrame) -> str:
    left = runs[~runs.stored]
    unknown = int(left.hours.isna().sum())
    return (
        f"{len(runs)} runs, of which {runs.stored.sum()} are stored or recorded. The other {len(left)} would "
        f"take about {left.hours.sum():,.1f} hours to train and score, at the {measured_rate() / 5e8:,.0f} "
        f"GFLOP/s just measured on {hardware()}. "
        + f"That leaves out {unknown} whose model's configuration could not be read. " * bool(unknown)
        + "Generating text, scoring public checkpoints and small synthetic runs come on top."
    )


@cache
def weights_per_token(network: Architecture) -> float | None:
    """The multiplications of a forward pass, but for frozen layers, which are cached. None if unknown."""
    try:
        return _classic_weights(network) if network.vectors else _transformer_weights(network)
    except (InputError, OSError, ValueError):
        return None


def _transformer_weights(network: Architecture) -> float:
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(network.model, trust_remote_code=trusted())
    layers = (network.layers or config.num_hidden_layers) - (network.frozen_layers or 0)
    layers = min(layers, network.trained_layers(layers) or layers)
    # The packed path computes its last layer for one token, but for the keys and values.
    return (layers - 5 / 6 * bool(packed_path(config))) * 12 * config.hidden_size**2


def _classic_weights(network: Architecture) -> float:
    from nlikit.data.demo import vectors
    from nlikit.models.classic import build_classic

    # The real vectors are large, and ELMo adds an unknown amount to the InferSent that is counted here.
    pair = pd.DataFrame({"premise": ["a"], "hypothesis": ["a"]})
    built = build_classic(network.model.removesuffix("-elmo"), vectors(), pair, hidden=network.hidden)
    return sum(part.numel() for name, part in built.named_parameters() if "embedding" not in name)


@cache
def measured_rate() -> float:
    """Multiplications a second, while this machine trains one layer of BERT-base's shape."""
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, 0, "gelu", batch_first=True, device=device())
    batch = torch.randn(32, TOKENS_A_PAIR, 768, device=device(), requires_grad=True)
    optimiser, seconds = torch.optim.AdamW(layer.parameters(), fused=True), []
    for _ in range(4):
        started = time.perf_counter()
        with autocast(default_precision()):
            loss = layer(batch).float().square().mean()
        loss.backward()
        optimiser.step()
        loss.item()  # waits for a GPU
        seconds.append(time.perf_counter() - started)
    return 3 * 12 * 768**2 * 32 * TOKENS_A_PAIR / min(seconds)
