"""The pairs of `nlikit harden`: those to edit, to hold out, to keep and to replay. No two kinds share one."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from nlikit.chapters.harden import guard
from nlikit.chapters.harden.guard import Kept
from nlikit.data.corpora import Corpora
from nlikit.data.files.columns import Columns
from nlikit.data.labels import Order
from nlikit.data.pairs import COLUMNS, pair_keys
from nlikit.errors import InputError
from nlikit.progress import log
from nlikit.runs.results import Results
from nlikit.runs.rows import Given, Pairs, Rows
from nlikit.tools.inputs import Source, several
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


def gather(
    study: Results,
    train: Sources,
    dev: Sources,
    keep: Sources,
    replay: Sources,
    columns: Columns,
    order: Order,
) -> HardeningData:
    """With the user's own `train`, a corpus that is not at hand is not fetched."""
    own, corpora = train is not None, Corpora(study.data_dir)
    splits = Splits(corpora, train if own else DEFAULT_CORPORA, dev, None, _POOL_ROWS, columns, order)
    pool, held_out = apart(pd.concat(splits.train.values(), ignore_index=True), list(splits.dev.values()))

    def at_hand(pairs: Pairs) -> bool:
        if own:
            splits = [part for part in pairs.walk() if isinstance(part, Rows)]
            return bool(splits) and all(corpora.find(rows.corpus, rows.split) for rows in splits)
        try:
            return len(pairs.load(study)) > 0
        except InputError as fault:
            log.warning("Hardening goes on without one of its usual corpora. %s", fault)
            return False

    usual = {name: pairs for name, pairs in guard.usual().items() if at_hand(pairs)}
    trained = [str(source) for source in several(train) if not isinstance(source, pd.DataFrame)]
    others = [one for one in several(keep) if isinstance(one, pd.DataFrame) or str(one) not in trained]
    named = splits.tables(others, "dev")
    splits.warn_of_choosing_on_tests(named)
    kept = (
        {name: Kept(data=Given.of(study, table)) for name, table in named.items()}
        if keep is not None
        else usual
    )
    if own and (keep is None or len(others) < len(several(keep))):
        kept = {"held out": Kept(data=Given.of(study, held_out))} | kept
    if not kept:
        raise InputError("There are no pairs to keep. Name some with --keep.")

    wide: dict[str, Pairs] = {name: one.replace(use="replay") for name, one in usual.items() if one.replayed}
    wide |= {"ANLI train": guard.LONG_PREMISES} if at_hand(guard.LONG_PREMISES) else {}
    tables = {name: pairs.load(study) for name, pairs in wide.items()} | splits.tables(replay, "train", False)
    judged = [pairs.replace(use=use).load(study) for pairs in kept.values() for use in ("choose", "report")]
    reserved = pd.concat(map(pair_keys, [held_out, *judged]))
    replayed = {
        name: table.loc[~pair_keys(table).isin(reserved), COLUMNS].astype("str")
        for name, table in tables.items()
    }
    if (pool := pool[~pair_keys(pool).isin(reserved)]).empty:
        raise InputError("Every training pair is also a pair to keep. Give --keep other pairs than --train.")
    return HardeningData(
        splits, pool, held_out, kept, {name: rest for name, rest in replayed.items() if len(rest)}
    )


def apart(train: pd.DataFrame, dev: list[pd.DataFrame]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and held-out pairs, none on both sides. Without dev pairs, every fifth premise is held out."""
    held_out = pd.concat(dev) if dev else train[pd.factorize(train.premise)[0] % 5 == 0]
    # Some edits read the hypothesis alone.
    train = train[~pair_keys(train).isin(pair_keys(held_out)) & ~train.hypothesis.isin(held_out.hypothesis)]
    if train.empty:
        raise InputError("No training pair is left once the held-out pairs are set aside. Give more pairs.")
    return train, held_out
