"""The files that a corpus is read from, and how one is fetched."""

import hashlib
import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pandas as pd

from nlikit.cache import atomic
from nlikit.data.files.nli import pairs_from
from nlikit.data.labels import FileLabels
from nlikit.errors import InputError
from nlikit.messages import progress


@dataclass(frozen=True)
class File:
    """`checksum` is `sha256:HEX`, or `git:HEX` for the hash of a Git blob."""

    url: str
    checksum: str | None = None
    saved_as: str | None = None

    @property
    def name(self) -> str:
        return self.saved_as or urlsplit(self.url).path.rpartition("/")[2]


@dataclass(frozen=True)
class Part:
    """A table in a file, or in the `member` of a zip file, whatever folder that is in.

    It is read as a user's file is, with `order` and `columns`, unless its format needs a function to `parse`
    it. `tags` are columns to add.
    """

    file: File
    member: str | None = None
    order: FileLabels = None
    columns: str | None = None
    parse: Callable[[Path], pd.DataFrame] | None = None
    tags: Mapping[str, object] = field(default_factory=dict)

    def read(self, path: Path) -> pd.DataFrame:
        with TemporaryDirectory() as folder:
            path = self._unpacked(path, folder) if self.member else path
            pairs = pairs_from(self.parse(path) if self.parse else path, self.columns, self.order)
        return pairs.rename(columns=lambda name: re.sub(r"\W", "_", name.lower())).assign(**self.tags)

    def _unpacked(self, path: Path, folder: str) -> Path:
        with zipfile.ZipFile(path) as archive:
            members = [name for name in archive.namelist() if f"/{name}".endswith(f"/{self.member}")]
            if not members:
                raise InputError(f"the archive has no {self.member}")
            return Path(archive.extract(min(members, key=len), folder))


@dataclass(frozen=True)
class Route:
    """The `parts` end to end, passed through `finish`."""

    parts: Sequence[Part]
    finish: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows

    @property
    def files(self) -> list[File]:
        return list(dict.fromkeys(part.file for part in self.parts))

    @property
    def by_hand(self) -> File | None:
        """The authors' file, if it is all that the route needs, so that a user could fetch it instead."""
        return self.files[0] if len(self.files) == 1 and not self.files[0].name.endswith(".parquet") else None

    def read(self, locate: Callable[[File], Path]) -> pd.DataFrame:
        tables = [part.read(locate(part.file)) for part in self.parts]
        return with_ids(self.finish(pd.concat(tables, ignore_index=True)))


@dataclass(frozen=True)
class Corpus:
    """A split's first route is downloaded. Any other reads an authors' file that the user has fetched.

    `sizes` are the numbers of labelled rows, and a download with fewer is refused. That does not hold for the
    `inferred` splits, whose numbers no source states. `keep` names the columns beside the pairs.
    """

    routes: Callable[[str], Iterator[Route]]
    authors: str
    sizes: Mapping[str, int | None]
    keep: Sequence[str] = ()
    inferred: Collection[str] = ()

    def confirmed_size(self, split: str) -> int | None:
        return None if split in self.inferred else self.sizes.get(split)


def with_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` numbered from 0, and with those numbers as ids if it has none."""
    rows = rows.reset_index(drop=True)
    return rows.assign(id=rows.get("id", rows.index).astype("str"))


# The commit that each of the hub's repositories is read at. For any other, no commit is known.
HUB_COMMITS = {
    "alisawuffles/WANLI": "61c95318fd71c55b6ba355d76253254615f387ec",
    "allenai/scitail": "0cc4353235b289165dfde1c7c5d1be983f99ce44",
    "facebook/anli": "8e4813d81f46d313dac7892e1c28076917cfcdf9",
    "nyu-mll/glue": "bcdcba79d07bc864c1c254ccfcedcce55bcc9a8c",
    "nyu-mll/multi_nli": "da70db2af9d09693783c3320c4249840212ee221",
    "stanfordnlp/snli": "cdb5c3d5eed6ead6e5a341c8e56e669bb666725b",
    "tals/vitaminc": "be6febb761b0b2807687e61e0b5282e459df2fa0",
}


def hub_file(repo: str, path: str) -> File:
    from huggingface_hub import hf_hub_url

    return File(hf_hub_url(repo, path, repo_type="dataset", revision=HUB_COMMITS.get(repo)))


def hub(repo: str, path: str, order: FileLabels = None, **tags: object) -> Part:
    """A Parquet file on the hub. `path` is what comes before the number of its only shard."""
    return Part(hub_file(repo, f"{path}-00000-of-00001.parquet"), order=order, tags=tags)


def github(repo: str, commit: str, path: str, checksum: str | None = None) -> File:
    return File(f"https://raw.githubusercontent.com/{repo}/{commit}/{path}", checksum)


CONNECT_SECONDS = 4.0
STALL_SECONDS = 30.0
RETRIES = 2


def fetch(file: File, path: Path) -> Path:
    """Download `file` to `path`, where it appears whole and verified or not at all."""
    import pooch

    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise InputError(f"Cannot fetch {file.name}: HF_HUB_OFFLINE is set.")
    with atomic(path) as scratch, progress(file.name, 1, "B") as bar:
        bar.unit_scale = True
        client = pooch.HTTPDownloader(
            progressbar=bar,
            chunk_size=1 << 16,
            headers=_headers(file.url),
            timeout=(CONNECT_SECONDS, STALL_SECONDS),
        )
        files = pooch.Pooch(
            scratch.parent, "", {scratch.name: None}, urls={scratch.name: file.url}, retry_if_failed=RETRIES
        )
        with download_errors(file.name):
            files.fetch(scratch.name, downloader=client)
        verify(file, scratch)
    return path


def _headers(url: str) -> dict[str, str]:
    """The user's token goes to the hub alone."""
    from huggingface_hub import constants
    from huggingface_hub.utils import build_hf_headers

    token = None if url.startswith(f"{constants.ENDPOINT}/") else False
    return build_hf_headers(token=token, library_name="nlikit", library_version=version("nlikit"))


def verify(file: File, path: Path) -> None:
    if not file.checksum:
        return
    kind, expected = file.checksum.split(":")
    state = hashlib.sha1(b"blob %d\0" % path.stat().st_size) if kind == "git" else hashlib.new(kind)
    with path.open("rb") as opened:
        if hashlib.file_digest(opened, lambda: state).hexdigest() != expected:
            raise InputError(f"{file.name} does not have the published checksum.")


@contextmanager
def download_errors(what: str, remedy: str = "") -> Iterator[None]:
    """Turns a failure to fetch `what` into an `InputError`, in the library's words and with the `remedy`."""
    try:
        yield
    except Exception as error:  # Transport errors share no narrower base.
        # The hub's client says that a file is not in its cache, whatever kept it from fetching the file.
        cause = error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
        reason = " ".join(str(cause).split()).rstrip(".")
        raise InputError(f"Cannot fetch {what}: {reason}. {remedy}".strip()) from error
