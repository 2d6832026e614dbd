"""Candidates: the passages of a segment that a hum may be of, and how like the hum their windows are.

One window of the hum that meets one window of a tune fixes a position and a tempo. From that seed the other
windows are compared in order, outward both ways, each free to slip a little: a chain. This is the seed and
extend of sequence search (Altschul et al., 1990).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray, IntArray
from byear.kernels import kernel
from byear.melody.dtw import scan
from byear.melody.encoder import FIRST_CENTRE, HOP_FRAMES, HumWindows
from byear.melody.hum import Hum
from byear.melody.retrieval.coarse_dtw import ENTRY
from byear.melody.retrieval.window_index import COSINE_STEP, WindowIndex, as_integers, product

# These three were set by hand, with the benchmark queries in view.
_SLIP = 0.03
"""The similarity that it costs to slip by 0.4 s."""
_BEYOND = 0.2
"""The similarity of a window that falls outside the track."""
_TEMPO_PENALTY = 0.2
"""People keep near a tune's own tempo: this, times its squared logarithm, counts against a candidate."""


@dataclass(frozen=True)
class Candidates:
    """One item of each array for a candidate."""

    track: IntArray
    middle: FloatArray
    """The frame of the track that the middle of the hum falls on."""
    tempo: FloatArray
    """Seconds of the tune for a second of the hum."""
    similarity: FloatArray
    """The mean cosine of the chain's pairs of windows."""

    def __len__(self) -> int:
        return len(self.track)

    def __getitem__(self, which: IntArray | BoolArray) -> Self:
        return type(self)(*(array[which] for array in vars(self).values()))

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(batch).values() for batch in batches), strict=True)))

    @property
    def score(self) -> FloatArray:
        """The similarity, less what an odd tempo counts against it."""
        return np.asarray(self.similarity - _TEMPO_PENALTY * np.log(self.tempo) ** 2)


def by_windows(
    segment: WindowIndex, hum: Hum, windows: HumWindows, allowed: BoolArray, *, neighbours: int
) -> Candidates:
    """The candidates of the `neighbours` nearest windows of each of the hum's."""
    found = segment.nearest(windows, neighbours, allowed)
    ours, theirs = np.nonzero(found >= 0)[0], found[found >= 0]
    order = np.argsort(theirs)  # so that chains in one passage find its codes in the cache
    ours, theirs = ours[order], theirs[order]
    track = np.searchsorted(segment.window_bounds, theirs, side="right") - 1
    return _chained(segment, hum, windows, ours, track, theirs - segment.window_bounds[track])


