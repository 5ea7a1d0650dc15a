"""`nlikit book` and `init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nlikit.cli import options


def book(
    profile: Annotated[str, Option(help="A name in params/, or a YAML file.")] = "cpu",
    live: Annotated[bool, Option("--live", help="Compute what is not stored or recorded.")] = False,
    data: options.Data = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List the runs and their time, and stop.")] = False,
) -> None:
    """Render the book into _build/html. Without --live it shows the recorded runs."""
    if dry_run:
        from nlikit.tools.forecast import forecast

        print(forecast(profile, data))
    else:
        from nlikit.tools.book import build_book

        print(build_book(profile, live, data))


def init(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Lay out the notebooks, profiles and book in a folder of your own."""
    from nlikit.tools.book import init_project

    init_project(folder)
    print(f"Now run `nlikit book` in {folder}.")
