"""A second look at an alignment that passed: for how long it holds, and whether the clip contradicts it."""

from typing import NamedTuple

import numpy as np

from byear.fingerprint.clip import Clip
from byear.fingerprint.record import BINS, unpack
from byear.fingerprint.table import Table

_STRONG_RANKS = 6
_MISSING = 0.15  # of the level that a peak should have
_USUALLY_MISSING = 0.08
_PRESENT = 1
_BAND = np.arange(-12, 13)


class Verdict(NamedTuple):
    first_tick: int
    last_tick: int
    """The part of the clip in which the track is heard."""
    trust: float
    """From 0 to 1: the share of the alignment's certainty that stands."""


def scrutinise(table: Table, clip: Clip, track: int, tick: int) -> Verdict:
    """Judges `clip` as beginning at `tick` of `track`.

    Noise can hide a peak, but can't leave a hole where it should be. Another tune with some of the same
    notes on the same instruments does leave holes. A band that the clip lacks throughout isn't one.
    """
    length = clip.evidence.shape[1]
    frame, words = table.passage(track, tick // 2, length // 2 + 1)
    frames, bins, ranks = unpack(words)
    ticks = 2 * (frame + frames) - tick
    inside = np.flatnonzero((ticks > 0) & (ticks < length - 1))

    evidence = clip.evidence[bins[inside], ticks[inside]]
    totals = np.cumsum(np.append(0, evidence - np.clip(evidence.mean() / 2, 0.3, 0.6)))
    end = max(int(np.argmax(totals - np.minimum.accumulate(totals))), 1)
    heard = inside[np.argmin(totals[:end]) : end]

    strong = inside[ranks[inside] < max(_STRONG_RANKS, ranks[inside].min() + 1)]
    rows, columns, scale = ticks[strong], bins[strong], np.sqrt(ranks[strong] + 2)
    near = np.arange(-1, 2)
    levels = clip.levels[rows + near[:, None, None], columns + near[:, None]].max(axis=(0, 1)) * scale
    ceilings = clip.ceilings[np.clip(columns + _BAND[:, None], 0, BINS - 1)].max(axis=0) * scale
    holes = levels < _MISSING * np.minimum(np.percentile(levels, 80), 0.7 * ceilings)
    holes &= clip.evidence[columns, rows] < _PRESENT  # a quiet passage has quiet peaks
    trust = min(1 + _USUALLY_MISSING - float(holes.mean()), 1)
    return Verdict(int(ticks[heard[0]]), int(ticks[heard[-1]]), trust)
