"""One file over HTTP. The time limits are set here, because the hub client's can be very long."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic

import requests

from nlikit.data.download.route import File
from nlikit.errors import InputError
from nlikit.progress import progress

PROBE_SECONDS = 6.0
STALL_SECONDS = 30.0


def offline(files: Iterable[File]) -> str | None:
    """Why nothing can be downloaded, or None as soon as the server of any one file answers."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        return "HF_HUB_OFFLINE is set"
    answers: SimpleQueue[bool] = SimpleQueue()
    urls = {file.url for file in files}
    # In threads, because a socket's timeout starts anew for each address and does not cover finding them.
    for url in urls:
        Thread(target=_probe, args=(url, answers), name="probe", daemon=True).start()
    deadline = monotonic() + PROBE_SECONDS
    try:
        answered = any(answers.get(timeout=max(deadline - monotonic(), 0)) for _ in urls)
    except Empty:
        answered = False
    return None if answered else "none of its servers answers"


def fetch(file: File, path: Path) -> None:
    try:
        with requests.get(file.url, stream=True, timeout=STALL_SECONDS) as response:
            if not response.ok:
                raise InputError(f"HTTP {response.status_code} for {file.name}")
            size = int(response.headers.get("content-length", 0))
            with path.open("wb") as output, progress(file.name, size, unit="B") as bar:
                bar.unit_scale = True
                for block in response.iter_content(1 << 16):
                    bar.update(output.write(block))
    except requests.RequestException as error:
        raise InputError(f"the transfer of {file.name} failed ({type(error).__name__})") from error


def verify(file: File, path: Path) -> None:
    if not file.checksum:
        return
    kind, expected = file.checksum.split(":")
    state = hashlib.sha1(b"blob %d\0" % path.stat().st_size) if kind == "git" else hashlib.new(kind)
    with path.open("rb") as opened:
        if hashlib.file_digest(opened, lambda: state).hexdigest() != expected:
            raise InputError(f"{file.name} does not have the published checksum")


def _probe(url: str, answers: SimpleQueue[bool]) -> None:
    try:
        requests.head(url, timeout=PROBE_SECONDS)
    except OSError:
        answers.put(False)
    else:
        answers.put(True)
