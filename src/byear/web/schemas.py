"""The JSON that the API takes and gives. The docstrings are the OpenAPI descriptions.

Answers are plain dataclasses, which nothing validates: a file's name need not be valid Unicode.
"""

from dataclasses import dataclass, fields
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field

from byear import results

MAX_TRACK_ID = 1 << 53
MAX_PLAYLIST_TRACKS = 1000

_Id = Annotated[int, Field(ge=0, le=MAX_TRACK_ID)]


@dataclass(frozen=True)
class Error:
    """Why a request was refused: the cause, and the way out."""

    error: str


@dataclass(frozen=True)
class Track:
    """A file in the library. A missing tag is ""; `bit_rate` is in bits a second, `size` in bytes."""

    id: int
    path: str
    title: str
    artist: str
    album: str
    genre: str
    seconds: float
    is_midi: bool
    codec: str
    bit_rate: int
    lossless: bool
    size: int

    @classmethod
    def of(cls, track: results.Track) -> Self:
        values = {field.name: getattr(track, field.name) for field in fields(cls)}
        values["path"] = str(track.path)
        return cls(**values)


@dataclass(frozen=True)
class Match(Track):
    """A track that was found. `score` runs from 0 to 1; the query begins at its second `start`."""

    score: float
    start: float | None
    convincing: bool | None


@dataclass(frozen=True)
class Status:
    """The library's size. `revision` changes whenever its tracks do."""

    tracks: int
    revision: int
    add_command: str
    max_upload_bytes: int


@dataclass(frozen=True)
class Page:
    """Some tracks, and whether more follow them."""

    tracks: list[Track]
    more: bool


@dataclass(frozen=True)
class Playlist:
    """Tracks in playing order."""

    tracks: list[Track]


@dataclass(frozen=True)
class Matches:
    """The best first."""

    matches: list[Match]

    @staticmethod
    def of(matches: list[results.Match]) -> "Matches":
        return Matches([Match.of(match) for match in matches])


class Contour(BaseModel):
    """One voice's pitch in MIDI semitones, every `hop_seconds`; 0 is silence."""

    pitch: list[Annotated[float, Field(ge=0, le=127)]] = Field(max_length=20_000)
    hop_seconds: float = Field(ge=0.005, le=0.1)


@dataclass(frozen=True)
class HumMatches(Matches):
    """The best first, and the pitch that was heard."""

    contour: Contour


@dataclass(frozen=True)
class Alignment:
    """At each of `seconds` into the track: its pitch, and the query's in the same key; 0 is silence."""

    seconds: list[float]
    track_pitch: list[float]
    query_pitch: list[float]


@dataclass(frozen=True)
class Stretch:
    """From `begin` to `end` seconds, the upload plays `track` from its second `start`."""

    track: Track
    begin: float
    end: float
    start: float
    score: float


@dataclass(frozen=True)
class Timeline:
    """In the order in which they are heard."""

    stretches: list[Stretch]


@dataclass(frozen=True)
class Excerpt:
    """A part of the group's best copy, from its second `start`."""

    track: Track
    start: float


@dataclass(frozen=True)
class Group:
    """Files of one recording. The first of `tracks` is the best, for `reason`."""

    tracks: list[Track]
    excerpts: list[Excerpt]
    reason: str


@dataclass(frozen=True)
class Duplicates:
    """The recordings that the library has more than once."""

    groups: list[Group]


@dataclass(frozen=True)
class Point:
    """A recording's place on the map; `x` and `y` run from 0 to 1."""

    track: Track
    x: float
    y: float


@dataclass(frozen=True)
class Map:
    """Recordings that sound alike lie close together."""

    points: list[Point]


class Recipe(BaseModel):
    """Start from `seeds`, steer away from `unlike`, and end at `to`. Give `tracks` or `minutes`."""

    model_config = ConfigDict(extra="forbid")

    seeds: list[_Id] = Field(min_length=1, max_length=50)
    unlike: list[_Id] = Field(default=[], max_length=50)
    to: _Id | None = None
    tracks: int | None = Field(default=None, ge=1, le=MAX_PLAYLIST_TRACKS)
    minutes: float | None = Field(default=None, gt=0, le=24 * 60)


class TrackIds(BaseModel):
    """Tracks in playing order."""

    tracks: list[_Id] = Field(max_length=MAX_PLAYLIST_TRACKS)
