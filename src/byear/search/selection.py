"""The rules of a playlist in the making: how long it is, and no flood from one source."""

import math
import sys
from collections import Counter
from dataclasses import dataclass

from byear.errors import UsageError
from byear.results import Track
from byear.search.playlist_pool import Pick
from byear.search.playlist_songs import Songs, artists_of, name_of

DEFAULT_TRACKS = 20
MAX_SEEDS = 10_000
"""Also of the tracks to steer away from, and of those to leave out."""
MAX_PLAYED = 2000
"""How many tracks a radio remembers: five days of music."""

_USUAL_SECONDS = 240


def check_seeds(**groups: int) -> None:
    for name, count in groups.items():
        if count > MAX_SEEDS:
            raise UsageError(f"`{name}` takes up to {MAX_SEEDS:,} tracks, not {count:,}.")


@dataclass(frozen=True)
class Rules:
    tracks: int | None
    minutes: float | None
    per_artist: int | None
    repeats: bool

    def __post_init__(self) -> None:
        if self.tracks is not None and self.minutes is not None:
            raise UsageError("give a playlist's length in tracks or in minutes, not both.")
        if self.tracks is not None and self.tracks < 1:
            raise UsageError(f"a playlist holds 1 track or more, not {self.tracks:,}.")
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise UsageError(f"a playlist lasts some number of minutes over 0, not {self.minutes:g}.")
        if self.per_artist is not None and self.per_artist < 1:
            raise UsageError(f"the tracks allowed an artist must be 1 or more, not {self.per_artist}.")


def sources_of(track: Track) -> list[object]:
    """What a playlist shouldn't have too much of: each of its artists, and its album."""
    return [*artists_of(track), *([] if track.album_id is None else [track.album_id])]


class Selection:
    """The tracks chosen so far. With no length in its rules, it has room for `usual` tracks."""

    def __init__(self, rules: Rules, songs: Songs, usual: int) -> None:
        self._rules, self._songs = rules, songs
        self.room = sys.maxsize if rules.minutes else rules.tracks or usual
        self.picks: list[Pick] = []
        self._sources: Counter[object] = Counter()
        self._names: Counter[object] = Counter()
        self._seconds_left = 60 * rules.minutes if rules.minutes else math.inf
        self._seconds = 0.0

    @property
    def is_full(self) -> bool:
        """Whether it has its tracks, or is within half of an average track of its minutes."""
        count = len(self.picks)
        return count >= self.room or self._seconds_left < self._seconds / max(count, 1) / 2

    @property
    def expected_tracks(self) -> int:
        """About how many more it will take; at least 1."""
        usual_seconds = self._seconds / len(self.picks) if self._seconds else _USUAL_SECONDS
        return max(round(min(self.room - len(self.picks), self._seconds_left / usual_seconds)), 1)

    def has_room_for(self, picks: list[Pick]) -> bool:
        """Whether they fit, but for half of the last."""
        seconds = [pick.track.seconds for pick in picks]
        return len(picks) <= self.room and sum(seconds) - sum(seconds[-1:]) / 2 <= self._seconds_left

    def add(self, pick: Pick) -> None:
        self._songs.add(pick)
        self.picks.append(pick)
        self._sources.update(sources_of(pick.track))
        self._names.update(filter(None, [name_of(pick.track)]))
        self._seconds_left -= pick.track.seconds
        self._seconds += pick.track.seconds

    def floods(self, track: Track, slack: int) -> bool:
        """Whether its artist or album has its share already: 2 tracks, `slack`, and 1 more in every 10.

        A second track of one artist and title waits for slack too. It may be another "Allegro", but it may
        also be a live take that its sound didn't give away.
        """
        if self._rules.per_artist is not None:
            return False
        count = max((self._sources[source] for source in sources_of(track)), default=0)
        namesakes = 0 if self._rules.repeats else self._names[name_of(track)]
        return count >= 2 + slack + len(self.picks) // 10 or namesakes > slack

    def admits(self, pick: Pick) -> bool:
        """Whether it is a new song, within the artist's limit, and would bring the length nearer its aim."""
        if pick.track.seconds > 2 * self._seconds_left:
            return False
        limit = self._rules.per_artist
        if limit and any(self._sources[artist] >= limit for artist in artists_of(pick.track)):
            return False
        return self._rules.repeats or not self._songs.has(pick)
