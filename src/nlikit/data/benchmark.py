"""The paper's eighteen test sets, other people's, and test sets from a user's table."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from nlikit.data import rebuild
from nlikit.data.answers import QUESTION, Mode
from nlikit.data.corpora import Corpora, CorpusSource
from nlikit.data.download.registry import PHENOMENA
from nlikit.data.evalset import (
    ADVERSARIAL,
    DOCUMENTS,
    KNOWN_SETS,
    LINEAGE,
    SET_NAMES,
    EvalSet,
    Origin,
    premise_hashes,
)
from nlikit.data.pairs import COLUMNS, TEXT, sample
from nlikit.data.rebuild.mined import remembered
from nlikit.errors import InputError, choose
from nlikit.messages import keep_notice, log, notice

MERGED = "robust_nli/test"
MNLI = "mnli/dev_mismatched"
MAX_CATEGORIES = 30


@dataclass(frozen=True)
class Recipe:
    """A test set: `build` makes its rows from the tables of `parts`, which are named `corpus/split`."""

    parts: tuple[str, ...]
    categories: tuple[str, ...] = ()
    build: Callable[..., pd.DataFrame] = lambda rows: rows
    origin: Origin = "official"
    dev: str | None = None


def _edited(edit: Callable[[pd.DataFrame], pd.DataFrame], category: str = "genre") -> Recipe:
    return Recipe((MNLI,), (category,), edit, "rebuilt")


def _selected(select: Callable[..., pd.DataFrame]) -> Recipe:
    return Recipe(("mnli/train", MNLI), ("genre",), lambda *tables: remembered(select, *tables), "rebuilt")


def _lexical_inference(antonyms: pd.DataFrame, breaking: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([antonyms.assign(category="antonyms_stress"), breaking])


def _entailed_or_not(rows: pd.DataFrame) -> pd.DataFrame:
    """For a set that has only one of the other two labels, and so cannot tell them apart."""
    return rows.assign(label=rows.label.where(rows.label == "entailment", "non-entailment"))


def _ragtruth(task: str) -> Recipe:
    return Recipe(
        ("ragtruth/test",), (), lambda rows: rows[rows.task_type == task], "partial", "ragtruth/dev"
    )


RECIPES = {
    "PI-CD": Recipe(("snli/test_hard",)),
    "PI-SP": _selected(rebuild.against_patterns),
    "IS-SD": Recipe(("hans/test",), ("subcase", "heuristic")),
    "IS-CS": _selected(rebuild.lexically_misleading),
    "LI-LI": Recipe(("stress_antonym/test", "breaking_nli/test"), ("category",), _lexical_inference),
    "LI-TS": _edited(rebuild.text_swap),
    "ST-WO": _edited(rebuild.word_overlap),
    "ST-NE": _edited(rebuild.negation),
    "ST-LM": _edited(rebuild.length_mismatch),
    "ST-SE": _edited(rebuild.spelling_errors, "error"),
    "RTE": Recipe(("rte/dev",), dev="rte/train"),
    "DIAG": Recipe(("diagnostic/test",), ("domain", *PHENOMENA)),
    "SICK": Recipe(("sick/test",), dev="sick/dev"),
    "SciTail": Recipe(("scitail/test",), dev="scitail/dev"),
    "DNLI": Recipe(("dnli/test",), ("subset",), dev="dnli/dev"),
    "ANLI": Recipe(("anli/test",), ("round",), dev="anli/dev"),
    "SNLI": Recipe(("snli/test",), dev="snli/dev"),
    "MNLI": Recipe((MNLI,), ("genre",), dev="mnli/dev_matched"),
    "MoNLI": Recipe(("monli/test",), ("subset",), _entailed_or_not),
    "NaN-NLI": Recipe(("nan_nli/test",)),
    "CF-SNLI": Recipe(
        ("counterfactual_snli/test",),
        ("subset",),
        lambda rows: rows[rows.subset != "original"],
        dev="counterfactual_snli/dev",
    ),
    "WANLI": Recipe(("wanli/test",)),
    "FEVER-Sym": Recipe(("fever_symmetric/test",), (), _entailed_or_not, dev="fever_symmetric/dev"),
    "VitaminC": Recipe(("vitaminc/test",), ("subset",)),
    "Numerical": Recipe(("stress_numerical/test",)),
    "WiCE": Recipe(("wice/test",), dev="wice/dev"),
    "QAGS": Recipe(("qags/test",), ("subset",), origin="partial", dev="qags/dev"),
    **{f"RAGTruth-{task}": _ragtruth(task) for task in ("Summary", "QA", "Data2txt")},
    "ContractNLI": Recipe(("contractnli/test",), dev="contractnli/dev"),
}
DNLI_STAND_IN = Recipe(("dnc/test",), ("subset",), origin="rebuilt", dev="dnc/dev")

_WITHOUT = {
    MERGED: "The authors' merged benchmark is not at hand, so adversarial sets are assembled or rebuilt.",
    "dnli/test": "The paper's DNLI is not at hand, so DNC stands in for it.",
}


class Benchmark:
    """The test sets of a source of corpora.

    `official` is about the authors' merged file and their DNLI: True insists on them, False never uses
    them, and None prefers them where they can be had.
    """

    def __init__(self, corpora: CorpusSource, official: bool | None = None) -> None:
        if official and corpora.synthetic:
            raise InputError("A generated corpus has no official test sets. Use the real corpora for those.")
        self.corpora = corpora
        self.official = official
        self._sets: dict[str, EvalSet] = {}
        self._missed: set[str] = set()
        self._faults: dict[str, InputError] = {}

    def load(self, name: str) -> EvalSet:
        name = choose("test set", name, KNOWN_SETS)
        if name not in self._sets:
            merged = name in ADVERSARIAL and self._uses(MERGED, instead_of=RECIPES[name].parts)
            self._sets[name] = self._from_merged(name) if merged else self._build(name, self._recipe(name))
        return self._sets[name]

    def dev(self, name: str) -> EvalSet:
        """Rows for model selection, from the corpus of test set `name` but without any of its pairs."""
        name = choose("set with a dev split", name, [name for name in RECIPES if RECIPES[name].dev])
        recipe = self._recipe(name)
        tested = pd.MultiIndex.from_frame(self.load(name).rows[TEXT])

        def untested(rows: pd.DataFrame) -> pd.DataFrame:
            return recipe.build(rows[~pd.MultiIndex.from_frame(rows[TEXT]).isin(tested)])

        return self._build(name, replace(recipe, parts=(str(recipe.dev),), build=untested))

    def stand_in(self, corpus: str) -> str:
        """`dnc` for `dnli` where that cannot be had; any other corpus as it is."""
        return "dnc" if corpus == "dnli" and self._recipe("DNLI") is DNLI_STAND_IN else corpus

    def _recipe(self, name: str) -> Recipe:
        if name == "DNLI" and not self._uses("dnli/test", instead_of=DNLI_STAND_IN.parts):
            return DNLI_STAND_IN
        return RECIPES[name]

    def _table(self, part: str) -> pd.DataFrame:
        """A part that could not be had is not tried again for each set that needs it."""
        if part in self._faults:
            raise self._faults[part]
        try:
            return _with_source(self.corpora.load(*part.split("/")), part)
        except InputError as fault:
            self._faults[part] = fault
            raise

    def _build(self, name: str, recipe: Recipe) -> EvalSet:
        rows = recipe.build(*map(self._table, recipe.parts))
        if rows.empty:
            raise InputError(
                f"No row of {recipe.parts[-1]} qualifies for {name}. Use larger corpora, or leave it out."
            )
        categories = [column for column in recipe.categories if column in rows]
        kept = rows.filter([*COLUMNS, "id", *LINEAGE, *categories])
        if name in DOCUMENTS and QUESTION in rows and rows[QUESTION].notna().any():
            kept = kept.assign(**{QUESTION: rows[QUESTION].fillna("")})
        built = _eval_set(name, kept, self._origin(recipe.origin, recipe.parts), categories)
        return replace(built, mode="claims") if name in DOCUMENTS else built

    def _origin(self, origin: Origin, parts: Sequence[str]) -> Origin:
        if not isinstance(self.corpora, Corpora):
            return "synthetic" if self.corpora.synthetic else origin
        shortfalls = [found for part in parts if (found := self.corpora.shortfall(*part.split("/")))]
        for shortfall in shortfalls:
            keep_notice(shortfall)
        return "partial" if shortfalls and origin == "official" else origin

    def _uses(self, part: str, instead_of: Sequence[str]) -> bool:
        """Whether to use one of the authors' own files, which is fetched if need be."""
        if self.official is not None or self.corpora.synthetic:
            return bool(self.official)
        if part in self._missed:
            return False
        if self._available(part):
            return True
        reason = ""
        if not self._in_folder(instead_of):
            try:
                self._table(part)
                return True
            except InputError as error:
                reason = f" It could not be downloaded.\n{error}"
        self._missed.add(part)
        notice(
            f"{_WITHOUT[part]} `nlikit data get {part.split('/')[0]}` fetches it.{reason}",
            kept=_WITHOUT[part],
        )
        return False

    def _available(self, part: str) -> bool:
        return isinstance(self.corpora, Corpora) and bool(self.corpora.find(*part.split("/")))

    def _in_folder(self, parts: Sequence[str]) -> bool:
        given = isinstance(self.corpora, Corpora) and bool(self.corpora.folders)
        return given and all(map(self._available, parts))

    @cached_property
    def _merged(self) -> dict[str, EvalSet]:
        rows = self._table(MERGED)
        sets = _sets_by_split(rows, self._origin("official", [MERGED])) if "split" in rows else []
        return {test_set.name: test_set for test_set in sets}

    def _from_merged(self, name: str) -> EvalSet:
        if name not in self._merged:
            raise InputError(
                f"No row of {MERGED} has {name} in its `split` column. Replace the file with a whole copy."
            )
        return self._with_hans(self._merged[name]) if name == "IS-SD" else self._merged[name]

    def _with_hans(self, merged: EvalSet) -> EvalSet:
        """The merged file lacks HANS's categories. They are fetched, unless a data folder gave that file."""
        reason = ""
        if self._available("hans/test") or not self._given(MERGED):
            try:
                return _with_categories(merged, self._build(merged.name, RECIPES[merged.name]))
            except InputError as error:
                reason = f"\n{error}"
        log.warning("IS-SD has no categories without HANS. `nlikit data get hans` fetches it.%s", reason)
        return merged

    def _given(self, part: str) -> bool:
        if not isinstance(self.corpora, Corpora) or not (path := self.corpora.find(*part.split("/"))):
            return False
        return path.parents[1] in self.corpora.folders


