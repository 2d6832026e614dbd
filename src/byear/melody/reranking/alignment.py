"""The whole hum laid over the whole of a track, though the singer skips, repeats and changes key."""

from dataclasses import dataclass

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.melody.hum import Hum
from byear.melody.reranking.shortlist import TEMPO_RANGE, slope
from byear.melody.reranking.vectors import STRIDE_FRAMES, excerpt_vectors
from byear.melody.reranking.viterbi import KEYS, SHORTEST_LEAP, Paths, best_paths
from byear.melody.retrieval.excerpts import Excerpts, frames_of
from byear.melody.retrieval.window_index import Segments
from byear.melody.tune import LOWEST_PITCH, REST, STEPS_PER_SEMITONE

_WHOLE_FRAMES = 2400
"""Of a track with more melody than this, four minutes, the stretch around its best phrase is taken."""
_MARGIN_FRAMES = 20
_JUMP = -10.0
"""Nats: the logarithm of the chance of picking one of a track's 20,000 or so columns and keys."""


@dataclass(frozen=True)
class Alignment:
    track: int
    excerpt: Excerpts
    """One excerpt, around the frame `middle`, at `tempo`."""
    middle: float
    tempo: float
    path: Paths

    @property
    def jumps(self) -> IntArray:
        """The hum's vectors at which it begins anew. Several leaps in a row count as a jump."""
        leaps = np.diff(self.path.column[0], prepend=0, append=0) >= SHORTEST_LEAP
        leaps[0] = False
        last_of_several = np.append(False, leaps[:-2]) & leaps[:-1] & ~leaps[1:]
        return np.flatnonzero(self.path.jumped[0] | last_of_several)

    @property
    def run(self) -> slice:
        """The hum's vectors from one jump to the next: the first run that is half the longest or more."""
        bounds = np.append(self.jumps, self.path.jumped.shape[1])
        lengths = np.diff(bounds)
        first = np.argmax(2 * lengths >= lengths.max())
        return slice(bounds[first], bounds[first + 1])

    @property
    def path_tempo(self) -> float:
        """Seconds of the track for a second of the hum, along `run`."""
        return self.tempo * max(float(slope(self.path.column[0, self.run])), 0.3)

    @property
    def columns(self) -> IntArray:
        """For each frame of the hum in `run`, the column of the excerpt that it lies on."""
        columns = STRIDE_FRAMES * self.path.column[0, self.run, None] + np.arange(STRIDE_FRAMES)
        return np.maximum.accumulate(columns.ravel())

    def seconds(self, segments: Segments) -> FloatArray:
        """When `columns` sound in the track."""
        width = self.excerpt.marks.shape[1]
        frames = frames_of(self.columns, middle=self.middle, tempo=self.tempo, width=width)
        seconds, half = segments.seconds(self.track, frames), len(frames) // 2
        # The parts of a MIDI file lie end to end, so a match may spill into one that starts the clock again.
        seconds[half::-1] = np.minimum.accumulate(seconds[half::-1])
        seconds[half:] = np.maximum.accumulate(seconds[half:])
        return seconds

    def pitches(self, hum: Hum) -> tuple[FloatArray, FloatArray]:
        """At `columns`, the track's pitch, and the hum's in the track's key and octave. 0 is silence."""
        columns, keys = self.columns, self.path.key[0, self.run]
        pitch = self.excerpt.steps[0, 0, columns] / STEPS_PER_SEMITONE + LOWEST_PITCH
        sounding = (self.excerpt.weights[0, 0, columns] > 0) & (self.excerpt.marks[0, columns] & REST == 0)
        frames = slice(STRIDE_FRAMES * self.run.start, STRIDE_FRAMES * self.run.stop)
        sung = hum.pitch[frames] - np.median(hum.pitch) + np.median(np.unwrap(keys, period=KEYS)) * 12 / KEYS
        sung += 12 * np.rint(np.median((pitch - sung)[sounding if sounding.any() else slice(None)]) / 12)
        return pitch * sounding, sung * (hum.voicing[frames] > 0.5)


def align(
    hum: FloatArray, segments: Segments, track: IntArray, *, middle: FloatArray, tempo: FloatArray, width: int
) -> list[Alignment]:
    """Align the vectors of a hum with `width` frames of each track around its `middle`, at `tempo`."""
    excerpts = segments.cut(track, middle=middle, tempo=tempo, width=width)
    paths = best_paths(hum, excerpt_vectors(excerpts), jump=_JUMP)
    return [
        Alignment(int(track[i]), excerpts[i : i + 1], middle[i], tempo[i], paths[i : i + 1])
        for i in range(len(track))
    ]


def widened(hum: FloatArray, segments: Segments, first: Alignment) -> Alignment:
    """An alignment done again over the whole of its track, at the tempo that it found."""
    frames, tempo = int(segments.track_frames[first.track]), np.clip([first.path_tempo], *TEMPO_RANGE)
    width = max(min(int(frames / tempo[0]) + _MARGIN_FRAMES, _WHOLE_FRAMES), first.excerpt.marks.shape[1])
    reach = np.minimum((width - _MARGIN_FRAMES) * tempo, frames) / 2
    middle = np.clip(first.middle, reach, frames - reach)
    return align(hum, segments, np.array([first.track]), middle=middle, tempo=tempo, width=width)[0]
