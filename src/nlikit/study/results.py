"""Results by specification: from the store, from the recording, or computed now."""

import time
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from filelock import FileLock

from nlikit.cache import cache_dir, digest
from nlikit.data.benchmark import Benchmark
from nlikit.data.corpora import Corpora, CorpusSource
from nlikit.data.evalset import EvalSet
from nlikit.data.pairs import COLUMNS, fingerprint
from nlikit.errors import InputError, choose
from nlikit.models.model import Model
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Scored
from nlikit.spec import Spec
from nlikit.study.predictors import Predictions
from nlikit.study.profile import Generated
from nlikit.study.provenance import provenance
from nlikit.study.rows import Given, SetRows
from nlikit.study.steps import Input, Predictor, Step
from nlikit.study.store import Entry, Record, Store

T = TypeVar("T")
MODES = ("live", "replay", "record")


class Results:
    """`live` computes what is neither stored nor recorded, and `replay` reads the recording alone.

    `record` is `live` that also copies into the recording each result that it is asked for.
    """

    def __init__(
        self,
        mode: str = "live",
        data_dir: str | Path | None = None,
        generated: Generated | None = None,
        recording: Path | None = None,
    ) -> None:
        self.mode, self.data_dir, self.generated = choose("mode", mode, MODES), data_dir, generated
        self.store = Store(cache_dir() / "store")
        self.recording = Store(recording) if recording else None
        self.used: dict[Path, Record] = {}
        self.given: dict[str, pd.DataFrame] = {}
        self._computing = 0
        self._once: dict[Hashable, Any] = {}
        self._latest: tuple[Predictor, Model] | None = None

    @cached_property
    def corpora(self) -> CorpusSource:
        if self.generated is None:
            return Corpora(self.data_dir)
        from nlikit.data.demo import DemoCorpora

        return DemoCorpora(**self.generated.model_dump(exclude_none=True))

    @property
    def data_folder(self) -> Path | None:
        return Corpora(self.data_dir).folder

    def benchmark(self, official: bool | None) -> Benchmark:
        return self.once(("benchmark", official), lambda: Benchmark(self.corpora, official))

    def give(self, pairs: pd.DataFrame) -> Given:
        given = Given(content=fingerprint(pairs))
        self.given[given.content] = pairs[COLUMNS].reset_index(drop=True)
        return given

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._once:
            self._once[key] = make()
        return self._once[key]

    def model(self, predictor: Predictor) -> Model:
        """Only the latest model stays in memory."""
        if self._latest is None or self._latest[0] != predictor:
            self._latest = None
            self._latest = (predictor, predictor.model(self))
        return self._latest[1]

    def result(self, step: Step) -> pd.DataFrame:
        return self.entry(step).table

    def test_set(self, rows: SetRows) -> EvalSet:
        """The set without its text, which is all that a recording has."""
        return EvalSet.from_table(self.result(rows))

    def score(self, models: Predictor | Sequence[Predictor], sets: Sequence[SetRows]) -> Scorecard:
        """The scores of one model, or of the seeds of one method."""
        seeds = [models] if isinstance(models, Predictor) else models
        by_seed = [[self.result(Predictions(model=model, rows=rows)) for rows in sets] for model in seeds]
        scored = [Scored(self.test_set(rows), tables) for rows, *tables in zip(sets, *by_seed, strict=True)]
        return Scorecard(scored, paired=True)

    def entry(self, step: Step) -> Entry:
        entry = self._replayed(step) if self.mode == "replay" else self.ensure(step, lambda: True)
        if not self._computing:
            self.used[self.store.path(entry.record.spec)] = entry.record
            if self.mode == "record" and self.recording and not self._found(step, self.recording):
                self.recording.write(entry)
        return entry

    def ensure(self, step: Step, intact: Callable[[], bool]) -> Entry:
        """The step's entry. It is computed again unless what the step left beside it is `intact`."""
        if intact() and (entry := self.stored(step)):
            return entry
        lock = cache_dir() / "locks" / self.store.path(self._describe(step)).stem
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            # Another process may have held the lock to compute the same step.
            if not (intact() and (entry := self.stored(step))):
                entry = self.computed(step)
                self.store.write(entry)
        return entry

    def stored(self, step: Step) -> Entry | None:
        return self._found(step, self.store) or self._found(step, self.recording)

    def has_key(self, step: Step) -> bool:
        """Whether it is stored or recorded, without the inputs that would tell whether that is stale."""
        return any(store and store.read(self._describe(step)) for store in (self.store, self.recording))

    def computed(self, step: Step) -> Entry:
        started, processor = time.perf_counter(), time.process_time()
        self._computing += 1
        try:
            table = step.compute(self)
        finally:
            self._computing -= 1
        spent = {"seconds": time.perf_counter() - started, "cpu_seconds": time.process_time() - processor}
        made = provenance() | {name: round(value, 1) for name, value in spent.items()}
        return Entry(table, Record(self._describe(step), self.fingerprints(step), made, table.attrs))

    def weights_file(self, step: Step) -> Path:
        name = digest(self._describe(step), self.fingerprints(step))
        return self.store.folder / "weights" / f"{name}.safetensors"

    def _replayed(self, step: Step) -> Entry:
        if self.recording and (entry := self.recording.read(self._describe(step))):
            return entry
        raise InputError(
            "This result is not in the recording, which holds the cpu profile with the notebooks' own "
            f"parameters. Run in mode live (`nlikit book --live`) to compute it: {self._describe(step)}"
        )

    def _found(self, step: Step, store: Store | None) -> Entry | None:
        entry = store.read(self._describe(step)) if store else None
        fresh = entry and step.is_whole(entry.table) and entry.record.fingerprints == self.fingerprints(step)
        return entry if fresh else None

    def _describe(self, step: Step) -> dict[str, Any]:
        return step.describe() | ({"generated": self.generated.describe()} if self.generated else {})

    def fingerprints(self, spec: Spec) -> list[str]:
        inputs = [part for part in spec.walk() if isinstance(part, Input)]
        return sorted({self._fingerprint(part) for part in inputs})

    def _fingerprint(self, part: Input) -> str:
        # Corpora are read once, but files of weights or pairs may be replaced while a notebook is open.
        return self.once(part, lambda: part.fingerprint(self)) if part.fixed else part.fingerprint(self)
