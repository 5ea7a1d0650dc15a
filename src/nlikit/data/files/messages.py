"""The text of an answer or a question, as chat models and their libraries give it."""

import re
from numbers import Number
from typing import Any

import numpy as np

from nlikit.data.files.notices import quoted
from nlikit.data.files.objects import (
    fields_of,
    is_empty,
    is_missing,
    items_of,
    refuse_printed_object,
    valid_unicode,
)
from nlikit.data.files.sheets import cell_text
from nlikit.errors import InputError

# Where a message, or what wraps one, keeps its text. The first of them that is filled counts.
_CONTENT = (
    *("content", "_content", "blocks", "parts", "text", "refusal", "message", "messages"),
    *("choices", "candidates", "replies", "kwargs", "data"),
)
_ANSWER = ("answer", "response", "output_text", "output", "result")
_QUESTION = ("question", "query", "query_str", "user_input", "input", "prompt")
_NO_TEXT = re.compile(
    r"(?:\w+_)?(?:thinking|reasoning|tool|call|image|audio|video|file|document|cache)(?![a-z])"
)
_SPEAKERS = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}


def text_of(answer: Any) -> str:
    """The text of an answer. None gives an empty text, and what cannot be read is an `InputError`.

    Args:
        answer: A text, a number or a truth value; a list of content blocks; a chat message or a completion,
            as an object or a dict; or a conversation, whose last message is the answer.
    """
    return _text(answer, "assistant")


def question_of(question: Any) -> str:
    """The text of a `question` in any form that `text_of` takes. In a conversation it is the user's last."""
    return _text(question, "user")


def is_message(value: Any) -> bool:
    """Whether `value` is plainly a message, a completion or content blocks, and no record of other data."""
    items = items_of(value)
    if items is not None:
        return any(map(is_message, items))
    fields = fields_of(value) or {}
    wrapped = [fields[name] for name in (*_CONTENT, "output") if name in fields]
    is_text_block = _block_type(fields) in ("text", "output_text", "input_text")
    return bool(wrapped) and (is_text_block or bool(_speaker(value)) or any(map(is_message, wrapped)))


def _text(value: Any, speaker: str) -> str:
    if isinstance(value, str):
        refuse_printed_object(value)
        return valid_unicode(value)
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():  # A column with a gap holds 1954 as 1954.0.
        return str(int(value))
    if isinstance(value, Number | np.bool_) or hasattr(value, "isoformat"):
        return cell_text(value)
    items = items_of(value)
    if items is not None:
        return _text_of_list(items, speaker)
    return _text_of_object(value, speaker)


def _text_of_object(value: Any, speaker: str) -> str:
    fields = fields_of(value) or {}
    if _holds_no_text(fields):
        return ""
    own = [name for name in (_QUESTION if speaker == "user" else _ANSWER) if name in fields]
    filled = [name for name in own if not is_empty(fields[name])]
    if speaker == "assistant" and len({_text(fields[name], speaker) for name in filled}) > 1:
        raise InputError(f"{' and '.join(map(quoted, filled))} could each be the answer. Give one of them.")
    names = [*own, *(name for name in _CONTENT if name in fields)]
    if not names:
        raise InputError(
            f"{quoted(value)} is neither a text nor a chat message. Give the text, or a record as JSON text."
        )
    return _text(next((fields[name] for name in names if not is_empty(fields[name])), None), speaker)


def _text_of_list(items: list[Any], speaker: str) -> str:
    speakers = list(map(_speaker, items))
    if set(speakers) - {None, "assistant"}:
        return _text(_last_turn(items, speakers, speaker), speaker)
    texts = [text for item in items if (text := _text(item, speaker))]
    if len(texts) > 1 and not any(map(_is_block, items)):
        raise InputError(f"{quoted(items)} is a list of several texts. Give each a row or a call of its own.")
    return _joined(texts)


def _last_turn(messages: list[Any], speakers: list[str | None], speaker: str) -> Any:
    if speaker == "user":
        asked = [message for message, who in zip(messages, speakers, strict=True) if who == "user"]
        return asked[-1] if asked else None
    if speakers[-1] != "assistant":
        raise InputError(f"the conversation {quoted(messages)} does not end with the assistant's answer.")
    return messages[-1]


def _joined(blocks: list[str]) -> str:
    """A block may end within a sentence, where a citation starts. Whole sentences must not run together."""
    parts = blocks[:1]
    for block in blocks[1:]:
        last, first = parts[-1][-1], block[0]
        after_a_sentence = last in ".!?:" and (first.isalpha() or first in "-#")
        parts += ["\n\n", block] if after_a_sentence or (last.isalnum() and first.isupper()) else [block]
    return "".join(parts)


def _speaker(message: Any) -> str | None:
    fields = fields_of(message) or {}
    fields = fields_of(fields.get("kwargs")) or fields
    roles = (getattr(fields.get(name), "value", fields.get(name)) for name in ("role", "_role", "type"))
    return next((_SPEAKERS[role] for role in roles if isinstance(role, str) and role in _SPEAKERS), None)


def _block_type(fields: dict[str, Any]) -> str:
    return next((kind for name in ("type", "block_type") if isinstance(kind := fields.get(name), str)), "")


def _is_block(value: Any) -> bool:
    fields = fields_of(value) or {}
    return not _speaker(value) and ("text" in fields or bool(_block_type(fields)))


def _holds_no_text(block: dict[str, Any]) -> bool:
    """A thought, a call of a tool or a picture, which the reader of an answer is not shown as its text."""
    kinds = [_block_type(block), *(block if len(block) == 1 else ())]
    is_marked = block.get("thought") is True or "tool_name" in block or "reasoning_text" in block
    return is_marked or any(map(_NO_TEXT.match, kinds))
