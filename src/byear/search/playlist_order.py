"""The order of a playlist: by sound, from each seed to the next, or by tempo and key, for mixing."""

from collections.abc import Callable, Sequence

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.keys import camelot
from byear.results import Track
from byear.search.playlist_pool import Pick, Sound
from byear.search.playlist_songs import artists_of
from byear.timbre.arrangement import smooth_order
from byear.timbre.neighbours import unit

_SAME_ARTIST = 0.15
"""Added to the cosine distance of two tracks by one artist, to keep them from following each other."""
_BLOCK_TRACKS = 1000
"""So many are put in order at a time, which takes memory by their square."""

# A transition's cost is in clashes: each of these is about one. They are DJs' rules of thumb, and not fitted.
_TEMPO_CLASH = 0.06
"""Beyond 6%, most of a turntable's range, a change of tempo is heard."""
_HALF_TIME = 0.7
"""Added for mixing a track into one at twice or half its tempo."""
_KEY_CLASHES = (0.0, 0.1, 0.7, 1.0)
"""By steps on the Camelot wheel: an hour either way, or between the rings, is one."""
_UNKNOWN = 0.5


def by_sound(picks: Sequence[Pick], stops: Sequence[Sound], end: Sound | None) -> list[Track]:
    """Each of `stops` opens an equal run of the picks that are most like it, and `end` closes the last.

    A stop or an end with no track only guides the order.
    """
    points = np.array([sound.centre for sound in (*stops, *([end] if end else []))])
    heads = points[: len(stops)]
    tails: list[FloatArray | None] = [*points[1:], None][: len(stops)]
    runs = _share_out(picks, points[:-1] + points[1:] if end else heads)
    ordered: list[Track | None] = []
    for stop, run, head, tail in zip(stops, runs, heads, tails, strict=True):
        ordered += [stop.track, *_smooth(run, stop, head, tail)]
    return [track for track in (*ordered, end.track if end else None) if track]


def for_mixing(tracks: Sequence[Track], *, keep_last: bool = False) -> list[Track]:
    """The same tracks, with the first still first, in an order in which tempo and key flow."""
    if len(tracks) < 3:
        return list(tracks)

    def costs(places: IntArray) -> FloatArray:
        some = [tracks[place] for place in places]
        return _tempo_costs(some) + _key_costs(some) + _same_artist(some)

    last = len(tracks) - keep_last
    by_tempo = sorted(range(1, last), key=lambda place: tracks[place].bpm or np.inf)
    # 2-opt stops in the first valley, so it starts from each way that a set can go: up, down, and both.
    paths = [
        _shortened(np.array([0, *middle, *range(last, len(tracks))]), costs, keep_last=keep_last)
        for middle in (by_tempo, by_tempo[::-1], by_tempo[::2] + by_tempo[1::2][::-1])
    ]
    order, _ = min(paths, key=lambda path: path[1])
    return [tracks[place] for place in order]


def _shortened(
    start: IntArray, costs: Callable[[IntArray], FloatArray], *, keep_last: bool
) -> tuple[IntArray, float]:
    """The path `start`, improved a block at a time, and its cost. `costs` gives those among places."""
    order, total = start.copy(), 0.0
    for first in range(0, len(order) - 1, _BLOCK_TRACKS):
        block = order[first : first + _BLOCK_TRACKS + 1]
        steps = costs(block)
        better = smooth_order(steps, keep_last=keep_last or first + len(block) < len(order))
        block[:], total = block[better], total + float(steps[better[:-1], better[1:]].sum())
    return order, total


def _share_out(picks: Sequence[Pick], aims: FloatArray) -> list[list[Pick]]:
    """A run of about one length for each aim. The picks that care the most choose first."""
    if len(aims) == 1:
        return [list(picks)]
    runs: list[list[Pick]] = [[] for _ in aims]
    aims = unit(aims)
    room = np.array([len(part) for part in np.array_split(np.arange(len(picks)), len(aims))])
    for pick in sorted(picks, key=lambda pick: (likeness := aims @ pick.vector).mean() - likeness.max()):
        run = int(np.where(room > 0, aims @ pick.vector, -np.inf).argmax())
        room[run] -= 1
        runs[run].append(pick)
    return runs


def _smooth(run: Sequence[Pick], stop: Sound, head: FloatArray, tail: FloatArray | None) -> list[Track]:
    """A short path from `head` through the run, and toward `tail`."""
    heading = -head if tail is None else tail - head
    run = sorted(run, key=lambda pick: float(pick.vector @ heading))
    ends = [] if tail is None else [tail]
    vectors = np.array([head, *(pick.vector for pick in run), *ends])
    tracks = [stop.track, *(pick.track for pick in run), *(None for _ in ends)]

    def costs(places: IntArray) -> FloatArray:
        distances: FloatArray = 1 - vectors[places] @ vectors[places].T
        return distances + _same_artist([tracks[place] for place in places])

    order, _ = _shortened(np.arange(len(tracks)), costs, keep_last=bool(ends))
    return [track for place in order[1:] if (track := tracks[place])]


def _same_artist(tracks: Sequence[Track | None]) -> FloatArray:
    artists = np.array([next(iter(artists_of(track) if track else []), "") for track in tracks])
    return np.asarray(_SAME_ARTIST * ((artists[:, None] == artists) & (artists != "")), np.float32)


def _tempo_costs(tracks: Sequence[Track]) -> FloatArray:
    """It grows faster than the change, so that several small steps cost less than one large one."""
    octaves = np.log2([track.bpm or np.nan for track in tracks])
    apart = np.abs(octaves[:, None] - octaves)
    direct, halved = ((change / np.log2(1 + _TEMPO_CLASH)) ** 1.5 for change in (apart, np.abs(apart - 1)))
    return np.asarray(np.nan_to_num(np.minimum(direct, halved + _HALF_TIME), nan=_UNKNOWN), np.float32)


def _key_costs(tracks: Sequence[Track]) -> FloatArray:
    codes = [camelot(track.musical_key) if track.musical_key else (0, "") for track in tracks]
    hours, rings = np.array([hour for hour, _ in codes]), np.array([ring for _, ring in codes])
    around = np.abs(hours[:, None] - hours)
    steps = np.minimum(around, 12 - around) + (rings[:, None] != rings)
    costs = np.take(_KEY_CLASHES, steps, mode="clip")
    return np.asarray(np.where((hours[:, None] > 0) & (hours > 0), costs, _UNKNOWN), np.float32)
