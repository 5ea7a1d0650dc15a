"""Parquet, read in batches because a small file can unpack to any size."""

import json
from contextlib import suppress
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from nlikit.data.files.limits import check
from nlikit.errors import InputError


def read_parquet(stream: BinaryIO) -> pd.DataFrame:
    try:
        file = pyarrow.parquet.ParquetFile(stream)
        check("lines or rows", file.metadata.num_rows)
        check("columns", len(file.schema_arrow))
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=500):
            size += batch.nbytes
            check("bytes when unpacked", size)
            batches.append(batch)
        return arrow_table(pa.Table.from_batches(batches, file.schema_arrow))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"the Parquet data is damaged or cut short ({error}). Copy it again.") from error


def arrow_table(table: pa.Table) -> pd.DataFrame:
    """The table, with the class names that `datasets` stores beside integer columns in `attrs`."""
    whole_numbers = {pa.int64(): pd.Int64Dtype()}
    frame = table.replace_schema_metadata().to_pandas(types_mapper=whole_numbers.get)
    frame = frame.drop(columns="__index_level_0__", errors="ignore")
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
        frame.attrs["class_names"] = {
            name: kind["names"] for name, kind in features.items() if "names" in kind
        }
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row"))
