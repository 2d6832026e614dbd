"""Whether two recordings are copies, which one to keep, and why.

A copy lacks nothing of the other and adds nothing. The one exception is damage, which takes sound away
and puts none in its place; so a damaged file is a copy of a sound one that has all that it has.
"""

from collections.abc import Sequence
from typing import NamedTuple

from byear.quality.faults import live_channel
from byear.quality.findings import CUT, GAP, OTHER, Change, Comparison, Measures
from byear.quality.ranking import (
    MORE_TREBLE,
    Advantage,
    Encoded,
    advantage,
    cleaner_side,
    has_doubtful_treble,
    is_close,
    is_coarse,
    is_equalised,
    is_same_sound,
)

COPY, EXCERPT, NEAR_MISS = "copy", "excerpt", "near miss"
DIFFERENT = "sounds different"
UNDECIDED = "can't tell which sounds better", "sounds as good"
_SAME, _GARBLED = "the same sound", "seems to have a garbled frame"
_DROPOUT_SECONDS = 0.125  # the shortest words take longer
_FRAME_SECONDS = 0.07
_BLUR_SECONDS = 0.15  # the frames that find a difference reach beyond it
_DAMAGE_SECONDS = 0.6  # all that an error in the data can spoil: a few frames, and the seams
_SUSPECT_SECONDS = 2.0  # a longer difference says nothing of which one was tampered with
_THROUGHOUT = 0.15  # of the length; a shaker is heard only at its strokes
_EDGE_SECONDS = 0.3  # errors at the very ends come of a tag, or of cutting an MP3
# Lacking more than the first of the other's ends is being cut short; more than the others, an excerpt.
_CUT_SHORT_SECONDS, _EXCERPT_SECONDS, _HUSHED_SECONDS = 0.25, 1.5, 8
_EDITS = {GAP: "is silent", CUT: "skips a part", OTHER: DIFFERENT}


class Verdict(NamedTuple):
    relation: str
    """`COPY`, `EXCERPT` (of the `better` side) or `NEAR_MISS`."""
    better: int | None
    """The side to keep, or None if the sound doesn't say."""
    merit: str = ""
    """Of the better side."""
    fault: str = ""
    """Of the other; for a near miss, how they differ."""
    loses_sound: bool = False
    """Whether a copy is damaged, or lacks something that can be heard."""


def judge(ours: Encoded, theirs: Encoded, comparison: Comparison) -> Verdict:
    measures = ours.measures, theirs.measures
    changes = [each for each in comparison.changes if not _is_blip(each, comparison)]
    blame = [_damaged_side(change, (ours, theirs), comparison) for change in changes]
    lacks = [
        comparison.audible_beyond[1 - side] > _CUT_SHORT_SECONDS
        or comparison.hushed_beyond[1 - side] > _HUSHED_SECONDS
        for side in (0, 1)
    ]
    flaws = [
        _flaw(measures[side], [c for c, s in zip(changes, blame, strict=True) if s == side], comparison, side)
        or ("is cut short" if lacks[side] else "")
        for side in (0, 1)
    ]
    edge = advantage(ours, theirs, comparison)
    fuller = edge.side if edge and edge.loses_sound else None
    sound = None if bool(flaws[0]) == bool(flaws[1]) else flaws.index("")

    if edits := [change for change, side in zip(changes, blame, strict=True) if side is None]:
        damaged = [side for side in (0, 1) if side in blame]
        intact = 1 - damaged[0] if len(damaged) == 1 else sound
        share = sum(each.end - each.start for each in edits) / (comparison.end - comparison.start)
        plainer = cleaner_side(comparison)
        if intact is None and plainer is not None and share > _THROUGHOUT and is_close(comparison):
            return Verdict(NEAR_MISS, plainer, fault=DIFFERENT)
        return _edited(edits, intact, fuller)
    for side in (0, 1):
        beyond = (
            comparison.audible_beyond[side] > _EXCERPT_SECONDS
            or comparison.hushed_beyond[side] > _HUSHED_SECONDS
        )
        if beyond and not lacks[side]:
            return Verdict(EXCERPT, side)
    if is_equalised(ours, theirs, comparison):
        return Verdict(NEAR_MISS, fuller if sound is None else sound, "", "is equalised differently")
    if all(lacks[side] or side in blame for side in (0, 1)):
        return Verdict(NEAR_MISS, None, "", "lacks one part and has another")
    if sound is None and (blame or any(lacks)):  # both are flawed, but one lacks nothing of the other
        sound = 1 - (blame[0] if blame and blame[0] is not None else lacks.index(True))
    if sound is None:
        return _of_undamaged((ours, theirs), comparison, edge)
    merit = "less damaged" if flaws[sound] else "undamaged"
    if edge and edge.side != sound and edge.loses_sound:
        return Verdict(NEAR_MISS, sound, merit, f"{flaws[1 - sound]}, but has {edge.merit}")
    return Verdict(COPY, sound, merit, flaws[1 - sound], loses_sound=True)


