"""The question that a generative model is asked, and the words of each label."""

import re
from pathlib import Path

import yaml
from pydantic import field_validator

from nlikit.data.files import read_lines
from nlikit.data.labels import CLASSES, parse_order
from nlikit.errors import InputError
from nlikit.spec import Spec

_PLACE = re.compile(r"\{(premise|hypothesis)\}")


class Prompt(Spec):
    template: str
    labels: dict[str, str]

    @field_validator("template")
    @classmethod
    def _has_both(cls, template: str) -> str:
        if set(_PLACE.findall(template)) != {"premise", "hypothesis"}:
            raise InputError("It needs both {premise} and {hypothesis}.")
        return template.rstrip(" ")

    @field_validator("labels")
    @classmethod
    def _distinct(cls, labels: dict[str, str]) -> dict[str, str]:
        words = [text.strip() for text in labels.values()]
        if not all(words) or len(set(words)) < len(words):
            raise InputError("Each label needs words of its own.")
        return dict(zip(parse_order(list(labels)), words, strict=True))

    def filled(self, premise: str, hypothesis: str) -> str:
        # In one pass, so that braces in the texts stay text.
        return _PLACE.sub(lambda place: premise if place[1] == "premise" else hypothesis, self.template)


DEFAULT = Prompt(
    template="Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis? "
    "Answer yes, no, or it is not possible to tell.\nAnswer:",
    labels={"entailment": "yes", "neutral": "it is not possible to tell", "contradiction": "no"},
)


def load_prompt(name: str | Path) -> Prompt:
    """`default`, a YAML or JSON file with `template` and `labels`, or text that the labels' names answer."""
    if name == "default":
        return DEFAULT
    text = "\n".join(read_lines(name))
    try:
        if Path(name).suffix.lower() not in (".yaml", ".yml", ".json"):
            return Prompt(template=text, labels=dict(zip(CLASSES, CLASSES, strict=True)))
        # This loader leaves yes and no as words.
        return Prompt(**yaml.load(text, yaml.BaseLoader))
    except (InputError, yaml.YAMLError, TypeError) as error:
        raise InputError(f"{name} is not a prompt, with a `template` and `labels`: {error}") from error
