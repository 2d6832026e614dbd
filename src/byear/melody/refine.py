"""The second look: DTW at each place, at the place's own tempo; first quickly, then with a wandering key."""

from dataclasses import dataclass

import numpy as np

from byear.arrays import Array, FloatArray, IntArray
from byear.kernels import kernel
from byear.melody.dtw import fill_costs, follow, scan
from byear.melody.hum import Hum
from byear.melody.tune import BACKING_SHIFT, CANDIDATES, OCTAVE_STEPS, ONSET, OPENING_SHIFT, REST, Tune

WEIGHTS, MARKS = CANDIDATES, 2 * CANDIDATES
"""An excerpt is uint8 (7, frames): a tune's steps, then its weights from this row on, then its marks."""

_EVERY_MARK = np.arange(256)
ENTRY = np.uint8([45, 30, 20, 0])[_EVERY_MARK >> OPENING_SHIFT & 3] + np.uint8(
    4 * (_EVERY_MARK >> BACKING_SHIFT)
)
"""The cost of a match starting at a frame, by its mark: people start where a phrase does, in the lead part."""

_NEAR_TEMPO = [26, 9, 0, 6, 10, 18]
PARAMS = np.array([12, 12, 5, 3, 4, 8, 4, 0.5, 2.0, 8.0])


def reach(hum: Hum) -> int:
    """How many frames an excerpt has before the place's middle, and from there on."""
    return 3 * len(hum) // 2 + 20


def cut(tune: Tune, middle: IntArray, first: IntArray, stop: IntArray, reach: int) -> Array:
    """The excerpts around each `middle`, (places, 7, 2 * reach): blank outside frames `first` up to `stop`."""
    return _cut(
        tune.steps, tune.weights, tune.marks, np.stack([middle - reach, first, stop], axis=1), 2 * reach
    )


@kernel
def _cut(steps: Array, weights: Array, marks: Array, spans: Array, width: int) -> Array:
    excerpts = np.zeros((len(spans), MARKS + 1, width), np.uint8)
    for place in range(len(spans)):
        begin, first, stop = spans[place]
        low = max(begin, first)
        for row in range(MARKS + 1):
            source = marks if row == MARKS else steps[row] if row < WEIGHTS else weights[row - WEIGHTS]
            for j in range(min(begin + width, stop) - low):
                excerpts[place, row, np.uint64(low - begin + j)] = source[np.uint64(low + j)]
    return excerpts


@kernel
def _half_width(frames: int) -> int:
    """How far from its middle a hum of so many frames may reach, once the tune is brought to its tempo."""
    return frames // 2 + frames // 6 + 6


