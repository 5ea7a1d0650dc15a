"""What `nlikit train` adds when it is given answers: claims before training, and a threshold after."""

from typing import Any

import pandas as pd

from nlikit.checking import windows
from nlikit.checking.examples import claim_pairs
from nlikit.checking.fitting import fits_all
from nlikit.checking.judge import Reader
from nlikit.data.pairs import sample
from nlikit.errors import InputError
from nlikit.messages import log
from nlikit.models.device import Precision
from nlikit.models.load import knows_nli
from nlikit.report.prose import listed
from nlikit.runs.results import Results
from nlikit.runs.run import Architecture, as_model
from nlikit.tools.calibration import calibration, move_threshold
from nlikit.tools.splits import Splits, Tables

# A balanced accuracy up to this, at the best threshold, could be luck.
_CHANCE = 55
_SUPPORTED_PER_FAULT, _ALWAYS_KEPT = 3, 2000


def as_claims(study: Results, start: Architecture, splits: Splits) -> tuple[Tables, Tables]:
    """The training and the dev tables of `splits`, with answers as the claims that `start` will read."""
    network = start.build(study, pd.DataFrame())
    reader = Reader(fits_all([network]), [windows.FOR_TRAINING])
    model = as_model(network) if start.labels or knows_nli(start.model) else None

    def pairs_of(name: str, table: pd.DataFrame) -> pd.DataFrame:
        if splits.modes[name] != "claims":
            return table
        claims = claim_pairs(table, reader, model)
        if claims.empty:
            raise InputError(f"No answer of {name} has both a claim and documents.")
        unsupported = claims.label.ne("entailment").sum()
        log.info(
            "%s: %d answers give %d claims, %d of them unsupported.",
            name,
            len(table),
            len(claims),
            unsupported,
        )
        return claims

    training = {name: pairs_of(name, table) for name, table in splits.train.items()}
    training |= {name: _thinned(training[name]) for name in training if splits.modes[name] == "claims"}
    return training, {name: pairs_of(name, table) for name, table in splits.dev.items()}


def _thinned(claims: pd.DataFrame) -> pd.DataFrame:
    """Nine claims in ten are supported. They cost as much to train on as the others, and teach less."""
    is_supported = claims.label.eq("entailment")
    most = max(_SUPPORTED_PER_FAULT * int((~is_supported).sum()), _ALWAYS_KEPT)
    return pd.concat([sample(claims[is_supported], most), claims[~is_supported]]).sort_index()


def finish_checker(network: Any, splits: Splits, precision: Precision | None) -> list[str]:
    """Give the trained `network` its window and its threshold. Returns the notes for its card."""
    network.model.config.trained_window = list(windows.FOR_TRAINING)
    notes = ["It was trained on the claims of answers, each beside its evidence, as nlikit checks them."]
    dev = {name: table for name, table in splits.dev.items() if splits.modes[name] == "claims"}
    chosen = calibration(as_model(network, precision=precision), dev)
    if chosen is None or not move_threshold(network, chosen.log_odds):
        note = "Its threshold was not chosen on dev answers. Choose one with nlikit eval --recall."
        log.warning("%s", note)
        return [*notes, note]

    scores = listed(f"{score:.1f} on {name}" for name, score in chosen.balanced_accuracy.items())
    notes.append(
        f"Its threshold was chosen on dev answers and moved to 0.5. Balanced accuracy there: {scores}."
    )
    log.info("%s", notes[-1])
    if max(chosen.balanced_accuracy.values()) <= _CHANCE:
        notes.append(
            "The dev answers do not show that it has learnt. Train for more steps, or on more answers."
        )
        log.warning("%s", notes[-1])
    return notes
