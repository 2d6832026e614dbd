"""Finds the tracks that one clip is from, by a cascade of searches that stops once the clip is explained."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np

from byear.arrays import BoolArray, FloatArray
from byear.fingerprint.alignment import Alignment, Alignments, Passage, Points, score_all
from byear.fingerprint.clip import MAX_SECONDS, TICK, TICK_SECONDS, Clip
from byear.fingerprint.lookup import propose_changed, propose_unchanged
from byear.fingerprint.record import BLOCK_FRAMES, HOP, SAMPLE_RATE, loudness_db
from byear.fingerprint.table import Tables
from byear.fingerprint.verify import FAINT, heard_part, trust


class Effort(IntEnum):
    """How far down the cascade a search may go. Each step costs about ten times the one before."""

    QUICK = 1
    """The clip's strongest pairs of peaks, which find all but the noisiest clips."""
    DEEP = 2
    """All its pairs."""
    CHANGED = 3
    """Its strong pairs at every tempo and pitch."""


_STAGES: dict[Effort, Callable[[Tables, BoolArray, Clip], Alignments]] = {
    Effort.QUICK: partial(propose_unchanged, quick=True, count=40),
    Effort.DEEP: partial(propose_unchanged, quick=False, count=600),
    Effort.CHANGED: partial(propose_changed, count=200),
}
_THRESHOLD, _SMALL_LIBRARY_SECONDS = 8.5, 50_000  # see `threshold`
_THRESHOLD_GROWTH, _LENGTH_POWER = 0.3, 0.15
_WORTH_SEARCHING = 4  # seconds of a clip without a track; less is often lost from the ends of a noisy one
_CHANGE_PENALTY = 2.5  # in z-score, for the 900 tempos and pitches tried
_SAFE_MARGIN = 1.3  # over the threshold, where a quick search is unlikely to have missed a better alignment
_UNREFINED = 0.85  # of its z-score, the least that an alignment on the search's grid keeps
_LEAST_TRUST = 0.5  # however high the z-score, since a loud loop gives a high one by itself
_BRIEF_SECONDS = 3.5  # two tunes on one synthesiser may sound the same for nearly so long
_BRIEF_SHARE = 0.55  # of a clip or a track that is too short for that
_SEAM_SECONDS = 1  # between two tracks that fill a clip, however brief each is
_MAX_TRACKS = 32  # examined at each step, so that a thousand tracks with one loop cost no more
_REPEAT_SHARE = 0.7  # an alignment with this share of its track's best z-score may be the true one
_MAX_REPEATS = 24
_UNTOUCHED_DB = 0.25  # the true round of a track's own audio has under 0.1, and others over 0.4
_BLOCK = BLOCK_FRAMES * HOP


class Detection(NamedTuple):
    """A track that is heard in one clip, from second `begin` to second `end` of the query."""

    alignment: Alignment
    z_score: float
    """Less a penalty if the alignment is changed, so that one threshold serves all."""
    trust: float
    """See `verify.trust`."""
    begin: float
    end: float
    middle: float
    """The second of the query at the clip's middle."""
    points: Points
    """Those of the part in which it is clearest."""

    def clearest(self, clip: Clip) -> Detection:
        """Cut down to the part of its clip that its `points` span."""
        begin, end = (clip.seconds_at(int(tick)) for tick in self.points.ticks[[0, -1]])
        return self._replace(begin=begin, end=end)

    def track_seconds(self, query_seconds: float) -> float:
        """Where the track is at a second of the query, if it plays on like this."""
        return self.alignment.tick * TICK_SECONDS + self.alignment.tempo * (query_seconds - self.middle)


def threshold(*, library_seconds: float, query_seconds: float) -> float:
    """The z-score that a match needs, so that false matches stay rare at any size and length.

    Among unrelated music the best z-score of 300 clips is 5.7 in a library of 12 hours, and 7.4 in one of
    640. The rest is a margin for related music. Music that merely has the same notes at the same tempo gains
    from a longer clip, as the true track does, only less.
    """
    tried = max(library_seconds * max(1, query_seconds / MAX_SECONDS) / _SMALL_LIBRARY_SECONDS, 1)
    length = min(max(query_seconds, 5), MAX_SECONDS) / 5
    return float((_THRESHOLD + _THRESHOLD_GROWTH * math.log(tried)) * length**_LENGTH_POWER)


def unexplained_seconds(clip: Clip, detections: Iterable[Detection]) -> float:
    """The longest part of a clip in which none of the tracks is heard; infinite if that is all of it."""
    longest, reached = 0.0, clip.begin
    for detection in sorted(detections, key=lambda each: each.begin):
        longest, reached = max(longest, detection.begin - reached), max(reached, detection.end)
    return max(longest, clip.end - reached) if reached > clip.begin else math.inf


