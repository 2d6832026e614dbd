"""The index: 32 bits for each 0.6 s of a track, and a quick alignment of a query with many such sketches.

The bits are the signs of a section's columns. The query is not rounded: for each value that a group of bits
can take, a table holds its product with every moment of the query, like the query profile of Rognes and
Seeberg (2000). So a code costs five rows of small integers, added in vector registers.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from byear.arrays import Array, FloatArray, IntArray, read_only
from byear.harmony.sequence import Performance, at_tempo, pooled
from byear.harmony.signature import BITS, signature

CODE_FRAMES = 2
"""With codes twice as long, the sketches alone had a MAP of 0.75 for 30 s clips, against 0.84."""
GROUP_BITS = (6, 6, 6, 6, 8)
"""The two halves of the harmony's pitch classes, those of the melody's, and its contour with six cepstra."""

_CODE_BITS = sum(GROUP_BITS)
_UNIT = 14
"""One standard deviation of a similarity, in the integers of a table. No sum of five rows then passes 127."""
_THRESHOLD, _WARP_PENALTY = 0.7, 1.25
"""As in `alignment`, but chosen by the ranks of the faint covers among 3,000 tracks."""
_LANES = 64
"""A row is padded to whole vector registers."""


def build(performances: Iterable[Performance]) -> dict[str, Array]:
    """The codes of all sections end to end; and each section's first code, signature and track."""
    codes, signatures, tracks = [], [], []
    for track, performance in enumerate(performances):
        for section in performance.sections():
            columns = pooled(section.vectors)
            signs = columns[::CODE_FRAMES, :_CODE_BITS] > 0
            codes.append(np.packbits(np.ascontiguousarray(signs), bitorder="little").view("<u4"))
            signatures.append(signature(columns))
            tracks.append(track)
    return {
        "codes": np.concatenate(codes),
        "starts": np.cumsum([0, *map(len, codes)]),
        "signatures": np.array(signatures),
        "tracks": np.array(tracks, np.int32),
    }


class Sketches:
    """The results of `build` for some batches of tracks, with their tracks and sections numbered through."""

    def __init__(self, batches: Sequence[Mapping[str, Array]]) -> None:
        self._batches = batches
        self._first_sections = np.cumsum([0, *(len(batch["tracks"]) for batch in batches)])
        firsts = np.cumsum([0, *(batch["tracks"][-1] + 1 for batch in batches)])
        self.tracks = np.concatenate(
            [each["tracks"] + first for each, first in zip(batches, firsts, strict=False)]
        )
        self.numbers = np.arange(len(self.tracks)) - np.searchsorted(self.tracks, self.tracks)
        """Of each section within its track."""
        self.frames = np.concatenate([np.diff(batch["starts"]) for batch in batches]) * CODE_FRAMES

    def fits(self, variants: Array, sections: IntArray) -> Array:
        """int16 (sections, variants): the bits beyond half that a signature shares with a variant.

        `variants` has shape (variants, parts, words), and the mean over up to 7 parts is taken.
        """
        from byear.harmony.sketch_kernel import hamming

        distances = np.empty((len(sections), len(variants)), np.int16)
        for batch, own, local in self._by_batch(sections):
            hamming(variants, read_only(batch["signatures"]), local, distances[own])
        return np.asarray(BITS // 2 - distances // variants.shape[1])

    def scan(
        self, vectors: FloatArray, sections: IntArray, semitones: IntArray, *, tempo: float
    ) -> FloatArray:
        """The best local alignment of the query's `vectors` with each of the ascending `sections`.

        Scores are in standard deviations.
        """
        from byear.harmony.sketch_kernel import scan

        table, scores = _table(vectors, tempo), np.empty(len(sections), np.float32)
        warp = np.int16(round(_WARP_PENALTY * _UNIT))
        for batch, own, local in self._by_batch(sections):
            spans = np.stack([batch["starts"][local], batch["starts"][local + 1], semitones[own]], axis=1)
            scores[own] = scan(table, read_only(batch["codes"]), spans, warp)
        return scores / _UNIT

    def _by_batch(self, sections: IntArray) -> Iterator[tuple[Mapping[str, Array], slice, IntArray]]:
        """Each batch that has some of the ascending `sections`: their places, and their numbers in it."""
        ends = np.searchsorted(sections, self._first_sections)
        for number in np.flatnonzero(np.diff(ends)).tolist():
            own = slice(ends[number], ends[number + 1])
            yield self._batches[number], own, sections[own] - self._first_sections[number]


def _table(vectors: FloatArray, tempo: float) -> Array:
    """int8 (values of all groups, moments). The moments are half as far apart as the codes."""
    moments = pooled(at_tempo(vectors, tempo))[:, :_CODE_BITS]
    lengths = np.linalg.norm(moments, axis=1, keepdims=True)
    moments *= _UNIT * 1.3 / (lengths + 0.3 * lengths.mean() + 1e-6)
    products = _SIGNS @ np.pad(moments, ((0, -len(moments) % _LANES), (0, 0))).T
    products[-(1 << GROUP_BITS[-1]) :] -= _THRESHOLD * _UNIT
    return np.asarray(np.rint(products, out=products), np.int8)


def _signs() -> FloatArray:
    """A row for each value of each group: its bits as -1 and 1, in that group's columns."""
    blocks, first = [], 0
    for bits in GROUP_BITS:
        signs = (np.arange(1 << bits)[:, None] >> np.arange(bits) & 1) * 2 - 1
        blocks.append(np.pad(signs, ((0, 0), (first, _CODE_BITS - first - bits))))
        first += bits
    return np.vstack(blocks).astype(np.float32)


_SIGNS = _signs()