def by_scan(
    segment: WindowIndex, hum: Hum, windows: HumWindows, allowed: BoolArray, *, count: int
) -> Candidates:
    """The best candidates that DTW finds over the whole of the `allowed` tracks.

    That is the best one in each of `count` tracks, and half as many of their second and third best.
    """
    tracks = np.flatnonzero(allowed)
    lengths = np.diff(segment.bounds)[tracks]
    bounds = np.append(0, np.cumsum(lengths))
    tune = segment.tune
    steps, weights, marks = tune.steps, tune.weights, tune.marks
    if len(tracks) < len(segment):
        frames = np.arange(bounds[-1]) + np.repeat(segment.bounds[tracks] - bounds[:-1], lengths)
        steps, weights, marks = steps.take(frames, axis=1), weights.take(frames, axis=1), marks[frames]
    cost = scan(hum.steps, steps, weights, ENTRY[marks]).cost
    ends, costs = _dips(cost, bounds, len(hum) // 2)
    tracks_first = np.argsort(costs[:, 0], kind="stable")[:count]
    others = np.argsort(costs[tracks_first, 1:], axis=None, kind="stable")[: count // 2]
    rows, columns = np.divmod(others, ends.shape[1] - 1)
    rows, columns = np.append(tracks_first, tracks_first[rows]), np.append(0 * tracks_first, columns + 1)
    track, end = tracks[rows], ends[rows, columns]
    # The scan doesn't tell the tempo, so try each, with whichever of its last two windows lines up better.
    last = np.flatnonzero(np.diff(windows.tempo, append=0))
    pair = np.stack([last, np.where(windows.tempo[last - 1] == windows.tempo[last], last - 1, last)])
    centre = end[:, None, None] - (len(hum) - windows.centre[pair]) * windows.tempo[pair]
    exact = (centre - FIRST_CENTRE) / HOP_FRAMES
    better = np.abs(exact - np.rint(exact)).argmin(axis=1, keepdims=True)
    theirs = np.rint(np.take_along_axis(exact, better, 1)).astype(np.int64).ravel()
    ours = np.take_along_axis(pair[None], better, 1).ravel()
    candidates = _chained(segment, hum, windows, ours, np.repeat(track, len(last)), theirs)
    return candidates[
        candidates.score.reshape(-1, len(last)).argmax(axis=1) + np.arange(len(track)) * len(last)
    ]


def best(candidates: Candidates, score: FloatArray, *, count: int, each: int, apart: float) -> IntArray:
    """The `count` best candidates, in order: up to `each` in a track, over `apart` frames apart."""
    order = np.argsort(-score, kind="stable")
    latest = np.full(candidates.track.max(initial=-1) + 1, -1)
    return _thin(order, candidates.track, candidates.middle, latest, count, each, float(apart))


def _chained(
    segment: WindowIndex, hum: Hum, windows: HumWindows, ours: IntArray, track: IntArray, theirs: IntArray
) -> Candidates:
    """The chains from the hum's windows `ours` and the windows `theirs` of each `track`."""
    tempo = windows.tempo[ours]
    first, stop = np.searchsorted(windows.tempo, tempo), np.searchsorted(windows.tempo, tempo, side="right")
    seeds = np.stack(
        [ours, first, stop, theirs, segment.window_bounds[track], segment.window_bounds[track + 1]], axis=1
    )
    similarity, slip = _chain(as_integers(windows.vectors), segment.codes, segment.rows, seeds)
    centre = FIRST_CENTRE + HOP_FRAMES * (theirs - slip / 2)
    return Candidates(track, centre + (len(hum) / 2 - windows.centre[ours]) * tempo, tempo, similarity)


@kernel
def _chain(vectors: Array, codes: Array, rows: Array, seeds: Array) -> tuple[Array, Array]:
    """For each seed, the mean similarity of its chain, and its mean slip in windows of the hum."""
    similarity, slip = np.empty(len(seeds)), np.empty(len(seeds))
    for s in range(len(seeds)):
        ours, first, stop, theirs, low, high = seeds[s]
        total, links, slipped = 0.0, 0, 0
        for way in (1, -1):
            at, offset, there = (ours, 0, low + theirs) if way == 1 else (ours - 2, 0, low + theirs - 1)
            while first <= at + offset < stop:
                closest, move = _BEYOND, 0
                if low <= there < high:
                    closest = -1.0
                    for other in range(max(first, at + offset - 1), min(stop, at + offset + 2)):
                        cosine = COSINE_STEP * product(vectors, other, codes, np.int64(rows[there]))
                        if cosine - _SLIP * abs(other - at - offset) > closest:
                            closest, move = cosine - _SLIP * abs(other - at - offset), other - at - offset
                offset += move
                total, links, slipped = total + closest, links + 1, slipped + offset
                at, there = at + 2 * way, there + way
        similarity[s], slip[s] = total / links, slipped / links
    return similarity, slip


@kernel
def _dips(cost: Array, bounds: Array, apart: int) -> tuple[Array, Array]:
    """Where in each track its three lowest costs lie, `apart` frames from each other. Overwrites `cost`."""
    ends, costs = np.empty((len(bounds) - 1, 3), np.int64), np.empty((len(bounds) - 1, 3), np.int64)
    for track in range(len(ends)):
        own = cost[bounds[track] : bounds[track + 1]]
        for dip in range(3):
            end = 0  # np.argmin would import scipy.linalg whenever this kernel is loaded
            for at in range(len(own)):
                end = at if own[at] < own[end] else end
            ends[track, dip], costs[track, dip] = end, own[end]
            own[max(0, end - apart) : end + apart] = 32_767
    return ends, costs


@kernel
def _thin(
    order: Array, track: Array, middle: Array, latest: Array, count: int, each: int, apart: float
) -> Array:
    """`latest` is -1 for each track, and is overwritten."""
    kept = np.empty(min(count, len(order)), np.int64)
    earlier = np.empty(len(kept), np.int64)
    taken = 0
    for one in order:
        if taken == len(kept):
            break
        other, crowd = latest[track[one]], 0
        while other >= 0:
            crowd += each if abs(middle[kept[other]] - middle[one]) <= apart else 1
            other = earlier[other]
        if crowd < each:
            kept[taken], earlier[taken], latest[track[one]] = one, latest[track[one]], taken
            taken += 1
    return kept[:taken]
