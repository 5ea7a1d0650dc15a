"""Making a trained checkpoint more robust, by the recipe and the guard of chapter 8."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nlikit.chapters.harden import guard, tables
from nlikit.chapters.harden.held_out import CHECK_ROWS, checks
from nlikit.chapters.harden.recipe import Blend, Changes, Recipe, TwoWay, load_recipe
from nlikit.chapters.own_data import InWindows, OwnRows
from nlikit.data.corpora import DataFolders
from nlikit.data.files.columns import Columns
from nlikit.data.labels import CLASSES, Order
from nlikit.errors import HarmError, InputError
from nlikit.messages import log
from nlikit.models.load import load_classifier, save_checkpoint
from nlikit.outputs import MODEL_FILES, check_output, lock_output
from nlikit.report.model_card import gains, licences, readme, run_settings
from nlikit.report.prose import listed, signed
from nlikit.report.summary import loss_phrase
from nlikit.report.table import Table
from nlikit.runs.predictors import Checkpoint, Predictor, score
from nlikit.runs.results import Results
from nlikit.runs.rows import EvalSetSpec, InMemoryPairs, Pairs
from nlikit.runs.run import Architecture, Shortened
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scores import Scorecard
from nlikit.tools.compare import Comparison
from nlikit.tools.harden_data import HardeningData, Sources, gather
from nlikit.tools.train import check_before_training

Differences = dict[str, Difference]
# The stress tests that an edit of training is modelled on.
_IMITATED_TESTS = ("true_clause", "negation", "length", "swap", "overlap_hard")


@dataclass(frozen=True, repr=False)
class Hardening(Comparison):
    """The model before and after, on held-out pairs and their edits; and on the `kept` pairs.

    `share` is how far its weights lie from the old towards the trained.
    """

    kept: Comparison | None = None
    share: float = 1

    def table(self) -> Table:
        kept = (self.kept.first, self.kept.second) if self.kept else None
        table = tables.held_out_table(self.first, self.second, kept, self.share)
        return replace(table, caption=" ".join([table.caption, *self.notes]))

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"kept": self.kept and self.kept.to_json()["sets"], "share": self.share}


def harden(
    model: str | Path,
    out: str | Path,
    *,
    train: Sources = None,
    dev: Sources = None,
    keep: Sources = None,
    margin: float = guard.MARGIN,
    replay: Sources = None,
    teacher: str | Path | None = None,
    windows: bool = False,
    recipe: Changes = None,
    seed: int = 0,
    labels: Order = None,
    data: DataFolders = None,
    columns: Columns = None,
    file_labels: Order = None,
    overwrite: bool = False,
) -> Hardening:
    """Write a hardened copy of `model` to `out`, as a Hugging Face folder. `recipe` changes nlikit's own.

    Raises `HarmError`, and writes nothing, if a set to `keep` loses over `margin` points at every distance.
    """
    if not 0 <= margin <= 100:
        raise InputError(f"--margin is the loss that is tolerated, from 0 to 100 points, not {margin:g}.")
    folder, chosen = check_output(out, overwrite, writes=MODEL_FILES), load_recipe(recipe)
    found = gather(study := Results(data_dir=data), train, dev, keep, replay, columns, file_labels, chosen)
    classifier = load_classifier(str(model), labels)
    if "entailment" not in classifier.labels:
        raise InputError(f"{model} does not say whether a pair is entailed, and most edits are about that.")
    if teacher and set(load_classifier(str(teacher)).labels) != set(CLASSES):
        raise InputError(f"The teacher {teacher} is two-way, and it has to tell all three labels apart.")
    chosen = chosen.without(chosen.real_pairs().keys() - found.real.keys())
    two_way = len(classifier.labels) == 2
    if two_way or found.pool.label.eq("non-entailment").any():
        log.info("The swap is left out, since it needs a model and labels that know contradiction.")
        chosen = chosen.without(["swap"])

    network = (TwoWay if two_way else Architecture)(model=str(model), labels=",".join(classifier.labels))
    judge = Checkpoint(name=str(teacher), precision=chosen.training.precision) if teacher else None

    def short(pairs: Pairs) -> Pairs:
        return Shortened(data=pairs, network=network)

    pool, *wide = (short(InMemoryPairs.of(study, table)) for table in [found.pool, *found.replayed.values()])
    real = {name: InMemoryPairs.of(study, table) for name, table in found.real.items()}
    start, blend = chosen.start(network), chosen.apply(network, pool, seed, wide, judge, real)
    # An edit can make a pair too long again.
    first, *more = (run.replace(data=short(run.data)) for run in (blend.run, *blend.more_runs))
    trained = blend.replace(run=first, more_runs=more)

    def reading(predictor: Predictor) -> Predictor:
        return InWindows(whole=predictor, always=windows)

    with lock_output(folder, overwrite):
        made = trained.run.data.load(study)
        found.splits.note_leaks(made)
        used = {"the training pairs": found.pool, "the held-out pairs": found.held_out}
        notes = found.splits.notes + check_before_training(trained.run.untrained(study, made), folder, used)
        hardened = trained if chosen.share else _guarded(study, start, trained, found, margin, reading)

        def compared(sets: Sequence[EvalSetSpec]) -> tuple[Scorecard, Scorecard, Differences, Differences]:
            filled = [rows for rows in sets if len(rows.load(study))]
            before, after = (score(study, reading(one), filled) for one in (start, hardened))
            return before, after, compare(before, after), {}

        kept = Comparison(*compared(guard.kept_sets(found.kept, "confirm")))
        edits = _held_out_sets(study, found, chosen, stress=train is not None)
        result = Hardening(*compared(edits), notes=notes, kept=kept, share=hardened.share)
        card = _model_card(hardened, classifier.labels, chosen, found, judge, margin, result)
        save_checkpoint(hardened.network(study), folder, card)
    _warn(result)
    return result


def _guarded(
    study: Results,
    start: Predictor,
    trained: Blend,
    data: HardeningData,
    margin: float,
    reading: Callable[[Predictor], Predictor],
) -> Blend:
    sets = guard.kept_sets(data.kept, "choose")
    confirming = [rows for rows in guard.kept_sets(data.kept, "confirm") if len(rows.load(study))]
    for rows in sets:
        if 0 < (count := len(rows.load(study))) * margin < 100:
            log.warning(
                "%s gives the guard only %d pairs, so one lost pair is over the margin.", rows.name, count
            )
    found = guard.guarded(study, start, trained, sets, margin, reading=reading, confirming=confirming)
    if not found.passed:
        least = min(found.trials)
        losses = listed(map(loss_phrase, found.failures(least)))
        raise HarmError(
            f"No model is written. Even {least:.0%} of the way to the trained weights loses more than the "
            f"margin on {losses}. Give pairs like those to --replay, or lower the recipe's rate."
        )
    log.info("The guard tried:\n%s", repr(tables.guard_table(found)))
    return found.last


def _held_out_sets(study: Results, data: HardeningData, recipe: Recipe, stress: bool) -> list[EvalSetSpec]:
    """The user's own pairs also get the tests of `eval --stress`."""
    pairs, mode = InMemoryPairs.of(study, data.held_out), data.splits.held_out_mode
    source = OwnRows(name="stress", data=pairs, size=2 * CHECK_ROWS, mode=mode)
    derived = source.derived(study)[0][1:] if stress else []
    tests = (source.replace(test=found.name.rpartition(":")[2]) for found in derived)
    return [*checks(pairs, CHECK_ROWS, recipe.pairs, mode), *tests]


