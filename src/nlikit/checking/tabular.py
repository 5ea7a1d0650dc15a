"""A record's field and a table's row, in words that a model of sentences can read."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat

from nlikit.checking import english, lists
from nlikit.checking.located import Located

_YES, _NO = english.word_set("yes true ✓ ✔ ✔️ ✅"), english.word_set("no false ✗ ✘ ❌")
_EMPTY = english.word_set("- – — n/a null") | {""}
# Over a first column, these say that each row is a property, and each other column a thing that has it.
_PROPERTY = english.word_set("feature attribute property field aspect metric detail criterion") | {""}
# Over another column, these say nothing.
_VALUE = english.word_set("value details detail description information info answer notes note") | {""}


def truth(name: str, value: bool) -> str:
    """Models overlook the "no" of "outdoor seating: no", so it goes first."""
    name = english.continued(name)
    if value:
        return english.as_sentence(f"{name}: yes")
    first, _, rest = name.partition(" ")
    if first in ("is", "has") and rest:
        return english.as_sentence(f"{'not' if first == 'is' else 'no'} {rest}")
    if "ADJ" in english.lemmas(first) and rest.partition(" ")[0] in english.PREPOSITIONS:
        return english.as_sentence(f"not {name}")
    last = name.rpartition(" ")[2]
    is_a_quality = "ADJ" in english.lemmas(last) or last.endswith(("ed", "able")) or first in ("in", "on")
    if is_a_quality and rest and first not in english.PREPOSITIONS:
        return english.as_sentence(f"{name.removesuffix(last)}not {last}")
    return english.as_sentence(f"{'not' if is_a_quality else 'no'} {name}")


def named(name: str, value: Located) -> Located:
    """`value` after its `name`, as a sentence."""
    stated = _stated(name, value)
    if name:
        stated = Located.joined([Located.standing_for(stated.text[0].upper(), stated[:1].span), stated[1:]])
    return _with_stop(stated)


def whole(cells: Sequence[Located], header: Sequence[str]) -> list[Located]:
    """A document's row as one sentence, with each of its `cells` after that column's name in `header`."""
    if not header and len(cells) == 2 and all(cells):
        return [_with_stop(_between(cells, ": "))]
    if _is_transposed(header) and len(cells) > 2 and cells[0]:
        statements = list(_cell_statements(cells, header))
        if statements:
            text = " ".join(statement.text for statement in statements)
            return [Located.standing_for(text, (cells[0].span[0], statements[-1].span[1]))]
    columns = zip(chain(header, repeat("")), cells, strict=False)
    stated = [_stated(name, cell) for name, cell in columns if cell.text.lower() not in _EMPTY]
    return [_with_stop(_between(stated, ", "))] if stated else []


def by_cell(cells: Sequence[Located], header: Sequence[str]) -> list[Located]:
    """An answer's row as a sentence for each of its `cells`. Together, a wrong one would hide."""
    if not header or len(cells) < 2 or not cells[0] or cells[0].text.isdigit():
        return whole(cells, header)
    if len(header) == 2 and english.is_participle(header[0]) and lists.is_scoping(header[1]):
        # Columns like "Covered" and "Not covered" are two lists.
        return [named(name, cell) for name, cell in zip(header, cells, strict=False) if cell]
    statements = list(_cell_statements(cells, header))
    if not statements:
        return whole(cells, header)
    first = statements[0]
    return [Located.standing_for(first.text, (cells[0].span[0], first.span[1])), *statements[1:]]


def _is_transposed(header: Sequence[str]) -> bool:
    return bool(header) and header[0].lower().removesuffix("s") in _PROPERTY


def _cell_statements(cells: Sequence[Located], header: Sequence[str]) -> Iterator[Located]:
    is_transposed = _is_transposed(header)
    for column, cell in zip(header[1:], cells[1:], strict=False):
        if cell.text.lower() in _EMPTY:
            continue
        thing, quality = (column, cells[0].text) if is_transposed else (cells[0].text, column)
        if column.lower() in _VALUE:
            text = named(cells[0].text, cell).text
        elif cell.text.lower() in _YES | _NO:
            text = f"{thing}: {english.continued(named(quality, cell).text)}"
        elif english.is_sentence(cell.text) or any(map(english.is_participle, quality.split()[:1])):
            text = f"{thing}, {english.continued(quality)}: {cell.text}"
        else:
            text = f"{thing}'s {english.continued(quality)} is {cell.text}"
        yield Located.standing_for(english.with_stop(text), cell.span)


def _stated(name: str, value: Located) -> Located:
    if name and value.text.lower() in _YES | _NO and value.text != "NO":  # That may be Norway.
        return Located.standing_for(truth(name, value.text.lower() in _YES).rstrip("."), value.span)
    start = value.span[0]
    return Located.joined([Located.standing_for(f"{name}: " if name else "", (start, start)), value])


def _between(parts: Sequence[Located], separator: str) -> Located:
    pieces = [piece for part in parts for piece in (part, Located.standing_for(separator, part[-1:].span))]
    return Located.joined(pieces[:-1])


def _with_stop(text: Located) -> Located:
    stop = english.with_stop(text.text)[len(text) :]
    return Located.joined([text, Located.standing_for(stop, text[-1:].span)])
