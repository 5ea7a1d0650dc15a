"""The generated corpus as a source of corpora."""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral, Real
from random import Random

import pandas as pd

from nlikit.data.demo.generate import Biases
from nlikit.data.demo.splits import DEFAULT, SPLITS
from nlikit.errors import InputError, choose


@dataclass
class DemoCorpora:
    """A synthetic counterpart of every corpus, with biases planted at strengths from 0 (none) to 1.

    `overlap`: a hypothesis whose words are all in the premise tends to be entailed.
    `hypothesis`: a word of time in the hypothesis tends to name the label.
    `length`: a long premise tends to be neutral.

    The strengths shape the training splits. Dev and test splits depend on `seed` alone.
    """

    overlap: float = DEFAULT.overlap
    hypothesis: float = DEFAULT.hypothesis
    length: float = DEFAULT.length
    seed: int = 0

    synthetic = True

    def __post_init__(self) -> None:
        for name in Biases._fields:
            strength = getattr(self, name)
            if isinstance(strength, bool) or not isinstance(strength, Real) or not 0 <= float(strength) <= 1:
                raise InputError(f"The {name} bias is {strength!r}. Give a number from 0 (no bias) to 1.")
        if isinstance(self.seed, bool) or not isinstance(self.seed, Integral):
            raise InputError(f"The seed is {self.seed!r}. Give a whole number.")

    def load(self, corpus: str, split: str) -> pd.DataFrame:
        name = choose("generated split", f"{corpus}/{split}", SPLITS)
        tables, held_out = _held_out(self.seed)
        if name in tables:
            return tables[name].copy(deep=False)
        return _generate(name, Biases(self.overlap, self.hypothesis, self.length), self.seed, set(held_out))


@lru_cache(maxsize=4)
def _held_out(seed: int) -> tuple[dict[str, pd.DataFrame], set[frozenset[str]]]:
    """Every dev and test split, and their pairs. They are drawn first so that training can avoid them."""
    taken: set[frozenset[str]] = set()
    names = [name for name in SPLITS if not name.endswith("/train")]
    return {name: _generate(name, SPLITS[name].biases, seed, taken) for name in names}, taken


def _generate(name: str, biases: Biases, seed: int, taken: set[frozenset[str]]) -> pd.DataFrame:
    """The split's rows, which are added to `taken`. Pairs are unordered there, because LI-TS swaps them."""
    split, random = SPLITS[name], Random(f"{name} {seed}")
    labels = split.style.labels
    rows: list[dict[str, object]] = []
    for number, factor in enumerate(split.rounds, 1):
        scaled = biases.scaled(factor)
        balanced = [labels[turn % len(labels)] for turn in range(split.size // len(split.rounds))]
        for label in sorted(balanced, key=lambda _: random.random()):
            while (texts := frozenset((pair := split.style.draw(label, scaled, random))[:2])) in taken:
                pass
            taken.add(texts)
            rows.append(
                {
                    "premise": pair.premise,
                    "hypothesis": pair.hypothesis,
                    "label": "non-entailment" if split.two_way and label != "entailment" else label,
                    "id": str(len(rows)),
                    **({"round": number} if len(split.rounds) > 1 else {}),
                    **split.categories(pair),
                }
            )
    return pd.DataFrame(rows)
