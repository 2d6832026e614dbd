"""Groups a library's tracks by song.

Each sound is searched for once, among those searched for before it. The pairs that agree are kept in the
library, so a later call has only the new sounds to do, and one that is interrupted loses a few seconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Self

import numpy as np

from byear.arrays import Array, BoolArray, IntArray
from byear.collection import Collection, Index
from byear.filters import Where
from byear.harmony.scoring import least_to_group
from byear.results import Track
from byear.search.duplicates import same_recording
from byear.search.graph import components
from byear.search.versions.performances import INDEX, ranker
from byear.threads import thread_pool

_MODEL = f"versions {INDEX.version}"
_LINK = np.dtype([("ends", "<i8", 2), ("evidence", "<f4"), ("copy", "?")])
_BATCH = 250


@dataclass(frozen=True)
class Song:
    """Two or more different performances of one song."""

    tracks: tuple[Track, ...]
    """The best-tagged file of each recording, the earliest first where they have a year."""
    copies: tuple[Track, ...]
    """The other files of those recordings."""


@dataclass
class _Links:
    """A sound is named by its key and its features' checksum, so one that is analysed again is a new one."""

    searched: IntArray
    links: Array

    @classmethod
    def load(cls, collection: Collection, names: IntArray) -> Self:
        """What is kept of the sounds `names`."""
        data = collection.model(_MODEL) or b""
        try:
            searched = np.frombuffer(data, "<i8", int.from_bytes(data[:8]), 8)
            links = np.frombuffer(data, _LINK, offset=8 + searched.nbytes)
        except ValueError, OverflowError:  # none yet, or damaged
            return cls(names[:0], np.empty(0, _LINK))
        return cls(searched[np.isin(searched, names)], links[np.isin(links["ends"], names).all(axis=1)])

    def save(self, collection: Collection) -> None:
        count = len(self.searched).to_bytes(8)
        collection.save_model(_MODEL, count + self.searched.astype("<i8").tobytes() + self.links.tobytes())


def songs(collection: Collection, *, where: Where, compare: bool = True) -> list[Song]:
    """The songs with more than one performance within `where`, those with the most first.

    Unless it may `compare`, it answers at once, from the sounds that have been compared so far.
    """
    index = collection.index(INDEX)
    if not index.live.any():
        return []
    names = index.keys ^ np.concatenate([segment.checksums for segment in index.segments])
    # A mix or a concert in one file would join all its songs into one.
    one_song = np.bincount(ranker(collection, index).sketches.tracks) == 1
    wanted = collection.allowed(index, where) & one_song
    known = _Links.load(collection, names[index.live])
    links = _complete(collection, index, names, known, wanted) if compare else known.links
    least = least_to_group(int(wanted.sum()))
    links = links[
        np.isin(links["ends"], names[wanted]).all(axis=1) & (links["copy"] | (links["evidence"] > least))
    ]

    song, recording = _components(links["ends"]), _components(links["ends"][links["copy"]])
    # Most links join only copies, whose files needn't be fetched.
    covered = {song[name] for name in links["ends"][~links["copy"], 0].tolist()}
    song = {name: number for name, number in song.items() if number in covered}
    linked = wanted & np.isin(names, list(song))
    keys = dict(zip(names[linked].tolist(), index.keys[linked].tolist(), strict=True))
    files = collection.tracks_of((keys[name] for name in song), where)
    rows = [
        (song[name], recording.get(name, name), each) for name in song for each in files.get(keys[name], ())
    ]
    rows.sort(key=lambda row: (*row[:2], -row[2].tag_count, str(row[2].path)))
    found = []
    for _, members in groupby(rows, lambda row: row[0]):
        recordings = [[row[2] for row in copies] for _, copies in groupby(members, lambda row: row[1])]
        if len(recordings) > 1:
            found.append(_song(recordings))
    return sorted(found, key=lambda each: (-len(each.tracks), str(each.tracks[0].path)))


def _song(recordings: Sequence[Sequence[Track]]) -> Song:
    recordings = sorted(
        recordings, key=lambda files: (files[0].year or np.inf, files[0].is_midi, str(files[0].path))
    )
    return Song(
        tuple(files[0] for files in recordings), tuple(each for files in recordings for each in files[1:])
    )


def _complete(
    collection: Collection, index: Index, names: IntArray, known: _Links, wanted: BoolArray
) -> Array:
    """The links, once every `wanted` row has been searched for."""
    done = index.live & np.isin(names, known.searched)
    todo = np.flatnonzero(wanted & ~done)
    meter = collection.meter("Comparing", len(todo))

    def search(batch: IntArray, place: int) -> list[tuple[IntArray, float, bool]]:
        row, among = int(batch[place]), done.copy()
        among[batch[:place]] = True
        return [
            (
                names[[row, other]],
                each.evidence,
                each.semitones == 0 and _are_copies(collection, index.keys[[row, other]]),
            )
            for other, each in ranker(collection, index).sure_versions(row, among)
        ]

    with thread_pool() as pool:
        for first in range(0, len(todo), _BATCH):
            batch, links = todo[first : first + _BATCH], []
            for found in pool.map(partial(search, batch), range(len(batch))):
                links += found
                meter.advance()
            done[batch] = True
            known = _Links(names[done], np.concatenate([known.links, np.array(links, _LINK)]))
            known.save(collection)
    return known.links


def _are_copies(collection: Collection, keys: IntArray) -> bool:
    tracks = {track.key: track for track in collection.tracks.with_keys(keys.tolist())}
    return len(tracks) == 2 and same_recording(collection, *tracks.values())


def _components(pairs: IntArray) -> dict[int, int]:
    """For each end of these pairs, one end that stands for all that it is joined to."""
    joined = components(pairs.ravel().tolist(), pairs.tolist())
    return {end: members[0] for members in joined for end in members}
