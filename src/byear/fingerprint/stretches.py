"""Follows a long recording clip by clip, and joins what is recognised into stretches."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, FloatArray
from byear.fingerprint.recognise import Sighting, clips_of, likeliest_start, score, sight, threshold
from byear.fingerprint.record import SAMPLE_RATE
from byear.fingerprint.table import Table

_PAUSE_SECONDS = 3
_SYNCED_PAUSE_SECONDS = 60  # a track that comes back where it would have got to has played on
_COVERED = 0.6
_CLEARLY_WEAKER = 0.75


class Played(NamedTuple):
    """A row that plays from second `begin` to second `end` of the recording, from its own second `start`."""

    row: int
    begin: float
    end: float
    start: float
    score: float


class _Span(NamedTuple):
    row: int
    begin: float
    end: float
    sightings: list[Sighting]


def follow(
    tables: Sequence[Table],
    allowed: BoolArray,
    blocks: Iterable[FloatArray],
    available: Callable[[int], bool],
) -> list[Played]:
    """What plays when in a stream at 8 kHz, in order. No more than a clip of it is held at a time.

    `available` is a further test of a row, too costly to make of all: it is asked of those that are heard.
    """
    library_seconds = sum(table.seconds for table in tables)
    spans: list[_Span] = []
    seconds = 0.0
    for at, samples in clips_of(blocks):
        seconds = at + len(samples) / SAMPLE_RATE
        needed = threshold(library_seconds=library_seconds, query_seconds=len(samples) / SAMPLE_RATE)
        sightings = sight(tables, allowed, samples, at, needed)
        found = [_Span(each.row, each.begin, each.end, [each]) for each in sightings if available(each.row)]
        spans += [span for span in found if not _outshone(span, found)]

    needed = threshold(library_seconds=library_seconds, query_seconds=seconds)
    runs: list[_Span] = []
    for run in sorted(_join(sorted(spans, key=lambda span: span[:2])), key=_strength, reverse=True):
        if _certainty(run) >= needed and not _covered(run, runs):
            runs.append(run)
    return [
        Played(
            run.row,
            run.begin,
            run.end,
            max(likeliest_start(run.sightings) + run.begin, 0),
            score(_certainty(run), needed),
        )
        for run in _join(sorted(runs, key=lambda run: run.begin), synced=True)
    ]


def _certainty(span: _Span) -> float:
    return max(sighting.certainty for sighting in span.sightings)


def _strength(run: _Span) -> float:
    return _certainty(run) * (run.end - run.begin)


def _covered(span: _Span, others: Iterable[_Span]) -> bool:
    shared = sum(max(min(span.end, other.end) - max(span.begin, other.begin), 0) for other in others)
    return shared > _COVERED * (span.end - span.begin)


def _outshone(span: _Span, rivals: Sequence[_Span]) -> bool:
    """Whether another track, such as another version of this one, explains the same seconds better."""
    least = _certainty(span) / _CLEARLY_WEAKER
    return any(_covered(span, [rival]) for rival in rivals if _certainty(rival) > least)


def _join(spans: Iterable[_Span], *, synced: bool = False) -> list[_Span]:
    """Joins each span to the one before it, where the same row goes on playing."""
    runs: list[_Span] = []
    for span in spans:
        if runs and runs[-1].row == span.row and _goes_on(runs[-1], span, synced):
            runs[-1].sightings.extend(span.sightings)
            runs[-1] = runs[-1]._replace(end=max(runs[-1].end, span.end))
        else:
            runs.append(span)
    return runs


def _goes_on(before: _Span, after: _Span, synced: bool) -> bool:
    pause = after.begin - before.end
    if synced and _PAUSE_SECONDS < pause <= _SYNCED_PAUSE_SECONDS:
        starts = np.array([sighting.start for sighting in before.sightings])
        return bool(np.abs(starts - likeliest_start(after.sightings)).min() < 0.5)
    return pause <= _PAUSE_SECONDS