def sets_in(table: pd.DataFrame, name: str, mode: Mode = "claims if long") -> list[EvalSet]:
    """A user's pairs as one set called `name`, or as several if they have the benchmark's `split` column.

    In the second case the column `file_row` gives each row's position in `table`. `mode` is how the pairs
    are to be read.
    """
    table = table.rename(columns={column: f"file_{column}" for column in LINEAGE})
    rows = _with_source(table, name)
    if "split" in rows and _set_names(rows).isin(SET_NAMES).any():
        sets = _sets_by_split(rows, "file")
    else:
        sortable = rows.drop(columns=QUESTION, errors="ignore") if mode == "claims" else rows
        sets = [_eval_set(name, rows, "file", _categories(sortable))]
    return [one if one.in_benchmark else replace(one, mode=mode) for one in sets]


def _with_source(table: pd.DataFrame, source: str) -> pd.DataFrame:
    # Claims without evidence share no premise.
    premises = table["premise"].mask(table["premise"].str.strip() == "", table["hypothesis"])
    lineage = [source, range(len(table)), premise_hashes(premises)]
    return table.reset_index(drop=True).assign(**dict(zip(LINEAGE, lineage, strict=True)))


def _eval_set(name: str, rows: pd.DataFrame, origin: Origin, categories: Sequence[str]) -> EvalSet:
    as_text = {column: rows[column].convert_dtypes().astype("str").fillna("") for column in categories}
    built = EvalSet(name, rows.assign(**as_text).reset_index(drop=True), origin, len(rows), tuple(categories))
    # The paper's own sets are read as the paper read them.
    return replace(built, mode="whole") if built.in_benchmark else built


