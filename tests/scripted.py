"""A checker whose verdicts the words of an answer dictate, for the tests of what is done with verdicts."""

import json
import re
from types import SimpleNamespace

from nlikit.checking.checked import CheckedAnswer, CheckedSentence, Citation
from nlikit.checking.evidence import Evidence
from nlikit.checking.reading import Reading

PASSAGES = ["The zoo 😀 is big. It opens at nine.", "The shop is small. It sells maps."]
GOOD, VAGUE, FALSE = "It opens at nine.", "It maybe sells hats.", "It never sells maps."
REFUSAL = "Sorry, I cannot say."
_SENTENCE = re.compile(r"\S.*?(?:\.(?=\s|$)|$)", re.M)
_BY_WORD = {"never": ("contradicted", 0.05), "maybe": ("unsupported", 0.3)}


def install(monkeypatch):
    """Any name is then a model. Its weights are known by the name's last part."""

    def load(name, *_, **__):
        return SimpleNamespace(fingerprint=name.split("/")[-1], labels=("entailment", "non-entailment"))

    monkeypatch.setattr("nlikit.tools.check.load_checkpoint", load)
    monkeypatch.setattr("nlikit.tools.check.hub_commit", lambda name: None)
    monkeypatch.setattr(Reading, "check", lambda self, model, answers: list(map(_checked, answers)))


def rows(*answers, **columns):
    """A row for each answer, with an id and a question. Each of the `columns` has a value for each."""
    return [
        {"id": f"q{row}", "question": f"Question {row}?", "contexts": PASSAGES, "answer": answer}
        | {name: values[row] for name, values in columns.items()}
        for row, answer in enumerate(answers)
    ]


def write(path, records, without=()):
    kept = ({name: value for name, value in one.items() if name not in without} for one in records)
    path.write_text("".join(f"{json.dumps(one)}\n" for one in kept))
    return path


def _checked(answer):
    sentences = [_sentence(match, answer.passages) for match in _SENTENCE.finditer(answer.text)]
    claims = [sentence for sentence in sentences if sentence.claim]
    weakest = min(claims or sentences, key=lambda sentence: sentence.support)
    return CheckedAnswer(None, weakest.verdict, weakest.support, sentences)


def _sentence(match, passages):
    text = match[0]
    if text.startswith(("Sorry", "`")):
        reason = "code" if text.startswith("`") else "refusal"
        return CheckedSentence(text, *match.span(), "no claim", 1.0, [], reason=reason)
    verdict, support = next((_BY_WORD[word] for word in _BY_WORD if word in text), ("supported", 0.9))
    evidence = [
        Evidence(number, *part.span(), part[0])
        for number, passage in enumerate(passages)
        for part in _SENTENCE.finditer(passage.text)
    ]
    evidence.sort(key=lambda one: -len(set(one.text.split()) & set(text.split())))
    citations = [
        Citation(f"[{number}]", int(number) - 1, "supported", 0.9)
        if int(number) - 1 == evidence[0].passage
        else Citation(
            f"[{number}]", int(number) - 1 if int(number) <= len(passages) else None, "unsupported", 0
        )
        for number in re.findall(r"\[(\d)\]", text)
    ]
    claim = re.sub(r" \[\d\]", "", text)
    return CheckedSentence(text, *match.span(), verdict, support, evidence[:1], claim, citations=citations)
