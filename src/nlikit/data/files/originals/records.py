"""JSON and JSON Lines, copied record by record."""

import io
import json
import re
from dataclasses import dataclass
from functools import reduce
from itertools import chain
from operator import getitem
from typing import Any

from nlikit.data.files.originals import Edit, Original
from nlikit.data.files.records import Keys, Layout, as_rows, json_values, layout_of
from nlikit.data.files.write import json_text

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_INDENT = re.compile(r"\s*[{\[]\r?\n([ \t]+)")


@dataclass(frozen=True)
class JsonOriginal(Original):
    """`keys` lead to the table in a JSON document, and are None for JSON Lines."""

    text: str
    encoding: str
    suffix: str
    keys: Keys | None

    def suffixes(self, edit: Edit) -> list[str]:
        usual = ".jsonl" if self.keys is None else ".json"
        return [self.suffix if self.suffix in JSON_SUFFIXES else usual, *JSON_SUFFIXES]

    def write(self, edit: Edit, file: io.BufferedIOBase, suffix: str) -> None:
        is_own_layout = suffix == self.suffix or (suffix == ".json") == (self.keys is not None)
        if is_own_layout:
            text = self._lines(edit) if self.keys is None else self._document(edit, self.keys)
            file.write(text.encode(self.encoding))
            return
        records = [json_text(row) for row in _edited(self._rows(), edit) if row]
        text = "[\n" + ",\n".join(records) + "\n]" if suffix == ".json" else "\n".join(records)
        file.write(f"{text}\n".encode())

    def _spelt(self, value: Any, indent: str | None = None) -> str:
        """A file in ASCII or a code page may hold any other character as an escape, and so must its copy."""
        is_unicode = self.encoding.lower().startswith("utf")
        return json_text(value, indent) if is_unicode else json.dumps(value, indent=indent)

    def _rows(self) -> list[dict[str, Any]]:
        values = [value.content for value in json_values(self.text)]
        return values if self.keys is None else as_rows(reduce(getitem, self.keys, values[0]))

    def _lines(self, edit: Edit) -> str:
        """Each record keeps its own text, unless one of its keys is renamed."""
        values = [value for value in json_values(self.text) if value.content]
        ends = [*(value.start for value in values[1:]), len(self.text)]
        parts = [self.text[: values[0].start]]
        for value, end, cells in zip(values, ends, edit.additions(), strict=True):
            if cells is None:
                continue
            record = self.text[value.start : value.end]
            if edit.renamed.keys() & value.content.keys():
                record = self._spelt(_renamed(value.content, edit.renamed) | cells)
            elif cells:
                record = f"{record[:-1].rstrip()}, {json_text(cells)[1:]}"
            parts += [record, self.text[value.end : end]]
        return "".join(parts)

    def _document(self, edit: Edit, keys: Keys) -> str:
        document = _with_edited_table(next(json_values(self.text)).content, keys, edit)
        indent = _INDENT.match(self.text)
        return self._spelt(document, indent[1] if indent else None) + "\n"


def _with_edited_table(value: Any, keys: Keys, edit: Edit) -> Any:
    if not keys:
        return _edited_table(value, edit)
    return value | {keys[0]: _with_edited_table(value[keys[0]], keys[1:], edit)}


def _edited_table(table: Any, edit: Edit) -> Any:
    """The table in the layout that it has."""
    edited = _edited(as_rows(table), edit)
    rows = [row for row in edited if row is not None]
    names = list(dict.fromkeys(chain.from_iterable(rows)))

    def by_name(row_names: Any) -> dict[Any, Any]:
        return {name: row for name, row in zip(row_names, edited, strict=True) if row is not None}

    match layout_of(table):
        case Layout.SPLIT:
            split = table | {"columns": names, "data": [list(row.values()) for row in rows]}
            if isinstance(table.get("index"), list) and len(table["index"]) == len(edited):
                split["index"] = [table["index"][place] for place in by_name(range(len(edited)))]
            return split
        case Layout.LISTS:
            return {name: [row[name] for row in rows] for name in names}
        case Layout.BY_ROW:
            return by_name(table)
        case Layout.BY_COLUMN:
            numbered = by_name(dict.fromkeys(chain.from_iterable(table.values())))
            return {name: {key: row[name] for key, row in numbered.items() if name in row} for name in names}
    return rows


def _edited(rows: list[dict[str, Any]], edit: Edit) -> list[dict[str, Any] | None]:
    """None stands for a row that goes. An empty object was no row of the table, and stays as it is."""
    additions = iter(edit.additions())
    edited: list[dict[str, Any] | None] = []
    for row in rows:
        cells = next(additions) if row else {}
        edited.append(None if cells is None else _renamed(row, edit.renamed) | cells)
    return edited


def _renamed(row: dict[str, Any], renamed: dict[str, str]) -> dict[str, Any]:
    return {renamed.get(key, key): value for key, value in row.items()}
