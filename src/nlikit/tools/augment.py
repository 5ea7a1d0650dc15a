"""New pairs from a user's own."""

import pandas as pd

from nlikit.chapters.augment.methods import Augmenter, AugmenterModels, NewRows
from nlikit.data.answers import with_mode
from nlikit.data.corpora import DataFolders
from nlikit.data.files.columns import Columns
from nlikit.data.files.nli import Source, labelled_rows
from nlikit.data.labels import Order
from nlikit.messages import log
from nlikit.runs.results import Results
from nlikit.runs.rows import InMemoryPairs, Vectors

DEFAULT_VECTORS = "glove.6B.100d"
_ADDED = ["source_row", "method", "changed"]


def augment(
    file: Source,
    method: str,
    *,
    seed: int = 0,
    new_only: bool = False,
    vectors: str | None = None,
    data: DataFolders = None,
    columns: Columns = None,
    file_labels: Order = None,
    **models: str | None,
) -> pd.DataFrame:
    """The pairs, then a new one for each by `method`: swap, synonym, mlm, paraphrase, several, or all.

    An `Augmenter` of your own is named as `module:Name`.
    `models` may name the `teacher`, the `masked_lm`, and the translators `to_german` and `to_english`.
    """
    ways = augmenters(method, vectors, models)
    rows = labelled_rows(file, columns, file_labels)
    pairs = rows.plain_pairs().reset_index(drop=True)
    pairs = pairs.rename(columns={name: _unused(name, pairs.columns) for name in _ADDED})
    study = Results(data_dir=data)
    parts = [] if new_only else [pairs.assign(source_row=pairs.index, method="original", changed=False)]
    given = InMemoryPairs.of(study, pairs)
    for way in ways:
        new = NewRows(data=given, augmenter=way, seed=seed).load(study)
        log.info(
            "%s: %d new pairs, of which %d came out unchanged.", way.method, len(new), (~new.changed).sum()
        )
        parts.append(pairs.assign(**new))
    return with_mode(pd.concat(parts, ignore_index=True), rows.mode)


def augmenters(methods: str, vectors: str | None, models: dict[str, str | None]) -> list[Augmenter]:
    named = AugmenterModels(**{role: name for role, name in models.items() if name})
    return list(named.chosen(methods, Vectors(name=vectors or DEFAULT_VECTORS)).values())


def _unused(name: str, names: pd.Index) -> str:
    return _unused(f"file_{name}", names) if name in names else name
