"""Fetching a checkpoint's files from the model hub."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from nlikit.data.download.transfer import download_errors
from nlikit.errors import InputError

_PART = r"\w[\w.-]*"
_NAME = re.compile(
    rf"(?P<repository>{_PART}(/{_PART})?)(?P<before>(/{_PART})*)"
    rf"(@(?P<revision>refs/pr/\d+|[^/]+)(?P<after>(/{_PART})*))?/?"
)


@cache
def download(name: str, patterns: tuple[str, ...], above: bool = False) -> Path:
    """The folder that `org/name[/subfolder][@revision]` names, or the one `above` it, with these files."""
    from huggingface_hub import HfApi, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    parts = _NAME.fullmatch(name)
    if not parts or (parts["before"] and Path(name.split("/")[0]).is_dir()):
        raise InputError(f"{name} is not a folder, nor a name on the model hub like org/name@revision.")
    folders = f"{parts['before']}{parts['after'] or ''}".split("/")[1 : -1 if above else None]
    inside = "".join(f"{folder}/" for folder in folders)
    with download_errors(f"{name} from the model hub", "It is not a folder either."), disable_progress_bars():
        # As transformers resolves it, so that both load one commit. A mirror's `main` can name an older one.
        revision = HfApi().resolve_revision(
            parts["repository"], revision=parts["revision"] and unquote(parts["revision"])
        )
        snapshot = snapshot_download(
            parts["repository"],
            revision=revision,
            allow_patterns=[inside + pattern for pattern in patterns],
            ignore_patterns=[f"{inside}*/*"],
        )
    return Path(snapshot, inside)
