"""Chapter 2: debiasing with a mixture of experts (section 3 of the paper).

A bias-only model takes nothing but a shortcut. The main model is trained to explain what that leaves.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
import xxhash
from pydantic import Field, NonNegativeFloat

from nlikit.data.labels import covered
from nlikit.data.pairs import words
from nlikit.data.vectors import WordVectors
from nlikit.errors import InputError, only
from nlikit.models.classifier import Model
from nlikit.plugins import instantiate, plugin_name, split_plugins
from nlikit.report.papers import BIAS_ONLY_ACCURACY, paper_table
from nlikit.report.plots import BLUE, SERIES, Plot, card_origin, panels
from nlikit.report.prose import Prose, say
from nlikit.report.replication import Replication, claim
from nlikit.report.scores import Cards, score_cell
from nlikit.report.table import Table, data_origin, number, titled
from nlikit.runs.predictors import Ensemble, Predictions, Predictor
from nlikit.runs.profile import SeedList, Size, TwoSettings
from nlikit.runs.results import Results
from nlikit.runs.rows import Pairs, Vectors
from nlikit.runs.run import Loss, Run
from nlikit.runs.study import Study
from nlikit.scoring.predictions import class_probabilities, from_probabilities
from nlikit.scoring.scores import Estimate, Scorecard
from nlikit.training.losses import Batch, cross_entropy

if TYPE_CHECKING:
    from torch import Tensor

Features = Callable[[pd.DataFrame], np.ndarray]


class DebiasChapter(TwoSettings):
    # Further rows: losses and biases of your own, each as module:Name.
    own: tuple[str, ...] = ()
    hypothesis_learner: str
    bias_rows: Size = None
    balanced_overlap: bool = True
    # For the plot on the generated corpus.
    strengths: tuple[float, ...]
    strength_seeds: SeedList


# The bias-only models (section 3.2)


class FeatureModel:
    """A logistic regression. With a handful of weights it cannot memorise, so it may score its own rows."""

    def __init__(self, features: Features, pairs: pd.DataFrame, balanced: bool = False) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        if pairs.label.nunique() < 2:
            raise InputError("A bias-only model needs training pairs of at least two labels.")
        regression = LogisticRegression(C=100, class_weight="balanced" if balanced else None, max_iter=1000)
        self.features = features
        self.pipeline = make_pipeline(StandardScaler(), regression).fit(
            features(pairs), pairs.label.to_numpy()
        )

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        return from_probabilities(self.pipeline.predict_proba(self.features(pairs)), self.pipeline.classes_)


class Bias(Predictor):
    """A logistic regression on a few features of a pair, fitted on `data`."""

    data: Pairs

    @abstractmethod
    def features(self, pairs: pd.DataFrame) -> np.ndarray:
        """Of shape (pairs, features)."""

    def model(self, study: Results) -> Model:
        return FeatureModel(self.features, self.data.load(study))


class Length(Bias):
    def features(self, pairs: pd.DataFrame) -> np.ndarray:
        return length_features(pairs)


def length_features(pairs: pd.DataFrame) -> np.ndarray:
    premise, hypothesis = np.array([[len(first), len(second)] for first, second in _words(pairs)]).T
    return np.column_stack([premise, hypothesis, (premise + hypothesis) / 2, premise - hypothesis])


class Overlap(Predictor):
    data: Pairs
    vectors: Vectors | None
    features: Literal["liu", "clark"] = "liu"
    balanced: bool = True

    def model(self, study: Results) -> Model:
        vectors = self.vectors.load(study) if self.vectors else None
        features = partial(overlap_features, vectors=vectors, kind=self.features)
        return overlap_model(features, self.data.load(study), self.balanced)


def overlap_model(features: Features, pairs: pd.DataFrame, balanced: bool = True) -> FeatureModel:
    """It tells entailment from the rest. Clark et al. (2019) weigh the two equally, which is `balanced`."""
    binary = pairs.label.where(pairs.label == "entailment", "non-entailment")
    return FeatureModel(features, pairs.assign(label=binary)[pairs.label != "non-contradiction"], balanced)


def overlap_features(
    pairs: pd.DataFrame, vectors: WordVectors | None, kind: Literal["liu", "clark"] = "liu"
) -> np.ndarray:
    """Liu et al.'s five features or Clark et al.'s seven. Without `vectors`, a word is near only itself."""
    similarities = _similarities(vectors)
    rows = []
    for premise, hypothesis in _words(pairs):
        present = set(premise)
        found = [word in present for word in hypothesis] or [False]
        nearest = np.sort(similarities(premise, hypothesis, found))
        row = [f" {' '.join(hypothesis)} " in f" {' '.join(premise)} ", all(found), sum(found) / len(found)]
        if kind == "liu":
            rows.append([*row, 1 - nearest.mean(), 1 - nearest[0]])
        else:
            longer = math.log(max(len(premise) - len(hypothesis), 1))
            rows.append([*row, longer, nearest.mean(), nearest[0], nearest[1] if len(nearest) > 1 else 0])
    return np.array(rows, dtype=float)


def _similarities(vectors: WordVectors | None) -> Callable[[list[str], list[str], list[bool]], np.ndarray]:
    """A function that gives each hypothesis word's best cosine with a premise word."""

    @cache
    def unit(word: str) -> np.ndarray:
        assert vectors is not None
        row = vectors.row(word)
        vector = np.zeros(vectors.width) if row is None else np.array(vectors.matrix[row])
        return vector / (np.linalg.norm(vector) or 1)

    def best(premise: list[str], hypothesis: list[str], found: list[bool]) -> np.ndarray:
        if vectors is None or not premise or not hypothesis:
            return np.array(found, dtype=float)
        cosines = np.array([unit(word) for word in hypothesis]) @ np.array([unit(word) for word in premise]).T
        return np.where(found, 1, cosines.max(axis=1))

    return best


