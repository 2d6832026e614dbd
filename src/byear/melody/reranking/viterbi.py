"""The best alignment of a hum with an excerpt, through time and key, under scores that the networks give.

It is the Viterbi path of a conditional random field whose state is a column of the excerpt and one of 24
keys, half a semitone apart. From one frame of the hum to the next the path moves on by 0 to 3 columns, or
leaps over up to 3 s, as a singer does who leaves out what the band plays between two lines. Its key stays,
drifts to a neighbour, or changes to any other. Where allowed it may also jump anywhere, as a singer does who
skips a verse or sings the chorus again. Scores are log likelihood ratios, in nats.
"""

from dataclasses import dataclass

import numpy as np

from byear.arrays import Array, FloatArray, IntArray
from byear.kernels import kernel

KEYS = 24
HARMONICS = 6
"""A pitch class is so many terms of a Fourier series, in which a change of key is a rotation."""

CONTOUR = slice(0, 32)
"""The columns of a frame's vector that are the same in every key: the shape and the rhythm around it."""
PITCH = slice(CONTOUR.stop, CONTOUR.stop + 2 * HARMONICS)
"""Those that turn with the key: the real parts of the terms, then the imaginary ones."""
STAY, SKIP_ONE, SKIP_TWO, LEAP = range(PITCH.stop, PITCH.stop + 4)
"""What it scores to move on by 0, 2, 3 or more columns, not 1. The hum's frame and the excerpt's add up."""
SHORTEST_LEAP, LONGEST_LEAP = 4, 15
DRIFT, MODULATE = LEAP + 1, LEAP + 2
"""Of a hum: what it scores to move to a neighbouring key before this frame, or to any key."""
ENTER = LEAP + 1
"""Of an excerpt: what it scores to begin at this column."""
DIMENSIONS = MODULATE + 1

NEVER = np.float32(-1e6)
_WALL = 3
"""Columns before each excerpt that no path can cross."""
_COLUMNS, _VECTOR = 256, 16
"""Excerpts lie side by side in a row that fits the processor's cache, and fills its vector loops."""
_TURNS = np.exp(2j * np.pi * np.outer(np.arange(KEYS), np.arange(1, HARMONICS + 1)) / KEYS).astype(
    np.complex64
)


@dataclass(frozen=True)
class Paths:
    """A row for each excerpt; `column`, `key` and `jumped` have a value for each frame of the hum."""

    score: FloatArray
    column: IntArray
    key: IntArray
    """Half semitones by which the hum is raised."""
    jumped: Array
    """Whether the path begins anew here, as it does at the first frame."""

    def __getitem__(self, which: slice) -> Paths:
        return Paths(*(array[which] for array in vars(self).values()))


