"""Signal processing that the engines share: framing, the short-time Fourier transform, and mel filters."""

from byear.dsp.framing import Framer
from byear.dsp.stft import Stft, StftStream, periodic_hann

__all__ = ["Framer", "Stft", "StftStream", "periodic_hann"]
