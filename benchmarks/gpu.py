"""nlikit beside transformers on a GPU: `python benchmarks/gpu.py`. It downloads nothing.

The models have random weights, and the pairs are random words at about MNLI's lengths.
"""

from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import timing
import torch
import training
import transformers

from nlikit.data.labels import CLASSES
from nlikit.models.classifier import Classifier
from nlikit.models.load import load_trainable
from nlikit.models.pretrained import quiet_transformers
from nlikit.runs.provenance import hardware
from nlikit.training.loop import train
from nlikit.training.objective import Objective

WORDS = [f"w{number}" for number in range(30_000)]
SHAPES = {"BERT-base": (12, 768), "BERT-large": (24, 1024)}
Work = Callable[[pd.DataFrame], object]


def random_pairs(count: int, seed: int) -> pd.DataFrame:
    random = np.random.RandomState(seed)

    def texts(median: float, spread: float) -> list[str]:
        lengths = random.lognormal(np.log(median), spread, count).clip(1, 200).astype(int)
        return [" ".join(WORDS[word] for word in random.randint(len(WORDS), size=size)) for size in lengths]

    labels = random.choice(CLASSES, count)
    return pd.DataFrame({"premise": texts(21, 0.65), "hypothesis": texts(12, 0.4), "label": labels})


def save_random_model(layers: int, width: int, folder: str) -> None:
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    shape = {"hidden_size": width, "num_attention_heads": width // 64, "intermediate_size": 4 * width}
    config = transformers.BertConfig(vocab_size=len(vocabulary), num_hidden_layers=layers, **shape)
    with quiet_transformers():
        transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer({word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)


def nlikit_inference(folder: str) -> Work:
    return Classifier(partial(load_trainable, folder), None, CLASSES, "mixed").predict


def pipeline_inference(folder: str) -> Work:
    network = load_trainable(folder)
    model = network.model.to(torch.bfloat16)
    classify = transformers.pipeline(
        "text-classification", model, tokenizer=network.tokenizer, batch_size=256
    )
    return lambda pairs: classify(
        [{"text": row.premise, "text_pair": row.hypothesis} for row in pairs.itertuples()]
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


def main(rounds: int = 2) -> None:
    print(
        f"{timing.isolated(hardware)}, torch {torch.__version__}, transformers {transformers.__version__}\n"
    )
    cases = {
        "inference": (20_000, {"pipeline": pipeline_inference, "nlikit": nlikit_inference}),
        "training": (4_800, {"Trainer": trainer_training, "nlikit": nlikit_training}),
    }
    for name, shape in SHAPES.items():
        with TemporaryDirectory() as folder:
            timing.isolated(save_random_model, *shape, folder)
            for case, (rows, ways) in cases.items():
                contenders = {who: partial(warmed_up, way, folder, rows) for who, way in ways.items()}
                timing.show(f"{name}, {case}", timing.alternate(contenders, rounds), rows)


if __name__ == "__main__":
    main()
