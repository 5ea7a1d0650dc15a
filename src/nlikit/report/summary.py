"""What the commands print: one model's scores, a comparison, or a ranking."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from nlikit.report.prose import listed, signed
from nlikit.report.scores import difference_cell, score_cell
from nlikit.report.table import HEADINGS, Cell, Table, interval, number, user_set_names
from nlikit.scoring.comparison import Difference, Place, stresses
from nlikit.scoring.entailed import auroc, balanced_accuracy, has_both_classes
from nlikit.scoring.gate import Criterion
from nlikit.scoring.resample import resampled_test_set
from nlikit.scoring.scores import Estimate, Scorecard

_MOST_COLUMNS = 4


class Shown(ABC):
    """A result that is a table in a terminal, in Jupyter, in Markdown and in LaTeX."""

    @abstractmethod
    def table(self) -> Table: ...

    def __repr__(self) -> str:
        return repr(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def markdown(self) -> str:
        return self.table().markdown()

    def latex(self, caption: str | None = None, label: str | None = None, intervals: bool = True) -> str:
        """For the package booktabs, with your own `caption` and `label`, with or without `intervals`."""
        return self.table().latex(caption, label, intervals)

    def to_frame(self, text: bool = False) -> pd.DataFrame:
        """Its figures as numbers or, with `text`, as they are printed."""
        return self.table().to_frame(text)


def summary_table(card: Scorecard, resample: bool = False, remarks: Sequence[str] = ()) -> Table:
    rows, stressed = {}, stresses(card)
    for name in [*card.answered, *card.averages]:
        row: dict[str, object] = {}
        if name in card:
            score, ci = card[name].score, card[name].ci
            row = {"score": Cell(number(score), value=score), "95% interval": Cell(interval(ci), ci=ci)}
        if name in card.answered:
            test_set = card.answered[name].test_set
            of_all = f" of {test_set.total:,}" if test_set.sampled else ""
            row["rows"] = Cell(f"{len(test_set.rows):,}{of_all}", value=len(test_set.rows))
            row |= {} if stressed else {"metric": test_set.metric, "origin": test_set.origin}
        if resample and name in card.sets:
            mean, ci, _ = resampled_test_set(card.sets[name])
            row["mean of ten 90% draws"] = Cell(f"{number(mean)} {interval(ci)}", value=mean, ci=ci)
        if found := stressed.get(name):
            row |= {"change": difference_cell(found.change)} if found.change else {}
            row |= {"flip rate": score_cell(flips)} if (flips := found.flip_rate) else {}
        rows[name if name in card.answered else f"{name} average"] = row
    key = (
        "A change is against the same rows unedited or, for a subset, against the rest; * is significant. "
        "The flip rate is the percentage of answers that changed."
    )
    table = pd.DataFrame(list(rows.values()), list(rows)).fillna("")
    table = table[sorted(table, key=lambda column: column == "flip rate")]
    return Table(
        table, " ".join([*([key] if stressed else []), *remarks, *card.notes()]), user_sets=_user_sets(card)
    )


def entailment_table(card: Scorecard) -> Table | None:
    rows = {
        name: {
            "balanced accuracy": score_cell(balanced_accuracy(scored)),
            "AUROC": score_cell(area) if (area := auroc(scored)) else "–",
        }
        for name, scored in card.sets.items()
        if has_both_classes(scored) and not scored.test_set.derived_from
    }
    caption = (
        "Balanced accuracy is the mean of the accuracies on entailed pairs and on the others. AUROC is how "
        "often an entailed pair gets the higher probability of entailment. Chance is 50 for both."
    )
    return Table(pd.DataFrame(rows).T, caption, user_sets=_user_sets(card)) if rows else None


def threshold_remark(name: str, found: Mapping[str, Any]) -> str:
    if found["threshold"] is None:
        return f"On {name}, no threshold reaches a precision of {found['target']:g}."
    precision, recall = (
        "unknown" if found[key] is None else f"{number(found[key])} {interval(found[f'{key}_ci'])}"
        for key in ("precision", "recall")
    )
    return (
        f"On {name}, a probability of entailment from {found['threshold']!r} reaches a precision of "
        f"{found['target']:g} on {found['chosen_on']:,} rows. On the other {found['n']:,}, its precision is "
        f"{precision} and its recall {recall}."
    )


def recall_remark(name: str, chosen: Mapping[str, Any]) -> str:
    if not chosen["faults_chosen_on"]:
        return f"On {name}, the half of the rows that chooses a threshold has no fault. Label more rows."
    if chosen["threshold"] is None:
        return f"On {name}, no threshold catches {chosen['target']:g}%: too many faults have full support."
    recall, precision, false_flags = (
        "an unknown share"
        if chosen[key] is None
        else f"{number(chosen[key])}% {interval(chosen[f'{key}_ci'])}"
        for key in ("recall", "precision", "false_flags")
    )
    return (
        f"On {name}, a threshold of {chosen['threshold']!r} catches {chosen['target']:g}% of the "
        f"{chosen['faults_chosen_on']:,} faulty answers in {chosen['chosen_on']:,} rows. On the other "
        f"{chosen['n']:,}, it catches {recall} of the faulty answers and flags {false_flags} of the sound "
        f"ones, and {precision} of its flags are right."
    )


def comparison_table(
    first: Scorecard, second: Scorecard, found: Mapping[str, Difference], remarks: Sequence[str] = ()
) -> Table:
    def cell(estimate: Estimate) -> Cell:
        seeds = (f"({', '.join(map(number, estimate.seeds))})",) if len(estimate.seeds) > 1 else ()
        return Cell(number(estimate.score), seeds, value=estimate.score)

    rows = {
        name if name in first.sets else f"{name} average": {
            "first": cell(first[name]),
            "second": cell(second[name]),
            "difference": difference_cell(difference),
            "p": Cell(f"{difference.p:.3g}", value=difference.p),
            "p (Holm)": Cell(f"{difference.p_holm:.3g}", value=difference.p_holm),
        }
        for name, difference in found.items()
    }
    caption = ["Second minus first, with a paired 95% interval. * is significant after Holm's correction."]
    if max(first.seeds, second.seeds) > 1:
        caption.append(
            "Results on one side are taken for seeds. Scores are medians, and differences are of means."
        )
    if min(first.seeds, second.seeds) == 1:
        caption.append("With one run on a side, this says nothing of other seeds.")
    return Table(pd.DataFrame(rows).T, " ".join([*caption, *remarks]), user_sets=_user_sets(first))


def gate_sentences(checks: Sequence[Criterion], several_seeds: bool = False) -> list[str]:
    """The gate's verdict, and how sure it is."""
    if not checks:
        return []
    margin = checks[0].margin
    by = f"by more than {margin:g} {'point' if margin == 1 else 'points'}"
    by_set = {check.name: [one for one in checks if one.name == check.name] for check in checks}
    # A set is reported by its most telling check: a sure failure, a failure, or an open question.
    telling = [max(own, key=lambda one: (one.failed, one.failed == one.sure)) for own in by_set.values()]
    failed = [check for check in telling if check.failed]
    sentences = [f"The gate passes: no set is worse {by}."]
    if failed:
        sentences = [f"The gate fails: worse {by} on {listed(map(loss_phrase, failed))}."]
    sentences += [_could_be_chance(check, several_seeds) for check in failed if not check.sure]
    if unsure := [loss_phrase(check) for check in telling if not check.failed and not check.sure]:
        sentences.append(f"Within the margin, but with an interval that reaches beyond it: {listed(unsure)}.")
    return sentences


