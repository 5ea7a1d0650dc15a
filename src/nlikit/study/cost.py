"""How long work would take, from its arithmetic and a rate that is measured now. No corpus is loaded."""

import time
from functools import cache
from typing import TYPE_CHECKING

import pandas as pd
import torch

from nlikit.data.corpora import Corpora
from nlikit.data.download.registry import CORPORA
from nlikit.errors import InputError
from nlikit.models.checkpoint import trusted
from nlikit.models.device import autocast, default_precision, device
from nlikit.models.packed import can_pack
from nlikit.study.augment import NewRows
from nlikit.study.biases import OtherFolds
from nlikit.study.harden import Ingredient
from nlikit.study.merge import Merged
from nlikit.study.quality import Accepted
from nlikit.study.rows import LeavingOut, Rows, SetRows
from nlikit.study.run import Architecture
from nlikit.study.steps import Pairs

if TYPE_CHECKING:
    from nlikit.study.results import Results

# MNLI's mean, in word pieces.
TOKENS_A_PAIR = 40
# For a set whose size is known only once it is built: the size of MNLI's dev sets, from which most derive.
_USUAL_TEST_ROWS = 10_000
_ROUNDS = 5


def expected_rows(study: "Results", pairs: Pairs) -> float:
    match pairs:
        case Rows():
            whole = _split_rows(study, pairs.corpus, pairs.split)
            whole *= len(pairs.rounds) / _ROUNDS if pairs.rounds else 1
            return min(whole, pairs.size or whole)
        case SetRows():
            return min(_USUAL_TEST_ROWS, pairs.size or _USUAL_TEST_ROWS)
        case Merged():
            return sum(expected_rows(study, table) for table in pairs.tables)
        case LeavingOut():
            return expected_rows(study, pairs.data) * (1 - 1 / pairs.pieces)
        case OtherFolds():
            return expected_rows(study, pairs.data) * (1 - 1 / pairs.folds)
        case NewRows():
            return expected_rows(study, pairs.data)
        case Ingredient():
            return pairs.size
        case Accepted():
            return expected_rows(study, pairs.rows)
    return len(pairs.load(study))


def _split_rows(study: "Results", corpus: str, split: str) -> float:
    corpora = study.corpora
    if not isinstance(corpora, Corpora):
        return len(corpora.load(corpus, split))
    listing = study.once("listing", lambda: corpora.listing().set_index(["corpus", "split"]).rows.dropna())
    published = CORPORA[corpus].sizes.get(split) if corpus in CORPORA else None
    return listing.get((corpus, split)) or published or 0


@cache
def weights_per_token(network: Architecture) -> float | None:
    """The multiplications of a forward pass, but for frozen layers, which are cached. None if unknown."""
    try:
        return _classic_weights(network) if network.vectors else _transformer_weights(network)
    except (InputError, OSError, ValueError):
        return None


def _transformer_weights(network: Architecture) -> float:
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(network.model, trust_remote_code=trusted())
    layers = (network.layers or config.num_hidden_layers) - (network.frozen_layers or 0)
    layers = min(layers, network.top_layers or layers)
    # The packed path computes its last layer for one token, but for the keys and values.
    return (layers - 5 / 6 * can_pack(config)) * 12 * config.hidden_size**2


def _classic_weights(network: Architecture) -> float:
    from nlikit.data.demo import vectors
    from nlikit.models.classic import build_classic

    # The real vectors are large, and ELMo adds an unknown amount to the InferSent that is counted here.
    pair = pd.DataFrame({"premise": ["a"], "hypothesis": ["a"]})
    built = build_classic(network.model.removesuffix("-elmo"), vectors(), pair, hidden=network.hidden)
    return sum(part.numel() for name, part in built.named_parameters() if "embedding" not in name)


@cache
def measured_rate() -> float:
    """Multiplications a second, while this machine trains one layer of BERT-base's shape."""
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, 0, "gelu", batch_first=True, device=device())
    batch = torch.randn(32, TOKENS_A_PAIR, 768, device=device(), requires_grad=True)
    optimiser, seconds = torch.optim.AdamW(layer.parameters(), fused=True), []
    for _ in range(4):
        started = time.perf_counter()
        with autocast(default_precision()):
            loss = layer(batch).float().square().mean()
        loss.backward()
        optimiser.step()
        loss.item()  # waits for a GPU
        seconds.append(time.perf_counter() - started)
    return 3 * 12 * 768**2 * 32 * TOKENS_A_PAIR / min(seconds)
