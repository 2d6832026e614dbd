"""The level over time of 32 narrow bands where voices lie, which shows a part too soft to have peaks.

Levels are bytes, in half decibels, with a row every other block. Row `i` is a mean over about two seconds,
centred on block `2 * i + 8`, so that it hardly matters where a copy's blocks begin.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from byear.arrays import FloatArray, IntArray
from byear.fingerprint.record import BLOCK_FRAMES, FIRST_BIN

BANDS = 32
ROW_BLOCKS = 2
_BAND_BINS = 3  # so from 125 to 875 Hz
_SMOOTHING = (np.hanning(18)[1:-1] / 8.5).astype(np.float32)  # in blocks
_STEPS_PER_DB, _SILENCE_DB = 2, -70  # a sine at full scale is at +50
_QUIET_DB = 20  # rows so far under the loudest aren't compared
_MASKED_DB = 30  # a codec may change whatever lies so far under its row's sum
_NOISE_DB = 1
_STRETCH_ROWS = 90


def band_powers(magnitudes: FloatArray) -> FloatArray:
    """From the spectrogram of whole blocks, shape (blocks, BANDS)."""
    cells = np.square(magnitudes[:, FIRST_BIN : FIRST_BIN + BANDS * _BAND_BINS])
    return np.asarray(cells.reshape(-1, BLOCK_FRAMES, BANDS, _BAND_BINS).mean(axis=1).sum(axis=2))


def band_levels(powers: FloatArray) -> IntArray:
    """The stored rows, from `band_powers` of a whole recording. Under 4 s of it gives none."""
    if len(powers) < len(_SMOOTHING):
        return np.empty((0, BANDS), np.uint8)
    means = sliding_window_view(powers, len(_SMOOTHING), axis=0)[::ROW_BLOCKS] @ _SMOOTHING
    steps = _STEPS_PER_DB * (10 * np.log10(means + 1e-20) - _SILENCE_DB)
    return np.asarray(np.rint(steps).clip(0, 255), np.uint8)


def added_db(own: IntArray, other: IntArray, offset_frames: int) -> float:
    """How much one of two recordings has that the other lacks, in the 45 s where that is most.

    `own` begins `offset_frames` into `other`. Gain and equalisation don't count. A codec's errors go
    both ways and cancel, while an added voice only ever raises a band. The result is a mean over all bands.
    """
    places = np.arange(len(own)) + offset_frames / BLOCK_FRAMES / ROW_BLOCKS
    ours = own / _STEPS_PER_DB
    sums = (10 ** (ours / 10)).sum(axis=1, keepdims=True)
    loud = sums[:, 0] > sums.max(initial=0) * 10 ** (-_QUIET_DB / 10)
    if not (compared := loud & (places >= 0) & (places <= len(other) - 1)).any():
        return 0
    ours, floors = ours[compared], sums[compared] * 10 ** (-_MASKED_DB / 10)
    theirs = np.stack([np.interp(places[compared], np.arange(len(other)), band) for band in other.T], axis=1)
    theirs = theirs / _STEPS_PER_DB + np.median(ours - theirs / _STEPS_PER_DB)
    gaps = 10 * np.log10((10 ** (ours / 10) + floors) / (10 ** (theirs / 10) + floors))
    gaps -= np.median(gaps, axis=0)
    beyond_noise = (gaps - gaps.clip(-_NOISE_DB, _NOISE_DB)).mean(axis=1)
    stretches = sliding_window_view(beyond_noise, min(len(gaps), _STRETCH_ROWS))
    return float(np.abs(stretches.mean(axis=1)).max())
