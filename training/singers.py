"""Real singers, lent to tunes that they never sang.

MIR-QBSH's training part has 1,748 hums, but of only 24 tunes, which a network would learn by heart. So each
hum is cut into its notes, and a note keeps only how it departs from the score: how far off it was, how much
longer, its scoop, its waver and the breath after it. A new tune is then sung from one person's notes, picked
for a like interval and length, as a concatenative synthesiser picks its units (Hunt and Black, 1996).
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from byear.arrays import Array, FloatArray, IntArray, Notes
from byear.kernels import kernel
from byear.media.midi import read_notes

HOP_SECONDS = 0.032
_TEMPOS = 2 ** (np.arange(-3, 4) / 4)
_FEWEST_UNITS = 40


@dataclass(frozen=True)
class RealHum:
    singer: str
    tune: str
    pitch: FloatArray


@dataclass(frozen=True)
class Singer:
    """The notes that one person sang. Arrays have one item for a note."""

    written: FloatArray
    """(notes, 4): what the score asked for, by which a note is picked."""
    slip: FloatArray
    """Semitones off, less what `stretch` and the note before explain."""
    lag: FloatArray
    """The logarithm of its length over the written one, at the hum's tempo."""
    shapes: list[FloatArray]
    """Its pitch around its own median, each `HOP_SECONDS`; NaN in silence."""
    stretch: float
    """By what share this person widens a tune's range; most shrink it."""
    memory: float
    """The share of one note's error that is still there in the next."""


def real_hums(data: Path) -> list[RealHum]:
    with (data / "hums/mir-qbsh-train.csv").open() as file:
        return [
            RealHum(r["singer"], r["tune"], np.array(r["pitch"].split(), float)) for r in csv.DictReader(file)
        ]


def read_singers(data: Path, hums: list[RealHum]) -> list[Singer]:
    tunes = {name: read_notes(data / "melodies/mir-qbsh" / name) for name in {hum.tune for hum in hums}}
    by_singer = defaultdict(list)
    for hum in hums:
        by_singer[hum.singer] += _units(hum.pitch, tunes[hum.tune])
    return [_singer(units) for units in by_singer.values() if len(units) >= _FEWEST_UNITS]


def sing_as(
    singer: Singer, melody: Notes, rng: np.random.Generator, *, tempo: float = 1
) -> tuple[FloatArray, FloatArray]:
    """A contour with a pitch for each `HOP_SECONDS`, and the second of the song that each belongs to."""
    start = melody["start_seconds"].astype(np.float64)
    # Quick ornaments are the first thing that a singer leaves out.
    gap = np.diff(start, append=np.inf)
    kept = (gap > 0.03) & ~((gap < 0.2) & (rng.random(len(gap)) < rng.exponential(0.15)))
    kept[0] = True
    start, pitch = start[kept], melody["pitch"][kept].astype(np.float64)
    span = np.diff(start, append=max(melody["end_seconds"][-1], start[-1] + 0.1)).clip(0.02)
    # The corpus has no long rests, which people cut short.
    lengths = np.minimum(span, rng.uniform(1.2, 2.6)) / tempo
    distance = ((_written(pitch, lengths)[:, None] - singer.written) ** 2).sum(axis=2)
    unit = (np.sqrt(distance) + rng.random(distance.shape)).argmin(axis=1)
    worse = np.exp(rng.normal(0, 0.3))
    sung = (pitch - pitch.mean()) * (1 + singer.stretch)
    sung += lfilter([1], [1, -singer.memory], singer.slip[unit]) * worse
    ends = np.rint(np.cumsum(lengths * np.exp(singer.lag[unit] * rng.uniform(0.5, 1.1))) / HOP_SECONDS)
    frames = np.diff(ends, prepend=0).astype(int).clip(1)
    note = np.arange(len(frames)).repeat(frames)
    share = (np.arange(len(note)) - (np.cumsum(frames) - frames)[note] + 0.5) / frames[note]
    shapes = [singer.shapes[one] for one in unit]
    sizes = np.array([len(shape) for shape in shapes])
    shape = np.concatenate(shapes)[(np.cumsum(sizes) - sizes)[note] + (share * sizes[note]).astype(int)]
    return np.nan_to_num(rng.uniform(50, 66) + sung[note] + shape), start[note] + share * span[note]


