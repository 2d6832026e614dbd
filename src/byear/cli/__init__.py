"""The `byear` command. Each command is a module's `command`, and imports what it needs only when it runs."""

import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from byear import registry
from byear.cli.options import LibraryOption, VerboseOption, with_groups
from byear.cli.processor import tune_libraries
from byear.cli.search import plain_command
from byear.errors import ByearError, UsageError

_COMMANDS = (
    "add hum similar playlist radio identify versions duplicates "
    "list remove status evaluate export serve demo"
)


def make_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # plain help, which is twice as quick
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_before)
    commands = {name: import_module(f"byear.cli.{name}").command for name in _COMMANDS.split()}
    for name in [*commands, *(name for name in registry.SEARCHES if name not in commands)]:
        app.command(name)(with_groups(commands.get(name) or plain_command(name)))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("byear", version("byear"))
        raise typer.Exit


def _before(
    library: LibraryOption = None,
    verbose: VerboseOption = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Search your own music by sound. Begin with `byear demo`, or `byear add ~/Music`."""
    if library:
        os.environ["BYEAR_LIBRARY"] = str(library)


app = make_app()


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    tune_libraries()
    gc.set_threshold(500_000)  # or the collector walks the libraries' objects many times while they load
    if any(word.startswith("--method") for word in sys.argv):
        sys.path.append("")  # so that package.module:name may lie in the current folder
    try:
        app()
    except (ByearError, OSError) as error:
        from byear.cli.output import say

        logging.getLogger("byear").debug("", exc_info=True)
        say(f"byear: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        gc.freeze()  # or Python walks them all several times more as it exits: a quarter of a `hum`
