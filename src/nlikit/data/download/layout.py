"""A data folder: `<corpus>/<split>.jsonl.gz`, and a manifest that describes each split."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json

from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError


def split_path(root: Path, corpus: str, split: str) -> Path:
    return root / corpus / f"{split}.jsonl.gz"


def read_split(path: Path) -> pd.DataFrame:
    schema = pa.schema(dict.fromkeys(COLUMNS, pa.string()))
    return pyarrow.json.read_json(path, parse_options=pyarrow.json.ParseOptions(schema)).to_pandas()


def read_manifest(root: Path) -> dict[str, dict[str, Any]]:
    path = root / "manifest.json"
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}). Restore it or delete it.") from error
