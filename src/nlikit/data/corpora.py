"""Corpora on disk: from the user's data folder, else from the cache, else downloaded into the cache."""

import os
from pathlib import Path
from typing import Protocol

import pandas as pd

from nlikit.cache import cache_dir
from nlikit.data.download.layout import read_manifest, read_split, split_path
from nlikit.errors import InputError


class CorpusSource(Protocol):
    synthetic: bool

    def load(self, corpus: str, split: str) -> pd.DataFrame:
        """The split's `premise`, `hypothesis`, `label`, `id` and categories, numbered from 0."""


class Corpora:
    """The real corpora. `folder`, or else NLIKIT_DATA, is searched first and never written to."""

    synthetic = False

    def __init__(self, folder: Path | str | None = None) -> None:
        folder = folder or os.environ.get("NLIKIT_DATA")
        self.folder = Path(folder).expanduser().absolute() if folder else None
        if self.folder and not self.folder.is_dir():
            raise InputError(
                f"The data folder {self.folder} does not exist. Correct --data or NLIKIT_DATA, "
                "or leave both out to download the corpora."
            )
        self.cache = cache_dir() / "data"
        self._loaded: dict[tuple[str, str], pd.DataFrame] = {}

    def load(self, corpus: str, split: str) -> pd.DataFrame:
        if (corpus, split) not in self._loaded:
            path = self.find(corpus, split)
            if not path:
                raise InputError(f"There is no {corpus}/{split}.jsonl.gz in the data folder.")
            self._loaded[corpus, split] = read_split(path)
        return self._loaded[corpus, split].copy(deep=False)

    def find(self, corpus: str, split: str) -> Path | None:
        """The split's file, if it is at hand without a download."""
        paths = (split_path(root, corpus, split) for root in (self.folder, self.cache) if root)
        return next((path for path in paths if path.is_file()), None)

    def complete(self, corpus: str, split: str) -> bool | None:
        """Whether the split at hand has all its authors' rows; None if no manifest says."""
        path = self.find(corpus, split)
        return read_manifest(path.parents[1]).get(f"{corpus}/{split}", {}).get("complete") if path else None