def recognise(
    tables: Tables, allowed: BoolArray, clip: Clip, effort: Effort, known: Sequence[Detection] = ()
) -> list[Detection]:
    """The best detection of each allowed track in a clip. What is `known` to play in it spares effort."""
    needed = threshold(library_seconds=tables.seconds, query_seconds=clip.end - clip.begin)
    found: dict[int, Detection] = {}
    for stage, propose in _STAGES.items():
        alignments, z_scores = score_all(tables, clip, propose(tables, allowed, clip))
        for repeats in _leading(alignments, z_scores, needed):
            best = found.get(repeats[0].row)
            detection = _examine(tables, clip, repeats, needed)
            if detection and (not best or detection.z_score > best.z_score):
                found[repeats[0].row] = detection
        sure = [each for each in found.values() if not _is_brief(tables, clip, each)]
        least = needed * (_SAFE_MARGIN if stage is Effort.QUICK else 1)
        safe = [each for each in sure if each.z_score >= least]
        if stage is effort or unexplained_seconds(clip, [*known, *safe]) < _WORTH_SEARCHING:
            break
    filled = (
        unexplained_seconds(clip, [*known, *(each.clearest(clip) for each in found.values())]) < _SEAM_SECONDS
    )
    return list(found.values()) if filled else sure


def detect(passage: Passage, clip: Clip, alignment: Alignment, z_score: float) -> Detection | None:
    """Where in the clip an alignment holds, and how well; None if the track has no peaks there."""
    if not len((points := passage.points(alignment)).ticks):
        return None
    ticks, points = heard_part(points, bar=FAINT).ticks, heard_part(points)
    begin, end, middle = (clip.seconds_at(int(tick)) for tick in (ticks[0], ticks[-1], clip.middle))
    z_score -= _CHANGE_PENALTY * alignment.changed
    return Detection(alignment, z_score, trust(clip, points), begin, end, middle, points)


def _is_brief(tables: Tables, clip: Clip, detection: Detection) -> bool:
    shorter = min(clip.end - clip.begin, tables.track_seconds(detection.alignment.row))
    clearest = detection.clearest(clip)
    return clearest.end - clearest.begin < min(_BRIEF_SECONDS, _BRIEF_SHARE * shorter)


def _leading(alignments: Alignments, z_scores: FloatArray, needed: float) -> Iterator[list[Alignment]]:
    """For each track that may reach `needed`, its best alignment, and those that may be repeats of that."""
    by_row: dict[int, list[int]] = {}
    for place in np.argsort(-z_scores, kind="stable")[: np.count_nonzero(z_scores >= _UNREFINED * needed)]:
        places = by_row.setdefault(int(alignments.rows[place]), [])
        if not places or z_scores[place] >= _REPEAT_SHARE * z_scores[places[0]]:
            places.append(int(place))
    for places in list(by_row.values())[:_MAX_TRACKS]:
        yield [alignments.at(place) for place in places[:_MAX_REPEATS]]


def _examine(tables: Tables, clip: Clip, repeats: Sequence[Alignment], needed: float) -> Detection | None:
    proposed = _which_repeat(tables, clip, repeats)
    passage = Passage(tables, clip, proposed)
    heard = heard_part(passage.points(proposed))  # at another tempo, that is where the two cross
    alignment, z_score = passage.refine(passage.any_tempo(proposed, int(heard.ticks[len(heard.ticks) // 2])))
    if z_score < needed + _CHANGE_PENALTY and alignment.changed:
        alignment, z_score = passage.best(proposed.tick, 1, 1)
    detection = detect(passage, clip, alignment, z_score) if z_score >= needed else None
    if detection and detection.trust >= _LEAST_TRUST and detection.trust * detection.z_score >= needed:
        return detection
    return None


def _which_repeat(tables: Tables, clip: Clip, repeats: Sequence[Alignment]) -> Alignment:
    """The alignment of a clip with a track that may loop; by default the first.

    Peaks barely tell one round of a loop from another. But if the clip is the track's own audio, its
    loudness follows that of the true round alone, to a few hundredths of a dB.
    """
    if len(repeats) == 1 or repeats[0].changed:
        return repeats[0]
    sums = np.zeros((2, len(clip.samples) + 1))
    sums[:, 1:] = clip.samples
    sums[1] **= 2
    np.cumsum(sums, axis=1, out=sums)
    misfit, best = min((_misfit_db(tables, clip, alignment, sums), alignment) for alignment in repeats)
    return best if misfit < _UNTOUCHED_DB else repeats[0]


def _misfit_db(tables: Tables, clip: Clip, alignment: Alignment, sums: FloatArray) -> float:
    """How far the clip's loudness strays from the track's, given running sums of samples and squares."""
    length = len(clip.samples)
    start = round(alignment.tick * TICK - (clip.seconds_at(clip.middle) - clip.begin) * SAMPLE_RATE)
    frame, words = tables.passage(alignment.row, start // HOP, (start + length) // HOP)
    levels = loudness_db(words)
    edges = frame * HOP - start + _BLOCK * np.arange(len(levels))
    nudges = np.arange(-5 * TICK // 4, 5 * TICK // 4 + 1, 2)[:, None]  # the alignment is good to a tick
    usable = (edges + nudges[0] >= 0) & (edges + nudges[-1] + _BLOCK <= length)
    usable &= levels > levels.max(initial=-np.inf) - 50
    if usable.sum() < 6:
        return math.inf
    firsts = edges[usable] + nudges
    mean, square = (sums[:, firsts + _BLOCK] - sums[:, firsts]) / _BLOCK
    heard = 10 * np.log10(np.maximum(square - mean**2, 1e-20))
    return float((heard - levels[usable]).std(axis=1).min())
