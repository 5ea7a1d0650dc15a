"""Write the files in this folder, each with its tool's own code: `python make.py TOOL...`.

The tools are not nlikit's dependencies, so install them apart. `versions.json` names those that wrote the
files. Every file has the same two answers, and nothing was retrieved for the second.
"""

import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp

import pandas as pd

HERE = Path(__file__).resolve().parent
TEXTS = ["Harbour Zoo opened in 1975.", 'Its café, "The Keeper\'s", shuts at five.\nDogs stay outside.']
ABOUT = [{"title": "History", "source": "history.md"}, {"title": "Visits", "source": "visits.md"}]
ROWS = [("When did the zoo open?", "It opened in 1975.", 2), ("Is there a lion?", "There are two lions.", 0)]


def save(name, rows, default=None):
    (HERE / name).write_text("".join(json.dumps(row, default=default) + "\n" for row in rows), "utf-8")


def langchain_core():
    from langchain_core.documents import Document
    from langchain_core.load import dumpd
    from langchain_core.messages import AIMessage

    documents = [Document(text, metadata=about) for text, about in zip(TEXTS, ABOUT, strict=True)]
    rows = [{"input": asked, "context": documents[:n], "answer": AIMessage(said)} for asked, said, n in ROWS]
    save("langchain.dumpd.jsonl", map(dumpd, rows))
    save("langchain.model_dump.jsonl", rows, lambda value: value.model_dump())
    rows = [{"query": asked, "result": said, "source_documents": documents[:n]} for asked, said, n in ROWS]
    pd.DataFrame(rows).to_json(HERE / "langchain.pandas.json", orient="records")
    pd.DataFrame(rows).to_csv(HERE / "langchain.printed.csv", index=False)
    save("langchain.printed.jsonl", rows, str)


def llama_index_core():
    from llama_index.core import Document, Response
    from llama_index.core.schema import NodeWithScore, TextNode

    nodes = [
        NodeWithScore(node=kind(id_=about["source"], text=text, metadata=about), score=0.5)
        for kind, text, about in zip([TextNode, Document], TEXTS, ABOUT, strict=True)
    ]
    rows = [{"query": asked, **vars(Response(said, nodes[:n]))} for asked, said, n in ROWS]
    save("llama_index.to_dict.jsonl", rows, lambda node: node.to_dict())
    pd.DataFrame(rows).to_csv(HERE / "llama_index.printed.csv", index=False)
    save("llama_index.printed.jsonl", rows, str)


def haystack_ai():
    from haystack import Document, GeneratedAnswer
    from haystack.dataclasses import ChatMessage

    documents = [
        Document(about["source"], text, meta={"title": about["title"], "split_id": 0}, score=0.5)
        for text, about in zip(TEXTS, ABOUT, strict=True)
    ]
    answers = [GeneratedAnswer(said, asked, documents[:n]) for asked, said, n in ROWS]
    save("haystack.answers.jsonl", [answer.to_dict() for answer in answers])
    results = [
        {
            "query": asked,
            "retriever": {"documents": documents[:n]},
            "llm": {"replies": [ChatMessage.from_assistant(said)]},
        }
        for asked, said, n in ROWS
    ]
    save("haystack.pipeline.jsonl", results, lambda value: value.to_dict())
    rows = [{"query": asked, "documents": documents[:n], "answer": said} for asked, said, n in ROWS]
    pd.DataFrame(rows).to_csv(HERE / "haystack.printed.csv", index=False)


def ragas():
    from ragas import EvaluationDataset, SingleTurnSample

    gold = {"reference": "The gold answer.", "reference_contexts": ["The gold passage."]}
    samples = [
        SingleTurnSample(user_input=asked, response=said, retrieved_contexts=TEXTS[:n], **gold)
        for asked, said, n in ROWS
    ]
    EvaluationDataset(samples).to_jsonl(HERE / "ragas.jsonl")
    EvaluationDataset(samples).to_csv(HERE / "ragas.csv")
    samples = [SingleTurnSample(user_input=asked, response=said, **gold) for asked, said, _ in ROWS]
    EvaluationDataset(samples).to_jsonl(HERE / "ragas.gold_only.jsonl")


def deepeval():
    from deepeval.dataset import EvaluationDataset, Golden
    from deepeval.test_case import RetrievedContextData

    passages = [TEXTS[0], RetrievedContextData(context=TEXTS[1], source=ABOUT[1]["source"])]
    retrieved = [
        Golden(input=asked, actual_output=said, retrieval_context=passages[:n], context=["The gold passage."])
        for asked, said, n in ROWS
    ]
    given = [Golden(input=asked, actual_output=said, context=TEXTS[:n]) for asked, said, n in ROWS]
    for name, goldens in [("deepeval", retrieved), ("deepeval.context", given)]:
        for kind in ("json", "jsonl", "csv"):
            EvaluationDataset(goldens=goldens).save_as(kind, str(HERE), name)


def mlflow_skinny():
    import mlflow
    from mlflow.entities import Document

    mlflow.set_tracking_uri(Path("mlruns").resolve().as_uri())
    mlflow.set_experiment("zoo")
    documents = [Document(text, about) for text, about in zip(TEXTS, ABOUT, strict=True)]
    by_question = {asked: (said, documents[:n]) for asked, said, n in ROWS}

    @mlflow.trace(span_type="RETRIEVER")
    def retrieve(question):
        return by_question[question][1]

    @mlflow.trace
    def answer(question):
        retrieve(question)
        return {"response": by_question[question][0]}

    for asked in by_question:
        answer(asked)
    mlflow.flush_trace_async_logging()
    # The other columns describe the machine that ran this.
    traces = mlflow.search_traces(order_by=["timestamp_ms"])[["trace_id", "request", "response", "spans"]]
    traces.to_json(HERE / "mlflow.traces.jsonl", orient="records", lines=True)
    traces.to_csv(HERE / "mlflow.traces.csv", index=False)
    rows = [
        {
            "inputs": {"question": asked},
            "outputs": {"response": said, "retrieved_context": [one.to_dict() for one in documents[:n]]},
            "expectations": {"expected_response": "The gold answer."},
        }
        for asked, said, n in ROWS
    ]
    with mlflow.start_run() as run:
        mlflow.log_table(pd.DataFrame(rows), "table.json")
    table = mlflow.artifacts.load_text(f"{run.info.artifact_uri}/table.json")
    (HERE / "mlflow.table.json").write_text(table, "utf-8")
    pd.DataFrame(rows).to_csv(HERE / "mlflow.table.csv", index=False)


if __name__ == "__main__":
    os.environ.update(
        DEEPEVAL_TELEMETRY_OPT_OUT="1",
        HAYSTACK_TELEMETRY_ENABLED="False",
        MLFLOW_ALLOW_FILE_STORE="true",
        MLFLOW_DISABLE_TELEMETRY="true",
        RAGAS_DO_NOT_TRACK="true",
    )
    os.chdir(mkdtemp())
    for tool in sys.argv[1:]:
        globals()[tool.replace("-", "_")]()
        record = HERE / "versions.json"
        versions = json.loads(record.read_text()) if record.exists() else {}
        record.write_text(json.dumps(versions | {tool: version(tool)}, indent=1) + "\n")
