"""What a live build of the book would train, and roughly how long it would take."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from nlikit.report.table import Table
from nlikit.study import Run, SetRows, Study
from nlikit.study.cost import TOKENS_A_PAIR, expected_rows, measured_rate, weights_per_token
from nlikit.study.plan import named, runs_in, work_of
from nlikit.study.project import project_root
from nlikit.study.provenance import hardware
from nlikit.study.waves import scorings
from nlikit.tools.book import chapter_parameters, chapters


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
            "pairs": round(expected_rows(study, run.data)),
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
    passes = run.training.epochs * expected_rows(study, run.data)
    read = sum(expected_rows(study, rows) for rows in sets)
    read += run.training.checks * expected_rows(study, run.dev) if run.dev else 0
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
