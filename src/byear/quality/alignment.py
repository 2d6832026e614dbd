"""Lays one waveform on another to the sample, following it where a piece was lost or cut out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from byear.arrays import FloatArray
from byear.quality.findings import SAMPLE_RATE

_STEP = SAMPLE_RATE  # the lag is checked once a second
_FIRST_REACH = SAMPLE_RATE // 8  # four times the error of a fingerprint's offset
_REACH = SAMPLE_RATE  # a longer cut shows in the fingerprints, as another offset
_ANCHORS = 3
_HOLDS = 0.75  # a correlation; the poorest codecs keep about 0.9
# A misfit is 1 less a correlation. A lag is doubted, and another taken, only for so many times the misfit.
_WORSE, _LEAST_MISFIT = 3, 0.01
_QUIET = 1e-4  # of the mean power: too faint to align by
_FADE = np.hanning(SAMPLE_RATE // 16)[: SAMPLE_RATE // 32]


class Run(NamedTuple):
    """Samples `first` to `last` of one waveform are `lag` samples later in the other."""

    first: int
    last: int
    lag: int

    def of(self, ours: FloatArray, theirs: FloatArray) -> tuple[FloatArray, FloatArray]:
        return ours[self.first : self.last], theirs[self.first + self.lag : self.last + self.lag]


def align(ours: FloatArray, theirs: FloatArray, hints: Sequence[int]) -> list[Run]:
    """The runs in which two waveforms overlap, in order. `hints` are rough lags, the likeliest first."""
    # The shorter one is followed, or an earlier round of a loop would pass for an excerpt's place.
    if len(ours) > len(theirs):
        turned = align(theirs, ours, [-hint for hint in hints])
        return [Run(first + lag, last + lag, -lag) for first, last, lag in turned]
    lag, sign, usual_misfit = _best_lag(ours, theirs, hints[0])
    floor = _QUIET * _STEP * _energy(ours) / len(ours)
    runs, first, held_at = [], 0, None
    for start in range(0, len(ours) - _STEP // 2, _STEP):
        piece = sign * ours[start : start + _STEP]
        if _energy(piece) < floor or all(not -_STEP < start + each < len(theirs) for each in (lag, *hints)):
            continue
        misfit = 1 - _correlation(piece, _cut(theirs, start + lag, len(piece)))
        most = min(_WORSE * usual_misfit + _LEAST_MISFIT, 1 - _HOLDS)
        if misfit < most:
            held_at = start
            continue
        # If it holds again at once, this was damage or an edit, however well a loop's next round fits.
        after = sign * _cut(ours, start + _STEP, _STEP), _cut(theirs, start + _STEP + lag, _STEP)
        if 1 - _correlation(*after) < most:
            continue
        # Music repeats, so another lag counts only if it leads onward in theirs.
        onward = [hint for hint in {lag, *hints} if held_at is None or start + hint + _REACH >= held_at + lag]
        match, found = max(_search(piece, theirs, start, hint, _REACH) for hint in onward)
        if match < _HOLDS:
            continue
        if found == lag or _WORSE * (1 - match) > misfit:
            usual_misfit = (usual_misfit + misfit) / 2
        elif held_at is None:
            lag = found
        elif start + found > held_at + lag:
            skip, since = max(lag - found, 0), max(held_at - _STEP, first)
            turn = _turning_point(sign * ours[since : start + _STEP], theirs, since, lag, found)
            runs.append(Run(first, turn, lag))
            first, lag = turn + skip, found
        else:
            continue
        held_at = start
    runs.append(Run(first, len(ours), lag))
    runs = [Run(max(first, -lag), min(last, len(theirs) - lag), lag) for first, last, lag in runs]
    return [run for run in runs if run.last > run.first]


def _best_lag(ours: FloatArray, theirs: FloatArray, hint: int) -> tuple[int, int, float]:
    """At the best of a few places: the lag near `hint`, -1 if one is upside down, and the misfit."""
    first, last = max(-hint, 0), min(len(ours), len(theirs) - hint) - _STEP
    match, lag, sign = max(
        (*_search(sign * ours[start : start + _STEP], theirs, start, hint, _FIRST_REACH), sign)
        for start in np.linspace(first, max(first, last), _ANCHORS + 2).astype(int)[1:-1].tolist()
        for sign in (1, -1)
    )
    return lag, sign, 1 - match


def _search(piece: FloatArray, theirs: FloatArray, start: int, lag: int, reach: int) -> tuple[float, int]:
    """The highest correlation of `piece` within `reach` of `lag`, and the lag that has it."""
    around = _cut(theirs, start + lag - reach, len(piece) + 2 * reach)
    size = 1 << len(around).bit_length()
    cross = np.fft.rfft(_faded(around), size) * np.fft.rfft(_faded(piece), size).conj()
    # Partly whitened (Knapp and Carter 1976), or a steady bass note would fit as well a period later.
    best = int(np.fft.irfft(cross / (np.abs(cross) ** 0.7 + 1e-12))[: 2 * reach + 1].argmax())
    return _correlation(piece, around[best : best + len(piece)]), lag - reach + best


def _faded(samples: FloatArray) -> FloatArray:
    """In music with little treble, two abrupt ends would match each other better than the sound does."""
    ramp = _FADE[: len(samples) // 2]
    faded = samples.copy()
    faded[: len(ramp)] *= ramp
    faded[len(faded) - len(ramp) :] *= ramp[::-1]
    return faded


def _turning_point(piece: FloatArray, theirs: FloatArray, start: int, before: int, after: int) -> int:
    """The sample of ours at which the lag `before` ends. `after` begins past what theirs lacks."""
    old, new = (_cut(theirs, start + lag, len(piece)) for lag in (before, after))
    gain = np.sqrt(_energy(piece[:_STEP]) / (_energy(old[:_STEP]) + 1e-20))
    old_error, new_error = (np.cumsum((piece - gain * each) ** 2, dtype=float) for each in (old, new))
    skip = max(before - after, 0)
    return start + int((old_error[: len(piece) - skip] - new_error[skip:]).argmin())


def _cut(samples: FloatArray, first: int, length: int) -> FloatArray:
    """So many samples from `first`, with silence where there are none."""
    piece = np.zeros(length, np.float32)
    inside = samples[max(first, 0) : max(first + length, 0)]
    piece[max(-first, 0) :][: len(inside)] = inside
    return piece


def _correlation(a: FloatArray, b: FloatArray) -> float:
    return float(np.einsum("i,i", a, b) / np.sqrt(_energy(a) * _energy(b) + 1e-30))


def _energy(samples: FloatArray) -> float:
    return float(np.einsum("i,i", samples, samples))
