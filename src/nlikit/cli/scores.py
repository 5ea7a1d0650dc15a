"""`nlikit eval`, `score` and `compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import nlikit
from nlikit.cli import options
from nlikit.outputs import claim
from nlikit.progress import log

if TYPE_CHECKING:
    from nlikit import Evaluation


def evaluate(
    model: Annotated[
        str, Argument(help="A hub name or a folder; or several with commas between, as an ensemble.")
    ],
    sets: options.Sets = None,
    file: options.File = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Score a fixed, stratified sample of each set.")
    ] = None,
    labels: options.Labels = None,
    resample: options.Resample = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    data: options.Data = None,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    trust: options.Trust = False,
    as_json: options.Json = False,
) -> None:
    """Score a Hugging Face checkpoint on the benchmark, or on your own pairs."""
    if out:
        claim(out, overwrite)
    result = nlikit.evaluate(
        _listed(model),
        sets,
        file=file,
        limit=limit,
        labels=labels,
        resample=resample,
        data=data,
        columns=columns,
        file_labels=file_labels,
    )
    _finish(result, out, overwrite, as_json)


def score(
    predictions: Annotated[
        Path, Argument(help="One label a line, HANS's pairID,gold_label, or nlikit's own.")
    ],
    sets: options.Sets = None,
    file: options.File = None,
    labels: Annotated[str | None, Option(metavar="ORDER", help="What the integers 0, 1, 2 predict.")] = None,
    resample: options.Resample = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    data: options.Data = None,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    as_json: options.Json = False,
) -> None:
    """Score predictions that were made elsewhere."""
    if out:
        claim(out, overwrite)
    result = nlikit.score(
        predictions,
        sets,
        file=file,
        labels=labels,
        resample=resample,
        data=data,
        columns=columns,
        file_labels=file_labels,
    )
    _finish(result, out, overwrite, as_json)


def compare(
    first: Annotated[
        str, Argument(help="A folder from --out, or several seeds' folders with commas between.")
    ],
    second: Annotated[str, Argument(help="The same, for the other side.")],
    as_json: options.Json = False,
) -> None:
    """Give the paired differences between two results: the second minus the first."""
    options.show(nlikit.compare(_listed(first), _listed(second)), as_json)


def _listed(names: str) -> list[str]:
    return [names] if Path(names).is_dir() else names.split(",")


def _finish(result: "Evaluation", out: Path | None, overwrite: bool, as_json: bool) -> None:
    for note in result.card.notes():
        log.warning("%s", note)
    options.show(result, as_json)
    if out:
        result.save(out, overwrite)
        log.info("The report card is %s.", out / "report.html")
