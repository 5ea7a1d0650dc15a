"""Making a trained checkpoint more robust, by the recipe of chapter 8."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nlikit.chapters.harden.held_out import CHECK_ROWS, checks
from nlikit.chapters.harden.recipe import Changes, Recipe, load_recipe
from nlikit.chapters.harden.tables import held_out_table
from nlikit.data.corpora import Corpora
from nlikit.data.files.columns import Columns
from nlikit.data.labels import CLASSES, Order
from nlikit.data.pairs import pair_keys
from nlikit.errors import InputError
from nlikit.manifest import MODEL_FILES
from nlikit.models.load import load_classifier
from nlikit.models.save import save_checkpoint
from nlikit.outputs import claim, reserved
from nlikit.progress import log
from nlikit.report.model_card import readme, run_settings
from nlikit.report.prose import listed, signed
from nlikit.report.table import Table
from nlikit.runs.predictors import score
from nlikit.runs.results import Results
from nlikit.runs.rows import Given
from nlikit.runs.run import Architecture, Run
from nlikit.scoring.comparison import compare
from nlikit.tools.compare import Comparison
from nlikit.tools.inputs import Source
from nlikit.tools.splits import Splits
from nlikit.tools.train import check_before_training

DEFAULT_CORPORA = ("mnli", "snli")
# Of each training set. That is enough to find the few sentences that the edits of syntax suit.
_POOL_ROWS = 80_000


@dataclass(frozen=True, repr=False)
class Hardening(Comparison):
    """The model before and after, on held-out pairs and on their edits."""

    def table(self) -> Table:
        return held_out_table(self.first, self.second)


def harden(
    model: str | Path,
    out: str | Path,
    *,
    train: Source | Sequence[Source] = None,
    dev: Source | Sequence[Source] = None,
    recipe: Changes = None,
    seed: int = 0,
    labels: Order = None,
    data: str | Path | None = None,
    columns: Columns = None,
    file_labels: Order = None,
    overwrite: bool = False,
) -> Hardening:
    """Write a hardened copy of `model` to `out`, as a Hugging Face folder. `recipe` changes nlikit's own."""
    folder, chosen = claim(out, overwrite, writes=MODEL_FILES), load_recipe(recipe)
    order = load_classifier(str(model), labels).labels
    if set(order) != set(CLASSES):
        raise InputError(
            f"{model} is two-way, and hardening needs a model that tells all three labels apart."
        )
    sources = DEFAULT_CORPORA if train is None else train
    splits = Splits(Corpora(data), sources, dev, None, _POOL_ROWS, columns, file_labels)
    pool, held_out = _apart(pd.concat(splits.train.values(), ignore_index=True), list(splits.dev.values()))

    study = Results(data_dir=data)
    network = Architecture(model=str(model), labels=",".join(order))
    hardened = chosen.apply(network, Given.of(study, pool), seed)
    with reserved(folder, overwrite):
        made = hardened.run.data.load(study)
        splits.warn_of_leaks(made)
        used = {"the training pairs": made, "the held-out pairs": held_out}
        check_before_training(hardened.run.untrained(study, made), folder, used)
        sets = [rows for rows in checks(Given.of(study, held_out), CHECK_ROWS) if len(rows.load(study))]
        after, before = score(study, hardened, sets), score(study, chosen.start(network), sets)

        result = Hardening(before, after, compare(before, after), {})
        card = _model_card(hardened.run, order, chosen, list(splits.train), repr(result))
        save_checkpoint(hardened.network(study), folder, card)
    for name, change in result.sets.items():
        if change.difference < 0:
            doubt = "" if change.ci[1] < 0 else ", which may be chance"
            log.warning("It got worse on %s: %s points%s.", name, signed(change), doubt)
    return result


def _apart(train: pd.DataFrame, dev: list[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and held-out pairs, none on both sides. Without dev pairs, every tenth premise is held out."""
    held_out = pd.concat(dev) if dev else train[pd.factorize(train.premise)[0] % 10 == 0]
    # Some edits read the hypothesis alone.
    train = train[~pair_keys(train).isin(pair_keys(held_out)) & ~train.hypothesis.isin(held_out.hypothesis)]
    if train.empty:
        raise InputError("No training pair is left once the held-out pairs are set aside. Give more pairs.")
    return train, held_out


def _model_card(
    run: Run, labels: Sequence[str], recipe: Recipe, sources: Sequence[str], held_out: str
) -> str:
    facts = {
        "Hardened with pairs from": listed(sources),
        "Ingredients, at most": listed(f"{name} ({size:,})" for name, size in recipe.pairs.items()),
        "Debiasing": "BiasProduct against Overlap" if recipe.overlap_product else "none",
        "Trained layers": f"the top {recipe.top_layers}, with a share of {recipe.share:g} in the result",
        "Settings": run_settings(run),
    }
    return readme(run, labels, facts, f"```text\n{held_out}\n```\n")
