"""4,096 bits for a whole section: which notes and chords sound together, and which follow which.

They are the signs of the covariances of its columns at a few lags, and so hold what Van Balen et al. (2014)
describe by pitch bigrams, chroma correlations and harmonisation. A song repeats itself and its noise doesn't,
so even a clip shares them with its song. They need no alignment, and a transposition only permutes them.
"""

import numpy as np

from byear.arrays import Array, FloatArray, IntArray
from byear.harmony.sequence import POOLED_COLUMNS, at_tempo, whitening

BITS = 4096

# Chosen by the ranks of the covers among 3,000 tracks. Those are flat around each.
_LAG_EDGES = np.array([0, 1, 3, 6, 11])
"""In frames. The lags from one edge up to the next are summed, which forgives a third of the tempo."""
_EMPHASIS = 0.5
"""Each value is multiplied by this power of its size, so that clear notes count for more."""
_WHITENING, _FEWEST_TO_WHITEN = 0.25, 300
"""The power of the covariance to divide by, and the frames that it takes to know that well enough."""


def signature(pooled: FloatArray) -> Array:
    """uint64 (BITS / 64,), from a section's `pooled` columns."""
    return _packed(_signs(_whitened(pooled)), _ORDERS[0])


def variants(pooled: FloatArray, tempi: FloatArray) -> Array:
    """uint64 (tempi, 12, BITS / 64): the signatures at each tempo, moved up by each number of semitones."""
    columns = _whitened(pooled)
    return np.stack([_packed(_signs(at_tempo(columns, tempo)), _ORDERS) for tempo in tempi])


def _whitened(pooled: FloatArray) -> FloatArray:
    columns = pooled * np.abs(pooled) ** _EMPHASIS
    columns -= columns.mean(axis=0)
    if len(columns) < _FEWEST_TO_WHITEN:
        return np.asarray(columns)
    return np.asarray(columns @ whitening(columns.T @ columns, _WHITENING))


def _signs(columns: FloatArray) -> Array:
    """Whether each covariance is above its mean over the 12 keys, which most music shares."""
    count, longest = len(columns), int(_LAG_EDGES[-1])
    sums = np.cumsum(np.vstack([np.zeros((longest, POOLED_COLUMNS), np.float32), columns]), axis=0)
    lagged = np.stack([columns.T @ sums[longest - lag :][:count] for lag in _LAG_EDGES])
    covariances = (lagged[:-1] - lagged[1:]).reshape(-1, POOLED_COLUMNS**2)
    usual = covariances[:, _TRANSPOSED].mean(axis=1) * (_TRANSPOSED[0] != _TRANSPOSED[1])
    return np.asarray(covariances > usual).ravel()


def _packed(signs: Array, order: IntArray) -> Array:
    return np.packbits(signs.take(order), axis=-1).view("<u8")


def _transposed() -> IntArray:
    """(12, cells): the cell of a covariance matrix that each transposition moves to each cell."""
    columns, semitones = np.arange(POOLED_COLUMNS), np.arange(12)[:, None]
    moved = np.where(columns < 24, columns // 12 * 12 + (columns - semitones) % 12, columns)
    return np.asarray(moved[:, :, None] * POOLED_COLUMNS + moved[:, None]).reshape(12, -1)


def _orders() -> IntArray:
    """(12, BITS): the covariance of each bit in each key. Lag 0 is symmetric, so half of it comes last."""
    cells = POOLED_COLUMNS**2
    lower = np.tri(POOLED_COLUMNS, dtype=bool).ravel()
    lagged = [_TRANSPOSED + cells * band for band in range(1, len(_LAG_EDGES) - 1)]
    return np.hstack([*lagged, _TRANSPOSED[:, lower], _TRANSPOSED[:, ~lower]])[:, :BITS]


_TRANSPOSED = _transposed()
_ORDERS = _orders()
