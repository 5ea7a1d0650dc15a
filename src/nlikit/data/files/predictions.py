"""A file of predictions, as other programs write one."""

import csv
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nlikit.data.files.delimited import EXCEL_HINT
from nlikit.data.files.notices import about
from nlikit.data.files.read import format_suffix, numbered_table, read_lines, read_table
from nlikit.data.files.sheets import SAMPLE_ROWS, name_key
from nlikit.data.labels import CLASSES, label_name
from nlikit.errors import InputError

UNNAMED = "column 1"  # what `read_table` calls pandas' index
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def read_predictions(path: Path, is_heading: Callable[[str], bool]) -> list[Any]:
    """An item for each prediction: a label, a list of numbers, or a record. `is_heading` tells a header."""
    suffix = format_suffix(path)
    if suffix == ".npy":
        return _array(path)
    if suffix in (".parquet", ".xlsx"):
        return _records(path, ["id", "prediction", "label", *CLASSES])
    lines = [line.strip(" ") for line in read_lines(path)]
    while lines and not lines[-1].strip("\t,;"):
        lines.pop()
    if not lines:
        raise InputError(f"{path} holds no predictions.")
    if lines[0].startswith(("{", "[")):
        return _json(path, lines)
    rows = _rows(lines[1:] if EXCEL_HINT.fullmatch(lines[0]) else lines)
    top = next((at for at, row in enumerate(rows[:SAMPLE_ROWS]) if _is_header(row, is_heading)), None)
    if top is not None:
        if sum(map(bool, rows[top])) > 1 or not rows[top][0]:
            return _records(path, rows[top])
        return [{rows[top][0]: ",".join(row).rstrip(",")} for row in rows[top + 1 :]]
    if len(rows[0]) == 1:
        return [",".join(row) for row in rows]
    if rows[0] == ["", "0"]:  # pandas' header for a series without a name
        return [dict(zip([UNNAMED, "prediction"], row, strict=False)) for row in rows[1:]]
    if rows[0] in (["0", "1", "2"], ["", "0", "1", "2"], ["", "0", "1"]):  # and for unnamed columns
        return read_table(path).to_dict("records")
    rows = [row for row in rows if any(row)]
    if len(rows[0]) > 2 or any(_is_fraction(row[0]) for row in rows):
        return rows[1:] if rows[0] == ["0", "1"] else rows
    if ragged := [number for number, row in enumerate(rows, 1) if len(row) != 2]:
        raise InputError(f"Line {ragged[0]} of the predictions is not an id and a label.")
    return [{"id": name, "prediction": label} for name, label in rows]


def _records(path: Path, header: Sequence[str]) -> list[Any]:
    """By the reader of pairs, so that titles, empty rows and repeated headers are skipped alike."""
    with about(path):
        table = numbered_table(path, {name_key(name) for name in header})
    repeats = (table.astype("str") == table.columns).all(axis="columns")
    return table[~repeats].to_dict("records")


def _is_header(row: list[str], is_heading: Callable[[str], bool]) -> bool:
    classes = sum(bool(label_name(field) or field.lower().startswith("label_")) for field in row)
    return any(map(is_heading, row)) or classes > 1


def _rows(lines: list[str]) -> list[list[str]]:
    """The fields of each line. A comma is a decimal mark if all lines are like `0,93`."""
    if len(lines) > 2 and all(re.fullmatch(r"-?[01](,\d+)?", line) for line in lines):
        return [[line] for line in lines]
    fields = {line: _fields(line) for line in set(lines)}  # A file of labels has three different lines.
    return [fields[line] for line in lines]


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
    return bool(NUMBER.fullmatch(number := text.replace(",", "."))) and float(number) % 1 > 0


def _fields(line: str) -> list[str]:
    spaced = line.split()
    if len(spaced) > 1 and all(map(NUMBER.fullmatch, spaced)):
        return spaced
    delimiter = next((mark for mark in "\t;|" if mark in line), ",")
    return [field.strip() for field in next(csv.reader([line], delimiter=delimiter), [""])] or [""]
