"""The pairs of `nlikit harden`: those to edit, to replay, to learn from and to keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from nlikit.chapters.harden import guard
from nlikit.chapters.harden.guard import Kept
from nlikit.chapters.harden.recipe import Recipe
from nlikit.data.corpora import Corpora
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source
from nlikit.data.labels import Order
from nlikit.data.pairs import COLUMNS, fingerprint, pair_keys
from nlikit.errors import InputError
from nlikit.runs.results import Results
from nlikit.runs.rows import InMemoryPairs, Pairs, Rows
from nlikit.tools.inputs import several
from nlikit.tools.splits import Splits

DEFAULT_CORPORA = ("mnli", "snli")
# Of each training set. That is enough to find the few sentences that the edits of syntax suit.
_POOL_ROWS = 80_000
Sources = Source | Sequence[Source]


@dataclass(frozen=True)
class HardeningData:
    """`trained_on` names every corpus and file whose text the model learns from."""

    splits: Splits
    pool: pd.DataFrame
    held_out: pd.DataFrame
    kept: dict[str, Kept]
    replayed: dict[str, pd.DataFrame]
    real: dict[str, pd.DataFrame]
    trained_on: list[str]


def gather(
    study: Results,
    train: Sources,
    dev: Sources,
    keep: Sources,
    replay: Sources,
    columns: Columns,
    order: Order,
    recipe: Recipe,
) -> HardeningData:
    own, corpora = train is not None, Corpora(study.data_dir)
    more_files = keep is not None or replay is not None
    splits = Splits(
        corpora, train if own else DEFAULT_CORPORA, dev, None, _POOL_ROWS, columns, order, more_files
    )
    pool, held_out = apart(pd.concat(splits.train.values(), ignore_index=True), list(splits.dev.values()))

    # The generated pairs stand for HANS, which says nothing of the user's own domain.
    usual = {name: pairs for name, pairs in guard.usual().items() if not own or _splits_of(pairs)}
    if keep is None:
        _require_for_the_guard(study, usual, own)
        kept = usual
    else:
        kept = _named(study, splits, several(keep), several(train))
    if own and (keep is None or len(kept) < len(several(keep))):
        kept = {"held out": Kept(data=InMemoryPairs.of(study, held_out), mode=splits.held_out_mode)} | kept
    if not kept:
        raise InputError("There are no pairs to keep. Name some with --keep.")

    wide = _usual_replay(study, usual, recipe, splits, required=replay is None)
    own_replay = splits.tables(replay, "train", False)
    tables = {name: pairs.load(study) for name, pairs in wide.items()} | own_replay
    judged = [pairs.replace(use=use).load(study) for pairs in kept.values() for use in ("choose", "confirm")]
    reserved = pd.concat(map(pair_keys, [held_out, *judged]))

    def unreserved(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        rests = {name: table.loc[~pair_keys(table).isin(reserved), COLUMNS] for name, table in tables.items()}
        return {name: rest.astype("str") for name, rest in rests.items() if len(rest)}

    if (pool := pool[~pair_keys(pool).isin(reserved)]).empty:
        raise InputError("Every training pair is also a pair to keep. Give --keep other pairs than --train.")
    real = unreserved(_real_pairs(study, recipe))
    trained_on = [*splits.train, *(f"{corpus}/train" for corpus in real)]
    if "wide replay" in recipe.pairs:
        usual_splits = [_splits_of(pairs)[0] for pairs in wide.values()]
        trained_on += [*(f"{rows.corpus}/{rows.split}" for rows in usual_splits), *own_replay]
    return HardeningData(splits, pool, held_out, kept, unreserved(tables), real, trained_on)


def _real_pairs(study: Results, recipe: Recipe) -> dict[str, pd.DataFrame]:
    corpora, tables = recipe.real_pairs(), {}
    for name, pairs in corpora.items():
        try:
            tables[name] = pairs.load(study)
        except InputError as fault:
            without = ", ".join(f"{corpus}: 0" for corpus in corpora)
            raise InputError(
                f"The recipe trains on {name}. To train without real pairs, give --recipe a file that says "
                f"`pairs: {{{without}}}`. {fault}"
            ) from fault
    return tables


def _splits_of(pairs: Pairs) -> list[Rows]:
    return [part for part in pairs.walk() if isinstance(part, Rows)]


def _require_for_the_guard(study: Results, usual: dict[str, Kept], own: bool) -> None:
    hint = " To guard your held-out pairs alone, give --keep the same as --train." if own else ""
    for name, pairs in usual.items():
        try:
            pairs.load(study)
        except InputError as fault:
            raise InputError(
                f"The guard needs {name}, unless --keep names other pairs.{hint} {fault}"
            ) from fault


def _usual_replay(
    study: Results, usual: dict[str, Kept], recipe: Recipe, splits: Splits, required: bool
) -> dict[str, Kept]:
    """The parts of the usual sets that the guard does not need. The user's own --replay can stand in."""
    wide = {}
    for name, pairs in usual.items():
        if not ("wide replay" in recipe.pairs and pairs.replayed and recipe.may_replay(pairs)):
            continue
        try:
            pairs.load(study)
        except InputError as fault:
            if required:
                raise InputError(
                    f"The recipe replays {name}, unless --replay names other pairs or a recipe says "
                    f"`pairs: {{wide replay: 0}}`. {fault}"
                ) from fault
            splits.note(f"Not replayed, since it could not be had: {name}.")
        else:
            wide[name] = pairs.replace(use="replay")
    return wide


def _named(study: Results, splits: Splits, keep: list[Source], train: list[Source]) -> dict[str, Kept]:
    """The sets to keep, but for those that are training sets too. Their held-out pairs stand for them."""
    tables = splits.tables([one for one in keep if not any(_is_same(one, other) for other in train)], "dev")
    splits.note_choosing_on_tests(tables)
    trained = set(map(fingerprint, splits.whole.values()))
    return {
        name: Kept(data=InMemoryPairs.of(study, table), mode=splits.modes[name])
        for name, table in tables.items()
        if fingerprint(table) not in trained
    }


def _is_same(first: Source, second: Source) -> bool:
    if isinstance(first, str | Path) and isinstance(second, str | Path):
        return Path(first).expanduser().resolve() == Path(second).expanduser().resolve()
    return first is second


def apart(train: pd.DataFrame, dev: list[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and held-out pairs, none on both sides. Without dev pairs, every fifth premise is held out."""
    held_out = pd.concat(dev) if dev else train[pd.factorize(train.premise)[0] % 5 == 0]
    # Some edits read the hypothesis alone.
    train = train[~pair_keys(train).isin(pair_keys(held_out)) & ~train.hypothesis.isin(held_out.hypothesis)]
    if train.empty:
        raise InputError("No training pair is left once the held-out pairs are set aside. Give more pairs.")
    return train, held_out
