"""The compiled loops of `emd`. Rows `i` supply weight, columns `j` demand it, and both total the same."""

import numpy as np

from byear.arrays import FloatArray
from byear.kernels import kernel

FAR = 1e300
"""Stands for infinity, which fast arithmetic may not see."""
_CRUMB = 1e-13
"""Less weight than this is rounding error."""
_MARGIN = 1 + 1e-9
"""A bound prunes only when it clears the limit by more than rounding error."""
_BLUR = 0.25
_ROUNDS = 20
_PATIENCE = 20
"""After so many pivots a node, ties may be making a cycle, and edges are taken in order (Bland's rule)."""


@kernel
def _tighten(
    supply: FloatArray, demand: FloatArray, costs: FloatArray, u: FloatArray, v: FloatArray
) -> float:
    """Set `u` to the highest prices that `v` allows, then `v` likewise. Returns the bound they give."""
    m, n = costs.shape
    bound = 0.0
    for i in range(m):
        price = FAR
        for j in range(n):
            price = min(price, costs[i, j] - v[j])
        u[i] = price
        bound += supply[i] * price
    v[:] = FAR
    for i in range(m):
        price = u[i]
        for j in range(n):
            v[j] = min(v[j], costs[i, j] - price)
    for j in range(n):
        bound += demand[j] * v[j]
    return bound


@kernel
def lower_bound(
    supply: FloatArray, demand: FloatArray, costs: FloatArray, limit: float, v: FloatArray
) -> float:
    """A lower bound on the least work, with its column prices in `v`.

    The first prices are the distances to the nearest neighbours. Unless those pass `limit`, Sinkhorn's
    scaling of a blurred problem guesses better ones. A poor guess loosens the bound but can't break it.
    """
    m, n = costs.shape
    u = np.empty(m)
    v[:] = 0
    bound = _tighten(supply, demand, costs, u, v)
    if bound > limit:
        return bound
    blur = _BLUR * abs(bound) + 1e-9
    affinity, scale, taken = np.empty((m, n)), np.ones(n), np.empty(n)
    for i in range(m):
        price = u[i]
        for j in range(n):
            # exp(-x) as (1 - x / 256) ** 256, which vectorises.
            power = max(1 - (costs[i, j] - price - v[j]) / (256 * blur), 0.45)
            for _ in range(8):
                power *= power
            affinity[i, j] = power
    for _ in range(_ROUNDS):
        taken[:] = 0
        for i in range(m):
            sent = 0.0
            for j in range(n):
                sent += affinity[i, j] * scale[j]
            u[i] = (supply[i] + _CRUMB) / sent
        for i in range(m):
            share = u[i]
            for j in range(n):
                taken[j] += affinity[i, j] * share
        for j in range(n):
            scale[j] = (demand[j] + _CRUMB) / taken[j]
    for j in range(n):
        v[j] += blur * np.log(scale[j])
    return max(bound, _tighten(supply, demand, costs, u, v))


