"""`byear list`."""

from typing import Annotated

from typer import Argument

from byear.cli import options
from byear.cli.output import clock, open_library, print_json, print_track, say


def command(
    words: Annotated[
        list[str] | None, Argument(metavar="[WORD]...", help="Words of a title, artist, album or file name.")
    ] = None,
    artist: options.ArtistOption = None,
    genre: options.GenreOption = None,
    under: options.UnderOption = None,
    as_json: options.JsonOption = False,
    library: options.LibraryOption = None,
) -> None:
    """List the tracks."""
    with open_library(library, artist=artist, genre=genre, under=under) as opened:
        tracks = opened.tracks(" ".join(words or ()), artist=artist, genre=genre, under=under)
        if not tracks:
            say("No tracks." if opened.count() else "The library is empty. Add your music: byear add FOLDER")
    for track in tracks:
        if as_json:
            print_json(track.as_json())
        else:
            print_track(f"{clock(track.seconds):>7}", track)
