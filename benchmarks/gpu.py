"""nlikit beside transformers on a GPU: `python benchmarks/gpu.py`. It downloads nothing.

The models have random weights, and the pairs are random words at about MNLI's lengths.
"""

from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import pandas as pd
import timing
import torch
import training
import transformers
import typer
from sentence_transformers import CrossEncoder

from nlikit.data.labels import CLASSES
from nlikit.errors import choose
from nlikit.models.classifier import Classifier
from nlikit.models.load import load_trainable
from nlikit.models.pretrained import quiet_transformers
from nlikit.runs.store import hardware
from nlikit.training.loop import train
from nlikit.training.objective import Objective

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [f"w{number}" for number in range(30_000)]
CONFIGS = {
    "BERT-base": transformers.BertConfig(),
    "BERT-large": transformers.BertConfig(
        num_hidden_layers=24, hidden_size=1024, num_attention_heads=16, intermediate_size=4096
    ),
    "DeBERTa-v3-base": transformers.DebertaV2Config(
        num_hidden_layers=12,
        hidden_size=768,
        num_attention_heads=12,
        intermediate_size=3072,
        relative_attention=True,
        position_buckets=256,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
    ),
    "ModernBERT-base": transformers.ModernBertConfig(classifier_pooling="mean", pad_token_id=0),
}
Work = Callable[[pd.DataFrame], object]


def random_pairs(count: int, seed: int) -> pd.DataFrame:
    random = np.random.RandomState(seed)

    def texts(median: float, spread: float) -> list[str]:
        lengths = random.lognormal(np.log(median), spread, count).clip(1, 200).astype(int)
        return [" ".join(WORDS[word] for word in random.randint(len(WORDS), size=size)) for size in lengths]

    labels = random.choice(CLASSES, count)
    return pd.DataFrame({"premise": texts(21, 0.65), "hypothesis": texts(12, 0.4), "label": labels})


def save_random_model(config: transformers.PreTrainedConfig, folder: str) -> None:
    config.id2label = dict(enumerate(CLASSES))
    with quiet_transformers():
        transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    inputs = ["input_ids", "attention_mask", *["token_type_ids"] * (config.model_type == "bert")]
    vocabulary = {word: number for number, word in enumerate(SPECIAL + WORDS)}
    tokenizer = transformers.BertTokenizer(vocabulary, model_input_names=inputs, model_max_length=512)
    tokenizer.save_pretrained(folder)


def nlikit_inference(folder: str) -> Work:
    return Classifier(partial(load_trainable, folder), None, CLASSES, "mixed").predict


def cross_encoder_inference(folder: str, batch: int) -> Work:
    encoder = CrossEncoder(folder, model_kwargs={"dtype": torch.bfloat16})
    return lambda pairs: encoder.predict(
        list(zip(pairs.premise, pairs.hypothesis, strict=True)), batch_size=batch
    )


def nlikit_training(folder: str) -> Work:
    network = load_trainable(folder)
    return lambda pairs: train(Objective(network, pairs), training.TRAINING)


def trainer_training(folder: str) -> Work:
    network = load_trainable(folder)

    def work(pairs: pd.DataFrame) -> None:
        with redirect_stdout(StringIO()):
            training.trainer_for(network, pairs, bf16=True).train()

    return work


def warmed_up(way: Callable[[str], Work], folder: str, rows: int) -> Callable[[], None]:
    work, pairs = way(folder), random_pairs(rows, seed=0)
    work(random_pairs(512, seed=1))

    def timed() -> None:
        work(pairs)
        torch.cuda.synchronize()

    return timed


def main(models: Annotated[list[str] | None, typer.Argument()] = None, rounds: int = 5) -> None:
    """Time the `models`, by default all of them, for so many `rounds`."""
    configs = {name: CONFIGS[choose("model", name, CONFIGS)] for name in models or CONFIGS}
    print(
        f"{timing.isolated(hardware)}, torch {torch.__version__}, transformers {transformers.__version__}\n"
    )
    encoders = {f"CrossEncoder, {size}": partial(cross_encoder_inference, batch=size) for size in (32, 512)}
    cases = {
        "inference": (20_000, encoders | {"nlikit": nlikit_inference}),
        "training": (3_200, {"Trainer": trainer_training, "nlikit": nlikit_training}),
    }
    for name, config in configs.items():
        with TemporaryDirectory() as folder:
            timing.isolated(save_random_model, config, folder)
            for case, (rows, ways) in cases.items():
                contenders = {who: partial(warmed_up, way, folder, rows) for who, way in ways.items()}
                timing.show(f"{name}, {case}", timing.alternate(contenders, rounds), rows)


if __name__ == "__main__":
    typer.run(main)
