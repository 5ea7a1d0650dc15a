"""Inference, against transformers' pipeline and sentence-transformers' CrossEncoder with their defaults."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import timing
from sentence_transformers import CrossEncoder
from transformers import pipeline

from nlikit.models.load import load_classifier

MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
Work = Callable[[], list[str]]


def with_nlikit(pairs: pd.DataFrame) -> Work:
    classifier = load_classifier(MODEL, precision="full")
    return lambda: classifier.predict(pairs).prediction.tolist()


def with_pipeline(pairs: pd.DataFrame) -> Work:
    classify = pipeline("text-classification", MODEL)
    inputs = [{"text": row.premise, "text_pair": row.hypothesis} for row in pairs.itertuples()]
    return lambda: [answer["label"] for answer in classify(inputs)]


def with_cross_encoder(pairs: pd.DataFrame) -> Work:
    model = CrossEncoder(MODEL)
    inputs = [(row.premise, row.hypothesis) for row in pairs.itertuples()]
    return lambda: [model.config.id2label[int(best)] for best in model.predict(inputs).argmax(1)]


def compare(pairs: pd.DataFrame, rounds: int, peak: float) -> None:
    ways = {"pipeline": with_pipeline, "CrossEncoder": with_cross_encoder, "nlikit": with_nlikit}
    timings = timing.alternate({name: partial(way, pairs) for name, way in ways.items()}, rounds)
    if len({tuple(run.output) for runs in timings.values() for run in runs}) > 1:
        raise SystemExit("The contenders' labels differ.")
    whole, first = timing.isolated(timing.layer_flops, MODEL, pairs)
    timing.show("Inference (the labels agree)", timings, len(pairs), (5 * whole + first) / peak)
