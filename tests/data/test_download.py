"""Every route, end to end, against a loopback server that holds made-up rows in the publishers' layouts."""

import hashlib
import io
import json
import os
import socket
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit

import pandas as pd
import pytest
from requests.adapters import HTTPAdapter

from nlikit.data import corpora, download
from nlikit.data.benchmark import Benchmark
from nlikit.data.corpora import Corpora
from nlikit.data.download import HUB_COMMITS, File
from nlikit.data.download.registry import CORPORA
from nlikit.errors import InputError

E, N, C, NOT_E = "entailment", "neutral", "contradiction", "non-entailment"
PREMISES = ["A cat sat.", '"Go, she said', "Café\u2028open\x85late."]
HYPOTHESES = ["n/a", "None", "null"]
VERIFY, PUBLISHED = download.verify, dict(CORPORA)
RTE_HUB = f"glue/resolve/{HUB_COMMITS['nyu-mll/glue']}/rte/validation-00000-of-00001.parquet"


class Web(ThreadingHTTPServer):
    """Answers a request with the file in `files` whose name ends the URL."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.files, self.fetched = {}, []
        self.sent = lambda body: body

    def lookup(self, url):
        return next((body for name, body in self.files.items() if url.endswith("/" + name)), None)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = unquote(self.path)
        self.server.fetched.append(url)
        if (body := self.server.lookup(url)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(self.server.sent(body))

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def web(monkeypatch):
    """Diverts every request to the stand-in, and pins each checksum to the file that the stand-in has."""
    server, send = Web(), HTTPAdapter.send

    def divert(adapter, request, **options):
        request.url = f"{server.address}/{quote(request.url)}"
        return send(adapter, request, **options | {"proxies": {}})

    def verify(file, path):
        if file.checksum and (body := server.lookup(file.url)):
            blob = hashlib.sha1(f"blob {len(body)}\0".encode() + body).hexdigest()
            pin = f"git:{blob}" if "git:" in file.checksum else f"sha256:{hashlib.sha256(body).hexdigest()}"
            file = replace(file, checksum=pin)
        VERIFY(file, path)

    monkeypatch.setattr(HTTPAdapter, "send", divert)
    for name, corpus in CORPORA.items():  # The made-up splits are tiny.
        monkeypatch.setitem(CORPORA, name, replace(corpus, sizes=dict.fromkeys(corpus.sizes, 2)))
    monkeypatch.setattr(download, "verify", verify)
    monkeypatch.setattr(corpora, "verify", verify)
    monkeypatch.setattr(download, "RETRIES", 0)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def table(names, labels, **columns):
    premise, hypothesis, label = names.split()
    return pd.DataFrame({premise: PREMISES, hypothesis: HYPOTHESES, label: labels, **columns})


def plain(labels=(0, 1, 2), **columns):
    return table("premise hypothesis label", labels, **columns)


def sentences(labels=(E, N, C), **columns):
    return table("sentence1 sentence2 gold_label", labels, sentence1_parse="(ROOT)", **columns)


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows.to_dict("records")).encode()


def tsv(rows, header=True):
    lines = [rows.columns] * header + rows.astype("str").to_numpy().tolist()
    return "".join("\t".join(line) + "\r\n" for line in lines).encode()


def zipped(name, members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, body in members.items():
            archive.writestr(f"__MACOSX/{member}", b"\0clutter")
            archive.writestr(member, body)
    return {name: buffer.getvalue()}


def on_hub(repo, path, rows):
    commit = HUB_COMMITS.get(repo, "main")
    return {f"datasets/{repo}/resolve/{commit}/{path}-00000-of-00001.parquet": rows.to_parquet()}


def union(files):
    return {name: body for some in files for name, body in some.items()}


def by_hand(root, name, number, body):
    corpus, split = name.split("/")
    (root / corpus).mkdir(parents=True, exist_ok=True)
    (root / corpus / list(CORPORA[corpus].routes(split))[number].by_hand.name).write_bytes(body)


def in_cache(cache):
    paths = (path.relative_to(cache / "data") for path in (cache / "data").rglob("*"))
    return sorted(path.as_posix() for path in paths if path.parts[0] != ".locks")


def anli_zip(version, premise):
    def rows(number):
        return jsonl(table(f"{premise} hypothesis label", list("enc"), uid=f"r{number}", genre="wiki"))

    return zipped(f"anli/anli_{version}.zip", {f"anli_{version}/R{n}/dev.jsonl": rows(n) for n in (1, 2, 3)})


def white_records():
    def record(text, hypothesis, label, split):
        fields = {"provenance": "x: y", "index": 7, "text": text, "hypothesis": hypothesis, "entailed": label}
        return "".join(f"{key}: {value}\n" for key, value in {**fields, "partof": split}.items())

    dev = map(record, PREMISES, HYPOTHESES, ["not-entailed", "entailed", "entailed"], ["dev"] * 3)
    return "\n".join([record("At 3: tea", "other", "entailed", "train"), *dev, ""]).encode()


def white_table():
    dev = table("text hypothesis label", [0, 1, 1], partof="dev", index=7)
    return pd.concat([dev.assign(partof="train", label=0), dev], ignore_index=True)


def dnc_files(split, names):
    rows = table("context hypothesis label", [4, 5, 5], **{"binary-label": [False, True, True], "pair-id": 9})
    return {f"{split}/recast_{name}.json": rows.to_json(orient="records").encode() for name in names}


def sick_text():
    rows = table("sentence_A sentence_B entailment_label", [E.upper(), "NEUTRAL ", C.upper()], pair_ID=4)
    rows = rows.assign(sentence_A=rows["sentence_A"] + " ", relatedness_score=3.6)
    return tsv(pd.concat([rows.assign(SemEval_set=name) for name in ("TRAIN", "TRIAL ", "TEST")]))


def litl(path):
    rows = plain([E, N, C], pairID="1e", round=["round1", "round1", "round5"], annotator_labels=[[E]] * 3)
    return {f"NLI_data/{path}_combined.jsonl": jsonl(rows)}


def thrice(values):
    return [value for value in values for _ in range(3)]


DNC = ["factuality", "kg_relations", "megaveridicality", "ner", "puns", "sentiment", "verbcorner", "verbnet"]
DNC_TRAIN = [f"{name}_data{shard}" for name in DNC for shard in (["_1", "_2"] if name == "ner" else [""])]
WHITE = ["dpr", "fnplus", "sprl"]
TWO_WAY = {"IS_SD": [NOT_E, E, E], "LI_TS": ["non-contradiction", C, C]}
TAGS = {
    "Lexical Semantics": "",
    "Predicate-Argument Structure": "",
    "Logic": "A;B",
    "Knowledge": "",
    "Domain": "News",
}
TAGGED = {
    "lexical_semantics": "",
    "predicate_argument_structure": "",
    "logic": "A;B",
    "knowledge": "",
    "domain": "News",
}
HANS = {"heuristic": "subsequence", "subcase": "sn_NP/S", "template": "temp1"}
HANS_ROWS = {"id": ["ex0", "ex1", "ex2"], "label": [E, NOT_E, NOT_E], **HANS}
LITL_ROWS = {"id": "1e", "round": [1, 1, 5], "annotator_labels": [[E]] * 3}
BREAKING = sentences(pairID=3107, category="colors", label=[0, 1, 2])

# For each split and each of its routes in order: the files, and the columns that must come out. The labels
# are entailment, neutral, contradiction unless they are given.
ROUTES = {
    "mnli/dev_matched": [
        (
            on_hub(
                "nyu-mll/multi_nli",
                "data/validation_matched",
                plain(pairID="1e", genre="oup", premise_parse="()"),
            ),
            {"id": "1e", "genre": "oup"},
        ),
        (
            zipped(
                "multinli_1.0.zip",
                {"multinli_1.0/multinli_1.0_dev_matched.jsonl": jsonl(sentences(pairID="1e", genre="oup"))},
            ),
            {"id": "1e", "genre": "oup"},
        ),
    ],
    "snli/dev": [
        (on_hub("stanfordnlp/snli", "plain_text/validation", plain()), {"id": ["0", "1", "2"]}),
        (zipped("snli_1.0.zip", {"snli_1.0/snli_1.0_dev.jsonl": jsonl(sentences(pairID="x"))}), {"id": "x"}),
    ],
    "snli/test_hard": [
        ({"snli_1.0_test_hard.jsonl": jsonl(sentences(pairID="x"))}, {"id": "x"}),
    ],
    "anli/dev": [
        (
            union(
                on_hub("facebook/anli", f"plain_text/dev_r{n}", plain(uid="u", reason="")) for n in (1, 2, 3)
            ),
            {"id": "u", "round": thrice([1, 2, 3])},
        ),
        *[
            (files, {"id": thrice(["r1", "r2", "r3"]), "round": thrice([1, 2, 3]), "genre": "wiki"})
            for files in (anli_zip("v1.0", "context"), anli_zip("v0.1", "premise"))
        ],
    ],
    "dnli/dev": [
        (files, {"id": "7", "label": [NOT_E, E, E] * 3, "subset": thrice(WHITE)})
        for files in (
            union(on_hub("pietrolesci/recast_white", f"data/{name}", white_table()) for name in WHITE),
            zipped("inference_is_everything.zip", {f"{name}_data.txt": white_records() for name in WHITE}),
        )
    ],
    "dnc/train": [
        (
            dnc_files("train", DNC_TRAIN),
            {"id": "9", "label": [NOT_E, E, E] * 9, "subset": thrice(sorted([*DNC, "ner"]))},
        ),
    ],
    "hans/test": [
        (
            {
                "heuristics_evaluation_set.txt": tsv(
                    sentences([E, NOT_E, NOT_E], pairID=HANS_ROWS["id"], **HANS)
                )
            },
            HANS_ROWS,
        ),
    ],
    "breaking_nli/test": [
        (files, {"id": "3107", "category": "colors"})
        for files in (
            zipped("breaking_nli_dataset.zip", {"data/dataset.jsonl": jsonl(BREAKING.drop(columns="label"))}),
        )
    ],
    "stress_antonym/test": [
        (
            zipped(
                "download?id=1faGA5pHdu5Co8rFhnXn-6jbBYC2R1dhw&confirm=t",
                {
                    "Stress Tests/Antonym/multinli_0.9_antonym_matched.jsonl": jsonl(sentences()),
                    "Stress Tests/Antonym/multinli_0.9_antonym_mismatched.jsonl": jsonl(
                        sentences(C, pairID="1c", genre="oup")
                    ),
                },
            ),
            {"id": "1c", "label": C, "genre": "oup"},
        ),
    ],
    "rte/dev": [
        (files, {"id": "4", "label": [E, NOT_E, NOT_E]})
        for files in (
            on_hub("nyu-mll/glue", "rte/validation", table("sentence1 sentence2 label", [0, 1, 1], idx=4)),
            zipped(
                "RTE.zip",
                {
                    "RTE/dev.tsv": tsv(
                        table("sentence1 sentence2 label", [E, *["not_entailment"] * 2], index=4)
                    )
                },
            ),
        )
    ],
    "sick/dev": [
        (files, {"id": "4", "relatedness": 3.6})
        for files in (zipped("SICK.zip?download=1", {"SICK.txt": sick_text()}),)
    ],
    "scitail/train": [
        (files, {"id": ["0", "1", "2"], "label": [E, N, N]})
        for files in (
            on_hub("allenai/scitail", "snli_format/train", sentences([E, N, N])),
            zipped(
                "SciTailV1.1.zip",
                {"SciTailV1.1/tsv_format/scitail_1.0_train.tsv": tsv(plain(["entails", N, N]), header=False)},
            ),
        )
    ],
    "scitail/test": [
        (
            on_hub("allenai/scitail", "tsv_format/test", plain(["entails", N, N])),
            {"id": ["0", "1", "2"], "label": [E, N, N]},
        )
    ],
    "diagnostic/test": [
        (files, {"id": ["0", "1", "2"], **TAGGED})
        for files in (
            on_hub("pietrolesci/glue_diagnostics", "data/test", plain(**TAGS).rename(columns=str.lower)),
            {
                "diagnostic-full.tsv?dl=1": tsv(
                    table("Premise Hypothesis Label", [E, N, C], **TAGS).iloc[:, ::-1]
                )
            },
        )
    ],
    "litl_baseline/train": [(litl("1_Baseline_protocol/train_round5_baseline"), LITL_ROWS)],
    "litl_baseline/dev": [(litl("1_Baseline_protocol/val_round5_base"), LITL_ROWS)],
    "litl_lots/dev": [(litl("2_Ling_on_side_protocol/val_round5_LotS"), LITL_ROWS)],
    "litl_litl/train": [(litl("3_Ling_in_loop_protocol/train_round5_LitL"), LITL_ROWS)],
    "robust_nli/test": [
        (
            zipped(
                "robust_nli.txt.zip",
                {"robust_nli.txt": jsonl(table("prem hypo label", TWO_WAY["LI_TS"], idx=5, split="LI_TS"))},
            ),
            {"id": "5", "label": TWO_WAY["LI_TS"], "split": "LI_TS"},
        ),
    ],
}
TWO_WAY_ROWS = {"label": [E, NOT_E, NOT_E]}
MARKED = [[], [{"start": 0, "end": 2}], [{"start": 1, "end": 3}]]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def with_other_documents(records, field):
    """Each in front of another, since the dev split takes every other document."""
    return [one for n, record in enumerate(records) for one in (record, record | {field: f"other {n}"})]


def qags():
    def summary(article, sentence, votes):
        responses = [{"worker_id": 1, "response": vote} for vote in votes.split()]
        return {"article": article, "summary_sentences": [{"sentence": sentence, "responses": responses}]}

    summaries = list(map(summary, PREMISES, HYPOTHESES, ["yes no yes", "no yes no", "no no no"]))
    return lines(with_other_documents(summaries, "article"))


def ragtruth(task):
    def source(text, answer, spans):
        responses = [{"response": answer, "model": "m", "labels": [span | {"text": "x"} for span in spans]}]
        document = {"question": "?", "passages": text} if task == "qa" else text
        return {"source_id": 11317, "source": document, "responses": responses}

    trained_on = list(map(source, PREMISES, HYPOTHESES, MARKED))
    return lines([*trained_on, *(one | {"source_id": 1} for one in trained_on)])


def wice():
    return lines(
        {
            "meta": {"id": "d1"},
            "evidence": [text],
            "claim": claim,
            "label": label,
            "supporting_sentences": [[0]],
        }
        for text, claim, label in zip(
            PREMISES, HYPOTHESES, ["supported", "partially_supported", "not_supported"], strict=True
        )
    )


def contracts():
    def contract(text, name, choice):
        marks = [{"annotations": {name: {"choice": choice, "spans": [1]}}}]
        return {"id": 3, "text": text, "spans": [[0, 1], [2, 5]], "annotation_sets": marks}

    documents = list(map(contract, PREMISES, "abc", ["Entailment", "NotMentioned", "Contradiction"]))
    labels = {name: {"hypothesis": text} for name, text in zip("abc", HYPOTHESES, strict=True)}
    return json.dumps({"documents": documents, "labels": labels}).encode()


def numbered(count):
    return list(map(str, range(count)))


MONLI, REVISIONS = (
    ["pmonli", "nmonli_train", "nmonli_test"],
    ["original", "revised_premise", "revised_hypothesis"],
)
FEVER = table("evidence claim label", ["SUPPORTS", "NOT ENOUGH INFO", "REFUTES"])
TASKS = ["QA", "Summary", "Data2txt"]
ONE_ROUTE = {
    "monli/test": (
        {f"{name}.jsonl": jsonl(sentences([E, N, N], depth=1)) for name in MONLI},
        {"id": numbered(9), "label": [E, N, N] * 3, "subset": thrice(MONLI)},
    ),
    "nan_nli/test": ({"nan.csv": plain([E, N, C]).to_csv(index=False).encode()}, {"id": numbered(3)}),
    "counterfactual_snli/dev": (
        {f"{name}/dev.tsv": sentences().to_csv(sep="\t", index=False).encode() for name in REVISIONS},
        {"id": numbered(9), "subset": thrice(REVISIONS)},
    ),
    "wanli/test": (
        {
            f"WANLI/resolve/{HUB_COMMITS['alisawuffles/WANLI']}/test.jsonl": jsonl(
                table("premise hypothesis gold", [E, N, C], id=8, pairID="1")
            )
        },
        {"id": "8"},
    ),
    "fever_symmetric/dev": ({"fever_symmetric_dev.jsonl": jsonl(FEVER.assign(id="5"))}, {"id": "5"}),
    "vitaminc/test": (
        {
            f"vitaminc/resolve/{HUB_COMMITS['tals/vitaminc']}/test.jsonl": jsonl(
                FEVER.assign(revision_type="real")
            )
        },
        {"id": numbered(3), "subset": "real"},
    ),
    "stress_numerical/test": (
        zipped(
            "download?id=1faGA5pHdu5Co8rFhnXn-6jbBYC2R1dhw&confirm=t",
            {"Stress Tests/Numerical_Reasoning/multinli_0.9_quant_hard.jsonl": jsonl(sentences())},
        ),
        {"id": numbered(3)},
    ),
    "wice/dev": (
        {"claim/dev.jsonl": wice()},
        {"id": "d1", "supporting_sentences": [[[0]]] * 3, **TWO_WAY_ROWS},
    ),
    "qags/dev": (
        {f"mturk_{name}.jsonl": qags() for name in ("cnndm", "xsum")},
        {"id": numbered(6), "label": [E, NOT_E, NOT_E] * 2, "subset": thrice(["cnndm", "xsum"])},
    ),
    "ragtruth/dev": (
        {f"ragtruth_{task.lower()}.jsonl": ragtruth(task.lower()) for task in TASKS},
        {"id": "11317-m", "label": [E, NOT_E, NOT_E] * 3, "task_type": thrice(TASKS), "spans": MARKED * 3}
        | {"question": thrice(["?", None, None])},
    ),
    "factcg/train": (
        {
            "CG2C_doc.json": lines(
                {"text_a": text, "text_b": [claim], "orig_label": label}
                for text, claim, label in zip(PREMISES, HYPOTHESES, [1, 0, 0], strict=True)
            )
        },
        {"id": numbered(3), "label": [E, NOT_E, NOT_E]},
    ),
    "contractnli/dev": (
        zipped("contract-nli.zip", {"contract-nli/dev.json": contracts()}),
        {"id": ["3-a", "3-b", "3-c"], "evidence_spans": [[[2, 5]]] * 3},
    ),
}
ROUTES |= {name: [route] for name, route in ONE_ROUTE.items()}
RTE_ZIP = ROUTES["rte/dev"][1][0]


@pytest.mark.parametrize(("name", "number"), [(name, n) for name in ROUTES for n in range(len(ROUTES[name]))])
def test_the_first_route_is_downloaded_and_any_other_is_read_from_the_users_copy(web, cache, name, number):
    web.files, columns = ROUTES[name][number]
    if number:
        by_hand(cache / "data", name, number, *web.files.values())
    rows = Corpora().load(*name.split("/"))

    copies = max([3, *(len(values) for values in columns.values() if isinstance(values, list))]) // 3
    expected = pd.concat([plain([E, N, C])] * copies, ignore_index=True).assign(**columns)
    assert json.loads(rows.to_json()) == json.loads(expected.to_json())
    entry = corpora.read_manifest(cache / "data")[name]
    assert entry["rows"] == len(expected)
    assert entry["labels"] == expected["label"].value_counts().to_dict()
    assert bool(web.fetched) == (number == 0)
    assert not [path for path in in_cache(cache) if ".partial" in path]


def test_every_route_of_every_corpus_is_tried_above():
    for name, corpus in CORPORA.items():
        most = max(len(list(corpus.routes(split))) for split in corpus.sizes)
        assert max(len(ROUTES.get(f"{name}/{split}", [])) for split in corpus.sizes) == most, name


def test_checksums_and_commits_are_the_published_ones(shared):
    published = (shared / "reference" / "sources.md").read_text().splitlines()
    manifest = (shared / "more-data" / "manifest.json").read_text()
    routes = [
        route for corpus in CORPORA.values() for split in corpus.sizes for route in corpus.routes(split)
    ]
    files = {file for route in routes for file in route.files}
    pinned = [file for file in files if file.checksum]
    assert len(pinned) == 13
    for file in pinned:
        line = next(line for line in published if file.checksum.split(":")[1] in line)
        assert file.name in line or file.name == "robust_nli.txt.zip"
    for url in (urlsplit(file.url) for file in files):
        if url.hostname == "raw.githubusercontent.com":
            _, owner, repository, commit, *_ = url.path.split("/")
            at = f"{owner}/{repository}"
            assert any(f"{at}/{commit}" in line for line in published) or f"{at}@{commit}" in manifest


@pytest.mark.parametrize(
    ("name", "sample", "url", "members"),
    [
        ("snli/dev", "snli_1.0_dev.jsonl", "snli_1.0.zip", ["snli_1.0/snli_1.0_dev.jsonl"]),
        ("anli/dev", "anli.R1.dev.jsonl", "anli_v1.0.zip", [f"anli_v1.0/R{n}/dev.jsonl" for n in (1, 2, 3)]),
        (
            "breaking_nli/test",
            "breaking_nli.dataset.jsonl",
            "breaking_nli_dataset.zip",
            ["data/dataset.jsonl"],
        ),
        ("rte/dev", "rte.dev.tsv", "RTE.zip", ["RTE/dev.tsv"]),
        ("diagnostic/test", "diagnostic-full.tsv", "diagnostic-full.tsv?dl=1", []),
    ],
)
def test_the_authors_own_rows_come_out_as_in_a_ready_data_folder(
    web, cache, shared, name, sample, url, members
):
    body = (shared / "formats" / sample).read_bytes()
    web.files = zipped(url, dict.fromkeys(members, body)) if members else {url: body}
    by_hand(cache / "data", name, min(1, len(ROUTES[name]) - 1), web.files[url])
    downloaded, ready = (
        Corpora(folder).load(*name.split("/")).head(40) for folder in (None, shared / "data")
    )
    pd.testing.assert_frame_equal(downloaded, ready, check_like=True)


def test_only_the_test_split_of_dnc_has_winogender(web, shared):
    body = (shared / "formats" / "dnc.dev.recast_puns_data.json").read_bytes()
    web.files = {f"recast_{name}_data.json": body for name in [*DNC, "winogender"]}
    dev, test = Corpora().load("dnc", "dev"), Corpora().load("dnc", "test")
    assert set(test["subset"]) - set(dev["subset"]) == {"winogender"}
    ready = Corpora(shared / "data").load("dnc", "dev")
    puns = [
        rows[rows["subset"] == "puns"].head(40).drop(columns="id").to_dict("list") for rows in (dev, ready)
    ]
    assert puns[0] == puns[1]


def test_rows_without_a_gold_label_are_dropped_and_reported(web, caplog):
    web.files = on_hub("stanfordnlp/snli", "plain_text/test", plain([0, -1, 2]))
    rows = Corpora().load("snli", "test")
    assert rows[["hypothesis", "label"]].to_dict("list") == {"hypothesis": ["n/a", "null"], "label": [E, C]}
    assert "dropped 1 unlabelled row" in caplog.text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (plain(-1).to_parquet(), "no row has a label"),
        (plain([0, 2, 1]).to_parquet(), "row 2 has the label '2'"),
        (plain([0, 1, 1]).drop(columns="premise").to_parquet(), "no premise column"),
        (b"<html>Sign in</html>", "a web page"),
    ],
    ids=["unlabelled", "unknown label", "no premise", "web page"],
)
def test_a_file_that_is_not_the_corpus_is_refused(web, cache, body, cause):
    web.files = {RTE_HUB: body}
    with pytest.raises(InputError, match=cause):
        Corpora().load("rte", "dev")
    assert in_cache(cache) == []


def test_a_stalled_download_is_given_up(web, cache, monkeypatch):
    monkeypatch.setattr(download, "STALL_SECONDS", 0.05)
    over = threading.Event()
    web.files, web.sent = ROUTES["rte/dev"][0][0], lambda body: over.wait() and b""
    with pytest.raises(InputError, match=r"Cannot fetch validation.*timed out"):
        Corpora().load("rte", "dev")
    over.set()
    assert in_cache(cache) == []


@pytest.mark.parametrize("name", ["hans/test", "robust_nli/test"])
def test_a_file_with_another_checksum_is_refused(web, cache, monkeypatch, name):
    monkeypatch.setattr(download, "verify", VERIFY)
    web.files = ROUTES[name][0][0]
    with pytest.raises(InputError, match="does not have the published checksum"):
        Corpora().get(name)
    assert in_cache(cache) == []


def test_a_git_checksum_is_the_one_that_git_gives(tmp_path):
    (tmp_path / "file").write_bytes(b"hello\n")
    file = File("file", "git:ce013625030ba8dba906f756967f9e9ca394464a")
    VERIFY(file, tmp_path / "file")
    (tmp_path / "file").write_bytes(b"hullo\n")
    with pytest.raises(InputError):
        VERIFY(file, tmp_path / "file")


def test_dead_links_name_the_set_the_cause_and_the_way_by_hand(cache):
    with pytest.raises(InputError) as error:
        Corpora().load("rte", "dev")
    heading, hub, remedy = str(error.value).splitlines()
    assert heading == "Cannot get rte/dev:"
    assert RTE_HUB in hub and "404 Client Error" in hub
    assert f"glue/data/RTE.zip yourself and save it as {cache / 'data/rte/RTE.zip'}" in remedy
    assert in_cache(cache) == []


def test_with_no_network_the_error_says_what_to_put_where_and_doing_so_works(web, cache, tmp_path):
    web.files, web.address = RTE_ZIP, closed_port()
    with pytest.raises(InputError, match="Connection refused") as error:
        Corpora(tmp_path).load("rte", "dev")
    assert str(tmp_path / "rte/RTE.zip") in str(error.value)
    assert str(tmp_path / "rte/dev.jsonl.gz") in str(error.value)

    (tmp_path / "rte").mkdir()
    (tmp_path / "rte/RTE.zip").write_bytes(RTE_ZIP["RTE.zip"][:-9])
    with pytest.raises(InputError, match=r"RTE\.zip does not have the published checksum"):
        Corpora(tmp_path).load("rte", "dev")

    (tmp_path / "rte/RTE.zip").write_bytes(RTE_ZIP["RTE.zip"])
    assert Corpora(tmp_path).load("rte", "dev")["label"].tolist() == [E, NOT_E, NOT_E]
    assert [path.name for path in tmp_path.rglob("*")] == ["rte", "RTE.zip"]
    assert in_cache(cache) == ["manifest.json", "rte", "rte/dev.jsonl.gz"]


def test_offline_mode_asks_no_server(web, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    web.files = RTE_ZIP
    with pytest.raises(InputError, match="HF_HUB_OFFLINE is set"):
        Corpora().load("rte", "dev")
    assert web.fetched == []


def test_loading_fetches_one_split_once_and_get_fetches_the_rest(web):
    web.files = union(on_hub("nyu-mll/glue", f"rte/{split}", plain(1)) for split in ("train", "validation"))
    Corpora().load("rte", "dev")
    Corpora().load("rte", "dev")
    assert len(web.fetched) == 1
    got = Corpora().get("RTE")
    assert got.to_numpy().tolist() == [["rte", split, 3, True, "cache"] for split in ("train", "dev")]
    assert len(web.fetched) == 2


def test_an_archive_is_fetched_once_for_all_its_splits(web):
    web.files = ROUTES["sick/dev"][0][0]
    for split in ("test", "dev", "train"):
        assert len(Corpora().load("sick", split)) == 3
    assert len(web.fetched) == 1


def hans_and_merged():
    rows = sentences([E, NOT_E, NOT_E], heuristic="subsequence")
    rows = pd.concat([rows] * 20, ignore_index=True)
    rows = rows.assign(
        sentence2=[f"Number {n}." for n in rows.index],
        pairID=[f"ex{n}" for n in rows.index],
        subcase=[f"case{n // 10}" for n in rows.index],
    )
    merged = rows[["sentence1", "sentence2", "gold_label"]].assign(split="IS_SD")[::-1]
    archive = zipped("robust_nli.txt.zip", {"robust_nli.txt": jsonl(merged)})
    return {"heuristics_evaluation_set.txt": tsv(rows)}, archive


def test_on_a_fresh_cache_hans_has_its_categories(web):
    web.files = union(hans_and_merged())
    fresh, cached = (Benchmark(Corpora()).load("IS-SD").sample(12) for _ in range(2))
    assert fresh.categories == ("subcase", "heuristic")
    assert fresh.rows["id"].str[2:].tolist() == fresh.rows["hypothesis"].str[7:-1].tolist()
    pd.testing.assert_frame_equal(fresh.rows, cached.rows)
    assert len(web.fetched) == 2


def test_the_sample_of_hans_is_the_same_before_its_categories_can_be_had(web, caplog):
    hans, web.files = hans_and_merged()
    before = Benchmark(Corpora()).load("IS-SD")
    assert "IS-SD has no categories" in caplog.text and "404 Client Error" in caplog.text
    web.files = hans
    after = Benchmark(Corpora()).load("IS-SD")
    assert (before.categories, after.categories) == ((), ("subcase", "heuristic"))
    for size in (7, 12, None):
        assert before.sample(size).same_rows(after.sample(size))


def test_a_data_folder_with_the_merged_file_asks_no_server_for_hans(web, tmp_path, caplog):
    (tmp_path / "robust_nli").mkdir()
    plain(E, split="IS_SD").to_json(tmp_path / "robust_nli/test.jsonl.gz", orient="records", lines=True)
    assert Benchmark(Corpora(tmp_path)).load("IS-SD").total == 3
    assert web.fetched == []
    assert "nlikit data get hans" in caplog.text


def test_a_download_that_falls_short_is_refused_and_an_earlier_one_is_replaced(web, cache, monkeypatch):
    monkeypatch.setitem(CORPORA, "rte", PUBLISHED["rte"])
    whole = pd.concat([plain(1)] * 93).head(277)
    web.files = {RTE_HUB: whole.head(50).to_parquet()}
    with pytest.raises(InputError, match="only 50 of the 277 published rows"):
        Corpora().load("rte", "dev")
    assert in_cache(cache) == []

    corpora._write_split(cache / "data", "rte", "dev", plain(E), {"complete": False})
    web.files = {RTE_HUB: whole.to_parquet()}
    assert len(Corpora().load("rte", "dev")) == 277


@pytest.mark.parametrize("name", ["dnli/dev", "dnc/dev"])
def test_a_download_is_not_held_to_a_count_that_was_inferred(web, monkeypatch, caplog, name):
    corpus, split = name.split("/")
    monkeypatch.setitem(CORPORA, corpus, PUBLISHED[corpus])
    web.files = ROUTES["dnli/dev"][0][0] | dnc_files("dev", [f"{subset}_data" for subset in DNC])
    rows = Corpora().load(corpus, split)
    assert f"has {len(rows)} rows, where nlikit expected {PUBLISHED[corpus].sizes[split]}" in caplog.text
    web.files = {}
    assert len(Corpora().load(corpus, split)) == len(rows) == {"dnli": 9, "dnc": 24}[corpus]


def test_the_hubs_files_are_pinned_but_for_two_repositories_with_no_known_commit():
    routes = (
        route for corpus in CORPORA.values() for split in corpus.sizes for route in corpus.routes(split)
    )
    urls = [file.url for route in routes for file in route.files]
    unpinned = {url.split("/datasets/")[1].split("/resolve/")[0] for url in urls if "/resolve/main/" in url}
    assert unpinned == {"pietrolesci/recast_white", "pietrolesci/glue_diagnostics"}


def test_an_interrupted_write_leaves_neither_a_split_nor_a_manifest(web, cache, monkeypatch):
    def interrupted(rows, path, **options):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    web.files = ROUTES["rte/dev"][0][0]
    monkeypatch.setattr(pd.DataFrame, "to_json", interrupted)
    with pytest.raises(KeyboardInterrupt):
        Corpora().load("rte", "dev")
    assert in_cache(cache) == ["rte"]


def test_a_cache_that_cannot_be_written_is_named(cache):
    (cache / "data").touch()
    with pytest.raises(InputError, match="NLIKIT_CACHE"):
        Corpora().load("rte", "dev")


def test_two_processes_download_once(web):
    """The server holds back the first one's file until the second has said that it is waiting."""
    asked, waiting = threading.Event(), threading.Event()
    web.files = ROUTES["rte/dev"][0][0]
    web.sent = lambda body: (asked.set(), waiting.wait(), body)[-1]
    first = threading.Thread(target=Corpora().load, args=("rte", "dev"))
    first.start()
    assert asked.wait(60)

    proxies = dict.fromkeys(["http_proxy", "https_proxy"], closed_port()) | {"no_proxy": "127.0.0.1"}
    second = subprocess.Popen(
        [
            sys.executable,
            "-c",
            "from nlikit.data.corpora import Corpora as C; print(len(C().load('rte', 'dev')))",
        ],
        env=os.environ | proxies | {"HF_ENDPOINT": web.address},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    notice = second.stderr.readline()
    waiting.set()
    first.join()
    assert second.communicate()[0] == "3\n"
    assert "Waiting for another process" in notice
    assert len(web.fetched) == 1


def test_a_killed_download_keeps_the_splits_that_were_whole(web, cache):
    web.files = union(on_hub("nyu-mll/glue", f"rte/{split}", plain(1)) for split in ("train", "validation"))
    Corpora().load("rte", "dev")
    proxies = dict.fromkeys(["http_proxy", "https_proxy"], closed_port()) | {"no_proxy": "127.0.0.1"}
    process = subprocess.Popen(
        [sys.executable, "-c", "from nlikit.data.corpora import Corpora; Corpora().get('rte')"],
        env=os.environ | proxies | {"HF_ENDPOINT": web.address},
    )
    web.sent = lambda body: (process.kill(), process.wait(), body)[-1]
    assert process.wait() == -9
    assert [bool(Corpora().find("rte", split)) for split in ("train", "dev")] == [False, True]

    web.sent = lambda body: body
    assert Corpora().get("rte")["rows"].tolist() == [3, 3]
    assert len([url for url in web.fetched if "validation" in url]) == 1
    assert not list(cache.rglob(".partial*"))
