"""Sending a study's runs to a Slurm cluster, whose jobs all write into one store."""

import getpass
import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from nlikit.cache import cache_dir
from nlikit.errors import InputError, import_extra
from nlikit.messages import log, show_notices
from nlikit.models.device import keep_freed_memory
from nlikit.runs.results import ClusterJob, Generated, Results, Step
from nlikit.runs.run import Run
from nlikit.spec import Spec

# Slurm's default limit on an array is 1,001.
_LARGEST_ARRAY = 1000
_POLL_SECONDS = 10.0
# From Slurm 22.05 to 23.11, srun does not inherit them.
_PASS_ON_THE_CORES = '[ -z "$SLURM_CPUS_PER_TASK" ] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK'
_USER_SETTINGS = ("SLURM_CONF", "SBATCH_")


class Cluster(Spec):
    """What each job asks for. The `local` executor runs the jobs as processes on this machine."""

    executor: Literal["slurm", "local"] = "slurm"
    partition: str | None = None
    # A job that runs out of time is queued again and resumes, so this need not cover a whole run.
    minutes: PositiveInt = 24 * 60
    # By default, as many as a run has `devices`.
    gpus: NonNegativeInt | None = None
    cpus: PositiveInt = 4
    memory_gb: PositiveInt = 64
    at_once: PositiveInt = 16
    # Further options of sbatch, and shell commands to run first.
    sbatch: dict[str, str | int] = Field(default_factory=dict)
    setup: tuple[str, ...] = ()

    def run(self, study: Results, tasks: Sequence[Sequence[Step]]) -> None:
        """Compute each task's steps in a job of its own, and wait for them all."""
        recording = study.recording.folder if study.recording else None
        # submitit's local executor would number the cards from 0, and those may be someone else's.
        cards = "" if self.gpus == 0 else os.environ.get("CUDA_VISIBLE_DEVICES")
        visible = {"CUDA_VISIBLE_DEVICES": cards} if self.executor == "local" else {}
        job = _Job(cache_dir().absolute(), study.data_folders, study.generated, recording, visible)
        # Only Slurm holds jobs back by itself.
        size = _LARGEST_ARRAY if self.executor == "slurm" else self.at_once
        faults = []
        for start in range(0, len(tasks), size):
            jobs = self._submit(job, tasks[start : start + size])
            log.info(
                "Waiting for %d jobs, from %s. Their logs are in %s.", len(jobs), jobs[0].job_id, _logs()
            )
            if self.executor == "slurm":
                _wait_in_the_queue(jobs)
            faults += [(job, fault) for job in jobs if (fault := self._fault(job))]
        if faults:
            failed, fault = faults[0]
            raise InputError(
                f"{len(faults)} of {len(tasks)} jobs failed; the others' results are stored. "
                f"Job {failed.job_id} (see {failed.paths.stderr}): {fault}"
            )

    def _submit(self, job: "_Job", tasks: Sequence[Sequence[Step]]) -> list[Any]:
        submitit = import_extra("submitit", "cluster", "A profile with a cluster")
        if self.executor == "slurm" and submitit.SlurmExecutor.affinity() < 0:
            raise InputError("Slurm's commands are not on this machine. Remove `cluster` from the profile.")
        executor = submitit.AutoExecutor(_logs(), self.executor, slurm_max_num_timeout=100)
        executor.update_parameters(name="nlikit", timeout_min=self.minutes)
        if self.executor == "slurm":
            # sbatch refuses two ways to ask for one resource, so the user's own way stands alone.
            own = " ".join(self.sbatch)
            executor.update_parameters(
                gpus_per_node=None if re.search(r"gres\b(?!-)|gpus", own) else self._gpus(tasks) or None,
                cpus_per_task=None if re.search(r"\bcpus[-_]per", own) else self.cpus,
                slurm_mem=None if re.search(r"\bmem(?![-_]bind)", own) else f"{self.memory_gb}GB",
                slurm_partition=self.partition,
                slurm_array_parallelism=self.at_once,
                slurm_additional_parameters={"requeue": True, **self.sbatch},
                slurm_setup=[_PASS_ON_THE_CORES, *self.setup],
            )
        # The study may itself be running in a job, whose own resources must not pass to these.
        settings = {name: value for name, value in os.environ.items() if name.startswith(_USER_SETTINGS)}
        try:
            with submitit.helpers.clean_env():
                os.environ.update(settings)
                return executor.map_array(job, tasks)
        except submitit.core.utils.FailedJobError as error:
            raise InputError(f"Slurm refused the jobs: {error}") from error

    def _fault(self, job: Any) -> str | None:
        if self.executor == "slurm" and not job.paths.result_pickle.exists():
            return "It left the queue without a result, as a job does that is cancelled or out of memory."
        return (fault := job.exception()) and _cause(fault)

    def _gpus(self, tasks: Sequence[Sequence[Step]]) -> int:
        slow = [step for task in tasks for step in task if isinstance(step, ClusterJob)]
        trained = [run for step in slow for run in (step, *step.includes()) if isinstance(run, Run)]
        devices = [run.training.devices for run in trained]
        return max(devices, default=1) if self.gpus is None else self.gpus


@dataclass(frozen=True)
class _Job:
    cache: Path
    data: list[Path]
    generated: Generated | None
    recording: Path | None
    environment: Mapping[str, str | None]

    def __call__(self, steps: Sequence[Step]) -> None:
        for name, value in {"NLIKIT_CACHE": str(self.cache), **self.environment}.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        show_notices()
        keep_freed_memory()
        results = Results("live", self.data, self.generated, self.recording)
        for step in steps:
            results.result(step)

    def checkpoint(self, steps: Sequence[Step]) -> Any:
        """submitit's hook for a job that is pre-empted or out of time. Its progress is already on disk."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, steps)


def _wait_in_the_queue(jobs: Sequence[Any]) -> None:
    """submitit asks `sacct` whether a job has died, and a cluster without accounting never tells it."""
    arrays, absences = {job.job_id.partition("_")[0] for job in jobs}, 0
    # A shared file system may show a result a little after its job has left the queue.
    while absences < 3 and not all(job.paths.result_pickle.exists() for job in jobs):
        time.sleep(_POLL_SECONDS)
        command = ["squeue", "--all", "--noheader", "--user", getpass.getuser(), "--format", "%F"]
        queue = subprocess.run(command, capture_output=True, text=True)
        absences = absences + 1 if queue.returncode == 0 and arrays.isdisjoint(queue.stdout.split()) else 0


def _logs() -> Path:
    return cache_dir() / "jobs"


def _cause(fault: Exception) -> str:
    """submitit wraps the job's traceback in advice of its own."""
    trace = str(fault).split("-" * 22)
    return trace[1].strip().splitlines()[-1] if len(trace) > 2 else str(fault).strip().splitlines()[0]
