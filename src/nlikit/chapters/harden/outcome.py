"""What hardening gained and what it cost, on the test sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import wrap

import numpy as np
import pandas as pd

from nlikit.chapters.harden.guard import Guarded
from nlikit.chapters.harden.held_out import HeldOut
from nlikit.chapters.harden.recipe import Recipe, load_recipe
from nlikit.data.evalset import SET_NAMES
from nlikit.report.prose import Prose, costs, headline, listed, say, signed
from nlikit.report.scores import caption, difference_cell, score_cell
from nlikit.report.table import Cell, Effect, Effects, Table, titled
from nlikit.runs.rows import EvalSetSpec
from nlikit.runs.study import Study
from nlikit.scoring.comparison import Difference, corrected, mean_difference
from nlikit.scoring.scores import Scorecard, mean_of

UNSEEN = ("MoNLI", "NaN-NLI", "CF-SNLI", "Numerical")
ORDINARY = ("MNLI", "SNLI", "RTE", "SICK", "SciTail")
KINDS = {
    "imitated": ("IS-SD", "LI-TS", "ST-WO", "ST-NE", "ST-LM"),
    "not imitated": ("PI-CD", "PI-SP", "IS-CS", "LI-LI", "ST-SE"),
    "the ten above": ("adversarial average",),
    "unseen": (*UNSEEN, "unseen average"),
    "in-domain": ("ANLI", "VitaminC", "FEVER-Sym", "WANLI"),
    "ordinary": ORDINARY,
    "side effect": ("entailed HANS", "unsupported clauses"),
}
_AVERAGES = {"adversarial average": ("adversarial",), "unseen average": UNSEEN}
_ROWS = {name: _AVERAGES.get(name, (name,)) for names in KINDS.values() for name in names}


def judged_on(study: Study, rows: int | None, edited_rows: int) -> list[EvalSetSpec]:
    """HANS and the ordinary sets get `rows`, since a small loss has to show there."""
    names = ["adversarial", "independent", *ORDINARY]
    edit = "unsupported clauses"
    clauses = HeldOut(name=edit, edit=edit, data=study.rows("MNLI", "test"), size=edited_rows)
    return [*study.sets(names, dict.fromkeys(["HANS", *ORDINARY], rows)), clauses]


@dataclass(frozen=True)
class Outcome:
    """One model on the test sets. `guards` has one for each seed."""

    before: Scorecard
    after: Scorecard
    guards: Sequence[Guarded]

    @cached_property
    def cards(self) -> list[Scorecard]:
        return [_with_entailed_hans(card) for card in (self.before, self.after)]

    @cached_property
    def changes(self) -> dict[str, Difference]:
        before, after = self.cards
        return corrected({row: mean_difference([before], [after], names) for row, names in _ROWS.items()})


def _with_entailed_hans(card: Scorecard) -> Scorecard:
    hans = card.sets["IS-SD"]
    half = hans.part(np.flatnonzero(hans.test_set.rows.label == "entailment"))
    named = replace(half, test_set=replace(half.test_set, name="entailed HANS"))
    return Scorecard([*card.sets.values(), named], card.paired)


def outcome_table(outcomes: Mapping[str, Outcome]) -> Table:
    """The first outcome's scores, and a column of changes for each."""

    def scores(card: Scorecard) -> dict[str, Cell]:
        estimates = {row: [card[name] for name in names] for row, names in _ROWS.items()}
        return {
            row: score_cell(mean_of(parts) if parts[1:] else parts[0]) for row, parts in estimates.items()
        }

    def changes(outcome: Outcome) -> dict[str, Cell]:
        first, *later = (f"{one.last.share:.0%}" if one.passed else "refused" for one in outcome.guards)
        cells = {row: difference_cell(change) for row, change in outcome.changes.items()}
        return cells | {"distance": Cell(first, tuple(later))}

    before, after = next(iter(outcomes.values())).cards
    kinds = {name: kind for kind, names in KINDS.items() for name in names}
    columns: dict[object, Mapping] = {"kind": kinds, "before": scores(before), "after": scores(after)}
    columns |= {_heading(title): changes(outcome) for title, outcome in outcomes.items()}
    method = (
        "The columns after the scores give the change from each model's own start, with a paired 95% "
        "interval. * is significant after Holm's correction down the column. Each seed has its own "
        "distance, and a refused model is shown at the least."
    )
    text = caption({title: one.after for title, one in outcomes.items()}, list(after.sets), method)
    return Table(pd.DataFrame(columns, [*_ROWS, "distance"]).fillna(""), text, words=("kind",))


