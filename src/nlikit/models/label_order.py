"""Which label each output of a checkpoint stands for. Checkpoints disagree, and some do not say."""

from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.labels import CLASSES, ENTAILMENT_OR_NOT, covered, label_name, parse_order
from nlikit.errors import InputError
from nlikit.progress import log

# A premise, then a hypothesis of each class, so plain that any working NLI model tells them apart.
_PROBES = [
    (
        "A girl is reading a book in a park.",
        "A girl is reading.",
        "A girl is reading for an exam.",
        "Nobody is reading.",
    ),
    (
        "Two brown dogs are running on a beach.",
        "Dogs are running.",
        "The dogs belong to a doctor.",
        "The dogs are asleep indoors.",
    ),
    (
        "The old bridge was closed on Monday.",
        "The bridge was closed.",
        "The bridge was closed because of a storm.",
        "The bridge has never been closed.",
    ),
    (
        "My brother bought a red car last year.",
        "My brother bought a car.",
        "My brother paid too much for his car.",
        "My brother has never bought a car.",
    ),
    (
        "A man is cooking rice in a small kitchen.",
        "A man is cooking.",
        "A man is cooking for his wife.",
        "The kitchen is empty.",
    ),
]
PROBE_PAIRS = pd.DataFrame(
    [
        (premise, hypothesis, label)
        for premise, *hypotheses in _PROBES
        for hypothesis, label in zip(hypotheses, CLASSES, strict=True)
    ],
    columns=["premise", "hypothesis", "label"],
)
_CONVINCING = 0.85


def output_names(config: dict[str, Any]) -> list[str]:
    names = config.get("id2label") or {n: f"LABEL_{n}" for n in range(config.get("num_labels", 2))}
    return [str(names[index]) for index in sorted(names, key=int)]


def stated_order(config: dict[str, Any]) -> tuple[str, ...] | None:
    """The order that the configuration names, if its names are NLI labels."""
    names = output_names(config)
    if not all(label_name(name) for name in names):
        return None
    order = parse_order(names)
    if len(order) == 2 and "entailment" in order:
        # Whatever a two-way head calls its other class, it has no third one to tell that from.
        return tuple(label if label == "entailment" else "non-entailment" for label in order)
    return order


def probed_order(probabilities: np.ndarray) -> tuple[str, ...] | None:
    """The order under which these outputs for `PROBE_PAIRS` are nearly all right, if there is one."""
    labels = CLASSES if probabilities.shape[1] == 3 else ENTAILMENT_OR_NOT
    for order in permutations(labels):
        right = (covered(np.array(order)[probabilities.argmax(1)]) & covered(PROBE_PAIRS.label)).any(1)
        if right.mean() >= _CONVINCING:
            return order
    return None


def settle_order(name: str, claimed: tuple[str, ...] | None, probabilities: np.ndarray) -> tuple[str, ...]:
    """The claimed order, checked against the probes; or the probes' order, announced."""
    probed = probed_order(probabilities)
    if claimed is None and probed is None:
        raise InputError(
            f"{name} does not name its labels, and probe pairs did not reveal them. "
            "State the order of its outputs, like --labels contradiction,entailment,neutral."
        )
    if claimed is None:
        log.warning(
            "%s does not name its labels. Probe pairs show the order %s.", name, ",".join(probed or ())
        )
    elif probed and probed != claimed:
        log.warning(
            "%s is read as %s, but on probe pairs it behaves like %s. --labels sets the order.",
            name,
            ",".join(claimed),
            ",".join(probed),
        )
    return claimed or probed or ()
