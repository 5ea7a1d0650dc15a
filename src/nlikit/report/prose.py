"""Sentences that are computed, so that they stay true under any parameters."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from nlikit.report.table import interval, number
from nlikit.runs.run import Run
from nlikit.runs.study import Study
from nlikit.scoring.comparison import Difference, compare
from nlikit.scoring.scorecard import Scorecard


@dataclass(frozen=True, repr=False)
class Prose:
    markdown: str

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown


def say(*sentences: str) -> Prose:
    return Prose(" ".join(filter(None, sentences)).replace(" \n\n ", "\n\n"))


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
        moves = [f"{name} ({number(change.difference, signed=True)})" for name, change in found.items()]
        if moves:
            lines.append(f"- **{method}** changes {listed(moves)}.")
        else:
            quiet.append(method)
    return "\n".join(lines + [f"- No change is detectable for {listed(quiet)}."] * bool(quiet))


def notes(cards: Mapping[str, Scorecard]) -> Prose | None:
    lines = [f"- **{name}.** {' '.join(card.notes())}" for name, card in cards.items() if card.notes()]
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
    return Prose("```python\n" + "\n".join(map(inspect.getsource, functions)) + "```")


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
