"""The commands that need no labels."""

import sys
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
    fast: options.Fast = False,
    overwrite: options.Overwrite = False,
    trust: options.Trust = False,
) -> None:
    """Write your rows with the model's label and probabilities."""
    from nlikit.tools.predict import predicted_rows

    with options.output_file(file, out, overwrite) as scratch:
        table = predicted_rows(model, file, threshold, windows, labels, prompt, columns, fast)
        table.save(scratch)
    print(f"Wrote {len(table):,} rows to {printable(out)}.")


def check(
    file: Annotated[Path, Option("--file", metavar="FILE", help="Rows with an answer and its documents.")],
    model: Model = "default",
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Also give the summary for each value of this column.")
    ] = None,
    threshold: options.Threshold = None,
    out: options.Out = None,
    labels: options.Labels = None,
    prompt: options.Prompt = None,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    fast: options.Fast = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    trust: options.Trust = False,
) -> None:
    """Flag the answers that their documents do not support, show the evidence, and sum up."""
    with lock_output(out, overwrite, CHECK_FILES, inputs=[file]):
        result = nlikit.check(
            model,
            file,
            by=by,
            threshold=threshold,
            labels=labels,
            prompt=prompt,
            columns=columns,
            file_labels=file_labels,
            fast=fast,
        )
        if out:
            result.save(out, overwrite)
    with options.printing():
        if as_json:
            result.write_json(sys.stdout)
        else:
            print(repr(result))
    if out:
        log.info("The page is %s.", out / "check.html")
