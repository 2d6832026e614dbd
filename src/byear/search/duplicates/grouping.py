"""Sorts recordings that are alike into groups of copies, and gives each its excerpts and near misses.

Only recordings that are linked are compared, so the work grows with the links, and not with the square of a
group. Every copy is compared with its group's best: nothing is spare on another copy's word.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from byear.collection import Collection
from byear.quality.verdict import COPY, EXCERPT, NEAR_MISS, UNDECIDED, Verdict
from byear.results import Failure
from byear.search.duplicates.files import File, Skip
from byear.search.duplicates.links import Link
from byear.search.duplicates.listening import Comparer, Findings, Recording, UnheardError
from byear.search.duplicates.pairs import Pair, relate, tie_break
from byear.search.duplicates.results import Copy, Excerpt, Group, NearMiss
from byear.search.graph import components
from byear.threads import thread_pool

_SAVE_SECONDS = 60


@dataclass(eq=False)
class _Family:
    """A recording and its copies."""

    best: Recording
    copies: list[Pair] = field(default_factory=list)
    """Each with the best."""
    others: list[tuple[_Family, Pair]] = field(default_factory=list)
    """The excerpts and near misses that are shown with it."""

    def members(self) -> Iterator[tuple[Recording, float]]:
        """Each with how much later it is than the best."""
        yield self.best, 0
        yield from ((pair.worse, pair.offset) for pair in self.copies)


def group_all(
    collection: Collection,
    files: Mapping[int, Sequence[File]],
    links: Sequence[Link],
    *,
    is_all: bool,
    on_skip: Skip,
) -> list[Group]:
    """The groups of these files, by key. With `is_all`, what was kept of any other files is dropped."""
    links = [link for link in links if link.ours in files and link.theirs in files]
    links_of = defaultdict(list)
    for link in links:
        links_of[link.ours].append(link)
    findings = Findings(collection)

    def sort_out(keys: Sequence[int]) -> tuple[list[Group], list[Failure]]:
        comparer, failures = Comparer(findings), list[Failure]()
        recordings = [each for key in keys for each in comparer.recordings(files[key], failures)]
        while True:
            try:
                sorter = _Sorter(comparer, recordings, [link for key in keys for link in links_of[key]])
                return sorter.groups(), failures
            except UnheardError as error:
                recordings.remove(error.recording)
                failures += error.failures

    joined = components(files, (link[:2] for link in links))
    work = [keys for keys in joined if keys[1:] or files[keys[0]][1:]]
    meter, groups = collection.meter("Listening", sum(map(len, work))), []
    saved_at = time.monotonic()
    try:
        with thread_pool() as pool:
            for keys, (found, failures) in zip(work, pool.map(sort_out, work), strict=True):
                groups += found
                for failure in failures:
                    on_skip(failure)
                meter.advance(len(keys))
                if time.monotonic() > saved_at + _SAVE_SECONDS:
                    findings.save()
                    saved_at = time.monotonic()
    finally:
        findings.save()
    findings.save(only_used=is_all and not collection.folders.away())
    return groups


def _likeliest_best_first(recording: Recording) -> tuple[bool, int, object]:
    """Starting from the best saves comparisons."""
    return not recording.track.lossless, -recording.track.bit_rate, recording.files[0].order


def _standing(recording: Recording) -> tuple[bool, object]:
    return not recording.track.lossless, recording.files[0].order


class _Sorter:
    def __init__(self, comparer: Comparer, recordings: Sequence[Recording], links: Sequence[Link]) -> None:
        self._comparer, self._pairs = comparer, dict[frozenset[int], Pair | None]()
        self._recordings = sorted(recordings, key=_likeliest_best_first)
        by_key = defaultdict(list)
        for recording in self._recordings:
            by_key[recording.track.key].append(recording)
        self._neighbours: dict[int, list[tuple[Recording, list[float]]]] = defaultdict(list)
        for ours, theirs, offsets in [*links, *(Link(key, key, [0.0]) for key in by_key)]:
            for a, b in ((a, b) for a in by_key[ours] for b in by_key[theirs] if a is not b):
                self._neighbours[a.id].append((b, offsets))
                self._neighbours[b.id].append((a, [-offset for offset in offsets]))

    def groups(self) -> list[Group]:
        family_of: dict[int, _Family] = {}
        for recording in self._recordings:
            while recording.id not in family_of:
                family = self._gather(recording, family_of)
                family_of |= {member.id: family for member, _ in family.members()}
        families = list(dict.fromkeys(family_of.values()))
        for worse, homes in self._homes(families).items():
            for better, pair in homes.items():
                if pair.verdict.relation == NEAR_MISS and pair.comparison and not pair.has_cuts:
                    families += [*self._rehome(worse, better, pair), *self._rehome(better, worse, pair)]
        _attach(families, self._homes(families))
        return [_group(each) for each in families if each.copies or each.others or each.best.files[1:]]

    def _relate(self, a: Recording, b: Recording, offsets: Sequence[float]) -> Pair | None:
        if (both := frozenset((a.id, b.id))) not in self._pairs:
            self._pairs[both] = relate(self._comparer, a, b, offsets)
        return self._pairs[both]

    def _gather(self, seed: Recording, taken: Mapping[int, _Family]) -> _Family:
        """The best copy of `seed` that isn't `taken`, with its own copies."""
        best, have_led, queue = seed, {seed.id}, list(self._neighbours[seed.id])
        family, members = _Family(best), {best.id}
        while queue:
            other, offsets = queue.pop(0)
            pair = None if other.id in members or other.id in taken else self._relate(best, other, offsets)
            if pair is None or pair.verdict.relation != COPY:
                continue
            offset = pair.seen_from(best).offset
            # Slight merits can run in a circle, which ends at the one that would win a tie.
            if pair.better is other and (other.id not in have_led or _standing(other) < _standing(best)):
                queue = [(member, [later - offset]) for member, later in family.members()]
                best, queue = other, queue + self._neighbours[other.id]
                family, members = _Family(best), {best.id}
                have_led.add(best.id)
                continue
            if pair.better is other:
                if pair.verdict.loses_sound:
                    continue
                pair = pair.turned()._replace(verdict=Verdict(COPY, None, *UNDECIDED))
            members.add(other.id)
            family.copies.append(pair)
            queue += [
                (each, [offset + further for further in more]) for each, more in self._neighbours[other.id]
            ]
        return family

    def _rehome(self, family: _Family, rival: _Family, apart: Pair) -> Iterator[_Family]:
        """Takes from `family` the copies that follow its near miss `rival` where the two bests differ.

        A poor copy's noise can hide what sets the two apart, and it mustn't be spare for the wrong one.
        Yields a family for each that `rival` can't take.
        """
        apart = apart.seen_from(family.best)
        offset, places = apart.offset, [(each.start, each.end) for each in apart.differences()]
        for copy in [each for each in family.copies if not each.has_cuts]:
            if self._comparer.follows(copy.worse, rival.best, family.best, [copy.offset, offset], places):
                family.copies.remove(copy)
                pair = self._relate(rival.best, copy.worse, [copy.offset - offset])
                if pair and pair.verdict.relation == COPY and pair.better is rival.best:
                    rival.copies.append(pair)
                else:
                    yield _Family(copy.worse)

    def _homes(self, families: Sequence[_Family]) -> dict[_Family, dict[_Family, Pair]]:
        """For each family, the others that it may be shown with, as the worse of each pair."""
        family_of = {member.id: family for family in families for member, _ in family.members()}
        later = {member.id: offset for family in families for member, offset in family.members()}
        homes: dict[_Family, dict[_Family, Pair]] = defaultdict(dict)
        for member, neighbours in self._neighbours.items():
            for other, offsets in neighbours:
                ours, theirs, shift = family_of[member], family_of[other.id], later[member] - later[other.id]
                if ours is theirs or not (
                    pair := self._relate(ours.best, theirs.best, [shift + each for each in offsets])
                ):
                    continue
                better, worse = family_of[pair.better.id], family_of[pair.worse.id]
                homes[worse][better] = pair
                if pair.verdict.better is None or (pair.verdict.relation == NEAR_MISS and worse.copies):
                    homes[better][worse] = pair.turned()
        return homes


