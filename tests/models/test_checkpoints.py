"""Folders and weights as people have them: the plain model's answers, or a refusal that names the cause."""

import json
import shutil

import pytest
import tiny
import torch
from safetensors.torch import load_file, save_file
from tiny import PAIRS, assert_scores_as, edit_json, plain

import nlikit
from nlikit.chapters.harden.ingredients import INGREDIENTS
from nlikit.data.labels import CLASSES
from nlikit.errors import InputError
from nlikit.models import load
from nlikit.models.checkpoint import checkpoint_fingerprint, files_fingerprint
from nlikit.models.load import load_classifier, load_generator, load_trainable
from nlikit.models.packed import PackedTransformer
from nlikit.models.transformer import PlainTransformer, Transformer
from nlikit.runs.run import Architecture
from nlikit.training.loop import Stepper

ORDER = ("contradiction", "entailment", "neutral")
BOTH = pytest.mark.parametrize("loader", [load_classifier, load_trainable])
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9000\n"


def edit_weights(folder, change):
    path = folder / "model.safetensors"
    save_file({key: value.clone() for key, value in change(load_file(path)).items()}, path, {"format": "pt"})


def unmoved(folder, out, **options):
    """Trained at a rate that moves no weight, so it shows where training started."""
    nlikit.train(folder, PAIRS, out, epochs=1, rate=1e-12, **options)
    return out


# Weights


@pytest.mark.parametrize(
    ("kind", "prefix"),
    [("bert", "_orig_mod."), ("roberta", "module._orig_mod."), ("gpt2", "model."), ("bart", "module.model.")],
)
def test_a_wrappers_prefix_is_removed_and_not_saved_again(tmp_path, kind, prefix):
    model, folder = tiny.classifier(kind), tmp_path / "model"
    tiny.save(model, folder)
    edit_weights(folder, lambda weights: {prefix + key: value for key, value in weights.items()})
    assert_scores_as(folder, plain(model))
    assert_scores_as(unmoved(folder, tmp_path / "out"), plain(model))
    assert load_file(tmp_path / "out/model.safetensors").keys() <= model.state_dict().keys()


@BOTH
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"intermediate_size": 24}, "intermediate.dense.* other sizes"),
        ({"vocab_size": 99}, "word_embeddings.* other sizes"),
        ({"num_hidden_layers": 4}, r"none for bert.encoder.layer.3\."),
        ({"num_hidden_layers": 2}, r"not use bert.encoder.layer.2\."),
        ({"model_type": "electra"}, r"none for electra\..* there are for bert\."),
        ({"id2label": {0: "entailment", 1: "not_entailment"}}, "3 outputs, but its id2label"),
        ({"id2label": {"entailment": "first"}}, "id2label"),
        ({"hidden_size": "large"}, "hidden_size"),
    ],
)
def test_weights_that_do_not_fit_the_configuration_are_refused(tmp_path, loader, changes, cause):
    tiny.save(tiny.classifier(), tmp_path)
    edit_json(tmp_path / "config.json", **changes)
    with pytest.raises(InputError, match=cause):
        loader(str(tmp_path))


@pytest.mark.parametrize("auto", ["AutoModelForSequenceClassification", "AutoModelForMaskedLM", "AutoModel"])
def test_relative_positions_that_transformers_dropped_are_refused(tmp_path, auto):
    tiny.save(tiny.classifier(auto=auto, position_embedding_type="relative_key"), tmp_path)
    key = "bert." * (auto != "AutoModel") + "encoder.layer.0.attention.self.distance_embedding.weight"
    edit_weights(tmp_path, lambda weights: weights | {key: torch.ones(9, 8)})
    with pytest.raises(InputError, match=r"distance_embedding.*relative_key"):
        load_trainable(str(tmp_path), layers=2)


