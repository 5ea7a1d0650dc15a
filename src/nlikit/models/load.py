"""Loading Hugging Face checkpoints, to predict with or to train."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from safetensors import SafetensorError

from nlikit.data.labels import CLASSES, Order, parse_order
from nlikit.errors import InputError
from nlikit.models.checkpoint import (
    checkpoint_config,
    checkpoint_fingerprint,
    checkpoint_folder,
    loading_options,
    trusted,
)
from nlikit.models.classifier import Classifier
from nlikit.models.device import Precision, default_precision, device
from nlikit.models.label_order import PROBE_PAIRS, output_names, settle_order, stated_order
from nlikit.models.packed import PackedTransformer, can_pack
from nlikit.models.transformer import Transformer


def load_classifier(name: str, order: Order = None, precision: Precision | None = None) -> Classifier:
    """A trained NLI checkpoint. `order` names its outputs where its configuration does not, or errs."""
    fingerprint, config = checkpoint_fingerprint(name), checkpoint_config(name)
    outputs = output_names(config)
    if len(outputs) not in (2, 3):
        raise InputError(f"{name} is not an NLI model: it has {len(outputs)} outputs, not two or three.")
    claimed = parse_order(order) if order else stated_order(config)
    if claimed and len(claimed) != len(outputs):
        raise InputError(f"{name} has {len(outputs)} outputs, but the order names {len(claimed)} labels.")
    load = partial(_trained_transformer, name, tuple(outputs), fingerprint)
    classifier = Classifier(load, fingerprint, outputs, precision or default_precision())
    classifier.labels = settle_order(name, claimed, classifier.outputs(PROBE_PAIRS)[:, :-1])
    return classifier


def load_trainable(
    name: str, layers: int | None = None, dropout: float | None = None, order: Order = None
) -> Transformer:
    """A checkpoint to train, cut to its first `layers`. Only a three-way NLI head is kept."""
    config = checkpoint_config(name)
    outputs = output_names(config)
    maybe_nli = stated_order(config) or all(output.startswith("LABEL_") for output in outputs)
    keeps_head = len(outputs) == 3 and bool(order or maybe_nli)
    labels = load_classifier(name, order).labels if keeps_head else CLASSES
    changes: dict[str, Any] = {
        "id2label": dict(enumerate(labels)),
        "label2id": {label: index for index, label in enumerate(labels)},
        "problem_type": "single_label_classification",
    }
    network, _ = _load(name, labels, changes, layers)
    if not keeps_head:  # Another task's head may have three outputs too, and so have been loaded.
        for head in set(network.model.children()) - {network.model.base_model}:
            for module in head.modules():
                if isinstance(module, torch.nn.Linear) and len(outputs) == module.out_features == 3:
                    module.reset_parameters()
    if dropout is not None:
        network.set_dropout(dropout)
    return network


def load_generator(name: str, auto_class: str, fingerprint: str | None = None) -> tuple[Any, Any]:
    """A checkpoint that writes text, on the device, and its tokeniser."""
    import transformers

    folder, trust = checkpoint_folder(name), {"trust_remote_code": trusted()}
    with _loading(name):
        model, report = getattr(transformers, auto_class).from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **loading_options(folder)
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **trust)
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{name} was not trained for this: it has no weights for {', '.join(missing[:3])}.")
    _own_weights(model)
    _require_unchanged(name, fingerprint)
    return model.to(device()).eval(), tokenizer


def _own_weights(model: torch.nn.Module) -> None:
    """transformers maps the file into memory, so writing over it would change the model or crash it."""
    for tensor in [*model.parameters(), *model.buffers()]:
        tensor.data = tensor.data.clone()


def _require_unchanged(name: str, fingerprint: str | None) -> None:
    """Answers are cached under the `fingerprint`, which was taken before the weights were needed."""
    if fingerprint and checkpoint_fingerprint(name) != fingerprint:
        raise InputError(f"{name} was replaced while it was in use. Run again.")


def _trained_transformer(name: str, labels: tuple[str, ...], fingerprint: str) -> Transformer:
    network, untrained = _load(name, labels, {})
    _require_unchanged(name, fingerprint)
    if untrained:
        raise InputError(
            f"{name} is not a trained classifier: it has no weights for {', '.join(untrained[:3])}."
        )
    return network


def _load(
    name: str, labels: tuple[str, ...], changes: dict[str, Any], layers: int | None = None
) -> tuple[Transformer, list[str]]:
    """The network, and the names of the weights that the checkpoint did not supply."""
    from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

    folder, trust = checkpoint_folder(name), {"trust_remote_code": trusted()}
    with _loading(name):
        config = AutoConfig.from_pretrained(folder, **trust)
        if layers and layers > config.num_hidden_layers:
            raise InputError(f"it has {config.num_hidden_layers} layers, not {layers}.")
        config.update(changes | ({"num_hidden_layers": layers} if layers else {}))
        model, report = AutoModelForSequenceClassification.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **loading_options(folder),
        )
        tokenizer = AutoTokenizer.from_pretrained(folder, **trust)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(f"{name} has no tokeniser files. Save the tokeniser into the same folder.")
    _own_weights(model)
    untrained = sorted([*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])])
    return (PackedTransformer if can_pack(config) else Transformer)(model, tokenizer, labels), untrained


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with quiet_transformers():
            yield
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"Cannot load {name}: {str(error).strip().splitlines()[0]}") from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide transformers' bars and loading reports; nlikit reads the report itself."""
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
