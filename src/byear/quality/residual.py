"""A null test: takes one aligned waveform from the other, and asks whether a codec could leave what remains.

A codec's error is noise, spread over a whole band and weaker than the sound in it. Other music is not: it
has partials, or is as strong as the sound, or raises a band.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.ndimage import binary_opening, maximum_filter1d, minimum_filter1d, uniform_filter1d

from byear.arrays import BoolArray, FloatArray
from byear.dsp import Stft
from byear.quality.findings import SAMPLE_RATE

WINDOW, HOP = 1024, 512
_HANN_POWER = 3 / 8 * WINDOW
_BINS = 480  # of 15.6 Hz; resampling alters what is above
_RADIANS = 2 * np.pi * np.arange(_BINS) / WINDOW
_LEAST_DELAY = 0.01  # of a sample; half a sample would leave a residual of -55 dB
_CORE = slice(8, 192)  # 125 Hz to 3 kHz, which every copy has
_PARTIAL_BINS = slice(6, 256)
_BAND_STARTS = np.array([6, 20, 36, 56, 80, 112, 160, 224, 320])
_CODEC_BAND = 17  # bins: 270 Hz, a little wider than a codec's narrowest bands
_AGREEING = 0.8  # the correlation of the frames from which the filter between the two is estimated
_MAX_EQUALISED_DB = 4  # a band that one side has so much more of, all through, is more than equalised

# A partial of the residual stands 13 dB over the residual around it, for two frames. It is within 15 dB of
# the sound in its bin, 30 dB of the loudest bin near it, and 50 dB of a loud frame.
_PARTIAL_DB, _OF_BIN, _OF_NEIGHBOURS, _OF_LOUD = 13, 0.03, 1e-3, 1e-5
_PARTIAL_FRAMES = 8
_MAX_PARTIALS_DB = 4.5  # their excess, summed over bins: codecs reach 2.2, a voice 24 dB down 75
# A frame's residual against its sound. Codecs at 48 kb/s reach -4 dB. AAC's attacks reach -13,
# but only in a frame or two.
_MAX_RESIDUAL_DB, _BURST_RESIDUAL_DB, _LEAST_RESIDUAL_DB = -2.5, -10, -20
_BURST_FRAMES, _PRE_ECHO = 2, 0.03  # the second is a share of the attack's power
_OVER_USUAL_DB = 20
# A codec short of bits errs more, but mostly stays so far under the valleys between the sound's partials.
# Its error against those has risen by up to 32 dB, and a garbled frame's by 45 or more.
_UNDER_VALLEYS_DB, _MAX_RISE_DB = 6, 35
_OVER_STEADY = 4  # rounding leaves the same error in the quietest frames as in the others
# If a quarter of the frames are so close, no codec lies between. MP3 comes within the second on plain music.
_EXACT_DB, _LOSSLESS_EXACT_DB, _LEAST_EXACT_DB = -75, -60, -38
# Within half a second, a codec's error in the treble usually swings up to 12 dB more than the sound does,
# and a soft shaker that one side lacks 21 or more.
_SWING_FRAMES, _MAX_SWING_DB, _TREBLE_BIN = 16, 17, 160
_MAX_STRAY_STROKES = 3  # a few clipped peaks leave one or two, and a shaker a hundred
# Frames of 16 ms, in bands of 500 Hz. One copy in 400 passes 0.6 dB, and two shakers in three at 30 dB down.
_STROKE_HOP, _STROKE_BAND, _STROKE_FLOOR, _STROKE_PERCENTILE, _STROKE_DB = 128, 32, 4e-8, 95, 0.65
# Opus at 48 kb/s smears attacks, so that its source's reach 0.85 dB. A still coarser codec hides any stroke.
_SMEARED_USUAL_DB, _SMEARED_STROKE_DB, _MAX_STROKE_USUAL_DB = -20, 1.1, -12
_STROKE_STFT = Stft(2 * _STROKE_HOP, _STROKE_HOP)
_MAX_BAND_DB = 5  # between the levels of a band that is within 25 dB of its frame; codecs reach 2.8
# A coarse codec keeps only the loudness and direction of stereo treble, so the channels' mean strays now and
# then: by up to 11 dB, in 2% of the frames. A part that one side lacks, such as a shaker, strays in more.
_COARSE_USUAL_DB, _MAX_STRAY_DB, _MAX_STRAY_SHARE = -24, 12, 0.04
_TINY = 1e-20


class Residual(NamedTuple):
    differs: BoolArray
    """For each frame, `HOP` samples after the last: whether no codec explains it."""
    gain_db: float
    """Of theirs over ours."""
    tilt_db: float
    """How far an equaliser has moved any part of the spectrum below 3 kHz."""
    power_db: float
    """Of a median frame's residual, as the variance of white noise at the gain of theirs."""
    relative_db: float
    """The same, against the sound."""
    swing_db: float
    """How far the calmest tenth of the frames lie under that median."""


