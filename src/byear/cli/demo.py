"""`byear demo`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, echo, style

from byear.cli.output import count, open_library, safe

if TYPE_CHECKING:
    from byear.demo.tour import Trial


def command(
    folder: Annotated[
        Path | None, Option(metavar="DIR", help="Where to keep its files. Default: your cache folder.")
    ] = None,
) -> None:
    """Try every kind of search on a few synthesised tunes. Your own library isn't touched."""
    from platformdirs import user_cache_path

    from byear.demo.files import write_music, write_version
    from byear.demo.tour import Tour

    folder = (folder or user_cache_path("byear", appauthor=False)).absolute()
    echo(style("Synthesising twelve public-domain tunes, and analysing them", bold=True))
    music = write_music(folder / "demo-music")
    write_version(folder / "demo-music")
    with open_library(folder / "demo-library") as library:
        library.add(folder / "demo-music")
        status = library.status()
        echo(f"{count(status.recordings, 'recording')} and {count(status.midi_files, 'MIDI file')}.")
        echo(f"The queries below are in {safe(folder / 'demo-queries')}")
        results = [_show(trial) for trial in Tour(library, music, folder / "demo-queries")]

    echo(style(f"\n{sum(results)} of {len(results)} searches gave the expected answer.", bold=True))
    echo("Synthesised music and simulated hums are easier than real ones.\n")
    _suggest("Hum to these tunes yourself:", f"serve --open --library {shlex.quote(safe(library.path))}")
    _suggest("Then add your own music:", "add ~/Music", "serve --open")
    if not all(results):
        raise Exit(1)


def _show(trial: Trial) -> bool:
    verdict = style("right", fg="green", bold=True) if trial.right else style("WRONG", fg="red", bold=True)
    echo(f"\n{style('byear ' + shlex.join(trial.arguments), fg='cyan', bold=True)}\n  {trial.question}")
    echo(f"  {style('expected', dim=True)}  {trial.expected}")
    echo(f"  {style('found', dim=True)}     {safe(trial.found)}  {verdict}")
    if trial.detail:
        echo(style(f"            {safe(trial.detail)}", dim=True))
    return trial.right


def _suggest(purpose: str, *commands: str) -> None:
    echo(purpose)
    for arguments in commands:
        echo(style(f"  byear {arguments}", fg="cyan", bold=True))
