"""Which shortcuts a model takes, judged from its scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from nlikit.data.evalset import COMMON_NAMES
from nlikit.data.labels import covered
from nlikit.data.pairs import TEXT, shared_words, words
from nlikit.data.stress import FEWEST_ROWS, TESTS, kind_of
from nlikit.report.table import interval, number
from nlikit.scoring.comparison import Stress, change, stresses
from nlikit.scoring.scores import Estimate, Scorecard, Scored

MARGIN = 5.0
_EXAMPLES = 2
_NEGATIONS = {"no", "not", "n't", "never", "nobody", "nothing", "none", "cannot"}
_OVERLAP = TESTS["overlap_hard"].shortcut
_NEGATION = "Takes a negation for a contradiction"
_PHRASES = "Follows give-away phrases in the hypothesis"
_WORD_ORDER = "Reads words and ignores their order"
# A habit, the set that punishes it, and the ordinary set that this one is made from.
_BY_SETS = [
    (TESTS["hypothesis_hard"].shortcut, "PI-CD", "SNLI"),
    (_PHRASES, "PI-SP", "MNLI"),
    (_WORD_ORDER, "IS-CS", "MNLI"),
    (TESTS["true_clause"].shortcut, "ST-WO", "MNLI"),
    (TESTS["negation"].shortcut, "ST-NE", "MNLI"),
    (TESTS["length"].shortcut, "ST-LM", "MNLI"),
    (TESTS["spelling"].shortcut, "ST-SE", "MNLI"),
]
# What the test of each stress test's habit does, for a reader who knows no paper.
_TESTED_BY = {
    "true_clause": "adds “and true is true” to the hypothesis, which should change no answer",
    "negation": "adds “and false is not true” to the hypothesis, which should change no answer",
    "length": "adds “and true is true” to the premise five times, which should change no answer",
    "spelling": "mistypes one word of the hypothesis, which should change no answer",
    "swap": "exchanges the two texts, after which a contradiction should still be one",
    "hypothesis_hard": "takes the pairs whose hypothesis, read alone, suggests a wrong answer",
    "overlap_hard": "takes pairs whose shared words mislead, like “The pilot behind the nurse waved” and "
    "“The nurse waved”",
    "sentence_before": "puts an unrelated sentence before the premise, which should change no answer",
    "sentence_after": "puts an unrelated sentence after the premise, which should change no answer",
    "case": "changes the letter case of both texts, which should change no answer",
    "punctuation": "adds or removes the closing full stops, which should change no answer",
}
HOW_TESTED = {TESTS[name].shortcut: how for name, how in _TESTED_BY.items()} | {
    _NEGATION: "takes the pairs whose hypothesis has a word like “not”, and yet is no contradiction",
    _PHRASES: "takes the pairs in which a phrase of the hypothesis, like “never”, suggests a wrong answer",
    _WORD_ORDER: "takes the pairs whose words, read in any order, suggest a wrong answer",
}


@dataclass(frozen=True)
class Shortcut:
    habit: str
    answer: str
    evidence: str
    # The drop in accuracy or, without labels, the flip rate; and some pairs whose answer the edit changed.
    size: float = 0
    flipped: tuple[dict[str, str], ...] = ()
    # The accuracy without the attack, and under it.
    accuracies: tuple[float, float] | None = None

    @property
    def predicate(self) -> str:
        """The habit, to follow "the model" in a sentence."""
        return self.habit[0].lower() + self.habit[1:]


def shortcuts(card: Scorecard) -> list[Shortcut]:
    found = [
        _judge(
            habit, card[hard], f"on the {COMMON_NAMES[hard]} test", card[easy], f"on ordinary {easy} pairs"
        )
        for habit, hard, easy in _BY_SETS
        if card.has_benchmark(hard) and card.has_benchmark(easy)
    ]
    stressed = stresses(card)
    found += map(_stressed, stressed.values())
    tested = {*stressed, *(stress.after.test_set.derived_from for stress in stressed.values())}
    for name, scored in card.sets.items():
        if name == "IS-SD" or not (card.has_benchmark(name) or name in tested):
            found += _within(scored)
    return sorted(found, key=lambda shortcut: (shortcut.answer != "yes", -shortcut.size))


def _stressed(stress: Stress) -> Shortcut:
    test_set, flips = stress.after.test_set, stress.flip_rate
    test, changed = kind_of(test_set), ""
    if flips:
        changed = f"{number(flips.score)}% {interval(flips.ci)} of the answers on {test_set.name} changed."
    if flips and not stress.change:
        answer = "yes" if flips.ci[0] > MARGIN else "no" if flips.ci[1] < MARGIN else "cannot tell"
        return Shortcut(test.shortcut, answer, changed, flips.score, _flipped(stress))
    others = "on the other rows" if test.subset else "on the same rows unedited"
    judged = _judge(
        test.shortcut, stress.after.estimate, f"on {test_set.name}", stress.before.estimate, others
    )
    return replace(judged, evidence=f"{judged.evidence} {changed}".strip(), flipped=_flipped(stress))


def _flipped(stress: Stress) -> tuple[dict[str, str], ...]:
    """The shortest pairs whose answer changed; where there are labels, from right to wrong."""
    if stress.flipped is None or "premise" not in stress.after.test_set.rows:
        return ()
    before, after = stress.before, stress.after
    chosen = stress.flipped & (before.right[0] & ~after.right[0] if stress.change else True)
    pairs = after.test_set.rows[TEXT].reset_index(drop=True)
    pairs = pairs.assign(
        was=before.predictions[0].prediction.to_numpy(), now=after.predictions[0].prediction.to_numpy()
    )[chosen]
    return tuple(
        pairs.loc[(pairs.premise + pairs.hypothesis).str.len().nsmallest(_EXAMPLES).index].to_dict("records")
    )


def _within(scored: Scored) -> Iterator[Shortcut]:
    rows = scored.test_set.rows
    shared = shared_words(rows) >= 0.8
    negated = np.array([not _NEGATIONS.isdisjoint(words(text.lower())) for text in rows.hypothesis])
    gold = covered(rows.label)
    is_hans = scored.test_set.name == "IS-SD" and scored.test_set.in_benchmark
    name = COMMON_NAMES["IS-SD"] if is_hans else scored.test_set.name
    tests = [
        (_OVERLAP, shared, gold[:, 0], "most words are shared", "entailed"),
        (_NEGATION, negated, gold[:, 2], "the hypothesis is negated", "contradictions"),
    ]
    for habit, cue, agrees, condition, label in tests:
        hard, easy = np.flatnonzero(cue & ~agrees), np.flatnonzero(~cue & ~agrees)
        hard_rows, easy_rows = f"on the pairs of {name} that are not {label} where {condition}", "elsewhere"
        if is_hans:  # All its pairs have the cue, and its two halves are built alike.
            easy, easy_rows = np.flatnonzero(cue & agrees), f"on those that are {label}"
        if min(len(hard), len(easy)) >= FEWEST_ROWS and (habit == _OVERLAP or not is_hans):
            yield _judge(habit, scored.part(hard).estimate, hard_rows, scored.part(easy).estimate, easy_rows)


def _judge(habit: str, hard: Estimate, hard_rows: str, easy: Estimate, easy_rows: str) -> Shortcut:
    found = change(hard, easy)
    drop, (low, high) = found.difference, found.ci
    # A model that fails on the easy rows too has nothing to lose, and is not cleared by that.
    answer = "yes" if low > MARGIN else "no" if high < MARGIN and easy.ci[0] > 50 else "cannot tell"
    scores = f"{number(hard.score)} {hard_rows}, against {number(easy.score)} {easy_rows}"
    evidence = f"{scores}: a drop of {number(drop)} {interval((low, high))}."
    return Shortcut(habit, answer, evidence, drop, accuracies=(easy.score, hard.score))
