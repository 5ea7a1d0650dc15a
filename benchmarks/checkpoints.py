"""Write the report card's table of public checkpoints. Run it whenever chapter 1 is recorded again."""

from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForSequenceClassification

import nlikit.report
from nlikit.chapters.benchmark import checkpoint_scores
from nlikit.study import Study


def count_weights(name: str) -> tuple[int, int]:
    """All of them, and those outside the embeddings. Only the configuration is downloaded."""
    with torch.device("meta"):
        model = AutoModelForSequenceClassification.from_config(AutoConfig.from_pretrained(name))
    return model.num_parameters(), model.num_parameters(exclude_embeddings=True)


if __name__ == "__main__":
    table = checkpoint_scores(Study("cpu", mode="replay"))
    table[["weights", "weights_in_layers"]] = list(map(count_weights, table.index))
    table.to_csv(Path(nlikit.report.__file__).with_name("checkpoints.csv"))
