"""What a report card advises, and the commands that do it."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from nlikit.data.evalset import COMMON_NAMES, GROUPS
from nlikit.data.stress import TESTS
from nlikit.messages import without_folders
from nlikit.report.checkpoints import public_checkpoints
from nlikit.report.prose import listed
from nlikit.report.shortcuts import Shortcut
from nlikit.report.table import number
from nlikit.scoring.scores import Scorecard

# They stand for what the card cannot know, or would give away: the absolute paths of the user's machine.
PLACEHOLDERS = {
    "MODEL": "the model of this report",
    "FILE": "the file that was scored here",
    "DATA": "the folder of corpora that was read here",
    "OTHER_PAIRS": "a file of training pairs like those that were scored, with none of the same rows",
    "THIS_FOLDER": "the folder that holds this report",
    "NEW": "the folder of the next model's results",
}
# The habits that an edit of `harden` aims at.
_HARDENED = {TESTS[name].shortcut for name in ("true_clause", "negation", "length", "swap", "overlap_hard")}
# The options that suit one model alone.
_OF_THE_MODEL = ("labels", "prompt", "threshold")


@dataclass(frozen=True)
class Command:
    """How `nlikit eval` would be asked again. `options` go by their names in Python.

    `files` and `data` are the user's pairs and folders of corpora, as they were given.
    """

    model: str = "MODEL"
    options: Mapping[str, Any] = field(default_factory=dict)
    trainable: bool = False
    files: Sequence[object] = ()
    data: Sequence[object] = ()

    def arguments(self, *names: str) -> list[str]:
        """The words of the options `names` that are set."""
        words = []
        for name in filter(self.options.get, names):
            value = self.options[name]
            if isinstance(value, Mapping):
                value = [f"{key}={'-' if item is None else item}" for key, item in value.items()]
            text = ",".join(value) if isinstance(value, list | tuple) else without_folders(value)
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [text])]
        return words


class Step(NamedTuple):
    advice: str
    commands: list[str]


@dataclass(frozen=True)
class Advice:
    """For the model of `card`, which `command` scored into `folder`."""

    command: Command
    card: Scorecard
    shortcuts: Sequence[Shortcut]
    folder: str | Path | None = None

    def steps(self) -> list[Step]:
        steps = [*self._to_know_more(), *self._to_change_the_model(), *self._to_harden()]
        gate = Step("Keep this folder, and gate the next model on it.", [self._gate("NEW")])
        return steps or [gate]

    def _to_know_more(self) -> Iterator[Step]:
        model, answers = _typed(self.command.model, "MODEL"), {one.answer for one in self.shortcuts}
        if self._is_own and not self._is_stressed:
            advice = "Derive the adversarial tests from your own pairs."
            yield Step(advice, [self._eval(model, [*self._rows(), "--stress"], "stressed")])
        elif not self.shortcuts and not self._is_own:
            advice = "Score the adversarial sets together with MNLI and SNLI, to find its shortcuts."
            rows = ["--sets", "adversarial,MNLI,SNLI", *self._limit]
            yield Step(advice, [self._eval(model, rows, "adversarial")])
        elif "yes" not in answers and "cannot tell" in answers and self._limit:
            advice = "Some tests cannot tell from so few pairs. Score them all."
            yield Step(advice, [self._eval(model, self._rows(limited=False), "whole")])
        elif not self.card.sets:
            advice = "Label some of the pairs, and score them again, to learn what these changes cost."
            yield Step(advice, [self._eval(model, self._rows(), "labelled")])

    def _to_change_the_model(self) -> Iterator[Step]:
        scores = public_checkpoints().independent
        best = scores.index[0]
        if self.command.model == best or not self.card.sets:
            return
        own = scores.get(self.command.model)
        against = "" if own is None else f", against this model's {number(own)}"
        advice = (
            "Try another checkpoint before you train this one. Of those in the table below, "
            f"{best} does best on the independent sets, with {number(scores[best])}{against}. "
            "The table says what it costs, and what favours it there. Score it on the same pairs."
        )
        options = [name for name in self.command.options if name not in _OF_THE_MODEL]
        commands = [self._eval(best, self._rows(), "other", options), self._compare("other")]
        yield Step(advice, commands)

    def _to_harden(self) -> Iterator[Step]:
        habits = [one.predicate for one in self.shortcuts if one.answer == "yes" and one.habit in _HARDENED]
        if not (habits and self.command.trainable and self.card.sets):
            return
        training = [*self.command.arguments("labels", "windows"), *self._data]
        if self._is_own:
            training += ["--train", "OTHER_PAIRS", *self.command.arguments("columns", "file_labels")]
        advice = (
            f"To keep this model, harden it against what was found: it {listed(dict.fromkeys(habits))}. "
            "Expect a gain on the tests of that, and little elsewhere. The last command fails if a set has "
            "lost more than two points."
        )
        harden = ["nlikit", "harden", _typed(self.command.model, "MODEL"), *training, "--out", "hardened"]
        # The hardened folder names its own labels.
        options = [name for name in self.command.options if name != "labels"]
        after = self._eval("hardened", self._rows(), "after", options)
        yield Step(advice, [shlex.join(harden), after, self._gate("after")])

    def _eval(self, model: str, rows: Sequence[str], out: str, options: Sequence[str] | None = None) -> str:
        kept = self.command.arguments(*(self.command.options if options is None else options))
        return shlex.join(["nlikit", "eval", model, *rows, *self._data, *kept, "--out", self._beside(out)])

    def _compare(self, out: str) -> str:
        return shlex.join(["nlikit", "compare", _typed(self.folder, "THIS_FOLDER"), self._beside(out)])

    def _gate(self, out: str) -> str:
        return f"{self._compare(out)} --fail-below 2"

    def _beside(self, out: str) -> str:
        """A folder for new results, which is never the one that holds this report."""
        return f"{out}2" if self.folder and Path(self.folder).name == out else out

    def _rows(self, limited: bool = True) -> list[str]:
        """The options that give the rows that were scored here."""
        if not self._is_own:
            words = ["--sets", ",".join(_in_short(list(self.card.answered)))]
        else:
            paths = [_typed(file, "FILE") for file in self.command.files or [None]]
            words = [word for path in paths for word in ("--file", path)]
        return [*words, *(["--stress"] if self._is_stressed else []), *(self._limit if limited else [])]

    @property
    def _limit(self) -> list[str]:
        sets = [scored.test_set for scored in self.card.answered.values()]
        sizes = [len(one.rows) for one in sets if one.sampled and not one.derived_from]
        return ["--limit", str(max(sizes))] if sizes else []

    @property
    def _data(self) -> list[str]:
        folders = dict.fromkeys(_typed(folder, "DATA") for folder in self.command.data)
        return ["--data", ",".join(folders)] if folders else []

    @property
    def _is_own(self) -> bool:
        origins = {scored.test_set.origin for scored in self.card.answered.values()}
        return bool(self.command.files) or "file" in origins

    @property
    def _is_stressed(self) -> bool:
        return any(scored.test_set.derived_from for scored in self.card.answered.values())


def _typed(path: object, placeholder: str) -> str:
    """A name or a relative path as it is, and anything else as its `placeholder`."""
    if not isinstance(path, str | Path) or Path(path).is_absolute() or str(path).startswith(("-", "~")):
        return placeholder
    return str(path)


def _in_short(names: Sequence[str]) -> list[str]:
    """The sets `names`, with each whole group under its own name, and each code spelt out."""
    for group, members in sorted(GROUPS.items(), key=lambda item: -len(item[1])):
        if set(members) <= set(names):
            names = list(dict.fromkeys(group if name in members else name for name in names))
    return [COMMON_NAMES.get(name, name) for name in names]
