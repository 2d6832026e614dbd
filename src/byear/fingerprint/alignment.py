"""Scores an alignment of a clip with a track, by summing the clip's evidence at all the track's peaks there.

That sum is a matched filter. It hears peaks that noise has kept from being the clip's own, which hashes
can't, and it can be tried at any tempo and pitch without a second look at the audio.
"""

from typing import NamedTuple

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray, IntArray
from byear.fingerprint.clip import LAG_TICKS, Clip
from byear.fingerprint.record import BINS, BLOCK_FRAMES, FIRST_PEAK_WORD, RANKS, unpack
from byear.fingerprint.table import Tables

MAX_CHANGE = 0.104
"""Of tempo and of pitch, either way: 10%, and half a step of the grids that search for them."""
TEMPOS = np.arange(1 - MAX_CHANGE, 1 + MAX_CHANGE + 0.004, 0.008)
"""Between two of these, the ends of a 10 s clip are about a tick out."""

_PRIOR_VARIANCE = 6.0  # keeps a handful of peaks from convincing
_WEIGHTS = (1 - 0.04 * np.arange(RANKS)).astype(np.float32)
"""By rank: weaker peaks are likelier lost to noise."""
_TICK_STEPS = np.arange(-2, 3)[:, None]
_TEMPO_STEPS = 0.0015 * np.arange(-4, 5)  # a step moves the ends of a 10 s clip by half a tick
_PITCH_STEPS = 0.001 * np.arange(-6, 7)  # and the highest peaks by half a bin
_CHANGE_GAIN = 1.05  # a change must fit this much better than none; chance gives up to 1.04 in noise

Grid = float | Array


class Alignment(NamedTuple):
    row: int
    tick: float
    """The track's tick at the clip's middle."""
    tempo: float = 1
    """How many times as fast as the track the clip is."""
    pitch: float = 1
    """How many times as high its frequencies are."""

    @property
    def changed(self) -> bool:
        return self.tempo != 1 or self.pitch != 1


class Alignments(NamedTuple):
    """Many of `Alignment`, in order of their rows."""

    rows: IntArray
    ticks: Array
    tempos: FloatArray
    pitches: FloatArray

    def at(self, place: int) -> Alignment:
        return Alignment(*(column[place].item() for column in self))


class Points(NamedTuple):
    """A track's peaks where an alignment puts them in a clip, in order of time, with the evidence there."""

    ticks: IntArray
    bins: IntArray
    ranks: IntArray
    evidence: FloatArray


