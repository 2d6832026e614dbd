"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

LibraryOption = Annotated[
    Path | None,
    Option(
        "--library", metavar="DIR", help="The library's folder. Default: $BYEAR_LIBRARY, or your data folder."
    ),
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
TopOption = Annotated[int, Option("--top", min=1, metavar="N", help="How many matches to list.")]
ArtistOption = Annotated[str | None, Option("--artist", metavar="WORDS", help="Only this artist's tracks.")]
GenreOption = Annotated[str | None, Option("--genre", metavar="WORDS", help="Only tracks of this genre.")]
UnderOption = Annotated[Path | None, Option("--under", metavar="FOLDER", help="Only tracks in this folder.")]
ClustersOption = Annotated[
    int | None, Option("--clusters", metavar="N", help="For emd and kl: 16, 32 (default) or 64 clusters.")
]
ClassesOption = Annotated[
    int | None,
    Option("--classes", metavar="K", help="For Yang's methods: the number of classes (default 5)."),
]
SegmentOption = Annotated[
    float | None,
    Option("--segment-seconds", metavar="S", help="For Yang's methods: the length of a segment."),
]
