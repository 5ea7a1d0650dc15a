"""One epoch of training, against transformers' Trainer with its defaults and dynamic padding."""

import os
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO

import pandas as pd
import timing
import torch
from transformers import Trainer, TrainingArguments

from nlikit.models.load import load_trainable
from nlikit.models.transformer import Transformer
from nlikit.training.loop import train
from nlikit.training.objective import Objective
from nlikit.training.settings import Training
from nlikit.training.step import Stepper

MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
TRAINING = Training(epochs=1, batch=32, warmup=0, weight_decay=0, checks=1)


def network_for(frozen: int | None, dropout: float | None = None) -> Transformer:
    torch.manual_seed(0)
    network = load_trainable(MODEL, dropout=dropout)
    if frozen:
        network.freeze(frozen)
    return network


def trainer_for(network: Transformer, pairs: pd.DataFrame, bf16: bool = False) -> Trainer:
    encoded = network.tokenizer(pairs.premise.tolist(), pairs.hypothesis.tolist(), truncation=True)
    rows = pd.DataFrame(dict(encoded)).assign(label=[network.labels.index(label) for label in pairs.label])
    arguments = TrainingArguments(
        os.environ.get("NLIKIT_CACHE"),
        per_device_train_batch_size=TRAINING.batch,
        num_train_epochs=TRAINING.epochs,
        bf16=bf16,
        save_strategy="no",
        disable_tqdm=True,
        dataloader_pin_memory=torch.cuda.is_available(),
    )
    return Trainer(
        network.model, arguments, train_dataset=rows.to_dict("records"), processing_class=network.tokenizer
    )


def with_nlikit(pairs: pd.DataFrame, frozen: int | None) -> Callable[[], object]:
    if frozen:  # The first run leaves the frozen layers' output behind.
        train(Objective(network_for(frozen), pairs), TRAINING, seed=1, precision="full")
    network = network_for(frozen)
    return lambda: train(Objective(network, pairs), TRAINING, precision="full")


def with_trainer(pairs: pd.DataFrame, frozen: int | None) -> Callable[[], None]:
    network = network_for(frozen)

    def work() -> None:
        with redirect_stdout(StringIO()):
            trainer_for(network, pairs).train()

    return work


def gradient_gap(batch: pd.DataFrame, frozen: int | None) -> float:
    """The distance between the two gradients of a batch, relative to their size. Dropout is off."""
    ours, theirs = network_for(frozen, dropout=0), network_for(frozen, dropout=0)
    Stepper(Objective(ours, batch), TRAINING, "full").gradients(range(len(batch)))
    trainer = trainer_for(theirs, batch)
    trainer.compute_loss(theirs.model, next(iter(trainer.get_train_dataloader()))).backward()
    first, second = (
        torch.cat(
            [(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in network.parameters()]
        )
        for network in (ours, theirs)
    )
    return float((first - second).norm() / second.norm())


def compare(pairs: pd.DataFrame, rounds: int, peak: float) -> None:
    whole, first = timing.isolated(timing.layer_flops, MODEL, pairs)
    # A backward pass costs two forward passes, less the quarter that would lead into a frozen layer.
    cases = [
        ("Training", None, 3 * (5 * whole + first)),
        ("A further run, four layers frozen", 4, 2.75 * whole + 3 * first),
    ]
    for title, frozen, flops in cases:
        gap = timing.isolated(gradient_gap, pairs.head(TRAINING.batch), frozen)
        if gap > 1e-3:
            raise SystemExit(f"The gradients differ by {gap:.1e}.")
        contenders = {
            "Trainer": partial(with_trainer, pairs, frozen),
            "nlikit": partial(with_nlikit, pairs, frozen),
        }
        timings = timing.alternate(contenders, rounds)
        timing.show(f"{title} (the gradients differ by {gap:.0e})", timings, len(pairs), flops / peak)
