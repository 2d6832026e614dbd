"""Which of the pitched frames of a query are the person's own, and whether the person has stopped.

The network follows the loudest voice within 1.5 s, so before and after a hum it follows the radio. Here each
frame's loudness is held against that of the loudest voice in the whole query. The constants were chosen on
the odd tunes of benchmarks/rooms.py, by the seconds of hum lost and of background kept.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from byear.arrays import BoolArray, FloatArray, pitch_to_hz
from byear.melody.extraction.query_levels import QUERY_HOP, QUERY_SCALE, unsteady
from byear.melody.extraction.spectra import LONG_WINDOW, around
from byear.melody.tune import latest

HOP_SECONDS = QUERY_HOP / QUERY_SCALE.sample_rate

_RUMBLE_HZ = 70
_LOBE_HZ, _WAVER = 22, 0.035
"""A harmonic spreads over the window's main lobe, or as far as the pitch moves within the window."""
_LOUDEST_FRAMES = 125
"""The reference is the highest median level of 4 s of voice, so a shout of under 2 s doesn't set it."""
_REACH_SEMITONES = 20
"""No tune goes further from its middle than this, but a kettle or a timer does."""
_LOUD_DB, _AROUND_FRAMES = -6, 31
"""The background is measured where the voice is this loud, and in the half seconds before and after."""
_BACKGROUND_SLOPE, _BACKGROUND_OFFSET_DB = 0.5, 1
_THRESHOLD_DB = (-25, -7)
"""Between these, the threshold follows the background: in silence a soft phrase is kept."""
_EVIDENCE_DB = (-4, 6)
_UNVOICED_DB = -0.9
_NOTE_SEMITONES = 1
_SWITCH_DB, _MID_NOTE_SWITCH_DB = 60, 85
"""The cost of starting or stopping, in the evidence's unit: dB above the threshold, summed over frames."""

_PAUSE_FRAMES = round(2.5 / HOP_SECONDS)
"""Longer than a breath, or most rests that people keep."""
_SHORTEST_TUNE_FRAMES = round(2.5 / HOP_SECONDS)
_QUIETER_DB = 4


def near_frames(pitch: FloatArray, bands: FloatArray) -> BoolArray:
    """Where `pitch`, which is 0 in silence, is the near voice. `bands` is the long window's spectrum."""
    voiced = pitch > 0
    if not voiced.any():
        return voiced
    voice_db, rest_db = _split(pitch, _energy(bands))
    sustained = sliding_window_view(voice_db[voiced], min(_LOUDEST_FRAMES, int(voiced.sum())))
    reference_db = np.median(sustained, axis=1).max()
    loud = voiced & (voice_db > reference_db + _LOUD_DB)
    voiced &= np.abs(pitch - np.median(pitch[loud])) < _REACH_SEMITONES
    background_db = np.median(rest_db[around(loud, _AROUND_FRAMES).any(axis=1)]) - reference_db
    threshold_db = np.clip(_BACKGROUND_SLOPE * background_db + _BACKGROUND_OFFSET_DB, *_THRESHOLD_DB)
    evidence = np.where(voiced, np.clip(voice_db - reference_db - threshold_db, *_EVIDENCE_DB), _UNVOICED_DB)
    mid_note = voiced & (np.abs(np.diff(pitch, prepend=0)) < _NOTE_SEMITONES)
    near = voiced & _viterbi(evidence, np.where(mid_note, _MID_NOTE_SWITCH_DB, _SWITCH_DB))
    return _with_fading_notes(near, pitch)


def has_ended(near: BoolArray, bands: FloatArray) -> bool:
    """Whether a pause follows a tune. There is none if the sound stays as loud, as when a band plays on."""
    if near.sum() < _SHORTEST_TUNE_FRAMES or near[-_PAUSE_FRAMES:].any():
        return False
    db = _db(_energy(bands).sum(axis=1))
    return bool(np.median(db[-_PAUSE_FRAMES:]) < np.median(db[near]) - _QUIETER_DB)


def _energy(bands: FloatArray) -> FloatArray:
    """What isn't steady or rumble. Low bands lie closer than the FFT's bins, and so share their energy."""
    hz = QUERY_SCALE.band_hz
    share = np.minimum(np.gradient(hz) * LONG_WINDOW / QUERY_SCALE.sample_rate, 1) * (hz > _RUMBLE_HZ)
    return np.asarray(unsteady(bands) ** 2 * share)


def _split(pitch: FloatArray, energy: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Each frame's dB at the harmonics of its pitch, if it has one, and elsewhere."""
    hz, fundamental_hz = QUERY_SCALE.band_hz, pitch_to_hz(pitch)[:, None]
    nearest_hz = np.maximum(np.rint(hz / fundamental_hz), 1) * fundamental_hz
    harmonic = (np.abs(hz - nearest_hz) < np.maximum(_LOBE_HZ, _WAVER * hz)) & (pitch > 0)[:, None]
    return _db((energy * harmonic).sum(axis=1)), _db((energy * ~harmonic).sum(axis=1))


def _with_fading_notes(near: BoolArray, pitch: FloatArray) -> BoolArray:
    """`near`, and the rest of each note that began in it, however far that fades."""
    last_near = latest(near)
    last_other = latest(~(np.abs(pitch - pitch[last_near]) < _NOTE_SEMITONES))
    return np.asarray(last_near > last_other)


def _db(energy: FloatArray) -> FloatArray:
    return np.asarray(10 * np.log10(energy + 1e-30))


def _viterbi(evidence: FloatArray, switch_cost: FloatArray) -> BoolArray:
    """The frames to choose for the most `evidence`, less the `switch_cost` of each frame that differs from
    the one before.

    With two states, the recursion needs only the lead of "chosen" over "not chosen".
    """
    leads, lead = [], 0.0
    for gain, cost in zip(evidence.tolist(), switch_cost.tolist(), strict=True):
        lead = min(max(lead, -cost), cost) + gain
        leads.append(lead)
    chosen = np.array(leads) > 0
    for frame in np.flatnonzero(np.abs(leads[:-1]) <= switch_cost[1:])[::-1]:
        chosen[frame] = chosen[frame + 1]
    return chosen
