"""How one recording stands to another: by its sound, by what else its file holds, and by tags and place."""

from collections.abc import Sequence
from typing import NamedTuple

from byear.quality.findings import CUT, Comparison
from byear.quality.verdict import DIFFERENT, NEAR_MISS, Verdict, judge
from byear.search.duplicates.files import MERITS, File, Standing
from byear.search.duplicates.listening import Comparer, Recording
from byear.search.duplicates.results import Difference

_JOIN_SECONDS = 1.0  # differences closer than this are shown as one
_COMPARABLE = 0.5  # of the longer one's length; two that overlap by less, and differ, are no near miss


class Pair(NamedTuple):
    """Two recordings that are alike, the one to keep first."""

    better: Recording
    worse: Recording
    verdict: Verdict
    offset: float
    """Second `t` of the better is second `t + offset` of the worse."""
    comparison: Comparison | None = None
    side: int = 0
    """Which side of the comparison and the verdict the better one is."""

    @property
    def is_loss(self) -> bool:
        """Whether the verdict itself put them in this order."""
        return self.verdict.better == self.side

    @property
    def how_they_differ(self) -> str:
        """Said of the worse."""
        is_of_the_better = self.verdict.better == 1 - self.side and self.verdict.fault != DIFFERENT
        return f"the best one {self.verdict.fault}" if is_of_the_better else self.verdict.fault

    @property
    def has_cuts(self) -> bool:
        """Whether the offset changes on the way."""
        return any(each.kind == CUT for each in self.comparison.changes) if self.comparison else False

    def turned(self) -> Pair:
        return Pair(self.worse, self.better, self.verdict, -self.offset, self.comparison, 1 - self.side)

    def differences(self) -> tuple[Difference, ...]:
        """In seconds of the better one."""
        joined: list[Difference] = []
        for start, end in self.comparison.differences(self.side) if self.comparison else ():
            if joined and start - joined[-1].end < _JOIN_SECONDS:
                joined[-1] = Difference(joined[-1].start, max(end, joined[-1].end))
            else:
                joined.append(Difference(start, end))
        return tuple(joined)

    def seen_from(self, recording: Recording) -> Pair:
        return self if recording is self.better else self.turned()


def relate(comparer: Comparer, a: Recording, b: Recording, offsets: Sequence[float]) -> Pair | None:
    """None if they aren't alike after all. `offsets` are rough guesses of how much later `b` is."""
    if a.id > b.id:  # so that what is kept serves both ways round
        a, b, offsets = b, a, [-offset for offset in offsets]
    both, comparison, offset = (a, b), None, offsets[0]
    if a.track.is_midi or a.extra or b.extra:
        verdict = _unheard(a, b)
    elif comparison := comparer.compare(a, b, offsets):
        verdict, offset = judge(comparer.encoded(a), comparer.encoded(b), comparison), comparison.offset
    else:
        return None
    overlap = min(a.track.seconds, b.track.seconds - offset) - max(-offset, 0)
    if verdict.relation == NEAR_MISS and overlap < _COMPARABLE * max(each.track.seconds for each in both):
        return None
    side = verdict.better
    if side is None:
        side = int(b.files[0].order < a.files[0].order)
        if verdict.relation != NEAR_MISS:
            merit, fault = tie_break(both[side].files[0], both[1 - side].files[0])
            verdict = verdict._replace(merit=f"{verdict.merit}; {merit}", fault=f"{verdict.fault}; {fault}")
    return Pair(both[side], both[1 - side], verdict, offset * (1 - 2 * side), comparison, side)


def tie_break(better: File, worse: File) -> tuple[str, str]:
    """Why one of two files that sound as good is kept, and why the other isn't."""
    reasons = (
        MERITS[name]
        for name, ours, theirs in zip(Standing._fields, better.standing, worse.standing, strict=True)
        if ours != theirs
    )
    return next(reasons, ("first by its path", "later by its path"))


def _unheard(a: Recording, b: Recording) -> Verdict:
    """Of files that hold more than one stream of sound can show, and aren't identical."""
    if a.track.is_midi:
        larger = None if a.track.size == b.track.size else int(b.track.size > a.track.size)
        return Verdict(NEAR_MISS, larger, fault="has the same notes, but other drums, controllers or lyrics")
    if a.extra and b.extra:
        return Verdict(NEAR_MISS, None, fault="holds more than this sound, and that may differ")
    return Verdict(NEAR_MISS, int(bool(a.extra)), fault=f"has {a.extra or b.extra}")
