"""The corpora of long documents. Each has a JSON layout of its own, and marks its evidence or its errors."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd

from nlikit.data.download import Corpus, File, Part, Route, github
from nlikit.data.files import read_lines


def _records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in read_lines(path) if line.strip()]


def _two_way(supported: bool) -> str:
    return "entailment" if supported else "non-entailment"


def _half(split: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    """For a corpus without a dev split: every other document."""
    return lambda rows: rows[pd.factorize(rows.premise)[0] % 2 == ("dev", "test").index(split)]


def wice(split: str) -> Iterator[Route]:
    def parse(path: Path) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "id": claim["meta"]["id"],
                "premise": "\n".join(sentence.replace("\n", " ") for sentence in claim["evidence"]),
                "hypothesis": claim["claim"],
                "label": _two_way(claim["label"] == "supported"),
                "supporting_sentences": claim["supporting_sentences"],
            }
            for claim in _records(path)
        )

    file = github("ryokamoi/wice", "ddeb6c1836", f"data/entailment_retrieval/claim/{split}.jsonl")
    yield Route([Part(file, parse=parse)])


def qags(split: str) -> Iterator[Route]:
    def has_a_majority(sentence: dict[str, Any]) -> bool:
        votes = [worker["response"] for worker in sentence["responses"]]
        return 2 * votes.count("yes") > len(votes)

    def parse(path: Path) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "premise": summary["article"],
                "hypothesis": " ".join(one["sentence"] for one in summary["summary_sentences"]),
                "label": _two_way(all(map(has_a_majority, summary["summary_sentences"]))),
            }
            for summary in _records(path)
        )

    file = partial(github, "W4ngatang/qags", "47798e9b63")
    subsets = ("cnndm", "xsum")
    yield Route(
        [Part(file(f"data/mturk_{name}.jsonl"), parse=parse, tags={"subset": name}) for name in subsets],
        _half(split),
    )


def ragtruth(split: str) -> Iterator[Route]:
    """Vectara's selection of its sources, and not the authors' test set."""

    def document(source: Any) -> str:
        return source if isinstance(source, str) else source.get("passages") or json.dumps(source)

    def parse(path: Path) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "id": f"{source['source_id']}-{answer['model']}",
                "source_id": str(source["source_id"]),
                "premise": document(source["source"]),
                "hypothesis": answer["response"],
                "label": _two_way(not answer["labels"]),
                "question": source["source"].get("question") if isinstance(source["source"], dict) else None,
                "spans": [{"start": span["start"], "end": span["end"]} for span in answer["labels"]],
            }
            for source in _records(path)
            for answer in source["responses"]
        )

    file = partial(github, "vectara/FaithJudge", "ca35eb45d0")
    parts = [
        Part(file(f"eval_data/ragtruth_{task.lower()}.jsonl"), parse=parse, tags={"task_type": task})
        for task in ("QA", "Summary", "Data2txt")
    ]
    # The default checker was trained on these sources, so they must never be among the test rows.
    dev_sources = (files("nlikit.data.download") / "ragtruth_dev.txt").read_text().split()
    yield Route(parts, lambda rows: rows[rows.source_id.isin(dev_sources) == (split == "dev")])


def contractnli(split: str) -> Iterator[Route]:
    def parse(path: Path) -> pd.DataFrame:
        corpus = json.loads(path.read_bytes())
        return pd.DataFrame(
            {
                "id": f"{contract['id']}-{name}",
                "premise": contract["text"],
                "hypothesis": corpus["labels"][name]["hypothesis"],
                "label": marks["choice"].replace("NotMentioned", "neutral"),
                "evidence_spans": [contract["spans"][number] for number in marks["spans"]],
            }
            for contract in corpus["documents"]
            for name, marks in contract["annotation_sets"][0]["annotations"].items()
        )

    archive = File("https://stanfordnlp.github.io/contract-nli/resources/contract-nli.zip")
    yield Route([Part(archive, f"{split}.json", parse=parse)])


def factcg(split: str) -> Iterator[Route]:
    """The part that is built from documents. A language model wrote its claims."""

    def parse(path: Path) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "premise": row["text_a"],
                "hypothesis": row["text_b"][0],
                "label": _two_way(row["orig_label"] == 1),
            }
            for row in _records(path)
        )

    yield Route(
        [Part(github("derenlei/FactCG", "41f1854133", "data/training_stage2/CG2C_doc.json"), parse=parse)]
    )


# Its passages are short enough to train on as pairs.
FACTCG = Corpus(factcg, "Lei et al. 2025", {"train": None})
_HALVES = {"dev": None, "test": None}
DOCUMENT_CORPORA = {
    "wice": Corpus(wice, "Kamoi et al. 2023", {"dev": 349, "test": 358}, ["supporting_sentences"]),
    "qags": Corpus(qags, "Wang et al. 2020", _HALVES, ["subset"]),
    "ragtruth": Corpus(ragtruth, "Niu et al. 2024", _HALVES, ["task_type", "spans", "question"]),
    "contractnli": Corpus(
        contractnli, "Koreeda and Manning 2021", {"dev": 1_037, "test": 2_091}, ["evidence_spans"]
    ),
}
