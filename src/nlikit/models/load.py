"""Loading and saving Hugging Face checkpoints. Cached answers need no torch."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, cast

from nlikit.data.labels import CLASSES, Order
from nlikit.errors import InputError
from nlikit.messages import log
from nlikit.models.adapter import write_adapter
from nlikit.models.checkpoint import Folders, checkpoint_fingerprint, hub_commit, locate, read_settings
from nlikit.models.classifier import Classifier
from nlikit.models.device import Precision, device
from nlikit.models.label_order import (
    PROBE_PAIRS,
    claimed_order,
    is_placeholder,
    maps_disagree,
    probed_order,
    settle_order,
    stated_order,
)
from nlikit.models.pretrained import (
    Loaded,
    head_outputs,
    load_config,
    load_model,
    quiet_transformers,
    reading,
    some,
    stored_config,
    stored_dtype,
)
from nlikit.models.tokenizer import default_prompt, load_tokenizer, restore_segments
from nlikit.outputs import (
    MODEL_FILES,
    VOCABULARY_FILES,
    atomic_folder,
    check_output,
    files_in,
    files_of_nlikit,
    users_files,
)

if TYPE_CHECKING:
    from nlikit.models.transformer import Transformer

__all__ = ["load_classifier", "load_generator", "load_trainable", "load_two_way", "quiet_transformers"]

_WITHOUT_A_HEAD = (
    "Give it a head with `nlikit train`. A model that answers in words is scored through a function, "
    "named like module:function."
)


def load_classifier(
    name: str, order: Order = None, precision: Precision | None = None, cached: bool = True
) -> Classifier:
    """A trained NLI checkpoint. `order` names its outputs where its configuration does not, or errs.

    Unless its answers are `cached`, it writes nothing to disk.
    """
    fingerprint, folders = checkpoint_fingerprint(name) if cached else None, locate(name)
    config, outputs = stored_config(folders), head_outputs(folders)
    if not outputs:
        kind = ", ".join(config["architectures"])
        raise InputError(f"{name} is not a trained classifier, but a {kind}. {_WITHOUT_A_HEAD}")
    if len(outputs) > 3:
        raise InputError(f"{name} is not an NLI model: it has {len(outputs)} outputs, not three at most.")
    if fault := _head_fault(config, outputs):
        raise InputError(f"{name} has {fault}. Score it through a function, named like module:function.")
    disputed = not order and maps_disagree(config)
    claimed = None if disputed else claimed_order(name, outputs, order)
    classifier = _unnamed_classifier(folders, outputs, fingerprint, precision)
    probes = classifier.outputs(PROBE_PAIRS)[:, :-1]
    classifier.labels = settle_order(name, claimed, probes, len(outputs) == 1, disputed, bool(order))
    return classifier


def load_trainable(
    name: str, layers: int | None = None, dropout: float | None = None, order: Order = None
) -> "Transformer":
    """A checkpoint to train, cut to its first `layers`. Only a three-way NLI head is kept."""
    import torch

    fingerprint, folders = checkpoint_fingerprint(name), locate(name)
    outputs = head_outputs(folders)
    is_softmax = len(outputs) == 3 and not _head_fault(stored_config(folders), outputs)
    keeps_head = is_softmax and (bool(order) or _may_be_nli(folders, outputs, fingerprint))
    labels = load_classifier(name, order).labels if keeps_head else CLASSES
    if not keeps_head and (len(outputs) == 3 or stated_order(outputs)):  # The user may think it is kept.
        remedy = "If they are the three NLI labels, --labels keeps it." if is_softmax else ""
        folders.warn(f"gets a new head in place of the one for {', '.join(outputs)}. {remedy}".strip())

    changes = {"problem_type": "single_label_classification"}
    loaded, tokenizer = _load(folders, labels, changes, fingerprint, layers)
    model = loaded.model
    if not keeps_head and len(outputs) == 3:  # Another task's head has fitted, and so has been loaded.
        for head in (child for child in model.children() if child is not model.base_model):
            for module in head.modules():
                if isinstance(module, torch.nn.Linear) and module.out_features == 3:
                    module.reset_parameters()
    network = _network(folders, model, tokenizer, labels)
    network.stored_dtype = stored_dtype(folders.model_files())
    if network.prompt:
        folders.warn(
            f"puts {network.prompt!r} before each premise. nlikit does so for the trained model too, but "
            "with any other program you have to add it yourself."
        )
    if dropout is not None:
        network.set_dropout(dropout)
    return network


def load_two_way(name: str, order: Order = None) -> "Transformer":
    """A checkpoint of two labels, to train further with the head that it has."""
    classifier = load_classifier(name, order)
    network = cast("Transformer", classifier.network)
    network.labels, config = classifier.labels, network.model.config
    network.to(device()).stored_dtype = stored_dtype(locate(name).model_files())
    config.id2label = dict(enumerate(network.labels[: config.num_labels]))
    config.label2id = {label: number for number, label in config.id2label.items()}
    return network


def load_generator(name: str, auto_class: str, fingerprint: str | None = None) -> tuple[Any, Any]:
    """A checkpoint that writes text, on the device, and its tokeniser."""
    folders = locate(name)
    with reading(name), quiet_transformers():
        config = load_config(folders, {})
        loaded = load_model(folders, auto_class, config)
        if loaded.untrained:
            raise InputError(
                f"{name} was not trained for this: it has no weights for {some(loaded.untrained)}."
            )
        tokenizer = load_tokenizer(folders, config)
    _require_unchanged(name, fingerprint)
    return loaded.model.to(device()).eval(), tokenizer


def knows_nli(name: str) -> bool:
    """Whether the checkpoint has a head that was trained on NLI."""
    outputs = head_outputs(folders := locate(name))
    if len(outputs) != 3:
        return bool(stated_order(outputs))
    return _may_be_nli(folders, outputs, checkpoint_fingerprint(name))


def depth_of(name: str) -> int:
    with reading(name), quiet_transformers():
        return load_config(locate(name), {}).get_text_config().num_hidden_layers


def _head_fault(config: dict[str, Any], outputs: list[str]) -> str | None:
    """Why a softmax, or one output's sigmoid, would not give this head's probabilities."""
    if config.get("problem_type") == "regression":
        return "a regression head, whose outputs are scores on a scale of their own and no probabilities"
    if config.get("problem_type") == "multi_label_classification" and len(outputs) > 1:
        return "a multi-label head, whose outputs do not exclude each other"
    return None


def _require_unchanged(name: str, fingerprint: str | None) -> None:
    """Answers are cached under the `fingerprint`, which was taken before the weights were needed."""
    if fingerprint and checkpoint_fingerprint(name) != fingerprint:
        raise InputError(f"{name} was replaced while it was in use. Run again.")


def _may_be_nli(folders: Folders, outputs: list[str], fingerprint: str) -> bool:
    if stated_order(outputs) or all(map(is_placeholder, outputs)):
        return True
    try:  # The names may be NLI's in other words.
        probes = _unnamed_classifier(folders, outputs, fingerprint).outputs(PROBE_PAIRS)[:, :-1]
    except InputError:  # It is no whole classifier. A fault of its body is met again in loading that.
        return False
    return probed_order(probes) is not None


def _unnamed_classifier(
    folders: Folders, outputs: list[str], fingerprint: str | None, precision: Precision | None = None
) -> Classifier:
    # A single output is read against a second that is always zero.
    columns = tuple(outputs) if len(outputs) > 1 else (*outputs, "other")
    load = partial(_trained_transformer, folders, outputs, columns, fingerprint)
    return Classifier(load, fingerprint, columns, precision)


def _trained_transformer(
    folders: Folders, outputs: list[str], columns: tuple[str, ...], fingerprint: str | None
) -> "Transformer":
    import torch

    from nlikit.models.packed import on_apples_gpu

    with torch.random.fork_rng(devices=[]):  # Whether the cache spares this must not change a training run.
        loaded, tokenizer = _load(folders, outputs, {}, fingerprint)
    if loaded.untrained:
        raise InputError(
            f"{folders.name} is not a trained classifier with the {len(outputs)} outputs of its id2label or "
            f"num_labels: it has no fitting weights for {some(loaded.untrained)}. {_WITHOUT_A_HEAD}"
        )
    if loaded.unused:
        raise InputError(
            f"{folders.name} has weights that a {type(loaded.model).__name__} would not use: "
            f"{some(loaded.unused)}. Score a model with parts of its own through a function, named like "
            "module:function, or save it without them."
        )
    return on_apples_gpu(folders, _network(folders, loaded.model, tokenizer, columns))


def _load(
    folders: Folders,
    labels: Sequence[str],
    changes: dict[str, Any],
    fingerprint: str | None,
    layers: int | None = None,
) -> tuple[Loaded, Any]:
    maps = {"id2label": dict(enumerate(labels)), "label2id": {label: n for n, label in enumerate(labels)}}
    _require_unchanged(folders.name, fingerprint)
    with reading(folders.name), quiet_transformers():
        config = load_config(folders, maps | changes)
        if layers:
            if layers > config.num_hidden_layers:
                raise InputError(f"{folders.name} has {config.num_hidden_layers} layers, not {layers}.")
            config.num_hidden_layers = layers
        if window := read_settings(folders.own / "config.json").get("trained_window"):  # An adapter's too
            config.trained_window = window
        if prompt := default_prompt(folders):
            config.premise_prompt = prompt
        loaded = load_model(folders, "AutoModelForSequenceClassification", config, layers)
        tokenizer = load_tokenizer(folders, config)
        restore_segments(folders, config, tokenizer)
    _require_unchanged(folders.name, fingerprint)
    return loaded, tokenizer


def _network(folders: Folders, model: Any, tokenizer: Any, labels: tuple[str, ...]) -> "Transformer":
    from nlikit.models.packed import fastest_network

    with reading(folders.name), quiet_transformers():
        return fastest_network(folders, model, tokenizer, labels)


# Left beside a new model, these would be loaded with it or in its place.
_ALWAYS_LOADED = (
    *MODEL_FILES,
    *("model.safetensors.index.json", "config_sentence_transformers.json"),
    *("adapter_config.json", "adapter_model.safetensors", "adapter_model.bin"),
    *("special_tokens_map.json", "added_tokens.json"),
)
_STALE = (*_ALWAYS_LOADED, *VOCABULARY_FILES, "model-*.safetensors", "chat_template.jinja", "MODEL_CARD.md")
_AFTER_TRAINING = (
    "The trained weights stay in nlikit's store, so the same command, with this --out or another, "
    "does not train again."
)


def require_room_for(network: Any, folder: Path) -> None:
    """Refuse, before it is trained, if a file of the user's stands in the way of `network`."""
    with _writing(folder, "Free some disk space, and run again."), _tokenizer_files(network) as tokenizer:
        names = files_in(tokenizer)
    check_output(folder, overwrite=True, writes=[*_ALWAYS_LOADED, *names, _card_name(folder)])


