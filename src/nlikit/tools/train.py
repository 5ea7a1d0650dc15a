"""Training a checkpoint on a user's pairs, by any method of the book."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.chapters.augment.methods import AugmenterModels, NewRows
from nlikit.chapters.debias import (
    BiasProduct,
    Debias,
    HypothesisOnly,
    LearnedMixin,
    Length,
    Overlap,
    Reweight,
)
from nlikit.chapters.harden.recipe import TwoWay
from nlikit.checking.fitting import fits_all, too_long
from nlikit.data.corpora import Corpora, DataFolders
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source
from nlikit.data.labels import Order
from nlikit.data.vectors import find_vectors
from nlikit.errors import InputError, choose, only
from nlikit.messages import log
from nlikit.models.checkpoint import locate
from nlikit.models.load import knows_nli, load_classifier, require_room_for, save_adapter, save_checkpoint
from nlikit.models.network import Network
from nlikit.outputs import MODEL_FILES, check_output, lock_output
from nlikit.plugins import imported, instantiate, is_plugin, split_plugins
from nlikit.report.model_card import model_card
from nlikit.runs.predictors import Predictor
from nlikit.runs.results import Results
from nlikit.runs.rows import InMemoryPairs, Merged, Pairs, Vectors
from nlikit.runs.run import Architecture, Loss, Run, Shortened
from nlikit.tools.augment import DEFAULT_VECTORS, augmenters
from nlikit.tools.splits import SplitsByDocument, Tables
from nlikit.tools.train_checker import as_claims, finish_checker
from nlikit.training.settings import Training

DEBIAS = {"reweight": Reweight, "product": BiasProduct, "mixin": LearnedMixin}
BIASES = ("overlap", "hypothesis", "length")
_ADAPTER_RATE = 4e-4
_NOT_LEARNT = (
    "The dev pairs do not show that this model has learnt: it is not clearly above the best constant answer, "
    "or it never gets one of the labels right. Train for more steps, or with another learning rate."
)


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
    adapter: bool = False,
    labels: Order = None,
    vectors: str | None = None,
    data: DataFolders = None,
    columns: Columns = None,
    file_labels: Order = None,
    overwrite: bool = False,
    **settings: Any,
) -> pd.DataFrame:
    """Train a checkpoint, and write it as a Hugging Face folder. Returns each check's loss and dev accuracy.

    Answers are trained claim by claim, on just what `check` will read.

    Args:
        model: The checkpoint to start from.
        train: Corpora, files or tables, of pairs or of answers.
        out: The new folder.
        dev: Those that choose the checkpoint, and a checker's threshold.
        test: Those that are only kept out of training.
        debias: `reweight`, `product`, `mixin`, or your own loss as `module:Name`.
        bias: What to debias against: `overlap`, `hypothesis`, `length`, or your own.
        augment: The methods that add a new pair for each pair.
        weights: `size`, or a number for each training set.
        limit: Train on a fixed sample of so many rows of each training set.
        seed: Of the order of the pairs, the dropout and any new weights.
        frozen_layers: Freeze the embeddings and so many layers.
        adapter: Train and write only a small LoRA adapter.
        labels: The order of the model's outputs, where its configuration does not say.
        vectors: The word vectors of `augment` and of the overlap bias.
        data: Folders of corpora.
        columns: The files' columns, like `premise=a,hypothesis=b,label=y`.
        file_labels: What the files' labels stand for.
        overwrite: Whether to replace a model that nlikit wrote at `out`.
        settings: Those of `Training`, like `epochs` and `rate`, and the models of `augment`.
    """
    folder = check_output(out, overwrite, writes=MODEL_FILES)
    if is_plugin(model):
        raise InputError(
            f"`train` writes a Hugging Face folder, which cannot hold {model}. Train a network of your own "
            f"in a chapter, with `-p model {model}`."
        )
    models = {role: settings.pop(role, None) for role in AugmenterModels.model_fields}
    ways = augmenters(augment, vectors, models) if augment else []
    given = {name: value for name, value in settings.items() if value is not None}
    usual = Training(precision="mixed", rate=_ADAPTER_RATE) if adapter else Training(precision="mixed")
    training = usual.replace(**given)
    study = Results(data_dir=data)
    splits = SplitsByDocument(Corpora(data), train, dev, test, limit, columns, file_labels)
    splits.note_choosing_on_tests(splits.dev)
    splits.note_leaks()

    on_answers = any(splits.modes[name] == "claims" for name in splits.train)
    start = _start(str(model), labels, frozen_layers, adapter, on_answers)
    training_pairs, dev_pairs = splits.train, splits.dev
    if on_answers:
        training_pairs, dev_pairs = as_claims(study, start, splits)

    def merged(tables: Tables, weights: Any = None) -> Pairs:
        parts = tuple(InMemoryPairs.of(study, table) for table in tables.values())
        return Shortened(data=Merged(tables=parts, weights=weights), network=start)

    pairs = merged(training_pairs, _weights(weights))
    new = [Shortened(data=NewRows(data=pairs, augmenter=way, seed=seed), network=start) for way in ways]
    run = Run(
        network=start,
        data=Merged(tables=(pairs, *new)),
        dev=merged(dev_pairs) if dev_pairs else None,
        training=training,
        seed=seed,
    )
    run = run.replace(debias=_loss(run, debias, bias, vectors, study.data_folders))

    with lock_output(folder, overwrite):
        used = training_pairs | {f"{name} (dev)": table for name, table in dev_pairs.items()}
        notes = splits.notes + check_before_training(run.untrained(study, pd.DataFrame()), folder, used)
        network, checks = run.trained(study), study.result(run)
        if on_answers:
            notes += finish_checker(network, splits, training.precision)
        elif "learnt" in checks and not checks.learnt[checks.dev.idxmax()]:
            log.warning("%s", _NOT_LEARNT)
            notes.append(_NOT_LEARNT)
        sizes = {name: len(table) for name, table in training_pairs.items()}
        methods = [way.method for way in ways]
        card = model_card(run, network.labels, sizes, list(splits.dev), methods, checks, notes)
        if adapter:
            save_adapter(network, str(model), folder, card)
        else:
            save_checkpoint(network, folder, card)
    return checks


def _start(
    model: str, labels: Order, frozen_layers: int | None, adapter: bool, on_answers: bool
) -> Architecture:
    """A checker only has to tell supported from not, so it keeps a two-way head. So does an adapter."""
    order = labels if labels is None or isinstance(labels, str) else ",".join(labels)
    own_labels = (
        load_classifier(model, order).labels
        if (on_answers or adapter) and (order or knows_nli(model))
        else ()
    )
    if adapter and (not own_labels or locate(model).adapter):
        raise InputError(
            f"--adapter needs a whole NLI model to start from, and {model} is none. Leave it out."
        )
    if own_labels and "entailment" not in own_labels:
        raise InputError(f"{model} only finds contradictions, and cannot learn that a text is supported.")
    kind = TwoWay if len(own_labels) == 2 else Architecture
    return kind(model=model, frozen_layers=frozen_layers, adapter=adapter, labels=order)


def check_before_training(network: Network, folder: Path, used: Mapping[str, pd.DataFrame]) -> list[str]:
    """Gives the notes for the model's card."""
    require_room_for(network, folder)
    counts = {name: too_long(fits_all([network]), pairs).sum() for name, pairs in used.items()}
    if not (long := ", ".join(f"{count:,} in {name}" for name, count in counts.items() if count)):
        return []
    log.info("%s", note := f"Pairs that do not fit the model are read as claims and their evidence: {long}.")
    return [note]


