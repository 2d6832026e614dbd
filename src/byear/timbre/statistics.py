"""Hand-made statistics of a recording's timbre, rhythm and harmony.

`bels` is the compressed mel spectrogram of its excerpts: shape (excerpts, frames, BANDS). Nothing here
depends on the order of the excerpts, and harmony doesn't depend on the key.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from byear.arrays import FloatArray, hz_to_pitch
from byear.dsp import Stft, periodic_hann
from byear.timbre.excerpts import SAMPLE_RATE
from byear.timbre.spectra import BANDS, FRAME_RATE

_CEPSTRA = 20
_REGISTER_EDGES = (0, 3, 7, 14, 26, 44, 68, BANDS)
"""Mel bands at about 0, 120, 250, 470, 840, 1,500 and 3,300 Hz."""
_MODULATION_EDGES_HZ = (0.1, 0.6, 1.2, 2.2, 3.5, 5.5, 9, 15, 32)
_BEAT_EDGES_SECONDS = np.geomspace(0.125, 2, 13)
_CHROMA_FFT = 2048
_CHROMA_STFT = Stft(_CHROMA_FFT, _CHROMA_FFT, periodic_hann)
_TRIADS = ((0, 4, 7), (0, 3, 7), (0, 3, 6), (0, 4, 8), (0, 5, 7))
"""Major, minor, diminished, augmented and suspended."""
_KEY_PROFILES = (
    (6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88),
    (6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17),
)
"""How well each degree fits a major and a minor key, by Krumhansl and Kessler's listeners (1982)."""


def _log(values: FloatArray, floor: float = 1e-3) -> FloatArray:
    return np.asarray(np.log(values + floor))


def _averager(places: FloatArray, edges: Sequence[float] | FloatArray) -> FloatArray:
    """The matrix that averages values at `places` over each interval between `edges`."""
    inside = np.digitize(places, edges)[:, None] == np.arange(1, len(edges))
    return np.asarray(inside / inside.sum(0), np.float32)


@cache
def _registers() -> FloatArray:
    return _averager(np.arange(BANDS, dtype=float), _REGISTER_EDGES)


@cache
def _cosines() -> FloatArray:
    """The first columns of the orthonormal DCT-II."""
    waves = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, np.arange(_CEPSTRA)))
    return np.asarray(waves / np.linalg.norm(waves, axis=0), np.float32)


def timbre(bels: FloatArray) -> FloatArray:
    """The cepstrum's mean, spread and speed of change, and each register's contrast and flux."""
    cepstra = bels @ _cosines()
    ripple = np.abs(np.diff(bels.reshape(-1, BANDS), axis=1)) @ _registers()[:-1]
    flux = np.abs(np.diff(bels, axis=1)).reshape(-1, BANDS) @ _registers()
    spreads = (cepstra.std(1).mean(0), (cepstra[:, 2:] - cepstra[:, :-2]).std(1).mean(0))
    textures = (ripple.mean(0), ripple.std(0), flux.mean(0), flux.std(0))
    return np.concatenate([cepstra.mean((0, 1)), _log(np.concatenate([*spreads, *textures]), 0.01)])


def rhythm(bels: FloatArray) -> FloatArray:
    """How fast each register's loudness swings, how sharp its onsets are, and the periods of the beat."""
    frames = bels.shape[1]
    loudness = bels @ _registers()
    swings = np.abs(np.fft.rfft(loudness - loudness.mean(1, keepdims=True), axis=1)).mean(0)
    modulation = swings.T @ _averager(np.fft.rfftfreq(frames, 1 / FRAME_RATE), _MODULATION_EDGES_HZ)

    onsets = np.maximum(bels[:, 2:] - bels[:, :-2], 0) @ _registers()
    onsets -= onsets.mean(1, keepdims=True)
    onsets /= onsets.std(1, keepdims=True) + 1e-3
    sharpness = (onsets * onsets * onsets).mean((0, 1))

    size = 512  # room for every lag of interest without wrapping round
    echoes = np.fft.irfft(np.square(np.abs(np.fft.rfft(onsets, size, axis=1))), axis=1) / frames
    lags = np.searchsorted(np.arange(size) / FRAME_RATE, _BEAT_EDGES_SECONDS)
    pulse = echoes[:, lags[2] : lags[-1]].max(1).mean(0)
    periods = np.maximum.reduceat(echoes[:, : lags[-1]].mean(2), lags[:-1], axis=1).mean(0)
    return np.concatenate([_log(modulation.ravel(), 0.1), np.arcsinh(sharpness), pulse, periods])


@cache
def _pitch_classes() -> FloatArray:
    """From spectrum bins to the 12 pitch classes, weighted toward the two octaves around middle C's G."""
    pitch = hz_to_pitch(np.fft.rfftfreq(_CHROMA_FFT, 1 / SAMPLE_RATE).clip(min=1))[:, None]
    semitones_off = np.abs((pitch - np.arange(12) + 6) % 12 - 6)
    weights = (1 - semitones_off).clip(min=0) * np.exp(-0.5 * ((pitch - 67) / 12) ** 2) * (pitch > 45)
    return np.asarray(weights[: _CHROMA_FFT // 4], np.float32)


def _chroma(excerpt: FloatArray) -> FloatArray:
    """Each pitch class's share of the spectral peaks: shape (frames, 12)."""
    spectra = _CHROMA_STFT(excerpt)[:, : _CHROMA_FFT // 4]
    around = (np.roll(spectra, 2, 1) + np.roll(spectra, -2, 1)) / 2
    strength = (spectra - around).clip(min=0) @ _pitch_classes()
    strength += 0.01 * strength.mean() + 1e-12
    return np.asarray(strength / strength.sum(1, keepdims=True))


def harmony(excerpts: Sequence[FloatArray]) -> FloatArray:
    """Which intervals and triads sound, how often they change, and how major or minor the key is."""
    chroma = np.stack([_chroma(excerpt) for excerpt in excerpts])
    passages = chroma.mean(1)
    intervals = [np.abs(np.fft.rfft(shares.reshape(-1, 12))[:, 1:]).mean(0) for shares in (chroma, passages)]
    triads = np.array(
        [chroma[..., (np.arange(12)[:, None] + t) % 12].prod(-1).sum(-1).mean() for t in _TRIADS]
    )
    changes = [np.abs(chroma[:, lag:] - chroma[:, :-lag]).sum(-1).mean() for lag in (1, 4, 16)]
    keys = np.array([np.roll(profile, tonic) for profile in _KEY_PROFILES for tonic in range(12)])
    keys = (keys - keys.mean(1, keepdims=True)) / keys.std(1, keepdims=True)
    centred = passages - 1 / 12
    fits = centred @ keys.T / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-3)
    major, minor = fits.reshape(-1, 2, 12).max(2).mean(0)
    return np.concatenate(
        [*intervals, np.log(triads / triads.sum()), changes, [major + minor, major - minor]]
    )
