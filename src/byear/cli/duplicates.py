"""`byear duplicates`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from byear.cli import options
from byear.cli.output import clock, count, open_library, print_json, print_track, safe, say
from byear.cli.pipes import print_paths, with_standard_input
from byear.errors import UsageError
from byear.filters import Filters
from byear.serialise import to_json

if TYPE_CHECKING:
    from byear.results import Track
    from byear.search.duplicates import Group, NearMiss

_SHOWN_DIFFERENCES = 3


def command(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...", help="Ask only which of these files, added or not, you already have."
        ),
    ] = None,
    *,
    prefer: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER", help="Of copies that sound as good, keep this folder's. May be repeated."
        ),
    ] = None,
    spare: Annotated[
        bool, typer.Option("--spare", help="Print only the spare files' paths, one a line.")
    ] = False,
    null: Annotated[
        bool, typer.Option("-0", "--null", help="With --spare: end each path with a NUL.")
    ] = False,
    filters: options.FilterOptions,
    as_json: options.JsonOption = False,
    library: options.LibraryOption = None,
) -> None:
    """List the recordings that you have more than once, the best copy first. Deletes nothing."""
    if null and not spare:
        raise UsageError("-0 goes with --spare.")
    if spare and as_json:
        raise UsageError("--json doesn't go with --spare.")
    given = with_standard_input(paths or [])
    if len(names := [each for each in given if isinstance(each, str)]) < len(given):
        raise UsageError("`duplicates -` reads a list of files, not audio.")
    with open_library(library, job="identify", **filters) as opened:
        groups = opened.duplicates(
            names or None,
            prefer=prefer or (),
            on_skip=lambda failure: say(f"Left out {failure.path}: {failure.reason}"),
            **filters,
        )
    if spare:
        print_paths(
            (path for group in groups for path in group.spare), options.Printing(paths=True, null=null)
        )
    for group in () if spare else groups:
        print_json(_group_as_json(group), decimals=3) if as_json else _print_group(group)
    say(_summary(groups) if groups else _none_found(filters, were_paths_given=bool(names)))


def _summary(groups: Sequence[Group]) -> str:
    sizes = [copy.track.size for group in groups for copy in group.copies if copy.spare]
    parts = [
        f"{count(len(sizes), 'spare file')} ({sum(sizes) / 1e6:,.1f} MB)",
        count(sum(len(group.excerpts) for group in groups), "excerpt"),
    ]
    if near_misses := sum(len(group.near_misses) for group in groups):
        parts.append(f"{near_misses:,} near {'miss' if near_misses == 1 else 'misses'}")
    return f"{count(len(groups), 'group')}: {', '.join(parts)}."


def _none_found(filters: Filters, *, were_paths_given: bool) -> str:
    if were_paths_given:
        return (
            f"No duplicates of these in the library{', within the filters' if any(filters.values()) else ''}."
        )
    if under := filters.get("under"):
        return (
            f"No duplicates within {under}: only there was searched. "
            f"To search the whole library for its files: byear duplicates {shlex.quote(str(under))}"
        )
    return "No duplicates within these filters." if any(filters.values()) else "No duplicates."


def _group_as_json(group: Group) -> dict[str, Any]:
    """Each file is one object, with the track's fields and its own."""

    def flat(entry: object) -> dict[str, Any]:
        fields: dict[str, Any] = to_json(entry, sparse=True)
        if "offset" in fields:  # a track's own `offset` is its place in its file
            fields["offset_from_best"] = fields.pop("offset")
        return {**fields.pop("track"), **fields}

    return {
        "tracks": group.tracks,
        "reason": group.reason,
        "spare": group.spare,
        **{name: list(map(flat, getattr(group, name))) for name in ("copies", "excerpts", "near_misses")},
    }


def _print_group(group: Group) -> None:
    def line(role: str, track: Track, note: str) -> None:
        rate = "" if track.is_midi else f" {track.bit_rate / 1000:.0f} kb/s"
        place = f" at {clock(track.offset)} of its file" if track.is_span else ""
        print_track(f"{role:7}", track, safe(f"{track.codec}{rate}, {clock(track.seconds)}{place} {note}"))

    line("best", group.tracks[0], f"({group.reason})")
    for copy in group.copies:
        line("copy" if copy.spare else "also", copy.track, f"({copy.reason})")
    for excerpt in group.excerpts:
        line("excerpt", excerpt.track, f"from {clock(excerpt.start)}")
    for near_miss in group.near_misses:
        line("differs", near_miss.track, f"({near_miss.reason}{_places(near_miss)})")
    print()


def _places(near_miss: NearMiss) -> str:
    places = [
        clock(each.start) if each.end - each.start < 1 else f"{clock(each.start)}–{clock(each.end)}"
        for each in near_miss.differences
    ]
    more = len(places) - _SHOWN_DIFFERENCES
    return (
        f" at {', '.join(places[:_SHOWN_DIFFERENCES])}{f' and {more} more' if more > 0 else ''}"
        if places
        else ""
    )
