"""From the finalists of each phrase to a few dozen tracks: what the phrases find in one track adds up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.melody.hum import Hum
from byear.melody.reranking.vectors import excerpt_vectors, hum_vectors
from byear.melody.reranking.viterbi import SHORTEST_LEAP, best_paths
from byear.melody.retrieval.cascade import Finalists

_CHANCE_RANK = 20
"""The track of this rank shows what chance achieves for a phrase."""
_NATS = np.array([1, 10, -1])
"""Brings the reranker's score, the windows' similarity and coarse DTW's cost to about one scale."""
_USUAL_CHANCE = np.array([0.0, 6.6, -11.5])
"""Their usual level at that rank on the benchmark sets, for when there are too few tracks to show it."""
_BLEND = np.array([1, 0.2, 0.1])
"""What each weighs in choosing the shortlist; set with the benchmark queries in view."""
_BLEND_LIFT = 0.7
"""No track is at the level of chance in all three at once, so the blend's is lower by about this."""
TEMPO_RANGE = (0.45, 2.2)


@dataclass(frozen=True)
class Shortlist:
    """One item of each array for a track, the likeliest first."""

    track: IntArray
    middle: FloatArray
    """The frame of the track that its best phrase is centred on."""
    tempo: FloatArray
    """Seconds of the track for a second of that phrase."""
    support: FloatArray
    """(tracks, 2): by how much it beats chance in the reranker's score and in the windows' similarity, each
    summed over the phrases. A phrase that doesn't find it adds nothing."""
    behind: FloatArray
    """By how many nats the blend of those trails the first track's."""


def shortlist(found: Sequence[tuple[Hum, Finalists]], *, count: int) -> Shortlist:
    """The `count` tracks that these phrases and their finalists speak for most."""
    tracks = np.unique(np.concatenate([last.candidates.track for _, last in found]))
    support, lead = np.zeros((len(tracks), 4)), np.full(len(tracks), -np.inf)
    middles, tempos = np.empty((2, len(tracks)))
    for phrase, last in found:
        paths = best_paths(hum_vectors(phrase), excerpt_vectors(last.excerpts))
        tempo = (last.candidates.tempo * slope(paths.column)).clip(*TEMPO_RANGE)
        measures = _NATS * np.column_stack([paths.score, last.candidates.similarity, last.coarse_cost])
        blend = measures @ _BLEND - odd_tempo(tempo)
        order = np.argsort(-blend, kind="stable")
        own, first = np.unique(last.candidates.track[order], return_index=True)
        rows, leaders = np.searchsorted(tracks, own), order[first]
        above = measures[leaders] - _chance(measures[leaders])
        above = np.column_stack([above, above @ _BLEND - odd_tempo(tempo[leaders]) + _BLEND_LIFT])
        support[rows] += np.logaddexp(0, above)
        better = above[:, -1] > lead[rows]
        rows, leaders = rows[better], leaders[better]
        lead[rows], middles[rows], tempos[rows] = (
            above[better, -1],
            last.candidates.middle[leaders],
            tempo[leaders],
        )
    kept = np.argsort(-support[:, -1], kind="stable")[:count]
    behind = support[kept[0], -1] - support[kept, -1]
    return Shortlist(tracks[kept], middles[kept], tempos[kept], support[kept, :2], behind)


def _chance(measures: FloatArray) -> FloatArray:
    return np.sort(measures, axis=0)[-_CHANCE_RANK] if len(measures) >= _CHANCE_RANK else _USUAL_CHANCE


def slope(columns: IntArray) -> FloatArray:
    """Of a straight line through each path, its leaps aside."""
    moves = np.diff(columns, prepend=columns[..., :1])
    columns = np.cumsum(np.where(moves < SHORTEST_LEAP, moves, 1), axis=-1)
    time = np.arange(columns.shape[-1]) - (columns.shape[-1] - 1) / 2
    return np.asarray(columns @ time / (time @ time))


def odd_tempo(tempo: FloatArray) -> FloatArray:
    """About how many nats less likely a tempo is than the track's own: Cauchy, with a scale of 28%."""
    return np.asarray(np.log1p((4 * np.log(tempo)) ** 2))
