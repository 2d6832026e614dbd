"""`byear similar`."""

import os
from functools import partial
from typing import Annotated

from typer import Argument, Option

from byear.cli import options
from byear.cli.output import answer_each, name, open_library, safe


def command(
    tracks: Annotated[
        list[str], Argument(metavar="TRACK...", help='A file, in the library or not, or "words of a title".')
    ],
    top: options.TopOption = 10,
    method: Annotated[str | None, Option(metavar="NAME", help="Luo et al.'s method: emd or kl.")] = None,
    clusters: options.ClustersOption = None,
    artist: options.ArtistOption = None,
    genre: options.GenreOption = None,
    under: options.UnderOption = None,
    as_json: options.JsonOption = False,
    library: options.LibraryOption = None,
) -> None:
    """Find the tracks that sound like one."""
    with open_library(
        library, job=None if method else "similar", artist=artist, genre=genre, under=under
    ) as opened:

        def heading(query: str) -> str:
            track = None if os.path.isfile(query) else opened.find(query)
            return f"Like {name(track)}" if track else safe(query)

        ask = partial(
            opened.similar, top=top, method=method, clusters=clusters, artist=artist, genre=genre, under=under
        )
        answer_each(tracks, ask, as_json=as_json, heading=heading)