def _attach(families: Sequence[_Family], homes: Mapping[_Family, Mapping[_Family, Pair]]) -> None:
    """Shows each family that is an excerpt or a near miss of others with one of those.

    Those with copies are placed first, and then those that lose to no other: so edits gather round the
    recording that they come from.
    """
    losses = {each: sum(pair.is_loss for pair in homes[each].values()) for each in families}
    leaders: set[_Family] = set()

    def fitness(choice: tuple[_Family, Pair]) -> tuple[bool, bool, float]:
        """An excerpt goes with the longest recording that holds it, and a near miss with the nearest."""
        home, pair = choice
        if pair.verdict.relation == EXCERPT:
            return False, home not in leaders, -home.best.track.seconds
        return True, home not in leaders, sum(each.end - each.start for each in pair.differences())

    for family in sorted(
        families, key=lambda each: (not each.copies, losses[each], each.best.files[0].order)
    ):
        choices = [
            (home, pair)
            for home, pair in homes[family].items()
            if pair.verdict.relation == EXCERPT or home in leaders or (pair.is_loss and not family.copies)
        ]
        if choices:
            home, pair = min(choices, key=fitness)
            home.others.append((family, pair))
        else:
            leaders.add(family)


def _group(family: _Family) -> Group:
    best, *identical = family.best.files
    same = "identical notes" if best.track.is_midi else "identical audio"
    copies = [Copy(file.track, 0.0, f"{same}; {tie_break(best, file)[1]}", file.may_go) for file in identical]
    # The closest rivals come first, and the reason is the one that it took to beat them.
    rivals = sorted(family.copies, key=lambda pair: (pair.verdict.loses_sound, pair.worse.files[0].order))
    for pair in rivals:
        copies += [
            Copy(file.track, pair.offset, pair.verdict.fault, file.may_go) for file in pair.worse.files
        ]
    excerpts, near_misses = [], []
    for other, pair in family.others:
        if pair.verdict.relation == EXCERPT:
            for member, later in other.members():
                excerpts += [Excerpt(file.track, max(-pair.offset - later, 0)) for file in member.files]
        else:
            near_misses.append(
                NearMiss(other.best.track, pair.offset, pair.how_they_differ, pair.differences())
            )
    if rivals:
        reason = rivals[0].verdict.merit
    elif identical:
        reason = f"{same}; {tie_break(best, identical[0])[0]}"
    else:
        reason = "the only copy" if near_misses else "the whole recording"
    return Group(
        tracks=(best.track, *(copy.track for copy in copies if not copy.track.is_span)),
        excerpts=tuple(sorted(excerpts, key=lambda each: (each.start, each.track.path))),
        reason=reason,
        copies=tuple(copies),
        near_misses=tuple(sorted(near_misses, key=lambda each: each.track.path)),
    )
