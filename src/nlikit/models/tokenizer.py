"""A checkpoint's tokeniser, set up as it was when the model was trained."""

from collections.abc import Iterable, Sequence
from typing import Any

from nlikit.errors import InputError
from nlikit.models.checkpoint import Folders, holds_vocabulary, read_settings, refuse_pointers, trusted

SEGMENTS = "token_type_ids"
_GENERIC = ("TokenizersBackend", "PreTrainedTokenizerFast")
# Like the generic ones, these gave segment ids until transformers 5, and now give them only when asked.
_ONCE_GAVE_SEGMENTS = (
    *("AlbertTokenizer", "BertJapaneseTokenizer", "BertTokenizerLegacy", "CTRLTokenizer"),
    *("FlaubertTokenizer", "FunnelTokenizer", "HerbertTokenizer", "RemBertTokenizer"),
    *("RoFormerTokenizer", "XLMTokenizer", "XLNetTokenizer"),
)


def load_tokenizer(folders: Folders, config: Any) -> Any:
    from transformers import AutoTokenizer, TokenizersBackend

    folder = folders.tokenizer
    settings = read_settings(folder / "tokenizer_config.json")
    # For some models AutoTokenizer puts their usual rules in place of those that tokenizer.json spells out.
    spelt_out = settings.get("tokenizer_class") in _GENERIC and (folder / "tokenizer.json").is_file()

    def load(**changes: bool) -> Any:
        if spelt_out:
            return TokenizersBackend.from_pretrained(folder)
        return AutoTokenizer.from_pretrained(folder, config=config, trust_remote_code=trusted(), **changes)

    try:
        tokenizer = load()
    except Exception:
        refuse_pointers(
            path for path in folder.iterdir() if path.suffix in (".json", ".txt", ".model", ".spm")
        )
        if holds_vocabulary(folder):
            raise
        raise _no_tokenizer(folders, ["tokenizer.json"]) from None
    # From nothing, transformers makes up a tokeniser that knows only its special tokens.
    if absent := _absent_files(folders, tokenizer):
        raise _no_tokenizer(folders, absent)
    if not spelt_out and getattr(tokenizer, "do_lower_case", False) and _has_capitals(tokenizer):
        if "do_lower_case" not in settings:
            folders.warn(
                "has a cased vocabulary and no do_lower_case setting, so its text keeps its capitals."
            )
            return load(do_lower_case=False)
        folders.warn("has a cased vocabulary, but is lower-cased, as its tokenizer_config.json asks.")
    return tokenizer


def restore_segments(folders: Folders, config: Any, tokenizer: Any) -> None:
    """Have the tokeniser give segment ids if the model was trained with them, also once it is saved."""
    settings = read_settings(folders.tokenizer / "tokenizer_config.json")
    if "model_input_names" in settings or SEGMENTS in tokenizer.model_input_names:
        return
    named = type(tokenizer).__name__ in _ONCE_GAVE_SEGMENTS
    has_table = getattr(config, "type_vocab_size", 0) > 1 or config.model_type in ("xlnet", "funnel")
    if not (named or (has_table and type(tokenizer).__name__ in _GENERIC)):
        return
    if _saved_before_version_5(folders, settings):
        names = ["input_ids", SEGMENTS, "attention_mask"]
        tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = names
    elif named and has_table:
        folders.warn(
            "was saved by transformers 5, which trains its kind without segment ids, so it gets none. If it "
            f"was trained with them, list {SEGMENTS} under model_input_names in its tokenizer_config.json."
        )


def default_prompt(folders: Folders) -> str:
    """What a CrossEncoder of sentence-transformers puts before each premise."""
    settings = read_settings(folders.own / "config_sentence_transformers.json")
    if settings.get("model_type") != "CrossEncoder":
        return ""
    if "message" in (read_settings(folders.own / "sentence_bert_config.json").get("modality_config") or {}):
        raise InputError(
            f"{folders.name} is a CrossEncoder that reads pairs through a chat template. Score it through a "
            "function, named like module:function."
        )
    return (settings.get("prompts") or {}).get(settings.get("default_prompt_name")) or ""


def require_embeddings(rows: Iterable[Sequence[int]], tokenizer: Any, config: Any) -> None:
    size = getattr(config, "src_vocab_size", None) or getattr(config.get_text_config(), "vocab_size", None)
    highest = max((max(ids, default=0) for ids in rows), default=0)
    if size and highest >= size:
        raise InputError(
            f"The text has the token {tokenizer.convert_ids_to_tokens(highest)!r}, number {highest:,} of the "
            f"tokeniser's vocabulary, but the model has only {size:,} embeddings. Either the tokeniser is "
            "another model's, or tokens were added without `resize_token_embeddings`."
        )


def _absent_files(folders: Folders, tokenizer: Any) -> list[str]:
    names, folder = tokenizer.vocab_files_names, folders.tokenizer
    if any((folder / whole).is_file() for whole in ("tokenizer.json", "tekken.json")):
        return []
    parts = [names[part] for part in ("vocab_file", "merges_file") if part in names]
    # transformers finds a SentencePiece model under any of its names.
    absent = [name for name in parts if not any(folder.glob("*.model" if name.endswith(".model") else name))]
    made_up = len(tokenizer) <= len(tokenizer.all_special_tokens) or (names and not holds_vocabulary(folder))
    return absent or (["tokenizer.json"] if made_up else [])


def _no_tokenizer(folders: Folders, absent: list[str]) -> InputError:
    return InputError(
        f"{folders.name} has no tokeniser files ({', '.join(absent)}). "
        "Save the tokeniser into the same folder."
    )


def _has_capitals(tokenizer: Any) -> bool:
    pieces = (
        piece.lstrip("#▁") for piece in tokenizer.get_vocab().keys() - tokenizer.get_added_vocab().keys()
    )
    return sum(piece.isalpha() and piece != piece.lower() for piece in pieces) > 0.01 * len(tokenizer)


def _saved_before_version_5(folders: Folders, tokenizer_settings: dict[str, Any]) -> bool:
    own = read_settings(folders.own / "config.json")
    if not own and folders.tokenizer != folders.model:  # An adapter is younger than its base.
        return "backend" not in tokenizer_settings
    version = (own or read_settings(folders.model / "config.json")).get("transformers_version") or "0"
    return int(version.split(".")[0]) < 5
