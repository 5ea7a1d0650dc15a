"""Training a checkpoint on a user's pairs, by any method of the book."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.corpora import Corpora
from nlikit.data.labels import Order
from nlikit.data.vectors import find_vectors
from nlikit.errors import InputError, choose, only
from nlikit.progress import log
from nlikit.report.model_card import model_card
from nlikit.study import (
    Architecture,
    BiasProduct,
    HypothesisOnly,
    LearnedMixin,
    Length,
    Overlap,
    Reweight,
    Run,
    Training,
)
from nlikit.study.augment import AugmenterModels, NewRows
from nlikit.study.debias import Debias
from nlikit.study.merge import Merged
from nlikit.study.results import Results
from nlikit.study.rows import Vectors
from nlikit.tools.augmenting import DEFAULT_VECTORS, augmenters
from nlikit.tools.inputs import Columns, Source
from nlikit.tools.outputs import claim, save_checkpoint
from nlikit.tools.splits import Splits

DEBIAS = {"reweight": Reweight, "product": BiasProduct, "mixin": LearnedMixin}
BIASES = ("overlap", "hypothesis", "length")


def train(
    model: str | Path,
    train: Source | Sequence[Source],
    out: str | Path,
    *,
    dev: Source | Sequence[Source] = None,
    test: Source | Sequence[Source] = None,
    debias: str | None = None,
    bias: str | None = None,
    augment: str | None = None,
    weights: str | Sequence[float] | None = None,
    limit: int | None = None,
    seed: int = 0,
    frozen_layers: int | None = None,
    labels: Order = None,
    vectors: str | None = None,
    data: str | Path | None = None,
    columns: Columns = None,
    file_labels: Order = None,
    overwrite: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Train `model` and write a Hugging Face folder to `out`. Returns each check's loss and dev accuracy.

    `settings` are those of `Training`, like `epochs` and `rate`, and the models of `augment`.
    """
    folder = claim(out, overwrite)
    models = {role: settings.pop(role, None) for role in AugmenterModels.model_fields}
    ways = augmenters(augment, vectors, models) if augment else []
    training = Training(**{name: value for name, value in settings.items() if value is not None})
    study = Results(data_dir=data)
    splits = Splits(Corpora(data), train, dev, test, limit, columns, file_labels)
    splits.warn_of_leaks()

    pairs = Merged(tables=tuple(map(study.give, splits.train.values())), weights=_weights(weights))
    order = labels if labels is None or isinstance(labels, str) else ",".join(labels)
    run = Run(
        network=Architecture(model=str(model), frozen_layers=frozen_layers, labels=order),
        data=Merged(tables=(pairs, *(NewRows(data=pairs, augmenter=way, seed=seed) for way in ways))),
        dev=Merged(tables=tuple(map(study.give, splits.dev.values()))) if splits.dev else None,
        training=training,
        seed=seed,
    )
    run = run.replace(debias=_debias(run, debias, bias, vectors, study.data_folder))

    network, checks = run.trained(study), study.result(run)
    sizes = {name: len(table) for name, table in splits.train.items()}
    card = model_card(run, network.labels, sizes, list(splits.dev), [way.method for way in ways], checks)
    save_checkpoint(network, folder, card)
    return checks


def _debias(
    plain: Run, method: str | None, names: str | None, vectors: str | None, folder: Path | None
) -> Debias | None:
    if method is None:
        if names:
            raise InputError(f"--bias needs a method too: --debias {', '.join(DEBIAS)}.")
        return None
    if method.lower() in BIASES:
        raise InputError(f"{method} is a bias, not a method. Write --debias product --bias {method}.")
    way = DEBIAS[choose("debiasing method", method, DEBIAS)]
    chosen = only("bias", names or "overlap", dict.fromkeys(BIASES))
    if vectors is None and find_vectors(DEFAULT_VECTORS, folder):
        vectors = DEFAULT_VECTORS
    elif vectors is None and "overlap" in chosen:
        log.info("No word vectors are at hand, so the overlap model matches only equal words. See --vectors.")
    biases = {
        "overlap": Overlap(data=plain.data, vectors=Vectors(name=vectors) if vectors else None),
        "hypothesis": HypothesisOnly(run=plain),
        "length": Length(data=plain.data),
    }
    return way(biases=tuple(biases[name] for name in chosen))


def _weights(weights: str | Sequence[float] | None) -> Any:
    if not isinstance(weights, str) or weights == "size":
        return weights
    try:
        return [float(weight) for weight in weights.split(",")]
    except ValueError:
        raise InputError(f"--weights is size, or a number for each training set, not {weights!r}.") from None
