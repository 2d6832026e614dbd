"""The earth mover's distance, and bounds that spare most of its work: Luo et al. (2014), section 2.3.2.

The transportation problem has a dual: prices u_i and v_j with u_i + v_j <= d_ij. Any such prices give a
lower bound, sum_i w_i u_i + sum_j w_j v_j, and the best ones give the distance itself. The solver here only
ever raises that bound, so it can give up on a track as soon as the track can't be among the nearest.
"""

import numpy as np

from byear.arrays import BoolArray, FloatArray, IntArray
from byear.errors import UsageError
from byear.kernels import kernel

_FAR = 1e300
_CRUMB = 1e-13
"""Less weight than this is rounding error."""
_MARGIN = 1 + 1e-9
"""A bound prunes only when it is clear of the limit by more than rounding error."""


def optimal_flow(weights_p: FloatArray, weights_q: FloatArray, ground: FloatArray) -> FloatArray:
    """The flow f_ij with the least work (equation 4) under the constraints of equations 5 to 8.

    `ground` has shape (len(weights_p), len(weights_q)), and so has the flow. Where the total weights
    differ, the heavier side keeps its surplus.
    """
    if ground.shape != (len(weights_p), len(weights_q)):
        raise UsageError(
            f"The ground distances have shape {ground.shape}. Give one for each pair of weights."
        )
    for weights in (weights_p, weights_q):
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise UsageError("Weights must be finite, at least 0, and not all 0.")
    if not np.isfinite(ground).all():
        raise UsageError("Ground distances must be finite.")
    surplus = weights_p.sum(dtype=np.float64) - weights_q.sum(dtype=np.float64)
    supply, demand = np.append(weights_p, max(-surplus, 0.0)), np.append(weights_q, max(surplus, 0.0))
    flow = np.empty((len(demand), len(supply)))
    _transport(supply, demand, np.pad(ground.astype(np.float64), (0, 1)), _FAR, flow)
    return flow.T[:-1, :-1]


def emd(weights_p: FloatArray, weights_q: FloatArray, ground: FloatArray) -> float:
    """Equation 9: the work of the optimal flow, over the total flow."""
    flow = optimal_flow(weights_p, weights_q, ground)
    return float((flow * ground).sum() / flow.sum())


@kernel
def emd_lower_bounds(weights_p: FloatArray, weights_q: FloatArray, ground: FloatArray) -> FloatArray:
    """For many signatures p against one q, values that their EMDs can't be below.

    Shapes are (tracks, m), (n,) and (tracks, m, n); each signature's weights sum to 1. The prices are each
    cluster's distance to its nearest on the other side, and then the most that the other side can add.
    """
    tracks, m, n = ground.shape
    bounds, nearest, added = np.empty(tracks), np.empty(n), np.empty(n)
    for track in range(tracks):
        costs = ground[track]
        from_p = from_q = 0.0
        nearest[:] = added[:] = _FAR
        for i in range(m):
            price = _FAR
            for j in range(n):
                price = min(price, costs[i, j])
                nearest[j] = min(nearest[j], costs[i, j])
            for j in range(n):
                added[j] = min(added[j], costs[i, j] - price)
            from_p += weights_p[track, i] * price
        for i in range(m):
            price = _FAR
            for j in range(n):
                price = min(price, costs[i, j] - nearest[j])
            from_q += weights_p[track, i] * price
        for j in range(n):
            from_p += weights_q[j] * added[j]
            from_q += weights_q[j] * nearest[j]
        bounds[track] = max(from_p, from_q)
    return bounds


def pruned_emd(
    weights_p: FloatArray, weights_q: FloatArray, ground: FloatArray, *, allowed: BoolArray, best: FloatArray
) -> FloatArray:
    """The EMD of every allowed track that can be among the nearest, and infinity for the others.

    Shapes are as in `emd_lower_bounds`. `best` holds the smallest distances so far, as many as are wanted,
    in ascending order and infinite at first. It is updated, so a library can be taken a batch at a time.
    """
    bounds = emd_lower_bounds(weights_p, weights_q, ground)
    order = np.flatnonzero(allowed)[np.argsort(bounds[allowed])]
    limits = np.minimum(best, _FAR)
    distances = _solve_in_order(weights_p, weights_q, ground, order, bounds, limits)
    best[:] = np.where(limits < _FAR, limits, np.inf)
    return np.where(distances < _FAR, distances, np.inf)


