"""Chapter 10: checking answers against documents, beside shortcuts and two other ways to read them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, groupby, pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
import regex
from pydantic import Field
from sentencex import get_sentence_boundaries

from nlikit.checking import reading
from nlikit.checking.evidence import Document
from nlikit.checking.fitting import cut_to_fit
from nlikit.checking.judge import Judge
from nlikit.checking.located import Span
from nlikit.checking.reading import THRESHOLD, ReadsClaims
from nlikit.checking.sentences import sentence_spans
from nlikit.checking.support import judge_windows
from nlikit.checking.windows import FOR_TRAINING, windows_for
from nlikit.data.answers import answers_in
from nlikit.data.benchmark import RECIPES
from nlikit.data.evalset import DOCUMENTS, RAGTRUTH
from nlikit.data.labels import ENTAILMENT_OR_NOT
from nlikit.data.pairs import TEXT, shared_words
from nlikit.errors import InputError
from nlikit.models.classifier import Classifier, Model
from nlikit.report.prose import Prose, headline, listed, signed
from nlikit.report.scores import Cards, difference_cell, score_cell
from nlikit.report.table import Cell, Table, data_origin, interval, number
from nlikit.runs.predictors import Predictor
from nlikit.runs.profile import Section, Size
from nlikit.runs.results import Results, Step
from nlikit.runs.rows import EvalSetSpec
from nlikit.scoring.comparison import Difference, change
from nlikit.scoring.entailed import auroc, balanced_accuracy, p_entailment
from nlikit.scoring.predictions import from_probabilities, with_threshold
from nlikit.scoring.scores import Estimate, Scorecard, Scored, mean_of, rate

# ContractNLI has fixed statements, and no answers.
ANSWER_SETS = ("WiCE", "QAGS", *RAGTRUTH)


class DocumentsChapter(Section):
    """`model` is a small NLI model, and `checker` one that was trained on answers from one of `more_models`.

    They and the shortcuts are scored on `test_rows`, and the published schemes on `scheme_rows`.
    """

    model: str
    more_models: tuple[str, ...] = ()
    checker: str | None = None
    test_rows: dict[str, Size] = Field(default_factory=dict)
    dev_rows: dict[str, Size] = Field(default_factory=dict)
    scheme_rows: dict[str, Size] = Field(default_factory=dict)


def document_sets(sizes: Mapping[str, int | None], dev: bool = False) -> list[EvalSetSpec]:
    """`sizes` may name a set, or `documents` for all the others."""
    return [
        EvalSetSpec(name=name, size=sizes.get(name, sizes.get("documents")), dev=dev) for name in DOCUMENTS
    ]


# Shortcuts, which do not read


@dataclass(frozen=True)
class _Scorer:
    support: Callable[[pd.DataFrame], Any]

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        support = np.asarray(self.support(pairs), float)
        return from_probabilities(np.column_stack([support, 1 - support]), ENTAILMENT_OR_NOT)


class WordOverlap(Predictor):
    def model(self, study: Results) -> Model:
        return _Scorer(shared_words)


class Shortness(Predictor):
    def model(self, study: Results) -> Model:
        return _Scorer(lambda pairs: 100 / (100 + pairs.hypothesis.str.count(r"\S+")))


class UsualLabel(Predictor):
    """How often the same hypothesis is entailed in the rows `known`."""

    known: EvalSetSpec

    def model(self, study: Results) -> Model:
        rows = self.known.load(study)
        shares = rows.label.eq("entailment").groupby(rows.hypothesis).mean()
        return _Scorer(lambda pairs: pairs.hypothesis.map(shares).fillna(shares.mean()))


# Five ways to read a document with one model

_UNFINISHED = r"(?:,| (?:an?|the|of|in|on|at|to|by|for|from|with|and|or|is|are|was|were))[ \r]*"
_NO_ITEM = r"[ \t]*(?!\w{1,2}[.)]\s)"
_LINE = regex.compile(
    rf"(?:[^\n]+|(?<={_UNFINISHED})\n(?={_NO_ITEM}\w)|(?<=\S[ \r]*)\n(?={_NO_ITEM}\p{{Ll}}))++"
)


def summac(classifier: Classifier, document: str, answer: str) -> float:
    """For each claim, the best entailment less the best contradiction by any sentence; then their mean."""
    best = _each_against_each(classifier, _sentences(document)[:100], _sentences(answer))
    return (1 + (best.entailment - best.get("contradiction", 0)).mean()) / 2  # from 0 to 1


def alignscore(classifier: Classifier, document: str, answer: str) -> float:
    """For each claim, the best entailment by any chunk of about 350 words; then their mean."""
    sentences = _sentences(document)
    words = list(accumulate(len(sentence.split()) for sentence in sentences))
    size = words[-1] / (words[-1] // 350 + 1)
    places = groupby(zip(words, sentences, strict=True), lambda item: (item[0] - 1) // size)
    chunks = [" ".join(sentence for _, sentence in group) for _, group in places]
    return _each_against_each(classifier, chunks, _sentences(answer)).entailment.mean()


def as_written(classifier: Classifier, pairs: pd.DataFrame) -> list[float]:
    """The support of each answer in `pairs`, if each sentence is a claim, markup and manners included."""
    judge, claims, owners = Judge(classifier, THRESHOLD), [], []
    fits, sizes = judge.reader.fits, judge.reader.sizes
    for row, (premise, answer) in enumerate(pairs[TEXT].itertuples(index=False)):
        document = Document([premise], fits)
        for start, end in cut_to_fit(answer, sentence_spans(answer), fits, len(answer)):
            claims.append((answer[start:end], windows_for(document, answer[start:end], sizes, fits)))
            owners.append(row)
    supports = [max((one.support for one in own), default=0) for own in judge_windows(classifier, claims)]
    return pd.Series(supports).groupby(owners).min().reindex(range(len(pairs)), fill_value=1).tolist()


def in_one_window(classifier: Classifier, pairs: pd.DataFrame) -> list[float]:
    """The support of each answer in `pairs`, if the model reads the window that a checker is trained on."""
    judge = Judge(classifier, THRESHOLD, [FOR_TRAINING])
    return [judge.answer(claims).support for claims in judge.claims(list(answers_in(pairs)))]


def _sentences(text: str) -> list[str]:
    """The published schemes know no markup. A line ends a sentence, unless it was plainly wrapped."""
    sentences = []
    for line in _LINE.findall(text):
        parts = get_sentence_boundaries("en", line.encode(errors="replace").decode())
        ends = [0, *(part["end_index"] for part in parts), len(line)]
        sentences += [line[start:end].strip() for start, end in pairwise(ends)]
    return list(filter(None, sentences))


def _each_against_each(classifier: Classifier, premises: list[str], claims: list[str]) -> pd.DataFrame:
    pairs = pd.MultiIndex.from_product([premises, claims], names=TEXT).to_frame(index=False)
    return classifier.predict(pairs).groupby(np.arange(len(pairs)) % len(claims)).max(numeric_only=True)


class _Metered(Classifier):
    """Counts the tokens that it is asked to read, whether or not their answers are cached."""

    def __init__(self, classifier: Classifier) -> None:
        super().__init__(lambda: classifier.network, classifier.fingerprint, classifier.labels, None)
        self.tokens = 0

    def outputs(self, pairs: pd.DataFrame) -> np.ndarray:
        self.tokens += sum(map(len, self.network.encode(pairs)))
        return super().outputs(pairs)


class Reading(Predictor, ReadsClaims):
    """`reader`, given documents by a `scheme`. Its predictions have the `tokens` of a row, on average."""

    reader: Predictor
    scheme: Literal["evidence", "as written", "one window", "sentences", "chunks"] = "evidence"

    @property
    def reads_claims(self) -> bool:
        return self.scheme in ("evidence", "as written", "one window")

    def model(self, study: Results) -> Classifier:
        classifier = self.reader.loaded(study)
        if not (isinstance(classifier, Classifier) and "entailment" in classifier.labels):
            raise InputError("Documents are read by one model that knows entailment. Name a checkpoint.")
        return classifier

    def predictions(self, study: Results, rows: Any) -> pd.DataFrame:
        classifier, pairs = _Metered(self.model(study)), rows.load(study)
        if self.scheme == "as written":
            table = _Scorer(partial(as_written, classifier)).predict(pairs)
        elif self.scheme == "one window":
            table = _Scorer(partial(in_one_window, classifier)).predict(pairs)
        elif self.scheme == "evidence":
            table = reading.Reading("claims").predict(classifier, pairs)[["prediction", "entailment"]]
            said = table.prediction.where(table.prediction == "entailment", "non-entailment")
            table = table.assign(prediction=said, **{"non-entailment": 1 - table.entailment})
        else:
            scheme = partial(summac if self.scheme == "sentences" else alignscore, classifier)
            table = _Scorer(lambda _: list(map(scheme, pairs.premise, pairs.hypothesis))).predict(pairs)
        return table.assign(tokens=classifier.tokens / len(pairs))


# Is the evidence right, and the blame?


class Pointing(Step):
    """For each row of `rows` that people marked, whether `model` points where they did.

    `first` is about its closest evidence, or the sentence that it blames, and `any` about all its evidence.
    `chance` is the share of the sentences that are marked.
    """

    model: Reading
    rows: EvalSetSpec

    def compute(self, study: Results) -> pd.DataFrame:
        rows, classifier = self.rows.load(study), self.model.model(study)
        marked = study.corpora.load(*RECIPES[self.rows.name].parts[0].split("/")).iloc[rows.source_row]
        answers = reading.Reading("claims").check(classifier, list(answers_in(rows)), citations=False)
        outcomes = []
        for row, document, answer in zip(marked.itertuples(), rows.source_premise, answers, strict=True):
            claims = [sentence for sentence in answer.sentences if sentence.evidence]
            if not claims:
                continue
            weakest = min(claims, key=lambda sentence: sentence.support)
            if self.rows.name.startswith("RAGTruth"):
                marks = [(span["start"], span["end"]) for span in row.spans]
                pointed = [(weakest.start, weakest.end)]
                among = [(sentence.start, sentence.end) for sentence in claims]
            else:
                marks = _supporting_lines(row) if self.rows.name == "WiCE" else list(row.evidence_spans)
                pointed = [(one.start, one.end) for one in weakest.evidence]
                among = sentence_spans(row.premise)
            if marks:
                hits = [_overlaps(span, marks) for span in pointed]
                chance = np.mean([_overlaps(span, marks) for span in among])
                outcomes.append((hits[0], any(hits), chance, document))
        return pd.DataFrame(outcomes, columns=["first", "any", "chance", "document"])


def _supporting_lines(row: Any) -> list[Span]:
    starts = [0, *accumulate(len(line) + 1 for line in row.premise.split("\n"))]
    return [(starts[line], starts[line + 1] - 1) for lines in row.supporting_sentences for line in lines]


def _overlaps(span: Span, marks: Sequence[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in marks)


# Tables


def best_threshold(scored: Scored) -> float:
    """The one with the best balanced accuracy on these rows."""
    from sklearn.metrics import roc_curve

    false, true, thresholds = roc_curve(scored.test_set.rows.label.eq("entailment"), p_entailment(scored))
    return min(float(thresholds[(true - false).argmax()]), 1)


def tuned(test: Scorecard, dev: Scorecard) -> Scorecard:
    """`test`, with each set answered at the threshold that is best on its `dev` rows."""
    return Scorecard(
        replace(scored, predictions=[with_threshold(scored.predictions[0], best_threshold(dev.sets[name]))])
        for name, scored in test.sets.items()
    )


Figure = Callable[[Scored], Any]


def auroc_table(cards: Cards) -> Table:
    return _figures(cards, auroc, "AUROC, with 95% intervals. Chance is 50.")


def accuracy_table(cards: Cards) -> Table:
    return _figures(cards, balanced_accuracy, "Balanced accuracy, with 95% intervals. Chance is 50.")


def _figures(cards: Cards, figure: Figure, method: str) -> Table:
    rows = {
        system: {name: score_cell(figure(scored)) for name, scored in card.sets.items()}
        | ({"mean": score_cell(_mean(card, figure))} if set(ANSWER_SETS) <= card.sets.keys() else {})
        for system, card in cards.items()
    }
    cells = pd.DataFrame(rows, [*ANSWER_SETS, "mean", "ContractNLI"]).dropna(how="all").fillna("–")
    return Table(
        cells.T.rename(columns=_in_two_lines), _caption(cards, f"{method} The mean is of the first five.")
    )


def _in_two_lines(name: str) -> str | Cell:
    corpus, _, task = name.partition("-")
    return Cell(corpus, (task,)) if name in RAGTRUTH else name


def _mean(card: Scorecard, figure: Figure, names: Sequence[str] = ANSWER_SETS) -> Estimate:
    return mean_of([figure(card.sets[name]) for name in names])


def step_table(cards: Cards) -> Table:
    """What each of `cards` adds to the one before it."""
    groups = {"all five sets": ANSWER_SETS, "WiCE and QAGS": ANSWER_SETS[:2], "RAGTruth": RAGTRUTH}
    rows = {
        later: {
            title: difference_cell(
                change(_mean(cards[earlier], auroc, names), _mean(cards[later], auroc, names))
            )
            for title, names in groups.items()
        }
        for earlier, later in pairwise(cards)
    }
    method = "The change in mean AUROC from the step before, on the same rows, with 95% intervals."
    return Table(pd.DataFrame(rows).T, _caption(cards, method))


def flag_table(cards: Cards) -> Table:
    """How often each of `cards` flags the answers that people found faithful, and those with a fault."""
    rows: dict[str, dict[str, Cell]] = {}
    for system, card in cards.items():
        for title, is_faithful in (("faithful flagged", True), ("faulty caught", False)):
            rows[f"{system}: {title}" if len(cards) > 1 else title] = {
                name: score_cell(_flagged(scored, is_faithful)) for name, scored in card.sets.items()
            }
    method = "The percentage of answers that is flagged at the threshold of 0.5, with 95% intervals."
    return Table(pd.DataFrame(rows).T.rename(columns=_in_two_lines), _caption(cards, method))


def _flagged(scored: Scored, is_faithful: bool) -> Estimate:
    chosen = scored.test_set.rows.label.eq("entailment").to_numpy() == is_faithful
    is_flagged = scored.predictions[0].prediction.ne("entailment").to_numpy()
    return rate(is_flagged[chosen], scored.test_set.premises[chosen])


def _caption(cards: Cards, method: str) -> str:
    sets = [scored.test_set for scored in max(cards.values(), key=lambda card: len(card.sets)).sets.values()]
    sizes = listed(f"{len(test_set.rows):,} of {test_set.name}" for test_set in sets)
    return f"{data_origin(sets)} {method} The rows are {sizes}."


def cost_table(cards: Cards) -> Table:
    rows = {
        scheme: {name: f"{scored.predictions[0].tokens.mean():,.0f}" for name, scored in card.sets.items()}
        for scheme, card in cards.items()
    }
    return Table(pd.DataFrame(rows), _caption(cards, "The tokens that the model reads for one answer."))


def pointing_table(study: Results, model: Reading, sets: Sequence[EvalSetSpec]) -> Table:
    rows = {}
    for one in sets:
        if one.name == "QAGS" or (found := study.result(Pointing(model=model, rows=one))).empty:
            continue
        first, some = (
            score_cell(rate(found[key].to_numpy(), found.document.to_numpy())) for key in ("first", "any")
        )
        blames = one.name.startswith("RAGTruth")
        rows[one.name] = {
            "it points at": "the blamed sentence" if blames else "the evidence",
            "marked rows": len(found),
            "right": first,
            "right in any sentence shown": "–" if blames else some,
            "by chance": number(100 * found.chance.mean()),
        }
    method = (
        "The percentage of marked rows on which nlikit's first choice overlaps a span that people marked, "
        "with 95% intervals. Chance is a sentence drawn at random."
    )
    origin = data_origin(one.stored(study) for one in sets)
    return Table(pd.DataFrame(rows).T, f"{origin} {method}", words=("it points at",))


def lead(cards: Cards, ours: str, other: str) -> str:
    """The paired difference in mean AUROC, in words."""
    difference = _difference(cards, ours, other)
    return f"{_standing(difference)} {other} ({signed(difference)})"


def conclusion(cards: Cards, ours: str, shortcut: str) -> Prose:
    mean, difference = _mean(cards[ours], auroc), _difference(cards, ours, shortcut)
    unseen = change(*(_mean(cards[name], auroc, ANSWER_SETS[:2]) for name in (shortcut, ours)))
    checker = f"The {ours}" if " " in ours else ours
    return headline(
        "**Hallucinations.**",
        f"{checker} tells faithful answers from faulty ones with a mean AUROC of {number(mean.score)}",
        f"{interval(mean.ci)}, which is {_standing(difference)} {shortcut}.",
        f"The difference is {signed(difference)} over the five sets, and {signed(unseen)} on WiCE and QAGS.",
    )


def _difference(cards: Cards, ours: str, other: str) -> Difference:
    return change(_mean(cards[other], auroc), _mean(cards[ours], auroc))


def _standing(difference: Difference) -> str:
    if not difference.significant:
        return "not detectably different from"
    return "ahead of" if difference.difference > 0 else "behind"
