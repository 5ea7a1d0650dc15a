"""Chapter 9: a model on the user's own pairs. Stress tests, long premises, and a gate."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from random import Random
from typing import cast

import pandas as pd
from pydantic import PositiveInt

from nlikit.checking.reading import Reading, ReadsClaims
from nlikit.data.answers import READ, Mode
from nlikit.data.benchmark import sets_in
from nlikit.data.evalset import EvalSet
from nlikit.data.pairs import TEXT, pick, with_full_stop
from nlikit.data.stress import with_stress_tests
from nlikit.errors import InputError
from nlikit.models.classifier import Classifier
from nlikit.report.plots import card_origin
from nlikit.report.scores import Cards, caption, difference_cell, score_cell
from nlikit.report.shortcuts import MARGIN, shortcuts
from nlikit.report.summary import threshold_remark
from nlikit.report.table import Cell, Table, data_origin
from nlikit.runs.predictors import Checkpoint, Predictor
from nlikit.runs.profile import Section, Size
from nlikit.runs.results import Results, Step
from nlikit.runs.rows import EvalSetSpec, InMemoryPairs, Pairs
from nlikit.runs.study import Study
from nlikit.scoring.comparison import compare
from nlikit.scoring.entailed import at_precision
from nlikit.scoring.predictions import probability_columns
from nlikit.scoring.scores import Scorecard


class OwnDataChapter(Section):
    """Each model is a checkpoint or a learner. The dev split of `corpus` stands in for the user's file."""

    model: str
    candidate: str
    corpus: str
    rows: Size = None
    # For the premises that are buried among `long_words` words of others. The model must be a transformer.
    long_model: str
    long_rows: PositiveInt = 100
    long_words: PositiveInt = 1000


class OwnRows(EvalSetSpec):
    """`data` as a set called `name`, or the stress `test` that derives from it."""

    needs_probabilities = True

    data: Pairs
    test: str | None = None
    mode: Mode = "claims if long"

    def derived(self, study: Results) -> tuple[list[EvalSet], dict[str, str]]:
        def derive() -> tuple[list[EvalSet], dict[str, str]]:
            return with_stress_tests(replace(_as_set(study, self.data, self.name), mode=self.mode), self.size)

        return study.once((self.replace(test=None), "tests"), derive)

    def test_set(self, study: Results) -> EvalSet:
        name = f"{self.name}:{self.test}" if self.test else self.name
        return next(found for found in self.derived(study)[0] if found.name == name)


class Tests(Step):
    """Each stress `test` of `rows`, and the `reason` why it is left out, if it is."""

    rows: OwnRows

    def compute(self, study: Results) -> pd.DataFrame:
        (_, *derived), left_out = self.rows.derived(study)
        reasons = dict.fromkeys((found.name for found in derived), "") | left_out
        return pd.DataFrame(
            {"test": [name.rpartition(":")[2] for name in reasons], "reason": reasons.values()}
        )


def stand_in_scores(study: Study, name: str) -> Scorecard:
    """What `nlikit.evaluate(name, file=..., stress=True)` scores, with the profile's corpus as the file.

    It goes through the study's store, so that the chapter can be replayed without the model or the text.
    """
    chapter = cast(OwnDataChapter, study.profile.section("own_data"))
    source = OwnRows(name="pairs", data=study.rows(chapter.corpus, "dev"), size=chapter.rows)
    tests = study.result(Tests(rows=source))
    sets = [source, *(source.replace(test=test) for test in tests.test[tests.reason == ""])]
    card = study.score(study.predictor(name), sets)
    card.absent |= {f"pairs:{test}": reason for test, reason in tests.to_numpy() if reason}
    return card


def for_evaluate(study: Study, name: str) -> str | Callable:
    """`name` as `nlikit.evaluate` takes a model: a checkpoint as it is, and a learner as a function."""
    predictor = study.predictor(name)
    if isinstance(predictor, Checkpoint):
        return name

    def learner(pairs: list[tuple[str, str]]) -> list[dict[str, float]]:
        predictions = study.model(predictor).predict(pd.DataFrame(pairs, columns=TEXT))
        return predictions[probability_columns(predictions)].to_dict("records")

    return learner


