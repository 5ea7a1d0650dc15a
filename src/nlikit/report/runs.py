"""What was trained."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nlikit.report.table import Cell, Table, number

if TYPE_CHECKING:
    from nlikit.study import Architecture, Run, Study


def run_table(study: "Study", systems: Mapping[str, Sequence["Run"]]) -> Table:
    rows = {}
    for name, runs in systems.items():
        entries, training = [study.entry(run) for run in runs], runs[0].training
        rows[name] = {
            "network": _network(runs[0].network),
            "training pairs": f"{entries[0].record.attrs['rows']:,}",
            "epochs": f"{training.epochs:g}",
            "optimiser": f"{training.optimiser}, {training.rate:g}",
            "dev accuracy": number(np.median([entry.table.dev.max() for entry in entries])),
            "CPU minutes": number(
                np.median([entry.record.provenance["cpu_seconds"] for entry in entries]) / 60
            ),
        }
    data = "Synthetic data." if study.generated else "Trained by nlikit on MNLI."
    return Table(pd.DataFrame(rows).T, f"{data} Medians over the seeds.", words=("network",))


def _network(network: "Architecture") -> Cell:
    sizes = {
        "width": network.hidden,
        "layers": network.layers,
        "vectors": network.vectors and network.vectors.name,
    }
    return Cell(network.model.split("/")[-1], tuple(f"{name} {size}" for name, size in sizes.items() if size))
