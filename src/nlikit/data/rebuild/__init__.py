"""Adversarial test sets made from any training and test tables, by the published rules.

Each builder returns rows that keep the index of the test row they came from.
"""

from nlikit.data.rebuild.edits import length_mismatch, negation, text_swap, word_overlap
from nlikit.data.rebuild.misleading import lexically_misleading, misleading_scores
from nlikit.data.rebuild.patterns import against_patterns
from nlikit.data.rebuild.spelling import spelling_errors

__all__ = [
    "against_patterns",
    "length_mismatch",
    "lexically_misleading",
    "misleading_scores",
    "negation",
    "spelling_errors",
    "text_swap",
    "word_overlap",
]
