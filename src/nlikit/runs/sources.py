"""Where a study's rows come from."""

from collections.abc import Callable, Hashable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from nlikit.data.benchmark import Benchmark
from nlikit.data.corpora import Corpora, CorpusSource
from nlikit.spec import Spec

T = TypeVar("T")


class Generated(Spec):
    """The generated corpus's seed, and the strengths of its biases. None is the corpus's own default."""

    overlap: float | None = None
    hypothesis: float | None = None
    length: float | None = None
    seed: int | None = None

    def describe(self) -> dict[str, Any]:
        return super().describe() | demo_version()


def demo_version() -> dict[str, int]:
    """For the key of all that reads the generated corpus. Keys that name no version are of the third."""
    from nlikit.data import demo

    return {} if demo.VERSION == 3 else {"corpus_version": demo.VERSION}


class Sources:
    """Real or generated corpora, and the tables that were handed over. Each is read once."""

    def __init__(self, data_dir: str | Path | None = None, generated: Generated | None = None) -> None:
        self.data_dir, self.generated = data_dir, generated
        self.given: dict[str, pd.DataFrame] = {}
        self._once: dict[Hashable, Any] = {}
        self._latest: dict[Hashable, Any] = {}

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

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._once:
            self._once[key] = make()
        return self._once[key]

    def latest(self, key: Hashable, make: Callable[[], T]) -> T:
        """Like `once`, for what is too large to keep more than one of."""
        if key not in self._latest:
            self._latest = {}
            self._latest = {key: make()}
        return self._latest[key]
