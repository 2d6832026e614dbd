"""Playlists: tracks gathered around some points among the sound vectors, then put in a smooth order."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.collection import Collection
from byear.errors import UsageError
from byear.filters import Where
from byear.results import Track
from byear.search.playlist_order import by_sound, for_mixing
from byear.search.playlist_pool import AnySeed, Condition, Pick, Pool, Sound, centres
from byear.search.playlist_songs import Songs
from byear.search.selection import DEFAULT_TRACKS, Rules, Selection, check_seeds
from byear.timbre.neighbours import unit

_STEERING = 0.6
"""How much of the unwanted sound is taken from the wanted one."""
_MOST_AIMS = 12
"""Each costs a search. More seeds than this are summed up by so many points."""
_SIDES = 4
"""The points that stand for a lone album or artist, whose mean may sound like none of its tracks."""
_FURTHEST_LOOK = 5000
"""How many tracks are looked at, around all points together, before the rules of variety give way."""
_LOOK_A_TRACK = 5
"""Or so many for each track that is wanted, if that is more."""


def playlist(
    collection: Collection,
    seeds: Sequence[AnySeed],
    *,
    unlike: Sequence[AnySeed] = (),
    to: AnySeed | None = None,
    without: Sequence[AnySeed] = (),
    tracks: int | None = None,
    minutes: float | None = None,
    where: Where,
    among: IntArray | None = None,
    only_if: Condition | None = None,
    per_artist: int | None = None,
    repeats: bool = False,
    mix: bool = False,
    quick: bool = False,
    sample_rate: int | None = None,
) -> list[Track]:
    """Tracks like `seeds`, or leading through them `to` another. Shorter than asked if the library runs out.

    Seeds that are tracks within `where` are in it, evenly spaced and in their order, and `to` comes last.
    If they don't all fit its length, only the first and `to` are sure of a place. With no seeds, it starts
    from the sound of all that is within `where`. `without` are left out, with their copies and versions.
    `per_artist` replaces the default variety of artists and albums by a fixed limit for each artist.
    `repeats` lets in other copies and versions of a song, and `quick` those versions that have another title.
    `mix` orders it by tempo and key.
    """
    rules = Rules(tracks, minutes, per_artist, repeats)
    check_seeds(seeds=len(seeds), unlike=len(unlike), without=len(without))
    if not seeds and where.everything:
        raise UsageError('a playlist needs a track to start from, or a filter, such as the style "mellow".')
    pool = Pool(collection, where, only_if, among)
    starts, ends, shunned = (
        [pool.sound(seed, sample_rate) for seed in group]
        for group in (seeds, [] if to is None else [to], unlike)
    )
    if not (starts := starts or list(filter(None, [pool.own_sound()]))):
        return []
    unwanted = pool.tracks([*unlike, *without])
    pool.strike(unwanted)

    stops, end = _listed(pool, starts, ends, unwanted)
    songs = Songs(collection, pool.picks(unwanted), quick=quick)
    selection = Selection(rules, songs, max(DEFAULT_TRACKS, 2 * len(stops)))
    if not selection.has_room_for(_picks(*stops, end)):
        stops = stops[:1]
        end = end if end is None or selection.room > len(_picks(*stops)) else Sound(end.vectors)
    for pick in (given := _picks(*stops, end)):
        selection.add(pick)
    pool.strike(pick.track for pick in given)

    aims = _aims(starts if end is None else stops, end, selection.expected_tracks)
    if shunned:
        aims = unit(aims - _STEERING * np.mean([sound.centre for sound in shunned], 0))
    furthest = max(_FURTHEST_LOOK, _LOOK_A_TRACK * selection.expected_tracks)
    _fill(selection, [pool.around(aim, furthest // len(aims)) for aim in aims])
    ordered = by_sound(selection.picks[len(given) :], stops, end)
    return for_mixing(ordered, keep_last=bool(end and end.track)) if mix else ordered


def _listed(
    pool: Pool, starts: Sequence[Sound], ends: Sequence[Sound], unwanted: Sequence[Track]
) -> tuple[list[Sound], Sound | None]:
    """The seeds and the end, each with its track only if that is to be listed there.

    A track comes once, unless it is both the first seed and the end: that asks for a round trip.
    """
    named = [sound.track for sound in (*starts, *ends) if sound.track]
    allowed = {track.id for track in pool.holds(named)} - {track.id for track in unwanted}
    starts, ends = (
        [sound if sound.track and sound.track.id in allowed else Sound(sound.vectors) for sound in group]
        for group in (starts, ends)
    )
    stops, seen = [starts[0]], {pick.track.id for pick in _picks(starts[0], *ends)}
    for sound in starts[1:]:
        if not sound.track or sound.track.id not in seen:
            stops.append(sound)
            seen.update(pick.track.id for pick in _picks(sound))
    return stops, ends[0] if ends else None


def _picks(*sounds: Sound | None) -> list[Pick]:
    return [Pick(sound.track, sound.centre) for sound in sounds if sound and sound.track]


def _aims(starts: Sequence[Sound], end: Sound | None, tracks: int) -> FloatArray:
    """The points around which about so many tracks are gathered, in the order in which they take turns."""
    points, most = np.array([sound.centre for sound in starts]), min(tracks, _MOST_AIMS)
    if end is None:
        return centres(starts[0].vectors, min(most, _SIDES)) if len(starts) == 1 else centres(points, most)
    way = np.array([*points, end.centre])
    if np.allclose(way, way[0]):
        return way[:1]
    legs = np.array_split(np.arange(min(tracks, max(most, len(points)))), len(points))
    stations = np.concatenate(
        [np.linspace(*ends, len(leg) + 2)[1:-1] for ends, leg in zip(pairwise(way), legs, strict=True)]
    )
    # By the golden ratio, however few of the stations get a last turn, they are spread over the whole way.
    return unit(stations[np.argsort(np.arange(len(stations)) * 0.618 % 1)].astype(np.float32))


def _fill(selection: Selection, sources: Iterable[Iterator[Pick]]) -> None:
    """Takes a track from each source in turn. Only when they run out may an artist have more than a share."""
    turns, slack = deque(sources), 0
    waiting: list[Pick] = []
    while (turns or waiting) and not selection.is_full:
        if not turns:
            turns, waiting, slack = deque([iter(waiting)]), [], slack + 1 + slack // 4
        source = turns.popleft()
        for pick in source:
            if selection.floods(pick.track, slack):
                waiting.append(pick)
            elif selection.admits(pick):
                selection.add(pick)
                turns.append(source)
                break
