"""A researcher's own method, as a search."""

import math
import os
from collections.abc import Callable, Iterable
from inspect import signature
from itertools import islice
from pkgutil import resolve_name
from typing import Any, SupportsFloat

from byear.catalog.scan import is_there
from byear.collection import Collection, check_top
from byear.errors import UsageError
from byear.filters import Where
from byear.results import AnyPath, Match, Track

Ranking = Iterable[tuple[Track | AnyPath, float]]
"""Tracks, or their paths, each with a score from 0 to 1, the best first."""


def load_method(name: str) -> Callable[[Any, Any], Ranking]:
    """The function `package.module:name`, which takes a `Library` and a query. Importing it runs its code."""
    try:
        function: Callable[[Any, Any], Ranking] = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UsageError(f"the method {name!r} can't be imported: {error}.") from error
    try:
        signature(function).bind("library", "query")
    except (TypeError, ValueError) as error:
        raise UsageError(
            f"the method {name!r} isn't a function of a library and a query: {error}."
        ) from error
    return function


def as_matches(
    collection: Collection, ranking: Ranking, *, top: int, where: Where, skip: Iterable[Track]
) -> list[Match]:
    """The first `top` of a ranking that are in the library, there, within `where`, and not in `skip`."""
    check_top(top)
    if not isinstance(ranking, Iterable):
        raise _not_pairs(ranking)
    seen = {track.id for track in skip}

    def matches() -> Iterable[Match]:
        for entry in ranking:
            named, score = _checked(entry)
            tracks = (
                [named]
                if isinstance(named, Track)
                else collection.tracks.at(named)
                if is_there(named)
                else []
            )
            for track in collection.tracks.with_ids([each.id for each in tracks], where):
                if track.id not in seen and is_there(track.path):
                    seen.add(track.id)
                    yield Match(**vars(track), score=min(max(score, 0.0), 1.0))

    return list(islice(matches(), top))


def _checked(entry: object) -> tuple[Track | AnyPath, float]:
    match entry:
        case (Track() | str() | os.PathLike() as named, SupportsFloat() as score) if math.isfinite(score):
            return named, float(score)
    raise _not_pairs(entry)


def _not_pairs(given: object) -> UsageError:
    return UsageError(f"a method gives pairs of a track and its score, not {given!r:.80}.")
