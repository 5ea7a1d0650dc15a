"""The README of a trained checkpoint."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import yaml

from nlikit.data.download.licences import LICENCES, MODEL_LICENCES, NON_COMMERCIAL
from nlikit.messages import as_markdown
from nlikit.report.prose import listed, signed
from nlikit.runs.run import Run
from nlikit.scoring.comparison import Difference


def model_card(
    run: Run,
    labels: Sequence[str],
    training_sets: Mapping[str, int],
    dev_sets: Sequence[str],
    augmenters: Sequence[str],
    checks: pd.DataFrame,
    notes: Sequence[str],
) -> str:
    biases = [type(bias).__name__ for bias in getattr(run.debias, "biases", ())]
    debias = run.debias and type(run.debias).__name__ + (f" against {listed(biases)}" if biases else "")
    facts = {
        "Training pairs": listed(f"{name} ({rows:,})" for name, rows in training_sets.items()),
        "Licences": licences(training_sets, run.network.model),
        "Augmentation": listed(augmenters),
        "Debiasing": debias or "none",
        "Frozen layers": "none" if run.network.frozen_layers is None else run.network.frozen_layers,
        "Settings": run_settings(run),
        "Kept": f"the best check on {listed(dev_sets)}, with {checks.dev.max():.1f}% accuracy"
        if dev_sets
        else "the last step, since there was no dev set",
        "Notes": " ".join(notes) or "none",
    }
    return readme(
        run, labels, facts, "Any dev accuracy above chose the checkpoint, so it is not a fair estimate."
    )


def licences(trained_on: Iterable[str], base: str = "") -> str:
    """The terms of what a model learnt from. `trained_on` has splits like `mnli/train`, and files' names."""
    corpora, others = {}, []
    for name in trained_on:
        corpus, slash, _ = name.partition("/")
        if slash and corpus in LICENCES:
            corpora[corpus] = LICENCES[corpus]
        else:
            others.append(name)
    sentences = [f"{corpus}: {licence}." for corpus, licence in corpora.items()]
    restricted = [corpus for corpus in corpora if corpus in NON_COMMERCIAL]
    if restricted:
        sentences.insert(0, f"It was trained on non-commercial data, from {listed(restricted)}.")
    if others:
        sentences.append(f"nlikit does not know the terms of {listed(dict.fromkeys(others))}.")
    base_licence = MODEL_LICENCES.get(base.partition("@")[0])
    about_the_base = f"has the licence {base_licence}" if base_licence else "has a licence of its own"
    return " ".join([*sentences, f"The model that it started from {about_the_base}."])


def gains(changes: Mapping[str, Difference], imitated: Collection[str]) -> dict[str, str]:
    """Two facts: the gains on pairs that training does not imitate, and those on the `imitated` edits."""
    elsewhere: list[str] = []
    on_edits: list[str] = []
    for name, change in changes.items():
        if change.significant and change.difference > 0:
            kind = on_edits if name.rpartition(":")[2] in imitated else elsewhere
            kind.append(f"{name} {signed(change)}")
    return {
        "Gained on other held-out pairs": listed(elsewhere, "nothing detectable"),
        "Gained on edits like those of training, which says little about other pairs": listed(
            on_edits, "nothing detectable"
        ),
    }


def run_settings(run: Run) -> str:
    settings = run.training.model_dump(exclude_none=True) | {"seed": run.seed}
    return ", ".join(f"{name} {value}" for name, value in settings.items())


def readme(run: Run, labels: Sequence[str], facts: Mapping[str, object], closing: str) -> str:
    folder = Path(run.network.model).expanduser()
    local = folder.is_dir()
    base = folder.absolute().name if local else run.network.model
    header = {
        "library_name": "transformers",
        "pipeline_tag": "text-classification",
        "tags": ["nli", "nlikit"],
    }
    facts = {"Outputs, in order": ", ".join(labels), **facts}
    rows = "\n".join(f"- **{name}:** {as_markdown(value)}" for name, value in facts.items())
    task = ", contradicts it, or neither" if len(labels) == 3 else ""
    repository = "/".join(base.partition("@")[0].split("/")[:2])
    return f"""---
{yaml.safe_dump(header if local else header | {"base_model": repository})}---

# An NLI model trained from {as_markdown(base)}

It says whether a premise entails a hypothesis{task}.
It was trained with nlikit {version("nlikit")} and transformers {version("transformers")}.
It needs transformers 5 or later, since version 4 can misread its settings and its tokeniser.

```python
from transformers import pipeline

classify = pipeline("text-classification", "path/to/this/folder")
classify({{"text": "The premise.", "text_pair": "The hypothesis."}})
```

{rows}

{closing}
`nlikit eval` measures how robust the model is.
"""
