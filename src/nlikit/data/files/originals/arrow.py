"""Parquet, copied with its schema."""

import io
import json
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from nlikit.data.files.originals import Edit, Original


@dataclass(frozen=True)
class ArrowOriginal(Original):
    rows: pa.Table

    def suffixes(self, edit: Edit) -> list[str]:
        return [".parquet"]

    def write(self, edit: Edit, file: io.BufferedIOBase, suffix: str) -> None:
        rows = self.rows if edit.kept.all() else _only(_with_index_column(self.rows), edit.kept)
        fields = [field.with_name(edit.renamed.get(field.name, field.name)) for field in rows.schema]
        metadata = _renamed_metadata(rows.schema.metadata or {}, edit.renamed)
        rows = pa.Table.from_arrays(rows.columns, schema=pa.schema(fields, metadata))
        for name, column in edit.added.items():
            rows = rows.append_column(name, pa.array(column.to_numpy()))
        pyarrow.parquet.write_table(rows, file)


def _only(rows: pa.Table, kept: np.ndarray) -> pa.Table:
    """`filter` does not know every type, and `slice` does."""
    edges = np.flatnonzero(np.diff(kept, prepend=False, append=False))
    runs = [rows[start:end] for start, end in edges.reshape(-1, 2)]
    return pa.concat_tables([rows[:0], *runs])


def _with_index_column(rows: pa.Table) -> pa.Table:
    """pandas stores consecutive ids in an index as a range, which cannot say that some are gone."""
    with suppress(KeyError, ValueError, TypeError):
        described = json.loads(rows.schema.metadata[b"pandas"])
        (index,) = described["index_columns"]
        name, ids = index["name"], np.arange(index["start"], index["stop"], index["step"])
        if name and name not in rows.column_names:
            described["index_columns"] = [name]
            kinds = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
            described["columns"].append({"name": name, "field_name": name, **kinds})
            metadata = rows.schema.metadata | {b"pandas": json.dumps(described).encode()}
            return rows.append_column(name, pa.array(ids)).replace_schema_metadata(metadata)
    return rows


def _renamed_metadata(metadata: dict[bytes, bytes], renamed: dict[str, str]) -> dict[bytes, bytes]:
    """`datasets` keeps class names under a column's name, and pandas keeps its own types there."""
    metadata = dict(metadata)
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        described = json.loads(metadata[b"huggingface"])
        features = described["info"]["features"]
        described["info"]["features"] = {renamed.get(name, name): kind for name, kind in features.items()}
        metadata[b"huggingface"] = json.dumps(described).encode()
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        described = json.loads(metadata[b"pandas"])
        for column in described["columns"]:
            if column["field_name"] in renamed:
                column["name"] = column["field_name"] = renamed[column["field_name"]]
        metadata[b"pandas"] = json.dumps(described).encode()
    return metadata