def test_leftovers_of_pretraining_are_ignored_but_a_part_of_the_head_is_not(tmp_path):
    model = tiny.classifier("roberta")
    tiny.save(model, tmp_path)
    spare = [
        "roberta.pooler.dense.bias",
        "roberta.embeddings.position_ids",
        "lm_head.bias",
        "loss_fct.weight",
    ]
    edit_weights(tmp_path, lambda weights: weights | dict.fromkeys(spare, torch.ones(3)))
    assert_scores_as(tmp_path, plain(model))
    edit_weights(tmp_path, lambda weights: weights | {"lstm.weight_hh_l0": torch.ones(3)})
    with pytest.raises(InputError, match=r"would not use: lstm.*function"):
        load_classifier(str(tmp_path))


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "tokenizer.json", "shard"])
def test_a_git_lfs_pointer_is_named(tmp_path, file):
    tiny.classifier().save_pretrained(tmp_path, max_shard_size="20KB" if file == "shard" else "1GB")
    tiny.tokenizer().save_pretrained(tmp_path)
    (max(tmp_path.glob("model-*")) if file == "shard" else tmp_path / file).write_text(POINTER)
    with pytest.raises(InputError, match="git lfs pull"):
        load_classifier(str(tmp_path))


def test_a_configuration_that_asks_for_tuples(tmp_path):
    model = tiny.classifier("bart")
    tiny.save(model, tmp_path)
    edit_json(tmp_path / "config.json", return_dict=False)
    assert_scores_as(tmp_path, plain(model))


def test_a_translator_needs_no_table_of_sines(tmp_path):
    from transformers import AutoModelForSeq2SeqLM, FSMTConfig

    sizes = tiny.SHAPES["bart"] | {"d_model": 32}
    model = AutoModelForSeq2SeqLM.from_config(FSMTConfig(src_vocab_size=23, tgt_vocab_size=23, **sizes))
    tiny.save(model, tmp_path)
    edit_weights(tmp_path, lambda weights: {key: weights[key] for key in weights if "positions" not in key})
    torch.testing.assert_close(
        load_generator(str(tmp_path), "AutoModelForSeq2SeqLM")[0].cpu().state_dict(), model.state_dict()
    )


@pytest.mark.parametrize("size", ["same", "shorter"])
def test_weights_that_are_copied_over_during_training_do_not_reach_the_model(tmp_path, monkeypatch, size):
    folder, step, intact = tmp_path / "model", Stepper.step, []
    tiny.save(model := tiny.classifier(), folder)
    tiny.save(tiny.classifier(seed=1, num_hidden_layers=3 if size == "same" else 1), tmp_path / "other")

    def overwrite(stepper, *arguments):
        shutil.copyfile(tmp_path / "other/model.safetensors", folder / "model.safetensors")
        frozen = stepper.objective.network.layers[0].output.dense.weight.cpu()
        intact.append(torch.equal(frozen, model.bert.encoder.layer[0].output.dense.weight))
        return step(stepper, *arguments)

    monkeypatch.setattr(Stepper, "step", overwrite)
    with pytest.raises(InputError, match="was replaced"):
        unmoved(folder, tmp_path / "out", frozen_layers=1)
    assert intact and all(intact)
    assert not (tmp_path / "out/model.safetensors").exists()


# Labels and heads


@pytest.mark.parametrize(
    "maps",
    [
        {"label2id": {"neutral": 2, "CONTRADICTION": 0, "entailment": "1"}},
        {"id2label": {n: f"LABEL_{n}" for n in range(3)}, "label2id": {x: n for n, x in enumerate(ORDER)}},
        {"id2label": ORDER},
        {"id2label": {0: "REFUTES", 1: "SUPPORTS", 2: "NOT ENOUGH INFO"}},
    ],
)
def test_every_way_to_name_the_labels_keeps_the_head(tmp_path, maps):
    model, folder = tiny.classifier(), tmp_path / "model"
    tiny.save(model, folder)
    edit_json(folder / "config.json", drop={"id2label", "label2id"} - maps.keys(), **maps)
    assert_scores_as(folder, plain(model), ORDER)
    assert_scores_as(unmoved(folder, tmp_path / "out"), plain(model), ORDER)


