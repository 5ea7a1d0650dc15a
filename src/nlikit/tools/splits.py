"""The training, dev and test pairs of `nlikit train` and `harden`, from corpora and files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from nlikit.data.benchmark import RECIPES
from nlikit.data.corpora import Corpora, own_split, split_name
from nlikit.data.download.registry import CORPORA
from nlikit.data.files.columns import Columns
from nlikit.data.labels import Order
from nlikit.data.pairs import pair_keys, sample
from nlikit.errors import InputError, choose
from nlikit.own import is_own
from nlikit.progress import log
from nlikit.tools.inputs import Source, check_limit, name_of, names_pairs, pairs_from, several

# A corpus's own dev split is cut to this, since it is scored at every check.
_DEV_ROWS = 2000
_TESTED = [part for recipe in RECIPES.values() for part in recipe.parts if not part.endswith("/train")]


class Splits:
    """Each split maps names to tables. Without `dev`, the corpora among `train` bring their own."""

    def __init__(
        self,
        corpora: Corpora,
        train: Source | Sequence[Source],
        dev: Source | Sequence[Source],
        test: Source | Sequence[Source],
        limit: int | None,
        columns: Columns,
        order: Order,
    ) -> None:
        check_limit(limit)
        self.corpora, self.columns, self.order = corpora, columns, order
        self.train = {name: sample(table, limit) for name, table in self.tables(train, "train").items()}
        if not self.train:
            raise InputError("Name at least one corpus or file to train on, with --train.")
        if dev is None:
            own = [name.partition("/")[0] for name in self.train if name.endswith("/train")]
            tables = self.tables(
                [corpus for corpus in own if corpus in CORPORA and f"{corpus}/dev" not in _TESTED], "dev"
            )
            self.dev = {
                name: sample(table, min(limit or _DEV_ROWS, _DEV_ROWS)) for name, table in tables.items()
            }
        else:
            self.dev = self.tables(dev, "dev")
        self.test = self.tables(test, "test")

    def warn_of_choosing_on_tests(self, names: Iterable[str]) -> None:
        for name in set(names) & set(_TESTED):
            log.warning(
                "%s is a test set of the benchmark. Choosing a checkpoint on it inflates its score.", name
            )

    def warn_of_leaks(self, pairs: pd.DataFrame | None = None) -> None:
        """`pairs` are those that are trained on, where they are not the training split."""
        trained = pd.concat(map(pair_keys, self.train.values() if pairs is None else [pairs]))
        for name, table in [*self.dev.items(), *self.test.items(), *self._benchmark_at_hand()]:
            if shared := int(pair_keys(table).isin(trained).sum()):
                log.warning(
                    "%d of the %d pairs in %s also stand in the training data, which inflates its score.",
                    *(shared, len(table), name),
                )

    def _benchmark_at_hand(self) -> Iterator[tuple[str, pd.DataFrame]]:
        for part in dict.fromkeys([*_TESTED, "robust_nli/test"]):
            if part not in self.dev | self.test and self.corpora.find(*part.split("/")):
                yield part, self.corpora.load(*part.split("/"))

    def tables(
        self, sources: Source | Sequence[Source], split: str, labelled: bool = True
    ) -> dict[str, pd.DataFrame]:
        """`split` is the one to take of a corpus that is named without any."""
        tables: dict[str, pd.DataFrame] = {}
        for source in several(sources):
            name, table = self._table(source, split, labelled)
            tables[f"{name} ({len(tables) + 1})" if name in tables else name] = table
        return tables

    def _table(self, source: Source, split: str, labelled: bool) -> tuple[str, pd.DataFrame]:
        if is_own(source):
            return str(source), own_split(str(source), split)
        if not isinstance(source, str) or names_pairs(source):
            return name_of(source), pairs_from(source, self.columns, self.order, labelled)
        corpus, _, named = source.partition("/")
        if not self.corpora.find(corpus, named or split):
            if corpus.lower() not in CORPORA and Path(corpus).expanduser().is_dir():
                return name_of(source), pairs_from(source, self.columns, self.order, labelled)
            corpus = choose("corpus or file", corpus, CORPORA)
        split = named or split_name(corpus, split)
        return f"{corpus}/{split}", self.corpora.load(corpus, split)
