"""Decides which tracks a query is from, and where in them. The tracks of all tables, in order, are `rows`."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, FloatArray
from byear.fingerprint.clip import LEAD_SECONDS, MAX_SECONDS, TICK, TICK_SECONDS, prepare_clip
from byear.fingerprint.match import Alignments, align
from byear.fingerprint.record import BLOCK_FRAMES, FRAME_SECONDS, HOP, SAMPLE_RATE, loudness_db
from byear.fingerprint.scrutiny import scrutinise
from byear.fingerprint.table import Table

MIN_SECONDS = 2
_CLIP = MAX_SECONDS * SAMPLE_RATE
_BLOCK = BLOCK_FRAMES * HOP
_REPEAT_SHARE = 0.7  # an alignment this certain, beside its track's best, may be the true one
_MAX_REPEATS = 24
_UNTOUCHED_DB = 0.25


class Sighting(NamedTuple):
    """An alignment of one clip of a query that chance doesn't explain."""

    row: int
    table: Table
    track: int
    begin: float
    end: float
    """The seconds of the query between which the track is heard in this clip."""
    start: float
    """The second of the track at which the whole query begins; negative if that is before the track."""
    certainty: float


class Recognised(NamedTuple):
    row: int
    score: float
    """0.5 at the threshold, and halving its distance from 1 with each further multiple of that."""
    start: float


def threshold(*, library_seconds: float, query_seconds: float) -> float:
    """The certainty that a match needs, for false matches to be no commoner at any size or length.

    Among unrelated music, the best certainty's tail falls by a factor of e every 0.6, so that much is added
    for each factor of e in the alignments tried. Music that merely has the same notes at the same tempo
    gains from a longer clip, as the true track does, only less.
    """
    clips = max(1, 2 * query_seconds / MAX_SECONDS - 1)
    tried = max(library_seconds * clips / 50_000, 1)
    return float((9 + 0.6 * math.log(tried)) * (min(max(query_seconds, 5), MAX_SECONDS) / 5) ** 0.15)


def score(certainty: float, needed: float) -> float:
    return float(1 - 0.5 ** (certainty / needed))


def clips_of(blocks: Iterable[FloatArray]) -> Iterator[tuple[float, FloatArray]]:
    """Cuts a stream into clips that overlap by half or more, each with the second at which it begins."""
    held, dropped, due = np.empty(0, np.float32), 0, 0
    for block in blocks:
        held = np.concatenate([held, block])
        while due + _CLIP <= len(held):
            yield (dropped + due) / SAMPLE_RATE, held[due : due + _CLIP]
            held, dropped, due = held[due:], dropped + due, _CLIP // 2
    if len(held) >= (_CLIP + SAMPLE_RATE // 2 if due else MIN_SECONDS * SAMPLE_RATE):
        yield (dropped + max(len(held) - _CLIP, 0)) / SAMPLE_RATE, held[-_CLIP:]


def sight(
    tables: Sequence[Table], allowed: BoolArray, samples: FloatArray, at: float, needed: float
) -> Iterator[Sighting]:
    """Each allowed track's best alignments with a clip that begins `at` seconds into its query."""
    clip, origin, first_row = prepare_clip(samples), at + LEAD_SECONDS, 0
    for table in tables:
        own = allowed[first_row : first_row + table.tracks]
        for track, tick, certainty in _leading(align(table, clip, own), needed) if own.any() else ():
            first, last, trust = scrutinise(table, clip, track, tick)
            if trust * certainty >= needed:
                begin, end = origin + first * TICK_SECONDS, origin + last * TICK_SECONDS
                start = tick * TICK_SECONDS - origin
                yield Sighting(first_row + track, table, track, begin, end, start, trust * certainty)
        first_row += table.tracks


def _leading(alignments: Alignments, needed: float) -> Iterator[tuple[int, int, float]]:
    tracks, ticks, certainties = alignments
    for track in np.unique(tracks[certainties >= needed]).tolist():
        own = np.where(tracks == track, certainties, 0)
        for place in np.argsort(-own, kind="stable")[:_MAX_REPEATS]:
            if own[place] >= max(needed, _REPEAT_SHARE * own.max()):
                yield track, int(ticks[place]), float(own[place])


def recognise(tables: Sequence[Table], allowed: BoolArray, samples: FloatArray) -> list[Recognised]:
    """The allowed rows that `samples`, at 8 kHz, are from: best first, and none where nothing convinces."""
    library_seconds = sum(table.seconds for table in tables)
    needed = threshold(library_seconds=library_seconds, query_seconds=len(samples) / SAMPLE_RATE)
    by_row: dict[int, list[Sighting]] = {}
    for at, clip in clips_of([samples]):
        for sighting in sight(tables, allowed, clip, at, needed):
            by_row.setdefault(sighting.row, []).append(sighting)
    results = []
    for row, sightings in by_row.items():
        certainty = max(sighting.certainty for sighting in sightings)
        results.append(Recognised(row, score(certainty, needed), max(_which_repeat(sightings, samples), 0)))
    return sorted(results, key=lambda result: -result.score)


def likeliest_start(sightings: Sequence[Sighting]) -> float:
    """The `start` on which the sightings of one track agree most."""
    starts, certainties = np.array(sorted((each.start, each.certainty) for each in sightings)).T
    totals = np.cumsum([0, *certainties])
    support = totals[np.searchsorted(starts, starts + 3 * TICK_SECONDS)] - totals[:-1]
    return float(starts[np.argmax(support)])


def _which_repeat(sightings: Sequence[Sighting], samples: FloatArray) -> float:
    """The start of a query in a track that may loop.

    Peaks barely tell one round of a loop from another. But if the query is the track's own audio, its
    loudness follows that of the true round alone, to a few hundredths of a dB.
    """
    starts = {round(sighting.start, 1): sighting.start for sighting in reversed(sightings)}
    if len(starts) > 1:
        wide = samples.astype(np.float64)
        sums = np.pad(np.cumsum([wide, wide**2], axis=1), ((0, 0), (1, 0)))
        misfit, start = min((_misfit_db(sightings[0], start, sums), start) for start in starts.values())
        if misfit < _UNTOUCHED_DB:
            return start
    return likeliest_start(sightings)


def _misfit_db(sighting: Sighting, start: float, sums: FloatArray) -> float:
    """How far the query's loudness strays from the track's near `start`, given its running moments."""
    length = sums.shape[1] - 1
    frame, words = sighting.table.passage(sighting.track, int(start / FRAME_SECONDS), length // HOP)
    levels = loudness_db(words)
    edges = frame * HOP - round(start * SAMPLE_RATE) + _BLOCK * np.arange(len(levels))
    nudges = np.arange(-5 * TICK // 4, 5 * TICK // 4 + 1, 2)[:, None]
    usable = (edges + nudges[0] >= 0) & (edges + nudges[-1] + _BLOCK <= length)
    usable &= levels > levels.max(initial=-np.inf) - 50
    if usable.sum() < 6:
        return math.inf
    firsts = edges[usable] + nudges
    mean, square = (sums[:, firsts + _BLOCK] - sums[:, firsts]) / _BLOCK
    heard = 10 * np.log10(np.maximum(square - mean**2, 1e-20))
    return float((heard - levels[usable]).std(axis=1).min())