def _heading(title: str) -> Cell:
    first, *rest = wrap(title, 12)
    return Cell(first, tuple(rest))


def effects(outcome: Outcome) -> Effects:
    """For the landing page, with the table's stars."""
    sets = outcome.after.sets
    return Effects(
        tuple(
            Effect(
                "hardened",
                "before",
                name,
                one.difference,
                one.significant,
                sets[name].test_set.origin == "synthetic",
            )
            for name, one in outcome.changes.items()
            if name in SET_NAMES
        )
    )


def conclusion(outcome: Outcome) -> Prose:
    if not all(found.passed for found in outcome.guards):
        return headline("**Hardening.** The guard found no distance that does no harm, and wrote no model.")
    changes = outcome.changes
    gains = (titled(name) for name, change in changes.items() if change.significant and change.difference > 0)
    averages = [changes[name] for name in _AVERAGES]
    doubt = (
        "" if any(one.significant for one in averages) else "; neither is significant after Holm's correction"
    )
    best = max(UNSEEN, key=lambda name: changes[name].difference)
    worst = min(changes, key=lambda name: changes[name].difference)
    return headline(
        f"**Hardening.** It detectably raises {listed(gains, 'no score')}.",
        f"The adversarial average changes by {signed(averages[0])}, and that of four unseen attacks by",
        f"{signed(averages[1])}{doubt}. Of the unseen attacks, {best} gains most.",
        costs(changes)
        or f"No loss is detectable, and the largest is on {titled(worst)} ({signed(changes[worst])}).",
    )


def other_attempts(outcomes: Mapping[str, Outcome]) -> Prose:
    """What each outcome but the first raised and lowered."""
    sentences = []
    for title, outcome in list(outcomes.items())[1:]:
        if not all(one.passed for one in outcome.guards):
            sentences.append(f"- *{title}*: the guard refused the model.")
            continue
        detected = {name: one.difference for name, one in outcome.changes.items() if one.significant}
        raised = listed((titled(name) for name, change in detected.items() if change > 0), "no score")
        lowered = listed((titled(name) for name, change in detected.items() if change < 0), "none")
        sentences.append(f"- *{title}*: it detectably raises {raised}, and lowers {lowered}.")
    return Prose("\n".join(sentences))


def about_the_default(recipes: Mapping[str, Recipe], outcomes: Mapping[str, Outcome]) -> Prose:
    """What `nlikit harden` gives without a recipe. `recipes` has the chapter's own first."""
    chosen, sentences = next(iter(recipes.values())), []
    restricted = ["ANLI"] * ("anli" in chosen.pairs) + ["SICK"] * chosen.replay_sick
    if restricted:
        sentences.append(
            f"This chapter's recipe trains on {listed(restricted)}. `nlikit harden` does so only if you "
            "choose it, since that data is not for commercial use."
        )
    title = next((title for title, recipe in recipes.items() if recipe == load_recipe()), None)
    if title is None:
        return say(*sentences, "What the command's default recipe gains is not measured here.")
    if not all(one.passed for one in outcomes[title].guards):
        return say(*sentences, "With the command's default recipe, the guard refused the model.")
    changes = outcomes[title].changes
    return say(
        *sentences,
        f"The command's default recipe is the column *{title}*. It changes the adversarial average by",
        f"{signed(changes['adversarial average'])}, the unseen average by",
        f"{signed(changes['unseen average'])}, and ANLI by {signed(changes['ANLI'])}.",
    )
