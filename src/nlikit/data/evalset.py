"""A test set, and the names and groups that the paper gives its test sets."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from nlikit.data.answers import Mode
from nlikit.data.pairs import fingerprint, sample
from nlikit.errors import InputError, choose

Origin = Literal["official", "partial", "rebuilt", "synthetic", "file"]

STRESS = ("ST-WO", "ST-NE", "ST-LM", "ST-SE")
ADVERSARIAL = ("PI-CD", "PI-SP", "IS-SD", "IS-CS", "LI-LI", "LI-TS", *STRESS)
GENERALISATION = ("RTE", "DIAG", "SICK", "SciTail")
ORIGINAL = ("DNLI", "ANLI", "SNLI", "MNLI")
SET_NAMES = (*ADVERSARIAL, *GENERALISATION, *ORIGINAL)
# Other people's sets, which the paper does not use.
CHALLENGES = ("MoNLI", "NaN-NLI", "CF-SNLI", "WANLI", "FEVER-Sym", "VitaminC", "Numerical")
INDEPENDENT = (*CHALLENGES, "ANLI")
RAGTRUTH = ("RAGTruth-Summary", "RAGTruth-QA", "RAGTruth-Data2txt")
DOCUMENTS = ("WiCE", "QAGS", *RAGTRUTH, "ContractNLI")
KNOWN_SETS = (*SET_NAMES, *CHALLENGES, *DOCUMENTS)
GROUPS = {
    "ST": STRESS,
    "adversarial": ADVERSARIAL,
    "generalisation": GENERALISATION,
    "all": SET_NAMES,
    "independent": INDEPENDENT,
    "documents": DOCUMENTS,
    "RAGTruth": RAGTRUTH,
}
# What the field calls the sets that the paper gives a code.
COMMON_NAMES = {
    "PI-CD": "SNLI-hard",
    "PI-SP": "HypoNLI",
    "IS-SD": "HANS",
    "IS-CS": "misleading words",
    "LI-LI": "Breaking NLI",
    "LI-TS": "text swap",
    "ST": "stress tests",
    "ST-WO": "word overlap",
    "ST-NE": "negation",
    "ST-LM": "length mismatch",
    "ST-SE": "spelling",
    "DIAG": "GLUE diagnostics",
}
# The authors' rows in each adversarial set, from their `robust_nli.txt`.
OFFICIAL_ROWS = {
    "PI-CD": 3_261,
    "PI-SP": 371,
    "IS-SD": 30_000,
    "IS-CS": 656,
    "LI-LI": 9_927,
    "LI-TS": 9_832,
    "ST-WO": 9_832,
    "ST-NE": 9_832,
    "ST-LM": 9_832,
    "ST-SE": 31_211,
}
LINEAGE = ["source", "source_row", "source_premise"]


def premise_hashes(premises: pd.Series) -> np.ndarray:
    # 48 bits, which survive a reader that takes JSON's numbers for doubles.
    return (pd.util.hash_array(premises.str.strip().to_numpy(object)) >> 16).astype(np.int64)


def parse_set_names(names: str | Sequence[str]) -> list[str]:
    """The sets that a comma-separated list of sets and groups names, each once."""
    chosen = resolve_names(names, [*KNOWN_SETS, *GROUPS])
    return list(dict.fromkeys(member for name in chosen for member in GROUPS.get(name, [name])))


def resolve_names(names: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """Those of `known` that are named, in any letter case, by the paper's code or by the common name."""

    def key(name: str) -> str:
        return re.sub("[_ ]", "-", name.strip()).replace("generalization", "generalisation")

    given = [name for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]
    if not given:
        raise InputError(f"Name at least one test set: {', '.join(known)}.")
    common = {key(name): code for code, name in COMMON_NAMES.items() if code in known}
    spellings = common | {key(name): name for name in known}
    return [name if name in known else spellings[choose("test set", key(name), spellings)] for name in given]


@dataclass(frozen=True, eq=False)
class EvalSet:
    """Labelled rows under a name.

    Beside the pairs, `rows` has the `categories` columns, and says what each row derives from: its `source`
    split, its `source_row` there, and that row's `source_premise` as a hash. A row of the benchmark may
    be in several categories of one column, joined by `;`. The index is the position in the whole set.
    """

    name: str
    rows: pd.DataFrame
    origin: Origin
    total: int
    categories: tuple[str, ...] = ()
    # Stored results leave the text out, and keep its fingerprint here.
    text_fingerprint: str | None = None
    # For a stress test: the set that it was made from, whose index its rows keep.
    derived_from: str | None = None
    # How a checkpoint reads its rows.
    mode: Mode = "claims if long"

    @property
    def labelled(self) -> bool:
        return self.rows.empty or bool(self.rows.label.notna().any())

    @property
    def in_benchmark(self) -> bool:
        """Whether its name means what it does in the paper. Of a user's files only the authors' own does."""
        if self.origin == "file":
            return self.total == OFFICIAL_ROWS.get(self.name)
        return self.name in SET_NAMES

    @property
    def metric(self) -> str:
        return "matthews" if self.name == "DIAG" and self.in_benchmark else "accuracy"

    @property
    def premises(self) -> np.ndarray:
        """A number a row. Rows that share one may err together, and so count as one unit in every interval.

        A score on a single premise speaks of that premise alone, and there its rows are the units.
        """
        if "source_premise" in self.rows and self.rows.source_premise.nunique() > 1:
            return self.rows.source_premise.to_numpy(np.int64)
        return premise_hashes(self.rows.source.astype("str")) + self.rows.source_row.to_numpy(np.int64)

    @property
    def sampled(self) -> bool:
        return len(self.rows) < self.total

    @property
    def fingerprint(self) -> str:
        return self.text_fingerprint or fingerprint(self.rows)

    def same_rows(self, other: "EvalSet") -> bool:
        return self.fingerprint == other.fingerprint

    def without_text(self) -> pd.DataFrame:
        """The labels, sources and categories, with the rest of the set in the table's `attrs`."""
        table = self.rows.filter(["label", *LINEAGE, *self.categories]).reset_index(names="position")
        facts = {"name": self.name, "origin": self.origin, "total": self.total}
        table.attrs = facts | {"categories": list(self.categories), "text_fingerprint": self.fingerprint}
        table.attrs |= {"derived_from": self.derived_from} if self.derived_from else {}
        return table

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> "EvalSet":
        """The reverse of `without_text`."""
        rows = table.set_index("position")
        rows.attrs = {}
        return cls(rows=rows, **table.attrs | {"categories": tuple(table.attrs["categories"])})

    def sample(self, size: int | None) -> "EvalSet":
        """A fixed sample, stratified by label and by the first category."""
        return replace(self, rows=sample(self.rows, size, by=["label", *self.categories[:1]]))