def _words(pairs: pd.DataFrame) -> Iterator[tuple[list[str], list[str]]]:
    for premise, hypothesis in zip(pairs.premise.tolist(), pairs.hypothesis.tolist(), strict=True):
        yield _lower_words(premise), _lower_words(hypothesis)


def _lower_words(text: str) -> list[str]:
    # The closing stop would hide that a hypothesis is a run of words from the middle of the premise.
    return words(text.lower().rstrip(" .!?"))


class HypothesisOnly(Predictor):
    """`run` without premises. It can memorise, so each hypothesis is scored by a copy that never saw it."""

    run: Run
    folds: int = Field(default=2, ge=2)

    @property
    def runs(self) -> list[Run]:
        parts = [OtherFolds(data=self.run.data, fold=fold, folds=self.folds) for fold in range(self.folds)]
        return [self.run.replace(data=part, dev=None) for part in parts]

    def parts(self) -> Iterable[object]:
        return self.runs

    def model(self, study: Results) -> Model:
        return _OutOfFold([run.model(study) for run in self.runs])


class OtherFolds(Pairs):
    """The hypotheses of `data` outside one fold."""

    data: Pairs
    fold: int
    folds: int

    def load(self, study: Results) -> pd.DataFrame:
        pairs = self.data.load(study)
        return pairs[_folds(pairs, self.folds) != self.fold].assign(premise="")


@dataclass(frozen=True)
class _OutOfFold:
    models: Sequence[Model]

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        blind = pairs.assign(premise="").reset_index(drop=True)
        parts = blind.groupby(_folds(blind, len(self.models)))
        return pd.concat(
            self.models[fold].predict(part).set_axis(part.index) for fold, part in parts
        ).sort_index()


def _folds(pairs: pd.DataFrame, count: int) -> np.ndarray:
    """By the text, so that a repeated hypothesis cannot stand on both sides."""
    return np.array(
        [xxhash.xxh32_intdigest(text.strip().lower().encode()) % count for text in pairs.hypothesis]
    )


# Training against them (sections 3.1 and 3.3)


class Debias(Loss):
    """A loss that knows what bias-only models say of each pair: their product is `batch.log_bias`.

    Without `biases`, it is trained against the words that a run's own training pairs share.
    """

    biases: tuple[Predictor, ...] = ()

    def describe(self) -> dict[str, Any]:
        return super().describe() | ({} if self.biases else {"overlap_version": Overlap.version})

    def probabilities(self, study: Results, data: Pairs) -> list[np.ndarray]:
        biases = self.biases or [Overlap(data=data, vectors=None)]
        return [class_probabilities(study.result(Predictions(model=bias, rows=data))) for bias in biases]

    def terms(self, study: Results, data: Pairs) -> dict[str, Any]:
        return {"bias": joint_bias(self.probabilities(study, data))}


def joint_bias(biases: Sequence[np.ndarray]) -> np.ndarray:
    # An expert has no view on a class that it never saw, and two sure experts may disagree.
    product = np.prod([np.where(bias.any(axis=0), bias, 1 / 3) + 1e-9 for bias in biases], axis=0)
    return product / product.sum(axis=1, keepdims=True)


