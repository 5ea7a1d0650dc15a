"""The weight of each corpus's pairs when corpora are merged (section 5.1 of the paper)."""

from collections.abc import Sequence


def size_weights(sizes: Sequence[int]) -> list[float]:
    return [sum(sizes) / size for size in sizes]


def performance_weights(scores: Sequence[float]) -> list[float]:
    return [score / sum(scores) for score in scores]
