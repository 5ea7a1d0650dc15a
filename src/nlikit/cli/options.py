"""The options that several commands share, and how results are printed."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from nlikit.errors import InputError
from nlikit.outputs import atomic_file

if TYPE_CHECKING:
    import pandas as pd


def _trust(given: bool) -> bool:
    if given:
        os.environ["NLIKIT_TRUST"] = "1"
    return given


Data = Annotated[
    list[Path] | None,
    Option(
        metavar="DIR", help="Folders of corpora, with commas between. Default: NLIKIT_DATA, then the cache."
    ),
]
Sets = Annotated[
    str | None,
    Option(
        metavar="NAMES", help="Sets, or the groups adversarial, generalisation, all, independent, documents."
    ),
]
File = Annotated[
    list[Path] | None,
    Option(
        metavar="FILE",
        help="Your own labelled pairs, in place of --sets: a file, a save_to_disk folder, or "
        "hf:OWNER/NAME[:CONFIG]:SPLIT on the hub.",
    ),
]
Columns = Annotated[
    str | None,
    Option(
        metavar="MAP",
        help="The file's columns, like premise=a,hypothesis=b,label=y or documents=a,answer=b,question=c.",
    ),
]
FileLabels = Annotated[
    str | None,
    Option(
        metavar="ORDER_OR_MAP",
        help="What 0, 1, 2 mean in the file, like entailment,neutral,contradiction; or what any labels "
        "mean, like yes=entailment,no=non-entailment.",
    ),
]
Labels = Annotated[
    str | None,
    Option(metavar="ORDER", help="The order of the model's outputs, like contradiction,entailment,neutral."),
]
Resample = Annotated[bool, Option("--resample", help="Also give the mean of ten draws of 90% of each set.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Write the results into this folder.")]
OutFile = Annotated[Path, Option("--out", metavar="FILE", help="Its suffix sets the format.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what stands at --out.")]
Markdown = Annotated[bool, Option("--markdown", help="Print Markdown, for a pull request or a model card.")]
Latex = Annotated[bool, Option("--latex", help="Print a LaTeX table, for the package booktabs.")]
Stress = Annotated[bool, Option("--stress", help="Also derive adversarial tests from each --file.")]
Windows = Annotated[bool, Option("--windows", help="Read every pair claim by claim, and not only the long.")]
Threshold = Annotated[
    float | None, Option(metavar="P", help="The probability from which a pair counts as entailed.")
]
Prompt = Annotated[
    str | None, Option(metavar="default|FILE", help="Ask a generative model with this prompt.")
]
TwoWay = Annotated[bool, Option("--two-way", help="Score every set as entailed or not.")]
Precision = Annotated[
    float | None, Option(metavar="PERCENT", help="Find the threshold for entailed that has this precision.")
]
Fast = Annotated[bool, Option("--fast", help="Score in 8 or 16 bits, and the close calls again in float32.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of a table.")]
Trust = Annotated[
    bool, Option("--trust", callback=_trust, help="Allow a checkpoint's own code, and fairseq's pickles.")
]


def show(result: Any, as_json: bool, markdown: bool = False, latex: bool = False) -> None:
    with printing():
        if as_json:
            print(json.dumps(result.to_json()))
        else:
            print(result.latex() if latex else result.markdown() if markdown else repr(result))


@contextmanager
def printing() -> Iterator[None]:
    """A reader like `head` may leave early. That is no error, and must not change a gate's exit status."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def write_rows(
    make: Callable[[], "pd.DataFrame"], source: Path, out: Path, overwrite: bool
) -> "pd.DataFrame":
    """Check `out`, and only then make the table and write it there."""
    from nlikit.data.files import write_table

    with output_file(source, out, overwrite) as scratch:
        table = make()
        write_table(table, scratch)
    return table


@contextmanager
def output_file(source: Path, out: Path, overwrite: bool) -> Iterator[Path]:
    """A scratch path that becomes `out` after the block. It is checked first, and is never the `source`."""
    from nlikit.data.files import require_writable

    require_writable(out)
    read, written = source.expanduser(), out.expanduser()
    if read.exists() and written.exists() and written.samefile(read):
        raise InputError(f"{out} is the input, which is never replaced. Give another --out.")
    with atomic_file(out, overwrite) as scratch:
        yield scratch
