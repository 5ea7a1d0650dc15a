"""A checkpoint's model, with every weight accounted for. transformers fills gaps at random and goes on."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from safetensors import safe_open

from nlikit.errors import InputError
from nlikit.models.checkpoint import Folders, read_settings, trusted
from nlikit.models.label_order import is_placeholder, output_names

LABEL_SETTINGS = ("id2label", "label2id", "num_labels")
# The last layer of a head, and sometimes a wider one before it.
_HEAD = re.compile(
    r"(^|\.)(classifier|classification_head|score|logits_proj|sequence_summary\.summary)"
    r"(\.out_proj|\.linear_out)?(\.base_layer)?\.weight$"
)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The libraries meet a faulty checkpoint with errors of every class.
        reason = " ".join(line.strip() for line in str(error).strip().splitlines()[:2])
        raise InputError(f"Cannot load {name}: {reason[:400]} ({type(error).__name__})") from error


def stored_tensors(files: Iterable[Path]) -> dict[str, Any]:
    """Mapped into memory, where their format allows."""
    import torch
    from safetensors.torch import load_file

    tensors: dict[str, torch.Tensor] = {}
    for path in files:
        if path.suffix == ".safetensors":
            tensors |= load_file(path)
        else:
            tensors |= torch.load(path, "cpu", weights_only=True, mmap=is_zipfile(path))
    return tensors


def stored_shapes(files: Iterable[Path]) -> dict[str, list[int]]:
    shapes: dict[str, list[int]] = {}
    for path in files:
        if path.suffix == ".safetensors":
            with safe_open(path, "numpy") as file:
                shapes |= {key: file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118
        else:
            shapes |= {key: list(tensor.shape) for key, tensor in stored_tensors([path]).items()}
    return shapes


def stored_dtype(files: Iterable[Path]) -> Any:
    """That of the largest weight. `config.json` may claim another."""
    import torch

    dtype = max(stored_tensors(files).values(), key=torch.numel).dtype
    return dtype if dtype in (torch.bfloat16, torch.float16) else torch.float32


def stored_config(folders: Folders) -> dict[str, Any]:
    """The model's settings, with the labels of a config.json that was saved beside its adapter."""
    base, own = (read_settings(folder / "config.json") for folder in (folders.model, folders.own))
    base |= {"problem_type": own["problem_type"]} if own.get("problem_type") else {}
    if not any(own.get(key) for key in LABEL_SETTINGS):
        return base
    return base | {key: own.get(key) for key in LABEL_SETTINGS}


def head_outputs(folders: Folders) -> list[str]:
    """The names of the head's outputs, of which a model for another kind of task has none."""
    config = stored_config(folders)
    names, kinds = output_names(config), " ".join(config.get("architectures") or [])
    classifies = not kinds or "SequenceClassification" in kinds
    # transformers writes no labels for two outputs, so silence is no count: the weights have to say.
    with reading(folders.name):
        adapted = _head_width(folders.adapter_files())
        count = adapted or _head_width(folders.model_files())
    if count is None:
        return names if classifies or "auto_map" in config else []
    if count == len(names):
        return names
    if classifies and not adapted and not all(map(is_placeholder, names)):
        raise InputError(
            f"The weights of {folders.name} have {count} outputs, but its id2label or label2id names "
            f"{len(names)}: {', '.join(names)}. Put its config.json right."
        )
    return [f"LABEL_{index}" for index in range(count)]


def _head_width(files: list[Path]) -> int | None:
    shapes = stored_shapes(files).items()
    return min(
        (shape[0] for key, shape in shapes if _HEAD.search(key.replace("_orig_mod.", ""))), default=None
    )


