"""Compares two waveforms from end to end: where they differ, and what each has beyond the other's ends."""

from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from math import sqrt
from statistics import median

import numpy as np

from byear.arrays import FloatArray
from byear.dsp import Stft
from byear.quality.alignment import Run, align
from byear.quality.direction import added_noise
from byear.quality.findings import CUT, GAP, OTHER, SAMPLE_RATE, Change, Comparison
from byear.quality.residual import HOP, WINDOW, Residual, misfits_db, null_test

_PIECE = 20 * SAMPLE_RATE  # each has its own filter, and memory doesn't grow with the recording
_EDGE = SAMPLE_RATE // 10  # a codec needs a few frames to start and to stop
_JOIN_FRAMES = 8  # differences closer than a quarter of a second are one
_SEAM_SECONDS = 0.15
_FLUX_STFT, _FLUX_LAG, _FLUX_FLOOR = Stft(256, 64), 4, 1e-4
_LEVEL_BLOCK = SAMPLE_RATE // 20
# Under a recording's loud passages. What is under the first may have been trimmed as silence.
_AUDIBLE_DB, _HUSHED_DB = 28, 50
_GAP_BLOCK, _GAP_DB = SAMPLE_RATE // 250, 20
# How far a piece's gain may stray from the others': 1 dB if it is within 20 dB of loud, and 6 within 45.
_MAX_STRAY_DB = {20: 1, 45: 6}
_TELLING_DB = 10  # a piece with so much less energy than another says little about the whole
_PASSAGES = 3  # so many pieces tell which side is the noisier


