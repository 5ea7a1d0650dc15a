"""The training, dev and test pairs of `nlikit train` and `harden`, from corpora and files."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from nlikit.data.answers import Mode
from nlikit.data.benchmark import RECIPES
from nlikit.data.corpora import Corpora, plugin_split, split_name
from nlikit.data.documents import held_out, shares_a_document
from nlikit.data.download.documents import DOCUMENT_CORPORA
from nlikit.data.download.registry import CORPORA
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source, Split, labelled_rows
from nlikit.data.labels import Order
from nlikit.data.pairs import fingerprint, pair_keys, sample
from nlikit.errors import InputError, choose
from nlikit.messages import collecting_notices, log
from nlikit.plugins import is_plugin
from nlikit.tools.inputs import check_limit, name_of, names_pairs, several

# A corpus's own dev split is cut to this, since it is scored at every check.
_DEV_ROWS = 2000
_TESTED = [part for recipe in RECIPES.values() for part in recipe.parts if not part.endswith("/train")]
Tables = dict[str, pd.DataFrame]


class Splits:
    """Each split maps names to tables, and no pair stands in two.

    Without `dev`, the corpora among `train` bring their own. `notes` are for the model's card.
    """

    def __init__(
        self,
        corpora: Corpora,
        train: Source | Sequence[Source],
        dev: Source | Sequence[Source],
        test: Source | Sequence[Source],
        limit: int | None,
        columns: Columns,
        order: Order,
        more_files: bool = False,
    ) -> None:
        check_limit(limit)
        self.corpora, self.columns, self.order = corpora, columns, order
        self.several_files = more_files or sum(len(several(given)) for given in (train, dev, test)) > 1
        self.notes: list[str] = []
        # How the table of each name is read.
        self.modes: dict[str, Mode] = {}
        whole = self.whole = self.tables(train, "train")
        if not whole:
            raise InputError("Name at least one corpus or file to train on, with --train.")
        self.test = self.tables(test, "test")
        chosen_on = self._usual_dev(whole, limit) if dev is None else self.tables(dev, "dev")
        whole, chosen_on = self._apart(whole, chosen_on)
        self.dev = self._without(chosen_on, self.test.values(), "dev", "test")
        unseen = self._without(whole, [*chosen_on.values(), *self.test.values()], "training", "dev or test")
        self.train = {name: sample(table, limit) for name, table in unseen.items()}

    def _apart(self, train: Tables, dev: Tables) -> tuple[Tables, Tables]:
        """Pairs are kept apart one by one, afterwards."""
        return train, dev

    def _usual_dev(self, train: Iterable[str], limit: int | None) -> dict[str, pd.DataFrame]:
        corpora = [name.partition("/")[0] for name in train if name.endswith("/train")]
        tables = self.tables(
            [name for name in corpora if name in CORPORA and f"{name}/dev" not in _TESTED], "dev"
        )
        return {name: sample(table, min(limit or _DEV_ROWS, _DEV_ROWS)) for name, table in tables.items()}

    def _without(
        self, tables: dict[str, pd.DataFrame], others: Iterable[pd.DataFrame], role: str, other_role: str
    ) -> dict[str, pd.DataFrame]:
        if not (keys := list(map(pair_keys, others))):
            return tables
        taken, kept = pd.concat(keys), {}
        for name, table in tables.items():
            shared = pair_keys(table).isin(taken)
            if shared.all():
                raise InputError(f"Every {role} pair of {name} is a {other_role} pair too. Give other pairs.")
            if shared.any():
                self.note(
                    f"Left out {shared.sum():,} {role} pairs of {name}, which are {other_role} pairs too."
                )
            kept[name] = table[~shared]
        return kept

    @property
    def held_out_mode(self) -> Mode:
        """How the dev pairs are read, or the training pairs if there are none."""
        modes = [self.modes[name] for name in self.dev or self.train]
        return "claims" if "claims" in modes else "claims if long"

    def note(self, message: str) -> None:
        log.warning("%s", message)
        self.notes.append(message)

    def note_choosing_on_tests(self, names: Iterable[str]) -> None:
        for name in sorted(set(names) & set(_TESTED)):
            self.note(
                f"{name} is a test set of the benchmark. Choosing a checkpoint on it inflates its score."
            )

    def note_leaks(self, pairs: pd.DataFrame | None = None) -> None:
        """Into the benchmark. `pairs` are those that are trained on, if they are not the training split."""
        trained = pd.concat(map(pair_keys, self.train.values() if pairs is None else [pairs]))
        for name, table in self._available_benchmark():
            if shared := int(pair_keys(table).isin(trained).sum()):
                self.note(
                    f"{shared} of the {len(table)} pairs in {name} also stand in the training data, which "
                    "inflates its score."
                )

    def _available_benchmark(self) -> Iterator[tuple[str, pd.DataFrame]]:
        for part in dict.fromkeys([*_TESTED, "robust_nli/test"]):
            if part not in self.dev | self.test and self.corpora.find(*part.split("/")):
                yield part, self.corpora.load(*part.split("/"))

    def tables(
        self, sources: Source | Sequence[Source], split: Split, labelled: bool = True
    ) -> dict[str, pd.DataFrame]:
        """`split` is the one to take of a corpus that is named without any."""
        tables: dict[str, pd.DataFrame] = {}
        for source in several(sources):
            name, table, mode = self._table(source, split, labelled)
            if name in tables or self.modes.get(name, mode) != mode:
                name = f"{name} ({len(tables) + 1})"
            tables[name], self.modes[name] = table, mode
        return tables

    def _table(self, source: Source, split: Split, labelled: bool) -> tuple[str, pd.DataFrame, Mode]:
        if is_plugin(source):
            return str(source), plugin_split(str(source), split), "claims if long"
        if not isinstance(source, str) or names_pairs(source):
            return name_of(source), *self._file(source, split, labelled)
        corpus, _, named = source.partition("/")
        if not self.corpora.find(corpus, named or split):
            if corpus.lower() not in CORPORA and Path(corpus).expanduser().is_dir():
                return name_of(source), *self._file(source, split, labelled)
            corpus = choose("corpus or file", corpus, CORPORA)
        named = named or split_name(corpus, split)
        table = self.corpora.load(corpus, named)
        if shortfall := self.corpora.shortfall(corpus, named):
            self.note(shortfall)
        return f"{corpus}/{named}", table, "claims" if corpus in DOCUMENT_CORPORA else "claims if long"

    def _file(self, source: Source, split: Split, labelled: bool) -> tuple[pd.DataFrame, Mode]:
        with collecting_notices() as notices:
            rows = labelled_rows(
                source, self.columns, self.order, labelled, split=split, one_of_several=self.several_files
            )
        self.notes += notices
        return rows.pairs.reset_index(drop=True), rows.mode


class SplitsByDocument(Splits):
    """Answers about one document are much alike, so no document stands in two splits.

    A fifth of a training set's documents is held out if `dev` has no answers, or names that set too.
    """

    def _apart(self, train: Tables, dev: Tables) -> tuple[Tables, Tables]:
        train, dev = dict(train), dict(dev)
        dev_has_answers = any(self.modes[name] == "claims" for name in dev)
        for name in [name for name in train if self.modes[name] == "claims"]:
            is_dev_too = name in dev and fingerprint(dev[name]) == fingerprint(train[name])
            if is_dev_too:
                del dev[name]
            train[name] = self._without_documents(name, train[name], [*dev.values(), *self.test.values()])
            if is_dev_too or not dev_has_answers:
                self._hold_out(name, train, dev)
        return train, dev

    def _without_documents(
        self, name: str, answers: pd.DataFrame, others: list[pd.DataFrame]
    ) -> pd.DataFrame:
        is_shared = shares_a_document(answers, others)
        if is_shared.all():
            raise InputError(
                f"Every answer of {name} has a passage that dev or test answers have too. Give them other "
                "documents, or leave --dev out, and a fifth of the documents is held out."
            )
        if is_shared.any():
            self.note(
                f"Left out {is_shared.sum():,} answers of {name}, whose documents are dev or test ones."
            )
        return answers[~is_shared]

    def _hold_out(self, name: str, train: Tables, dev: Tables) -> None:
        is_held_out = held_out(train[name])
        if not is_held_out.any():
            self.note(f"The answers of {name} have too few documents to hold any out.")
            return
        dev_name = f"{name} (held out)"
        dev[dev_name], train[name] = train[name][is_held_out], train[name][~is_held_out]
        self.modes[dev_name] = "claims"
        if shares_a_document(dev[dev_name], [train[name]]).any():
            self.note(
                f"Nearly all answers of {name} are linked by their passages, so the held-out ones share some "
                "with training, though none has just the same."
            )
