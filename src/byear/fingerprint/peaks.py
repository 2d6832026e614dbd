"""Finds the points of a spectrogram that best survive noise and echo: where a partial rises most sharply.

A constellation of peaks is Wang's idea ("An Industrial-Strength Audio Search Algorithm", 2003). The rise over
a maximum-filtered earlier frame is that of Böck and Widmer's SuperFlux (2013), before its sum over bins.
The constants here define the stored fingerprint: changing one changes its format.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from byear.arrays import FloatArray, IntArray
from byear.dsp import Framer, Stft, periodic_hann
from byear.fingerprint.record import BINS, FIRST_BIN, HOP, RANKS, SAMPLE_RATE, Peaks

WINDOW = 1024
LAG_FRAMES = 3
"""A rise is measured from this many frames before."""
_REACH = 2  # a peak tops its neighbours this many frames and bins away
RIVAL_FRAMES = 16
"""A peak is ranked among the peaks this many frames away."""
CONTEXT_FRAMES = LAG_FRAMES + _REACH + RIVAL_FRAMES
"""Nothing further away than this decides whether a frame has a peak."""

_PEAKS_PER_RANK = 2
_GROWTH = 1.1  # over 1, so that a steady hum or drone has no peaks
_QUIETEST = 2e-3  # ten times the rounding noise of 16-bit audio
_LEAKAGE = 1e-3  # of a frame's loudest bin

_STFT = Stft(WINDOW, HOP, periodic_hann)
_FFT_BATCH = 128  # frames, whose arrays then stay in the processor's cache
_HZ = np.arange(BINS) * SAMPLE_RATE / WINDOW
AUDIBILITY = ((_HZ + 20) ** 0.6 / np.sqrt(1 + (200 / (_HZ + 1)) ** 4)).astype(np.float32)
"""Each bin's weight: everyday noise falls with frequency, and small speakers lose the bass."""
_FLOOR_WEIGHTS = np.where(np.isin(np.arange(BINS), range(FIRST_BIN, BINS - _REACH)), AUDIBILITY, np.inf)


def spectrogram(samples: FloatArray, *, hop: int) -> FloatArray:
    """Magnitudes of every whole window in `samples`: shape (windows, BINS)."""
    frames = Framer(length=WINDOW, hop=hop).push(np.asarray(samples, np.float32))
    magnitudes = np.empty((len(frames), BINS), np.float32)
    for first in range(0, len(frames), _FFT_BATCH):
        batch = slice(first, first + _FFT_BATCH)
        magnitudes[batch] = _STFT.magnitudes(frames[batch])[:, :BINS]
    return magnitudes


def rises(magnitudes: FloatArray, lag: int) -> FloatArray:
    """How far each bin stands above what it and its neighbours held `lag` rows before."""
    flat, result = magnitudes.ravel(), np.empty(magnitudes.shape, np.float32)
    before, rise = flat[: -lag * BINS], result.ravel()[lag * BINS + 1 : -1]  # flat is thrice as fast
    np.maximum(before[:-2], before[2:], out=rise)
    np.maximum(rise, before[1:-1], out=rise)
    rise *= -_GROWTH
    rise += flat[lag * BINS + 1 : -1]
    result[:lag] = result[:, 0] = result[:, -1] = 0
    return result


def find_peaks(magnitudes: FloatArray) -> Peaks:
    """About 30 peaks a second from a spectrogram with a row a frame. Gain doesn't change them.

    The last `_REACH` frames have none, since what follows them is unknown.
    """
    magnitudes = np.ascontiguousarray(magnitudes)
    height = rises(magnitudes, LAG_FRAMES)
    height *= AUDIBILITY
    places = _local_maxima(height)
    frames, heights = places // BINS, height.take(places)
    bins, floors = places - frames * BINS, np.maximum(magnitudes.max(axis=1) * _LEAKAGE, _QUIETEST)
    audible = np.flatnonzero(heights >= floors.take(frames) * _FLOOR_WEIGHTS.take(bins))
    kept, higher = _highest(frames.take(audible), heights.take(audible), RANKS * _PEAKS_PER_RANK)
    return Peaks(frames[audible[kept]], bins[audible[kept]], higher // _PEAKS_PER_RANK)


def _local_maxima(height: FloatArray) -> IntArray:
    """The flat indices of the points that nothing within `_REACH` rows and bins tops."""
    around = flat = height.ravel()
    for stride in (BINS, BINS, 2 * BINS, 1, 1, 2):  # windows of 2, 3 and 5, in time and then in frequency
        around = np.maximum(around[:-stride], around[stride:])
    margin = _REACH * (BINS + 1)
    return np.flatnonzero((flat[margin:-margin] == around) & (around > 0)) + margin


def _highest(frames: IntArray, heights: FloatArray, count: int) -> tuple[IntArray, IntArray]:
    """The peaks that fewer than `count` rivals top, and how many do. The earlier wins a tie."""
    if not len(frames):
        return frames, frames
    # The peaks of one block are all rivals, so only its `count` highest can be kept, and only peaks as high
    # as those of a block beside their own can top one that is. That leaves a fifth of them to compare.
    blocks, levels = frames // (RIVAL_FRAMES + 1), heights.view(np.int32)
    ascending = np.sort(blocks << 32 | levels)
    edges = np.searchsorted(blocks, np.arange(blocks[-1] + 2))
    bars = np.where(np.diff(edges) > count, ascending[np.maximum(edges[1:] - count, 0)] & 0x7FFFFFFF, 0)
    lowest = sliding_window_view(np.pad(bars, 1, mode="edge"), 3).min(axis=1)
    rivals = np.flatnonzero(levels >= lowest[blocks])
    hopeful = np.flatnonzero(levels[rivals] >= bars[blocks[rivals]])
    frames, levels = frames[rivals], levels[rivals]

    firsts = np.searchsorted(frames, frames[hopeful] - RIVAL_FRAMES)
    sizes = np.searchsorted(frames, frames[hopeful] + RIVAL_FRAMES, "right") - firsts
    kind, width = np.min_scalar_type(len(levels) + 8), -(-sizes.max() // 8) * 8
    places = np.empty(len(levels) + width, kind)
    places[np.argsort(np.arange(len(levels)) - (levels.astype(np.int64) << 32))] = np.arange(len(levels))
    topped = sliding_window_view(places, width)[firsts] < places[hopeful, None]
    topped &= np.arange(width, dtype=kind) < sizes.astype(kind)[:, None]
    higher = np.bitwise_count(topped.view(np.uint64)).sum(axis=1, dtype=np.int32)  # eight at a time
    return rivals[hopeful[higher < count]], higher[higher < count]