@BOTH
def test_label_maps_that_disagree_need_an_order(tmp_path, loader):
    tiny.save(tiny.classifier(label2id={label: n for n, label in enumerate(ORDER)}), tmp_path)
    with pytest.raises(InputError, match=r"label2id that disagree.*--labels"):
        loader(str(tmp_path))
    assert loader(str(tmp_path), order=ORDER).labels == ORDER


@pytest.mark.parametrize("kind", ["roberta", "xlnet", "gpt2", "bart"])
def test_the_weights_count_the_outputs_that_the_configuration_does_not(tmp_path, kind):
    model = tiny.classifier(kind)
    tiny.save(model, tmp_path)
    edit_json(tmp_path / "config.json", drop=["id2label", "label2id"])
    with pytest.raises(InputError, match="--labels"):
        load_trainable(str(tmp_path))
    network = load_trainable(str(tmp_path), order=ORDER)
    assert network.labels == ORDER
    torch.testing.assert_close(network.model.state_dict(), model.state_dict())


def test_a_head_with_unknown_names_is_kept_only_if_it_does_nli(tmp_path, monkeypatch, caplog):
    model = tiny.classifier(labels=["no", "yes", "maybe"])
    assert load_trainable(tiny.save(model, tmp_path)).labels == CLASSES
    assert "new head in place of the one for no, yes, maybe" in caplog.text
    monkeypatch.setattr("nlikit.models.label_order.probed_order", lambda _: ORDER)
    monkeypatch.setattr(load, "probed_order", lambda _: ORDER)
    network = load_trainable(str(tmp_path))
    assert network.labels == ORDER and torch.equal(network.model.classifier.weight, model.classifier.weight)


def test_a_configuration_with_labels_but_no_head_is_trained(tmp_path):
    model = tiny.classifier("bart", ["LABEL_0", "LABEL_1", "LABEL_2"], auto="AutoModel")
    network = load_trainable(tiny.save(model, tmp_path))
    torch.testing.assert_close(network.model.base_model.state_dict(), model.state_dict())


@pytest.mark.parametrize(
    ("kind", "name", "order", "column"),
    [
        ("bert", "entailment", None, "entailment"),
        ("deberta-v2", "LABEL_0", "entailment", "entailment"),
        ("gpt2", "contradiction", None, "contradiction"),
    ],
)
def test_one_output_is_the_logit_of_its_label(tmp_path, kind, name, order, column):
    model = tiny.classifier(kind, [name])
    table = load_classifier(tiny.save(model, tmp_path), order, "full").predict(PAIRS)
    expected = plain(model).sigmoid()[:, 0].numpy()
    assert table[column].to_numpy() == pytest.approx(expected, abs=1e-5)
    assert table.prediction.tolist() == [column if p > 0.5 else f"non-{column}" for p in expected]


@pytest.mark.parametrize("order", [None, "entailment,non-entailment"])
def test_one_output_is_not_assumed_to_be_entailment(tmp_path, order):
    with pytest.raises(InputError, match=r"one output.*--labels entailment.*function"):
        load_classifier(tiny.save(tiny.classifier(labels=["LABEL_0"]), tmp_path), order)


@pytest.mark.parametrize(
    ("kind", "auto"), [("gpt2", "AutoModelForCausalLM"), ("bart", "AutoModelForSeq2SeqLM")]
)
def test_a_text_generator_is_told_what_to_do(tmp_path, kind, auto):
    with pytest.raises(InputError, match=r"nlikit train.*function"):
        load_classifier(tiny.save(tiny.classifier(kind, None, auto=auto), tmp_path))
    assert load_trainable(str(tmp_path)).labels == CLASSES


def test_albert_trains_its_shared_layer_as_its_top_layers(tmp_path):
    start = Architecture(model=tiny.save(tiny.classifier("albert"), tmp_path), top_layers=2)
    fixed = {name for name, part in start.build(None, PAIRS).named_parameters() if not part.requires_grad}
    assert {name.split(".")[2] for name in fixed} == {"embeddings"}
    with pytest.raises(InputError, match="no separate layers"):
        start.replace(top_layers=None, frozen_layers=1).build(None, PAIRS)


# Folders