# What torch.compile, DataParallel, FSDP and Lightning put into the names of weights.
_WRAPPERS = re.compile(r"\b(_orig_mod|_\w+_module)\.|^((_orig_mod|_forward_module|module)\.)+")
# What older versions saved in the body, though no forward pass learns from it.
_LEFTOVERS = re.compile(
    r"\b(pooler|embeddings_project|position_ids|token_type_ids|inv_freq|version|_float_tensor|_weight"
    r"|masked_bias|causal_mask|(attn|attention)\.bias)\b"
)
# What stands beside the body only for the sake of pretraining or of a loss.
_TRAINING_AIDS = re.compile(
    r"(cls|config|vocab_\w+|lm_\w+|\w*predictions|sop_classifier|final_logits_bias|fit_denses?|mtp"
    r"|\w*loss\w*|criterion|(class|pos)_weights?)\b"
)


@dataclass(frozen=True)
class Loaded:
    """`untrained` weights of the head were not in the files, and `unused` ones beside the body were."""

    model: Any
    untrained: list[str]
    unused: list[str]


def load_config(folders: Folders, changes: dict[str, Any]) -> Any:
    from transformers import AutoConfig

    stored = read_settings(folders.model / "config.json")
    if any(isinstance(stored.get(key), list) for key in LABEL_SETTINGS):  # transformers refuses lists.
        config = AutoConfig.for_model(**{key: stored[key] for key in stored.keys() - LABEL_SETTINGS})
    else:
        config = AutoConfig.from_pretrained(folders.model, trust_remote_code=trusted())
    config.update(changes)
    for part in (config, config.get_text_config()):
        part.return_dict = True
    return config


def load_model(folders: Folders, auto_class: str, config: Any, layers: int | None = None) -> Loaded:
    """With any adapter merged. Weights of layers beyond the first `layers` are meant to stay unused."""
    import transformers

    auto = getattr(transformers, auto_class)
    if folders.adapter == folders.model:  # Given the folder, transformers would attach the adapter itself.
        model, report = _from_tensors(auto, config, folders, stored_tensors(folders.model_files()))
    else:
        safe = folders.model_files()[0].suffix == ".safetensors"
        model, report = auto.from_pretrained(folders.model, use_safetensors=safe, **_options(config))
    if report["missing_keys"] and report["unexpected_keys"]:
        lacks_body = any(_in_body(model, key) and not _is_pooler(key) for key in report["missing_keys"])
        names = _unwrapped(stored_shapes(folders.model_files()), lacks_body)
        if any(old != new for old, new in names.items()):
            tensors = {names[key]: value for key, value in stored_tensors(folders.model_files()).items()}
            model, report = _from_tensors(auto, config, folders, tensors)
    _own_weights(model)

    supplied = merge_adapter(model, folders) if folders.adapter else set()
    resized = {key for key, *_ in report["mismatched_keys"]}
    lacking = sorted(
        key for key in {*report["missing_keys"], *resized} - supplied if not _is_fixed(model, key)
    )
    unused = sorted(key for key in report["unexpected_keys"] if not _is_spare(key, layers))
    _require_whole_body(folders, model, lacking, resized, unused)
    return Loaded(model, lacking, [key for key in unused if not _TRAINING_AIDS.match(key)])


def some(keys: list[str]) -> str:
    return ", ".join(keys[:3]) + (f" and {len(keys) - 3} more" if len(keys) > 3 else "")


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


def _options(config: Any) -> dict[str, Any]:
    return {
        "config": config,
        "dtype": "float32",
        "ignore_mismatched_sizes": True,
        "output_loading_info": True,
        "trust_remote_code": trusted(),
        # On a GPU, transformers would otherwise fetch compiled kernels from the hub and run them.
        "use_kernels": False,
    }


def _from_tensors(auto: Any, config: Any, folders: Folders, tensors: dict[str, Any]) -> Any:
    import torch
    from transformers import GenerationConfig

    with torch.device("meta"):
        empty = auto.from_config(config, trust_remote_code=trusted())
    model, report = type(empty).from_pretrained(None, state_dict=tensors, **_options(empty.config))
    if model.can_generate() and (folders.model / "generation_config.json").is_file():
        model.generation_config = GenerationConfig.from_pretrained(folders.model)
    return model, report