@kernel
def _solve_in_order(
    weights_p: FloatArray,
    weights_q: FloatArray,
    ground: FloatArray,
    order: IntArray,
    bounds: FloatArray,
    best: FloatArray,
) -> FloatArray:
    distances, flow = np.full(len(ground), _FAR), np.empty((ground.shape[2], ground.shape[1]))
    for track in order:
        limit = best[-1] * _MARGIN + _CRUMB
        if bounds[track] > limit:
            break
        distance = _transport(weights_p[track], weights_q, ground[track], limit, flow)
        if distance <= limit:
            distances[track] = distance
            for place in range(len(best)):
                best[place], distance = min(best[place], distance), max(best[place], distance)
    return distances


@kernel
def _transport(
    supply: FloatArray, demand: FloatArray, costs: FloatArray, limit: float, flow: FloatArray
) -> float:
    """The least work, by successive shortest paths; or a lower bound on it, once that passes `limit`.

    Fills `flow[j, i]`. Rows send, columns take, and weight moves only where u_i + v_j = d_ij.
    """
    m, n = costs.shape
    u, v = np.full(m, _FAR), np.full(n, _FAR)
    unsent, room = supply.copy(), demand.copy()
    flow[:] = 0
    for i in range(m):
        for j in range(n):
            v[j] = min(v[j], costs[i, j])
    for i in range(m):
        for j in range(n):
            u[i] = min(u[i], costs[i, j] - v[j])
    bound = 0.0
    for i in range(m):
        bound += supply[i] * u[i]
    for j in range(n):
        bound += demand[j] * v[j]

    row_reach, column_reach, closed = np.empty(m), np.empty(n), np.empty(n)
    row_parent, column_parent, tree = np.empty(m, np.int64), np.empty(n, np.int64), np.empty(m, np.int64)
    while bound <= limit:
        source = unsent.argmax()
        if unsent[source] <= _CRUMB or room.max() <= _CRUMB:
            break
        # Dijkstra, from the row with most left to send to the nearest column with room.
        row_reach[:], column_reach[:], closed[:] = _FAR, _FAR, 0.0
        row_reach[source], tree[0] = 0.0, source
        size, scanned = 1, 0
        while True:
            for i in tree[scanned:size]:
                base = row_reach[i] - u[i]
                for j in range(n):
                    through = base + costs[i, j] - v[j] + closed[j]
                    nearer = through < column_reach[j]
                    column_parent[j] = i if nearer else column_parent[j]
                    column_reach[j] = through if nearer else column_reach[j]
            scanned = size
            sink, reach = 0, _FAR
            for j in range(n):
                if column_reach[j] + closed[j] < reach:
                    sink, reach = j, column_reach[j] + closed[j]
            if room[sink] > _CRUMB:
                break
            closed[sink] = _FAR
            for i in range(m):
                if flow[sink, i] > 0 and row_reach[i] == _FAR:
                    row_reach[i], row_parent[i], tree[size] = reach, sink, i
                    size += 1
        for i in tree[:size]:
            u[i] += reach - row_reach[i]
            bound += unsent[i] * (reach - row_reach[i])
        for j in range(n):
            v[j] -= max(reach - column_reach[j], 0.0)
        amount, i = min(unsent[source], room[sink]), column_parent[sink]
        while i != source:
            amount, i = min(amount, flow[row_parent[i], i]), column_parent[row_parent[i]]
        unsent[source] -= amount
        room[sink] -= amount
        i = column_parent[sink]
        flow[sink, i] += amount
        while i != source:
            j = row_parent[i]
            flow[j, i] -= amount
            i = column_parent[j]
            flow[j, i] += amount
    return bound
