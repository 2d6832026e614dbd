"""Where the melody of a recording lies: a few likely pitches for each moment, from a small network.

The network (training/salience.py) reads two spectrograms, and gives a probability to each third of a semitone
and to "no melody". Loudness makes no difference to it.
"""

from dataclasses import dataclass

import numpy as np

from byear.arrays import FloatArray
from byear.kernels import network
from byear.melody.extraction.scale import OCTAVE_BINS, PitchScale
from byear.melody.extraction.spectra import LONG_WINDOW, STRIDE_FRAMES, around, band_spectra
from byear.melody.tune import CANDIDATES

SAMPLE_RATE = 8000
FRAME_RATE = 20
"""Frame `i` is centred on second `i / FRAME_RATE`."""
HOP = SAMPLE_RATE // FRAME_RATE
SCALE = PitchScale(lowest_pitch=39, semitones=54, sample_rate=SAMPLE_RATE)
"""78 to 1,660 Hz: from below a guitar's lowest string to above a soprano's top."""

_CONTEXT_FRAMES = 48
"""How far the network looks each way."""
_CHUNK_FRAMES = 1200
"""The network takes a minute at a time. This and the context are multiples of its stride."""
_MARGIN = _CONTEXT_FRAMES * HOP + LONG_WINDOW // 2
_LEAST_WEIGHT = 0.02
"""A peak has five of the 162 bins, so an even spread gives it 0.03. A weaker one says nothing."""
# The network was trained with these, which were set by hand. A change to one needs a new model.
_LEVEL_FRAMES = 25
_FAINTEST = 0.15


@dataclass(frozen=True, eq=False)
class Salience:
    """The melody's candidates in each frame, likeliest first. Both arrays are float32, (frames, 3).

    `pitch` is in MIDI semitones, and `weight` is a probability; what a frame's weights lack to 1 is
    "no melody" or some other pitch. A candidate that isn't there has pitch 0 and weight 0.
    """

    pitch: FloatArray
    weight: FloatArray


class SalienceAnalyser:
    """Follows the melody of one recording, fed in blocks of any length at `SAMPLE_RATE`."""

    def __init__(self) -> None:
        self._pending: list[FloatArray] = [np.zeros(_MARGIN, np.float32)]
        self._found: list[FloatArray] = [np.zeros((2, 0, CANDIDATES), np.float32)]

    def feed(self, samples: FloatArray) -> None:
        """Take the next block of finite mono samples."""
        self._pending.append(np.array(samples, np.float32))
        if sum(map(len, self._pending)) >= (whole := _CHUNK_FRAMES * HOP + 2 * _MARGIN):
            stream = np.concatenate(self._pending)
            while len(stream) >= whole:
                self._analyse(stream, _CHUNK_FRAMES)
                stream = stream[_CHUNK_FRAMES * HOP :]
            self._pending = [stream]

    def finish(self) -> Salience:
        """The salience of all that was fed: a frame for each 50 ms begun."""
        stream = np.concatenate(self._pending)
        frames = -(-(len(stream) - _MARGIN) // HOP)
        if frames:
            self._analyse(np.pad(stream, (0, _MARGIN + STRIDE_FRAMES * HOP)), frames)
        return Salience(*np.concatenate(self._found, axis=1))

    def _analyse(self, stream: FloatArray, frames: int) -> None:
        """Analyse the first `frames` frames of `stream`, which has a margin before and after them."""
        needed = frames + -frames % STRIDE_FRAMES + 2 * _CONTEXT_FRAMES
        levels = mix_levels(stream[: (needed - 1) * HOP + LONG_WINDOW])
        (probability,) = network("salience").run(None, {"levels": levels[None]})
        pitch, weight = SCALE.peaks(probability[0, _CONTEXT_FRAMES : _CONTEXT_FRAMES + frames], CANDIDATES)
        self._found.append(np.where(weight >= _LEAST_WEIGHT, [pitch, weight], 0))


def mix_levels(samples: FloatArray) -> FloatArray:
    """What the network reads: both `band_spectra`, against the mean level above the bass over 1.25 s."""
    bands = np.concatenate(band_spectra(samples, SCALE, HOP), axis=1)
    level = around(bands[:, 2 * OCTAVE_BINS : SCALE.bands].mean(axis=1), _LEVEL_FRAMES).mean(axis=1)
    return np.asarray(np.log(bands / (level[:, None] + 1e-12) + _FAINTEST))


def melody_salience(samples: FloatArray) -> Salience:
    """The salience of a whole recording, given at `SAMPLE_RATE`."""
    analyser = SalienceAnalyser()
    analyser.feed(samples)
    return analyser.finish()
