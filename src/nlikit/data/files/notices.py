"""Errors and warnings that say which file, and which rows, they are about."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from nlikit.errors import InputError
from nlikit.progress import log

_subject: ContextVar[str] = ContextVar("subject")


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Start every error and warning of the block with `subject`."""
    token = _subject.set(str(subject))
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from error.__cause__
    except UnicodeError as error:
        raise InputError(f"{subject}: some text is not valid Unicode ({error}). Remove it.") from error
    except OSError as error:
        raise InputError(
            f"{subject}: {error.strerror or error}. Check the path and its permissions."
        ) from error
    finally:
        _subject.reset(token)


def warn(message: str) -> None:
    log.warning("%s: %s", _subject.get(), message)


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[object], most: int = 5) -> str:
    return ", ".join(map(str, items[:most])) + (
        f" and {len(items) - most:,} more" if len(items) > most else ""
    )


def rows_at(numbers: Sequence[int], unit: object, kind: str = "row") -> str:
    """Like `2 rows (lines 3, 9)`."""
    plural = "s" if len(numbers) > 1 else ""
    return f"{len(numbers):,} {kind}{plural} ({unit}{plural} {listed(numbers)})"
