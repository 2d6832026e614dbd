"""The compiled loops of `dtw`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from byear.arrays import Array, IntArray
from byear.kernels import kernel

FAR = 1 << 30
_BLOCK = 256


@intrinsic  # type: ignore[untyped-decorator]
def _city_block(_context: Any, a: Any, i: Any, b: Any, j: Any, width: Any) -> Any:
    """sum |a[i] - b[j]| over rows of `width` bytes, a constant, as a few vector instructions."""
    if not isinstance(width, types.IntegerLiteral):
        return None
    size = width.literal_value

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        narrow, wide = ir.VectorType(ir.IntType(8), size), ir.VectorType(ir.IntType(32), size)

        def row(kind: Any, array: Any, place: Any) -> Any:
            data = context.make_array(kind)(context, builder, array).data
            rows = builder.bitcast(data, narrow.as_pointer())
            return builder.zext(builder.load(builder.gep(rows, [place]), align=1), wide)

        gaps = builder.sub(row(a, *values[:2]), row(b, *values[2:4]))
        gaps = builder.select(builder.icmp_signed("<", gaps, wide(None)), builder.sub(wide(None), gaps), gaps)
        add = get_or_insert_function(
            builder.module, ir.FunctionType(wide.element, [wide]), f"llvm.vector.reduce.add.v{size}i32"
        )
        return builder.call(add, [gaps])

    return types.int32(a, types.intp, b, types.intp, width), generate


@kernel
def _distances(query: Array, codes: Array, first: int, count: int, out: IntArray) -> None:
    for i in range(len(query)):
        row = out[i]
        if query.shape[1] == 256:
            for j in range(count):
                row[j] = _city_block(query, i, codes, first + j, 256)
        else:
            for j in range(count):
                row[j] = _city_block(query, i, codes, first + j, 32)


@kernel
def best_paths(query: Array, codes: Array, spans: IntArray) -> IntArray:
    """For each span, the least cost and the segment at which that path ends.

    The table has a row for each of the query's segments. A row depends on earlier rows alone, so its loop
    vectorises. A long span goes by in blocks, and each row begins with the last two cells of its last block.
    """
    rows = len(query)
    paths = np.full((len(spans), 2), FAR)
    costs, table = np.empty((rows, _BLOCK), np.int32), np.empty((rows, _BLOCK + 2), np.int32)
    for span in range(len(spans)):
        table[:, :2] = FAR
        for first in range(spans[span, 0], spans[span, 1], _BLOCK):
            count = min(_BLOCK, spans[span, 1] - first)
            _distances(query, codes, first, count, costs)
            for j in range(count):
                table[0, j + 2] = costs[0, j]
            for i in range(1, rows):
                cost, held = costs[i], costs[i - 1]
                now, before, earlier = table[i], table[i - 1], table[max(i - 2, 0)]
                for j in range(count):
                    stay = np.int32(held[j] + min(earlier[j + 1], earlier[j])) if i > 1 else held[j]
                    now[j + 2] = cost[j] + min(before[j + 1], before[j], stay)
            for j in range(count):
                if table[rows - 1, j + 2] < paths[span, 0]:
                    paths[span, 0], paths[span, 1] = table[rows - 1, j + 2], first + j
            for i in range(rows):
                table[i, 0], table[i, 1] = table[i, count], table[i, count + 1]
    return paths


@kernel
def agreeing(query: Array, classes: Array, spans: IntArray, votes_needed: int, slack: int) -> IntArray:
    """Rows of (first, stop, span): the passages of each span with enough of the query's classes, merged."""
    rows, count = len(query), 0
    passages = np.empty((np.abs(spans[:, 1] - spans[:, 0]).sum() // rows + len(spans), 3), np.int64)
    votes = np.empty(_BLOCK, np.int16)
    for span in range(len(spans)):
        start, stop = spans[span]
        for first in range(start, stop, _BLOCK):
            votes[:] = 0
            for i in range(rows):
                heard, wanted = classes[first + i : min(first + i + _BLOCK, stop)], query[i]
                for j in range(len(heard)):
                    votes[j] += heard[j] == wanted
            for j in range(_BLOCK):
                if votes[j] >= votes_needed:
                    begin, end = max(first + j - slack, start), min(first + j + rows + slack, stop)
                    if count == 0 or passages[count - 1, 2] != span or passages[count - 1, 1] < begin:
                        passages[count, 0], passages[count, 2] = begin, span
                        count += 1
                    passages[count - 1, 1] = end
    return passages[:count]