def null_test(
    ours: FloatArray, theirs: FloatArray, *, loud: float, top_hz: float, lossless: bool
) -> Residual:
    """Compares equally long waveforms, of a `WINDOW` or more. `loud` is a loud power for theirs.

    Nothing above `top_hz` counts. If both are `lossless`, less error is expected.
    """
    loud *= WINDOW * _HANN_POWER / 2
    before, after, error, ratio_db = _subtracted(ours, theirs)
    gain_db = float(np.median(ratio_db[_CORE]))
    deviation = np.abs(uniform_filter1d(ratio_db - gain_db, 9))
    top = int(np.clip(top_hz * WINDOW / SAMPLE_RATE, _CORE.stop, _BINS))
    heard = uniform_filter1d(after.mean(axis=0), 9)[_CORE] > _OF_LOUD * loud

    error = error[:, :top]
    # Only the levels are matched here: a least-squares filter is biased by the very noise in question.
    ratio_db = ratio_db.clip(gain_db - _MAX_EQUALISED_DB, gain_db + _MAX_EQUALISED_DB)
    powers = before[:, :top] * (10 ** (ratio_db[:top] / 10)).astype(np.float32), after[:, :top]
    bands = np.add.reduceat(powers, _BAND_STARTS[top - 8 > _BAND_STARTS], axis=2)
    frames, errors = bands.sum(axis=2).max(axis=0), error[:, _BAND_STARTS[0] :].sum(axis=1)
    relative_db = _decibels(errors / (frames + 1e-3 * loud))
    audible = frames >= min(1e-2 * loud, frames.max())
    closest_db, usual_db = np.percentile(relative_db[audible], [25, 80])
    unusual_db = max(usual_db + _OVER_USUAL_DB, _LEAST_RESIDUAL_DB)
    burst_db = max(unusual_db, _BURST_RESIDUAL_DB)
    if closest_db < (_LOSSLESS_EXACT_DB if lossless else _EXACT_DB):
        unusual_db = burst_db = _LEAST_EXACT_DB

    nearby = _widen(frames)  # a codec spreads the noise of an attack over the frames beside it
    differs = _decibels(errors / (np.maximum(frames, _PRE_ECHO * nearby) + 1e-3 * loud)) > _MAX_RESIDUAL_DB
    nearby_db = _decibels(errors / (nearby + 1e-3 * loud))
    nearby_db[errors < _OVER_STEADY * np.median(errors[audible])] = -np.inf
    bursts = (nearby_db > burst_db) | binary_opening(nearby_db > unusual_db, np.ones(_BURST_FRAMES + 1))
    if bursts.any():
        differs |= bursts & ~_is_buried(errors, np.minimum(*powers), audible)
    differs |= _has_beats(error, np.minimum(*powers), loud) | _has_partials(error, np.maximum(*powers), loud)
    if usual_db < _MAX_STROKE_USUAL_DB:
        least_db = _STROKE_DB if usual_db < _SMEARED_USUAL_DB else _SMEARED_STROKE_DB
        differs |= _has_strokes(ours * np.float32(10 ** (gain_db / 20)), theirs, top, loud, least_db)
    masked = 3e-3 * _widen(nearby)[:, None] + 1e-4 * loud
    levels = _decibels(uniform_filter1d(bands, 3, axis=1).clip(0) + masked)
    differs |= _has_other_levels(np.abs(levels[0] - levels[1]), is_coarse=usual_db > _COARSE_USUAL_DB)
    calm_db, median_db = np.percentile(_decibels(errors[audible] / top / _HANN_POWER), [10, 50])
    return Residual(
        differs=differs,
        gain_db=gain_db,
        tilt_db=float(deviation[_CORE][heard].max(initial=0)),
        power_db=float(median_db),
        relative_db=float(np.median(relative_db[audible])),
        swing_db=float(median_db - calm_db),
    )