def _of_undamaged(both: Sequence[Encoded], comparison: Comparison, edge: Advantage | None) -> Verdict:
    """Nothing is spare for a file whose lead is in doubt: the other's noise may hide its fault."""
    doubted = [_is_inside(each.measures.doubts, comparison, side) for side, each in enumerate(both)]
    trusted = doubted.index(False) if doubted.count(True) == 1 else None
    if edge is None and is_same_sound(comparison):
        return Verdict(COPY, trusted, _SAME, _SAME if trusted is None else _GARBLED)
    if trusted is not None and not is_same_sound(comparison) and (edge is None or edge.side != trusted):
        return Verdict(NEAR_MISS, trusted, fault=_GARBLED)
    if edge is None:
        return Verdict(COPY, None, *UNDECIDED)
    if edge.merit == MORE_TREBLE and has_doubtful_treble(both[0], both[1], comparison, edge.side):
        return Verdict(NEAR_MISS, 1 - edge.side, fault="has more treble, but noise or clipping too")
    return Verdict(COPY, *edge)


def _is_blip(change: Change, comparison: Comparison) -> bool:
    """A coarse codec gets a single frame wrong now and then."""
    return is_coarse(comparison) and change.kind == OTHER and change.end - change.start < _FRAME_SECONDS


def _damaged_side(change: Change, both: Sequence[Encoded], comparison: Comparison) -> int | None:
    """The side whose damage this change is, or None if it may be an edit."""
    for side in (change.side, 1 - change.side):
        start = comparison.second_of(side, change.start)
        measures = both[side].measures
        is_near = any(abs(error - start) < _DAMAGE_SECONDS for error in measures.errors + measures.doubts)
        # Damage takes sound away. It alters it only in a lossy file, whose decoder doesn't check its frames.
        is_loss = change.side == side and change.kind != OTHER
        can_be = is_loss or (not both[side].lossless and change.seconds < _FRAME_SECONDS)
        if is_near and can_be and max(change.end - change.start, change.seconds) < _DAMAGE_SECONDS:
            return side
    is_brief = (
        change.seconds <= _DROPOUT_SECONDS and change.end - change.start < change.seconds + _BLUR_SECONDS
    )
    return change.side if change.kind == GAP and is_brief else None


def _is_inside(seconds: Sequence[float], comparison: Comparison, side: int) -> bool:
    """Whether any of these seconds of one side lies well within the overlap."""
    first, last = comparison.start + _EDGE_SECONDS, comparison.end - _EDGE_SECONDS
    return any(first < each - side * comparison.offset < last for each in seconds)


def _flaw(measures: Measures, damage: Sequence[Change], comparison: Comparison, side: int) -> str:
    if _is_inside(measures.errors + (measures.doubts if damage else []), comparison, side):
        return "has damaged frames"
    if damage:
        return "has dropouts" if damage[1:] else "has a dropout"
    if live_channel(measures) is not None:
        return "has a dead channel"
    return "is cut short" if measures.incomplete else ""


def _edited(edits: Sequence[Change], sound: int | None, fuller: int | None) -> Verdict:
    """The one that is `sound` leads; or else the one that seems untouched; or the one that is `fuller`."""
    is_local = all(each.kind != OTHER or each.end - each.start < _SUSPECT_SECONDS for each in edits)
    lean = sum(2 * each.side - 1 for each in edits)
    untouched = int(lean < 0) if is_local and lean else None
    better = next((side for side in (sound, untouched, fuller) if side is not None), None)
    kinds = {each.kind if better == 1 - each.side else OTHER for each in edits}
    kind = kinds.pop() if len(kinds) == 1 else OTHER
    return Verdict(NEAR_MISS, better, fault=_EDITS[kind])
