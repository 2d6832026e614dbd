"""From a query to the tracks that agree with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from byear.arrays import BoolArray
from byear.harmony.candidates import EFFORT_FOR_SURE_VERSIONS, Candidate, Effort, candidates
from byear.harmony.chroma import FRAME_SECONDS
from byear.harmony.scoring import Agreement, compare, least_convincing
from byear.harmony.sequence import Performance, Section
from byear.harmony.sketch import Sketches

MIN_SECONDS = 8
"""Anything shorter is a motif, which many songs share."""

_REFINED = 3
_TEMPO_STEP = 2 ** (1 / 8)
"""The best few are aligned again at the tempi halfway to the sketch's next ones."""
_LEAST_SURE_SKETCH = 35.0
"""Nearly every convincing version scores more in the sketch, and one unrelated track in 1,000 does."""
_MOST_MISSES = 2
"""After so many candidates that don't convince, the worse ones aren't aligned."""
_MOST_OF_A_SONG = 0.6


@dataclass(frozen=True)
class Ranker:
    sketches: Sketches
    load: Callable[[int], Performance | None]
    """Gives a track by its number, unless it has gone meanwhile."""

    def rank(
        self, query: Performance, allowed: BoolArray, effort: Effort
    ) -> list[tuple[int, Agreement, bool]]:
        """Some of the `allowed` tracks, the best first: each one's agreement, and whether it convinces."""
        least, best = least_convincing(int(allowed.sum()) * query.section_count), dict[int, Agreement]()

        def offer(track: int, agreement: Agreement) -> None:
            if track not in best or agreement.evidence > best[track].evidence:
                best[track] = agreement

        for section in query.sections():
            for track, agreement in self._aligned(
                section, candidates(section, self.sketches, allowed, effort)
            ):
                offer(track, agreement)
        first = max(best, key=lambda track: best[track].evidence, default=None)
        if first is not None and best[first].evidence > least:
            unsure = allowed.copy()
            unsure[[track for track, agreement in best.items() if agreement.evidence > least]] = False
            for track, agreement in self._by_way_of(first, best[first], len(query.chroma), unsure):
                offer(track, agreement)
        ranked = sorted(best.items(), key=lambda item: (-item[1].evidence, item[0] != first))
        return [(track, agreement, agreement.evidence > least) for track, agreement in ranked]

    def sure_versions(self, track: int, among: BoolArray) -> Iterator[tuple[int, Agreement]]:
        """Those `among` the tracks that are convincingly the same song as `track`. Quicker than `rank`."""
        if not among.any() or not (performance := self.load(track)):
            return
        if len(query := performance.section(0)) * FRAME_SECONDS < MIN_SECONDS:
            return
        misses = 0
        for each in candidates(query, self.sketches, among, EFFORT_FOR_SURE_VERSIONS):
            if misses < _MOST_MISSES and each.score > _LEAST_SURE_SKETCH and (section := self._section(each)):
                agreement = compare(query, section, semitones=each.semitones, tempo=each.tempo)
                if agreement and agreement.evidence > least_convincing(1):
                    yield each.track, agreement
                else:
                    misses += 1

    def _aligned(self, query: Section, found: list[Candidate]) -> Iterator[tuple[int, Agreement]]:
        aligned = [
            (agreement, each, section)
            for each in found
            if (section := self._section(each))
            and (agreement := compare(query, section, semitones=each.semitones, tempo=each.tempo))
        ]
        for place, (agreement, each, section) in enumerate(sorted(aligned, key=lambda row: -row[0].evidence)):
            yield each.track, agreement
            if place < _REFINED and not agreement.same_sound:
                for tempo in (each.tempo / _TEMPO_STEP, each.tempo * _TEMPO_STEP):
                    if other := compare(query, section, semitones=each.semitones, tempo=tempo):
                        yield each.track, other

    def _section(self, candidate: Candidate) -> Section | None:
        performance = self.load(candidate.track)
        return performance.section(candidate.section) if performance else None

    def _by_way_of(
        self, track: int, agreement: Agreement, clip_frames: int, among: BoolArray
    ) -> Iterator[tuple[int, Agreement]]:
        """Once a clip has named a track, the whole of that finds versions which the clip can't.

        They must share the clip's passage with it, or most of its length, since it may be a medley.
        """
        frames, *other_sections = self.sketches.frames[self.sketches.tracks == track]
        if other_sections or frames < 2 * clip_frames:
            return
        middle = np.median(agreement.path[:, 1])
        for other, onward in self.sure_versions(track, among):
            begin, end = onward.path[[0, -1], 0]
            if begin < middle < end or end - begin > _MOST_OF_A_SONG * frames * FRAME_SECONDS:
                yield other, agreement.then(onward)
