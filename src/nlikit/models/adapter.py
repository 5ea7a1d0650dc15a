"""Training a small LoRA adapter in place of a model's own weights, and writing it as PEFT does."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nlikit.errors import InputError

if TYPE_CHECKING:
    from nlikit.models.transformer import Transformer

# An adapter's rank, if it is on every layer. On a model of base size, that takes under 3 MB in 16 bits.
_RANK = 8
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


def add_adapter(network: "Transformer") -> None:
    """Train only the classifier of `network`, and an adapter on each linear map of its unfrozen layers."""
    from peft import LoraConfig, get_peft_model
    from torch import nn

    trained = {id(module) for module in network.layers[network.frozen_layers :].modules()}
    targets = [
        name
        for name, module in network.model.named_modules()
        if isinstance(module, nn.Linear) and id(module) in trained
    ]
    if not targets:
        raise InputError(
            f"This {network.model.config.model_type} model takes no adapter. Leave --adapter out."
        )
    rank = _RANK * len(network.layers) // (len(network.layers) - network.frozen_layers)
    config = LoraConfig(task_type="SEQ_CLS", r=rank, lora_alpha=2 * rank, target_modules=targets)
    # PEFT changes the model in place. Its wrapper is no part of the network, and is kept only to write it.
    vars(network)["adapter"] = get_peft_model(network.model, config)


def write_adapter(network: Any, folder: Path, base: str, revision: str | None) -> None:
    """Write the adapter of `network` into `folder`, for the checkpoint `base` at that `revision`."""
    from peft import get_peft_model_state_dict
    from safetensors.torch import save_file

    weights = get_peft_model_state_dict(network.adapter, save_embedding_layers=False)
    save_file({name: value.half().cpu() for name, value in weights.items()}, folder / ADAPTER_FILES[1])
    config = network.adapter.peft_config["default"]
    # A set would be written in another order each time, and so give the same weights another fingerprint.
    config = replace(config, base_model_name_or_path=base, revision=revision, inference_mode=True)
    config.target_modules = sorted(config.target_modules)
    config.save_pretrained(folder)
    network.model.config.name_or_path = ""
    network.model.config.save_pretrained(folder)
