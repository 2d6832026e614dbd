"""The hum search from end to end: retrieve for each phrase, shortlist, align, and weigh the evidence."""

from dataclasses import dataclass

import numpy as np

from byear.arrays import BoolArray
from byear.melody.hum import PHRASE_FRAMES, Hum
from byear.melody.reranking import calibration
from byear.melody.reranking.alignment import Alignment, align, widened
from byear.melody.reranking.features import Features, features, length_root
from byear.melody.reranking.shortlist import shortlist
from byear.melody.reranking.vectors import hum_vectors
from byear.melody.retrieval.cascade import Effort, finalists
from byear.melody.retrieval.excerpts import width_with_fills
from byear.melody.retrieval.window_index import Segments

MOST_MATCHES = 1000
_SHORTLIST = 32
_WHOLE_TRACKS, _WHOLE_NATS = 16, 8
"""For speed, tracks are aligned around their best phrase. Only so many, this near the first, are then aligned
whole."""


@dataclass(frozen=True, eq=False)
class Found:
    """A track that a hum matches."""

    alignment: Alignment
    score: float
    """An estimate of the chance that the track has the tune."""

    @property
    def track(self) -> int:
        return self.alignment.track

    @property
    def convincing(self) -> bool:
        return self.score >= calibration.CONVINCING


def rank(
    hum: Hum, segments: Segments, allowed: BoolArray, *, count: int, scan: bool | None = None
) -> list[Found]:
    """The best `count` of the `allowed` tracks. `scan` is as for `Effort.suited_to`."""
    count = min(count, MOST_MATCHES)
    if (examined := examine(hum, segments, allowed, count=count, scan=scan)) is None:
        return []
    alignments, known = examined
    evidence = calibration.shipped().evidence(known)
    chance = calibration.shipped().chance(evidence, len(hum))
    return [Found(alignments[i], float(chance[i])) for i in np.argsort(-evidence, kind="stable")[:count]]


def examine(
    hum: Hum, segments: Segments, allowed: BoolArray, *, count: int, scan: bool | None = None
) -> tuple[list[Alignment], Features] | None:
    """The alignments and features of `count` tracks or more; None if nothing is found."""
    # Long phrases tell tunes apart best. Short ones still fit where the singer skips or goes astray.
    long, short = hum.phrases(2 * PHRASE_FRAMES), hum.phrases(PHRASE_FRAMES)
    effort = Effort.suited_to(long, segments, allowed, count=count, scan=scan)
    work = [(phrase, effort) for phrase in long]
    if len(short) > len(long):
        work += [(phrase, effort.lighter()) for phrase in short]
    found = [(phrase, last) for phrase, own in work if (last := finalists(phrase, segments, allowed, own))]
    if not found:
        return None
    listed, vectors = shortlist(found, count=max(count, _SHORTLIST)), hum_vectors(hum)
    alignments = align(
        vectors,
        segments,
        listed.track,
        middle=listed.middle,
        tempo=listed.tempo,
        width=width_with_fills(len(hum)),
    )
    for i in np.flatnonzero(listed.behind[:_WHOLE_TRACKS] < _WHOLE_NATS * length_root(hum)):
        alignments[i] = widened(vectors, segments, alignments[i])
    return alignments, features(hum, listed, alignments, segments.track_frames[listed.track])