class Reweight(Debias):
    """Instance reweighting. With several biases it is the paper's MixWeight."""

    def terms(self, study: Results, data: Pairs) -> dict[str, Any]:
        return {"weights": self.pair_weights(self.probabilities(study, data), data.load(study).label)}

    def pair_weights(self, biases: Sequence[np.ndarray], labels: Iterable[str]) -> np.ndarray:
        return instance_weights(biases, labels)


def instance_weights(biases: Sequence[np.ndarray], labels: Iterable[str]) -> np.ndarray:
    gold = covered(labels)
    return np.prod([1 - (bias * gold).sum(axis=1).clip(max=1) for bias in biases], axis=0)


class BiasProduct(Debias):
    """The product of experts. With several biases it is the paper's AddProduct."""

    def losses(self, batch: Batch) -> "Tensor":
        return cross_entropy(bias_product(batch.log_p, batch.log_bias), batch.targets)


def bias_product(log_p: "Tensor", log_b: "Tensor") -> "Tensor":
    return (log_p + log_b).log_softmax(-1)


class LearnedMixin(BiasProduct):
    """Clark et al.'s product in which the model learns, pair by pair, how far to trust the bias."""

    gated = True

    entropy: NonNegativeFloat = 0.03

    def losses(self, batch: Batch) -> "Tensor":
        log_p, entropy = learned_mixin(batch.log_p, batch.log_bias, batch.gate)
        return cross_entropy(log_p, batch.targets) + entropy * self.entropy


def learned_mixin(log_p: "Tensor", log_b: "Tensor", gate: "Tensor") -> tuple["Tensor", "Tensor"]:
    from torch.nn.functional import softplus

    scaled = (softplus(gate) * log_b).log_softmax(-1)
    entropy = -(scaled.exp() * scaled).sum(-1)
    return bias_product(log_p, scaled), entropy


# The rows of Table 4


def against_each(biases: Mapping[str, Predictor]) -> dict[str, Loss]:
    ways = {"ReW": Reweight, "BiasProd": BiasProduct}
    return {
        f"{name} {short}": way(biases=(bias,)) for name, bias in biases.items() for short, way in ways.items()
    }


def best_ensemble(study: Study, control: Run, biases: Iterable[Predictor]) -> list[Predictor]:
    """For each seed, the mean of the models that were reweighted against one bias each."""
    members = [study.seeded(control.replace(debias=Reweight(biases=(bias,)))) for bias in biases]
    return [Ensemble(members=of_one_seed) for of_one_seed in zip(*members, strict=True)]


def chosen_rows(
    study: Study,
    control: Run,
    systems: Mapping[str, Sequence[Predictor]],
    biases: Mapping[str, Predictor],
    methods: str | Sequence[str],
    own: Sequence[str] = (),
) -> tuple[dict[str, Sequence[Predictor]], dict[str, Predictor]]:
    """The control and those of `systems` that `methods` names; and all the biases.

    A module:Name among `methods` or `own` adds a row for the user's loss, or two for the user's bias. A loss
    that needs a bias is given the first.
    """
    named, given = split_plugins(methods)
    systems, biases = dict(systems), dict(biases)
    fields = {
        "data": control.data,
        "run": control,
        "vectors": study.vectors,
        "biases": list(biases.values())[:1],
    }
    for name in dict.fromkeys([*own, *given]):
        made = {plugin_name(name): instantiate(name, (Loss, Predictor), **fields)}
        if isinstance(made[plugin_name(name)], Predictor):
            biases |= made
            made = against_each(made)
        if taken := made.keys() & {*systems, "control"}:
            raise InputError(f"The table has a row {taken.pop()!r} already. Give {name} another name.")
        systems |= {row: study.seeded(control.replace(debias=loss)) for row, loss in made.items()}
        named += list(made) if name in given else []
    return {"control": study.seeded(control), **only("method", named, systems)}, biases


