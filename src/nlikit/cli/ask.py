"""The commands that need no labels."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nlikit
from nlikit.cli import options
from nlikit.messages import log, printable
from nlikit.outputs import CHECK_FILES, lock_output

Model = Annotated[str, Argument(help="A hub name or a folder.")]


def predict(
    model: Model,
    file: Annotated[Path, Option("--file", metavar="FILE", help="Your pairs.")],
    out: options.OutFile,
    threshold: options.Threshold = None,
    windows: options.Windows = False,
    labels: options.Labels = None,
    prompt: options.Prompt = None,
    columns: options.Columns = None,
    overwrite: options.Overwrite = False,
    trust: options.Trust = False,
) -> None:
    """Write your rows with the model's label and probabilities."""
    from nlikit.tools.predict import predicted_rows

    with options.output_file(file, out, overwrite) as scratch:
        table = predicted_rows(model, file, threshold, windows, labels, prompt, columns)
        table.save(scratch)
    print(f"Wrote {len(table):,} rows to {printable(out)}.")


def check(
    model: Model,
    file: Annotated[Path, Option("--file", metavar="FILE", help="Rows with an answer and its documents.")],
    threshold: options.Threshold = None,
    out: options.Out = None,
    labels: options.Labels = None,
    prompt: options.Prompt = None,
    columns: options.Columns = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    trust: options.Trust = False,
) -> None:
    """Say whether each sentence of an answer is supported by its documents, and show the evidence."""
    with lock_output(out, overwrite, CHECK_FILES):
        result = nlikit.check(model, file, threshold=threshold, labels=labels, prompt=prompt, columns=columns)
        options.show(result, as_json)
        if out:
            result.save(out, overwrite)
            log.info("The page is %s.", out / "check.html")
