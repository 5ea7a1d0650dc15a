"""Other libraries' own objects. nlikit depends on none of them, so each test skips without its library."""

import pytest

from nlikit.data.answers import Passage
from nlikit.data.files.passages import passages_of, text_of
from nlikit.errors import InputError

TEXT, SAID = "It opened in 1975.", "In 1975."
ABOUT = {"title": "Harbour Zoo", "source": "zoo.md"}
ZOO = Passage(TEXT, "Harbour Zoo", "zoo.md")


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    monkeypatch.setenv("HAYSTACK_TELEMETRY_ENABLED", "False")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")


def assert_reads(records, answers):
    assert passages_of(records) == (ZOO,) * len(records)
    assert [text_of(answer) for answer in answers] == [SAID] * len(answers)
    for printed in (str(records), [str(records[0])]):
        with pytest.raises(InputError, match="printed Python object"):
            passages_of(printed)


def test_langchain():
    document = pytest.importorskip("langchain_core.documents").Document(TEXT, metadata=ABOUT)
    messages = pytest.importorskip("langchain_core.messages")
    blocks = [{"type": "reasoning", "reasoning": "1931?"}, {"type": "text", "text": SAID}]
    turns = [messages.HumanMessage("When?"), messages.AIMessage(blocks)]
    assert_reads([document, (document, 0.5)], [turns[1], turns, messages.messages_to_dict(turns)])


def test_llama_index():
    core = pytest.importorskip("llama_index.core")
    kinds = (core.schema.TextNode, core.Document)
    nodes = [core.schema.NodeWithScore(node=kind(text=TEXT, metadata=ABOUT), score=0.5) for kind in kinds]
    response, message = core.Response(SAID, nodes), core.llms.ChatMessage(role="assistant", content=SAID)
    assert_reads(nodes, [response, message, core.llms.ChatResponse(message=message)])
    assert passages_of(response) == (ZOO, ZOO)


def test_haystack():
    classes = pytest.importorskip("haystack.dataclasses")
    documents = [classes.Document(content=TEXT, meta=ABOUT, embedding=[0.5], score=0.5)]
    message = classes.ChatMessage.from_assistant(SAID, reasoning="1931?")
    answer = classes.GeneratedAnswer(SAID, "When?", documents)
    assert_reads(documents, [message, message.to_dict(), {"replies": [message]}, answer])
    assert passages_of(answer) == (ZOO,)


def test_mlflow():
    assert_reads([pytest.importorskip("mlflow.entities").Document(TEXT, ABOUT)], [])


def test_openai():
    chat = pytest.importorskip("openai.types.chat")
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": SAID}}
    completion = chat.ChatCompletion(id="1", created=1, model="m", object="chat.completion", choices=[choice])
    assert text_of(completion) == text_of(completion.model_dump()) == SAID


def test_anthropic():
    blocks = [{"type": "thinking", "thinking": "1931?", "signature": ""}, {"type": "text", "text": SAID}]
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = pytest.importorskip("anthropic.types").Message(
        id="1", model="m", role="assistant", type="message", usage=usage, content=blocks
    )
    assert text_of(message) == text_of(message.model_dump()) == SAID
