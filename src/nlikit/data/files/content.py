"""A file's bytes, unpacked, and the text that they spell."""

import gzip
import io
import re
import zlib
from itertools import islice
from pathlib import Path

import chardet

from nlikit.data.files.notices import LIMITS, beyond, check, listed, quoted, warn
from nlikit.errors import InputError

_WORD_BEYOND_ASCII = re.compile(r"(?<![A-Za-z])[A-Za-z]*+[^\0-\x7f]+\w*")
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as plain xlsx or CSV",
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded because it can run code. Save it as Parquet or CSV",
    rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b": "an archive other than plain gzip. Unpack it",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Download the raw file, or save it as CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull` to fetch the data",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow file. Name the folder that `save_to_disk` wrote, or use Parquet",
}
# One NUL character in a short UTF-8 file would pass for these.
_WITHOUT_BYTE_ORDER_MARK = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
_NOT_TEXT = (
    "this is not text in a known encoding, nor Parquet or xlsx, or it is damaged. "
    "Save it as CSV or JSON Lines in UTF-8."
)


def format_suffix(path: Path) -> str:
    """`.csv` for `pairs.csv` and for `PAIRS.CSV.GZ`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_content(path: Path) -> bytes:
    """The bytes of a file or a pipe, unpacked if they are gzipped."""
    most = LIMITS["bytes when unpacked"]
    check("bytes when unpacked", path.stat().st_size)
    with path.open("rb") as file:
        content = file.read(-1 if path.is_file() else most + 1)
    if content.startswith(b"\x1f\x8b"):
        plausible = max(64 << 20, LIMITS["bytes for each packed byte"] * len(content))
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(min(most, plausible) + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"the gzip data is damaged or cut short ({error}). Copy it again.") from error
        if len(content) > plausible:
            raise beyond("bytes for each packed byte")
    check("bytes when unpacked", len(content))
    for signature, advice in _UNSUPPORTED.items():
        if re.match(signature, content):
            raise InputError(f"this is {advice}.")
    return content


def decode(content: bytes) -> tuple[str, str]:
    """The text that `content` spells, without a byte-order mark, and the name of its encoding."""
    guess = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_WITHOUT_BYTE_ORDER_MARK,
        max_bytes=LIMITS["bytes when unpacked"],
    )
    # chardet names no encoding for ASCII with control characters, like a terminal's colours.
    encoding = guess["encoding"] or "utf-8"
    try:
        text = content.decode(encoding).removesuffix("\x1a")  # DOS ends a file with Ctrl-Z.
    except UnicodeDecodeError as error:
        raise InputError(_NOT_TEXT) from error
    if re.match(r"[^\r\n]*\0", text):  # No header has this character, and most binary files do.
        raise InputError(_NOT_TEXT)
    if not encoding.lower().startswith("utf") and not text.isascii():
        words = listed([quoted(word[0]) for word in islice(_WORD_BEYOND_ASCII.finditer(text), 5)])
        warn(f"not UTF-8, so read as {encoding}. If this looks wrong, save it as UTF-8: {words}.")
    check("lines or rows", text.count("\n"))
    return text, encoding
