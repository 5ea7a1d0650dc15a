"""A model must get the tokens that it was trained on."""

import json

import pytest
import tiny
import torch
import transformers
from tiny import PAIRS, assert_scores_as, edit_json, plain

import nlikit
from nlikit.errors import InputError
from nlikit.models.load import load_classifier, load_generator, load_trainable
from nlikit.models.transformer import Transformer

BERT_SPECIAL = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]"]


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["albert", "xlnet", "bert"])
@pytest.mark.parametrize("version", ["4.30.2", None])
def test_a_model_from_before_transformers_5_keeps_its_segment_ids(tmp_path, kind, version):
    model, folder = tiny.classifier(kind), tmp_path / "model"
    tokenizer = tiny.tokenizer(segments=False) if kind == "bert" else tiny.tokenizer_of(kind)
    expected = plain(model, tokenizer, return_token_type_ids=True)
    save(folder, model, tokenizer)
    assert_scores_as(folder, plain(model, tokenizer))
    assert not torch.allclose(expected, plain(model, tokenizer), atol=1e-3)

    edit_json(folder / "config.json", transformers_version=version)
    assert_scores_as(folder, expected)
    nlikit.train(folder, PAIRS, out := tmp_path / "out", epochs=1, rate=1e-12)
    assert_scores_as(out, expected)
    torch.testing.assert_close(plain(model, transformers.AutoTokenizer.from_pretrained(out)), expected)


def test_a_tokeniser_that_lists_its_inputs_is_believed(tmp_path):
    model = tiny.classifier("albert")
    tiny.save(model, tmp_path)
    edit_json(tmp_path / "config.json", transformers_version="4.30.2")
    edit_json(tmp_path / "tokenizer_config.json", model_input_names=["input_ids", "attention_mask"])
    assert_scores_as(tmp_path, plain(model))


def test_a_decoder_gets_no_segment_ids(tmp_path):
    model = tiny.classifier("gpt2")
    tiny.save(model, tmp_path)
    edit_json(tmp_path / "config.json", transformers_version="4.30.2")
    assert_scores_as(tmp_path, plain(model))


@pytest.mark.parametrize("kind", tiny.SHAPES)
@pytest.mark.parametrize("settings", [False, True])
def test_no_tokeniser_is_made_up(tmp_path, kind, settings):
    tiny.save(tiny.classifier(kind), tmp_path)
    for name in ["tokenizer.json", "tokenizer_config.json"][: 2 - settings]:
        (tmp_path / name).unlink()
    with pytest.raises(InputError, match="no tokeniser files"):
        load_classifier(str(tmp_path))


def test_nor_is_one_for_a_generator(tmp_path):
    save(tmp_path, tiny.classifier("deberta-v2", None, auto="AutoModelForMaskedLM"))
    with pytest.raises(InputError, match="no tokeniser files"):
        load_generator(str(tmp_path), "AutoModelForMaskedLM")


@pytest.mark.parametrize(
    ("cased", "settings", "lower"),
    [(True, {}, False), (True, {"do_lower_case": True}, True), (False, {}, True)],
)
def test_a_cased_vocabulary_keeps_its_capitals(tmp_path, caplog, cased, settings, lower):
    words = BERT_SPECIAL + tiny.WORDS + [word.title() for word in tiny.WORDS[:9] if cased]
    model, pairs = tiny.classifier(vocab_size=len(words)), PAIRS.assign(premise=PAIRS.premise.str.title())
    save(tmp_path, model)
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    tokenizer = transformers.BertTokenizer({word: n for n, word in enumerate(words)}, do_lower_case=lower)
    assert_scores_as(tmp_path, plain(model, tokenizer, pairs), pairs=pairs)
    assert ("cased vocabulary" in caplog.text) == cased


def test_a_sentencepiece_model_is_enough(tmp_path):
    import sentencepiece

    model = tiny.classifier("albert", vocab_size=60)
    save(tmp_path, model)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([*PAIRS.premise, *PAIRS.hypothesis]),
        model_prefix=str(tmp_path / "spiece"),
        control_symbols=["[CLS]", "[SEP]", "[MASK]"],
        **{"vocab_size": 50, "hard_vocab_limit": False, "minloglevel": 2},
        **{"pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1},
    )
    pieces = sentencepiece.SentencePieceProcessor(str(tmp_path / "spiece.model")).encode
    (example,) = load_trainable(str(tmp_path)).encode(PAIRS.iloc[[3]])
    assert example.ids == [2, *pieces("the dog runs"), 3, *pieces("maybe"), 3]


@pytest.mark.parametrize(
    ("own", "tokenizers", "batched"),
    [(4, "[PAD]", True), (None, "[PAD]", True), (1, None, True), (2, "[SEP]", True), (None, "[SEP]", False)],
)
def test_a_decoder_answers_at_the_same_token_whatever_pads_it(tmp_path, own, tokenizers, batched):
    model, tokenizer = tiny.classifier("gpt2", pad_token_id=own), tiny.tokenizer_of("gpt2")
    tokenizer.pad_token = tokenizers
    assert_scores_as(save(tmp_path, model, tokenizer), plain(model, tokenizer))
    assert (type(load_trainable(str(tmp_path))) is Transformer) == batched


def test_bart_takes_a_text_that_spells_out_its_end_token(tmp_path):
    model = tiny.classifier("bart")
    pairs = PAIRS.assign(
        premise=["a cat", "a [SEP]", "a dog", "[SEP] [SEP]", "a [PAD]", "the [SEP]"], hypothesis="a"
    )
    assert_scores_as(tiny.save(model, tmp_path), plain(model, pairs=pairs), pairs=pairs)


def test_only_a_text_with_a_token_beyond_the_embeddings_is_refused(tmp_path):
    model, tokenizer = tiny.classifier(), tiny.tokenizer()
    tokenizer.add_tokens(["zeppelin"])
    assert_scores_as(save(tmp_path, model, tokenizer), plain(model))
    with pytest.raises(InputError, match=r"'zeppelin'.* only 23 embeddings"):
        load_classifier(str(tmp_path)).predict(PAIRS.assign(hypothesis="a zeppelin"))


def test_a_cross_encoders_prompt_is_used_also_after_training(tmp_path, caplog):
    from sentence_transformers import CrossEncoder

    base = tiny.save(tiny.classifier(), tmp_path / "base")
    encoder = CrossEncoder(
        base, prompts={"a": "not ", "b": "maybe a "}, default_prompt_name="b", device="cpu"
    )
    encoder.save_pretrained(str(tmp_path / "model"), create_model_card=False)
    expected = torch.tensor(encoder.predict(PAIRS[["premise", "hypothesis"]].to_numpy().tolist()))
    assert_scores_as(tmp_path / "model", expected)
    nlikit.train(tmp_path / "model", PAIRS, tmp_path / "out", epochs=1, rate=1e-12)
    assert_scores_as(tmp_path / "out", expected)
    assert "'maybe a ' before each premise" in caplog.text
