"""`byear identify`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, echo, style

from byear.cli import options
from byear.cli.output import answer_each, change, clock, open_library, print_track, say
from byear.errors import UsageError

if TYPE_CHECKING:
    from byear.search.timeline import Timeline

_RECORD_SECONDS = 10


def command(
    files: Annotated[
        list[str] | None, Argument(metavar="[FILE]...", help="Clips. Default: the microphone.")
    ] = None,
    timeline: Annotated[
        bool, Option("--timeline", help="List the tracks that play in a long recording, and when.")
    ] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also write the timeline as a .cue or .csv file."),
    ] = None,
    top: options.TopOption = 10,
    *,
    filters: options.FilterOptions,
    printing: options.PrintOptions,
    library: options.LibraryOption = None,
) -> None:
    """Name the track that a clip comes from, even at another speed or pitch."""
    if timeline and not files:
        raise UsageError("--timeline needs a file.")
    if output and not (timeline and files and len(files) == 1):
        raise UsageError("--output writes one recording's timeline. Give --timeline and one file.")
    write = _writer(output, files[0]) if output and files else None
    with open_library(library, job="identify", **filters) as opened:

        def follow(query: Any) -> Timeline:
            found = opened.timeline(query, **filters)
            if write:
                write(found)
            return found

        ask = partial(opened.identify, top=top, **filters)
        if not files:
            from byear.cli.listen import listen_to_clip

            listen = partial(listen_to_clip, ask, max_seconds=_RECORD_SECONDS)
            answer_each(["microphone"], lambda _: listen(), printing=printing)
        elif timeline:
            answer_each(
                files,
                follow,
                printing=printing,
                fields=lambda found: found.as_json(),
                show=print_timeline,
                paths=lambda found: [each.track.path for each in found],
            )
        else:
            answer_each(files, ask, printing=printing)


def _writer(output: Path, recording: str) -> Callable[[Timeline], None]:
    """What writes a timeline to `output`. Whatever would stop that is refused now, before the search."""
    from byear.media.saving import replacing
    from byear.search.timeline import Timeline
    from byear.search.tracklist import csv_table, cue_sheet

    output, suffix = output.expanduser(), output.suffix.lower()
    if suffix not in (".cue", ".csv"):
        raise UsageError(f"{output}: a timeline is written as a .cue or a .csv file. End the name with one.")
    if not output.parent.is_dir():
        raise UsageError(f"{output}: there is no such folder.")
    if suffix == ".cue" and recording == "-":
        raise UsageError("a cue sheet names its recording, so that must be a file, not standard input.")
    audio, folder = Path(os.path.abspath(os.path.expanduser(recording))), os.path.abspath(output.parent)
    name = audio.relative_to(folder) if audio.is_relative_to(folder) else audio
    spell = csv_table if suffix == ".csv" else partial(cue_sheet, audio_name=str(name))
    spell(Timeline([], 0))

    def write(timeline: Timeline) -> None:
        with replacing(output) as file:
            file.write(spell(timeline).encode("utf-8-sig"))
        say(f"Wrote {output}")

    return write


def print_timeline(timeline: Timeline) -> None:
    from byear.search.timeline import Stretch

    if not timeline:
        print("  No match.")
    for part in timeline.parts() if timeline else ():
        times = f"{clock(part.begin):>9} to {clock(part.end):>7}"
        if isinstance(part, Stretch):
            notes = [f"from {clock(part.start)}", change(part.tempo, part.semitones)]
            print_track(times, part.track, ", ".join(filter(None, notes)))
        else:
            echo(f"{times}  {style('(not recognised)', dim=True)}")