def _set_names(rows: pd.DataFrame) -> pd.Series:
    spellings = {name.upper(): name for name in SET_NAMES}
    split = rows["split"].astype("str").fillna("no split")
    return split.str.upper().str.replace("_", "-").map(spellings).fillna(split)


def _sets_by_split(rows: pd.DataFrame, origin: Origin) -> list[EvalSet]:
    rows = rows.assign(file_row=rows["source_row"])
    sets = {str(name): part for name, part in rows.groupby(_set_names(rows), sort=False)}
    for name, numbers in source_rows(sets).items():
        part, premises = sets[name], premise_hashes(source_premises(name, sets[name]))
        sets[name] = part.assign(source=part["source"] + ":mnli", source_row=numbers, source_premise=premises)
    return [_eval_set(name, part, origin, _categories(part)) for name, part in sets.items()]


def _categories(rows: pd.DataFrame) -> list[str]:
    """The columns that sort rows into a few groups, unlike ids, measurements and free text."""
    most = min(MAX_CATEGORIES, len(rows) // 2)
    return [
        column
        for column in rows.columns.drop([*COLUMNS, "id", *LINEAGE], errors="ignore")
        if pd.api.types.infer_dtype(rows[column]) in ("string", "integer", "boolean", "categorical")
        and 1 < rows[column].nunique() <= most
    ]


class _SampledByLabel(EvalSet):
    """A set that may or may not have its categories, so that they must not decide its sample."""

    def sample(self, size: int | None) -> EvalSet:
        return replace(self, rows=sample(self.rows, size))


def _with_categories(merged: EvalSet, part: EvalSet) -> EvalSet:
    """`merged` with the ids and categories of `part`, provided that the two hold the same pairs."""

    def keys(rows: pd.DataFrame) -> pd.MultiIndex:
        text = letters(rows["premise"]) + " " + letters(rows["hypothesis"])
        return pd.MultiIndex.from_arrays([text, text.groupby(text).cumcount()])

    positions = keys(part.rows).get_indexer(keys(merged.rows))
    if (positions < 0).any():
        return merged
    carried = part.rows.filter(["id", *part.categories]).iloc[positions].reset_index(drop=True)
    rows = merged.rows.assign(**carried)
    return _SampledByLabel(merged.name, rows, merged.origin, merged.total, part.categories, mode=merged.mode)


# Spelling comes last, so that a misspelt hypothesis finds its original.
FROM_MNLI = ("LI-TS", "PI-SP", "IS-CS", "ST-WO", "ST-NE", "ST-LM", "ST-SE")
# Two copies of a hypothesis that each have two letters swapped differ in four places.
_TYPO_DISTANCE = 4


def letters(texts: pd.Series) -> pd.Series:
    """What is left of each text whichever way it was tokenised."""
    bare = pc.replace_substring_regex(
        pa.array(texts.astype("str").str.lower()), r"-[lr][rsc]b-|[^\pL\pN]", ""
    )
    return pd.Series(bare, texts.index, "str")


def source_rows(sets: Mapping[str, pd.DataFrame]) -> dict[str, list[int]]:
    """For each set made from MNLI, a number a row. Rows from one pair get one number."""
    numbers = count()
    known: defaultdict[tuple[str, int], dict[str, int]] = defaultdict(dict)

    def number(premise: str, hypothesis: str, misspelt: bool) -> int:
        siblings = known[premise, len(hypothesis)]
        if misspelt and siblings:
            nearest = min(siblings, key=lambda sibling: _distance(sibling, hypothesis))
            if _distance(nearest, hypothesis) <= _TYPO_DISTANCE:
                return siblings[nearest]
        if hypothesis not in siblings:
            siblings[hypothesis] = next(numbers)
        return siblings[hypothesis]

    linked = {}
    for name in (name for name in FROM_MNLI if name in sets):
        sides = ["hypothesis", "premise"] if name == "LI-TS" else ["premise", "hypothesis"]
        pairs = zip(*(_unedited(sets[name][side]) for side in sides), strict=True)
        linked[name] = [number(premise, hypothesis, name == "ST-SE") for premise, hypothesis in pairs]
    return linked


def source_premises(name: str, rows: pd.DataFrame) -> pd.Series:
    """What is left of the MNLI premise behind each row of the set `name`."""
    return pd.Series(_unedited(rows["hypothesis" if name == "LI-TS" else "premise"]), dtype="str")


def _unedited(texts: pd.Series) -> list[str]:
    """The part of each text that every stress test leaves alone: the authors' script cuts at a full stop."""
    places, distinct = pd.factorize(texts)
    opening = letters(pd.Series(distinct).str.replace(r"[.!?][\s\S]*", "", regex=True))
    return opening.str.replace("andtrueistrue|andfalseisnottrue", "", regex=True).iloc[places].tolist()


def _distance(first: str, second: str) -> int:
    return sum(map(str.__ne__, first, second))
