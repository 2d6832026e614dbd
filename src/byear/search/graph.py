"""The connected components of sounds that are linked in pairs, as copies or as versions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence


def components(starts: Iterable[int], pairs: Iterable[Sequence[int]]) -> Iterator[list[int]]:
    """Each set that `pairs` join to any of `starts`, once. A start that is in no pair is a set by itself."""
    neighbours: dict[int, list[int]] = defaultdict(list)
    for one, other in pairs:
        neighbours[one].append(other)
        neighbours[other].append(one)
    seen = set()
    for start in starts:
        if start not in seen:
            seen.add(start)
            for each in (members := [start]):
                members += [other for other in dict.fromkeys(neighbours[each]) if other not in seen]
                seen.update(neighbours[each])
            yield members
