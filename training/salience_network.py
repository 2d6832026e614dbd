"""The salience network.

Each semitone is described by the spectrum at its harmonics, so one set of weights serves every pitch. A fine
path sees a few frames; a coarse one, at a quarter of the frame rate, sees two seconds each way and all
pitches at once, and so picks the line that is the melody.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from byear.arrays import pitch_to_hz
from byear.melody.salience import (
    BINS_PER_SEMITONE,
    LONG_WINDOW,
    LOWEST_PITCH,
    SAMPLE_RATE,
    SEMITONES,
    SHORT_WINDOW,
)

BINS = SEMITONES * BINS_PER_SEMITONE
BIN_PITCH = LOWEST_PITCH + (np.arange(BINS) - 1) / BINS_PER_SEMITONE
_LONG_HARMONICS = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10)
_SHORT_HARMONICS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12)
_OCTAVE = 12 * BINS_PER_SEMITONE
_BANDS = 243
"""From an octave below the lowest bin to just past 4 kHz. The last is empty, and stands for all above."""
_FINE, _COARSE, _LAST = 32, 48, 16


def _filters(window: int) -> Tensor:
    """Triangles on the pitch axis, (bands, FFT bins), none narrower than an FFT bin."""
    centre = pitch_to_hz(BIN_PITCH[0] - 12 + np.arange(_BANDS) / BINS_PER_SEMITONE)[:, None]
    width = np.maximum(centre * (2 ** (1 / _OCTAVE) - 1), SAMPLE_RATE / window)
    filters = np.maximum(1 - np.abs(np.fft.rfftfreq(window, 1 / SAMPLE_RATE) - centre) / width, 0)
    filters[-1] = 0
    return torch.tensor(filters * (LONG_WINDOW / window) ** 2, dtype=torch.float32)


def _stack(harmonics: tuple[float, ...]) -> Tensor:
    """For each harmonic and third of a semitone, the band that each semitone reads."""
    first = (
        _OCTAVE + np.rint(_OCTAVE * np.log2(harmonics)).astype(int)[:, None] + np.arange(BINS_PER_SEMITONE)
    )
    return torch.tensor(
        np.minimum(first.reshape(-1, 1) + BINS_PER_SEMITONE * np.arange(SEMITONES), _BANDS - 1)
    )


class Harmonics(nn.Module):
    """Two spectrograms, (batch, frames, bins), to compressed levels, (batch, channels, semitones, frames)."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        self.dtype = dtype
        self.long, self.short = _filters(LONG_WINDOW), _filters(SHORT_WINDOW)
        self.rows = torch.cat([_stack(_LONG_HARMONICS), _BANDS + _stack(_SHORT_HARMONICS)])

    def forward(self, long: Tensor, short: Tensor) -> Tensor:
        power = torch.cat([(long * long) @ self.long.T, (short * short) @ self.short.T], 2)
        bands = power.sqrt().transpose(1, 2)
        level = bands[:, 2 * _OCTAVE : _BANDS].mean(1, keepdim=True)
        level = functional.avg_pool1d(level, 25, 1, 12, count_include_pad=False)
        levels = torch.log(bands / (level + 1e-9) + 0.15).to(self.dtype).contiguous()
        return levels.index_select(1, self.rows.flatten()).view(levels.shape[0], *self.rows.shape, -1)


class Context(nn.Module):
    """One residual step of the coarse path: its own neighbourhood, then the other pitches."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(_COARSE, _COARSE, 3, padding=(1, dilation), dilation=(1, dilation))
        self.back = nn.Conv2d(_COARSE, _COARSE, 1)
        self.rivals = nn.Conv2d(_COARSE, _COARSE, 1)
        self.across = nn.Parameter(torch.zeros(SEMITONES, SEMITONES))

    def forward(self, x: Tensor) -> Tensor:
        near = self.near(x).relu()
        by_pitch = near.permute(0, 2, 3, 1).reshape(near.shape[0], SEMITONES, -1)
        mixed = (self.across + torch.eye(SEMITONES)).to(near.dtype).expand(near.shape[0], -1, -1) @ by_pitch
        mixed = mixed.view(near.shape[0], SEMITONES, -1, _COARSE).permute(0, 3, 1, 2)
        return x + self.back(mixed) + self.rivals(functional.max_pool2d(near, (SEMITONES, 1)))


class Network(nn.Module):
    """`Harmonics` to log-odds against "no melody", (batch, frames, `BINS`). Frames come in fours."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(BINS_PER_SEMITONE * len(_LONG_HARMONICS + _SHORT_HARMONICS), _FINE, 1)
        self.fine = nn.Conv2d(_FINE, _FINE, 3, padding=1)
        self.down = nn.Conv2d(_FINE, _COARSE, (1, 4), stride=(1, 4))
        self.height = nn.Parameter(torch.zeros(_COARSE, SEMITONES, 1))
        self.context = nn.Sequential(Context(1), Context(2), Context(4))
        self.up = nn.Conv2d(_COARSE, 4 * _FINE, 1)
        self.join = nn.Conv2d(_FINE, _LAST, 3, padding=1)
        self.last = nn.Conv2d(_LAST, BINS_PER_SEMITONE, 1)
        nn.init.constant_(self.last.bias, -4)

    def forward(self, harmonics: Tensor) -> Tensor:
        fine = self.fine(self.first(harmonics).relu()).relu()
        coarse = self.down(fine)
        coarse = self.up(self.context(coarse + self.height.to(coarse.dtype)))
        spread = coarse.permute(0, 2, 3, 1).reshape(coarse.shape[0], SEMITONES, -1, _FINE).permute(0, 3, 1, 2)
        joined = self.join((fine + spread).relu()).relu()
        return self.last(joined).permute(0, 3, 2, 1).flatten(2)


def with_silence(log_odds: Tensor) -> Tensor:
    """Probabilities of the bins, and last of "no melody"."""
    return functional.pad(log_odds.float(), (0, 1)).softmax(2)


class Shipped(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.harmonics, self.network = Harmonics(torch.float32), network

    def forward(self, long: Tensor, short: Tensor) -> Tensor:
        return with_silence(self.network(self.harmonics(long, short)))[:, :, :BINS]
