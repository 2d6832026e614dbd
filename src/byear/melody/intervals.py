"""What the encoder reads: how each frame's pitch lies to its neighbours', which is the same in every key."""

import numpy as np

from byear.arrays import Array, FloatArray
from byear.melody.hum import Hum
from byear.melody.tune import OCTAVE_STEPS, ONSET, REST, STEPS_PER_SEMITONE, Tune

WINDOW_FRAMES = 56
STRIDE_FRAMES = 4
"""Windows begin at multiples of this."""
FEATURES = 40
_LAGS, _REACHES = (1, 3, 6, 11), (8, 22)


def tune_features(tune: Tune) -> FloatArray:
    """The encoder's input for a tune, (frames, 40), or for several of one length, (tunes, frames, 40)."""
    features = _intervals(tune.steps.astype(np.float32), tune.weights / np.float32(255))
    features[..., -3], features[..., -2], features[..., -1] = tune.marks & REST == 0, tune.marks & ONSET, -1
    return features


def hum_features(hum: Hum, *, tempo: float) -> FloatArray:
    """The encoder's input for a hum, slowed down so that each of its seconds lasts `tempo` seconds."""
    at = ((np.arange(int(len(hum) * tempo)) + 0.5) / tempo).astype(np.int64)
    steps = (hum.pitch[None, at] * STEPS_PER_SEMITONE).astype(np.float32)
    features = _intervals(steps, np.ones_like(steps))
    features[:, -3], features[:, -2], features[:, -1] = hum.voicing[at], np.minimum(hum.motion[at] / 2, 1), 1
    return features


def _intervals(steps: Array, weights: Array) -> Array:
    """Pitch goes round circles of 24, 12 and 6 semitones, on which an interval is an angle.

    A frame's point is the weighted sum of its candidates' points, so doubt shortens it, and on the two
    smaller circles a wrong octave does no harm. Each point is compared with four earlier ones and two local
    means. Column 36 says how sure the frame is; the last three are left for the caller.
    """
    angles = np.float32(np.pi / OCTAVE_STEPS) * steps
    widest = np.cos(angles) + np.complex64(1j) * np.sin(angles)
    octave = widest * widest
    points = np.stack([(weights * circle).sum(0) for circle in (widest, octave, octave * octave)])
    turns = np.zeros((3, 6, *steps.shape[1:]), np.complex64)
    for column, lag in enumerate(_LAGS):
        turns[:, column, ..., lag:] = points[..., lag:] * points[..., :-lag].conj()
    running, t = np.cumsum(np.insert(points, 0, 0, -1), -1, np.complex128), np.arange(steps.shape[-1])
    for column, reach in enumerate(_REACHES, len(_LAGS)):
        after, before = (running.take(end, -1, mode="clip") for end in (t + reach + 1, t - reach))
        mean = (after - before).astype(np.complex64)
        turns[:, column] = points * mean.conj() * (1 / (np.abs(mean) + 0.3 * reach))
    out = np.zeros((*steps.shape[1:], FEATURES), np.float32)
    out.view(np.complex64)[..., :18] = np.moveaxis(turns.reshape(18, *steps.shape[1:]), 0, -1)
    out[..., 36] = np.abs(points[1])
    return out
