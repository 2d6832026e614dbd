"""From a library to a hundred or so candidates for a phrase: each stage looks at fewer, and harder."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from byear.arrays import BoolArray, FloatArray
from byear.melody.encoder import LISTS, embed_hum
from byear.melody.hum import Hum
from byear.melody.retrieval.candidates import Candidates, best, by_scan, by_windows
from byear.melody.retrieval.coarse_dtw import coarse_dtw
from byear.melody.retrieval.excerpts import Excerpts, width_for, width_with_fills
from byear.melody.retrieval.window_index import Segments

_SCAN_CELLS = 10_000_000
"""Up to this product of the hum's frames and the library's, DTW also goes over everything. That is some
fifty songs, whose windows the probed lists may miss; among more, the scan found nothing that they didn't."""
_COMPARISONS = 20_000_000
"""About how many times a window of the hum is compared with a stored one."""
_SAME_PASSAGE_FRAMES = 12
_SIMILARITY_PER_COST = 0.01
"""What a unit of coarse DTW's cost weighs against the windows' similarity; set on the benchmark queries."""


@dataclass(frozen=True)
class Effort:
    """How much each stage lets through, for each phrase of a hum."""

    probes: int
    """Inverted lists searched for each window."""
    neighbours: int
    """Stored windows taken from them, in all."""
    candidates: int
    """Candidates that get the coarse DTW."""
    scanned: int
    """Candidates added by DTW over everything; 0 for no such scan."""
    finalists: int
    """Candidates that go on to the reranker."""

    @classmethod
    def suited_to(
        cls,
        phrases: list[Hum],
        segments: Segments,
        allowed: BoolArray,
        *,
        count: int,
        scan: bool | None = None,
    ) -> Self:
        """What it takes to find `count` of the `allowed` tracks.

        It grows with the root of their length, and a hum's phrases share it. The bounds were set by the times
        and the accuracy of benchmarks/hum_scale.py. DTW goes over everything if `scan` says so, and by
        default where that is cheap.
        """
        frames, sung = int(segments.track_frames[allowed].sum()), sum(map(len, phrases))
        scan = frames * sung <= _SCAN_CELLS if scan is None else scan
        size, share = frames**0.5, len(phrases) ** -0.5
        return cls(
            probes=int(np.clip(_COMPARISONS * LISTS / (segments.windows * 2 * sung * share), 2, 64)),
            neighbours=max(int(share * np.clip(15 * size, 12_000, 100_000)), 40 * count),
            candidates=max(int(share * np.clip(1.25 * size, 700, 4000)), 4 * count),
            scanned=max(count, int(share * 150)) if scan else 0,
            finalists=max(int(share * np.clip(size / 50, 160, 300)), 3 * count),
        )

    def lighter(self) -> Effort:
        """For a second try at what has been looked up already."""
        return Effort(
            self.probes // 3 + 1, self.neighbours // 3, self.candidates // 3, 0, self.finalists // 3
        )


@dataclass(frozen=True)
class Finalists:
    """The candidates that passed every stage, each with an excerpt that is centred on it."""

    candidates: Candidates
    excerpts: Excerpts
    coarse_cost: FloatArray


def finalists(phrase: Hum, segments: Segments, allowed: BoolArray, effort: Effort) -> Finalists | None:
    """Where in the `allowed` tracks a phrase may lie; None if its lists hold nothing of them."""
    if not (found := _proposed(phrase, segments, allowed, effort)):
        return None
    excerpts = segments.cut(found.track, middle=found.middle, tempo=found.tempo, width=width_for(len(phrase)))
    cost = coarse_dtw(phrase, excerpts)
    score = found.score - _SIMILARITY_PER_COST * cost
    kept = best(found, score, count=effort.finalists, each=3, apart=_SAME_PASSAGE_FRAMES)
    # Windows take what the band plays between two lines for a slower tempo. The reranker leaps over it.
    found = replace(found, tempo=np.minimum(found.tempo, found.tempo**0.5))[kept]
    excerpts = segments.cut(
        found.track, middle=found.middle, tempo=found.tempo, width=width_with_fills(len(phrase))
    )
    return Finalists(found, excerpts, cost[kept])


def _proposed(phrase: Hum, segments: Segments, allowed: BoolArray, effort: Effort) -> Candidates:
    windows = embed_hum(phrase, probes=effort.probes)
    frames, near, scanned = segments.track_frames * allowed, [], []
    for index, tracks in segments:
        if not (share := frames[tracks].sum() / frames.sum()):
            continue
        neighbours = int(effort.neighbours * share / len(windows.vectors)) + 4
        found = by_windows(index, phrase, windows, allowed[tracks], neighbours=neighbours)
        found = found[best(found, found.score, count=effort.candidates, each=4, apart=_SAME_PASSAGE_FRAMES)]
        near.append(replace(found, track=found.track + tracks.start))
        if effort.scanned:
            found = by_scan(index, phrase, windows, allowed[tracks], count=effort.scanned)
            scanned.append(replace(found, track=found.track + tracks.start))
    found = Candidates.joined(near)
    return Candidates.joined([found[np.argsort(-found.score, kind="stable")[: effort.candidates]], *scanned])
