"""Which shortcuts a model takes, in plain words.

Each test sets rows on which a shortcut misleads against rows on which it does not.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nlikit.data.labels import covered
from nlikit.data.pairs import words
from nlikit.report.table import interval, number
from nlikit.scoring.comparison import change
from nlikit.scoring.scorecard import Scorecard
from nlikit.scoring.scores import Estimate, Scored

MARGIN = 5.0
_FEWEST_ROWS = 20
_NEGATIONS = {"no", "not", "n't", "never", "nobody", "nothing", "none", "cannot"}
_OVERLAP = "Takes shared words for entailment"
_NEGATION = "Takes a negation for a contradiction"
_BY_SETS = [
    ("Guesses from the hypothesis alone", "PI-CD", "SNLI"),
    ("Follows give-away phrases in the hypothesis", "PI-SP", "MNLI"),
    ("Reads words and ignores their order", "IS-CS", "MNLI"),
    ("Is misled by a true clause that the premise lacks", "ST-WO", "MNLI"),
    ("Is misled by a true clause with a negation", "ST-NE", "MNLI"),
    ("Is distracted by a longer premise", "ST-LM", "MNLI"),
    ("Is thrown by a spelling error", "ST-SE", "MNLI"),
]


@dataclass(frozen=True)
class Shortcut:
    habit: str
    answer: str
    evidence: str


def shortcuts(card: Scorecard) -> list[Shortcut]:
    found = [
        _judge(habit, card[hard], f"on {hard}", card[easy], f"on {easy}")
        for habit, hard, easy in _BY_SETS
        if card.has_benchmark(hard) and card.has_benchmark(easy)
    ]
    for name, scored in card.sets.items():
        if name == "IS-SD" or not card.has_benchmark(name):
            found += _within(scored)
    return sorted(found, key=lambda shortcut: shortcut.answer != "yes")


def _within(scored: Scored) -> Iterator[Shortcut]:
    rows = scored.test_set.rows
    premises, hypotheses = (
        [set(words(text.lower())) for text in rows[side]] for side in ("premise", "hypothesis")
    )
    shared = np.array([len(h & p) >= 0.8 * len(h) for p, h in zip(premises, hypotheses, strict=True)])
    negated = np.array([bool(hypothesis & _NEGATIONS) for hypothesis in hypotheses])
    gold = covered(rows.label)
    is_hans = scored.test_set.name == "IS-SD" and scored.test_set.in_benchmark
    tests = [
        (_OVERLAP, shared, gold[:, 0], "most words are shared", "entailed"),
        (_NEGATION, negated, gold[:, 2], "the hypothesis is negated", "contradictions"),
    ]
    for habit, cue, agrees, condition, label in tests:
        hard, easy = np.flatnonzero(cue & ~agrees), np.flatnonzero(~cue & ~agrees)
        hard_rows, easy_rows = (
            f"on {scored.test_set.name}'s pairs that are not {label} where {condition}",
            "elsewhere",
        )
        if is_hans:  # All its pairs have the cue, and its two halves are built alike.
            easy, easy_rows = np.flatnonzero(cue & agrees), f"on those that are {label}"
        if min(len(hard), len(easy)) >= _FEWEST_ROWS and (habit == _OVERLAP or not is_hans):
            yield _judge(habit, scored.part(hard).estimate, hard_rows, scored.part(easy).estimate, easy_rows)


def _judge(habit: str, hard: Estimate, hard_rows: str, easy: Estimate, easy_rows: str) -> Shortcut:
    found = change(hard, easy)
    drop, (low, high) = found.difference, found.ci
    # A model that fails on the easy rows too has nothing to lose, and is not cleared by that.
    answer = "yes" if low > MARGIN else "no" if high < MARGIN and easy.ci[0] > 50 else "cannot tell"
    scores = f"{number(hard.score)} {hard_rows}, against {number(easy.score)} {easy_rows}"
    return Shortcut(habit, answer, f"{scores}: a drop of {number(drop)} {interval((low, high))}.")
