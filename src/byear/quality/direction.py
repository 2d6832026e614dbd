"""Which of two aligned copies has noise that the other lacks, and so is further from their source.

Music is sparse: it has valleys between its partials, and between its pulses. Added noise fills them, so a
source is less Gaussian than what was made from it (as in Hyvärinen and Smith 2013, for cause and effect).
A codec also removes sound, but only in whole cells of its transform. So the valleys are sought in tiles
that are far narrower than such a cell, or far shorter, and each tile is brought to one level.
"""

import numpy as np

from byear.arrays import FloatArray
from byear.dsp import Stft
from byear.quality.findings import SAMPLE_RATE

# A window, and a tile's frames and bins: 62 Hz of a quarter of a second, and 16 ms of 250 Hz.
_TILINGS = (Stft(4096, 2048), 1, 16), (Stft(64, 32), 8, 1)
_MAX_NOISE = 0.3  # of a tile's power; with more, the two have other sounds there, and neither has "noise"
_TOP_HZ = 7500  # resampling alters what is above
_VALLEY = 0.25  # of its mean power; a tile without one, as of a steady tone, is made less even by noise
_QUIET = 1e-7  # of the mean tile
_TINY = 1e-20


def added_noise(ours: FloatArray, theirs: FloatArray, *, top_hz: float) -> float:
    """Over 0 if theirs is the noisier below `top_hz`: a sum of two z-scores, which grow with the length."""
    total = 0.0
    for stft, frames, bins in _TILINGS:
        if len(ours) < stft.length:
            continue
        a, b = (_tiles(np.square(stft(each)), frames, bins, min(top_hz, _TOP_HZ)) for each in (ours, theirs))
        levels = a.mean(axis=0) + _TINY, b.mean(axis=0) + _TINY
        a, b = a / levels[0], b / levels[1]
        noise = 2 * np.square(np.sqrt(a) - np.sqrt(b)).mean(axis=0)  # half of it moves only the phase
        telling = (noise < _MAX_NOISE) & np.all([each > _QUIET * each.mean() for each in levels], axis=0)
        telling &= (a + b).min(axis=0) < 2 * _VALLEY
        filled = ((b - a) / (a + b + 2 * noise + _TINY)).sum(axis=0)[telling]
        total += float(filled.sum() / np.sqrt(np.square(filled).sum() + _TINY))
    return total


def _tiles(powers: FloatArray, frames: int, bins: int, top_hz: float) -> FloatArray:
    """A spectrogram in shape (cells of a tile, tiles)."""
    rows, columns = len(powers) // frames, int(powers.shape[1] * 2 * top_hz / SAMPLE_RATE) // bins
    tiles = powers[: rows * frames, : columns * bins].reshape(rows, frames, columns, bins)
    return tiles.transpose(1, 3, 0, 2).reshape(frames * bins, -1)
