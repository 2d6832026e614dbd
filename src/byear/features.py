"""What an engine tells the rest of byear: how to compute an analysis, and how to index its results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, cached_property
from typing import Protocol

import xxhash

from byear.arrays import Array, FloatArray, Notes
from byear.dsp import Stft
from byear.kernels import model_bytes
from byear.results import Attributes, Tags


class Extractor(Protocol):
    """Analyses one recording as its blocks come by. The result doesn't depend on where blocks end."""

    def feed(self, block: FloatArray, /) -> None:
        """Take the next block, of any length, without changing it: other extractors get it too."""

    def finish(self) -> bytes:
        """The features as the catalog stores them; empty where the recording has none of this kind."""


@dataclass(frozen=True)
class FromAudio:
    """An analysis of a recording, which is fed finite mono float32 samples at `sample_rate`."""

    sample_rate: int
    extractor: Callable[[float], Extractor]
    """Makes an extractor for a recording of about so many seconds."""
    stft: Stft | None = None
    """With this, it is fed the frames of an `StftStream` instead, computed once for all who ask for it."""
    needs_seconds: Callable[[float], float] | None = None
    """How much of the beginning of a recording so long the extractor needs, if not all of it."""


@dataclass(frozen=True)
class FromAnalyses:
    """An analysis of what others have stored. It is empty, without a call, where any of them is."""

    inputs: tuple[Analysis, ...]
    derive: Callable[..., bytes]
    """Takes the features of each input, in order."""


@dataclass(frozen=True)
class Analysis:
    """One kind of stored feature, and how it is computed. It is empty for a track that it has no input for.

    It is sent to worker processes, so its functions have names: no lambdas.
    """

    name: str
    format: int
    """How the bytes are laid out. Raising it hides what is stored until `add` has redone it."""
    _: KW_ONLY
    audio: FromAudio | None = None
    notes: Callable[[Notes], bytes] | None = None
    tags: Callable[[Tags], bytes] | None = None
    """Redone whenever the file is read. Files with the very same sound share the latest result."""
    derived: FromAnalyses | None = None
    revision: int = 0
    """Raising it has `add` redo this analysis, while searches go on using what is stored."""
    models: tuple[str, ...] = ()
    """Files in `byear/models`. A change in one acts as a new `revision`."""
    embeds_with: tuple[str, ...] = ()
    """Models whose results compare only with the same model's. A change in one acts as a new `format`."""
    attributes: Callable[[bytes], Attributes] | None = None
    """What non-empty features say of a track, such as its "bpm", for showing and filtering."""

    @property
    def inputs(self) -> tuple[Analysis, ...]:
        return self.derived.inputs if self.derived else ()

    @cached_property
    def version(self) -> int:
        """Stored features can be used if they have this version."""
        return digest(self.format, *map(_model_hash, self.embeds_with)) if self.embeds_with else self.format

    @cached_property
    def recipe(self) -> int:
        """They are up to date if they have this recipe too."""
        parts = [*map(_model_hash, self.models), *((each.version, each.recipe) for each in self.inputs)]
        return digest(self.revision, *parts) if parts else self.revision


@dataclass(frozen=True)
class IndexSpec:
    """How the features of a batch of tracks become the memory-mapped arrays of one index segment."""

    name: str
    version: int
    analyses: tuple[Analysis, ...]
    build: Callable[..., Mapping[str, Array]]
    """From a sequence of non-empty features for each analysis to named arrays, with the tracks in order."""
    max_bytes: int = 64 << 20
    """The most stored features that go into one segment, which bounds the memory of `build`."""
    max_tracks: int = 1 << 20


def with_inputs(analyses: Iterable[Analysis]) -> Sequence[Analysis]:
    """These analyses and all that they read, each once and after its inputs."""
    return list(dict.fromkeys(each for one in analyses for each in (*with_inputs(one.inputs), one)))


def digest(*values: object) -> int:
    """A hash of numbers and text, in the 53 bits that both SQLite and JavaScript keep exactly."""
    return xxhash.xxh3_64_intdigest(ascii(values).encode()) >> 11


@cache
def _model_hash(name: str) -> int:
    return xxhash.xxh3_64_intdigest(model_bytes(name))
