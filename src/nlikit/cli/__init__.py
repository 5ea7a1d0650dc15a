"""The `nlikit` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import sys

import typer

from nlikit.cli import ask, commands, data
from nlikit.errors import HarmError, InputError
from nlikit.messages import FOR_CONSOLE, printable_message, show_notices
from nlikit.models.device import keep_freed_memory

app = typer.Typer(
    help="How robust is this NLI model, and what makes it more so?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(ask.check)
app.command()(ask.predict)
app.command("eval")(commands.evaluate)
app.command()(commands.score)
app.command()(commands.compare)
app.command()(commands.rank)
app.command()(commands.audit)
app.command()(commands.train)
app.command()(commands.augment)
app.command()(commands.harden)
app.add_typer(data.app, name="data")
app.command()(commands.book)
app.command()(commands.verify)
app.command()(commands.init)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=FOR_CONSOLE)
    show_notices()
    keep_freed_memory()
    try:
        app(commands.spread_lists(sys.argv[1:]), prog_name="nlikit")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except HarmError as error:
        print(printable_message(error), file=sys.stderr)
        sys.exit(1)
    except (InputError, OSError) as error:
        print(f"Error: {printable_message(error)}", file=sys.stderr)
        sys.exit(2)
