"""A plain function as a model: how a hosted model or a service is scored."""

import dis
import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

import pandas as pd

from nlikit.cache import RowCache, digest
from nlikit.data.labels import UNREADABLE, Order
from nlikit.data.pairs import TEXT
from nlikit.errors import InputError
from nlikit.messages import progress
from nlikit.scoring.model_outputs import from_outputs, is_readable

BATCH = 256


@dataclass(frozen=True)
class FunctionModel:
    """`function` takes a list of up to `batch` (premise, hypothesis), and is asked each pair once.

    With a `cache` name, the answers that could be read are kept, batch by batch, for this function alone.
    """

    function: Callable[[list[tuple[str, str]]], Any]
    order: Order = None
    batch: int = BATCH
    cache: str | None = None

    def predict(self, pairs: pd.DataFrame) -> pd.DataFrame:
        row, distinct = pd.MultiIndex.from_frame(pairs[TEXT]).factorize()
        keys = {digest(*pair): pair for pair in distinct}
        cache = RowCache("predictions", self.cache, function_identity(self.function)) if self.cache else None
        found = {key: json.loads(value) for key, value in cache.get(keys).items()} if cache else {}
        missing = [key for key in keys if key not in found]
        with progress("Asking", len(missing)) as bar:
            for start in range(0, len(missing), self.batch):
                asked = missing[start : start + self.batch]
                found |= zip(asked, self._answers([keys[key] for key in asked]), strict=True)
                if cache:
                    kept = (key for key in asked if is_readable(found[key], self.order))
                    cache.put({key: json.dumps(found[key], default=_plain).encode() for key in kept})
                bar.update(len(asked))
        table = self._table([found[key] for key in keys])
        if table.prediction.eq(UNREADABLE).all():
            raise InputError(
                f"No answer of the function can be read. The first, {table.answer[0]}, is not a label."
            )
        return table.iloc[row].reset_index(drop=True)

    def _answers(self, pairs: list[tuple[str, str]]) -> list[Any]:
        answers = self.function(pairs)
        if isinstance(answers, pd.DataFrame):
            answers = answers.to_dict("records")
        if isinstance(answers, str | Mapping) or not isinstance(answers, Iterable):
            raise InputError(
                "The function must take a list of (premise, hypothesis) and give an answer for each."
            )
        answers = answers.tolist() if hasattr(answers, "tolist") else list(answers)
        if len(answers) != len(pairs):
            raise InputError(f"The function gave {len(answers):,} answers for {len(pairs):,} pairs.")
        return answers

    def _table(self, answers: list[Any]) -> pd.DataFrame:
        return from_outputs(answers, self.order, "labels=", from_a_function=True)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


_DEPTH = 5
_CHANGING = {"append", "extend", "add", "update", "pop", "setdefault", "clear"}
_ASSIGNING = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}


def function_identity(function: Callable) -> str:
    """A hash of its code and of the values that it reads, but not of those that it changes as it runs."""
    return digest(_described(function, _DEPTH, set()))


def _described(value: Any, depth: int, state: set[str]) -> Any:
    """`state` gathers the names of counters and logs."""
    inner = partial(_described, depth=depth - 1, state=state)
    if isinstance(value, str | bytes | int | float | PurePath | None):
        return repr(value)
    if isinstance(value, ModuleType | type):
        return value.__name__
    if not depth:
        return type(value).__name__
    if isinstance(value, partial):
        return [
            _described(part, depth, state) for part in (value.func, value.args, [*value.keywords.items()])
        ]
    if inspect.ismethod(value):
        return [_described(part, depth, state) for part in (value.__func__, value.__self__)]
    if isinstance(value, FunctionType):
        codes = list(_code_objects(value.__code__))
        state.update(name for code in codes for name in _changed_names(code))
        names = {name for code in codes for name in code.co_names}
        read = {name: value.__globals__[name] for name in names if name in value.__globals__}
        read |= inspect.getclosurevars(value).nonlocals
        code = [(one.co_code.hex(), one.co_names, inner(one.co_consts)) for one in codes]
        defaults = inner([value.__defaults__, [*(value.__kwdefaults__ or {}).items()]])
        return [code, defaults, {name: inner(read[name]) for name in sorted(read) if name not in state}]
    if isinstance(value, Mapping):  # A whole number in a dictionary is most often a counter.
        return sorted(digest(inner(key), inner(item)) for key, item in value.items() if type(item) is not int)
    if isinstance(value, list | tuple | set | frozenset):
        items = [digest(_described(item, depth - (not isinstance(value, tuple)), state)) for item in value]
        return sorted(items) if isinstance(value, set | frozenset) else items
    call = _described(type(value).__call__, depth, state) if callable(value) and depth == _DEPTH else None
    attributes = sorted(getattr(value, "__dict__", {}).items())
    settings = {name: inner(item) for name, item in attributes if name[0] != "_" and name not in state}
    return [type(value).__name__, call, settings]


def _code_objects(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_objects(constant)


def _changed_names(code: CodeType) -> Iterator[str]:
    for step, following in pairwise(dis.get_instructions(code)):
        is_changed = following.opname in ("LOAD_METHOD", "LOAD_ATTR") and following.argval in _CHANGING
        if step.opname in _ASSIGNING or (is_changed and isinstance(step.argval, str)):
            yield step.argval