def _loss(
    plain: Run, method: str | None, names: str | None, vectors: str | None, folders: list[Path]
) -> Loss | None:
    if method is None:
        if names:
            raise InputError(f"--bias needs a method too: --debias {', '.join(DEBIAS)}.")
        return None
    if method.lower() in BIASES:
        raise InputError(f"{method} is a bias, not a method. Write --debias product --bias {method}.")
    if not is_plugin(method):
        way = DEBIAS[choose("debiasing method", method, DEBIAS)]
        return way(biases=_biases(plain, names, vectors, folders))
    own = imported(method)
    if issubclass(own, Debias) if isinstance(own, type) else isinstance(own, Debias) and not own.biases:
        return instantiate(method, Loss, biases=_biases(plain, names, vectors, folders))
    if names:
        raise InputError(f"{method} takes no --bias. A loss that does is a subclass of nlikit.Debias.")
    return instantiate(method, Loss)


def _biases(plain: Run, names: str | None, vectors: str | None, folders: list[Path]) -> tuple[Predictor, ...]:
    named, own = split_plugins(names or "overlap")
    chosen = only("bias", named, dict.fromkeys(BIASES))
    if vectors is None and find_vectors(DEFAULT_VECTORS, folders):
        vectors = DEFAULT_VECTORS
    elif vectors is None and "overlap" in chosen:
        log.info("No word vectors are at hand, so the overlap model matches only equal words. See --vectors.")
    words = Vectors(name=vectors) if vectors else None
    biases = {
        "overlap": Overlap(data=plain.data, vectors=words),
        "hypothesis": HypothesisOnly(run=plain),
        "length": Length(data=plain.data),
    }
    added = (instantiate(name, Predictor, data=plain.data, run=plain, vectors=words) for name in own)
    return (*(biases[name] for name in chosen), *added)


def _weights(weights: str | Sequence[float] | None) -> Any:
    if weights is None or (isinstance(weights, str) and weights == "size"):
        return weights
    with suppress(ValueError, TypeError):
        numbers = [float(weight) for weight in (weights.split(",") if isinstance(weights, str) else weights)]
        if all(0 <= number < math.inf for number in numbers):
            return numbers
    raise InputError(f"--weights is size, or a number of at least 0 for each training set, not {weights!r}.")
