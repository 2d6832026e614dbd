"""The JSON that the API takes, and what it wraps the library's results in. Docstrings go into OpenAPI."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from byear.library.lyrics import LyricMatch
from byear.media.m3u import Player
from byear.melody.contour import Contour
from byear.results import Album, Artist, LeftOut, Match, Progress, Track
from byear.search.duplicates import Group
from byear.search.map import Point
from byear.search.selection import MAX_PLAYED, MAX_SEEDS
from byear.search.timeline import Gap, Stretch
from byear.search.versions.songs import Song

MAX_ID = 1 << 53

_Id = Annotated[int, Field(ge=0, le=MAX_ID)]
_Seeds = Annotated[list[_Id], Field(max_length=MAX_SEEDS)]


@dataclass(frozen=True)
class Error:
    """Why a request was refused: the cause, and the way out."""

    error: str


@dataclass(frozen=True)
class Status:
    """The library's size, and the long work under way. `revision` changes whenever its tracks do."""

    tracks: int
    revision: int
    add_command: str
    max_upload_bytes: int
    left_out: LeftOut
    adding: Progress | None
    comparing: dict[str, Progress]
    """Of "duplicates" and of "versions", while each is under way."""


@dataclass(frozen=True)
class Key:
    """A musical key."""

    name: str
    camelot: str


@dataclass(frozen=True)
class Choices:
    """Values for the filters. Genres and styles are the library's own, the commonest first."""

    genres: list[str]
    styles: list[str]
    keys: list[Key]


@dataclass(frozen=True)
class Page:
    """Some of `total` tracks, and whether more follow them."""

    tracks: list[Track]
    more: bool
    total: int


@dataclass(frozen=True)
class Albums:
    """Some of `total` albums."""

    albums: list[Album]
    total: int


@dataclass(frozen=True)
class Artists:
    """Some of `total` artists."""

    artists: list[Artist]
    total: int


@dataclass(frozen=True)
class Known:
    """The tracks that were asked for, and apart from them those whose file isn't there."""

    tracks: list[Track]
    gone: list[Track]


@dataclass(frozen=True)
class Playlist:
    """Tracks in playing order."""

    tracks: list[Track]


@dataclass(frozen=True)
class Matches:
    """The best first."""

    matches: Sequence[Match]
    left_out: LeftOut


@dataclass(frozen=True)
class LyricMatches:
    """The best first."""

    matches: Sequence[LyricMatch]
    left_out: LeftOut


@dataclass(frozen=True)
class Line:
    """A line of lyrics, and its second if they are timed."""

    start: float | None
    text: str


@dataclass(frozen=True)
class Lyrics:
    """From a track's tags or its .lrc file."""

    lines: list[Line]


@dataclass(frozen=True)
class HumMatches(Matches):
    """The best first, and the pitch that was heard."""

    contour: Contour


@dataclass(frozen=True)
class Timeline:
    """In the order in which they are heard, and the `gaps` that couldn't be named."""

    stretches: Sequence[Stretch]
    gaps: Sequence[Gap]
    seconds: float
    left_out: LeftOut


@dataclass(frozen=True)
class Heard:
    """What a sound turned out to be. A "mix" has `stretches` and `gaps`, and the other kinds `matches`.

    A "hum" has its `contour` too. `ended` tells a live listener that more sound wouldn't help.
    """

    kind: Literal["hum", "recording", "version", "mix", "nothing"]
    left_out: LeftOut
    matches: Sequence[Match] = ()
    contour: Contour | None = None
    stretches: Sequence[Stretch] = ()
    gaps: Sequence[Gap] = ()
    ended: bool = False


@dataclass(frozen=True)
class Duplicates:
    """The recordings that the library has more than once."""

    groups: list[Group]
    left_out: LeftOut


@dataclass(frozen=True)
class Songs:
    """The songs that the library has in more than one version."""

    songs: list[Song]
    left_out: LeftOut


@dataclass(frozen=True)
class Map:
    """Recordings that sound alike lie close together."""

    points: list[Point]
    left_out: LeftOut


class Hummed(BaseModel):
    """One voice's pitch in MIDI semitones, every `hop_seconds`; 0 is silence."""

    pitch: list[Annotated[float, Field(ge=0, le=127)]] = Field(max_length=20_000)
    hop_seconds: float = Field(ge=0.005, le=0.1)


class Recipe(BaseModel):
    """Start from `seeds` or else the filters, steer away from `unlike`, end at `to`, and leave out `without`.

    Give `tracks` or `minutes`. `mix` orders it so that tempo and key flow.
    """

    model_config = ConfigDict(extra="forbid")

    seeds: _Seeds = []
    unlike: _Seeds = []
    without: _Seeds = []
    to: _Id | None = None
    tracks: int | None = Field(default=None, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    mix: bool = False


class Station(BaseModel):
    """A radio from `seeds`, an album or an artist. `played` is oldest first, and holds the `skipped`."""

    model_config = ConfigDict(extra="forbid")

    seeds: _Seeds = []
    album_id: _Id | None = None
    artist_is: str | None = None
    without: _Seeds = []
    played: list[_Id] = Field(default=[], max_length=MAX_PLAYED)
    skipped: list[_Id] = Field(default=[], max_length=MAX_PLAYED)
    tracks: int = Field(default=10, ge=1, le=100)


class TrackIds(BaseModel):
    """Tracks in playing order."""

    tracks: list[_Id]


class PlaylistFile(TrackIds):
    """Tracks in playing order, and the `player` that is to find those of a cue sheet."""

    player: Player = "vlc"
