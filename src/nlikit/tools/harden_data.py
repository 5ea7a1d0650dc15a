"""The pairs of `nlikit harden`: those to edit, to replay, to learn from and to keep."""

from collections.abc import Sequence
from contextlib import suppress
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
    splits: Splits
    pool: pd.DataFrame
    held_out: pd.DataFrame
    kept: dict[str, Kept]
    replayed: dict[str, pd.DataFrame]
    real: dict[str, pd.DataFrame]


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

    def available(pairs: Pairs) -> bool:
        return all(corpora.find(rows.corpus, rows.split) for rows in _splits_of(pairs))

    # The generated pairs stand for HANS, which says nothing of the user's own domain.
    usual = {name: pairs for name, pairs in guard.usual().items() if not own or _splits_of(pairs)}
    if keep is None:
        kept = usual = _to_be_had(study, usual, splits, required=not own)
    else:
        usual = {
            name: pairs for name, pairs in usual.items() if pairs.replayed and (not own or available(pairs))
        }
        kept = _named(study, splits, several(keep), several(train))
    if own and (keep is None or len(kept) < len(several(keep))):
        kept = {"held out": Kept(data=InMemoryPairs.of(study, held_out), mode=splits.held_out_mode)} | kept
    if not kept:
        raise InputError("There are no pairs to keep. Name some with --keep.")

    wide: dict[str, Pairs] = {name: one.replace(use="replay") for name, one in usual.items() if one.replayed}
    tables = {name: pairs.load(study) for name, pairs in wide.items()} | splits.tables(replay, "train", False)
    judged = [pairs.replace(use=use).load(study) for pairs in kept.values() for use in ("choose", "confirm")]
    reserved = pd.concat(map(pair_keys, [held_out, *judged]))

    def unreserved(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
        rests = {name: table.loc[~pair_keys(table).isin(reserved), COLUMNS] for name, table in tables.items()}
        return {name: rest.astype("str") for name, rest in rests.items() if len(rest)}

    if (pool := pool[~pair_keys(pool).isin(reserved)]).empty:
        raise InputError("Every training pair is also a pair to keep. Give --keep other pairs than --train.")
    real = _real_pairs(study, recipe, splits)
    return HardeningData(splits, pool, held_out, kept, unreserved(tables), unreserved(real))


def _real_pairs(study: Results, recipe: Recipe, splits: Splits) -> dict[str, pd.DataFrame]:
    """Without a corpus the model gains less, and the guard holds all the same."""
    tables = {}
    for name, pairs in recipe.real_pairs().items():
        with suppress(InputError):
            tables[name] = pairs.load(study)
    if missing := [name for name in recipe.real_pairs() if name not in tables]:
        splits.note(
            f"Not trained on, since they could not be had: {', '.join(missing)}. "
            f"`nlikit data get {missing[0]}/train` says why."
        )
    return tables


def _splits_of(pairs: Pairs) -> list[Rows]:
    return [part for part in pairs.walk() if isinstance(part, Rows)]


def _to_be_had(study: Results, usual: dict[str, Kept], splits: Splits, required: bool) -> dict[str, Kept]:
    """The usual sets, fetched if need be. The user's own held-out pairs can be guarded without them."""
    faults = {}
    for name, pairs in usual.items():
        try:
            pairs.load(study)
        except InputError as fault:
            if required:
                raise InputError(
                    f"The guard needs {name}, unless --keep names other pairs. {fault}"
                ) from fault
            faults[name] = fault
    if faults:
        splits.note(f"Not guarded, since they could not be fetched: {', '.join(faults)}.")
    return {name: pairs for name, pairs in usual.items() if name not in faults}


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
