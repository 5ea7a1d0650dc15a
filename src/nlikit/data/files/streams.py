"""From a path to bytes, and from bytes to lines of text."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from nlikit.data.files.limits import LIMITS, beyond, check
from nlikit.data.files.notices import quoted, warn
from nlikit.errors import InputError

_BLOCK = 1 << 20
_RATIO_COUNTS_FROM = 64 << 20
_SIGNATURES = {
    "utf-32": rb"\xff\xfe\0\0|\0\0\xfe\xff",
    "utf-16": rb"\xff\xfe|\xfe\xff",
    "utf-16-le": rb"[^\0]\0[^\0]\0",
    "utf-16-be": rb"\0[^\0]\0[^\0]",
}
# UTF-8's accents, punctuation and emoji; five accented letters in a row; bytes unused in Windows-1252.
_NOT_WESTERN = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]|[\xe2\xef\xf0][\x80-\xbf]{2}|[\xc0-\xff]{5}|[\x81\x8d\x8f\x90\x9d]"
)
_NON_ASCII = re.compile(rb"[A-Za-z]{0,20}+[\x80-\xff][A-Za-z\x80-\xff]{0,20}")


def format_suffix(path: Path) -> str:
    """`.csv` for `pairs.csv` and for `PAIRS.CSV.GZ`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def unpacked(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes, gunzipped if need be, as a stream that can be rewound even if `path` is a pipe."""
    most = LIMITS["bytes when unpacked"]
    with path.open("rb") as file:
        stream: BinaryIO = file if file.seekable() else io.BytesIO(file.read(most + 1))
        check("bytes when unpacked", stream.seek(0, io.SEEK_END))
        stream.seek(0)
        yield _gunzipped(stream) if peek(stream).startswith(b"\x1f\x8b") else stream


def _gunzipped(packed: BinaryIO) -> BinaryIO:
    """Unpacked once for nothing, so that damage and size are known before any row is kept."""
    stream = gzip.GzipFile(fileobj=packed)
    try:
        while stream.read(_BLOCK):
            check("bytes when unpacked", stream.tell())
            if stream.tell() > _RATIO_COUNTS_FROM:
                check("bytes for each packed byte", stream.tell() // packed.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip data is damaged or cut short ({error}). Copy it again.") from error
    stream.seek(0)
    return cast(BinaryIO, stream)


def peek(stream: BinaryIO) -> bytes:
    start = stream.read(64)
    stream.seek(0)
    return start


def decoded(stream: BinaryIO) -> TextIO:
    """The stream as text, with its line ends as they are."""
    start = peek(stream)
    encoding = next((name for name, mark in _SIGNATURES.items() if re.match(mark, start)), "utf-8-sig")
    if encoding == "utf-8-sig" and re.match(rb"[^\r\n]*\0", start):
        raise InputError("this is not text, Parquet or xlsx. Save it as CSV or JSON Lines.")
    if line := _undecodable_line(stream, encoding):
        if encoding != "utf-8-sig" or not (example := _western_example(stream)):
            raise InputError(
                f"line {line} is not valid {encoding.removesuffix('-sig').upper()}, and the file is not "
                "Windows-1252 either. Save all of it as UTF-8."
            )
        encoding = "cp1252"
        warn(f"not UTF-8, so read as Windows-1252. If {quoted(example)} looks wrong, save it as UTF-8.")
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding, newline="")


def lines(text: TextIO, start: int = 1) -> Iterator[str]:
    """The lines from number `start` on, with their ends, which are LF, CRLF or CR and nothing else."""
    text.seek(0)
    most = LIMITS["characters in a line"]
    for number, line in enumerate(iter(partial(text.readline, most + 1), ""), 1):
        if len(line) > most:
            raise beyond("characters in a line", f"line {number}")
        # DOS ends a file with Ctrl-Z.
        if number >= start and line != "\x1a":
            yield line


def _undecodable_line(stream: BinaryIO, encoding: str) -> int | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    try:
        while block := stream.read(_BLOCK):
            line += decoder.decode(block).count("\n")
            check("lines or rows", line)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object.count(b"\n", 0, error.start)
    return None


def _western_example(stream: BinaryIO) -> str | None:
    """The first word beyond ASCII, unless something speaks against Windows-1252."""
    stream.seek(0)
    example = None
    while block := stream.read(_BLOCK) + stream.readline(_BLOCK):
        if block.isascii():
            continue
        if _NOT_WESTERN.search(block):
            return None
        example = example or _NON_ASCII.search(block)
    return example[0].decode("cp1252") if example else None
