"""The model hub, played by a loopback server."""

import hashlib
import json
import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version
from itertools import product
from urllib.parse import unquote, urlsplit

import pytest
import tiny
import torch
from huggingface_hub import close_session, constants
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import nlikit
from nlikit.errors import InputError
from nlikit.models.checkpoint import checkpoint_fingerprint, locate
from nlikit.models.hub import download


def sha(content):
    return hashlib.sha1(content).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """Serves a folder for each revision of org/name. Its `fault` meets each URL that has `faulty` in it."""

    def do_GET(self):
        path, server = unquote(urlsplit(self.path).path), self.server
        fault = server.fault if server.faulty in path else None
        if fault == "hang up":
            return
        commits = {sha(folder.name.encode()): folder for folder in server.root.iterdir()}
        commit = next((commit for commit in commits if commit in path), None)
        named = sha(path.partition("/tree/")[2].encode())
        if "/tree/" in path and (commit := commit or (named if named in commits else None)):
            files = [file for file in commits[commit].rglob("*") if file.is_file()]
            body = json.dumps([self.entry(file, commits[commit]) for file in files]).encode()
        elif "/tree/" in path:
            body, fault = b"", 404
        elif "/resolve/" in path:
            revision, _, name = path.partition("/resolve/")[2].partition("/")
            commit = commit or sha(revision.encode())
            file = commits.get(commit, server.root) / name
            body, fault = (file.read_bytes(), fault) if file.is_file() else (b"", 404)
        else:
            commit = sha((path.partition("/revision/")[2] or "main").encode())
            fault = fault or (None if commit in commits else 404)
            body = json.dumps({"id": "org/name", "sha": commit}).encode()
        self.send_response(fault if isinstance(fault, int) else 200)
        for name, value in {"Content-Length": len(body), "ETag": sha(body), "X-Repo-Commit": commit}.items():
            self.send_header(name, value)
        if server.gated:
            self.send_header("X-Error-Code", "GatedRepo")
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(b"" if fault == "drop" else body)

    do_HEAD = do_GET

    def entry(self, file, folder):
        name = file.relative_to(folder).as_posix()
        return {"type": "file", "path": name, "size": file.stat().st_size, "oid": sha(file.read_bytes())}

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.root, server.fault, server.faulty = tmp_path / "revisions", None, ""
    server.gated = False
    (server.root / "main").mkdir(parents=True)
    url = f"http://127.0.0.1:{server.server_port}"
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "HF_HUB_OFFLINE"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.setattr(time, "sleep", lambda _: None)
    settings = {
        "ENDPOINT": url,
        "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    close_session()
    threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
    close_session()
    download.cache_clear()


def test_a_revision_and_a_subfolder_are_fetched_and_nothing_else(hub):
    places = {"": "main", "@v2": "v2", "/small/en": "main/small/en", "/small@v2": "v2/small"}
    models = {place: tiny.classifier(seed=seed) for seed, place in enumerate(places.values())}
    for place, model in models.items():
        tiny.save(model, hub.root / place)
    for name in (
        "bpe.codes",
        "chat_template.jinja",
        "pytorch_model.bin",
        "own.py",
        "consolidated.safetensors",
    ):
        (hub.root / "main" / name).write_text(name)
    fetched = {path.name for path in locate("org/name").model.iterdir()}
    assert fetched == {
        "bpe.codes",
        "chat_template.jinja",
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    }
    for ending, place in (places | {"@v2/small": "v2/small"}).items():
        tiny.assert_scores_as(f"org/name{ending}", tiny.plain(models[place]))
    with pytest.raises(InputError, match="404"):
        locate("org/name@v3")
    with pytest.raises(InputError, match=r"no config\.json"):
        locate("org/name/large")


@pytest.mark.parametrize("cached_by", ["nlikit", "transformers"])
def test_a_cached_model_loads_whatever_is_wrong_with_the_hub(hub, monkeypatch, cached_by):
    tiny.save(model := tiny.classifier(), hub.root / "main")
    if cached_by == "nlikit":
        locate("org/name")
    else:
        for auto in (AutoTokenizer, AutoModelForSequenceClassification):
            auto.from_pretrained("org/name", cache_dir=constants.HF_HUB_CACHE)
    # Version 1 of the hub's client does not turn to the cache when the server hangs up.
    faults = [429, 503] if version("huggingface_hub").startswith("1.") else [429, 503, "hang up"]
    for hub.faulty, hub.fault in product(["/api/", ""], faults):
        download.cache_clear()
        tiny.assert_scores_as("org/name", tiny.plain(model))
    download.cache_clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    tiny.assert_scores_as("org/name", tiny.plain(model))


def test_a_checkpoint_has_one_fingerprint_on_the_hub_and_in_a_folder(hub):
    tiny.save(tiny.classifier(), hub.root / "main")
    tiny.save(tiny.classifier(seed=1), hub.root / "main/other")
    (hub.root / "main/results.json").write_text("{}")
    assert checkpoint_fingerprint("org/name") == checkpoint_fingerprint(hub.root / "main")


def test_a_cached_model_is_found_in_silence(hub, capfd):
    tiny.save(tiny.classifier(), hub.root / "main")
    first = locate("org/name")
    download.cache_clear()
    capfd.readouterr()
    assert locate("org/name") == first and capfd.readouterr() == ("", "")


def test_a_sharded_model_that_transformers_cached_loads_offline(hub, monkeypatch):
    (model := tiny.classifier()).save_pretrained(hub.root / "main", max_shard_size="8KB")
    tiny.tokenizer().save_pretrained(hub.root / "main")
    (hub.root / "main/results.json").write_text("{}")
    for auto in (AutoTokenizer, AutoModelForSequenceClassification):
        auto.from_pretrained("org/name", cache_dir=constants.HF_HUB_CACHE)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert len(locate("org/name").model_files()) > 1
    tiny.assert_scores_as("org/name", tiny.plain(model))


def test_shards_are_fetched_and_a_pickle_only_where_there_is_nothing_else(hub):
    (model := tiny.classifier()).save_pretrained(hub.root / "main", max_shard_size="8KB")
    tiny.tokenizer().save_pretrained(hub.root / "main")
    tiny.save(model, hub.root / "old")
    (hub.root / "old/model.safetensors").unlink()
    torch.save(model.state_dict(), hub.root / "old/pytorch_model.bin")
    for name in ("org/name", "org/name@old"):
        tiny.assert_scores_as(name, tiny.plain(model))


def test_a_gated_model_says_how_to_get_access(hub):
    tiny.save(tiny.classifier(), hub.root / "main")
    hub.fault, hub.gated = 403, True
    with pytest.raises(InputError, match=r"is gated\. Ask for access .* `hf auth login`"):
        locate("org/name")


def test_a_result_names_the_commit_that_was_scored(hub, tmp_path):
    tiny.save(tiny.classifier(), hub.root / "main")
    nlikit.evaluate("org/name", file=tiny.PAIRS).save(tmp_path / "out")
    assert nlikit.Evaluation.load(tmp_path / "out").to_json()["commit"] == sha(b"main")
    assert sha(b"main") in (tmp_path / "out/report.html").read_text()


def test_a_trainers_checkpoint_takes_the_tokeniser_above_it(hub):
    (model := tiny.classifier()).save_pretrained(hub.root / "main/checkpoint-5")
    tiny.tokenizer().save_pretrained(hub.root / "main")
    tiny.assert_scores_as("org/name/checkpoint-5", tiny.plain(model))


@pytest.mark.parametrize("faulty", ["/api/", "model.safetensors"])
@pytest.mark.parametrize("fault", [403, 429, 503, "hang up", "drop"])
def test_a_failed_download_names_its_cause_and_can_be_repeated(hub, nlikit_command, tmp_path, faulty, fault):
    tiny.save(model := tiny.classifier(), hub.root / "main")
    tiny.PAIRS.to_csv(tmp_path / "pairs.csv", index=False)
    hub.fault, hub.faulty = fault, faulty
    status, _, messages = nlikit_command("eval", "org/name", "--file", tmp_path / "pairs.csv")
    reason = messages.partition("Cannot fetch org/name from the model hub: ")[2].splitlines()[0]
    cause = {"hang up": "disconnected", "drop": "peer closed connection"}.get(fault, f"{fault} ")
    assert status == 2 and cause in reason
    hub.fault = None
    tiny.assert_scores_as("org/name", tiny.plain(model))


@pytest.mark.parametrize("name", ["./absent", "/absent/model", "~/absent", "runs/first/absent", "runs/best"])
def test_a_mistyped_path_is_not_sent_to_the_hub(hub, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").mkdir()
    with pytest.raises(InputError, match=r"is not a folder, (nor a name on the model hub|though runs is)"):
        locate(name)


def test_a_name_that_the_hub_does_not_allow_is_refused(hub):
    with pytest.raises(InputError, match="Cannot fetch run--3"):
        locate("run--3")
