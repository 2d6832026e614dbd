"""Dynamic time warping of a hum along a tune, in 16-bit integers.

Every frame of the hum is matched to one frame of the tune, and each step moves on in the tune by a whole
number of frames, at a penalty. So a row of the cost matrix depends on the row before it alone, and the
compiler works on 16 or 32 frames of the tune with each instruction. `scan` looks everywhere in every key;
`warp` follows one stretch closely and gives the path. Both are subsequence DTW (Müller, 2015, chapter 7).

A cost is a negative log likelihood, 8 to a nat. The costs and penalties were set by hand, with the benchmark
queries in view.

The kernels index flat arrays with unsigned integers, since a possible negative index stops vectorisation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from byear.arrays import Array, IntArray, read_only
from byear.errors import UsageError
from byear.kernels import kernel
from byear.melody.tune import CANDIDATES, OCTAVE_STEPS

SLOPE = 3
"""The cost of each quarter of a semitone by which a pitch is off."""
_SHARE = np.arange(256) / 255
PRICE = np.rint(-8 * np.log(_SHARE + 0.01) + 0.08).astype(np.int16)
"""The cost of matching a candidate exactly, by its weight: 8 for each nat."""
CEILING = np.rint(np.minimum(-8 * np.log((1 - _SHARE) / 7 + 1e-9), 27)).astype(np.int16)
"""The cost of matching no candidate, by the sum of their weights: the surer a frame, the worse to miss it."""

KEYS = 24
ANY_TEMPO = (22, 7, 0, 5, 9, 18)
"""Penalties for moving on by 0 to 5 frames of the tune in two frames of the hum."""
SCAN_KEY_PENALTY = 20
SCAN_KEY_ROWS = 8
"""After so many pairs of frames, the key may move by half a semitone."""
MOST_FRAMES, MOST_PENALTY = 320, 40
"""Within these, costs fit 16 bits."""
_TILE = 4096
_MARGIN = 16
_FAR = 24_000

u = np.uint64
i16 = np.int16


@kernel
def _fill_costs(
    steps: Array, weights: Array, first: int, count: int, table: Array, stride: int, at: int
) -> None:
    """Write the cost of each pitch class against `count` frames into rows of `table`, `stride` apart."""
    classes = np.empty((CANDIDATES, count), np.int16)
    prices = np.empty((CANDIDATES + 1, count), np.int16)
    for j in range(count):
        total = 0
        for k in range(CANDIDATES):
            classes[k, j] = steps[k, u(first + j)] % OCTAVE_STEPS
            prices[k, j] = PRICE[weights[k, u(first + j)]]
            total += weights[k, u(first + j)]
        prices[CANDIDATES, j] = CEILING[min(total, 255)]
    for row in range(OCTAVE_STEPS):
        out = u(row * stride + at)
        for j in range(count):
            cost = prices[CANDIDATES, j]
            for k in range(CANDIDATES):
                gap = i16(classes[k, j] - i16(row))
                gap = max(gap, i16(-gap))
                gap = min(gap, i16(OCTAVE_STEPS - gap))
                cost = min(cost, i16(prices[k, j] + i16(SLOPE * gap)))
            table[out + u(j)] = cost


@dataclass(frozen=True)
class Ends:
    """For each frame of a tune, the best match that ends there."""

    cost: IntArray
    key: IntArray
    """The steps to add to the hum to put it in the tune's key, from 0 to 47."""