@kernel
def _resample(excerpt: Array, middle: float, tempo: float, grid: Array, out: Array, at: int) -> None:
    """Write the excerpt at the hum's tempo into `out` from column `at`, and its frames into `grid`.

    A column that stands for several frames has the onsets and openings of them all.
    """
    for j in range(len(grid)):
        frame = int(middle + 0.5 + tempo * (j - len(grid) // 2))
        grid[j] = min(max(frame, 0), excerpt.shape[1] - 1)
        for row in range(MARKS + 1):
            out[row, np.uint64(at + j)] = excerpt[row, np.uint64(grid[j])]
        for skipped in range(grid[j - 1] + 1 if j else grid[j], grid[j]):
            if ENTRY[excerpt[MARKS, skipped]] < ENTRY[out[MARKS, at + j]]:
                out[MARKS, at + j] = excerpt[MARKS, skipped]
            out[MARKS, at + j] |= excerpt[MARKS, skipped] & ONSET


@kernel
def _side_by_side(excerpts: Array, tempos: Array, frames: int) -> Array:
    grid = np.empty(2 * _half_width(frames), np.int64)
    out = np.empty((MARKS + 1, len(excerpts) * len(grid)), np.uint8)
    for place in range(len(excerpts)):
        _resample(excerpts[place], excerpts.shape[2] / 2, tempos[place], grid, out, place * len(grid))
    return out


def sift(hum: Hum, excerpts: Array, tempos: FloatArray) -> tuple[IntArray, IntArray]:
    """The cost of the best match in each excerpt, and its key."""
    joined = _side_by_side(excerpts, tempos, len(hum))
    entry = ENTRY[joined[MARKS]]
    entry[:-1] = np.minimum(entry[:-1], entry[1:])
    ends = scan(hum.steps, joined[:WEIGHTS], joined[WEIGHTS:MARKS], entry, _NEAR_TEMPO)
    late = slice(len(hum) * 5 // 6, None)  # a match that ends sooner began in the excerpt before
    cost, key = ends.cost.reshape(len(excerpts), -1)[:, late], ends.key.reshape(len(excerpts), -1)[:, late]
    best = (np.arange(len(excerpts)), cost.argmin(axis=1))
    return cost[best].astype(np.int64), key[best].astype(np.int64)


@dataclass(frozen=True)
class Fits:
    """How a hum lies on each of some excerpts."""

    cost: FloatArray
    tempo: FloatArray
    """Seconds of the tune for a second of the hum."""
    stretch: FloatArray
    """By how much the hum's intervals were widened."""
    frames: IntArray
    """(excerpts, hum frames): the frame of the excerpt that each is matched to."""
    steps: FloatArray
    """(excerpts, hum frames): the hum's pitch, widened and in the tune's key, give or take octaves."""


def refine(hum: Hum, excerpts: Array, tempos: FloatArray, keys: IntArray) -> Fits:
    """Align `hum` closely with each excerpt, starting from a tempo and a key."""
    emphasis = np.rint((1 + 3 * hum.voicing) / (1 + (hum.motion / 1.5) ** 2)).clip(1, 4).astype(np.int16)
    shape = (len(excerpts), len(hum))
    figures, frames, steps = (
        np.empty((3, len(excerpts))),
        np.empty(shape, np.int64),
        np.empty(shape, np.float32),
    )
    _refine(hum.steps, emphasis, excerpts, tempos, keys, figures, frames, steps, PARAMS)
    return Fits(figures[0], figures[1], figures[2], frames, steps)


@kernel
def _refine(
    hum: Array,
    emphasis: Array,
    excerpts: Array,
    tempos: Array,
    keys: Array,
    figures: Array,
    frames: Array,
    fitted: Array,
    P: Array,
) -> None:
    """Warp, fit a tempo, a key and a width of intervals to the path, and warp again with those."""
    n = len(hum)
    columns, drift, rounded = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    grid = np.empty(2 * _half_width(n), np.int64)
    paced = np.empty((MARKS + 1, len(grid)), np.uint8)
    centre = hum.mean()
    shape = hum - centre
    for place in range(len(excerpts)):
        stretch, level, tempo, middle = 1.0, centre + keys[place], tempos[place], excerpts.shape[2] / 2
        for _ in range(int(P[8])):
            _resample(excerpts[place], middle, tempo, grid, paced, 0)
            table, penalties = _prices(paced, P)
            for i in range(n):
                rounded[i] = np.floor(level + stretch * shape[i] + 0.5)
            cost = follow(rounded, emphasis, table, penalties, int(P[5]), int(P[6]), columns, drift)
            for i in range(n):
                frames[place, i], fitted[place, i] = grid[columns[i]], level + stretch * shape[i] + drift[i]
            tempo, middle = _pace(frames[place])
            figures[0, place], figures[1, place], figures[2, place] = cost, tempo, stretch
            wider, higher = _misfit(shape, fitted[place], frames[place], excerpts[place], P[9])
            stretch, level = min(max(stretch + wider, 0.85), 1.5), level + higher + drift.mean()


@kernel
def _pace(frames: Array) -> tuple[float, float]:
    """The straight line through a path: its slope, and its height in the middle."""
    middle, moment, spread = frames.mean(), 0.0, 0.0
    for i in range(len(frames)):
        time = i - (len(frames) - 1) / 2
        moment, spread = moment + time * (frames[i] - middle), spread + time * time
    return min(max(moment / spread, 0.4), 2.4), middle


@kernel
def _misfit(shape: Array, fitted: Array, frames: Array, excerpt: Array, prior: float) -> tuple[float, float]:
    """Regress what the tune differs by on the hum's height: how much wider, and how much higher, it should be."""
    total, sx, sy, sxx, sxy = 1.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(shape)):
        for k in range(CANDIDATES):
            gap = excerpt[k, frames[i]] - fitted[i]
            gap -= OCTAVE_STEPS * np.floor(gap / OCTAVE_STEPS + 0.5)
            w = excerpt[WEIGHTS + k, frames[i]] / 255 if abs(gap) < 10 else 0.0
            total, sx, sy = total + w, sx + w * shape[i], sy + w * gap
            sxx, sxy = sxx + w * shape[i] ** 2, sxy + w * shape[i] * gap
    slope = (sxy - sx * sy / total) / (sxx - sx * sx / total + prior * 64)
    return slope, (sy - slope * sx) / total


@kernel
def _prices(paced: Array, P: Array) -> tuple[Array, Array]:
    """The table and the penalties that `follow` needs. Time is loose in a rest and late in a long note."""
    width = paced.shape[1]
    penalties = np.empty((5, width), np.int16)
    age = 0
    for j in range(width):
        held = j > 0 and abs(np.int64(paced[0, j]) - np.int64(paced[0, j - 1])) < 3
        age = age + 1 if held and not paced[MARKS, j] & ONSET else 0
        stay, skip = (P[2], P[3]) if age >= P[4] or paced[MARKS, j] & REST else (P[0], P[1])
        entry = ENTRY[paced[MARKS, j]]
        for near in range(max(0, j - 2), min(width, j + 2)):
            entry = min(entry, ENTRY[paced[MARKS, near]])
        penalties[0, j], penalties[1, j], penalties[2, j] = entry, stay, 0
        penalties[3, j], penalties[4, j] = skip, (2 + P[7]) * skip
    table = np.empty(OCTAVE_STEPS * width, np.int16)
    fill_costs(paced[:WEIGHTS], paced[WEIGHTS:MARKS], 0, width, table, width, 0)
    return table.reshape(OCTAVE_STEPS, width), penalties
