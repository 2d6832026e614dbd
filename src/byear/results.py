"""What goes into a `Library` call and what comes back, as frozen dataclasses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Track:
    """A file in the library. A tag that it lacks is "", but for the title, which is then the file's name."""

    id: int
    path: Path
    title: str
    artist: str
    album: str
    genre: str
    seconds: float
    key: int
    """A hash of the audio or the notes alone: moved, copied and retagged files share it."""
    codec: str
    bit_rate: int
    """Bits a second; 0 for MIDI, as are the next two."""
    sample_rate: int
    channels: int
    lossless: bool
    size: int
    """Bytes."""

    @property
    def is_midi(self) -> bool:
        return self.codec == "midi"

    def as_json(self) -> dict[str, Any]:
        """The fields that `--json` prints."""
        tags = {"title": self.title, "artist": self.artist, "album": self.album, "genre": self.genre}
        return {"path": str(self.path), **tags, "seconds": round(self.seconds, 2)}


@dataclass(frozen=True)
class Match(Track):
    """A track that a search found."""

    score: float
    """From 0 to 1; higher is closer."""
    start: float | None = None
    """Seconds into the track at which the query begins, where that applies."""
    convincing: bool | None = None
    """Whether this is more likely right than chance explains, where the method can tell."""

    def as_json(self) -> dict[str, Any]:
        fields = super().as_json() | {"score": round(self.score, 4)}
        if self.start is not None:
            fields["start"] = round(self.start, 2)
        if self.convincing is not None:
            fields["convincing"] = self.convincing
        return fields


@dataclass(frozen=True)
class Where:
    """A part of the library. `artist` and `genre` match whole words, whatever the case and accents."""

    artist: str | None = None
    genre: str | None = None
    under: AnyPath | None = None
    exclude: Sequence[AnyPath] = ()

    @property
    def everything(self) -> bool:
        return not (self.artist or self.genre or self.under or self.exclude)


EVERYWHERE = Where()


@dataclass(frozen=True)
class Failure:
    """A file or folder that `add` skipped."""

    path: Path
    reason: str


@dataclass(frozen=True)
class AddReport:
    """What one `add` did, in files."""

    analysed: int
    recognised: int
    """Moved, copied or retagged: their audio was known, and cost no analysis."""
    unchanged: int
    skipped: tuple[Failure, ...]
    """Everything under the paths that can't be read, whether found now or before."""
    away: tuple[Path, ...]
    """Folders added before that are missing or empty now. Their tracks are kept."""


@dataclass(frozen=True)
class Status:
    """The library at a glance."""

    path: Path
    folders: tuple[Path, ...]
    excluded: tuple[Path, ...]
    recordings: int
    midi_files: int
    seconds: float
    unavailable: int
    """Tracks whose file is deleted or on a disk that is away. They aren't in the three counts above."""
    failed: int
    pending: Mapping[str, int]
    """For `hum`, `similar` and `identify`: how many tracks the next `add` has yet to analyse."""
    size: int
    """Bytes on disk."""


@dataclass(frozen=True)
class Progress:
    """How far a long task has come. Its last report has `done == total`."""

    task: str
    done: int
    total: int
    seconds_left: float | None
