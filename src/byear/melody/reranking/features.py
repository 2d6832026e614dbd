"""What is known of each shortlisted track, as named numbers that the calibration weighs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.melody.hum import PHRASE_FRAMES, Hum
from byear.melody.reranking.alignment import Alignment
from byear.melody.reranking.shortlist import Shortlist, odd_tempo

_SONG_FRAMES = 600


class Features(NamedTuple):
    """Each has one value for a track."""

    alignment: FloatArray
    """The reranker's score of the whole hum."""
    phrases: FloatArray
    """The support of the phrases, each aligned by itself."""
    window_similarity: FloatArray
    """Their support by the encoder's vectors."""
    odd_tempo: FloatArray
    """How far the hum is from the track's own tempo."""
    length: FloatArray
    """A long track offers more passages to match by chance. See `length_feature`."""


def features(
    hum: Hum, listed: Shortlist, alignments: Sequence[Alignment], track_frames: IntArray
) -> Features:
    """`track_frames` is the length of each of the `listed` tracks."""
    root = length_root(hum)
    phrases, window_similarity = listed.support.T / root
    return Features(
        alignment=np.array([one.path.score[0] for one in alignments]) / root,
        phrases=phrases,
        window_similarity=window_similarity,
        odd_tempo=odd_tempo(np.array([one.path_tempo for one in alignments])),
        length=length_feature(track_frames),
    )


def length_root(hum: Hum) -> float:
    """Neighbouring frames err together, so what chance adds to a sum grows as the root of a hum's length."""
    return float(max(1, len(hum) / PHRASE_FRAMES) ** 0.5)


def length_feature(track_frames: IntArray) -> FloatArray:
    """The logarithm of a track's length over its chance of being hummed at all, which is taken to grow with
    its length up to a minute or so: a fragment is less likely than a song, but a long song no likelier."""
    return np.asarray(np.log1p(track_frames / _SONG_FRAMES))
