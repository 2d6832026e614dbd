"""The real files behind the sounds that are alike, and which to keep where their sound is as good."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from byear.arrays import IntArray
from byear.catalog.attributes import cleaned_tags
from byear.catalog.names import real_path
from byear.catalog.scan import Stamp, scan
from byear.catalog.tracks import attribute_fields
from byear.collection import Collection
from byear.errors import QueryError, UnreadableError, UsageError, why_unreadable
from byear.filters import Where
from byear.fingerprint.analysis import PEAKS
from byear.fingerprint.record import from_bytes
from byear.media.description import Description
from byear.quality.ranking import mp3_bit_rate
from byear.results import AnyPath, Failure, Track
from byear.search.duplicates.links import Link, stored_fingerprint
from byear.search.graph import components
from byear.threads import thread_pool

Skip = Callable[[Failure], None]

# As browsers and file managers name a second file, and the folders where files wait to be sorted.
_SECOND_NAME = re.compile(r"(\(\d{1,2}\)|[ _(-]copy( \d+)?\)?)$|^copy of ", re.IGNORECASE)
_WAITING_ROOM = re.compile(r"downloads?|desktop|te?mp|incoming|inbox|unsorted|backups?|old", re.IGNORECASE)


class Standing(NamedTuple):
    """What settles a tie in sound, in order. Less is better."""

    preferred: int
    has_own_file: bool
    is_asked: bool
    is_link: bool
    naming_tags: int
    waiting: int
    album_mates: int
    tags: int
    bit_rate: float
    size: int


MERITS = {
    "preferred": ("in the preferred folder", "not in the preferred folder"),
    "has_own_file": ("a track of an album in one file", "the album has it"),
    "is_asked": ("already in the library", "the library has it"),
    "is_link": ("a real file", "a link"),
    "naming_tags": ("better tags", "fewer tags"),
    "waiting": ("better name and place", "named or placed like a stray copy"),
    "album_mates": ("with its album", "with less of its album"),
    "tags": ("better tags", "fewer tags"),
    "bit_rate": ("higher bit rate", "lower bit rate"),
    "size": ("smaller", "larger"),
}


class File(NamedTuple):
    """A track whose file is there, and as it was when it was read."""

    standing: Standing
    track: Track
    status: os.stat_result
    may_go: bool
    """Whether it is spare if another is as good."""

    @property
    def order(self) -> tuple[Standing, int, str, float]:
        return self.standing, len(str(self.track.path)), str(self.track.path), self.track.offset


class Asked:
    """The tracks of the files at some paths, added or not, and their fingerprints by key."""

    def __init__(self, collection: Collection, paths: Sequence[AnyPath], on_skip: Skip) -> None:
        roots = [real_path(path) for path in paths]
        if missing := [path for path, root in zip(paths, roots, strict=True) if not os.access(root, os.F_OK)]:
            raise QueryError(f"{os.fspath(missing[0])}: there is no such file or folder.")
        found = scan(roots, known_roots=roots, excluded=[collection.path])
        for path, reason in found.unreadable.items():
            on_skip(Failure(Path(path), reason))
        self._collection = collection
        self.tracks: list[Track] = []
        self.fingerprints: dict[int, IntArray] = {}
        self.stamps = {Path(path): stamp for path, stamp in found.files.items()}
        meter = collection.meter("Reading", len(self.stamps))
        with thread_pool() as pool:
            for outcome in pool.map(self._read, self.stamps):
                if isinstance(outcome, Failure):
                    on_skip(outcome)
                else:
                    self.tracks += [track for track, _ in outcome]
                    self.fingerprints |= {track.key: words for track, words in outcome}
                meter.advance()

    def _read(self, path: Path) -> list[tuple[Track, IntArray]] | Failure:
        collection = self._collection
        try:
            added = [track for track in collection.tracks.at(path) if track.path == path]
            is_analysed = added and collection.features(PEAKS, added[0].key) is not None
            if is_analysed and collection.files.is_as_read(added[0]):
                return [(track, stored_fingerprint(collection, track.key)) for track in added]
            return list(self._analyse(path))
        except (UnreadableError, OSError) as error:
            return Failure(path, why_unreadable(error))

    def _analyse(self, path: Path) -> Iterator[tuple[Track, IntArray]]:
        from byear.ingest.analyse import Request, analyse, describe

        about = describe(str(path))
        stored = {key: self._collection.features(PEAKS, key) for key in about.tracks}
        if requests := {key: Request([PEAKS]) for key, features in stored.items() if features is None}:
            for key, analysed in analyse(str(path), about, requests).items():
                if isinstance(outcome := analysed.outcomes[PEAKS.name], Exception):
                    raise UnreadableError(str(outcome))
                stored[key] = outcome
        for key, features in stored.items():
            yield (
                _unadded_track(path, self.stamps[path], about, key),
                from_bytes(features or b""),
            )


def _unadded_track(path: Path, stamp: Stamp, about: Description, key: int) -> Track:
    span = about.tracks[key]
    tags = cleaned_tags(span.tags)
    return Track(
        id=0,
        path=path,
        seconds=(span.end or about.seconds) - span.start,
        key=key,
        codec=about.codec,
        bit_rate=about.bit_rate,
        sample_rate=about.sample_rate,
        channels=about.channels,
        lossless=about.lossless,
        size=stamp.size,
        offset=span.start,
        is_span=key != about.key,
        tags=tags,
        **attribute_fields(path, tags),
    )


def preferred_folders(prefer: Iterable[AnyPath]) -> list[Path]:
    folders = [real_path(each) for each in prefer]
    if missing := [folder for folder in folders if not os.path.isdir(folder)]:
        raise UsageError(f"{missing[0]} can't be preferred: there is no such folder.")
    return folders


def real_files(
    collection: Collection,
    keys: Iterable[int],
    *,
    where: Where,
    asked: Asked | None,
    prefer: Sequence[Path],
    on_skip: Skip,
) -> dict[int, list[File]]:
    """By key, one path to each file with one of these sounds that is still as it was read.

    Deleting a "copy" that is a link's target, or beside one that has since been overwritten, loses music.
    """
    keys, stamps = set(keys), asked.stamps if asked else {}
    tracks = [track for track in collection.tracks.with_keys(keys, where) if track.path not in stamps]
    files = []
    for track in tracks + [track for track in (asked.tracks if asked else []) if track.key in keys]:
        try:
            status = track.path.stat()
        except OSError:
            continue
        if (stamps.get(track.path) or collection.files.stamp(track)) != Stamp.of(status):
            on_skip(Failure(track.path, "it has changed since it was added. Run: byear add"))
            continue
        is_asked = track.path in stamps
        standing = _standing(collection, track, prefer, is_asked=is_asked)
        files.append(File(standing, track, status, may_go=not track.is_span and (is_asked or not asked)))

    by_key: dict[int, list[File]] = defaultdict(list)
    for file in sorted(files, key=lambda file: (file.standing.is_link, file.order)):
        if not any(_is_same_file(file, other) for other in by_key[file.track.key]):
            by_key[file.track.key].append(file)
    return dict(by_key)


def _is_same_file(a: File, b: File) -> bool:
    ours, theirs = a.status, b.status
    if ours.st_dev == theirs.st_dev and ours.st_ino and theirs.st_ino:
        return ours.st_ino == theirs.st_ino
    # A share that is mounted twice, or a pool over its disks, shows one file on two devices; and some such
    # give every file the number 0. Copying a file can't keep the time at which its status changed.
    return (Stamp.of(ours), ours.st_ctime_ns) == (Stamp.of(theirs), theirs.st_ctime_ns)


def _standing(collection: Collection, track: Track, prefer: Sequence[Path], *, is_asked: bool) -> Standing:
    path = track.path
    mates = (
        collection.tracks.count(Where(album_id=track.album_id, under=path.parent)) if track.album_id else 1
    )
    return Standing(
        preferred=next(
            (place for place, each in enumerate(prefer) if path.is_relative_to(each)), len(prefer)
        ),
        has_own_file=not track.is_span,
        is_asked=is_asked,
        is_link=path.is_symlink(),
        naming_tags=-sum(name in track.tags for name in ("title", "artist", "album")),
        waiting=bool(_SECOND_NAME.search(path.stem))
        + sum(bool(_WAITING_ROOM.fullmatch(p)) for p in path.parts),
        album_mates=-mates,
        tags=-len(track.tags),
        bit_rate=-np.inf if track.lossless else -mp3_bit_rate(track.codec, track.bit_rate),
        size=track.size,
    )


def involved_keys(
    collection: Collection, links: Sequence[Link], where: Where, asked: Asked | None
) -> set[int]:
    """The sounds that may be in a group."""
    if asked:
        return {key for keys in components(asked.fingerprints, (link[:2] for link in links)) for key in keys}
    keys, counts = np.unique(collection.tracks.keys(where), return_counts=True)
    return {*keys[counts > 1].tolist(), *(key for link in links for key in link[:2])}
