"""`nlikit audit`, `augment`, `train` and `harden`: the commands for your own pairs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import nlikit
from nlikit.cli import options
from nlikit.errors import InputError
from nlikit.manifest import AUDIT_FILES
from nlikit.outputs import filling_file, reserved
from nlikit.progress import log
from nlikit.text import printable

METHODS = "swap, synonym, mlm, paraphrase, your own module:Name, several with commas between, or all."
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Vectors = Annotated[str | None, Option(metavar="NAME", help="Word vectors: a GloVe name or a file.")]
Teacher = Annotated[str | None, Option(metavar="MODEL", help="The NLI model that labels swapped pairs.")]
MaskedLM = Annotated[str | None, Option(metavar="MODEL", help="The masked language model for mlm.")]
Translator = Annotated[
    str | None, Option(metavar="MODEL", help="A translator for paraphrase: FSMT, Marian, T5 or fairseq.")
]


def audit(
    file: Path,
    test: Annotated[
        Path | None, Option(metavar="FILE", help="Count the pairs that this file shares.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    as_json: options.Json = False,
) -> None:
    """Say how biased a data set is. With --out, also write its hard subset."""
    with reserved(out, overwrite, AUDIT_FILES):
        result = nlikit.audit(file, test=test, columns=columns, file_labels=file_labels)
        options.show(result, as_json)
        if out:
            result.save(out, overwrite)
            log.info("The hard subset is %s.", out / "hard.jsonl")


def augment(
    file: Path,
    method: Annotated[str, Option(help=METHODS)],
    out: Annotated[Path, Option(metavar="FILE", help="Its suffix sets the format.")],
    new_only: Annotated[bool, Option("--new-only", help="Leave the original pairs out.")] = False,
    seed: Seed = 0,
    teacher: Teacher = None,
    masked_lm: MaskedLM = None,
    to_german: Translator = None,
    to_english: Translator = None,
    vectors: Vectors = None,
    overwrite: options.Overwrite = False,
    data: options.Data = None,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    trust: options.Trust = False,
) -> None:
    """Write your pairs, and a new pair made from each."""
    from nlikit.data.files import require_writable, write_table

    require_writable(out)
    if out.expanduser().resolve() == file.expanduser().resolve():
        raise InputError(f"{out} is the file that is read, which is never replaced. Give another --out.")
    models = {"teacher": teacher, "masked_lm": masked_lm, "to_german": to_german, "to_english": to_english}
    with filling_file(out, overwrite) as scratch:
        table = nlikit.augment(
            file,
            method,
            seed=seed,
            new_only=new_only,
            vectors=vectors,
            data=data,
            columns=columns,
            file_labels=file_labels,
            **models,
        )
        write_table(table, scratch)
    print(f"Wrote {len(table):,} pairs to {printable(out)}.")


def train(
    model: Annotated[str, Argument(help="A hub name or a folder.")],
    train: Annotated[list[str], Option(metavar="CORPUS_OR_FILE...", help="Like mnli, snli/dev or mine.csv.")],
    out: Annotated[Path, Option(metavar="DIR", help="The new Hugging Face folder.")],
    dev: Annotated[
        list[str] | None, Option(metavar="CORPUS_OR_FILE...", help="Chooses the checkpoint.")
    ] = None,
    test: Annotated[
        list[str] | None, Option(metavar="CORPUS_OR_FILE...", help="Only checked for leaks.")
    ] = None,
    debias: Annotated[
        str | None, Option(help="reweight, product, mixin, or your own loss as module:Name.")
    ] = None,
    bias: Annotated[
        str | None,
        Option(help="overlap (the default), hypothesis, length, your own module:Name, several, or all."),
    ] = None,
    augment: Annotated[str | None, Option(help=METHODS)] = None,
    weights: Annotated[
        str | None, Option(help="size, or a number for each training set, like 1,0.5.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Train on a fixed sample of each training set.")
    ] = None,
    seed: Seed = 0,
    epochs: Annotated[float | None, Option(help="Default: 3.")] = None,
    batch: Annotated[int | None, Option(help="Default: 32.")] = None,
    rate: Annotated[float | None, Option(help="The peak learning rate. Default: 5e-5.")] = None,
    checks: Annotated[int | None, Option(help="How often the dev set is scored. Default: 3.")] = None,
    devices: Annotated[int | None, Option(metavar="N", help="Share each batch between N GPUs.")] = None,
    frozen_layers: Annotated[
        int | None, Option(metavar="N", help="Freeze the embeddings and N layers.")
    ] = None,
    labels: options.Labels = None,
    teacher: Teacher = None,
    masked_lm: MaskedLM = None,
    to_german: Translator = None,
    to_english: Translator = None,
    vectors: Vectors = None,
    overwrite: options.Overwrite = False,
    data: options.Data = None,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    trust: options.Trust = False,
) -> None:
    """Train a checkpoint on corpora or files, with debiasing, augmentation or weights."""
    arguments = {name: value for name, value in locals().items() if name != "trust"}
    print(nlikit.train(**arguments).round(3).to_string(index=False))
    log.info("The model is in %s.", out)


def harden(
    model: Annotated[str, Argument(help="A trained NLI model: a hub name or a folder.")],
    out: Annotated[Path, Option(metavar="DIR", help="The new Hugging Face folder.")],
    train: Annotated[
        list[str] | None, Option(metavar="CORPUS_OR_FILE...", help="The pairs to edit. Default: mnli snli.")
    ] = None,
    dev: Annotated[
        list[str] | None, Option(metavar="CORPUS_OR_FILE...", help="Held-out pairs, for the closing table.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="CORPUS_OR_FILE...", help="The pairs that must not get worse.")
    ] = None,
    margin: Annotated[float, Option(metavar="POINTS", help="The loss that a kept set may have.")] = 1,
    replay: Annotated[
        list[str] | None,
        Option(metavar="CORPUS_OR_FILE...", help="Pairs whose answers should stay. They need no labels."),
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="MODEL", help="A stronger checkpoint, to label and filter the edits.")
    ] = None,
    windows: options.Windows = False,
    recipe: Annotated[Path | None, Option(metavar="FILE", help="Changes to the recipe, in YAML.")] = None,
    seed: Seed = 0,
    labels: options.Labels = None,
    overwrite: options.Overwrite = False,
    data: options.Data = None,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    as_json: options.Json = False,
    trust: options.Trust = False,
) -> None:
    """Make a trained model more robust, and no worse on what is to be kept. Exits with 1 if it cannot."""
    arguments = {name: value for name, value in locals().items() if name not in ("trust", "as_json")}
    options.show(nlikit.harden(**arguments), as_json)
    log.info("The model is in %s.", out)


def spread_lists(arguments: list[str]) -> list[str]:
    """`train MODEL --train a b` as `--train a --train b`, which is the only form that Typer reads."""
    if arguments[:1] not in (["train"], ["harden"]) or len(arguments) < 2 or arguments[1].startswith("-"):
        return arguments
    spread: list[str] = []
    option = ""
    for argument in arguments:
        if argument.startswith("-"):
            option = argument
        elif option in ("--train", "--dev", "--test", "--keep", "--replay") and spread[-1] != option:
            spread.append(option)
        spread.append(argument)
    return spread
