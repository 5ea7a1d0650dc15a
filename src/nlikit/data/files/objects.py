"""What the objects of other libraries have in common, so that they are read without those libraries."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.files.notices import quoted
from nlikit.errors import InputError

_SURROGATE = re.compile(r"[\ud800-\udfff]")
_CLASS = r"\w*(?:Document|Node|NodeWithScore|Point|ContextData|Message|Answer|Response|Completion|Block)"
_PRINTED_OBJECT = re.compile(
    rf"""\s*[\[(]*(?:
        {_CLASS}\(\w+=
        | <[\w.]+\ object\ at\ 0x
        | page_content=['"]
        | content=['"].*\ additional_kwargs=
        | (?:Node|Doc)\ ID:\ \S+\s+Text:
    )""",
    re.VERBOSE | re.DOTALL,
)


def is_missing(value: Any) -> bool:
    return pd.api.types.is_scalar(value) and bool(pd.isna(value))


def fields_of(value: Any) -> dict[str, Any] | None:
    """The fields of a mapping or of an object. None for a text, a number or a list."""
    if isinstance(value, Mapping):
        return {str(name): field for name, field in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict()
    if hasattr(value, "model_fields_set"):  # A pydantic model iterates over its fields.
        return dict(value)
    if isinstance(value, Iterable) or pd.api.types.is_scalar(value):
        return None
    return dict(getattr(value, "__dict__", {})) or None


def items_of(value: Any) -> list[Any] | None:
    """The items of a list, an array or a generator. None for anything else."""
    if isinstance(value, list):
        return value
    is_list = pd.api.types.is_list_like(value) and not isinstance(value, pd.DataFrame | bytearray)
    return list(value) if is_list and fields_of(value) is None else None


def is_empty(value: Any) -> bool:
    is_sized = isinstance(value, str | list | tuple | Mapping | np.ndarray)
    return len(value) == 0 if is_sized else is_missing(value)


def valid_unicode(text: str) -> str:
    """Half a surrogate pair, which no tokeniser takes, becomes one U+FFFD, so that offsets stay right."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def refuse_printed_object(text: str) -> None:
    if _PRINTED_OBJECT.match(text):
        raise InputError(
            f"{quoted(text)} is a printed Python object, whose text may be cut short. "
            "Give its text, or save its fields as JSON."
        )
