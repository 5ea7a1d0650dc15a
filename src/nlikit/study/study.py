"""A profile's results, as a notebook asks for them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.corpora import split_name
from nlikit.data.evalset import ORIGINAL, EvalSet, parse_set_names
from nlikit.errors import InputError, choose
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.spec import Spec, specs_in
from nlikit.study.merge import Merged
from nlikit.study.predictors import Checkpoint, Ensemble, Predictions
from nlikit.study.profile import Generated, Profile, load_profile
from nlikit.study.project import project_root
from nlikit.study.results import Results
from nlikit.study.rows import Labels, Rows, SetRows, Vectors
from nlikit.study.run import Run
from nlikit.study.steps import Pairs, Predictor

Seeds = int | str | Sequence[int] | None


class Study(Results):
    def __init__(
        self,
        profile: str | Path | Mapping[str, Any] | Profile = "demo",
        *,
        mode: str = "live",
        data_dir: str | Path | None = None,
        seeds: Seeds = None,
    ) -> None:
        self.profile = load_profile(profile)
        self.seeds = self.profile.seeds if seeds is None else _parse_seeds(seeds)
        super().__init__(mode, data_dir, self.profile.generated, project_root() / "book" / "results")

    @property
    def vectors(self) -> Vectors:
        return Vectors(name=self.profile.vectors)

    def baseline(self, learner: str, model: str | None = None) -> Run:
        """The profile's `learner`, trained on MNLI with the plain loss. `model` replaces its checkpoint."""
        chosen = self.profile.learners[choose("learner", learner, self.profile.learners)]
        return Run(
            network=chosen.network.replace(model=model) if model else chosen.network,
            data=self.rows("MNLI", size=chosen.rows),
            dev=self.dev("MNLI"),
            training=chosen.training,
        )

    def predictor(self, name: str) -> Predictor:
        """A learner's first run; `All4:learner`, its seeds' ensemble on all four corpora; or a checkpoint."""
        if name.startswith("All4:"):
            run = self.baseline(name.removeprefix("All4:"))
            size = self.profile.learners[name.removeprefix("All4:")].rows
            data = Merged(tables=tuple(self.rows(corpus, size=size) for corpus in ORIGINAL))
            dev = Merged(tables=tuple(map(self.dev, ORIGINAL)))
            return Ensemble(members=tuple(self.seeded(run.replace(data=data, dev=dev))))
        return self.baseline(name) if name in self.profile.learners else Checkpoint(name=name)

    def planted(self, seeds: Seeds = None, **strengths: Any) -> "Study":
        """The demo profile, on a generated corpus whose biases have these strengths."""
        demo = load_profile("demo").replace(generated=Generated(**strengths))
        study = Study(demo, mode=self.mode, seeds=seeds)
        study.used = self.used
        return study

    def seeded(self, run: Run) -> list[Run]:
        return [run.replace(seed=seed) for seed in self.seeds]

    def sets(
        self, names: str | Sequence[str], sizes: Mapping[str, int | None] | None = None
    ) -> list[SetRows]:
        """The named sets at the profile's size, or at `sizes` where that names a set or a group of them."""
        size = {name: rows for group, rows in (sizes or {}).items() for name in parse_set_names(group)}
        return [
            SetRows(name=name, size=size.get(name, self.profile.test_rows), official=self.profile.official)
            for name in parse_set_names(names)
        ]

    def rows(self, corpus: str, split: str = "train", size: int | None = None) -> Rows:
        """The `train`, `dev` or `test` split of a corpus of the paper's Table 2."""
        name = corpus.lower()
        if name == "dnli" and (self.generated or self.profile.official is False):
            name = "dnc"
        return Rows(corpus=name, split=split_name(name, split), size=size)

    def dev(self, name: str) -> SetRows:
        return SetRows(name=name, size=self.profile.dev_rows, dev=True, official=self.profile.official)

    def needs(self, systems: object, part: Spec) -> bool:
        """Whether any of `systems` builds on `part`."""
        return part in specs_in(systems)

    def labels(self, rows: Pairs) -> pd.Series:
        return self.result(Labels(rows=rows)).label

    def test_set(self, rows: SetRows) -> EvalSet:
        """The set without its text, which is all that a recording has."""
        return EvalSet.from_table(self.result(rows))

    def score(self, models: Predictor | Sequence[Predictor], sets: Sequence[SetRows]) -> Scorecard:
        """The scores of one model, or of the seeds of one method."""
        seeds = [models] if isinstance(models, Predictor) else models
        by_seed = [[self.result(Predictions(model=model, rows=rows)) for rows in sets] for model in seeds]
        return Scorecard(
            Scored(self.test_set(rows), tables) for rows, *tables in zip(sets, *by_seed, strict=True)
        )


def _parse_seeds(seeds: Seeds) -> tuple[int, ...]:
    """papermill hands over `-p seeds "[1, 2]"` as text."""
    try:
        parsed = json.loads(f"[{seeds.strip().strip('[]()')}]") if isinstance(seeds, str) else seeds
    except ValueError:
        parsed = None
    listed: tuple[Any, ...] = tuple(parsed) if isinstance(parsed, list | tuple | range) else (parsed,)
    if not listed or not all(type(seed) is int and 0 <= seed < 2**32 for seed in listed):
        raise InputError(f"The seeds must be whole numbers from 0, like 1 or [0, 1, 2], not {seeds!r}.")
    if len(set(listed)) < len(listed):
        raise InputError(f"The seeds {seeds!r} repeat, which would count one run twice.")
    return listed
