"""The inner loops of `sketch`, apart from it so that building the index needs no compiler."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from byear.arrays import Array, IntArray
from byear.kernels import kernel


def _typed_bit_count(_: Any, word: Any) -> Any:
    """numba has no `np.bitwise_count`, so this asks for the processor's own instruction."""
    return word(word), lambda _, builder, __, arguments: builder.ctpop(*arguments)


_bit_count = intrinsic(_typed_bit_count)


@kernel
def hamming(variants: Array, signatures: Array, rows: IntArray, distances: Array) -> None:
    """Fills in the bits by which each of the `rows` of `signatures` differs from all of each variant's."""
    for place in range(len(rows)):
        row = rows[place]
        for variant in range(len(variants)):
            count = np.uint64(0)
            for part in range(variants.shape[1]):
                for word in range(variants.shape[2]):
                    count += _bit_count(signatures[row, word] ^ variants[variant, part, word])
            distances[place, variant] = count


@kernel
def scan(table: Array, codes: Array, spans: IntArray, warp: np.int16) -> IntArray:
    """The best local alignment for each row of `spans`: a first code, the one after the last, and a key.

    Each code advances the query by two moments or, at the price `warp`, by one or three. Narrow integers
    throughout let a register hold 16 or 32 cells.
    """
    moments = table.shape[1]
    last, this = np.zeros(moments + 3, np.int16), np.zeros(moments + 3, np.int16)
    scores = np.empty(len(spans), np.int16)
    for span in range(len(spans)):
        last[:] = 0
        best, semitones = np.int16(0), spans[span, 2]
        for at in range(spans[span, 0], spans[span, 1]):
            # Twelve bits written twice and shifted are those pitch classes moved down to the query's key.
            code = np.int64(codes[at])
            harmony, melody = (code & 4095) * 4097 >> semitones, (code >> 12 & 4095) * 4097 >> semitones
            a, b = harmony & 63, 64 + (harmony >> 6 & 63)
            c, d, e = 128 + (melody & 63), 192 + (melody >> 6 & 63), 256 + (code >> 24)
            for j in range(moments):
                gain = np.int8(table[a, j] + table[b, j] + table[c, j] + table[d, j] + table[e, j])
                before = max(last[j + 1], np.int16(max(last[j], last[j + 2]) - warp))
                score = max(np.int16(before + gain), np.int16(0))
                this[j + 3] = score
                best = max(best, score)
            last, this = this, last
        scores[span] = best
    return scores
