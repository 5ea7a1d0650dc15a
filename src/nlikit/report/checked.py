"""Answers that were checked against their documents, as text and as a page."""

from collections import Counter
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from nlikit.checking.checked import CheckedAnswer
from nlikit.messages import printable, without_folders


def as_text(answers: Sequence[CheckedAnswer]) -> str:
    lines = []
    for title, answer in _titled(answers):
        lines.append(f"{title}: {answer.verdict}")
        for sentence in answer.sentences:
            lines.append(f"  {sentence.verdict:<12} {sentence.support:.2f}  {sentence.text}")
            lines += [f"{'':21}passage {one.passage}: {one.text}" for one in sentence.evidence[:1]]
    return "\n".join(map(printable, lines))


def as_page(model: str, threshold: float, answers: Sequence[CheckedAnswer]) -> str:
    template = (files("nlikit.report") / "checked.html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        model=without_folders(model),
        threshold=threshold,
        counts=Counter(answer.verdict for answer in answers),
        answers=_titled(answers),
    )


def _titled(answers: Sequence[CheckedAnswer]) -> list[tuple[str, CheckedAnswer]]:
    return [(f"Answer {row if one.id is None else one.id}", one) for row, one in enumerate(answers, 1)]
