"""A data folder: `<corpus>/<split>.jsonl.gz`, and a manifest that describes each split."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.json
from filelock import FileLock

from nlikit.cache import atomic
from nlikit.data.download.tables import checked, labelled, with_ids
from nlikit.data.pairs import COLUMNS
from nlikit.errors import InputError
from nlikit.progress import log

_SUFFIX = ".jsonl.gz"


def split_path(root: Path, corpus: str, split: str) -> Path:
    return root / corpus / f"{split}{_SUFFIX}"


def splits_in(root: Path) -> list[tuple[str, str]]:
    paths = sorted(root.glob(f"[!.]*/[!.]*{_SUFFIX}"))
    return [(path.parent.name, path.name.removesuffix(_SUFFIX)) for path in paths]


def read_split(path: Path) -> pd.DataFrame:
    options = pyarrow.json.ParseOptions(pa.schema(dict.fromkeys(COLUMNS, pa.string())))
    try:
        table = pyarrow.json.read_json(path, parse_options=options)
        table.validate(full=True)  # The reader lets broken UTF-8 through.
        rows = labelled(with_ids(checked(table.to_pandas())))
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. It must be gzipped JSON lines, each with a premise, a hypothesis "
            "and a label in words. Restore it, or delete it to have it downloaded."
        ) from error
    if dropped := len(table) - len(rows):
        log.warning("%s: Dropped the rows with no gold label: %d.", path, dropped)
    return rows


def write_split(root: Path, corpus: str, split: str, rows: pd.DataFrame, about: Mapping[str, Any]) -> None:
    """The split appears whole or not at all, and only then does the manifest name it."""
    with atomic(split_path(root, corpus, split)) as scratch:
        rows.to_json(
            scratch, orient="records", lines=True, compression={"method": "gzip", "compresslevel": 4}
        )
    entry = {"rows": len(rows), "labels": rows["label"].value_counts().sort_index().to_dict(), **about}
    with FileLock(root / ".locks" / "manifest.json"), atomic(root / "manifest.json") as scratch:
        scratch.write_text(json.dumps(read_manifest(root) | {f"{corpus}/{split}": entry}, indent=1))


def read_manifest(root: Path) -> dict[str, dict[str, Any]]:
    path = root / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {path} as JSON ({error}). Restore it or delete it.") from error
    if not isinstance(manifest, dict) or not all(map(_is_entry, manifest.values())):
        raise InputError(
            f'{path} must look like {{"rte/dev": {{"rows": 277, "complete": true}}}}. Restore or delete it.'
        )
    return manifest


def _is_entry(entry: object) -> bool:
    kinds = {"rows": int, "complete": bool}
    return isinstance(entry, dict) and all(isinstance(entry[key], kinds[key]) for key in kinds.keys() & entry)
