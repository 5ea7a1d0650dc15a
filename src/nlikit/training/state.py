"""All that a run needs to go on from where it was stopped."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from nlikit.cache import atomic, unwritable
from nlikit.models.weights import Weights, checksum, readable, restore, trained_weights
from nlikit.progress import log
from nlikit.training.step import Stepper


@dataclass
class State:
    step: int = 0
    losses: list[float] = field(default_factory=list)  # of the steps since the last check
    checks: list[dict[str, float]] = field(default_factory=list)
    best: Weights = field(default_factory=dict)

    @property
    def dev_scores(self) -> list[float]:
        return [check["dev"] for check in self.checks if "dev" in check]


def save_tensors(tensors: Weights, path: Path, metadata: dict[str, str] | None = None) -> None:
    metadata = metadata or {}
    try:
        with atomic(path) as scratch:
            save_file(tensors, scratch, metadata | {"checksum": checksum(tensors, metadata)})
    except (SafetensorError, OSError) as error:
        raise unwritable(path, error) from error


def save_state(state: State, stepper: Stepper, path: Path) -> None:
    groups = {"now": trained_weights(stepper.objective), "best": state.best}
    groups |= {str(index): moments for index, moments in stepper.optimiser.state_dict()["state"].items()}
    tensors = {f"{group}/{name}": value for group, part in groups.items() for name, value in part.items()}
    counters = [state.step, state.losses, state.checks, stepper.scaler.state_dict()]
    save_tensors(tensors, path, {"counters": json.dumps(counters)})


def load_state(stepper: Stepper, path: Path | None) -> State:
    """The saved state, put into `stepper`; or a fresh one if there is none that can be read."""
    if path is None or not path.exists():
        return State()
    if not readable(path):
        log.warning("The training checkpoint %s is damaged, so the run starts again.", path.name)
        return State()
    groups: dict[str, Weights] = {}
    with safe_open(path, "pt") as file:
        step, losses, checks, scaler = json.loads(file.metadata()["counters"])
        for key in file.keys():  # noqa: SIM118 (it is not a mapping)
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
    restore(stepper.objective, groups.pop("now"))
    best = groups.pop("best", {})
    moments = {int(index): part for index, part in groups.items()}
    stepper.optimiser.load_state_dict(stepper.optimiser.state_dict() | {"state": moments})
    stepper.scaler.load_state_dict(scaler)
    log.info("Resuming from step %d.", step)
    return State(step, losses, checks, best)
