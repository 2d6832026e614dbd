"""Where the melody of a recording lies: a few likely pitches for each moment, from a small network.

The network (training/salience.py) reads two spectrograms, one sharp in frequency and one sharp in time, and
gives a probability to each third of a semitone and to "no melody". Loudness makes no difference to it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from byear.arrays import FloatArray
from byear.kernels import network

SAMPLE_RATE = 8000
FRAME_RATE = 20
"""Frame `i` is centred on second `i / FRAME_RATE`."""
HOP = SAMPLE_RATE // FRAME_RATE
CANDIDATES = 3

LOWEST_PITCH = 39
SEMITONES = 54
BINS_PER_SEMITONE = 3
"""The network's bin `b` stands for the pitch `LOWEST_PITCH + (b - 1) / BINS_PER_SEMITONE`."""

LONG_WINDOW, SHORT_WINDOW = 1024, 512
CONTEXT_FRAMES = 48
"""How far the network looks each way. It and `_CHUNK_FRAMES` are multiples of the network's stride, 4."""
_CHUNK_FRAMES = 1200

_LONG_TAPER = np.hanning(LONG_WINDOW).astype(np.float32)
_SHORT_TAPER = (np.hanning(SHORT_WINDOW) ** 1.5).astype(np.float32)
_STEPS_PER_SEMITONE = 4
_LEAST_WEIGHT = 0.02


@dataclass(frozen=True, eq=False)
class Salience:
    """The melody's candidates in each frame, likeliest first. Both arrays are float32, (frames, 3).

    `pitch` is in MIDI semitones, and `weight` is a probability; what a frame's weights lack to 1 is
    "no melody" or some other pitch. A candidate that isn't there has pitch 0 and weight 0.
    """

    pitch: FloatArray
    weight: FloatArray

    def pack(self) -> bytes:
        """Six bytes a frame: pitch to a quarter of a semitone, and weight in 255 steps."""
        weight = np.rint(self.weight * 255)
        step = np.rint((self.pitch - (LOWEST_PITCH - 1)) * _STEPS_PER_SEMITONE).clip(0, 255) * (weight > 0)
        return np.concatenate([step.T, weight.T]).astype(np.uint8).tobytes()

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> Self:
        """The inverse of `pack`."""
        step, weight = np.frombuffer(packed, np.uint8).reshape(2, CANDIDATES, -1).astype(np.float32)
        pitch = (step / _STEPS_PER_SEMITONE + (LOWEST_PITCH - 1)) * (weight > 0)
        return cls(np.ascontiguousarray(pitch.T), np.ascontiguousarray(weight.T / 255))


class SalienceAnalyser:
    """Follows the melody of one recording, fed in blocks of any length at `SAMPLE_RATE`."""

    def __init__(self) -> None:
        self._margin = CONTEXT_FRAMES * HOP + LONG_WINDOW // 2
        self._pending: list[FloatArray] = [np.zeros(self._margin, np.float32)]
        self._found: list[FloatArray] = [np.zeros((2, 0, CANDIDATES), np.float32)]

    def feed(self, samples: FloatArray) -> None:
        """Take the next block of finite mono samples."""
        self._pending.append(np.array(samples, np.float32))
        while sum(map(len, self._pending)) >= _CHUNK_FRAMES * HOP + 2 * self._margin:
            stream = np.concatenate(self._pending)
            self._analyse(stream, _CHUNK_FRAMES)
            self._pending = [stream[_CHUNK_FRAMES * HOP :]]

    def finish(self) -> Salience:
        """The salience of all that was fed: a frame for each 50 ms begun."""
        stream = np.concatenate(self._pending)
        frames = -(-(len(stream) - self._margin) // HOP)
        if frames:
            self._analyse(np.pad(stream, (0, self._margin + 4 * HOP)), frames)
        return Salience(*np.concatenate(self._found, axis=1))

    def _analyse(self, stream: FloatArray, frames: int) -> None:
        """Analyse the first `frames` frames of `stream`, which has a margin before and after them."""
        needed = -(-frames // 4) * 4 + 2 * CONTEXT_FRAMES
        long, short = spectrograms(stream[: (needed - 1) * HOP + LONG_WINDOW])
        (probability,) = network("salience").run(None, {"long": long[None], "short": short[None]})
        self._found.append(_candidates(probability[0, CONTEXT_FRAMES : CONTEXT_FRAMES + frames]))


def melody_salience(samples: FloatArray) -> Salience:
    """The salience of a whole recording, given at `SAMPLE_RATE`."""
    analyser = SalienceAnalyser()
    analyser.feed(samples)
    return analyser.finish()


def spectrograms(samples: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The network's input: magnitudes under the long and the short window, each (frames, bins).

    Frame `i` is centred on sample `i * HOP + LONG_WINDOW // 2`.
    """
    from scipy.fft import rfft

    frames = np.lib.stride_tricks.sliding_window_view(samples, LONG_WINDOW)[::HOP]
    edge = (LONG_WINDOW - SHORT_WINDOW) // 2
    return np.abs(rfft(frames * _LONG_TAPER)), np.abs(rfft(frames[:, edge:-edge] * _SHORT_TAPER))


def _candidates(probability: FloatArray) -> FloatArray:
    """Pitch and weight, (2, frames, 3), of the highest peaks of each frame, each with its shoulders."""
    left = np.pad(probability, ((0, 0), (2, 2)))
    frames = np.arange(len(left))[:, None]
    found = np.zeros((2, len(left), CANDIDATES), np.float32)
    for rank in range(CANDIDATES):
        bins = left[:, 2:-2].argmax(axis=1)[:, None] + np.arange(-2, 3)
        peak = left[frames, bins + 2]
        left[frames, bins + 2] = 0
        weight = peak.sum(axis=1)
        pitch = LOWEST_PITCH + ((peak * bins).sum(axis=1) / (weight + 1e-9) - 1) / BINS_PER_SEMITONE
        found[:, :, rank] = np.where(weight >= _LEAST_WEIGHT, [pitch, np.minimum(weight, 1)], 0)
    return np.take_along_axis(found, np.argsort(-found[1:], axis=2, kind="stable"), axis=2)