def _warn(result: Hardening) -> None:
    for name, change in ((result.kept.sets if result.kept else {}) | result.sets).items():
        if change.difference < 0:
            doubt = "" if change.significant else ", which may be chance"
            log.warning("It got worse on %s: %s points%s.", name, signed(change), doubt)
    if not any(change.significant and change.difference > 0 for change in result.sets.values()):
        log.warning(
            "No gain is detectable on the held-out edits, so this model may be no better than the old."
        )


def _model_card(
    model: Blend,
    labels: Sequence[str],
    recipe: Recipe,
    data: HardeningData,
    teacher: Checkpoint | None,
    margin: float,
    result: Hardening,
) -> str:
    imitated = [*recipe.pairs, *_IMITATED_TESTS]
    losses = (name for name, change in result.sets.items() if change.significant and change.difference < 0)
    kept = result.kept.sets if result.kept else {}
    layers = recipe.top_layers or "third"
    facts = {
        "Licences": licences(data.trained_on),
        "Kept": listed(f"{name} {signed(change)}" for name, change in kept.items()),
        "Lost": listed((f"{name} {signed(result[name])}" for name in losses), "nothing detectable"),
        "Guard": "none, since the recipe fixes the share"
        if recipe.share
        else f"a margin of {margin:g} in points, met on two samples of each kept set",
        "Hardened with pairs from": listed(data.splits.train),
        "Trained with the labels of": listed(data.real),
        "Its own answers replayed on text that it has thus seen": listed(
            data.replayed if "wide replay" in recipe.pairs else ()
        ),
        "Teacher": Path(teacher.name).name if teacher else "none",
        "Ingredients, at most": listed(f"{name} ({size:,})" for name, size in recipe.pairs.items()),
        "Debiasing": "BiasProduct against Overlap" if recipe.overlap_product else "none",
        "Trained layers": f"the top {layers}, with a share of {model.share:g} in the result",
        "Settings": run_settings(model.run)
        + (f", the mean of {recipe.runs} runs" if recipe.runs > 1 else ""),
        **gains(result.sets, imitated),
    }
    return readme(model.run, labels, facts, f"{result.markdown()}\n")
