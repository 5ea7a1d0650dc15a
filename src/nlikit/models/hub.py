"""Fetching a checkpoint's files from the model hub, and no others."""

import json
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from tqdm import tqdm

from nlikit.data.download import download_errors
from nlikit.errors import InputError

_PART = r"\w[\w.-]*"
_NAME = re.compile(
    rf"(?P<repository>{_PART}(/{_PART})?)(?P<before>(/{_PART})*)"
    rf"(@(?P<revision>refs/pr/\d+|[^/]+)(?P<after>(/{_PART})*))?/?"
)


@cache
def download(
    name: str, patterns: tuple[str, ...], weights: tuple[tuple[str, ...], ...] = (), above: bool = False
) -> Path:
    """A folder of the hub, as a folder in the hub's cache. The cache serves if the hub does not answer.

    Args:
        name: Like `org/name[/subfolder][@revision]`.
        patterns: The small files to fetch, like `*.json`.
        weights: Groups of file names. The first of each group that exists is fetched, with any shards.
        above: Whether to fetch the folder above the one that is named.
    """
    from huggingface_hub import hf_hub_download

    parts = _NAME.fullmatch(name)
    if not parts:
        raise InputError(f"{name} is not a folder, nor a name on the model hub like org/name@revision.")
    owner = name.split("/")[0]
    if Path(owner).is_dir() and not parts["revision"]:
        raise InputError(
            f"{name} is not a folder, though {owner} is. If you mean the model hub's, write {name}@main."
        )
    folders = f"{parts['before']}{parts['after'] or ''}".split("/")[1 : -1 if above else None]
    inside = "".join(f"{folder}/" for folder in folders)
    repository, revision = parts["repository"], parts["revision"] and unquote(parts["revision"])

    with download_errors(f"{name} from the model hub", "It is not a folder either."):
        snapshot = _small_files(repository, revision, inside, patterns)
        if not (snapshot / inside).is_dir():
            raise InputError("it has no config.json")
        for file in _missing_weights(repository, snapshot, inside, weights):
            hf_hub_download(repository, inside + file, revision=snapshot.name)
    return snapshot / inside


def _small_files(repository: str, revision: str | None, inside: str, patterns: Sequence[str]) -> Path:
    """The cache's folder of the whole repository, which is named after its commit."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError, IncompleteSnapshotError

    try:
        folder = snapshot_download(
            repository,
            revision=revision,
            allow_patterns=[inside + pattern for pattern in patterns],
            ignore_patterns=f"{inside}*/*",
            tqdm_class=_NoProgress,
        )
    except IncompleteSnapshotError as error:  # transformers caches only the files that it reads.
        folder = error.snapshot_path
    except GatedRepoError as error:
        raise InputError(
            f"{repository} is gated. Ask for access on its page of the model hub, and then log in with "
            "`hf auth login`, or set HF_TOKEN"
        ) from error
    return Path(folder)


def _missing_weights(
    repository: str, snapshot: Path, inside: str, weights: Sequence[Sequence[str]]
) -> list[str]:
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    try:
        on_the_hub = {file.path for file in get_cached_repo_tree(repository, revision=snapshot.name)}
    except CachedRepoTreeNotFoundError:  # The hub has never listed its files, so the cache is all there is.
        return []
    folder, needed = snapshot / inside, set()
    for group in weights:
        first = next((file for file in group if inside + file in on_the_hub), None)
        if first and first.endswith(".json"):
            needed.update(json.loads((folder / first).read_bytes())["weight_map"].values())
        elif first:
            needed.add(first)
    return sorted(file for file in needed if not (folder / file).is_file())


class _NoProgress(tqdm):
    """The hub's client would draw three bars even for a model that is in the cache."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})