def save_checkpoint(network: Any, folder: Path, card: str) -> None:
    """A transformer as an ordinary Hugging Face folder, with `card` as its README."""
    name = _card_name(folder)
    with (
        _writing(folder, f"Free some disk space. {_AFTER_TRAINING}"),
        atomic_folder(folder, _STALE) as scratch,
    ):
        with quiet_transformers(), _tokenizer_files(network) as tokenizer:
            network.model.to(network.stored_dtype).save_pretrained(scratch)
            shutil.copytree(tokenizer, scratch, dirs_exist_ok=True)
        (scratch / name).write_text(card, "utf-8", errors="backslashreplace")
    if name != "README.md":
        log.warning("%s is yours and stays as it is. The new model's card is %s.", folder / "README.md", name)


def save_adapter(network: Any, base: str, folder: Path, card: str) -> None:
    """The adapter that `network` has on the checkpoint `base`, as a PEFT folder with `card` as its README."""
    commit = hub_commit(base)
    name = base.partition("@")[0] if commit else str(locate(base).model.absolute())
    with (
        _writing(folder, f"Free some disk space. {_AFTER_TRAINING}"),
        atomic_folder(folder, _STALE) as scratch,
    ):
        write_adapter(network, scratch, name, commit)
        (scratch / _card_name(folder)).write_text(card, "utf-8", errors="backslashreplace")


def _card_name(folder: Path) -> str:
    return "MODEL_CARD.md" if users_files(folder, ["README.md"], files_of_nlikit(folder)) else "README.md"


@contextmanager
def _tokenizer_files(network: Any) -> Iterator[Path]:
    """In a folder of their own, since `tokenizers` writes to no path that is not UTF-8."""
    with TemporaryDirectory(prefix="nlikit-") as folder:
        network.tokenizer.save_pretrained(folder)
        yield Path(folder)


@contextmanager
def _writing(folder: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # safetensors and tokenizers pass the system's error on as text.
        if not isinstance(error, OSError) and "os error" not in str(error):
            raise
        raise InputError(f"Cannot write the model to {folder} ({error}). {remedy}") from error