def score_all(tables: Tables, clip: Clip, alignments: Alignments) -> tuple[Alignments, FloatArray]:
    """For each alignment, the best within a tick of it, and its z-score."""
    rows, ticks, tempos, pitches = alignments
    if not len(rows):
        return alignments, np.empty(0)
    reach = clip.middle * tempos
    words, sizes, first_frames = tables.passages(rows, (ticks - reach) // 2, (ticks + reach) // 2)
    frames, bins, ranks = unpack(words)
    word_starts = np.cumsum(sizes) - sizes
    blocks_before = np.searchsorted(np.flatnonzero(words < FIRST_PEAK_WORD), word_starts)
    starts = word_starts - blocks_before

    def each_peak(values: Array, kind: type = np.float32) -> Array:
        return np.repeat(values.astype(kind), np.diff(starts, append=len(frames)))

    def total(values: FloatArray) -> FloatArray:
        sums = np.add.reduceat(np.append(values, np.float32(0)), starts)
        return np.where(np.diff(starts, append=len(frames)) > 0, sums, 0)

    offsets = 2 * frames + each_peak(2 * (first_frames - BLOCK_FRAMES * blocks_before) - ticks, np.int32)
    moments, bins, inside = _nearest(
        clip, offsets.astype(np.float32) / each_peak(tempos), bins.astype(np.float32) * each_peak(pitches)
    )
    weights, points = _WEIGHTS.take(ranks) * inside, (moments * BINS + bins).astype(np.intp)
    sums = np.stack([total(weights * clip.evidence.take(points - step * BINS)) for step in (0, -1, 1)])
    variances = total(weights * weights * clip.variance.take(bins)) + _PRIOR_VARIANCE
    best = alignments._replace(ticks=ticks + np.array([0, -1, 1])[sums.argmax(axis=0)])
    return best, sums.max(axis=0) / np.sqrt(variances)


def _nearest(clip: Clip, ticks: FloatArray, bins: FloatArray) -> tuple[IntArray, IntArray, BoolArray]:
    """The clip's points nearest to these bins and ticks from its middle, and which of them it truly has."""
    moments, rows = np.rint(ticks).astype(np.int32) + clip.middle, np.rint(bins).astype(np.int32)
    inside = (moments > LAG_TICKS) & (moments < clip.ticks - 1) & (rows < BINS - 1)
    return moments * inside, rows * inside, inside


class Passage:
    """One track's peaks around an alignment, to fit them to the clip."""

    def __init__(self, tables: Tables, clip: Clip, around: Alignment) -> None:
        self._clip, self._row, self._origin = clip, around.row, around.tick
        reach = clip.middle * (1 + MAX_CHANGE)
        first_frame, words = tables.passage(
            around.row, (around.tick - reach) // 2, (around.tick + reach) // 2
        )
        frames, bins, ranks = unpack(words)
        offsets = (2 * (first_frame + frames) - around.tick).astype(np.float32)
        near = np.abs(offsets) <= reach
        self._offsets, self._bins, self._ranks = offsets[near], bins[near].astype(np.float32), ranks[near]
        self._weights = _WEIGHTS[self._ranks]

    def points(self, alignment: Alignment) -> Points:
        ticks, bins, inside = self._nearest(alignment.tick, alignment.tempo, alignment.pitch)
        ticks, bins = ticks[inside], bins[inside]
        return Points(ticks, bins, self._ranks[inside], self._clip.evidence[ticks, bins])

    def best(self, ticks: Grid, tempos: Grid, pitches: Grid) -> tuple[Alignment, float]:
        """The best alignment on the grid that the three broadcast to, and its z-score."""
        moments, bins, inside = self._nearest(ticks, tempos, pitches)
        sums = (self._clip.evidence.take(moments * BINS + bins) * inside) @ self._weights
        variances = (self._clip.variance.take(bins) * inside) @ self._weights**2 + _PRIOR_VARIANCE
        z_scores = np.asarray(sums / np.sqrt(variances))
        place = z_scores.argmax()
        best = (float((each + np.zeros(z_scores.shape)).flat[place]) for each in (ticks, tempos, pitches))
        return Alignment(self._row, *best), float(z_scores.flat[place])

    def any_tempo(self, alignment: Alignment, pivot: int) -> Alignment:
        """The best alignment that agrees with this one at tick `pivot` of the clip."""
        tempos = np.append(alignment.tempo, TEMPOS)
        ticks = alignment.tick + (pivot - self._clip.middle) * (alignment.tempo - tempos)
        return self.best(ticks, tempos, alignment.pitch)[0]

    def refine(self, alignment: Alignment) -> tuple[Alignment, float]:
        """The best alignment near this one, and its z-score. What may as well be unchanged is exactly so."""
        pitch = self.best(alignment.tick, alignment.tempo, alignment.pitch + _PITCH_STEPS)[0].pitch
        free, z_score = self.best(alignment.tick + _TICK_STEPS, alignment.tempo + _TEMPO_STEPS, pitch)
        for tempo, pitch in ((1, 1), (free.tempo, 1), (1, free.pitch)):
            if abs(tempo - free.tempo) + abs(pitch - free.pitch) < 0.02:
                plainer, own = self.best(free.tick + _TICK_STEPS, tempo, pitch)
                if own * _CHANGE_GAIN >= z_score:
                    return plainer, own
        return free, z_score

    def _nearest(self, ticks: Grid, tempos: Grid, pitches: Grid) -> tuple[IntArray, IntArray, BoolArray]:
        shifts, tempos, pitches = (
            np.asarray(each, np.float32)[..., None]
            for each in (np.subtract(ticks, self._origin), tempos, pitches)
        )
        return _nearest(self._clip, (self._offsets - shifts) / tempos, self._bins * pitches)
