"""Sets the spectra of two copies side by side. A band is `BAND_HZ` wide, and levels are in dB."""

from itertools import pairwise
from math import log10

import numpy as np

from byear.arrays import FloatArray, IntArray
from byear.quality.findings import BAND_HZ, Measures

OPUS_BAND_EDGES = [hz // BAND_HZ for hz in (9_600, 12_000, 15_600, 20_000)]
"""Opus fills each of these bands evenly, if there is any sound in it (RFC 6716, section 4.3)."""
_CORE_BANDS = slice(1, 12)  # 250 Hz to 3 kHz, which every copy has
_RANGE_DB = 85  # treble further under the strongest band can't be heard beside it
_IMAGES = 0.95, 1.12  # around half a sample rate, a resampler leaves images of what is below
# A band's level moves by about 2 dB with where the frames fall. Beyond that it is lowered, apart, or lost.
_SPREAD_DB, _PASSBAND_DB, _TREBLE_DB = 3, 5, 8


def side_by_side(*measures: Measures) -> tuple[FloatArray, FloatArray]:
    """Two on one axis and at one gain, and no lower than what either's rounding would hide."""
    length = max(len(each.spectrum_db) for each in measures)
    own, other = (
        np.append(each.spectrum_db, np.full(length - len(each.spectrum_db), -np.inf)) for each in measures
    )
    gain_db = _gain_db(own, other)
    dither_db = 6 + max(rounding_noise_db(measures[0]) + gain_db, rounding_noise_db(measures[1]))
    floor = max(dither_db, other.max() - _RANGE_DB)
    own, other = np.maximum(own + gain_db, floor), np.maximum(other, floor)
    lower, higher = sorted(each.sample_rate for each in measures)
    if lower < higher:
        images = slice(*(round(edge * lower / 2 / BAND_HZ) for edge in _IMAGES))
        own[images] = other[images] = floor
    return own, other


def passband_hz(ours: Measures, theirs: Measures) -> float:
    """How far up the two have the same spectrum."""
    apart = np.abs(np.subtract(*side_by_side(ours, theirs)))[_CORE_BANDS.stop :] > _PASSBAND_DB
    band = int(np.append(apart, True).argmax()) + _CORE_BANDS.stop - 1
    return float(min(band * BAND_HZ, _IMAGES[0] * min(ours.sample_rate, theirs.sample_rate) / 2))


def more_treble(own: FloatArray, other: FloatArray) -> IntArray:
    """The bands in which only `own` has sound."""
    return _CORE_BANDS.stop + np.flatnonzero((own > other + _TREBLE_DB)[_CORE_BANDS.stop :])


def is_spread(own: FloatArray, other: FloatArray) -> bool:
    """Whether treble that only `own` has was taken from just below, as when Opus fills a band."""
    band = _opus_band(own, other)
    return band is not None and bool((other - own)[band].max() > _SPREAD_DB)


def is_filled(own: FloatArray, other: FloatArray) -> bool:
    """Whether treble that only `own` has may be Opus's: it fills up one band, and adds no power to that."""
    if (band := _opus_band(own, other)) is None:
        return False
    return _gain_db(other, own, band) < _SPREAD_DB


def _opus_band(own: FloatArray, other: FloatArray) -> slice | None:
    """The one of Opus's bands in which the treble that only `own` has begins, if that ends with it."""
    more = more_treble(own, other)
    for low, high in pairwise(OPUS_BAND_EDGES):
        if len(more) and low < more[0] < high and abs(more[more < high + 4][-1] - high) < 3:
            return slice(low, high)
    return None


def rounding_noise_db(measures: Measures) -> float:
    """The variance of the error of rounding to its bits."""
    return 10 * log10(4.0 ** (1 - measures.bits) / 12)


def _gain_db(own: FloatArray, other: FloatArray, bands: slice = _CORE_BANDS) -> float:
    """What brings one spectrum to the level of another."""
    ours, theirs = (np.sum(10 ** (each[bands] / 10)) for each in (own, other))
    return 10 * log10(theirs / ours)