def misfits_db(ours: FloatArray, theirs: FloatArray) -> FloatArray:
    """For each frame, the mean level of the residual's bins, so that the treble counts as the bass does."""
    _, after, error, _ = _subtracted(ours, theirs)
    return np.asarray(_decibels(error + _OF_LOUD * after.mean()).mean(axis=1))


def _subtracted(
    ours: FloatArray, theirs: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """The power spectrograms of ours, theirs and the residual; and the ratio of their spectra, in dB."""
    x, y = _spectra(ours), _spectra(theirs)
    if abs(delay := _delay(x, y)) > _LEAST_DELAY:
        x = _spectra(ours, delay)
    before, after, cross = _power(x), _power(y), y * x.conj()
    response, ratio_db = _response(cross, before, after, _agreeing(cross, before, after))
    return before, after, _power(y - x * response), ratio_db


def _spectra(samples: FloatArray, delay: float = 0) -> FloatArray:
    """The STFT of the samples as they would be a fraction of a sample later."""
    window = np.square(np.sin(np.pi * (np.arange(WINDOW) + delay) / WINDOW)).astype(np.float32)
    spectra = rfft(sliding_window_view(samples, WINDOW)[::HOP] * window)[:, :_BINS]
    return np.asarray(spectra * np.exp(-1j * _RADIANS * delay).astype(np.complex64) if delay else spectra)


def _delay(ours: FloatArray, theirs: FloatArray) -> float:
    """The fraction of a sample by which theirs is later, from the slope of their phases."""
    cross = np.einsum("tf,tf->f", theirs[:, _CORE], ours[:, _CORE].conj())
    cross *= np.sign(cross.real.sum())
    weighted = np.abs(cross) * _RADIANS[_CORE]
    return float(np.clip(-(weighted @ np.angle(cross)) / (weighted @ _RADIANS[_CORE] + _TINY), -1, 1))


def _agreeing(cross: FloatArray, before: FloatArray, after: FloatArray) -> BoolArray:
    """The frames in which the two are alike; or all, if there are none."""
    total = cross.sum(axis=0)
    in_phase = np.einsum("tf,f->t", cross, total.conj() / (np.abs(total) + _TINY)).real
    agreeing = in_phase > _AGREEING * np.sqrt(before.sum(axis=1)) * np.sqrt(after.sum(axis=1))
    return np.asarray(agreeing if agreeing.any() else ~agreeing)


def _response(
    cross: FloatArray, before: FloatArray, after: FloatArray, chosen: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """The filter from ours to theirs, and the ratio of their spectra in dB: by the `chosen` frames.

    The filter takes up gain, equalisation and a delay of part of a sample.
    """
    shared, ours, theirs = (uniform_filter1d(each[chosen].sum(axis=0), 5) for each in (cross, before, after))
    return shared / (np.abs(ours) + _TINY), _decibels(np.abs(theirs) + _TINY) - _decibels(np.abs(ours))


def _is_buried(errors: FloatArray, sound: FloatArray, audible: BoolArray) -> BoolArray:
    """For each frame, whether its error lies under the noisy part of the `sound`, as a codec's does."""
    valleys = np.exp(uniform_filter1d(np.log(sound + _TINY), _CODEC_BAND, axis=1))[:, _BAND_STARTS[0] :]
    over_db = _decibels(errors) - _decibels(_widen(valleys.sum(axis=1)))
    return np.asarray(over_db < min(-_UNDER_VALLEYS_DB, np.median(over_db[audible]) + _MAX_RISE_DB))


def _has_beats(error: FloatArray, sound: FloatArray, loud: float) -> BoolArray:
    """For each frame, whether it is a stroke of a residual that keeps coming and going by itself."""
    levels = _decibels(
        np.array([each[:, _TREBLE_BIN:].sum(axis=1) for each in (error, sound)]) + 1e-12 * loud
    )
    swings = maximum_filter1d(levels, _SWING_FRAMES) - (least := minimum_filter1d(levels, _SWING_FRAMES))
    strokes = levels[0] > np.maximum(least[0] + _MAX_SWING_DB, _decibels(_OF_LOUD * loud))
    is_beating = np.median(swings[0] - swings[1]) > _MAX_SWING_DB and strokes.sum() > _MAX_STRAY_STROKES
    return np.asarray(strokes & is_beating)


def _has_strokes(ours: FloatArray, theirs: FloatArray, top: int, loud: float, least_db: float) -> BoolArray:
    """For each frame, whether one side's whole treble rises alone, again and again.

    A codec's error may be far louder than a shaker, but it leaves the level of most bands, or errs both ways.
    """
    parts = HOP // _STROKE_HOP
    count, bands = (len(ours) - WINDOW) // HOP + 1, top // _STROKE_BAND
    if count < _SWING_FRAMES or bands < 2 * _TREBLE_BIN // _STROKE_BAND:
        return np.zeros(count, bool)
    width = _STROKE_BAND * _STROKE_STFT.length // WINDOW
    powers = np.square([_STROKE_STFT(each)[: count * parts, : bands * width] for each in (ours, theirs)])
    powers = powers.reshape(2, -1, bands, width).sum(axis=3)[..., _TREBLE_BIN // _STROKE_BAND :]
    # Under a band's usual level, a codec may drop it altogether.
    levels = _decibels(powers + np.median(powers.max(axis=0), axis=0) + _STROKE_FLOOR * loud)
    apart = levels[0] - levels[1]
    apart = np.sort(apart - np.median(apart, axis=0), axis=1)
    quarter = apart.shape[1] // 4
    rises = np.array([apart[:, quarter], -apart[:, -1 - quarter]])  # what three bands in four reach
    lesser, greater = np.sort(usual := np.percentile(rises, _STROKE_PERCENTILE, axis=1))
    is_stroke = (rises[usual.argmax()] >= greater) & (greater > 2 * max(lesser, 0) + least_db)
    return np.asarray(is_stroke.reshape(count, parts).any(axis=1))


def _has_other_levels(apart_db: FloatArray, *, is_coarse: bool) -> BoolArray:
    """For each frame, whether a band's levels are further apart than a codec leaves them."""
    strays = apart_db.max(axis=1) > _MAX_BAND_DB
    if is_coarse and strays.mean() < _MAX_STRAY_SHARE:
        most_db = np.where(_BAND_STARTS >= _TREBLE_BIN, _MAX_STRAY_DB, _MAX_BAND_DB)[: apart_db.shape[1]]
        strays = (apart_db > most_db).any(axis=1)
    return np.asarray(strays)


def _has_partials(error: FloatArray, sound: FloatArray, loud: float) -> BoolArray:
    """For each frame, whether its residual has partials."""
    error, sound = error[:, _PARTIAL_BINS], sound[:, _PARTIAL_BINS]
    strong = (error > _OF_BIN * sound) & (error > _OF_LOUD * loud)
    if not strong.any():
        return np.zeros(len(error), bool)
    level_db = _decibels(error + np.float32(1e-9 * loud))
    around_db = _widen(uniform_filter1d(level_db, _CODEC_BAND, axis=1))
    strong &= error > _OF_NEIGHBOURS * _widen(maximum_filter1d(sound, _CODEC_BAND, axis=1))
    excess = (level_db - np.maximum(around_db, float(_decibels(1e-7 * loud))) - _PARTIAL_DB).clip(0) * strong
    gliding = _widen(_widen(excess.T)).T
    lasting = np.append(0, np.minimum(excess[1:], gliding[:-1]).sum(axis=1))
    return np.asarray((uniform_filter1d(lasting, _PARTIAL_FRAMES) > _MAX_PARTIALS_DB) & (lasting > 0))


def _widen(rows: FloatArray) -> FloatArray:
    """The greatest of each row and its two neighbours."""
    result = rows.copy("K")
    np.maximum(result[1:], rows[:-1], out=result[1:])
    np.maximum(result[:-1], rows[1:], out=result[:-1])
    return result


def _power(spectra: FloatArray) -> FloatArray:
    return np.asarray(np.square(np.abs(spectra)))


def _decibels(power: FloatArray | float) -> FloatArray:
    return np.asarray(10 * np.log10(power + _TINY))
