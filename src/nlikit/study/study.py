"""A profile's results, as a notebook asks for them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.corpora import split_name
from nlikit.data.evalset import ORIGINAL, parse_set_names
from nlikit.errors import InputError, MissingSectionError, choose
from nlikit.spec import Spec, specs_in
from nlikit.study.merge import Merged
from nlikit.study.predictors import Checkpoint, Ensemble
from nlikit.study.profile import Generated, Profile, load_profile
from nlikit.study.project import project_root
from nlikit.study.results import Results
from nlikit.study.rows import Labels, Rows, SetRows, Vectors
from nlikit.study.run import Architecture, Run
from nlikit.study.steps import Pairs, Predictor
from nlikit.study.warm import AfterRun
from nlikit.study.waves import Task, Work, scorings, waves

Seeds = int | str | Sequence[int] | None


class Study(Results):
    def __init__(
        self,
        profile: str | Path | Mapping[str, Any] | Profile = "demo",
        *,
        mode: str = "live",
        data_dir: str | Path | None = None,
        seeds: Seeds = None,
        chapter: str | None = None,
    ) -> None:
        """`chapter` names a section that the profile must have. Its seeds come before the profile's."""
        self.profile = load_profile(profile)
        section = getattr(self.profile, chapter) if chapter else self.profile
        if section is None:
            raise MissingSectionError(
                f"The profile {self.profile.name!r} has no section `{chapter}`. "
                "Add one like that of params/cpu.yaml, with the profile's own learners."
            )
        self.seeds = (section.seeds or self.profile.seeds) if seeds is None else _parse_seeds(seeds)
        super().__init__(mode, data_dir, self.profile.generated, project_root() / "book" / "results")

    @property
    def vectors(self) -> Vectors:
        return Vectors(name=self.profile.vectors)

    def baseline(self, learner: str, model: str | None = None) -> Run:
        """The profile's `learner`, trained on MNLI with the plain loss. `model` replaces its checkpoint."""
        chosen = self.profile.learners[choose("learner", learner, self.profile.learners)]
        if model and chosen.network.vectors and not _is_classic(model):
            # A classic model's settings would wreck a checkpoint, so it takes the first transformer's.
            chosen = next((one for one in self.profile.learners.values() if not one.network.vectors), chosen)
        return Run(
            network=chosen.network.replace(model=model) if model else chosen.network,
            data=self.rows("MNLI", size=chosen.rows),
            dev=self.dev("MNLI"),
            training=chosen.training,
        )

    def trained_on(
        self, run: Run, corpora: Sequence[str], sizes: Mapping[str, int | None], even_dnli: bool = True
    ) -> Run:
        """`run` on the training sets of `corpora`, with their dev sets merged in the same way.

        One subset is three fifths of DNLI's stand-in, so `even_dnli` samples equally from each.
        """
        # In the paper's order, so that one mixture is one run.
        names = sorted(corpora, key=ORIGINAL.index)
        tables = [self.rows(name, size=sizes.get(name)) for name in names]
        if even_dnli and "DNLI" in names and sizes.get("DNLI"):
            tables[0] = tables[0].replace(even_by="subset")
        if len(names) == 1:
            return run.replace(data=tables[0], dev=self.dev(names[0]))
        return run.replace(data=Merged(tables=tuple(tables)), dev=Merged(tables=tuple(map(self.dev, names))))

    def predictor(self, name: str) -> Predictor:
        """A learner's first run; `All4:learner`, its seeds' ensemble on all four corpora; or a checkpoint."""
        if name.startswith("All4:"):
            learner = choose("learner", name.removeprefix("All4:"), self.profile.learners)
            sizes = dict.fromkeys(ORIGINAL, self.profile.learners[learner].rows)
            run = self.trained_on(self.baseline(learner), ORIGINAL, sizes, even_dnli=False)
            return Ensemble(members=tuple(self.seeded(run)))
        return self.baseline(name) if name in self.profile.learners else Checkpoint(name=name)

    def trained_network(self, name: str) -> Architecture:
        """A checkpoint, or a learner after its first run, for training to go on from."""
        if name not in self.profile.learners:
            return Architecture(model=name)
        if (run := self.baseline(name)).network.vectors:
            raise InputError(f"{name} is a classic model, and training goes on only from a transformer.")
        return AfterRun.of(run)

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

    def launch(self, systems: object, sets: Sequence[SetRows]) -> None:
        """Train and score `systems` on the profile's cluster. Without one, they are computed when needed."""
        self.launch_all([(systems, sets)])

    def launch_all(self, work: Work) -> None:
        if not self.profile.cluster or self.mode == "replay":
            return

        def unfinished(tasks: list[Task]) -> list[Task]:
            return [task for task in tasks if not all(map(self.stored, task))]

        for wave in waves(unfinished(scorings(work))):
            self.profile.cluster.run(self, unfinished(wave))

    def needs(self, systems: object, part: Spec) -> bool:
        """Whether any of `systems` builds on `part`."""
        return part in specs_in(systems)

    def labels(self, rows: Pairs) -> pd.Series:
        return self.result(Labels(rows=rows)).label


def _is_classic(model: str) -> bool:
    from nlikit.models.classic import CLASSIC

    return model.lower() in CLASSIC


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
