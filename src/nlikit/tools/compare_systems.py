"""Results of `check` side by side: whether a system's answers got worse, and a ranking of systems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.files.notices import listed, quoted, readable
from nlikit.errors import InputError, choose
from nlikit.report.checked import counted
from nlikit.report.summary import Shown
from nlikit.report.systems import gate_sentences, ranking_table, shares_table, worse_lines, worse_table
from nlikit.report.table import Table
from nlikit.scoring import gate
from nlikit.scoring.comparison import Difference, Place
from nlikit.scoring.flags import VERDICTS
from nlikit.scoring.gate import Criterion
from nlikit.scoring.systems import Pairing, change_in, mean_share, paired, ranked_systems, shares_by_question
from nlikit.tools.check import CheckedFile
from nlikit.tools.check_folder import RESULTS, CheckedSystem
from nlikit.tools.result import SCORES

Checked = CheckedFile | str | Path


@dataclass(frozen=True, repr=False, eq=False)
class SystemComparison(Shown):
    """`comparison["supported"]` has the `difference` (second minus first), `ci` and `p` of that share.

    With `fail_below`, `failed` is not empty if the share lost more than that many points. `undecided` is not
    empty if it did not, but its interval allows such a loss. `worse` has the questions that lost support.
    """

    first: pd.DataFrame
    second: pd.DataFrame
    paired_by: str
    worse: list[dict[str, Any]]
    fail_below: float | None
    notes: Sequence[str]

    def __getitem__(self, verdict: str) -> Difference:
        verdict = choose("verdict", verdict, VERDICTS)
        return change_in(self.first[verdict], self.second[verdict])

    @cached_property
    def checks(self) -> list[Criterion]:
        if self.fail_below is None:
            return []
        return [Criterion("supported", "share", self["supported"], len(self.first), self.fail_below)]

    @property
    def failed(self) -> list[str]:
        return gate.failed(self.checks)

    @property
    def undecided(self) -> list[str]:
        return gate.undecided(self.checks)

    @property
    def better(self) -> int:
        return int((self.second.supported > self.first.supported).sum())

    def gate(self) -> list[str]:
        """What the gate found, in sentences."""
        return [sentence for check in self.checks for sentence in gate_sentences(check)]

    def table(self) -> Table:
        return shares_table(self.first, self.second, self["supported"], [*self.notes, *self.gate()])

    def __repr__(self) -> str:
        return "\n".join([*worse_lines(self.worse, self.better), "", repr(self.table())])

    def _repr_html_(self) -> str:
        return "".join(table._repr_html_() for table in self._tables())

    def markdown(self) -> str:
        return "\n\n".join(table.markdown() for table in self._tables())

    def to_json(self) -> dict[str, Any]:
        change = self["supported"]
        result = {
            "questions": len(self.first),
            "paired_by": self.paired_by,
            "first": _shares_json(self.first),
            "second": _shares_json(self.second),
            "supported": {"difference": change.difference, "ci": list(change.ci), "p": change.p},
            "worse": self.worse,
            "better": self.better,
            "notes": list(self.notes),
        }
        if self.fail_below is not None:
            result["gate"] = gate.to_json(self.checks, self.fail_below)
        return result

    def _tables(self) -> list[Table]:
        return [self.table(), worse_table(self.worse, self.better)] if self.worse else [self.table()]


@dataclass(frozen=True, repr=False, eq=False)
class SystemRanking(Shown):
    """`places` has each system's `name`, `estimate` and the names that it `beats`, best first."""

    places: list[Place]
    shares: dict[str, pd.DataFrame]
    notes: Sequence[str]

    def table(self) -> Table:
        return ranking_table(self.places, self.shares, self.notes)

    def to_json(self) -> dict[str, Any]:
        ranking = [
            {
                "folder": name,
                "score": estimate.score,
                "ci": list(estimate.ci),
                "beats": beats,
                "verdicts": _shares_json(self.shares[name]),
            }
            for name, estimate, beats in self.places
        ]
        return {"ranking": ranking, "by": ["supported"], "notes": list(self.notes)}


def are_checked(results: Sequence[object]) -> bool:
    """Whether these come from `check`, and not from `eval`. A mixture is an error."""
    from_eval = [result for result in results if _is_from_eval(result)]
    from_check = [result for result in results if _is_from_check(result) and not _is_from_eval(result)]
    if from_check and not all(map(_is_from_check, from_eval)):
        raise InputError(
            "Some results come from `nlikit check` and others from `nlikit eval`. The first judge a system's "
            "answers and the second a model, so they cannot be compared."
        )
    return bool(from_check)


def compare_systems(
    first: Sequence[Checked], second: Sequence[Checked], fail_below: float | None
) -> SystemComparison:
    """Several results on a side are runs of one system, whose answers are pooled."""
    if not first or not second:
        raise InputError("Name a result on each side.")
    systems = [_opened(one, "the first side") for one in first]
    systems += [_opened(one, "the second side") for one in second]
    pairing, notes = _like_with_like(systems, for_gate=fail_below is not None)
    old, new = pd.concat(pairing.tables[: len(first)]), pd.concat(pairing.tables[len(first) :])
    keys = pairing.shared()
    before, after = shares_by_question(old, keys), shares_by_question(new, keys)
    if len(old) > len(keys) or len(new) > len(keys):
        notes.append("A question with several answers counts once, with their mean.")
    return SystemComparison(before, after, pairing.by, _worse(before, after, new), fail_below, notes)


