"""`byear versions`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from byear.cli import options
from byear.cli.output import (
    answer_each,
    clock,
    count,
    open_library,
    print_json,
    print_track,
    safe,
    say,
    taken_for,
)
from byear.cli.pipes import print_paths
from byear.errors import UsageError

if TYPE_CHECKING:
    from byear.search.versions import Song

_RECORD_SECONDS = 60


def command(
    tracks: Annotated[
        list[str] | None,
        Argument(metavar="[TRACK]...", help='A file or clip, "words" of a title, or -. Default: every song.'),
    ] = None,
    top: options.TopOption = 10,
    listen: Annotated[bool, Option("--listen", help="Take the query from the microphone.")] = False,
    *,
    filters: options.FilterOptions,
    printing: options.PrintOptions,
    library: options.LibraryOption = None,
) -> None:
    """Find other performances of a song: covers, live takes and arrangements."""
    if tracks and listen:
        raise UsageError("give tracks or --listen, but not both.")
    with open_library(library, job="versions", **filters) as opened:

        def heading(query: str) -> str:
            return f"Versions of {taken}" if (taken := taken_for(opened, query)) else safe(query)

        ask = partial(opened.versions, top=top, **filters)
        if tracks:
            answer_each(tracks, ask, printing=printing, heading=heading)
        elif listen:
            from byear.cli.listen import listen_to_clip

            hear = partial(listen_to_clip, ask, max_seconds=_RECORD_SECONDS)
            answer_each(["microphone"], lambda _: hear(), printing=printing)
        else:
            _print_songs(opened.songs(**filters), printing)


def _print_songs(songs: Sequence[Song], printing: options.Printing) -> None:
    for song in songs:
        if printing.as_json:
            print_json(song)
        elif printing.paths:
            print_paths([track.path for track in song.tracks], printing)
        else:
            for role, tracks in (("version", song.tracks), ("copy   ", song.copies)):
                for track in tracks:
                    print_track(role, track, clock(track.seconds))
            print()
    versions = count(sum(len(song.tracks) for song in songs), "version")
    say(
        f"{count(len(songs), 'song')} in {versions}."
        if songs
        else "No song is here in more than one version."
    )