def test_an_ordinary_folders_fingerprint_is_that_of_its_files(tmp_path):
    tiny.save(tiny.classifier(), tmp_path)
    assert checkpoint_fingerprint(tmp_path) == files_fingerprint(tmp_path.iterdir())


def test_a_cached_answer_loads_no_model(tmp_path, monkeypatch):
    first = load_classifier(tiny.save(tiny.classifier(), tmp_path)).predict(PAIRS)
    monkeypatch.setattr(load, "load_model", None)
    assert load_classifier(str(tmp_path)).predict(PAIRS).equals(first)


def test_a_trainers_folder_stands_for_its_best_checkpoint_or_its_last(tmp_path, caplog):
    models = {step: tiny.classifier(seed=step) for step in (9, 10)}
    for step, model in models.items():
        model.save_pretrained(tmp_path / f"checkpoint-{step}")
    (tmp_path / "checkpoint-11").mkdir()
    tiny.tokenizer().save_pretrained(tmp_path)
    assert_scores_as(tmp_path, plain(models[10]))
    assert "checkpoint-10 is used" in caplog.text
    state = {"best_model_checkpoint": "elsewhere/checkpoint-9"}
    (tmp_path / "checkpoint-10/trainer_state.json").write_text(json.dumps(state))
    assert_scores_as(tmp_path, plain(models[9]))


# Adapters


def adapt(tmp_path, kind="bert", base=None, where="tuned", labels=CLASSES, method="LoraConfig", **settings):
    """An adapter with a head of its own, as peft saves it."""
    import peft
    from transformers import AutoModelForSequenceClassification

    base = tiny.save(base or tiny.classifier(kind), tmp_path / "base")
    model = AutoModelForSequenceClassification.from_pretrained(base, id2label=dict(enumerate(labels)))
    adapted = peft.get_peft_model(model, getattr(peft, method)(task_type="SEQ_CLS", **settings)).eval()
    for parameter in adapted.parameters():
        if parameter.requires_grad:
            torch.nn.init.normal_(parameter, std=0.3)
    adapted.save_pretrained(tmp_path / where)
    return adapted, tmp_path / where


@pytest.mark.parametrize(
    "options",
    [
        {"where": "base"},
        {"kind": "roberta", "use_dora": True},
        {"kind": "gpt2", "fan_in_fan_out": True},
        {"method": "IA3Config"},
    ],
)
def test_an_adapter_is_merged_to_score_and_to_train(tmp_path, options):
    adapted, folder = adapt(tmp_path, **options)
    assert_scores_as(folder, plain(adapted))
    assert all(parameter.requires_grad for parameter in load_trainable(str(folder)).parameters())
    assert_scores_as(unmoved(folder, tmp_path / "out"), plain(adapted))
    assert not list((tmp_path / "out").glob("adapter*"))


def test_an_adapter_brings_the_head_that_its_base_lacks(tmp_path):
    adapted, folder = adapt(
        tmp_path, "roberta", tiny.classifier("roberta", None, auto="AutoModelForMaskedLM")
    )
    assert_scores_as(folder, plain(adapted), ORDER, order=ORDER)
    adapted.config.save_pretrained(folder)
    assert_scores_as(folder, plain(adapted))


def test_an_adapter_that_left_a_part_of_its_head_unsaved_is_refused(tmp_path):
    _, folder = adapt(tmp_path, base=tiny.classifier(labels=None, auto="AutoModelForMaskedLM"))
    with pytest.raises(InputError, match=r"bert\.pooler"):
        load_classifier(str(folder), CLASSES)


def test_an_adapter_follows_its_base(tmp_path):
    _, folder = adapt(tmp_path)
    network, fingerprint = load_trainable(str(folder)), checkpoint_fingerprint(folder)
    before = {name: value.clone() for name, value in network.state_dict().items()}
    tiny.save(tiny.classifier(seed=1), tmp_path / "other")
    shutil.copyfile(tmp_path / "other/model.safetensors", tmp_path / "base/model.safetensors")
    assert checkpoint_fingerprint(folder) != fingerprint
    torch.testing.assert_close(network.state_dict(), before)
    shutil.rmtree(tmp_path / "base")
    with pytest.raises(InputError, match=r"base_model_name_or_path.*not a folder"):
        load_classifier(str(folder))


