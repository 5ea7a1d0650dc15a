"""Plain text that knows where each of its characters stood in the text as it came."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import regex

Span = tuple[int, int]


@dataclass(frozen=True, eq=False, slots=True)
class Located:
    """Row `n` of `places` has the start and the end, in the source, of character `n` of `text`."""

    text: str
    places: np.ndarray

    @classmethod
    def of(cls, source: str, start: int, end: int) -> "Located":
        """That part of `source`, as it stands."""
        starts = np.arange(start, end, dtype=np.int32)
        return cls(source[start:end], np.column_stack([starts, starts + 1]))

    @classmethod
    def standing_for(cls, text: str, span: Span) -> "Located":
        """`text` in place of that `span` of the source, as & is for &amp;."""
        return cls(text, np.tile(np.array(span, np.int32), (len(text), 1)))

    @classmethod
    def joined(cls, parts: Iterable["Located"]) -> "Located":
        parts = [cls.standing_for("", (0, 0)), *parts]
        return cls("".join(part.text for part in parts), np.concatenate([part.places for part in parts]))

    @property
    def span(self) -> Span:
        return int(self.places[0, 0]), int(self.places[-1, 1])

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, part: slice) -> "Located":
        return Located(self.text[part], self.places[part])

    def strip(self) -> "Located":
        return self[len(self) - len(self.text.lstrip()) : len(self.text.rstrip())]

    def sub(self, pattern: regex.Pattern, replacement: str | Callable[[regex.Match], str]) -> "Located":
        """Like `re.sub`, for a `pattern` that never matches nothing."""
        parts, position = [], 0
        for match in pattern.finditer(self.text):
            new = replacement(match) if callable(replacement) else replacement
            replaced = self[match.start() : match.end()]
            parts += [self[position : match.start()], Located.standing_for(new, replaced.span)]
            position = match.end()
        return Located.joined([*parts, self[position:]]) if parts else self
