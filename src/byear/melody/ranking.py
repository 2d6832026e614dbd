"""From a hum and shelves of tunes to a ranking: windows narrow the search, and DTW decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray, IntArray
from byear.melody.encoder import LISTS, embed_hum
from byear.melody.hum import Hum
from byear.melody.places import Places, best, by_scan, by_windows
from byear.melody.refine import MARKS, Fits, cut, reach, refine, sift
from byear.melody.shelf import Shelf

SCAN_FRAMES = 150_000
"""Up to about four hours of melody, DTW also goes over all of it."""
MOST_MATCHES = 1000
_COMPARISONS = 8_000_000
"""About how many stored windows are compared with a window of the hum, in all."""


@dataclass(frozen=True)
class Candidates:
    """Places that reached the last stage. Their tracks are numbered through all the shelves."""

    places: Places
    excerpts: Array
    sifted: IntArray
    """The cost of the quick DTW."""
    fits: Fits


@dataclass(frozen=True)
class Found:
    """A track that a hum matches."""

    track: int
    score: float
    """From 0 to 1."""
    convincing: bool
    seconds: FloatArray
    """For each frame of the hum, the moment of the track that it is matched to."""
    track_pitch: FloatArray
    """The track's pitch at that moment; 0 in a rest."""
    hum_pitch: FloatArray
    """The hum in the track's key and octave; 0 in a pause."""


def _propose(
    hum: Hum, shelves: Sequence[Shelf], allowed: Sequence[BoolArray], count: int, exhaustive: bool
) -> Places:
    stored = sum(len(shelf.codes) for shelf in shelves)
    frames = sum(int(np.diff(shelf.bounds)[own].sum()) for shelf, own in zip(shelves, allowed, strict=True))
    tracks = sum(int(own.sum()) for own in allowed)
    windows = embed_hum(hum, probes=int(np.clip(_COMPARISONS * LISTS / (stored * 2 * len(hum)), 2, 48)))
    neighbours = np.clip(frames**0.5 * 10, 8_000, 100_000) / len(windows.vectors)
    wanted = max(int(np.clip(frames**0.5 / 2, 500, 4000)), 4 * count)
    batches, first = [], 0
    for shelf, own in zip(shelves, allowed, strict=True):
        if own.any():
            share = own.sum() / tracks
            batch = [by_windows(shelf, hum, windows, own, neighbours=int(neighbours * share) + 4)]
            batch[0] = batch[0][best(batch[0], batch[0].promise, count=wanted, each=4, apart=12)]
            if exhaustive or frames <= SCAN_FRAMES:
                batch.append(by_scan(shelf, hum, windows, own, count=max(count, int(wanted * share / 4))))
            batches += [
                (replace(places, track=places.track + first), scanned) for scanned, places in enumerate(batch)
            ]
        first += len(shelf)
    near = Places.joined([places for places, scanned in batches if not scanned])
    near = near[np.argsort(-near.promise, kind="stable")[:wanted]]
    return Places.joined([near, *(places for places, scanned in batches if scanned)])


def _excerpts(shelves: Sequence[Shelf], places: Places, reach: int) -> Array:
    excerpts, first = np.empty((len(places), MARKS + 1, 2 * reach), np.uint8), 0
    for shelf in shelves:
        own = (places.track >= first) & (places.track < first + len(shelf))
        begin, stop = shelf.bounds[places.track[own] - first], shelf.bounds[places.track[own] - first + 1]
        excerpts[own] = cut(
            shelf.tune, begin + np.rint(places.middle[own]).astype(np.int64), begin, stop, reach
        )
        first += len(shelf)
    return excerpts


def candidates(
    hum: Hum, shelves: Sequence[Shelf], allowed: BoolArray, *, count: int, exhaustive: bool = False
) -> Candidates:
    """The places worth a close look, aligned."""
    split = np.split(allowed, np.cumsum([len(shelf) for shelf in shelves])[:-1])
    places = _propose(hum, shelves, split, count, exhaustive)
    excerpts = _excerpts(shelves, places, reach(hum))
    cost, keys = sift(hum, excerpts, places.tempo)
    merit = places.promise - 0.06 * cost / len(hum)
    kept = best(places, merit, count=max(80, 3 * count), each=3, apart=12)
    places, excerpts = places[kept], excerpts[kept]
    return Candidates(places, excerpts, cost[kept], refine(hum, excerpts, places.tempo, keys[kept]))


def rank(
    hum: Hum, shelves: Sequence[Shelf], allowed: BoolArray, *, count: int, exhaustive: bool = False
) -> list[Found]:
    """The best `count` of the `allowed` tracks, which are numbered through all the shelves.

    `exhaustive` makes DTW go over everything, however much that is.
    """
    count = min(count, MOST_MATCHES)
    found = candidates(hum, shelves, allowed, count=count, exhaustive=exhaustive)
    merit = found.places.promise - 0.04 * (found.sifted + found.fits.cost) / len(hum)
    score = 1 / (1 + np.exp(-12 * (merit - 0.3)))
    leaders = best(found.places, merit, count=count, each=1, apart=0)
    return [_found(hum, shelves, found, int(place), float(score[place])) for place in leaders]


def _found(hum: Hum, shelves: Sequence[Shelf], found: Candidates, place: int, score: float) -> Found:
    from byear.melody.tune import LOWEST_PITCH, REST, STEPS_PER_SEMITONE

    track = own = int(found.places.track[place])
    for shelf in shelves:
        if own < len(shelf):
            break
        own -= len(shelf)
    columns = found.fits.frames[place]
    frames = columns + round(found.places.middle[place]) - reach(hum) + shelf.bounds[own]
    seconds = shelf.tune.seconds(frames.clip(shelf.bounds[own], shelf.bounds[own + 1] - 1))
    matched = found.excerpts[place][:, columns]
    pitch = matched[0] / STEPS_PER_SEMITONE + LOWEST_PITCH
    sounding = (matched[3] > 0) & (matched[MARKS] & REST == 0)
    moved = hum.pitch + np.mean(found.fits.steps[place] / STEPS_PER_SEMITONE - hum.pitch)
    moved += 12 * np.rint(np.median((pitch - moved)[sounding if sounding.any() else slice(None)]) / 12)
    return Found(track, score, score >= 0.5, seconds, pitch * sounding, moved * (hum.voicing > 0.5))
