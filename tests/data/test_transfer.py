"""Each fault of a network, from a loopback server, met by the corpora's, NLTK's and the hub's downloads."""

import hashlib
import io
import os
import socket
import ssl
import subprocess
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import close_session, constants

from nlikit.chapters.augment import sentences
from nlikit.data import download
from nlikit.data.corpora import Corpora
from nlikit.data.download import Corpus, File, Part, Route
from nlikit.data.download.registry import CORPORA
from nlikit.data.vectors import load_vectors
from nlikit.errors import InputError

ROWS = b'{"premise": "A cat sat.", "hypothesis": "It sat.", "label": "entailment"}\n' * 4


class Handler(BaseHTTPRequestHandler):
    """Meets each GET with the next of the server's `faults`, and with its `body` once they run out."""

    def do_HEAD(self):
        self.answer(self.server.head)

    def do_CONNECT(self):
        self.answer(407)

    def do_GET(self):
        self.server.asked.append(self)
        fault, body = self.server.faults.pop(0) if self.server.faults else 200, self.server.body
        if fault != "hang up":
            self.answer(200 if fault in ("drop", "stall") else fault)
            self.wfile.write(body[: len(body) // 2] if fault in ("drop", "stall") else body)
        if fault == "stall":
            self.server.over.wait()

    def answer(self, status):
        self.send_response(status)
        headers = {"Content-Length": len(self.server.body), "ETag": "1", "X-Repo-Commit": "a" * 40}
        for name, value in (headers | ({"Retry-After": self.server.wait} if status == 429 else {})).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The pauses that were asked for. None is taken."""
    asked = []
    monkeypatch.setattr(time, "sleep", asked.append)
    return asked


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Starts the server, which stands in for the hub too and publishes the corpus `mine`."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.over, server.wait = [], threading.Event(), 7
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name == "HF_HUB_OFFLINE"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_TOKEN", "made-up")

    def start(*faults, body=ROWS, head=200, certificate=None):
        server.faults, server.body, server.head = list(faults), body, head
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        if "stall" in faults:
            monkeypatch.setattr(download, "STALL_SECONDS", 0.3)
        server.url = f"http{'s' * bool(certificate)}://127.0.0.1:{server.server_port}"
        publish(monkeypatch, f"{server.url}/test.jsonl")
        settings = {
            "ENDPOINT": f"{server.url}/hub",
            "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/hub/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": False,
            "HF_HUB_DOWNLOAD_TIMEOUT": 0.1 if "stall" in faults else 10,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        return server

    yield start
    server.over.set()
    server.shutdown()
    server.server_close()
    close_session()


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "self-signed.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=loopback"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", path, "-out", path]
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    return path


def publish(monkeypatch, url, parse=None):
    route = Route([Part(File(url), parse=parse)])
    monkeypatch.setitem(CORPORA, "mine", Corpus(lambda split: iter([route]), "Me", {"test": 4}))


def load():
    return Corpora().load("mine", "test")


def zipped(member, text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, text)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("faults", "waited"),
    [
        ([429], [1]),
        ([503, 502], [1, 2]),
        (["hang up", "drop"], [1, 2]),
        (["drop", 429], [1, 2]),
    ],
    ids=str,
)
def test_a_passing_fault_is_waited_out(serve, pauses, faults, waited):
    server = serve(*faults)
    assert load()["hypothesis"].tolist() == ["It sat."] * 4
    assert (len(server.asked), pauses) == (len(faults) + 1, waited)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (403, "403 Client Error: Forbidden"),
        (429, "429 Client Error"),
        (503, "503 Server Error"),
        ("hang up", "closed connection without response"),
        ("drop", "IncompleteRead"),
        ("stall", "timed out"),
    ],
)
def test_a_lasting_fault_is_named_with_the_remedy(serve, cache, nlikit_command, fault, cause):
    server = serve(*[fault] * 9)
    status, _, messages = nlikit_command("data", "get", "mine")
    assert (status, len(server.asked)) == (2, 3)
    assert cause in messages and f"save it as {cache / 'data/mine/test.jsonl'}" in messages
    assert [path.name for path in (cache / "data").iterdir()] == [".locks"]


def test_requests_name_nlikit_and_only_the_hub_gets_the_token(serve, tmp_path):
    server = serve()
    for url in (f"{server.url}/hub/file", f"{server.url}/hubris/file"):
        download.fetch(File(url), tmp_path / "file")
    assert [request.headers["User-Agent"][:7] for request in server.asked] == ["nlikit/"] * 2
    assert [request.headers["Authorization"] for request in server.asked] == ["Bearer made-up", None]


def test_no_network_fails_within_seconds(serve, pauses, monkeypatch):
    serve()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        publish(monkeypatch, f"http://127.0.0.1:{closed.getsockname()[1]}/test.jsonl")
        with pytest.raises(InputError, match="Connection refused"):
            load()
    assert pauses == [1, 2]


def test_a_network_that_never_answers_is_given_up(serve, pauses, monkeypatch):
    serve()
    monkeypatch.setattr(download, "CONNECT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        publish(monkeypatch, f"https://127.0.0.1:{silent.getsockname()[1]}/test.jsonl")
        with pytest.raises(InputError, match="timed out"):
            load()
    assert pauses == [1, 2]


def test_an_untrusted_certificate_is_named_and_the_remedy_works(serve, certificate, pauses, monkeypatch):
    serve(certificate=certificate)
    with pytest.raises(InputError, match=r"certificate verify failed: self.signed"):
        load()
    assert pauses == [1, 2]
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    assert len(load()) == 4


def test_whatever_a_parser_raises_is_an_input_error_with_that_cause(serve, monkeypatch):
    def parse(file):
        raise RuntimeError("the file is encrypted")

    publish(monkeypatch, f"{serve().url}/test.jsonl", parse)
    with pytest.raises(InputError, match="the file is encrypted") as error:
        load()
    assert isinstance(error.value.__cause__.__cause__, RuntimeError)


@pytest.fixture
def wordnet(serve, monkeypatch):
    """The server as a proxy, with a stand-in for WordNet."""
    body = zipped("wordnet/README", "words")
    server = serve(body=body)
    monkeypatch.setitem(sentences._CHECKSUMS, "corpora/wordnet", f"sha256:{hashlib.sha256(body).hexdigest()}")
    monkeypatch.setattr("nltk.data.path", [])
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, server.url)
    return server


def test_nltk_data_comes_through_a_proxy_even_where_new_files_are_shared(wordnet, cache, monkeypatch):
    monkeypatch.setattr(
        sentences, "github", lambda _, __, path, pin: File(f"http://nltk.invalid/{path}", pin)
    )
    wordnet.faults = [503]
    umask = os.umask(0o002)
    try:
        sentences.require_wordnet([])
    finally:
        os.umask(umask)
    assert wordnet.asked[-1].path == "http://nltk.invalid/packages/corpora/wordnet.zip"
    assert (cache / "nltk_data/corpora/wordnet.zip").read_bytes() == wordnet.body


def test_a_proxy_that_refuses_nltk_data_is_named(wordnet):
    with pytest.raises(InputError, match=r"proxy.*407.*NLTK_DATA"):
        sentences.require_wordnet([])


def test_word_vectors_come_from_the_hub_after_a_dropped_connection(serve):
    serve("drop", body=zipped("glove.6B.50d.txt", "dog 7.0\n"))
    assert load_vectors("glove.6B.50d").words == ["dog"]


@pytest.mark.parametrize(
    ("head", "fault", "cause"),
    [
        (403, 200, "403 Forbidden"),
        (429, 200, "429 Too Many Requests"),
        (503, 200, "503 Service Unavailable"),
        (200, "drop", "peer closed connection"),
        (200, "stall", "timed out"),
    ],
)
def test_a_failure_of_the_hub_client_keeps_its_cause(serve, head, fault, cause):
    serve(*[fault] * 9, head=head)
    with pytest.raises(InputError, match=rf"^Cannot fetch glove\.6B\.zip .*{cause}.*Put glove\.6B\.50d\.txt"):
        load_vectors("glove.6B.50d")


def test_the_hub_clients_certificate_failure_is_reported_as_one(serve, certificate):
    serve(certificate=certificate)
    with pytest.raises(InputError, match=r"certificate verify failed"):
        load_vectors("glove.6B.50d")
