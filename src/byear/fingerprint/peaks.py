"""Finds the points of a spectrogram that best survive noise and echo: where a partial rises most sharply."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from byear.arrays import FloatArray, IntArray
from byear.fingerprint.record import BINS, FIRST_BIN, RANKS, SAMPLE_RATE, Peaks
from byear.kernels import kernel

WINDOW = 1024
LAG_FRAMES = 3
"""A rise is measured from this many frames before."""
_REACH = 2  # a peak tops its neighbours this many frames and bins away
_RIVAL_FRAMES = 16  # and is ranked among the peaks this many frames away
CONTEXT_FRAMES = LAG_FRAMES + _REACH + _RIVAL_FRAMES
"""Nothing further away than this decides whether a frame has a peak."""

_GROWTH = 1.1  # over 1, so that a steady hum or drone has no peaks
_QUIETEST = 2e-3  # ten times the rounding noise of 16-bit audio
_LEAKAGE = 1e-3  # of a frame's loudest bin

_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_HZ = np.arange(BINS) * SAMPLE_RATE / WINDOW
# Everyday noise falls with frequency, and small speakers and microphones lose the bass.
AUDIBILITY = ((_HZ + 20) ** 0.6 / np.sqrt(1 + (200 / (_HZ + 1)) ** 4)).astype(np.float32)


def spectrogram(samples: FloatArray, *, hop: int) -> FloatArray:
    """Magnitudes of every whole window in `samples`: shape (windows, BINS)."""
    frames = sliding_window_view(np.asarray(samples, np.float32), WINDOW)[::hop]
    return np.asarray(np.abs(scipy.fft.rfft(frames * _HANN)[:, :BINS]))


@kernel
def rises(magnitudes: FloatArray, lag: int) -> FloatArray:
    """How far each bin stands above what it and its neighbours held `lag` rows before."""
    result = np.zeros_like(magnitudes)
    for row in range(lag, len(magnitudes)):
        now, before, out = magnitudes[row], magnitudes[row - lag], result[row]
        for at in range(BINS - 2):
            loudest = max(before[at], max(before[at + 1], before[at + 2]))
            out[at + 1] = now[at + 1] - np.float32(_GROWTH) * loudest
    return result


def find_peaks(magnitudes: FloatArray) -> Peaks:
    """About 30 peaks a second from a spectrogram with a row a frame. Gain doesn't change them."""
    floors = np.maximum(magnitudes.max(axis=1) * _LEAKAGE, _QUIETEST)
    frames, bins, heights = _summits(rises(magnitudes, LAG_FRAMES), floors, AUDIBILITY)
    ranks = _count_higher(frames, heights) // 2
    kept = ranks < RANKS
    return Peaks(frames[kept], bins[kept], ranks[kept])


@kernel
def _summits(
    rise: FloatArray, floors: FloatArray, weights: FloatArray
) -> tuple[IntArray, IntArray, FloatArray]:
    height = rise * weights
    frames, bins = np.empty(rise.size, np.int32), np.empty(rise.size, np.int32)
    heights = np.empty(rise.size, np.float32)
    column, around = np.empty(BINS, np.float32), np.zeros(BINS, np.float32)
    count = 0
    for frame in range(LAG_FRAMES, len(rise)):
        here = height[frame]
        column[:] = 0
        for other in range(frame - _REACH, min(frame + _REACH + 1, len(rise))):
            row = height[other]
            for at in range(BINS):
                column[at] = max(column[at], row[at])
        for at in range(BINS - 2 * _REACH):
            highest = floors[frame] * weights[at + _REACH]
            for step in range(2 * _REACH + 1):
                highest = max(highest, column[at + step])
            around[at + _REACH] = highest
        first = count
        for at in range(FIRST_BIN, BINS - _REACH):
            bins[count] = at
            count += here[at] >= around[at]  # a branch here couldn't be predicted
        for peak in range(first, count):
            frames[peak], heights[peak] = frame, here[bins[peak]]
    return frames[:count], bins[:count], heights[:count]


@kernel
def _count_higher(frames: IntArray, heights: FloatArray) -> IntArray:
    """How many rivals are higher than each peak. The earlier wins a tie, so that a click has few peaks."""
    counts = np.empty(len(frames), np.int32)
    first = last = 0
    for peak in range(len(frames)):
        while frames[first] < frames[peak] - _RIVAL_FRAMES:
            first += 1
        while last < len(frames) and frames[last] <= frames[peak] + _RIVAL_FRAMES:
            last += 1
        earlier, later, height = heights[first:peak], heights[peak + 1 : last], heights[peak]
        count = 0
        for rival in range(len(earlier)):
            count += earlier[rival] >= height
        for rival in range(len(later)):
            count += later[rival] > height
        counts[peak] = count
    return counts