def _written(pitch: FloatArray, seconds: FloatArray) -> FloatArray:
    """Each note's interval, the next one, its length and the last one's, on scales where 1 is a like step."""
    leap, length = np.arcsinh(np.diff(pitch, prepend=pitch[0], append=pitch[-1]) / 1.5), np.log(seconds)
    return np.stack([1.2 * leap[:-1], 0.5 * leap[1:], 2.5 * length, 0.7 * np.roll(length, 1)], axis=1)


def _units(contour: FloatArray, notes: Notes) -> Iterator[tuple]:
    """The notes of a hum that begins where its tune does, but for the last, which the recording cuts off."""
    contour = np.trim_zeros(contour)
    silent = contour == 0
    contour = np.where(silent, np.nan, contour - contour[~silent].mean())
    span = np.diff(notes["start_seconds"])[:48].clip(0.05).astype(np.float64)
    pitch = notes["pitch"][: len(span)].astype(np.float64)
    tries = []
    for tempo in _TEMPOS:
        frames = span / tempo / HOP_SECONDS
        played = pitch.repeat(np.ceil(frames).astype(int))[: len(contour)]
        tries.append((*_segment(contour + played.mean(), silent, pitch, frames), played.mean()))
    _, bounds, level = min(tries, key=lambda one: one[0])
    if (count := len(bounds) - 2) < 5:
        return
    # Once more, now that the tempo is known and the singer's drift can be taken out.
    frames = span * bounds[count] / span[:count].sum()
    off = np.nan_to_num(contour + level - pitch[: count + 1].repeat(np.diff(bounds)))
    _, bounds = _segment(contour + level - gaussian_filter1d(off, 20), silent, pitch, frames)
    count = len(bounds) - 2
    pieces = np.split(contour, bounds[1:])[:count]
    sung = np.array([np.median(p[np.isfinite(p)]) if np.isfinite(p).any() else np.nan for p in pieces])
    error = sung - pitch[:count]
    error, height = np.nan_to_num(error - np.nanmean(error)), pitch[:count] - pitch[:count].mean()
    written = _written(pitch, frames * HOP_SECONDS)
    for k, piece in enumerate(pieces):
        before = (error[k - 1], height[k - 1]) if k else (0, 0)
        yield written[k], error[k], height[k], *before, np.log(len(piece) / frames[k]), piece - sung[k]


def _singer(units: list[tuple]) -> Singer:
    *columns, shapes = zip(*units, strict=True)
    written, error, height, error_before, height_before, lag = map(np.array, columns)
    stretch = error @ height / (height @ height)
    error, error_before = error - stretch * height, error_before - stretch * height_before
    memory = np.clip(error @ error_before / (error_before @ error_before), 0, 0.9)
    return Singer(written, error - memory * error_before, lag, list(shapes), stretch, memory)


@kernel
def _segment(contour: Array, silent: Array, pitch: Array, frames: Array) -> tuple[float, IntArray]:
    """The cost and the bounds of the best cut of a contour into the first notes of a tune: a semi-Markov
    alignment, in which a note likes its written pitch and length, and likes to begin after a silence."""
    total = np.full((len(pitch) + 1, len(contour) + 1), 1e9)
    origin = np.zeros(total.shape, np.int64)
    total[0, 0] = 0
    logs = np.log(np.arange(1, len(contour) + 2))
    for note in range(len(pitch)):
        miss = np.zeros(len(contour) + 1)
        for t in range(len(contour)):
            miss[t + 1] = miss[t] + (0.5 if silent[t] else np.log1p((contour[t] - pitch[note]) ** 2))
        written = np.log(frames[note])
        for begin in range(len(contour)):
            if total[note, begin] < 1e8:
                onset = 6 if silent[begin] else -3 if begin and silent[begin - 1] else 0
                for end in range(begin + 2, min(begin + int(3 * frames[note]) + 8, len(contour)) + 1):
                    lag = logs[end - begin - 1] - written
                    lag = max(lag, 0) if end == len(contour) else lag
                    cost = total[note, begin] + miss[end] - miss[begin] + onset + 20 * lag**2 + 1
                    if cost < total[note + 1, end]:
                        total[note + 1, end], origin[note + 1, end] = cost, begin
    count = np.argmin(total[:, -1])
    bounds = np.full(count + 1, len(contour))
    for note in range(count, 0, -1):
        bounds[note - 1] = origin[note, bounds[note]]
    return total[count, -1], bounds
