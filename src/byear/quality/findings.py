"""What listening finds. It is all plain numbers and text, and so is kept as JSON."""

from collections.abc import Sequence
from typing import NamedTuple

SAMPLE_RATE = 16_000
BAND_HZ = 250
GAP, CUT, OTHER = "gap", "cut", "other"
FULL_SCALE = 0.999
_CLOSER_DB = 1  # clipping that wasn't done to the other never brings a recording so much closer


class Measures(NamedTuple):
    """Of one recording."""

    sample_rate: int
    spectrum_db: list[float]
    """The mean level of each `BAND_HZ`, to half the sample rate. White noise has its variance in each."""
    channel_db: list[float]
    """Each channel's power, against the loudest one's."""
    component_db: list[float]
    """The power of the channels' principal components, against the first. A copied channel adds none."""
    bits: int
    """How many bits of a sample are ever used, up to 24. Lossy codecs decode to floats, and so use all."""
    peak: float
    clipped: float
    """The share of samples that stay at the peak."""
    errors: list[float]
    """The seconds at which its data is damaged."""
    doubts: list[float]
    """The seconds at which it decodes, but breaks its format's rules: damage, or an encoder's quirk."""
    incomplete: bool
    """Whether its header promises more than it has."""


class Change(NamedTuple):
    """A place where two recordings differ."""

    start: float
    end: float
    kind: str
    """`GAP` if one is silent there, `CUT` if one skips it, or `OTHER`."""
    side: int
    """The one that is silent or skips; or else the one that changes more abruptly."""
    seconds: float
    """How long the gap or the cut is."""


class Frames(NamedTuple):
    """The traces of a lossy codec's frames in one recording of a pair. See `framing`."""

    is_coded: bool = False
    is_own: bool = False
    """Whether the other lacks its plainest trace, and has none nearly as plain."""
    depth: float = 0
    """Of the plainest that reaches above the two's difference, in nepers; or 0."""
    kept: float = 0
    """The depth of that very trace in the other."""


class Comparison(NamedTuple):
    """Of two recordings."""

    offset: float
    """How much later theirs is, where they begin to overlap."""
    start: float
    end: float
    """The overlap."""
    changes: list[Change]
    audible_beyond: list[float]
    """For each side, its seconds of plain sound outside the overlap."""
    hushed_beyond: list[float]
    """The same, with the faintest sound included."""
    gain_db: float
    tilt_db: float
    residual_db: float
    relative_db: float
    swing_db: float
    """These five are those of a typical piece: see `residual.Residual`."""
    added_noise: float
    """Over 0 if theirs is the noisier: see `direction`."""
    frames: Sequence[Frames] = (Frames(), Frames())

    def fits_as_well_as(self, other: Comparison) -> bool:
        """Whether it finds no more that differs; or leaves less noise, under which more may show."""
        own, rival = (sum(change.end - change.start for change in each.changes) for each in (self, other))
        return own <= rival or self.relative_db < other.relative_db - _CLOSER_DB

    def second_of(self, side: int, second: float) -> float:
        """A second of ours as that side has it."""
        cuts = (
            each.seconds * (1 - 2 * each.side)
            for each in self.changes
            if each.kind == CUT and each.start < second
        )
        return second + side * (self.offset + sum(cuts))

    def differences(self, side: int) -> list[tuple[float, float]]:
        """Where the changes are, in the seconds of that side."""
        starts = (self.second_of(side, each.start) for each in self.changes)
        lengths = (
            (each.side != side) * each.seconds if each.kind == CUT else each.end - each.start
            for each in self.changes
        )
        return [(start, start + length) for start, length in zip(starts, lengths, strict=True)]
