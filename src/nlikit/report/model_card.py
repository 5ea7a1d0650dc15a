"""The README of a trained checkpoint."""

from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import yaml

from nlikit.report.prose import listed

if TYPE_CHECKING:
    from nlikit.study import Run


def model_card(
    run: "Run",
    labels: Sequence[str],
    training_sets: Mapping[str, int],
    dev_sets: Sequence[str],
    augmenters: Sequence[str],
    checks: pd.DataFrame,
) -> str:
    local = Path(run.network.model).is_dir()
    base = Path(run.network.model).absolute().name if local else run.network.model
    header = {
        "library_name": "transformers",
        "pipeline_tag": "text-classification",
        "tags": ["nli", "nlikit"],
    }
    debias = (
        run.debias
        and f"{type(run.debias).__name__} against {listed(type(b).__name__ for b in run.debias.biases)}"
    )
    facts = {
        "Outputs, in order": ", ".join(labels),
        "Training pairs": listed(f"{name} ({rows:,})" for name, rows in training_sets.items()),
        "Augmentation": listed(augmenters),
        "Debiasing": debias or "none",
        "Frozen layers": "none" if run.network.frozen_layers is None else run.network.frozen_layers,
        "Settings": ", ".join(
            f"{name} {value}" for name, value in [*run.training, ("seed", run.seed)] if value is not None
        ),
        "Kept": f"the best check on {listed(dev_sets)}, with {checks.dev.max():.1f}% accuracy"
        if dev_sets
        else "the last step, since there was no dev set",
    }
    rows = "\n".join(f"- **{name}:** {value}" for name, value in facts.items())
    return f"""---
{yaml.safe_dump(header if local else header | {"base_model": base})}---

# An NLI model trained from {base}

It says whether a premise entails a hypothesis, contradicts it, or neither.
It was trained with nlikit {version("nlikit")}.

```python
from transformers import pipeline

classify = pipeline("text-classification", "path/to/this/folder")
classify({{"text": "The premise.", "text_pair": "The hypothesis."}})
```

{rows}

Any dev accuracy above chose the checkpoint, so it is not a fair estimate.
`nlikit eval` measures how robust the model is.
"""
