"""A list or a record in a cell of text, as JSON, Python or NumPy prints it."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

# A quote that is never closed matches too, or else the search would start again at each quote within it.
_QUOTED = "|".join(rf"{mark}(?:[^{mark}\\\n]++|\\.)*+{mark}?" for mark in "'\"")
_MISSING = r"\b(?:None|nan|null)\b"
# NumPy puts no commas between items. The group is the gap where one belongs.
_ITEM_END = re.compile(rf"""(?:{_QUOTED}|\}}|{_MISSING})(\s++(?=['"{{]|{_MISSING}))?""")
_START = re.compile(rf"""\s*(?:\[\s*(?:['"{{\]]|{_MISSING}|[\[(]['"{{])|\{{\s*['"])""")
_NUMBERS = re.compile(r"\[[\d,\s]+\]")
_ENDS = ("]", "}")


def is_printed(cell: Any) -> bool:
    """Whether `cell` is a text that starts like a list or a record."""
    return isinstance(cell, str) and bool(_START.match(cell) or _NUMBERS.fullmatch(cell))


def unprinted(cell: Any) -> Any:
    """The list or the dict that `cell` spells. Any other cell comes back as it is."""
    if not is_printed(cell) or not cell.rstrip().endswith(_ENDS):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        value = _value(ast.parse(_ITEM_END.sub(_with_comma, cell.strip()), mode="eval").body)
        if isinstance(value, list | dict):
            return value
    return cell


def _with_comma(item: re.Match[str]) -> str:
    return f"{item[0]}," if item[1] else item[0]


def _value(node: ast.expr | None) -> Any:
    """Nothing is run: only literals are read, and NumPy's wrappers around them."""
    match node:
        case ast.List(items) | ast.Tuple(items):
            return list(map(_value, items))
        case ast.Dict(keys, values):
            return dict(zip(map(_value, keys), map(_value, values), strict=True))
        case ast.Name("nan" | "null"):
            return None
        case ast.Call(ast.Name("array") | ast.Attribute(ast.Name("np")), [wrapped]):
            return _value(wrapped)
        case ast.Constant(value) if value is not ...:
            return value
        case ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError("not a literal")