@kernel
def solve(
    supply: FloatArray, demand: FloatArray, costs: FloatArray, v: FloatArray, flow: FloatArray
) -> float:
    """The least work, by the dual simplex method from any column prices `v`. Fills `flow`.

    Rows and columns are the nodes of a tree whose edges have u_i + v_j = d_ij. The tree fixes the flow:
    an edge carries the surplus of the nodes below it. While an edge would carry weight backward, it is
    swapped for the cheapest that can carry it forward. At first the columns hang from an extra root, by
    edges that must end up carrying nothing.
    """
    m, n = costs.shape
    root = m + n
    u, least = np.empty(m), np.empty(n)
    parent, order = np.full(root + 1, root, np.uint32), np.empty(root, np.uint32)  # parents before children
    path, moved = np.empty(root, np.uint32), np.empty(root + 1, np.uint32)
    surplus, size, below = np.zeros(root + 1), np.zeros(root + 1), np.zeros(root + 1, np.uint32)
    for j in range(n):
        order[j] = m + j
    for i in range(m):
        u[i], order[n + i] = FAR, i
        for j in range(n):
            if costs[i, j] - v[j] < u[i]:
                u[i], parent[i] = costs[i, j] - v[j], m + j

    pivots = 0
    while True:
        # The edge to leave: the one with the most backward flow for the size of its cut.
        for i in range(m):
            surplus[i], size[i] = supply[i], 1
        for j in range(n):
            surplus[m + j], size[m + j] = -demand[j], 1
        for place in range(root):
            node = order[np.uint32(root - 1 - place)]
            surplus[parent[node]] += surplus[node]
            size[parent[node]] += size[node]
        leaving, steepest = root, 0.0
        for k in range(root):
            backward = abs(surplus[k]) if parent[k] == root else -surplus[k] if k < m else surplus[k]
            steepness = backward * backward / (size[k] * (root + 1 - size[k]))
            if pivots > _PATIENCE * root:
                steepness = 1 / (1.0 + min(k, parent[k]) * (root + 1) + max(k, parent[k]))
            steepness = steepness if backward > _CRUMB and size[k] < root else 0.0
            if steepness > steepest:
                leaving, steepest = k, steepness
        if leaving == root:
            break
        pivots += 1

        # The edge to enter: the cheapest from a row on the side with a surplus to a column on the other.
        for node in order:
            below[node] = below[parent[node]] | (node == leaving)
        sending = np.uint32(surplus[leaving] > 0)
        count = 0
        for i in range(m):
            path[np.uint32(count)] = i
            count += below[i] == sending
        least[:] = FAR
        for k in range(count):
            sender = path[k]
            price = u[sender]
            for j in range(n):
                least[j] = min(least[j], costs[sender, j] - price)
        step, column, row, cheapest = FAR, 0, 0, FAR
        for j in range(n):
            slack = least[j] - v[j] if below[m + j] != sending else FAR
            if slack < step:
                step, column = slack, j
        for k in range(count):
            if costs[path[k], column] - u[path[k]] < cheapest:
                cheapest, row = costs[path[k], column] - u[path[k]], path[k]
        step = step if sending else -step
        for i in range(m):
            u[i] += step * below[i]
        for j in range(n):
            v[j] -= step * below[m + j]

        # Hang the subtree from the new edge, which turns the path to its old top upside down.
        inner, outer = (row, m + column) if sending else (m + column, row)
        length = 0
        while outer != leaving:
            path[length], below[inner] = inner, 2
            length += 1
            parent[inner], outer, inner = outer, inner, np.int64(parent[inner])
        kept = count = 0
        for place in range(root):
            node = order[place]
            order[np.uint32(kept)] = moved[np.uint32(count)] = node
            kept += below[node] == 0
            count += below[node] == 1
        for k in range(length):
            order[np.uint32(kept + k)] = path[k]
        for k in range(count):
            order[np.uint32(kept + length + k)] = moved[k]

    flow[:] = work = 0.0
    for k in range(root):
        if parent[k] != root:
            i, j = min(k, parent[k]), max(k, parent[k]) - m
            flow[i, j] = abs(surplus[k])
            work += flow[i, j] * costs[i, j]
    return work


@kernel
def solve_nearest(
    supplies: FloatArray, demand: FloatArray, costs: FloatArray, best: FloatArray
) -> FloatArray:
    """Solve many problems in order of their bounds, until no more can enter `best`; the others get `FAR`."""
    tracks, m, n = costs.shape
    bounds, prices, flow = np.empty(tracks), np.empty((tracks, n)), np.empty((m, n))
    for track in range(tracks):
        bounds[track] = lower_bound(supplies[track], demand, costs[track], best[-1], prices[track])
    distances = np.full(tracks, FAR)
    for _ in range(tracks):
        track = int(bounds.argmin())
        if bounds[track] > best[-1] * _MARGIN + 1e-9:
            break
        bounds[track] = 2 * FAR
        distances[track] = distance = solve(supplies[track], demand, costs[track], prices[track], flow)
        for place in range(len(best)):
            best[place], distance = min(best[place], distance), max(best[place], distance)
    return distances
