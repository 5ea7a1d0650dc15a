"""Augmenters, and the rows that they add."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import pandas as pd
from pydantic import Field, NonNegativeInt, PositiveInt

from nlikit.cache import RowCache
from nlikit.data.pairs import TEXT
from nlikit.methods.augment import english
from nlikit.methods.augment.sentences import Sentence, each_once
from nlikit.methods.augment.swap import swap
from nlikit.methods.augment.synonym import with_synonyms
from nlikit.spec import Spec
from nlikit.study.predictors import Checkpoint, Predictions
from nlikit.study.rows import Vectors
from nlikit.study.steps import Input, Pairs, Predictor

if TYPE_CHECKING:
    from nlikit.study.results import Results


class Generator(Input):
    """A checkpoint that writes text."""

    name: str

    def fingerprint(self, study: "Results") -> str:
        from nlikit.methods.augment.paraphrase import generator_fingerprint

        return generator_fingerprint(self.name)


class Augmenter(Spec):
    method: ClassVar[str]

    @abstractmethod
    def rewrite(self, study: "Results", pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
        """A new pair for each of `pairs`, in their order."""


class Swap(Augmenter):
    method = "swap"

    teacher: Predictor

    def rewrite(self, study: "Results", pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
        return swap(pairs, _Stored(study, self.teacher))


@dataclass(frozen=True)
class _Stored:
    """A model whose answers are stored, so that every run and job reads the same labels."""

    study: "Results"
    model: Predictor

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        return self.study.result(Predictions(model=self.model, rows=self.study.give(pairs)))


class Synonym(Augmenter):
    method = "synonym"

    vectors: Vectors

    def rewrite(self, study: "Results", pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
        from nlikit.data import demo

        if not study.generated:
            english.require_wordnet(study.data_folder)
        tag = demo.tag if study.generated else english.tagger(study.data_folder)
        synonyms, vectors = demo.synonyms if study.generated else english.synonyms, self.vectors.load(study)

        def work(texts: list[str]) -> list[str]:
            return [with_synonyms(Sentence.tagged(text, tag), synonyms, vectors, seed) for text in texts]

        cache = RowCache("augment", self.describe(), vectors.fingerprint, bool(study.generated), seed)
        return pairs.assign(
            hypothesis=each_once(pairs.hypothesis.tolist(), work, cache, "Finding synonyms", 512)
        )


class MaskedLM(Augmenter):
    method = "mlm"

    model: Generator
    share: float = Field(default=0.3, gt=0, le=1)
    top: PositiveInt = 100

    def rewrite(self, study: "Results", pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
        from nlikit.data import demo
        from nlikit.methods.augment.masked import Filler

        tag, tagged = (demo.tag, None) if study.generated else english.tagger_or_word_list(study.data_folder)

        def work(texts: list[str]) -> list[str]:
            filler = study.once(self, lambda: Filler(self.model.name, self.share, self.top))
            return filler.rewrite([Sentence.tagged(text, tag) for text in texts], seed)

        cache = RowCache("augment", self.describe(), self.model.fingerprint(study), tagged, seed)
        return pairs.assign(hypothesis=each_once(pairs.hypothesis.tolist(), work, cache, "Filling masks", 64))


class Paraphrase(Augmenter):
    method = "paraphrase"

    out: Generator
    back: Generator
    beams: PositiveInt = 5

    def rewrite(self, study: "Results", pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
        from nlikit.methods.augment.paraphrase import Translator, paraphrase

        out, back = (
            Translator(self.out.name, "English", "German"),
            Translator(self.back.name, "German", "English"),
        )
        return pairs.assign(hypothesis=paraphrase(pairs.hypothesis.tolist(), out, back, self.beams, seed))


class NewRows(Pairs):
    """One new row for each of `data`, with its `source_row`, its `method` and whether it `changed`."""

    data: Pairs
    augmenter: Augmenter
    seed: NonNegativeInt = 0

    def load(self, study: "Results") -> pd.DataFrame:
        old = self.data.load(study).reset_index(drop=True)
        # Every seed's run reads the same rows.
        identity = (self, *study.fingerprints(self))
        new = study.once(identity, lambda: self.augmenter.rewrite(study, old, self.seed))
        changed = (new[TEXT] != old[TEXT]).any(axis=1)
        return new.assign(source_row=old.index, method=self.augmenter.method, changed=changed)


class AugmenterModels(Spec):
    """The models behind the four methods. The defaults are small enough for a CPU."""

    teacher: str = "cross-encoder/nli-MiniLM2-L6-H768"
    masked_lm: str = "distilbert/distilbert-base-uncased"
    to_german: str = "google-t5/t5-small"
    to_english: str = "google/flan-t5-base"

    def augmenters(self, vectors: Vectors, teacher: Predictor | None = None) -> dict[str, Augmenter]:
        ways = [
            Swap(teacher=teacher or Checkpoint(name=self.teacher)),
            Synonym(vectors=vectors),
            MaskedLM(model=Generator(name=self.masked_lm)),
            Paraphrase(out=Generator(name=self.to_german), back=Generator(name=self.to_english)),
        ]
        return {way.method: way for way in ways}