def loss_phrase(check: Criterion) -> str:
    measure = "" if check.measure == "score" else f" in {check.measure}"
    return f"{check.name} ({signed(check.change)}{measure})"


def _could_be_chance(check: Criterion, several_seeds: bool) -> str:
    evidence = f"its {check.rows:,} rows and these seeds" if several_seeds else f"its {check.rows:,} rows"
    supported = f"{evidence} support a margin of {number(check.supported_margin)}"
    if several_seeds or not check.rows_needed:
        return f"On {check.name} that could be chance: {supported}."
    needed = f"{check.margin:g} needs about {check.rows_needed:,} rows, with new premises"
    return f"On {check.name} that could be chance: {supported}, and one of {needed}."


def ranking_table(places: Sequence[Place], cards: Mapping[str, Scorecard], by: Sequence[str]) -> Table:
    numbers = {place.name: str(rank) for rank, place in enumerate(places, 1)}
    averages = [
        name for name in ("adversarial", "generalisation") if all(name in card for card in cards.values())
    ]
    parts = [] if len(by) == 1 else by if len(by) <= _MOST_COLUMNS else averages
    rows = {
        name: {
            "rank": numbers[name],
            "score": score_cell(estimate),
            "surely ahead of": ", ".join(numbers[other] for other in beats) or "–",
            **{HEADINGS.get(part, part): score_cell(cards[name][part]) for part in parts},
        }
        for name, estimate, beats in places
    }
    caption = (
        f"The score is {'the mean of' if len(by) > 1 else 'that on'} {listed(by)}, on the same rows for all, "
        "with its 95% interval. One is surely ahead if the paired difference is significant after "
        "Holm's correction over all pairs."
    )
    own = _user_sets(cards[places[0].name])
    return Table(pd.DataFrame(rows).T, caption, ("surely ahead of",), user_sets=own)


def _user_sets(card: Scorecard) -> set[str]:
    return user_set_names(scored.test_set for scored in card.answered.values())