def claims(cards: Cards) -> list[Replication | None]:
    """Those of section 3.4."""
    says = partial(claim, cards=cards, paper=paper_table(4))
    overlap, hypothesis, length = (
        [f"{bias} ReW", f"{bias} BiasProd"] for bias in ("overlap", "hypothesis", "length")
    )
    return [
        says("Overlap reweighting raises IS-SD", methods=["overlap ReW"], names=["IS-SD"]),
        says("The overlap product of experts raises IS-SD", methods=["overlap BiasProd"], names=["IS-SD"]),
        says(
            "Hypothesis-only debiasing raises PI-CD and PI-SP", methods=hypothesis, names=["PI-CD", "PI-SP"]
        ),
        says("Length debiasing raises ST-LM", methods=length, names=["ST-LM"]),
        says(
            "Overlap debiasing lowers PI-CD, PI-SP, IS-CS and LI-TS",
            methods=overlap,
            names=["PI-CD", "PI-SP", "IS-CS", "LI-TS"],
            expected=-1,
        ),
        says(
            "Debiasing against one bias lowers generalisation",
            methods=overlap + hypothesis + length,
            names=["generalisation"],
            expected=-1,
        ),
        says(
            "BestEnsemble beats MixWeight and AddProduct on PI-CD, IS-SD, LI-TS and ST-LM",
            methods=["BestEnsemble"],
            names=["PI-CD", "IS-SD", "LI-TS", "ST-LM"],
            against=["MixWeight", "AddProduct"],
        ),
    ]


# Tables and plots


def bias_table(cards: Mapping[str, Scorecard]) -> Table:
    """Each card holds one bias-only model's scores on one dev set."""
    rows, sets = {}, []
    for bias, card in cards.items():
        (scored,) = card.sets.values()
        sets.append(scored.test_set)
        rows[bias] = {
            "classes": 2 if card.two_way else 3,
            "dev accuracy": score_cell(scored.estimate),
            "majority class": number(scored.majority),
            "paper": number(BIAS_ONLY_ACCURACY[bias]) if bias in BIAS_ONLY_ACCURACY else "–",
        }
    method = (
        f"{len(sets[0].rows):,} dev rows, with 95% intervals. The paper's figures are on MNLI mismatched."
    )
    return Table(pd.DataFrame(rows).T, f"{data_origin(sets)} {method}")


def overlap_remark(
    weights: np.ndarray, labels: pd.Series, control: Scorecard, reweighted: Scorecard
) -> Prose:
    """Why overlap reweighting moves the two halves of HANS as it does."""
    entailed = (labels == "entailment").to_numpy()
    before, after = (card.sets["IS-SD"].breakdown("label").score for card in (control, reweighted))
    loss, gain = (after - before)[["entailment", "non-entailment"]]
    overshot = (
        "So the method has overshot, and lowers HANS as a whole. The pairs that it counts least are those "
        "that teach when shared words *do* mean entailment. A model that learns NLI from these pairs alone "
        "has no other source for that, and takes the opposite shortcut."
    )
    return say(
        "Under overlap reweighting, an entailed training pair has a median weight of",
        f"{np.median(weights[entailed]):.2f}, and any other of {np.median(weights[~entailed]):.2f}.",
        f"The entailed half of HANS changes by {number(loss, True)}, and the other by {number(gain, True)}.",
        overshot if gain > 0 and loss + gain < -10 else "",
    )


def histogram_plot(values: Mapping[str, np.ndarray], x_label: str, card: Scorecard) -> Plot:
    """A panel for each array of values from 0 to 1."""
    figure, axes = panels(7.4, 2.3, columns=len(values))
    for panel, (name, array) in zip(axes, values.items(), strict=True):
        panel.hist(array, bins=20, range=(0, 1), color=BLUE)
        panel.set(title=name, xlabel=x_label)
    axes[0].set_ylabel("Training pairs")
    return Plot(figure, card_origin(card))


def line_plot(cards: Mapping[str, Mapping[float, Scorecard]], names: Sequence[str], x_label: str) -> Plot:
    """A panel a set and a line a method, from each method's scorecard at each x."""
    figure, axes = panels(7.4, 3.2, columns=len(names))
    for panel, name in zip(axes, names, strict=True):
        for (method, by_x), (colour, marker) in zip(cards.items(), SERIES, strict=False):
            estimates: list[Estimate] = [card[name] for card in by_x.values()]
            panel.plot(
                list(by_x), [found.score for found in estimates], marker=marker, color=colour, label=method
            )
            low, high = np.array([found.ci for found in estimates]).T
            panel.fill_between(list(by_x), low, high, color=colour, alpha=0.15, linewidth=0)
        panel.set(title=titled(name), xlabel=x_label)
    axes[0].set_ylabel("Accuracy (%)")
    axes[-1].legend(frameon=False)
    card = next(card for by_x in cards.values() for card in by_x.values())
    seeds = f"Medians of {card.seeds} seeds" if card.seeds > 1 else "One seed"
    return Plot(figure, f"{card_origin(card)} {seeds}, with 95% intervals.")
