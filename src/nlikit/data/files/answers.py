"""A file of predictions, as other programs write one."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from nlikit.data.files.notices import about
from nlikit.data.files.read import format_suffix, read_lines, read_table
from nlikit.data.labels import label_name
from nlikit.errors import InputError

UNNAMED = "column 1"  # what `read_table` calls pandas' index
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_answers(path: Path, is_heading: Callable[[str], bool]) -> list[Any]:
    """An item for each prediction: a label, a list of numbers, or a record. `is_heading` tells a header."""
    suffix = format_suffix(path)
    if suffix == ".npy":
        return _array(path)
    if suffix in (".parquet", ".xlsx"):
        return read_table(path).to_dict("records")
    lines = [line.strip() for line in read_lines(path)]
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise InputError(f"{path} holds no predictions.")
    if lines[0].startswith(("{", "[")):
        return _json(path, lines)
    first = _fields(lines[0])
    if len(first) == 1:
        return lines[1:] if is_heading(first[0]) else lines
    if first == ["", "0"]:  # pandas' header for a series without a name
        return [dict(zip([UNNAMED, "prediction"], _fields(line), strict=False)) for line in lines[1:]]
    names_classes = sum(bool(label_name(field) or field.lower().startswith("label_")) for field in first) > 1
    numbers_them = first in (["0", "1", "2"], ["", "0", "1", "2"], ["", "0", "1"])
    if any(map(is_heading, first)) or names_classes or numbers_them:
        return read_table(path).to_dict("records")
    rows = [_fields(line) for line in lines if line]
    if len(first) > 2 or any(_is_fraction(row[0]) for row in rows):
        return rows[1:] if first == ["0", "1"] else rows  # pandas numbers its columns
    if ragged := [number for number, row in enumerate(rows, 1) if len(row) != 2]:
        raise InputError(f"Line {ragged[0]} of the predictions is not an id and a label.")
    return [{"id": name, "prediction": label} for name, label in rows]


def _array(path: Path) -> list[Any]:
    with about(path):
        try:
            values = np.load(path.expanduser(), allow_pickle=False)
        except (ValueError, EOFError) as error:
            raise InputError(
                f"this is not an array of numbers or labels ({error}). Save it again."
            ) from error
        if values.ndim not in (1, 2):
            raise InputError(f"its shape is {values.shape}. Save a row for each pair.")
    return values.tolist()


def _json(path: Path, lines: list[str]) -> list[Any]:
    text, values, at, decoder = "\n".join(lines), [], 0, json.JSONDecoder(strict=False)
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, at)
            values.append(value)
            while text[at : at + 1].isspace():
                at += 1
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}: line {error.lineno} is not valid JSON ({error.msg}). Correct it."
        ) from error
    if len(values) > 1:
        return values
    (whole,) = values
    if isinstance(whole, dict) and isinstance(whole.get("predictions"), list):
        return whole["predictions"]
    if isinstance(whole, dict) and not whole.keys() & {"prediction", "label", "entailment"}:
        return [{"id": name, "prediction": answer} for name, answer in whole.items()]
    return whole if isinstance(whole, list) else [whole]


def _is_fraction(text: str) -> bool:
    return bool(NUMBER.fullmatch(text)) and not text.lstrip("+-").isdigit()


def _fields(line: str) -> list[str]:
    spaced = line.split()
    if len(spaced) > 1 and all(map(NUMBER.fullmatch, spaced)):
        return spaced
    return [field.strip(' "') for field in re.split(r"[\t,;]", line)]