def _unwrapped(keys: Iterable[str], lacks_body: bool) -> dict[str, str]:
    names = {key: _WRAPPERS.sub("", key) for key in keys}
    # `model` is the usual name of a wrapper's attribute, but also that of many a model's own body.
    if lacks_body and all(name.startswith("model.") for name in names.values()):
        return {key: name.removeprefix("model.") for key, name in names.items()}
    return names


def _own_weights(model: Any) -> None:
    """transformers maps the file into memory, so writing over it would change the model or crash it."""
    for tensor in [*model.parameters(), *model.buffers()]:
        tensor.data = tensor.data.clone()


def _require_whole_body(
    folders: Folders, model: Any, lacking: list[str], resized: set[str], unused: list[str]
) -> None:
    lacking = [key for key in lacking if _in_body(model, key) and not _is_pooler(key)]
    if misshapen := [key for key in lacking if key in resized]:
        fault = f"{some(misshapen)} have other sizes"
    elif lacking:
        fault = f"there are none for {some(lacking)}" + (
            f", but there are for {some(unused)}" if unused else ""
        )
    elif unused := [key for key in unused if _in_body(model, key)]:
        fault = f"it would not use {some(unused)}"
        if (positions := getattr(model.config, "position_embedding_type", None)) and "relative" in positions:
            fault += f". transformers 5 has dropped the position_embedding_type {positions}"
    else:
        return
    raise InputError(
        f"The weights of {folders.name} do not fit the {type(model).__name__} that its config.json "
        f"describes: {fault}."
    )


def _in_body(model: Any, key: str) -> bool:
    body = model.base_model
    parts = {name.split(".")[0] for name in body.state_dict()} - {"lm_head"}
    # Beside a head, a body's weights have its prefix. A body that was saved alone has none.
    head = dict(model.named_children()).keys() if body is not model else ()
    first = key.split(".")[0]
    return first == model.base_model_prefix or (first in parts and first not in head)


def _is_pooler(key: str) -> bool:
    """BERT keeps this part of its head in its body, and is often pretrained without it."""
    return "pooler" in key.split(".")


def _is_fixed(model: Any, key: str) -> bool:
    """A table of sines is computed again, so it need not be saved."""
    return "Sinusoidal" in type(model.get_submodule(key.rpartition(".")[0])).__name__


def _is_spare(key: str, layers: int | None) -> bool:
    depth = re.search(r"\.(\d+)\.", key)
    return bool(_LEFTOVERS.search(key) or (layers and depth and int(depth[1]) >= layers))


def merge_adapter(model: Any, folders: Folders) -> set[str]:
    """Change `model` in place. Gives the names of the weights that the adapter supplies whole."""
    import torch
    from peft import PeftConfig, PeftModel

    config = PeftConfig.from_pretrained(str(folders.adapter))
    if config.is_prompt_learning or config.is_adaption_prompt:
        raise InputError(
            f"{folders.name} is an adapter that learns a prompt, so it cannot be merged into its base. "
            "Score it through a function, named like module:function."
        )
    shapes = {
        key.removeprefix("base_model.model.").replace(".base_layer.", "."): shape
        for key, shape in stored_shapes(folders.adapter_files()).items()
    }
    if config.task_type != "SEQ_CLS":
        config.task_type = None  # The other tasks' wrappers want a model with their own kind of head.
    parts = dict(model.named_children())
    adapted = model if any(key.split(".")[0] in parts for key in shapes) else model.base_model
    trainable = {name: parameter.requires_grad for name, parameter in model.named_parameters()}

    with torch.random.fork_rng(devices=[]):
        table = model.get_input_embeddings()
        for name, module in adapted.named_modules():
            if module is table and (shape := shapes.get(f"{name}.weight")):  # Tokens may have been added.
                model.resize_token_embeddings(shape[0], mean_resizing=False)
        PeftModel.from_pretrained(
            adapted, str(folders.adapter), config=config, torch_device="cpu", strict_adapter_check="error"
        ).merge_and_unload()
    for name, parameter in model.named_parameters():
        parameter.requires_grad_(trainable.get(name, True))
    return set(shapes)
