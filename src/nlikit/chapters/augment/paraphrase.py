"""Paraphrase by translating to German and back."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import torch

from nlikit.cache import RowCache
from nlikit.chapters.augment.sentences import each_once, random_for
from nlikit.data.pairs import words
from nlikit.models.checkpoint import checkpoint_fingerprint
from nlikit.models.fairseq import FairseqModel, is_fairseq
from nlikit.models.load import load_generator
from nlikit.models.tokenizer import require_embeddings

_VERSION = 1
_CODES = {"English": "en", "German": "de"}
# fairseq loads its model anew for each batch.
_FAIRSEQ_BATCH = 4096


def generator_fingerprint(name: str) -> str:
    return FairseqModel(name).fingerprint if is_fairseq(name) else checkpoint_fingerprint(name)


class Translator:
    """Any sequence-to-sequence checkpoint: FSMT, Marian, T5 or fairseq."""

    def __init__(self, name: str, source: str, target: str) -> None:
        self.name, self.source, self.target = name, source, target
        self.fingerprint = generator_fingerprint(name)

    def beams(self, sentences: Sequence[str], count: int) -> list[list[str]]:
        """Each sentence's `count` best translations."""
        cache = RowCache("translations", _VERSION, self.fingerprint, self.target, count)
        doing = f"Translating to {self.target}"
        if is_fairseq(self.name):
            languages = {"source": _CODES[self.source], "target": _CODES[self.target]}
            translate = partial(FairseqModel(self.name).translate, **languages, count=count)
            return each_once(sentences, translate, cache, doing, _FAIRSEQ_BATCH)
        batch = (512 if torch.cuda.is_available() else 96) // count
        return each_once(sentences, lambda part: self._translate(part, count), cache, doing, max(batch, 1))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load_generator(self.name, "AutoModelForSeq2SeqLM", self.fingerprint)

    @torch.no_grad()
    def _translate(self, sentences: list[str], count: int) -> list[list[str]]:
        model, tokenizer = self._loaded
        task = f"translate {self.source} to {self.target}: " * ("t5" in model.config.model_type)
        batch = tokenizer(
            [task + text for text in sentences], padding=True, return_tensors="pt", verbose=False
        )
        require_embeddings(batch["input_ids"].tolist(), tokenizer, model.config)
        output = model.generate(
            input_ids=batch["input_ids"].to(model.device),
            attention_mask=batch["attention_mask"].to(model.device),
            do_sample=False,
            num_beams=count,
            num_return_sequences=count,
            # A beam that repeats itself runs to this limit, and holds up its whole batch.
            max_length=(1 if self.target == "English" else 2) * batch["input_ids"].shape[1] + 8,
            **({"early_stopping": True} if count > 1 else {}),
        )
        texts = [text.strip() for text in tokenizer.batch_decode(output, skip_special_tokens=True)]
        return [texts[start : start + count] for start in range(0, len(texts), count)]


def paraphrase(
    sentences: Sequence[str], out: Translator, back: Translator, beams: int, seed: int
) -> list[str]:
    pivots = [pivot for (pivot,) in out.beams(sentences, 1)]
    return [pick(*row, seed) for row in zip(sentences, pivots, back.beams(pivots, beams), strict=True)]


def pick(sentence: str, pivot: str, beams: list[str], seed: int) -> str:
    """One of the beams that are of a likely length and leave no German word; failing that, the sentence."""
    length, german = len(words(sentence)), _vocabulary(pivot) - _vocabulary(sentence)
    sound = [
        beam
        for beam in beams
        if length / 3 <= len(words(beam)) <= 2 * length + 3 and not _vocabulary(beam) & german
    ]
    return random_for(sentence, seed).choice(sound) if sound else sentence


def _vocabulary(text: str) -> set[str]:
    return {word for word in words(text.lower()) if word.isalpha()}
