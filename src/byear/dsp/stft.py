"""The magnitudes of the short-time Fourier transform, of a whole signal or of a stream."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from byear.arrays import FloatArray
from byear.dsp.framing import Framer


def periodic_hann(length: int) -> FloatArray:
    return np.hanning(length + 1)[:-1]


@dataclass(frozen=True)
class Stft:
    """Frames of `length` samples, `hop` apart, under `window(length)` and padded to `fft_size`."""

    length: int
    hop: int
    window: Callable[[int], FloatArray] = np.hanning
    fft_size: int | None = None

    def __call__(self, samples: FloatArray) -> FloatArray:
        """Float32 of shape (frames, bins), for each whole frame. Frame `i` begins at sample `i * hop`."""
        framer = Framer(length=self.length, hop=self.hop)
        return self.magnitudes(framer.push(np.asarray(samples, np.float32)))

    def magnitudes(self, frames: FloatArray) -> FloatArray:
        """The same for frames that are already cut, along the last axis."""
        # Only with this norm does numpy stay in float32, which is six times as fast. The taper undoes it.
        return np.asarray(np.abs(np.fft.rfft(frames * self._taper, self.fft_size, norm="forward")))

    @cached_property
    def _taper(self) -> FloatArray:
        return (self.window(self.length) * (self.fft_size or self.length)).astype(np.float32)


class StftStream:
    """An `Stft` of a stream, with silence around it. Frame `i` is centred on sample `i * hop`."""

    def __init__(self, stft: Stft) -> None:
        self._stft, self._framer = stft, Framer(length=stft.length, hop=stft.hop)
        self._framer.push(np.zeros(stft.length // 2, np.float32))

    def push(self, samples: FloatArray, *, last: bool = False) -> FloatArray:
        """The frames that `samples` complete. In the end there is one for each hop begun."""
        if last:
            samples = np.pad(samples, (0, (self._stft.length - 1) // 2))
        return self._stft.magnitudes(self._framer.push(samples))
