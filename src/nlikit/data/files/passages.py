"""The passages in a text, in a list, or in a retriever's records."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from nlikit.data.answers import Passage
from nlikit.data.files.messages import text_of
from nlikit.data.files.notices import beyond, quoted
from nlikit.data.files.objects import (
    fields_of,
    is_empty,
    is_missing,
    items_of,
    refuse_printed_object,
    valid_unicode,
)
from nlikit.data.files.sheets import name_key
from nlikit.errors import InputError

__all__ = ["is_reference", "is_span", "passages_in", "passages_of", "text_of"]

# The names of fields, as `name_key` spells them. An earlier one is preferred.
_TEXT = "pagecontent text content contents chunktext chunk passagetext passage textresource body snippet"
_TEXT += " context document"
_TITLE = "title documenttitle doctitle pagetitle"
_NAME = "id docid documentid source filename filepath file docuri url uri link nodeid chunkid"
_METADATA = "metadata meta extrainfo attributes"
# What holds a whole record, and what holds all of a query's records.
_WRAPPERS = "node kwargs document source payload properties entity data"
_LISTS = "documents sourcedocuments sourcenodes docs contexts passages chunks matches"
_BESIDE_LISTS = (
    "query question input answer response result data ids metadatas distances included namespace usage"
)
_VECTORS = "embedding embeddings sparseembedding vector vectors sparsevalues"
# What retrievers and their stores say about a passage, as against what the passage says.
_BOOKKEEPING = (
    f"{_NAME} {_METADATA} {_VECTORS} scores relevancescore similarityscore rerankscore pagenumber pagelabel "
    "chunkindex startindex startcharidx endcharidx splitidxstart splitoverlap relationships classname lc "
    "excludedembedmetadatakeys excludedllmmetadatakeys metadatatemplate metadataseparator metadataseperator "
    "texttemplate mimetype contenttype filetype filesize isselected hasanswer"
).split()
_BOOKKEEPING_NUMBERS = "score relevance similarity distance rank index idx page chunk start end offset"
# Ids, private fields, and the attributes of a class, which pandas writes beside an object's fields.
_INTERNAL = re.compile(
    r".*(?:_ids?|[a-z]Id)|_.*|lc_.*|model_(?:computed_fields|config|extra|fields(?:_set)?)"
)
_DEEPEVAL_RECORD = re.compile(r"deepeval_source=(?P<source>.*?),deepeval_context=(?P<text>.*)", re.DOTALL)
_CLASS_NAMES = ("Document", "document", "text", "constructor", "search_result")
_REFERENCE = re.compile(
    r"""(?:[a-z][a-z\d+]*://|www\.)\S+
    | (?:\S+\ ){0,5}\S+\.(?:pdf|docx?|pptx?|xlsx?|txt|md|rst|html?|csv|jsonl?|xml)
        (?:[\#:?]\S*|,?\ \(?(?:p\.|page)\ ?\d+\)?)?
    | [\da-f]{8}(?:-?[\da-f]{4}){2,}
    | (?:doc|document|chunk|node|passage|id)[-_:\#/]?\d\S*""",
    re.VERBOSE | re.IGNORECASE,
)


_key = lru_cache(maxsize=1000)(name_key)


def passages_of(documents: Any) -> tuple[Passage, ...]:
    """The passages in `documents`. What cannot be read, or only names documents, is an `InputError`.

    Args:
        documents: A text or a retriever's record, or a list of them. A record is a dict or an object. None
            has no passages, and a None in a list is an empty passage, so that the others keep their numbers.
    """
    passages = passages_in(documents)
    texts = [passage.text for passage in passages if passage.text.strip()]
    if texts and all(map(is_reference, texts)):
        raise InputError(f"{quoted(texts[0])} only names a document. Give the document's text.")
    return passages


def passages_in(documents: Any) -> tuple[Passage, ...]:
    """As `passages_of`, for a caller who judges by many rows whether `documents` are only names."""
    try:
        return tuple(map(_passage, _records(documents)))
    except RecursionError:
        raise beyond("levels of nesting", "a record") from None


def is_reference(text: str) -> bool:
    """Whether `text` is just an address, a file's name or an id."""
    return len(text) < 2000 and bool(_REFERENCE.fullmatch(text.strip()))


def is_span(value: Any) -> bool:
    """Whether `value` is a step of an MLflow trace."""
    attributes = value.get("attributes") if isinstance(value, dict) else None
    return isinstance(attributes, dict) and "mlflow.spanType" in attributes


def _records(documents: Any) -> list[Any]:
    if is_missing(documents) or (isinstance(documents, str) and not documents.strip()):
        return []
    if isinstance(documents, pd.DataFrame):
        return documents.to_dict("records")
    items = items_of(documents)
    if items is None:
        return _records_in_result(documents)
    if len(items) == 1 and _is_list_of_records(items[0]):  # The results of a batch of one query.
        return items[0]
    return _retrieved_in(items) if items and all(map(is_span, items)) else items


def _is_list_of_records(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | float) for item in value)


def _records_in_result(result: Any) -> list[Any]:
    """The records that a retriever's `result` lists. Any other object is itself a record."""
    fields = fields_of(result) or {}
    lists = [name for name in _named(fields, _LISTS) if items_of(fields[name]) is not None]
    if not lists or _filled(fields, _TEXT):
        return [result]
    has_facts = set(_facts(fields)) - {lists[0], *_named(fields, _BESIDE_LISTS)}
    return [result] if has_facts and isinstance(result, Mapping) else _records(fields[lists[0]])


def _retrieved_in(spans: list[dict[str, Any]]) -> list[Any]:
    """What the retrievers of a trace gave. One that runs within another gave its records to that one."""
    retrievers = [span for span in spans if _attribute(span, "spanType") == "RETRIEVER"]
    parents = {span.get("span_id"): span.get("parent_span_id") for span in spans}
    retriever_ids = {span.get("span_id") for span in retrievers}

    def is_within_another(span_id: str | None) -> bool:
        parent = parents.get(span_id)
        return parent is not None and (parent in retriever_ids or is_within_another(parent))

    outermost = (span for span in retrievers if not is_within_another(span.get("span_id")))
    return [record for span in outermost for record in _records(_attribute(span, "spanOutputs"))]


def _attribute(span: dict[str, Any], name: str) -> Any:
    """MLflow stores each attribute as JSON text."""
    value = span["attributes"].get(f"mlflow.{name}")
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value


def _passage(record: Any) -> Passage:
    if isinstance(record, Passage):
        return record
    if isinstance(record, str):
        refuse_printed_object(record)
        marked = _DEEPEVAL_RECORD.fullmatch(record)
        return _passage_of_record(marked.groupdict()) if marked else Passage(valid_unicode(record))
    if is_missing(record):
        return Passage("")
    fields = fields_of(record)
    if fields is not None:
        return _passage_of_record(_unwrapped(fields))
    match record:
        case [scored, float() | np.floating()]:
            return _passage(scored)
        case [str(title), [*sentences]] if all(isinstance(sentence, str) for sentence in sentences):
            return _passage({"title": title, "text": " ".join(map(str.strip, sentences))})  # As in HotpotQA.
    raise InputError(
        f"{quoted(record)} is neither a text nor a record. Give the documents as text or as a list of texts."
    )


def _passage_of_record(fields: dict[str, Any]) -> Passage:
    metadata: dict[str, Any] = {}
    for key in _named(fields, _METADATA):
        metadata |= fields_of(fields[key]) or {}
    title = next(iter(_texts(fields, _TITLE) + _texts(metadata, _TITLE)), "")
    # An answer would sooner cite a file's name than the hash that a store gave as the id.
    name = min(_texts(fields, _NAME) + _texts(metadata, _NAME), key=_is_hash, default="")
    facts = _facts(fields)
    text = _text_in(fields)
    if text is None and not facts:
        text = _text_in(metadata)
    if text is None:
        return Passage(_text_of_data(fields, metadata), title, name)
    refuse_printed_object(text)
    title = title or next(iter(_texts(fields, "name")), "")
    facts = {key: fact for key, fact in facts.items() if _plain_text(fact) not in (text, title)}
    # They follow the text, so that offsets into the text stay right.
    return Passage("\n\n".join([text, _as_json(facts)]) if facts else text, title, name)


def _text_of_data(fields: dict[str, Any], metadata: dict[str, Any]) -> str:
    """A record without a text is data, like a row of a database, unless it is a retriever's empty record."""
    titles = _named(fields, _TITLE)
    if set(_facts(fields)) <= set(titles):
        if _named(fields, _TEXT) or all(map(is_empty, fields.values())):
            return ""
        if _filled(fields | metadata, _NAME) and set(_facts(metadata)) <= set(_named(metadata, _TITLE)):
            raise InputError(f"the record {quoted(fields)} only names a document. Add its `text`.")
    vectors = _named(fields, _VECTORS)
    return _as_json({key: field for key, field in fields.items() if key not in vectors})


def _unwrapped(fields: dict[str, Any]) -> dict[str, Any]:
    for key in _named(fields, _WRAPPERS):
        inner = fields_of(fields[key])
        outer = {name: field for name, field in fields.items() if name != key}
        if inner and not _facts(outer) and _text_in(outer) is None:
            return _unwrapped(outer | inner)
    return fields


def _facts(fields: dict[str, Any]) -> dict[str, Any]:
    """The filled fields that say something of their own."""

    def is_fact(key: str, field: Any) -> bool:
        names_its_class = key == "type" and isinstance(field, str) and field in _CLASS_NAMES
        is_bookkeeping = _key(key) in _BOOKKEEPING or _INTERNAL.fullmatch(key) or names_its_class
        if _key(key) in _BOOKKEEPING_NUMBERS.split() and pd.api.types.is_number(field):
            return False
        return not is_bookkeeping and not is_empty(field) and _plain_text(field) != ""

    return {key: field for key, field in fields.items() if is_fact(key, field)}


def _text_in(fields: dict[str, Any]) -> str | None:
    texts = (_plain_text(fields[key]) for key in _filled(fields, _TEXT))
    return next((text for text in texts if text is not None), None)


def _plain_text(field: Any) -> str | None:
    """The text of a field that holds nothing else: a text, an object around one, or a list of those."""
    if isinstance(field, str):
        return valid_unicode(field)
    if isinstance(field, list | tuple | np.ndarray):
        texts = list(map(_plain_text, field))
        return None if None in texts else "\n\n".join(filter(None, texts))
    fields = fields_of(field) or {}
    is_text = isinstance(fields.get("text"), str) and set(_facts(fields)) <= {"text", "type"}
    return valid_unicode(fields["text"]) if is_text else None


def _named(fields: dict[str, Any], names: str) -> list[str]:
    """The keys of `fields` that are among `names`, in the order of those."""
    keys = {_key(key): key for key in fields}
    return [keys[name] for name in names.split() if name in keys]


def _filled(fields: dict[str, Any], names: str) -> list[str]:
    return [key for key in _named(fields, names) if not is_empty(fields[key])]


def _texts(fields: dict[str, Any], names: str) -> list[str]:
    values = (fields[key] for key in _filled(fields, names))
    return [valid_unicode(str(value)) for value in values if isinstance(value, str | int | np.integer)]


def _is_hash(name: str) -> bool:
    return bool(re.fullmatch(r"[\da-fA-F-]{32,}", name))


def _as_json(record: dict[str, Any]) -> str:
    return valid_unicode(json.dumps(_plain(record), ensure_ascii=False, default=str))


def _plain(value: Any) -> Any:
    if is_missing(value):
        return None
    if isinstance(value, np.generic):
        return value.item()
    fields = fields_of(value)
    if fields is not None:
        return {key: _plain(field) for key, field in fields.items()}
    items = items_of(value)
    return value if items is None else list(map(_plain, items))
