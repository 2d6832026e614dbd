"""What an engine tells the rest of byear: how to compute a kind of feature, and how to index it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from byear.arrays import Array, FloatArray, Notes


class Listener(Protocol):
    """Analyses one recording as its blocks come by. The result doesn't depend on where blocks end."""

    def feed(self, samples: FloatArray, /) -> None:
        """Take the next block: finite mono float32, of any length."""

    def finish(self) -> bytes:
        """The features as the catalog stores them; empty where the recording has none of this kind."""


@dataclass(frozen=True)
class Kind:
    """One kind of stored feature. Raising its `version` redoes this kind alone at the next `add`.

    A kind is sent to worker processes, so its functions have names: no lambdas.
    """

    name: str
    version: int
    sample_rate: int
    """The rate at which the listener is fed."""
    listen: Callable[[float], Listener]
    """Makes a listener for a recording of about so many seconds."""
    from_notes: Callable[[Notes], bytes] | None = None
    """The features of a MIDI file, where this kind has any."""
    needs_seconds: Callable[[float], float] | None = None
    """How much of the beginning of a recording so long the listener needs, if not all of it."""


@dataclass(frozen=True)
class Layout:
    """How the features of a batch of tracks become the memory-mapped arrays of one index segment."""

    name: str
    version: int
    kind: Kind
    build: Callable[[Sequence[bytes]], Mapping[str, Array]]
    """From non-empty features to named arrays, in which a track is known by its place in the batch."""
    max_bytes: int = 64 << 20
    """The most stored features that go into one segment, which bounds the memory of `build`."""
    max_tracks: int = 1 << 20
