"""How far an alignment goes beyond what unrelated music shares.

Its score is discounted for two things that make different songs agree. Loops: a figure that both repeat is
the same evidence again. And stock chords: where the harmony agrees much better than the melody, as in two
twelve-bar blues, it is the form that they share and not the song. Two ballads on the same chords even have
the same notes in their tunes, but not the same contour and words.

docs/versions.md says on what music the constants were chosen.
"""

from dataclasses import dataclass

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.harmony.alignment import align
from byear.harmony.chroma import FRAME_SECONDS
from byear.harmony.sequence import BASS, CONTOUR, MELODY, TREBLE, VOICE, Section, at_tempo, transposed

_REPETITION_POWER = 0.75
_MELODY_SHARE = 0.85
"""The melodies' cosine over the trebles': mostly above this in real covers, and under 0.5 in stock forms."""
_TUNE_LEAD, _LEAD_SCALE = 0.3, 0.33
"""The cosines of contour and voice, less the chords': mostly above the first in real covers, and near 0 in
pop songs on one progression. Each shortfall of the second divides the evidence by e."""
_LEAST_VOICE = 0.05
"""What a MIDI file is given, which has no voice to agree or disagree."""
_STOCK_MELODY = 0.5
"""The most that the melodies' cosine owes to the chords. What is above it adds to the lead."""
_QUERY_LENGTH_POWER, _TRACK_LENGTH_POWER = 0.3, 0.04
"""How the best score by chance grows with the two lengths."""
_CONVINCING = 35.0
"""Evidence that chance rarely reaches in 1,000 comparisons."""
_KNEE_WIDTH = 6.0
"""Evidence without the melody's support levels off over this much below `_CONVINCING`."""
_CHANCE_SCALE = 3.0
"""By chance, this much more evidence is e times as rare."""
_SAME_SOUND = 0.45
"""Each part's cosine is at least 0.5 between a recording and its excerpt, and one is under 0.4 in a cover."""
_FEWEST_PAIRS = 4
_LONGEST_STEP = 2


@dataclass(frozen=True, eq=False)
class Agreement:
    evidence: float
    start: float
    """Seconds into the track at which the longest passage in common begins."""
    tempo: float
    """How fast the query is beside the track."""
    semitones: int
    """How much higher the query is, from -5 to 6."""
    same_sound: bool
    """Whether they agree as closely, and as steadily, as a recording does with itself."""
    path: FloatArray
    """(pairs, 2): seconds into the query and into the track that are aligned."""

    @property
    def score(self) -> float:
        """From 0 to 1. In a small library, a half is convincing."""
        return self.evidence / (self.evidence + _CONVINCING)

    def then(self, onward: Agreement) -> Agreement:
        """The query's agreement with a further track, given that of this track with it. It has no path."""
        nearest = np.abs(onward.path[:, 0] - self.start).argmin()
        return Agreement(
            evidence=min(self.evidence, onward.evidence),
            start=float(onward.path[nearest, 1]),
            tempo=self.tempo * onward.tempo,
            semitones=_nearest_interval(self.semitones + onward.semitones),
            same_sound=self.same_sound and onward.same_sound,
            path=self.path[:0],
        )


def least_convincing(comparisons: float) -> float:
    """The evidence that it takes to convince, as the best of so many comparisons."""
    return _CONVINCING + _CHANCE_SCALE * float(np.log(max(comparisons / 1000, 1)))


def least_to_group(tracks: int) -> float:
    """One wrong link joins two songs, so a link must stand out as the best of a tenth of all pairs would."""
    return least_convincing(tracks**2 / 2 / 10)


def tempo_prior(tempo: float) -> float:
    """Versions are more often near the same tempo."""
    return float(np.exp(-0.3 * np.log2(tempo) ** 2))


def compare(query: Section, track: Section, *, semitones: int, tempo: float) -> Agreement | None:
    """How the query, moved up by `semitones` and played `tempo` times as fast, agrees with the track."""
    moved = transposed(at_tempo(query.vectors, tempo), semitones)
    path = align(moved, track.vectors)
    if len(path.query_frames) < _FEWEST_PAIRS:
        return None
    ours, theirs = moved[path.query_frames], track.vectors[path.track_frames]
    parts = (TREBLE, BASS, MELODY, VOICE, CONTOUR)
    treble, bass, melody, voice, contour = (_cosine(ours[:, part], theirs[:, part]) for part in parts)
    evidence = path.score * tempo_prior(tempo) / _repetition(ours, theirs) ** _REPETITION_POWER
    evidence /= (len(track) * FRAME_SECONDS / 240) ** _TRACK_LENGTH_POWER
    evidence /= (len(moved) * FRAME_SECONDS / 30) ** _QUERY_LENGTH_POWER
    tuneful = np.clip(melody / (_MELODY_SHARE * max(treble, 1e-3)), 0, 1) ** 2
    lead = contour + max(voice, _LEAST_VOICE) + max(melody - _STOCK_MELODY, 0) - (treble + bass) / 2
    tuneful *= np.exp(min(lead - _TUNE_LEAD, 0) / _LEAD_SCALE)
    evidence = max(tuneful * evidence, _short_of_convincing(evidence))

    pairs = np.stack([path.query_frames, path.track_frames])
    passage = _longest_passage(pairs)
    query_frames, track_frames = np.ptp(passage, axis=1) + 1
    unchanged = (semitones, tempo) == (0, 1) and np.ptp(passage[1] - passage[0]) <= _LONGEST_STEP
    throughout = 2 * query_frames > min(len(query), len(track))
    return Agreement(
        evidence=float(evidence),
        start=(track.first_frame + int(passage[1, 0])) * FRAME_SECONDS,
        tempo=float(track_frames / (query_frames * tempo)),
        semitones=_nearest_interval(-semitones),
        same_sound=bool(unchanged and throughout and min(treble, melody, voice) > _SAME_SOUND),
        path=(pairs.T * [tempo, 1] + [query.first_frame, track.first_frame]) * FRAME_SECONDS,
    )


def _longest_passage(pairs: IntArray) -> IntArray:
    """The longest part of a path, (2, length), that has no jump."""
    steps = np.diff(pairs)
    jumps = np.flatnonzero(((steps < 1) | (steps > _LONGEST_STEP)).any(axis=0)) + 1
    return max(np.split(pairs, jumps, axis=1), key=np.size)


def _nearest_interval(semitones: int) -> int:
    """The same but for octaves, from -5 to 6."""
    return (semitones + 5) % 12 - 5


def _short_of_convincing(evidence: float) -> float:
    """Keeps the order, so that chords alone still put a solo or a backing track ahead of chance."""
    excess = max(evidence - (_CONVINCING - _KNEE_WIDTH), 0)
    return evidence - excess**2 / (excess + _KNEE_WIDTH)


def _cosine(a: FloatArray, b: FloatArray) -> float:
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))


def _repetition(a: FloatArray, b: FloatArray) -> float:
    """How many times more the sum of the rows' products varies by chance than if all rows were independent.

    Bartlett's (1935) correction: the sum, over all lags, of the product of the two autocorrelations.
    """
    count = len(a)
    spectra = np.fft.rfft(np.stack([a.T, b.T]), 1 << (2 * count - 1).bit_length())
    ours, theirs = np.fft.irfft((spectra.real**2 + spectra.imag**2).sum(axis=1))[:, :count]
    products = ours * theirs / (count - np.arange(count))
    return max(float(1 + 2 * products[1:].sum() / (products[0] + 1e-9)), 1.0)