def compare(
    ours: FloatArray,
    theirs: FloatArray,
    offsets: Sequence[float],
    *,
    top_hz: float,
    lossless: bool,
) -> Comparison | None:
    """None if they don't overlap. `offsets` are guesses of how much later theirs is, the likeliest first.

    The others are as for `null_test`.
    """
    runs = align(ours, theirs, [round(offset * SAMPLE_RATE) for offset in offsets])
    if not (pieces := list(_pieces(runs))):
        return None
    first, last = runs[0], runs[-1]
    sides = _Side(ours, first.first, last.last), _Side(theirs, first.first + first.lag, last.last + last.lag)
    changes, residuals = [_cut(before, after) for before, after in pairwise(runs)], []
    for piece in pieces:
        pair = piece.of(ours, theirs)
        residuals.append(null_test(*pair, loud=sides[1].loud, top_hz=top_hz, lossless=lossless))
        changes += _changes(residuals[-1], pair, piece)

    levels_db = np.array(
        [(sides[0].level_db(a, b), sides[1].level_db(a + lag, b + lag)) for a, b, lag in pieces]
    )
    energies_db = levels_db.min(axis=1) + 10 * np.log10([piece.last - piece.first for piece in pieces])
    is_telling = energies_db >= energies_db.max() - _TELLING_DB
    telling, passages = list(compress(residuals, is_telling)), list(compress(pieces, is_telling))
    passages = passages[:: -(-len(passages) // _PASSAGES)]
    noises = [added_noise(*each.of(ours, theirs), top_hz=top_hz) for each in passages]
    gain_db = median(each.gain_db for each in telling)
    for piece, residual, level_db in zip(pieces, residuals, levels_db.max(axis=1), strict=True):
        stray_db = residual.gain_db - gain_db
        if any(level_db > -under and abs(stray_db) > most for under, most in _MAX_STRAY_DB.items()):
            changes.append(
                Change(piece.first / SAMPLE_RATE, piece.last / SAMPLE_RATE, OTHER, int(stray_db < 0), 0)
            )
    return Comparison(
        offset=first.lag / SAMPLE_RATE,
        start=first.first / SAMPLE_RATE,
        end=last.last / SAMPLE_RATE,
        changes=_without_seams(changes),
        audible_beyond=[side.seconds_beyond(_AUDIBLE_DB) for side in sides],
        hushed_beyond=[side.seconds_beyond(_HUSHED_DB) for side in sides],
        gain_db=gain_db,
        tilt_db=median(each.tilt_db for each in telling),
        residual_db=median(each.power_db for each in telling),
        relative_db=median(each.relative_db for each in telling),
        swing_db=median(each.swing_db for each in telling),
        added_noise=sum(noises) / sqrt(len(noises)),
    )


def unclipped_gain(ours: FloatArray, theirs: FloatArray, comparison: Comparison) -> float:
    """Of theirs over ours, as a factor: the median of the samples' ratios, which clipping can't bend."""
    end = min([comparison.end, *(each.start for each in comparison.changes if each.kind == CUT)])
    run = Run(*(round(second * SAMPLE_RATE) for second in (comparison.start, end, comparison.offset)))
    a, b = (np.abs(each[:: len(each) // _PIECE + 1]) for each in run.of(ours, theirs))
    telling = (a > a.mean() / 2) & (b > b.mean() / 2)
    return float(np.median(b[telling] / a[telling])) if telling.any() else 10 ** (comparison.gain_db / 20)


def nearer_db(
    waveforms: Sequence[FloatArray], offsets: Sequence[float], places: Sequence[tuple[float, float]]
) -> float:
    """How much nearer the first of three is to the second than to the third, at these seconds if any.

    Second `t` is second `t + offset` of each. Only a piece around the longest place is heard.
    """
    lags = [round(offset * SAMPLE_RATE) for offset in offsets]
    first, last = -min(lags), min(len(each) - lag for each, lag in zip(waveforms, lags, strict=True))
    spans = np.array(places or [(first / SAMPLE_RATE, last / SAMPLE_RATE)]) * SAMPLE_RATE
    middle = int(spans[np.diff(spans).argmax()].mean())
    first, last = max(first, middle - _PIECE // 4), min(last, middle + _PIECE // 4)
    centres = np.arange(first, last - WINDOW + 1, HOP) + WINDOW // 2
    frames = ((spans[:, :1] < centres) & (centres < spans[:, 1:])).any(axis=0)
    if not frames.any():
        return 0
    copy, second, third = (each[first + lag : last + lag] for each, lag in zip(waveforms, lags, strict=True))
    return float((misfits_db(third, copy) - misfits_db(second, copy))[frames].mean())


class _Side:
    """The loudness of a waveform, of which samples `first` to `last` overlap the other."""

    def __init__(self, samples: FloatArray, first: int, last: int) -> None:
        blocks = samples[: len(samples) // _LEVEL_BLOCK * _LEVEL_BLOCK].reshape(-1, _LEVEL_BLOCK)
        means = np.einsum("ij->i", blocks) / _LEVEL_BLOCK  # an offset from zero is no sound
        self._powers = (np.einsum("ij,ij->i", blocks, blocks) / _LEVEL_BLOCK - means**2).clip(1e-16)
        self._inside = slice(first // _LEVEL_BLOCK, -(-last // _LEVEL_BLOCK))
        inside = self._powers[self._inside]
        self.loud = float(np.percentile(inside[inside >= inside.max() * 1e-6], 90))

    def level_db(self, first: int, last: int) -> float:
        """Of these samples, against the loud ones."""
        return float(
            10 * np.log10(self._powers[first // _LEVEL_BLOCK : last // _LEVEL_BLOCK].mean() / self.loud)
        )

    def seconds_beyond(self, under_db: float) -> float:
        """How long it is within so much of loud, outside the overlap."""
        outside = np.delete(self._powers, self._inside)
        return float((outside > self.loud * 10 ** (-under_db / 10)).sum() * _LEVEL_BLOCK / SAMPLE_RATE)


def _pieces(runs: Sequence[Run]) -> Iterator[Run]:
    """The runs in pieces of about equal length, which overlap so that no frame is left out."""
    for run in runs:
        first, last = run.first + _EDGE * (run is runs[0]), run.last - _EDGE * (run is runs[-1])
        if last - first >= 2 * WINDOW:
            cuts = np.linspace(first, last, (last - first) // _PIECE + 2).astype(int).tolist()
            yield from (Run(start, min(end + WINDOW, last), run.lag) for start, end in pairwise(cuts))


def _cut(before: Run, after: Run) -> Change:
    lost = (before.lag - after.lag) / SAMPLE_RATE
    return Change(before.last / SAMPLE_RATE, after.first / SAMPLE_RATE, CUT, int(lost > 0), abs(lost))


def _changes(residual: Residual, pair: tuple[FloatArray, FloatArray], piece: Run) -> Iterator[Change]:
    frames = np.flatnonzero(residual.differs)
    for run in np.split(frames, np.flatnonzero(np.diff(frames) > _JOIN_FRAMES) + 1) if len(frames) else ():
        first, last = int(run[0]) * HOP, int(run[-1]) * HOP + WINDOW
        when = (piece.first + first) / SAMPLE_RATE, (piece.first + last) / SAMPLE_RATE
        gain = 10 ** (residual.gain_db / 20)
        if gap := _gap(pair[0][first:last] * gain, pair[1][first:last]):
            yield Change(*when, GAP, *gap)
        else:
            around = slice(max(first - HOP, 0), last + HOP)
            yield Change(*when, OTHER, _rougher_side(pair[0][around] * gain, pair[1][around]), 0)


def _gap(ours: FloatArray, theirs: FloatArray) -> tuple[int, float] | None:
    """The side that falls silent and for how many seconds, if that is most of what differs."""
    powers = np.square([ours, theirs]).reshape(2, -1, _GAP_BLOCK).sum(axis=2)
    silent = powers * 10 ** (_GAP_DB / 10) < powers[::-1]
    lost = (powers[::-1] * silent).sum(axis=1)
    error = min(np.square(ours - sign * theirs).sum() for sign in (1, -1))
    side = int(lost.argmax())
    # With no sound around it, it is no gap: the other has a stroke where both are otherwise silent.
    is_gap = lost[side] > error / 2 and powers[side].max() * 10 ** (_GAP_DB / 10) > powers[1 - side].max()
    return (side, float(silent[side].sum() * _GAP_BLOCK / SAMPLE_RATE)) if is_gap else None


def _rougher_side(ours: FloatArray, theirs: FloatArray) -> int:
    """The side with more spectral flux. Of 149 garbled places in MP3s, this named the right file for 99%."""
    powers = np.square([_FLUX_STFT(ours), _FLUX_STFT(theirs)])
    levels = np.log(powers + _FLUX_FLOOR * powers.mean() + 1e-20)
    return int(np.abs(levels[:, _FLUX_LAG:] - levels[:, :-_FLUX_LAG]).sum(axis=(1, 2)).argmax())


def _without_seams(changes: Sequence[Change]) -> list[Change]:
    """In order, and less the short differences that a cut makes on either side of itself."""
    seams = [(cut.start - _SEAM_SECONDS, cut.end + _SEAM_SECONDS) for cut in changes if cut.kind == CUT]
    return sorted(
        each
        for each in changes
        if each.kind == CUT or not any(start <= each.start and each.end <= end for start, end in seams)
    )