def rank_systems(results: Sequence[Checked] | Mapping[str, Any]) -> SystemRanking:
    """By their shares of supported answers. A mapping names them."""
    if isinstance(results, Mapping):
        systems = {name: _opened(result, name) for name, result in results.items()}
    else:
        systems = {}
        for number, result in enumerate(results, 1):
            system = _opened(result, f"system {number}")
            systems[f"{system.name} ({number})" if system.name in systems else system.name] = system
    if len(systems) < 2:
        raise InputError("Name at least two results to rank.")
    pairing, notes = _like_with_like(list(systems.values()), for_gate=False)
    keys = pairing.shared()
    shares = {name: shares_by_question(own, keys) for name, own in zip(systems, pairing.tables, strict=True)}
    return SystemRanking(ranked_systems({name: own.supported for name, own in shares.items()}), shares, notes)


def _holds(result: object, file: str) -> bool:
    return isinstance(result, str | Path) and (Path(result).expanduser() / file).is_file()


def _is_from_check(result: object) -> bool:
    return isinstance(result, CheckedFile) or _holds(result, RESULTS)


def _is_from_eval(result: object) -> bool:
    return not isinstance(result, CheckedFile | str | Path) or _holds(result, SCORES)


def _opened(result: Checked, otherwise: str) -> CheckedSystem:
    if isinstance(result, CheckedFile):
        return result.as_system(otherwise)
    return CheckedSystem.load(result, readable(result))


def _like_with_like(systems: Sequence[CheckedSystem], for_gate: bool) -> tuple[Pairing, list[str]]:
    """The answers to the questions that all share, and what a reader must know. The gate allows less."""
    for one, other in combinations(systems, 2):
        _require_one_checker(one, other)
    pairing = paired([system.answers for system in systems])
    faults = [*_unlike_readings(systems), *_missing(systems, pairing)]
    if faults and for_gate:
        fault, remedy = faults[0]
        raise InputError(f"The gate cannot compare these. {fault} {remedy}")
    notes = [f"Paired by {pairing.by}: {counted(len(pairing.shared()), 'question')}."]
    notes += [fault for fault, _ in faults]
    reworded = pairing.reworded()
    if reworded:
        notes.append(f"The same id has different questions in {listed(list(map(quoted, reworded)), 3)}.")
    if len({system.fast for system in systems}) > 1:
        notes.append("Only some were checked with --fast, which may change a few verdicts.")
    if not all(system.fingerprint or system.commit for system in systems):
        notes.append("An earlier release stored no fingerprint, so the checker is known only by its name.")
    return pairing.on_shared(), notes


def _require_one_checker(one: CheckedSystem, other: CheckedSystem) -> None:
    if one.fingerprint and other.fingerprint:
        same_weights = one.fingerprint == other.fingerprint
    elif one.commit or other.commit:
        same_weights = one.commit == other.commit
    else:
        same_weights = Path(one.model) == Path(other.model)
    remedy = "Check both files with the same model and threshold."
    if not same_weights:
        models = f"{one.model} and {other.model}"
        if one.model == other.model:
            models = f"both are called {one.model}, but their weights, labels or prompts differ"
        raise InputError(f"{one.name} and {other.name} have different checkers: {models}. {remedy}")
    if one.threshold != other.threshold:
        thresholds = f"{one.threshold} and {other.threshold}"
        raise InputError(f"{one.name} and {other.name} have different thresholds: {thresholds}. {remedy}")


def _unlike_readings(systems: Sequence[CheckedSystem]) -> list[tuple[str, str]]:
    if len({system.reading_version for system in systems}) == 1:
        return []
    oldest = min(systems, key=lambda system: system.reading_version)
    fault = f"{oldest.name} comes from an earlier release of nlikit, which read answers differently."
    return [(fault, "Check its file again.")]


def _missing(systems: Sequence[CheckedSystem], pairing: Pairing) -> list[tuple[str, str]]:
    return [
        (
            f"{system.name} lacks {counted(len(keys), 'question')} ({listed(list(map(quoted, keys)), 3)}).",
            "Both sides must answer the same questions. An empty answer will do.",
        )
        for system, keys in zip(systems, pairing.lacking(), strict=True)
        if keys
    ]


def _worse(before: pd.DataFrame, after: pd.DataFrame, answers: pd.DataFrame) -> list[dict[str, Any]]:
    """Each question that lost support, with the worst of its new `answers`. The worst question is first."""
    keys = before.index[after.supported < before.supported]
    lost = answers[answers.index.isin(keys) & (answers.verdict != "supported").to_numpy()]
    lost = lost.sort_values("support", kind="stable")
    lost = lost[~lost.index.duplicated()].drop(columns="row", errors="ignore")
    return [{"key": key, **answer} for key, answer in lost.to_dict("index").items()]


def _shares_json(shares: pd.DataFrame) -> dict[str, Any]:
    estimates = {verdict: mean_share(shares[verdict]) for verdict in VERDICTS}
    return {verdict: {"share": one.score, "ci": list(one.ci)} for verdict, one in estimates.items()}
