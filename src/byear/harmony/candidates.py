"""Narrows a library to the few sections worth aligning, each with its likeliest transposition and tempo.

Every section's signature is compared in every key and at three tempi. The sketches of those that fit best are
scanned in that key and tempo, which forgives about a fifth either way, and the best of those at all tempi.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from byear.arrays import Array, BoolArray, FloatArray, IntArray
from byear.harmony.scoring import tempo_prior
from byear.harmony.sequence import Section, pooled
from byear.harmony.signature import variants
from byear.harmony.sketch import Sketches

TEMPI = 2 ** (np.arange(-3, 4) / 4)
"""With warping, they reach from half speed to double."""
_ROUGH_TEMPI = TEMPI[1::2]
_TYPICAL_FRAMES = 800
_PASSAGE_FRAMES = 150
"""The least that has a signature of its own, beside the whole query's."""
_FIXED_COST_FRAMES = 200
"""Reading a code takes as long as so many frames of the query do."""
_CLIP_POWER = 0.5
"""A shorter query is quicker to align, and its scans are less sure, so more tracks are kept for it."""

# In bits of a signature, of which 45 are one standard deviation. Chosen by the ranks of the covers.
_TEMPO_PENALTIES = np.rint(100 * np.log2(_ROUGH_TEMPI) ** 2).astype(np.int16)
_FIT_SCALE = 600
"""A scan counts e times as much for each so many bits that the signatures share."""


class Candidate(NamedTuple):
    track: int
    section: int
    """Within the track."""
    semitones: int
    tempo: float
    score: float
    """Of the sketch's scan."""


@dataclass(frozen=True)
class Effort:
    """How much each step takes on, for a query of four minutes."""

    passages: int
    """Of the query, at most, whose signatures are compared as well as its own."""
    scans: int
    """Of a section in one key and at one tempo."""
    rescans: int
    """The best of those, at all tempi."""
    kept: int
    """Tracks."""
    wanted: int = 0
    """The fewest tracks to keep."""


def effort_among(tracks: int, wanted: int) -> Effort:
    """Set by the clock, for 200 ms among 1,000 tracks and 1 s among 100,000."""
    scale = max(tracks / 1000, 1)
    return Effort(
        passages=4,
        scans=round(1200 * scale**0.62),
        rescans=round(60 * scale**0.5),
        kept=round(20 * scale**0.18),
        wanted=wanted,
    )


EFFORT_FOR_SURE_VERSIONS = Effort(passages=0, scans=250, rescans=24, kept=24)
"""A convincing version stands out at once, so only the signatures' time grows with the library.

A small library needs no less: three tracks whose signatures fit in every key take up 108 scans.
"""


def candidates(query: Section, sketches: Sketches, allowed: BoolArray, effort: Effort) -> list[Candidate]:
    """Among the `allowed` tracks, the best first, and one for each track."""
    sections = np.flatnonzero(allowed[sketches.tracks])
    fits = _fits(query, sketches, sections, effort.passages)
    cheapness = (_TYPICAL_FRAMES + _FIXED_COST_FRAMES) / (len(query) + _FIXED_COST_FRAMES)

    def scan(places: IntArray, semitones: IntArray, tempo: float) -> FloatArray:
        return sketches.scan(query.vectors, sections[places], semitones, tempo=tempo) * tempo_prior(tempo)

    chosen = _highest(fits.ravel(), max(round(effort.scans * cheapness), 12 * effort.wanted))
    places, tempi, semitones = np.unravel_index(chosen, fits.shape)
    scores = np.exp(fits[places, tempi, semitones] / _FIT_SCALE)
    for number, tempo in enumerate(_ROUGH_TEMPI):
        scores[tempi == number] *= scan(places[tempi == number], semitones[tempi == number], tempo)

    chosen = _highest(scores, max(round(effort.rescans * cheapness), 3 * effort.wanted))
    places, semitones = np.divmod(np.unique(12 * places[chosen] + semitones[chosen]), 12)
    scores = np.stack([scan(places, semitones, tempo) for tempo in TEMPI], axis=1)
    priors = np.exp(fits[places, :, semitones].max(axis=1) / _FIT_SCALE)

    order = np.argsort(-scores.max(axis=1) * priors, kind="stable")
    tracks, numbers = sketches.tracks[sections[places]], sketches.numbers[sections[places]]
    order = order[np.sort(np.unique(tracks[order], return_index=True)[1])]
    kept = round(effort.kept * max(_TYPICAL_FRAMES / len(query), 1) ** _CLIP_POWER)
    return [
        Candidate(
            int(tracks[pair]),
            int(numbers[pair]),
            int(semitones[pair]),
            float(TEMPI[scores[pair].argmax()]),
            float(scores[pair].max()),
        )
        for pair in order[: max(kept, effort.wanted)]
    ]


def _fits(query: Section, sketches: Sketches, sections: IntArray, passages: int) -> Array:
    """int16 (sections, rough tempi, 12 keys). What a version keeps is in several passages."""
    columns = pooled(query.vectors)
    count = min(passages, len(columns) // _PASSAGE_FRAMES)
    parts = [columns, *(np.array_split(columns, count) if count > 1 else ())]
    signatures = np.stack([variants(part, _ROUGH_TEMPI) for part in parts], axis=2)
    fits = sketches.fits(signatures.reshape(-1, *signatures.shape[2:]), sections)
    return np.asarray(fits.reshape(len(sections), len(_ROUGH_TEMPI), 12) - _TEMPO_PENALTIES[:, None])


def _highest(values: Array, count: int) -> IntArray:
    """The places of the `count` highest values, ascending."""
    if count >= len(values):
        return np.arange(len(values))
    places = np.flatnonzero(values >= np.partition(values, -count)[-count])  # quicker than argpartition
    return np.sort(places[np.argsort(-values[places], kind="stable")[:count]])
