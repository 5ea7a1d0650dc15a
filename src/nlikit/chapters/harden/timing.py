"""How long `nlikit harden` takes, as a result that a chapter can record."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from nlikit.cache import empty_cache
from nlikit.chapters.harden.recipe import load_recipe
from nlikit.errors import InputError
from nlikit.runs.predictors import Checkpoint
from nlikit.runs.results import Results, Step


class HardeningTime(Step):
    """The whole command with its defaults, from an empty cache. `recipe` is there to key the result."""

    model: Checkpoint
    recipe: str

    @classmethod
    def of(cls, model: str) -> "HardeningTime":
        return cls(model=Checkpoint(name=model), recipe=str(load_recipe().describe()))

    def compute(self, study: Results) -> pd.DataFrame:
        data = ["--data", str(study.data_folder)] if study.data_folder else []
        with empty_cache() as folder:
            command = ["nlikit", "harden", self.model.name, "--out", str(Path(folder, "model")), *data]
            started = time.perf_counter()
            if subprocess.run([sys.executable, "-m", *command], stdout=sys.__stderr__).returncode:
                raise InputError("`nlikit harden` failed. Its messages are above.")
            minutes = (time.perf_counter() - started) / 60
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return pd.DataFrame([{"minutes": minutes, "cores": cores}])
