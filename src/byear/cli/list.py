"""`byear list`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from byear.cli import options
from byear.cli.output import clock, open_library, print_json, print_track, safe, say
from byear.cli.pipes import print_paths

if TYPE_CHECKING:
    from byear.results import Track

_MOST_BY_LYRICS = 50
_PHRASE_WORDS = 3
"""Fewer words are in too many songs' lyrics to list beside the tracks that they name."""


def command(
    words: Annotated[
        list[str] | None,
        Argument(
            metavar="[WORD]...", help="Words of a track's tags or file name, or a phrase of its lyrics."
        ),
    ] = None,
    *,
    lyrics: Annotated[bool, Option("--lyrics", help="Look for the words in the lyrics alone.")] = False,
    filters: options.FilterOptions,
    printing: options.PrintOptions,
    library: options.LibraryOption = None,
) -> None:
    """List the tracks."""
    from byear.catalog.lyrics import words_of

    text = " ".join(words or ())
    with open_library(library, **filters) as opened:
        named = [] if lyrics else opened.tracks(text, **filters)
        sung = []
        if not named or len(words_of(text)) >= _PHRASE_WORDS:
            listed = {track.id for track in named}
            found = opened.search_lyrics(text, top=_MOST_BY_LYRICS, **filters)
            sung = [match for match in found if match.id not in listed and (match.score == 1 or not named)]
        if not named and not sung:
            say("No tracks." if opened.count() else "The library is empty. Add your music: byear add FOLDER")
    if printing.paths:
        print_paths([track.path for track in (*named, *sung)], printing)
    elif printing.as_json:
        for track in (*named, *sung):
            print_json(track)
    else:
        for track in named:
            print_track(f"{clock(track.seconds):>7}", track, _details(track))
        for match in sung:
            when = "" if match.start is None else f" at {clock(match.start)}"
            print_track(f"{clock(match.seconds):>7}", match, f"“{safe(match.line[:200])}”{when}")


def _details(track: Track) -> str:
    """Where it lies in a longer file, and what a DJ asks first."""
    parts = [
        track.is_span and f"from {clock(track.offset)}",
        track.bpm and f"{track.bpm:.0f} BPM",
        track.musical_key,
    ]
    return ", ".join(part for part in parts if part)
