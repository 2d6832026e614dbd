"""From all of a library to a few dozen aligned places: each stage looks at fewer, and looks harder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from byear.arrays import Array, BoolArray, IntArray
from byear.melody.encoder import LISTS, embed_hum
from byear.melody.hum import Hum
from byear.melody.places import Places, best, by_scan, by_windows
from byear.melody.refine import MARKS, Fits, cut, reach, refine, sift
from byear.melody.shelf import Shelf

_SCAN_CELLS = 60_000_000
"""Up to this product of the hum's frames and the library's, DTW also goes over everything: a day of music."""
_COMPARISONS = 20_000_000
"""About how many times a window of the hum is compared with a stored one."""
_SAME_PLACE_FRAMES = 12


@dataclass(frozen=True)
class Effort:
    """How much each stage lets through."""

    probes: int
    """Inverted lists searched for each window of the hum."""
    neighbours: int
    """Stored windows taken from them, in all."""
    places: int
    """Places that get the quick DTW."""
    scanned: int
    """Places added by DTW over everything; 0 for no such scan."""
    finalists: int
    """Places that get the close DTW."""

    @classmethod
    def suited_to(cls, hum: Hum, shelves: Sequence[Shelf], allowed: BoolArray, *, count: int) -> Self:
        """What it takes to find `count` of the `allowed` tracks: it grows with the root of their length."""
        frames = int(np.concatenate([np.diff(shelf.bounds) for shelf in shelves])[allowed].sum())
        stored = sum(len(shelf.codes) for shelf in shelves)
        return cls(
            probes=int(np.clip(_COMPARISONS * LISTS / (stored * 2 * len(hum)), 2, 64)),
            neighbours=max(int(np.clip(15 * frames**0.5, 8_000, 100_000)), 40 * count),
            places=max(int(np.clip(1.25 * frames**0.5, 400, 4000)), 4 * count),
            scanned=max(count, 150) if frames * len(hum) <= _SCAN_CELLS else 0,
            finalists=max(int(np.clip(frames**0.5 / 25, 80, 600)), 3 * count),
        )


@dataclass(frozen=True)
class Finalists:
    """The places that reached the last stage. Their tracks are numbered through all the shelves."""

    places: Places
    excerpts: Array
    sifted: IntArray
    """The cost of the quick DTW."""
    fits: Fits


def finalists(hum: Hum, shelves: Sequence[Shelf], allowed: BoolArray, effort: Effort) -> Finalists | None:
    """Where in the `allowed` tracks the hum may lie, and how; None if its lists hold nothing of them."""
    if not (places := _propose(hum, shelves, allowed, effort)):
        return None
    excerpts = np.empty((len(places), MARKS + 1, 2 * reach(hum)), np.uint8)
    for shelf, tracks in numbered(shelves):
        own = (places.track >= tracks.start) & (places.track < tracks.stop)
        track, middle = places.track[own] - tracks.start, np.rint(places.middle[own]).astype(np.int64)
        first, stop = shelf.bounds[track], shelf.bounds[track + 1]
        excerpts[own] = cut(shelf.tune, first + middle, first, stop, reach(hum))
    cost, keys = sift(hum, excerpts, places.tempo)
    merit = places.promise - 0.06 * cost / len(hum)
    kept = best(places, merit, count=effort.finalists, each=3, apart=_SAME_PLACE_FRAMES)
    places, excerpts = places[kept], excerpts[kept]
    return Finalists(places, excerpts, cost[kept], refine(hum, excerpts, places.tempo, keys[kept]))


def numbered(shelves: Sequence[Shelf]) -> Iterator[tuple[Shelf, slice]]:
    """Each shelf, with the numbers of its tracks."""
    first = 0
    for shelf in shelves:
        yield shelf, slice(first, first := first + len(shelf))


def _propose(hum: Hum, shelves: Sequence[Shelf], allowed: BoolArray, effort: Effort) -> Places:
    windows = embed_hum(hum, probes=effort.probes)
    stock = [
        (shelf, tracks, np.diff(shelf.bounds)[allowed[tracks]].sum()) for shelf, tracks in numbered(shelves)
    ]
    total, near, scanned = sum(frames for _, _, frames in stock), [], []
    for shelf, tracks, frames in stock:
        if not frames:
            continue
        neighbours = int(effort.neighbours * frames / total / len(windows.vectors)) + 4
        places = by_windows(shelf, hum, windows, allowed[tracks], neighbours=neighbours)
        places = places[best(places, places.promise, count=effort.places, each=4, apart=_SAME_PLACE_FRAMES)]
        near.append(replace(places, track=places.track + tracks.start))
        if effort.scanned:
            places = by_scan(shelf, hum, windows, allowed[tracks], count=effort.scanned)
            scanned.append(replace(places, track=places.track + tracks.start))
    places = Places.joined(near)
    return Places.joined([places[np.argsort(-places.promise, kind="stable")[: effort.places]], *scanned])