def best_paths(hum: FloatArray, excerpts: FloatArray, *, jump: float = float(NEVER)) -> Paths:
    """Align the vectors of a hum, (frames, 50), with those of each excerpt, (excerpts, columns, 50).

    `jump` is what it scores to begin anew in the middle of the hum.
    """
    count, width = excerpts.shape[0], excerpts.shape[1] + _WALL
    real, imaginary = np.split(hum[:, None, PITCH], 2, axis=2)
    turned = (real + 1j * imaginary) * _TURNS
    in_each_key = np.concatenate([turned.real, turned.imag], axis=2).reshape(-1, 2 * HARMONICS)
    hum = np.ascontiguousarray(hum)
    steps = np.empty((3, count, len(hum)), np.int64)
    scores = np.empty(count, np.float32)
    together = min(count, max(1, _COLUMNS // width))
    row = np.zeros((DIMENSIONS, -(-together * width // _VECTOR) * _VECTOR), np.float32)
    laid = row[:, : together * width].reshape(DIMENSIONS, together, width)
    wall = np.where(np.arange(row.shape[1]) % width < _WALL, NEVER, np.float32(0))
    table = np.empty((len(hum), KEYS, row.shape[1]), np.float32)
    for first in range(0, count, together):
        some = excerpts[first : first + together]
        laid[:, : len(some), _WALL:] = some.transpose(2, 0, 1)
        contour = hum[:, CONTOUR] @ row[CONTOUR] + wall
        np.matmul(in_each_key, row[PITCH], out=table.reshape(len(in_each_key), -1))
        work = np.full((10, row.shape[1] + _VECTOR), NEVER)
        _viterbi(table, contour, hum, row, work, width, np.float32(jump), first, scores, steps)
    return Paths(scores, steps[0], steps[1], steps[2] > 0)


@kernel
def _viterbi(
    table: Array,
    contour: Array,
    hum: Array,
    row: Array,
    work: Array,
    width: int,
    jump: np.float32,
    first: int,
    scores: Array,
    steps: Array,
) -> None:
    """Turn `table`, (frames, keys, columns), from each state's score into the best path's up to it; then
    walk back. Indexes are unsigned, since a possible negative one stops vectorisation."""
    u = np.uint64
    frames, columns = contour.shape
    count = min(columns // width, len(scores) - first)
    any_key = np.empty((frames, columns), np.float32)
    best_column = np.empty((frames, count), np.int64)
    moved, fresh, stay, skip_one, skip_two = work[0], work[1], work[2], work[3], work[4]
    # A leap comes from one of three blocks of four columns, if that block is in the same excerpt.
    block, leapt, leap = work[5], work[6], work[7:]
    for j in range(columns):
        for far in range(3):
            leap[far, j] = row[LEAP, j] if j % width - _WALL >= 4 * (far + 1) else NEVER
    for i in range(frames):
        for n in range(count):
            before = any_key[i - 1, best_column[i - 1, n]] + jump if i else np.float32(0)
            for j in range(n * width, (n + 1) * width):
                fresh[u(j)] = before + row[ENTER, u(j)]
        for j in range(columns):
            stay[j] = hum[i, STAY] + row[STAY, j]
            skip_one[j] = hum[i, SKIP_ONE] + row[SKIP_ONE, j]
            skip_two[j] = hum[i, SKIP_TWO] + row[SKIP_TWO, j]
            any_key[i, j] = 2 * NEVER
        drift, modulate, leaping = hum[i, DRIFT], hum[i, MODULATE], hum[i, LEAP]
        for k in range(KEYS):
            if i:
                last, below, above = u(i - 1), u((k - 1) % KEYS), u((k + 1) % KEYS)
                for j in range(columns):
                    beside = max(table[last, below, j], table[last, above, j]) + drift
                    moved[u(j) + u(_WALL)] = max(table[last, k, j], beside, any_key[last, j] + modulate)
                for j in range(columns):
                    block[u(j) + u(12)] = max(
                        moved[j], moved[u(j) + u(1)], moved[u(j) + u(2)], moved[u(j) + u(3)]
                    )
                for j in range(columns):
                    best = max(block[u(j) + u(8)] + leap[0, j], block[u(j) + u(4)] + leap[1, j])
                    leapt[j] = max(best, block[j] + leap[2, j]) + leaping
            for j in range(columns):
                best = max(moved[u(j) + u(3)] + stay[j], moved[u(j) + u(2)], fresh[j], leapt[j])
                best = max(best, moved[u(j) + u(1)] + skip_one[j], moved[j] + skip_two[j])
                table[i, k, j] += best + contour[i, j]
                any_key[i, j] = max(any_key[i, j], table[i, k, j])
        for n in range(count):
            at, most = n * width, 2 * NEVER
            for j in range(n * width, (n + 1) * width):
                if any_key[i, u(j)] > most:
                    at, most = j, any_key[i, u(j)]
            best_column[i, n] = at
    for n in range(count):
        at, key = best_column[frames - 1, n], -1
        scores[first + n] = any_key[frames - 1, at]
        for i in range(frames - 1, -1, -1):
            if key < 0:  # whichever is best
                key = 0
                for k in range(KEYS):
                    key = k if table[i, k, at] > table[i, key, at] else key
            steps[0, first + n, i], steps[1, first + n, i], steps[2, first + n, i] = (
                at % width - _WALL,
                key,
                1,
            )
            if i:
                origin, old_key = best_column[i - 1, n], -1
                most = any_key[i - 1, origin] + jump + row[ENTER, at]
                for move in range(min(LONGEST_LEAP, at % width - _WALL) + 1):
                    kind = min(STAY + max(move - 1, 0), LEAP)
                    paid = hum[i, kind] + row[kind, at] if move != 1 else np.float32(0)
                    for turn in range(-1, 3):
                        other = (key + turn) % KEYS if turn < 2 else -1
                        if other < 0:
                            value = any_key[i - 1, at - move] + hum[i, MODULATE] + paid
                        else:
                            value = table[i - 1, other, at - move] + abs(turn) * hum[i, DRIFT] + paid
                        if value > most:
                            most, origin, old_key, steps[2, first + n, i] = value, at - move, other, 0
                at, key = origin, old_key