class Buried(EvalSetSpec):
    """A sample of `data`, with each premise at a random place among about `words` words of other premises."""

    data: Pairs
    words: int = 0

    def test_set(self, study: Results) -> EvalSet:
        whole = _as_set(study, self.data, self.name)
        sample = whole.sample(self.size)
        others = sorted(set(whole.rows.premise) - set(sample.rows.premise))
        if self.words and not others:
            raise InputError("There are no other premises to bury these among. Take a smaller sample.")

        def buried(premise: str) -> str:
            random, texts = Random(premise), list[str]()
            while sum(len(text.split()) for text in texts) < self.words:
                texts.append(pick(others, random))
            texts.insert(pick(range(len(texts) + 1), random), premise)
            return " ".join(with_full_stop(text) if self.words else text for text in texts)

        return replace(sample, rows=sample.rows.assign(premise=sample.rows.premise.map(buried)))


def _as_set(study: Results, data: Pairs, name: str) -> EvalSet:
    (found,) = sets_in(data.load(study).filter([*READ, "label"]), name)
    return (
        replace(found, origin="synthetic")
        if study.generated and not isinstance(data, InMemoryPairs)
        else found
    )


class InWindows(Predictor, ReadsClaims):
    """`whole`, reading as `nlikit eval` does: claim by claim for answers and long pairs, or `always`."""

    version = 2

    whole: Predictor
    always: bool = False

    def model(self, study: Results) -> Classifier:
        classifier = self.whole.model(study)
        if not (isinstance(classifier, Classifier) and hasattr(classifier.network, "max_length")):
            raise InputError("Only a single transformer reads in windows. Name a checkpoint.")
        return classifier

    def predictions(self, study: Results, rows: Pairs) -> pd.DataFrame:
        are_answers = isinstance(rows, EvalSetSpec) and rows.test_set(study).mode == "claims"
        reading = Reading("claims" if self.always or are_answers else "claims if long")
        return reading.predict(self.loaded(study), rows.load(study))


def weakness_table(card: Scorecard) -> Table:
    rows = {
        found.habit: {
            "answer": Cell(found.answer, tone="down" if found.answer == "yes" else ""),
            "evidence": found.evidence,
        }
        for found in shortcuts(card)
    }
    method = (
        f'"Yes" needs a drop whose whole 95% interval is above {MARGIN:g} points, and "no" one below that.'
    )
    return Table(pd.DataFrame(rows).T, _caption({"": card}, method), words=("evidence",))


def with_threshold(table: Table, card: Scorecard, precision: float) -> Table:
    """`table` is about the card's first set."""
    (name, scored), *_ = card.sets.items()
    found = threshold_remark(name, at_precision(scored, precision))
    return replace(table, caption=f"{data_origin([scored.test_set])} {table.caption} {found}")


def gate_table(table: Table, card: Scorecard, models: Iterable[str]) -> Table:
    first, second = models
    return replace(
        table, caption=f"{card_origin(card)} The first is {first}, and the second {second}. {table.caption}"
    )


def long_table(cards: Cards) -> Table:
    """Each card has one set, and the first the bare pairs. All are paired with those by their rows."""
    (name, bare), *_ = next(iter(cards.values())).sets.items()
    rows = {}
    for way, card in cards.items():
        (scored,) = card.sets.values()
        change = compare(Scorecard([bare]), Scorecard([replace(scored, test_set=bare.test_set)]))[name]
        rows[way] = {
            "accuracy": score_cell(scored.estimate),
            "against the bare pair": "" if scored is bare else difference_cell(change),
        }
    return Table(pd.DataFrame(rows).T, _caption(cards, "Brackets hold 95% intervals."))


def _caption(cards: Cards, method: str) -> str:
    return caption(cards, [name for card in cards.values() for name in card.sets], method)