def scan(
    hum_steps: IntArray, steps: Array, weights: Array, entry: Array, *, penalties: Sequence[int] = ANY_TEMPO
) -> Ends:
    """Subsequence DTW in 24 keys, at half to double tempo and a little beyond, with a key that may drift.

    `hum_steps` is the hum's pitch in quarter semitones, (frames,). It is taken in pairs, against two
    neighbouring frames of the tune, and an odd last frame is left out. `steps` and `weights` are a `Tune`'s.
    `entry` is the cost of starting at each of its frames, from 0 to 255.
    """
    classes = _checked("hum_steps", np.asarray(hum_steps) % OCTAVE_STEPS, (_hum_frames(hum_steps),), np.int64)
    shape = (CANDIDATES, len(entry))
    ends = Ends(np.full(len(entry), 32_767, np.int16), np.empty(len(entry), np.uint8))
    lead = 5 * (len(classes) // 2)  # tiles overlap by the furthest that a path can reach back
    stride = (min(_TILE, len(entry)) + lead + _MARGIN + 31) // 32 * 32
    state, spare = np.full((2, KEYS * stride), _FAR, np.int16)
    near, far = np.full((2, stride), _FAR, np.int16)
    _scan(
        classes,
        _checked("steps", steps, shape, np.uint8),
        _checked("weights", weights, shape, np.uint8),
        _checked("entry", entry, shape[1:], np.uint8),
        _checked("penalties", np.array(penalties), (6,), np.int16, most=MOST_PENALTY),
        SCAN_KEY_PENALTY,
        lead,
        np.full(OCTAVE_STEPS * stride, CEILING[0], np.int16),
        state,
        spare,
        near,
        far,
        ends.cost,
        ends.key,
    )
    return ends


def _hum_frames(hum_steps: IntArray) -> int:
    if not 2 <= len(hum_steps) <= MOST_FRAMES:
        raise UsageError(f"a hum must have 2 to {MOST_FRAMES} frames, not {len(hum_steps)}.")
    return len(hum_steps)


def _checked(name: str, array: Array, shape: tuple[int, ...], dtype: type, *, most: int = 255) -> Array:
    """The kernels check no bounds, and are compiled anew for each kind of array: give them one, read-only."""
    array = np.asarray(array)
    if array.shape != shape or array.dtype.kind not in "iu":
        raise UsageError(
            f"{name} must be integers of shape {shape}, not {array.dtype} of shape {array.shape}."
        )
    if (array.dtype != np.uint8 or most < 255) and ((array < 0) | (array > most)).any():
        raise UsageError(f"{name} must lie between 0 and {most}.")
    return read_only(np.ascontiguousarray(array, dtype))


@kernel
def _scan(
    hum: Array,
    steps: Array,
    weights: Array,
    entry: Array,
    penalties: Array,
    drift: int,
    lead: int,
    table: Array,
    state: Array,
    spare: Array,
    near: Array,
    far: Array,
    cost: Array,
    key: Array,
) -> None:
    rows, stride = len(hum) // 2, len(near)
    for begin in range(0, len(entry), _TILE):
        first = max(0, begin - lead)
        count = min(begin + _TILE, len(entry)) - first
        _fill_costs(steps, weights, first, count, table, stride, _MARGIN)
        for k in range(KEYS):
            for j in range(count):
                state[u(k * stride + _MARGIN + j)] = entry[u(first + j)]
        for block in range(0, rows, SCAN_KEY_ROWS):
            for k in range(KEYS):
                here, below, above = k * stride, (k - 1) % KEYS * stride, (k + 1) % KEYS * stride
                for j in range(_MARGIN, _MARGIN + count):
                    moved = i16(min(state[u(below) + u(j)], state[u(above) + u(j)]) + drift)
                    near[u(j)] = min(state[u(here) + u(j)], moved)
                for row in range(block, min(block + SCAN_KEY_ROWS, rows)):
                    early = (hum[2 * row] + 2 * k) % OCTAVE_STEPS * stride
                    late = (hum[2 * row + 1] + 2 * k) % OCTAVE_STEPS * stride
                    _scan_row(near, far, table, u(early), u(late), penalties, count)
                    near, far = far, near
                for j in range(_MARGIN, _MARGIN + count):
                    spare[u(here) + u(j)] = near[u(j)]
            state, spare = spare, state
        skip = begin - first
        for k in range(KEYS):
            source = u(k * stride + _MARGIN + skip)
            for j in range(count - skip):
                better = state[source + u(j)] < cost[u(begin) + u(j)]
                key[u(begin) + u(j)] = np.uint8(2 * k) if better else key[u(begin) + u(j)]
                cost[u(begin) + u(j)] = min(state[source + u(j)], cost[u(begin) + u(j)])


@kernel
def _scan_row(
    before: Array, after: Array, table: Array, early: np.uint64, late: np.uint64, penalties: Array, count: int
) -> None:
    p0, p1, p2, p3, p4, p5 = (
        penalties[0],
        penalties[1],
        penalties[2],
        penalties[3],
        penalties[4],
        penalties[5],
    )
    for n in range(count):
        j = u(n) + u(_MARGIN)
        best = min(i16(before[j] + p0), i16(before[j - u(1)] + p1), i16(before[j - u(2)] + p2))
        best = min(best, i16(before[j - u(3)] + p3), i16(before[j - u(4)] + p4), i16(before[j - u(5)] + p5))
        after[j] = i16(best + i16(table[early + j - u(1)] + table[late + j]))


@dataclass(frozen=True)
class Path:
    """The best way through a cost table. Arrays have one value for each frame of the hum."""

    cost: int
    frames: IntArray
    """The column of the table that the frame is matched to."""
    drift: IntArray
    """The steps added to the frame's pitch."""


def warp(
    hum_steps: IntArray,
    emphasis: IntArray,
    table: Array,
    penalties: Array,
    *,
    drift_steps: int,
    drift_penalty: int,
) -> Path:
    """Subsequence DTW of a hum whose key may wander, with the path.

    `table` is (48, frames): the cost, from 0 to 31, of each pitch class at each frame of a tune. A frame of
    the hum pays that times its `emphasis` (0 to 4) over 4, rounded down. `penalties` is (5, frames), each at
    most 40: the cost of starting at a frame, and of reaching it by moving on 0, 1, 2 or 3 frames. Before
    every second frame the key may move by one step at `drift_penalty`, up to `drift_steps` either way.
    """
    frames, width = (_hum_frames(hum_steps),), max(1, np.shape(table)[-1])
    drift = _checked("drift_steps and drift_penalty", np.array([drift_steps, drift_penalty]), (2,), np.int64)
    return Path(
        *_dtw_path(
            _checked("hum_steps", np.asarray(hum_steps) % OCTAVE_STEPS, frames, np.int64),
            _checked("emphasis", emphasis, frames, np.int16, most=4),
            _checked("table", table, (OCTAVE_STEPS, width), np.int16, most=31),
            _checked("penalties", penalties, (5, width), np.int16, most=MOST_PENALTY),
            *drift.tolist(),
        )
    )


@kernel
def _dtw_path(
    hum: Array, emphasis: Array, table: Array, penalties: Array, reach: int, drift: int
) -> tuple[int, Array, Array]:
    """The keys lie side by side in one row, each after a wall of three columns, so that one loop does all."""
    width, lanes = table.shape[1] + 3, 2 * reach + 1
    size = (lanes * width + 63) // 64 * 64
    costs = np.zeros((OCTAVE_STEPS + lanes) * width + 64, np.int16)
    for row in range(OCTAVE_STEPS + lanes):
        for j in range(width - 3):
            costs[u(row * width + 3 + j)] = table[row % OCTAVE_STEPS, j]
    tiled, wall = np.zeros((5, size), np.int16), np.full(size, _FAR, np.int16)
    for lane in range(lanes):
        wall[lane * width + 3 : (lane + 1) * width] = 0
        for step in range(5):
            for j in range(width - 3):
                tiled[step, u(lane * width + 3 + j)] = penalties[step, j]
    pad = width + 3
    stride = size + pad
    total = np.empty((len(hum) + 1) * stride + pad, np.int16)
    moved = np.full(size + pad, _FAR, np.int16)
    for i in range(len(hum) + 1):
        total[i * stride : i * stride + pad] = _FAR
    for i in range(len(hum)):
        cost, weight = u((hum[i] - reach) % OCTAVE_STEPS * width), emphasis[i]
        out = u(i * stride + pad)
        if i == 0:
            for j in range(size):
                total[out + u(j)] = max(wall[j], i16(tiled[0, j] + (i16(costs[cost + u(j)] * weight) >> 2)))
            continue
        before, penalty = out - u(stride), i16(drift if i % 2 == 0 else 4000)
        for j in range(size):
            beside = min(total[before + u(j) - u(width)], total[before + u(j) + u(width)])
            moved[u(j) + u(3)] = min(total[before + u(j)], i16(beside + penalty))
        for j in range(size):
            best = min(i16(moved[u(j) + u(3)] + tiled[1, j]), i16(moved[u(j) + u(2)] + tiled[2, j]))
            best = min(best, i16(moved[u(j) + u(1)] + tiled[3, j]), i16(moved[j] + tiled[4, j]))
            best = min(i16(best + (i16(costs[cost + u(j)] * weight) >> 2)), i16(_FAR))
            total[out + u(j)] = max(best, wall[j])
    out = u((len(hum) - 1) * stride + pad)
    at = np.argmin(total[out : out + u(lanes * width)])
    result = total[out + u(at)]
    frames, keys = np.empty(len(hum), np.int64), np.empty(len(hum), np.int64)
    for i in range(len(hum) - 1, -1, -1):
        frames[i], keys[i] = at % width - 3, at // width - reach
        least, origin = 1 << 20, at
        for turn in (0, -1, 1):
            for step in (1, 0, 2, 3):
                if i > 0 and (turn == 0 or i % 2 == 0):
                    source = at + turn * width - step
                    paid = total[(i - 1) * stride + pad + source] + tiled[1 + step, at] + abs(turn) * drift
                    if paid < least:
                        least, origin = paid, source
        at = origin
    return int(result), frames, keys
