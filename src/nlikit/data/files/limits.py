"""Bounds, far above real use, that stop a damaged or hostile file before it fills the memory."""

from nlikit.errors import InputError

LIMITS = {
    "characters in a field": 1_000_000,
    "characters in a line": 16_000_000,
    "characters in a JSON object": 256_000_000,
    "levels of nesting": 50,
    "columns": 1_000,
    "lines or rows": 50_000_000,
    "bytes when unpacked": 2 << 30,
    "bytes for each packed byte": 600,
}


def beyond(limit: str, place: str = "the file") -> InputError:
    return InputError(f"{place} has more than {LIMITS[limit]:,} {limit}, the limit. Shorten or split it.")


def check(limit: str, size: int, place: str = "the file") -> None:
    if size > LIMITS[limit]:
        raise beyond(limit, place)
