"""What the query's network reads: spectra on its pitch axis, in logarithms of the loudest sound nearby."""

import numpy as np

from byear.arrays import FloatArray
from byear.melody.extraction.scale import OCTAVE_BINS, PitchScale
from byear.melody.extraction.spectra import around

QUERY_SCALE = PitchScale(lowest_pitch=36, semitones=74, sample_rate=10_000)
"""65 Hz, above the hum of the mains, to 4.4 kHz, the top of a whistle."""
QUERY_HOP = 320

# The network was trained with these, which were set by hand. A change to one needs a new model.
_STEADY_QUANTILE = 0.1
_CLICK_FRAMES = 9
_LEVEL_FRAMES = 97
_FAINTEST, _LOUDEST = 0.01, 8
_CENTRING = 2


def query_levels(long: FloatArray, short: FloatArray) -> FloatArray:
    """(frames, 3 * bands): both `band_spectra`, and the long one without its steady part.

    All are against the loudest sound within 1.5 s that is neither steady nor a click. So the loudness of the
    whole makes no difference, and what is heard in a breath stays as far below the voice as in the room.
    """
    changing = unsteady(long)
    lasting = np.median(around(changing[:, OCTAVE_BINS:].max(axis=1), _CLICK_FRAMES), axis=1)
    level = around(lasting, _LEVEL_FRAMES).max(axis=1)
    bands = np.concatenate([long, short, changing], axis=1) / (level[:, None] + 1e-12)
    return np.asarray(np.log(bands.clip(max=_LOUDEST) + _FAINTEST) + _CENTRING)


def unsteady(bands: FloatArray) -> FloatArray:
    """`bands` less what each of them holds nearly all the time: a fridge, a fan, the microphone's hiss.

    This is spectral subtraction (Boll, 1979), with a quantile for the noise (Stahl et al., 2000).
    """
    steady = np.sort(bands, axis=0)[int(_STEADY_QUANTILE * len(bands))]
    return np.asarray(np.maximum(bands - steady, 0))
