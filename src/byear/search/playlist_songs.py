"""Which tracks are one song, so that no playlist or radio has a song twice."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from byear.catalog.names import fold
from byear.collection import Collection
from byear.harmony.analysis import HARMONY
from byear.results import Track
from byear.search.playlist_pool import Pick
from byear.search.similar import WORTH_FINGERPRINTS, are_copies
from byear.timbre.analysis import DIMENSIONS
from byear.timbre.neighbours import highest

_EDITION_WORDS = r"\b(remaster\w*|version|edit|mono|stereo|live|bonus|single|explicit)\b"
_EDITION = re.compile(rf"\s([(\[][^)\]]*{_EDITION_WORDS}[^)\]]*[)\]]|- [^-]*{_EDITION_WORDS}[^-]*$)", re.I)
_MOST_COMPARED = 3
"""Of the nearest tracks, and of those with the same name: comparing two fingerprints takes milliseconds."""
_MOST_ALIGNED = 50
"""Of the nearest tracks, for versions. In a long playlist, what sounds further off also plays further off."""
_MOST_BLIND_ALIGNMENTS = 200
"""Each takes some 13 ms. After so many, only tracks that share a title are aligned."""

_folded = lru_cache(8192)(fold)


def artists_of(track: Track) -> list[str]:
    """The artists as playlists compare them: none where it is untagged."""
    return [_folded(name) for name in track.tags.get("artist") or [track.artist] if name]


def name_of(track: Track) -> tuple[str, str] | None:
    """The artist and the song's title."""
    return (_folded(track.artist), _song_title(track)) if track.artist else None


def _song_title(track: Track) -> str:
    """Without what follows it in the manner of "(2011 Remaster)"."""
    return _folded(_EDITION.sub("", track.title))


class Songs:
    """A growing set of tracks, which knows their copies, editions and versions.

    If it is to be `quick`, it looks for versions only among tracks that share a title.
    """

    def __init__(self, collection: Collection, picks: Iterable[Pick] = (), *, quick: bool = False) -> None:
        self._collection = collection
        self._blind_alignments = 0 if quick else _MOST_BLIND_ALIGNMENTS
        self._picks: list[Pick] = []
        self._vectors = np.empty((0, DIMENSIONS), np.float32)
        self._titled: dict[str, list[Pick]] = defaultdict(list)
        for pick in picks:
            self.add(pick)

    def add(self, pick: Pick) -> None:
        if (count := len(self._picks)) == len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * count + 1, DIMENSIONS))
        self._vectors[count] = pick.vector
        self._picks.append(pick)
        self._titled[_song_title(pick.track)].append(pick)

    def has(self, pick: Pick) -> bool:
        titled, name = self._titled.get(_song_title(pick.track), []), name_of(pick.track)
        namesakes = [other for other in titled if name and name_of(other.track) == name]
        if any(_same_by_tags(pick.track, other.track) for other in namesakes):
            return True
        cosines = self._vectors[: len(self._picks)] @ pick.vector
        places = highest(cosines, _MOST_ALIGNED)
        nearest = [self._picks[place] for place in places[np.argsort(-cosines[places])]]
        twins = [
            other for other in nearest[:_MOST_COMPARED] if other.vector @ pick.vector > WORTH_FINGERPRINTS
        ]
        for other in twins + namesakes[-_MOST_COMPARED:]:
            if are_copies(self._collection, pick.track, other.track, float(pick.vector @ other.vector)):
                return True
        self._blind_alignments -= 1
        return self._is_a_version(pick, titled + nearest if self._blind_alignments >= 0 else titled)

    def _is_a_version(self, pick: Pick, others: list[Pick]) -> bool:
        if not (others and self._collection.features(HARMONY, pick.track.key)):
            return False
        from byear.search.versions import SongSet

        songs = SongSet(self._collection)
        for other in others:
            songs.add(other.track)
        return songs.has(pick.track)


def _same_by_tags(a: Track, b: Track) -> bool:
    """Whether two tracks of one name are marked as its editions, or have one place on one album.

    A name alone proves nothing: an orchestra has many an "I. Allegro", and a careless rip many a "Track 01".
    """
    first, second = (
        (track.album_id or track.path.parent, track.disc_number, track.track_number, track.offset)
        for track in (a, b)
    )
    return _folded(a.title) != _folded(b.title) or first == second