def test_an_adapter_that_cannot_be_merged_or_has_gaps_is_refused(tmp_path):
    _, folder = adapt(tmp_path, where="prompt", method="PromptTuningConfig", num_virtual_tokens=2)
    with pytest.raises(InputError, match=r"cannot be merged.*function"):
        load_classifier(str(folder))
    _, folder = adapt(tmp_path, target_modules=["query"])
    edit_json(folder / "adapter_config.json", target_modules=["query", "key"])
    with pytest.raises(InputError, match="missing adapter keys"):
        load_classifier(str(folder))


@pytest.mark.parametrize("kind", ["albert", "adapter"])
def test_it_is_hardened_into_an_ordinary_checkpoint(tmp_path, shared, kind):
    model = adapt(tmp_path)[1] if kind == "adapter" else tiny.save(tiny.classifier(kind), tmp_path / "base")
    (data := tmp_path / "data").mkdir()
    (data / "nltk_data").symlink_to(shared / "data/nltk_data")
    recipe = {"pairs": dict.fromkeys(INGREDIENTS, 0) | {"swap": 30}, "top_layers": 1}
    pairs = tiny.cued_pairs(60)
    nlikit.harden(model, tmp_path / "out", train=pairs, keep=pairs, recipe=recipe, data=data)
    before, after = (load_trainable(str(name)).model.state_dict() for name in (model, tmp_path / "out"))
    moved = " ".join(name for name in before if not torch.equal(before[name], after[name]))
    assert "attention" in moved and "embeddings" not in moved


def test_an_adapter_brings_the_embeddings_of_its_new_tokens(tmp_path):
    import peft

    model, tokenizer = tiny.classifier(), tiny.tokenizer()
    model.name_or_path = tiny.save(model, tmp_path / "base")
    tokenizer.add_tokens(["zeppelin"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    adapted = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)).eval()
    adapted.save_pretrained(tmp_path / "tuned", save_embedding_layers=True)
    tokenizer.save_pretrained(tmp_path / "tuned")
    pairs = PAIRS.assign(hypothesis="a zeppelin")
    assert_scores_as(tmp_path / "tuned", plain(adapted, tokenizer, pairs), pairs=pairs)


# The fast path


@pytest.mark.parametrize(
    ("broken", "used"),
    [([PackedTransformer], Transformer), ([PackedTransformer, Transformer], PlainTransformer)],
)
def test_a_fast_path_that_errs_gives_way_and_says_so(tmp_path, monkeypatch, caplog, broken, used):
    for way in broken:
        monkeypatch.setattr(way, "forward", lambda *both, right=way.forward: right(both[0], both[1][::-1]))
    model = tiny.classifier()
    assert_scores_as(tiny.save(model, tmp_path), plain(model))
    assert "through plain transformers" in caplog.text
    assert type(load_trainable(str(tmp_path))) is used


def test_a_model_that_sees_its_padding_is_trained_pair_by_pair(tmp_path, monkeypatch):
    monkeypatch.setitem(tiny.SHAPES, "fnet", {"hidden_size": 16, "num_hidden_layers": 2})
    model, folder = tiny.classifier("fnet"), tmp_path / "model"
    assert type(load_trainable(tiny.save(model, folder))) is PlainTransformer
    assert_scores_as(unmoved(folder, tmp_path / "out"), plain(model))


def test_the_checks_leave_the_random_stream_to_the_new_head(tmp_path):
    from transformers import AutoModelForSequenceClassification

    folder = tiny.save(tiny.classifier(labels=None, auto="AutoModelForMaskedLM"), tmp_path)
    torch.manual_seed(3)
    expected, then = AutoModelForSequenceClassification.from_pretrained(folder, num_labels=3), torch.rand(1)
    torch.manual_seed(3)
    torch.testing.assert_close(load_trainable(folder).model.state_dict(), expected.state_dict())
    assert torch.rand(1) == then
