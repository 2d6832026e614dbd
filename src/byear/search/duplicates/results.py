"""What `duplicates` gives. Times count from the start of a track, and not of its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from byear.results import Track


@dataclass(frozen=True)
class Copy:
    """A track with all of the best one's recording, and nothing else."""

    track: Track
    offset: float
    """Second `t` of the best track is second `t + offset` of this one."""
    reason: str
    """Why it isn't the best, such as "has a dead channel"."""
    spare: bool
    """Whether its file can go. Not if that holds other tracks too, or lies outside the paths asked about."""


@dataclass(frozen=True)
class Excerpt:
    """A track that holds only a part of a group's recording."""

    track: Track
    start: float
    """Seconds into the group's first track."""


@dataclass(frozen=True)
class Difference:
    """Seconds of a group's first track. They are equal where the other has a part that this one lacks."""

    start: float
    end: float


@dataclass(frozen=True)
class NearMiss:
    """A track that is much like the best one, but is no copy of it, and so is never spare."""

    track: Track
    offset: float
    """As for `Copy`, where the two begin."""
    reason: str
    """How it differs, such as "is silent" or "has a video"."""
    differences: tuple[Difference, ...]
    """Where; none if that is no matter of place."""


@dataclass(frozen=True)
class Group:
    """The tracks that hold one recording: two or more, counting excerpts and near misses."""

    JSON_PROPERTIES: ClassVar[tuple[str, ...]] = ("spare",)

    tracks: tuple[Track, ...]
    """The best copy, and then each whole copy that is a file of its own. Each was compared with the first."""
    excerpts: tuple[Excerpt, ...]
    reason: str
    """Why the first track is the best, such as "more treble"."""
    copies: tuple[Copy, ...] = ()
    """All copies but the best: the rest of `tracks`, and any that are tracks of a cue sheet or chapters."""
    near_misses: tuple[NearMiss, ...] = ()

    @property
    def members(self) -> tuple[Track, ...]:
        """Every track that it names: the best, and then its copies, excerpts and near misses."""
        others: list[Copy | Excerpt | NearMiss] = [*self.copies, *self.excerpts, *self.near_misses]
        return self.tracks[0], *(each.track for each in others)

    @property
    def spare(self) -> tuple[Path, ...]:
        """The files that can be deleted, as long as the best one is kept."""
        return tuple(copy.track.path for copy in self.copies if copy.spare)
