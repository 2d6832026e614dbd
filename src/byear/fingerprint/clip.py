"""A few seconds of a query, prepared for search: many more hashes than a track stores, and evidence."""

from typing import NamedTuple

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.fingerprint.peaks import AUDIBILITY, LAG_FRAMES, WINDOW, find_peaks, rises, spectrogram
from byear.fingerprint.record import BINS, HOP, RANKS, SAMPLE_RATE
from byear.fingerprint.table import pair_hashes
from byear.kernels import kernel

TICK = HOP // 2
TICK_SECONDS = TICK / SAMPLE_RATE
LEAD_SECONDS = WINDOW / 2 / SAMPLE_RATE
"""Tick 0 is centred this far into the clip."""
MAX_SECONDS = 10
"""The longest clip: shorter than the gap between a table's tracks."""
_LEVEL = 0.1
_BAND = 80  # bins on each side


class Clip(NamedTuple):
    hashes: IntArray
    ticks: IntArray
    """When each hash occurs."""
    evidence: FloatArray
    """Shape (BINS, ticks): how much each point looks like a peak. Each bin's mean is 0."""
    variance: FloatArray
    """Of each bin's evidence; about 1."""
    levels: FloatArray
    """Shape (ticks, BINS): magnitudes, weighted as they are when peaks are ranked."""
    ceilings: FloatArray
    """Each bin's highest level."""


def prepare_clip(samples: FloatArray) -> Clip:
    """From 1 to `MAX_SECONDS` seconds at 8 kHz, at any level."""
    loudest = float(np.abs(samples).max())
    magnitudes = spectrogram(samples / loudest * _LEVEL if loudest else samples, hop=TICK)
    pairs = []
    for phase in range(2):
        hashes, frames = pair_hashes(find_peaks(magnitudes[phase::2].copy()), ranks=RANKS)
        pairs.append(hashes.astype(np.int64) << 16 | 2 * frames + phase)
    ordered = np.sort(np.concatenate(pairs))
    evidence, levels = _evidence(magnitudes), magnitudes * AUDIBILITY
    return Clip(ordered >> 16, ordered & 0xFFFF, evidence, evidence.var(axis=1), levels, levels.max(axis=0))


def _evidence(magnitudes: FloatArray) -> FloatArray:
    """Rises, less what their moment and their frequency have anyway: a shared beat or key is no evidence."""
    usual = magnitudes.mean(axis=0, keepdims=True)
    usual = 0.8 * usual + 0.2 * _blur(usual, 15) + 1e-4 * usual.max() + 1e-9
    usual = usual * np.maximum(_blur(magnitudes / usual, _BAND), 1)  # or a drum would saturate every bin
    rise = np.clip(rises(magnitudes, 2 * LAG_FRAMES) / usual, -0.5, 1.2)
    evidence = rise - _blur(rise, _BAND)
    power = evidence**2
    evidence /= np.sqrt(np.abs(_blur(power, _BAND)) + power.mean() + 1e-4)
    evidence -= evidence.mean(axis=0)
    spread = evidence.std(axis=0)
    evidence /= spread + 0.3 * spread.mean() + 1e-3
    return np.ascontiguousarray(evidence.T / max(float(evidence.std()), 0.1))


@kernel
def _blur(values: FloatArray, reach: int) -> FloatArray:
    """The mean of the bins within `reach` of each."""
    result, sums = np.empty_like(values), np.zeros(BINS + 2 * reach + 1, np.float32)
    bins = np.arange(BINS)
    shares = (1 / (np.minimum(bins + reach + 1, BINS) - np.maximum(bins - reach, 0))).astype(np.float32)
    running, ends = sums[reach + 1 :], sums[2 * reach + 1 :]
    for row in range(len(values)):
        total = np.float32(0)
        for at in range(BINS):
            total += values[row, at]
            running[at] = total
        running[BINS:] = total
        for at in range(BINS):
            result[row, at] = (ends[at] - sums[at]) * shares[at]
    return result
