"""From Parquet and from `datasets` to a table."""

import io
import json
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from nlikit.data.files.notices import check
from nlikit.errors import InputError


def dataset_rows(dataset: Any) -> pa.Table:
    """The rows of a `datasets.Dataset`, with its features as that library stores them in Parquet."""
    rows = dataset.with_format("arrow")[:]
    return rows.replace_schema_metadata(dataset.features.arrow_schema.metadata)


def arrow_table(rows: pa.Table) -> pd.DataFrame:
    """The table, with the class names that `datasets` stores beside integer columns in `attrs`."""
    if repeated := [name for name in rows.column_names if rows.column_names.count(name) > 1]:
        raise InputError(f"two columns are called {repeated[0]!r}. Drop one.")
    table = pd.DataFrame({name: _column(rows[name]) for name in rows.column_names}, copy=False)
    table = table.drop(columns="__index_level_0__", errors="ignore")
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        features = json.loads(rows.schema.metadata[b"huggingface"])["info"]["features"]
        table.attrs["class_names"] = {
            name: kind["names"] for name, kind in features.items() if "names" in kind
        }
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))


def _column(values: pa.ChunkedArray) -> pd.Series:
    """Left to itself, pandas turns whole numbers into floats if one is missing, in lists and objects too."""
    if pa.types.is_integer(values.type):
        name = str(values.type).replace("uint", "UInt").replace("int", "Int")
        return values.to_pandas(types_mapper={values.type: pd.api.types.pandas_dtype(name)}.get)
    if pa.types.is_nested(values.type):
        return pd.Series(values.to_pylist(), dtype="object")
    return values.to_pandas()


def read_parquet(content: bytes) -> pa.Table:
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check("lines or rows", file.metadata.num_rows)
        check("columns", len(file.schema_arrow))
        _check_unpacked_size(content, file.metadata)
        return file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet data is damaged or cut short ({error}). Copy it again.") from error


def _check_unpacked_size(content: bytes, metadata: Any) -> None:
    """A small file can unpack to any size, so it is measured before it is read."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    check(
        "bytes when unpacked", sum(chunk.total_uncompressed_size + 4 * chunk.num_values for chunk in chunks)
    )
    # A text that repeats is measured in its dictionary, and never copied.
    coded = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    size = 0
    for batch in pyarrow.parquet.ParquetFile(io.BytesIO(content), read_dictionary=coded).iter_batches(500):
        size += sum(map(_unpacked_size, batch.columns))
        check("bytes when unpacked", size)


def _unpacked_size(values: Any) -> int:
    if pa.types.is_struct(values.type):
        return sum(map(_unpacked_size, values.flatten()))
    if pa.types.is_nested(values.type):
        return _unpacked_size(values.values)
    if pa.types.is_dictionary(values.type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    return values.nbytes
