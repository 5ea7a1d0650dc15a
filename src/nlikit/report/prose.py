"""Sentences that are computed, so that they stay true under any parameters."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from textwrap import dedent

from nlikit.report.findings import Headline, metadata
from nlikit.report.names import HEADINGS, glossed
from nlikit.report.table import interval, number
from nlikit.runs.run import Run
from nlikit.runs.study import Study
from nlikit.scoring.comparison import Difference, compare, mean_difference
from nlikit.scoring.scorecard import Scorecard


@dataclass(frozen=True, repr=False)
class Prose:
    markdown: str
    is_headline: bool = False

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown

    def _repr_mimebundle_(self, **_: object) -> tuple[dict, dict]:
        return {}, metadata([Headline(self.markdown)] * self.is_headline)


def say(*sentences: str) -> Prose:
    return Prose(" ".join(filter(None, sentences)).replace(" \n\n ", "\n\n"))


def headline(*sentences: str) -> Prose:
    """A chapter's main finding, which the landing page repeats."""
    return Prose(say(*sentences).markdown, is_headline=True)


def moves(found: Difference, what: str) -> str:
    """A verb and its object, like "raises HANS by 3.4 points [2.6, 4.2]"."""
    if not found.ci[0] * found.ci[1] > 0:
        return f"does not detectably change {what} ({signed(found)})"
    size = found.times(1 if found.difference > 0 else -1)
    verb = "raises" if found.difference > 0 else "lowers"
    return f"{verb} {what} by {number(size.difference)} points {interval(size.ci)}"


def finding(
    subject: str,
    cards: Mapping[str, Scorecard],
    methods: Sequence[str],
    names: Sequence[str],
    against: str = "control",
) -> str:
    """A sentence on what `methods` do to the mean of the sets `names`, or nothing if one was not run."""
    if not set(methods) <= cards.keys():
        return ""
    found = mean_difference([cards[against]], [cards[method] for method in methods], names)
    what = listed(f"the {name} average" if name in HEADINGS else glossed(name) for name in names)
    return f"{subject} {moves(found, what)}."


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
    return "\n".join(lines + [f"- No change is detectable for {listed(quiet)}."] * bool(quiet))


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
        " The profile says that this checkpoint already knows NLI, so the training is a second stage. That "
        "is not the paper's experiment, which starts from a BERT-base that has seen no NLI."
    )
    return f"Each run trains `{network.model}`{cut} on {rows:,} pairs.{frozen}{analogue * second_stage}"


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
