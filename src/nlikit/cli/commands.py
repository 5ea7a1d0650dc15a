"""The commands' options and help. Each parses, calls a tool, and shows its result."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import nlikit
from nlikit.cli import options
from nlikit.messages import log, printable
from nlikit.outputs import AUDIT_FILES, EVALUATION_FILES, lock_output

if TYPE_CHECKING:
    from nlikit import Evaluation


def evaluate(
    model: Annotated[
        str, Argument(help="A hub name, a folder or module:function; or an ensemble, with commas between.")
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
    stress: options.Stress = False,
    windows: options.Windows = False,
    prompt: options.Prompt = None,
    two_way: options.TwoWay = False,
    precision: options.Precision = None,
    recall: Annotated[
        float | None,
        Option(metavar="PERCENT", help="Find the threshold at which check flags this share of the faults."),
    ] = None,
    threshold: options.Threshold = None,
    batch: Annotated[int, Option(metavar="N", help="For a function: the pairs in one call.")] = 256,
    cache: Annotated[
        str | None, Option(metavar="NAME", help="For a function: keep its answers under this name.")
    ] = None,
    fast: options.Fast = False,
    trust: options.Trust = False,
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    latex: options.Latex = False,
) -> None:
    """Score a model on the benchmark, or on your own pairs."""
    _run(lambda model, **rest: nlikit.evaluate(_listed(model), **rest), **locals())


def score(
    predictions: Annotated[
        Path, Argument(help="A file of labels, probabilities or logits, or a folder from --out.")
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
    stress: options.Stress = False,
    two_way: options.TwoWay = False,
    precision: options.Precision = None,
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    latex: options.Latex = False,
) -> None:
    """Score predictions that were made elsewhere."""
    _run(nlikit.score, **locals())


def compare(
    first: Annotated[
        str, Argument(help="A folder from eval or check, or several runs' folders with commas between.")
    ],
    second: Annotated[str, Argument(help="The same, for the other side.")],
    fail_below: Annotated[
        float | None,
        Option(metavar="POINTS", help="Exit with 1 if a set, or the share of supported answers, loses more."),
    ] = None,
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    latex: options.Latex = False,
) -> None:
    """Give the paired differences between two results: the second minus the first."""
    result = nlikit.compare(_listed(first), _listed(second), fail_below=fail_below)
    options.show(result, as_json, markdown, latex)
    if result.failed or result.undecided:
        log.warning("%s", " ".join(result.gate()))
    raise Exit(int(bool(result.failed)))


def rank(
    folders: Annotated[list[str], Argument(metavar="DIR...", help="Folders from eval, or from check.")],
    by: Annotated[
        str | None, Option(metavar="NAMES", help="Sets or averages. Default: all the shared sets.")
    ] = None,
    as_json: options.Json = False,
    markdown: options.Markdown = False,
    latex: options.Latex = False,
) -> None:
    """Rank several results, and mark which differences are real."""
    options.show(nlikit.rank(folders, by), as_json, markdown, latex)


def _listed(names: str) -> list[str]:
    return [names] if Path(names).is_dir() else names.split(",")


def _run(
    tool: Callable[..., "Evaluation"],
    out: Path | None,
    overwrite: bool,
    as_json: bool,
    markdown: bool,
    latex: bool,
    trust: bool = False,
    **arguments: Any,
) -> None:
    inputs = [arguments.get("predictions"), *(arguments["file"] or ())]
    with lock_output(out, overwrite, EVALUATION_FILES, inputs):
        result = tool(**arguments)
        for note in result.card.notes():
            log.warning("%s", note)
        if out:
            result.save(out, overwrite)
        options.show(result, as_json, markdown, latex)
        if out:
            log.info("The report card is %s.", out / "report.html")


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
        Path | None, Option(metavar="FILE", help="Flag the pairs and premises that this file shares.")
    ] = None,
    model: Annotated[str | None, Option("--model", help="An NLI model, to rank the suspect labels.")] = None,
    labels: options.Labels = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    columns: options.Columns = None,
    file_labels: options.FileLabels = None,
    as_json: options.Json = False,
    trust: options.Trust = False,
) -> None:
    """Say how biased a data set is, and find its faulty rows. With --out, also write it without them."""
    with lock_output(out, overwrite, AUDIT_FILES, inputs=[file, test]):
        result = nlikit.audit(
            file, test=test, model=model, labels=labels, columns=columns, file_labels=file_labels
        )
        if out:
            result.save(out, overwrite)
        options.show(result, as_json)
        if out:
            log.info(
                "The flagged rows are in %s, and the rows that stay in %s.",
                out / "flagged.jsonl",
                out / result.clean_file,
            )


def augment(
    file: Path,
    method: Annotated[str, Option(help=METHODS)],
    out: options.OutFile,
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
    arguments = {name: value for name, value in locals().items() if name not in ("out", "overwrite", "trust")}
    table = options.write_rows(lambda: nlikit.augment(**arguments), file, out, overwrite)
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
    rate: Annotated[
        float | None, Option(help="The peak learning rate. Default: 5e-5, or 4e-4 for an adapter.")
    ] = None,
    checks: Annotated[int | None, Option(help="How often the dev set is scored. Default: 3.")] = None,
    devices: Annotated[int | None, Option(metavar="N", help="Share each batch between N GPUs.")] = None,
    frozen_layers: Annotated[
        int | None, Option(metavar="N", help="Freeze the embeddings and N layers.")
    ] = None,
    adapter: Annotated[bool, Option("--adapter", help="Train and write only a small LoRA adapter.")] = False,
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
    """Train a checkpoint on pairs or on answers, with debiasing, augmentation or weights."""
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


def book(
    profile: Annotated[str, Option(help="A name in params/, or a YAML file.")] = "cpu",
    live: Annotated[bool, Option("--live", help="Compute what is not stored or recorded.")] = False,
    data: options.Data = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs, and stop.")] = False,
) -> None:
    """Render the book into _build/html. Without --live it shows the recorded runs."""
    if dry_run:
        from nlikit.tools.book import list_runs

        print(list_runs(profile, data))
    else:
        from nlikit.tools.book import build_book

        print(printable(build_book(profile, live, data)))


def verify(
    chapter: Annotated[str, Argument(help="A notebook's name, like 02_debias.")],
    system: Annotated[str | None, Argument(help="A row of its table. Default: the first.")] = None,
    seed: Annotated[int, Option(metavar="N", help="Which of the row's models, from 0.")] = 0,
    sets: Annotated[str, Option(metavar="NAMES", help="The chapter's sets to score, or all.")] = "MNLI",
    tolerance: Annotated[float, Option(min=0, help="The percentage of labels that may change.")] = 1,
    profile: Annotated[str, Option(help="The profile that was recorded.")] = "cpu",
    data: options.Data = None,
) -> None:
    """Compute a recorded model again from the data. Exits with 1 if the record has drifted."""
    from nlikit.tools.book import verify

    found = verify(chapter, system, seed=seed, sets=sets, tolerance=tolerance, profile=profile, data=data)
    print(repr(found))
    raise Exit(int(found.drifted))


def init(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Lay out the notebooks, profiles and book in a folder of your own."""
    from nlikit.tools.book import init_project

    init_project(folder)
    if (folder / "book" / "results").is_dir():
        print(f"Now run `nlikit book` in {printable(folder)}.")
    else:
        print(
            f"Now run `nlikit book --profile demo --live` in {printable(folder)}. For the recorded "
            "study, copy book/results there from a clone of nlikit's repository, and run `nlikit book`."
        )
