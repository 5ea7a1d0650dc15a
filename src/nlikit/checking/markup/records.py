"""A record, in JSON or as Python prints it, field by field."""

import json
from ast import literal_eval
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import regex

from nlikit.checking.located import Located, Span
from nlikit.checking.markup.blocks import Field

RECORD_START = regex.compile(r"""(?:\[\s*)?\{\s*(?:"[^"\n]{1,100}"|'[^'\n]{1,100}')\s*:""")
_DEEPEST = 50
_TOKEN = regex.compile(r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'|[\[\]{}]|[^\s\[\]{},:"']+""")
_ESCAPE = regex.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u\w{4}|\\x\w\w|\\.", regex.IGNORECASE)
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None, "nan": None}
_WORD_BOUNDARY = regex.compile(r"[_\s]+|(?<=\p{Ll})(?=\p{Lu})")
_NAMING_FIELDS = ("name", "title", "full name", "product name", "business name", "company name", "plan name")
# Such a field holds others, and says nothing about them.
_CONTAINERS = ("attributes", "properties", "data", "details", "fields", "metadata", "items", "results")


@dataclass(frozen=True)
class _Value:
    """An object has `members` by their names, and a list has them under an empty name."""

    span: Span
    scalar: Located | bool | None = None
    members: list[tuple[str, "_Value"]] | None = None


def is_record(text: str) -> bool:
    """Whether `text` is an object, a list of objects, an object on each line, or one that was cut short."""
    text = text.strip()
    if not RECORD_START.match(text):
        return False
    return _is_valid(text) or _is_cut_short(text) or all(map(_is_valid, filter(str.strip, text.split("\n"))))


def record_fields(source: str, start: int, end: int) -> list[Field]:
    """The fields in that part of `source`, which `is_record`."""
    tokens = _TOKEN.finditer(source, start, end)
    records = [_value(source, token, tokens) for token in tokens]
    return [field for record in records for field in _fields("", record, ())]


def _is_valid(text: str) -> bool:
    for parse in (json.loads, literal_eval):
        try:
            return _is_plain(parse(text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return False


def _is_cut_short(text: str) -> bool:
    """As a retriever's chunk of a long record is."""
    steps = ((token[0] in ("{", "[")) - (token[0] in ("}", "]")) for token in _TOKEN.finditer(text))
    return all(0 < depth < _DEEPEST for depth in accumulate(steps))


def _is_plain(value: object, depth: int = 0) -> bool:
    """Python has more than JSON has, like tuples and sets."""
    if isinstance(value, dict | list):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < _DEEPEST and all(_is_plain(part, depth + 1) for part in parts)
    return isinstance(value, str | int | float | None)


def _value(source: str, first: regex.Match, tokens: Iterator[regex.Match]) -> _Value:
    if first[0] not in ("{", "["):
        return _Value(first.span(), _scalar(source, first))
    members, last = [], first
    for last in tokens:
        if last[0] in ("}", "]"):
            break
        if first[0] == "[":
            members.append(("", _value(source, last, tokens)))
        else:
            key = _scalar(source, last)
            member = _value(source, next(tokens, last), tokens)
            name = _in_words(key.text if isinstance(key, Located) else last[0])
            members.append((name, replace(member, span=(last.start(), member.span[1]))))
    return _Value((first.start(), last.end()), members=members)


def _scalar(source: str, token: regex.Match) -> Located | bool | None:
    is_quoted = token[0][0] in "\"'"
    is_closed = is_quoted and len(token[0]) > 1 and token[0][-1] == token[0][0]
    text = Located.of(source, token.start() + is_quoted, token.end() - is_closed).sub(_ESCAPE, _unescaped)
    is_a_constant = not is_quoted or text.text in ("True", "False", "None")
    return _CONSTANTS.get(text.text.lower(), text) if is_a_constant else text.strip() or None


def _unescaped(escape: regex.Match) -> str:
    try:
        return json.loads(f'"{escape[0]}"')
    except ValueError:  # One of Python's own
        return chr(int(escape[0][2:], 16)) if escape[0][1] == "x" and len(escape[0]) == 4 else escape[0][1:]


def _in_words(key: str) -> str:
    if len(key) <= 4 and not key.istitle():  # like WiFi
        return key.replace("_", " ").strip()
    words = filter(None, _WORD_BOUNDARY.split(key))
    return " ".join(word.lower() if word.istitle() else word for word in words)


def _fields(name: str, value: _Value, within: tuple[str, ...]) -> Iterator[Field]:
    if value.members is None:
        yield Field(name, value.scalar, value.span, within)
        return
    texts = [member.scalar for key, member in value.members if not key and isinstance(member.scalar, Located)]
    if texts and len(texts) == len(value.members):
        yield Field(name, _listed(texts), value.span, within)
        return
    own = {key: member.scalar.text for key, member in value.members if isinstance(member.scalar, Located)}
    title = next((own[key] for key in own if key in _NAMING_FIELDS), "")
    inner = tuple(part for part in (*within, "" if name in _CONTAINERS else name, title) if part)
    for number, (key, member) in enumerate(value.members, 1):
        # Without a number, the fields of two nameless records would seem to be of one.
        needs_a_number = not key and len(value.members) > 1 and not _has_title(member)
        if needs_a_number:
            yield from _fields(f"{name or 'record'} {number}", member, within)
        else:
            yield from _fields(key, member, inner)


def _has_title(value: _Value) -> bool:
    return any(key in _NAMING_FIELDS for key, _ in value.members or [])


def _listed(texts: list[Located]) -> Located:
    parts = [texts[0]]
    for text in texts[1:]:
        ends_a_sentence = parts[-1].text.endswith((".", "!", "?"))
        parts += [Located.standing_for(" " if ends_a_sentence else ", ", text[:1].span), text]
    return Located.joined(parts)
