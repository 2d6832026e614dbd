"""Pairs a server's songs with tracks. Navidrome makes its paths up, so size, length and tags count too."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from byear.catalog.names import fold
from byear.players.subsonic.protocol import Fields
from byear.results import Track

_SAME_LENGTH_SECONDS = 2.5  # servers round down, and decoders differ on an MP3's padding
_MOST_RIVALS = 16
_SURE = (
    ("size", "folder", "name"),
    ("size", "title", "artist", "album", "number"),
    ("size", "title", "artist", "album"),
    ("title", "artist", "album", "number"),  # retagged since, or another format of it
)
"""What may agree between a song and its track, the most telling first."""
_LIKELY = (
    ("size", "name"),
    ("size", "title"),
    ("title", "artist", "album"),
    ("title", "artist"),
    ("folder", "name"),
    ("size", "garbled"),
)
"""These count only between a song and a track that are both left over, and have no rivals."""

_folded = lru_cache(4096)(fold)  # artists, albums and folders come in runs


class Facts(NamedTuple):
    """What both sides know of a file. Words are folded, and None is unknown."""

    size: int | None
    seconds: float | None
    title: str
    artist: str | None
    album: str | None
    number: int
    folder: str | None
    name: str | None
    garbled: bool | None
    """True if the title isn't ASCII, so that the two sides may have decoded it differently."""

    @staticmethod
    def of_song(song: Fields) -> Facts:
        *_, folder, name = ["", *str(song.get("path", "")).replace("\\", "/").split("/")]
        words = (str(song.get(tag) or "") for tag in ("title", "artist", "album"))
        return _facts(song.get("size"), song.get("duration"), song.get("track"), folder, name, *words)

    @staticmethod
    def of_track(track: Track) -> Facts:
        *_, folder, name = track.path.parts
        words = (track.title, track.artist, track.album)
        if track.is_span:  # the size and the path are the whole file's
            return _facts(None, track.seconds, track.track_number, "", "", *words)
        return _facts(track.size, track.seconds, track.track_number, folder, name, *words)


def _facts(
    size: int | None, seconds: float | None, number: int | None, folder: str, name: str, *words: str
) -> Facts:
    title, artist, album = words
    return Facts(
        size or None,
        seconds or None,
        fold(title),
        _folded(artist) if artist else None,
        _folded(album) if album else None,
        number or 0,
        _folded(folder) if folder else None,
        name.casefold() or None,
        not title.isascii() or None,
    )


def match_albums(songs: Mapping[str, Facts], tracks: Iterable[Track]) -> dict[str, list[Track]]:
    """The tracks of each song that is a whole file with a cue sheet or chapters, by size and length."""
    files: dict[int | None, dict[Path, list[Track]]] = defaultdict(lambda: defaultdict(list))
    for track in tracks:
        if track.is_span:
            files[track.size][track.path].append(track)
    return {
        song_id: parts
        for song_id, facts in songs.items()
        for parts in files.get(facts.size, {}).values()
        if len(parts) > 1 and _lasts(max(part.offset + part.seconds for part in parts), facts.seconds)
    }


def match(songs: Mapping[str, Facts], tracks: Iterable[Track]) -> dict[str, Track]:
    """The track of each song that has one, by the song's id. A song that may be either of two has none."""
    ours = [(Facts.of_track(track), track) for track in tracks if not track.is_midi]
    found: dict[str, Track] = {}
    for fields in _SURE + _LIKELY:
        key_of, sure = attrgetter(*fields), fields in _SURE
        left = {song_id: facts for song_id, facts in songs.items() if song_id not in found}
        rivals = Counter(map(key_of, left.values()))
        taken = set() if sure else {track.id for track in found.values()}
        alike = defaultdict(list)
        for facts, track in ours if left else ():
            if (key := key_of(facts)) in rivals and None not in key and track.id not in taken:
                alike[key].append(track)
        for song_id, facts in left.items():
            candidates = alike.get(key := key_of(facts), [])
            if len(candidates) > _MOST_RIVALS or not (sure or rivals[key] == 1):
                continue
            # With the size and a name, the length isn't asked: servers guess that of some VBR files badly.
            if "size" not in fields or "garbled" in fields:
                candidates = [track for track in candidates if _lasts(track.seconds, facts.seconds)]
            if len({track.key for track in candidates}) == 1:
                found[song_id] = candidates[0]
    return found


def _lasts(ours: float, theirs: float | None) -> bool:
    return theirs is not None and abs(ours - theirs) <= _SAME_LENGTH_SECONDS
