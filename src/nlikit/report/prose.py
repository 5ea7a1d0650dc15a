"""Sentences that are computed, so that they stay true under any parameters."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from textwrap import dedent

import pandas as pd

from nlikit.report.table import HEADINGS, Headline, glossed, interval, metadata, number, without_codes
from nlikit.runs.run import Run
from nlikit.runs.study import Study
from nlikit.scoring.comparison import LEVEL, Difference, compare, compare_by_table, mean_difference
from nlikit.scoring.scores import AVERAGES, Scorecard

AT_CHANCE = "the control is no better than chance"


@dataclass(frozen=True, repr=False)
class Prose:
    markdown: str
    is_headline: bool = False

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, metadata([Headline(self.markdown)] if self.is_headline else [])


def say(*sentences: str) -> Prose:
    return Prose(" ".join(filter(None, sentences)).replace(" \n\n ", "\n\n"))


def headline(*sentences: str) -> Prose:
    """A chapter's findings, after a bold title. The first page repeats the first, without its interval."""
    if len(sentences) > 1 and not any(sentences[1:]):
        return say("There is no finding, since the methods that it would speak of were not run.")
    return Prose(without_codes(say(*sentences).markdown), is_headline=True)


def moves(change: Difference, what: str) -> str:
    """A verb and its object, like "raises the score on HANS by 3.4 points [2.6, 4.2]"."""
    if change.p >= LEVEL:
        return f"makes no significant difference to {what} ({signed(change)})"
    size = change.times(1 if change.difference > 0 else -1)
    verb = "raise" if change.difference > 0 else "lower"
    by = f"{what} by {number(size.difference)} points {interval(size.ci)}"
    if change.significant:
        return f"{verb}s {by}"
    return f"seems to {verb} {by}, but among so many tests that could be chance"


def finding(
    subject: str,
    cards: Mapping[str, Scorecard],
    methods: Sequence[str],
    names: Sequence[str],
    against: str = "control",
    columns: Sequence[str] = (),
    paper: pd.DataFrame | None = None,
) -> str:
    """What `methods` do to the mean of the sets `names`, and each significant cost. Empty if one was not run.

    One method on one set is judged as in its row of a table of `columns`, and its other sets as in the heat
    map. Nothing is judged if a run did not learn, or if the control is at chance where the `paper`'s is not.
    """
    if not set(methods) <= cards.keys():
        return ""
    if not all(cards[name].learnt for name in [against, *methods]):
        return f"{subject} cannot be judged, since some of the runs did not learn."
    if guessed := [name for name in names if at_chance(cards, against, name, paper)]:
        return f"{subject} cannot be judged, since {AT_CHANCE} on {listed(map(spelt_out, guessed))}."
    change = mean_difference([cards[against]], [cards[method] for method in methods], names)
    row = {}
    if len(methods) == len(names) == 1:
        tables = [list(dict.fromkeys([*columns, *names])), list(cards[against].sets)]
        row = compare_by_table(cards[against], cards[methods[0]], tables)
        change = row.pop(names[0])
    what = listed(map(spelt_out, names))
    if not set(names) <= HEADINGS.keys():
        what = f"the score on {what}"
    return f"{subject} {moves(change, what)}. {costs(row)}".strip()


def costs(changes: Mapping[str, Difference]) -> str:
    """A sentence that names every significant loss, if there is one."""
    lost = [name for name, change in changes.items() if change.significant and change.difference < 0]
    sizes = (f"{spelt_out(name)} ({signed(changes[name])})" for name in lost)
    return f"It lowers {listed(sizes)}." if lost else ""


def at_chance(cards: Mapping[str, Scorecard], system: str, name: str, paper: pd.DataFrame | None) -> bool:
    """Whether `system` is not clearly above a constant answer on a set or average, though the paper's is."""
    if name not in cards[system] or paper is None or system not in paper.index or name not in paper:
        return False
    return bool(cards[system][name].ci[0] <= _chance(cards[system], name) < paper.loc[system, name])


def _chance(card: Scorecard, name: str) -> float:
    if name not in card.sets:
        return fmean(_chance(card, part) for part in AVERAGES[name])
    scored = card.sets[name]
    return scored.majority if scored.test_set.metric == "accuracy" else 0


def spelt_out(name: str) -> str:
    return f"the {name} average" if name in HEADINGS else glossed(name)


def listed(items: Iterable[str], otherwise: str = "none") -> str:
    *most, last = list(items) or [otherwise]
    return f"{', '.join(most)} and {last}" if most else last


def signed(found: Difference) -> str:
    return f"{number(found.difference, signed=True)} {interval(found.ci)}"


def changes(cards: Mapping[str, Scorecard], names: Sequence[str], against: str = "control") -> str:
    """The significant differences from `against`, as a list."""
    lines, quiet = [], []
    for method in [method for method in cards if method != against]:
        found = {
            name: change
            for name, change in compare(cards[against], cards[method], names).items()
            if change.significant
        }
        moved = [f"{glossed(name)} by {number(one.difference, signed=True)}" for name, one in found.items()]
        if moved:
            lines.append(f"- **{method}** changes {listed(moved)}.")
        else:
            quiet.append(method)
    return "\n".join(lines + ([f"- No change is significant for {listed(quiet)}."] if quiet else []))


def notes(cards: Mapping[str, Scorecard]) -> Prose | None:
    """Each note once, after the systems that it is true of."""
    systems: dict[str, list[str]] = {}
    for name, card in cards.items():
        for note in card.notes():
            systems.setdefault(note, []).append(name)
    lines = [f"- **{listed(names)}.** {note}" for note, names in systems.items()]
    return Prose("\n".join(lines)) if lines else None


def setting(run: Run, rows: int, second_stage: bool = False) -> str:
    network = run.network
    cut = f", cut to its first {network.layers} layers," if network.layers else ""
    frozen = f" Its lowest {network.frozen_layers} layers are frozen." if network.frozen_layers else ""
    analogue = (
        " This checkpoint already knows NLI, so the training is a second stage. That "
        "is not the paper's experiment, which starts from a BERT-base that has seen no NLI."
    )
    return (
        f"Each run trains `{network.model}`{cut} on {rows:,} pairs.{frozen}{analogue if second_stage else ''}"
    )


def source(*functions: Callable) -> Prose:
    """The library's own lines, to stand beside an equation."""
    return Prose("```python\n" + "\n".join(dedent(inspect.getsource(one)) for one in functions) + "```")


def provenance(study: Study) -> Prose:
    """When and on what the results that `study` has been asked for were made."""
    made = [record.provenance for record in study.used.values()]
    days = sorted({entry["time"][:10] for entry in made})
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[-1]}"
    machines = {entry["hardware"] for entry in made}
    # Steps that need no torch name only the processor.
    fullest = sorted(
        name for name in machines if not any(name != other and name in other for other in machines)
    )
    libraries = sorted(
        {f"{name} {entry['versions'][name]}" for entry in made for name in ("torch", "transformers")}
    )
    how = "replayed from the recording" if study.mode == "replay" else "computed, or reused from earlier runs"
    return say(
        f"*This page shows the `{study.profile.name}` profile. Its {len(made)} results are {how}.",
        f"They were made {when} ({'; '.join(fullest)}), with {listed(libraries)}.*",
    )
