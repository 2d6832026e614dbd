"""`byear playlist`."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from byear.cli import options
from byear.cli.output import clock, count, name, open_library, print_json, print_track, say
from byear.cli.pipes import print_paths
from byear.errors import QueryError, UsageError
from byear.keys import camelot_code

if TYPE_CHECKING:
    from byear.results import Track

_SUFFIXES = (".m3u8", ".m3u", ".xspf")
_MOST_NAMED = 3


class Player(StrEnum):
    vlc = "vlc"
    mpv = "mpv"
    mpd = "mpd"


def command(
    seeds: Annotated[
        list[str] | None,
        Argument(
            metavar="[TRACK]...",
            help='Where to start: files, "words" of a title, album or artist, or - for standard input.',
        ),
    ] = None,
    unlike: Annotated[
        list[str] | None, Option(metavar="TRACK", help="Steer away from this one. May be repeated.")
    ] = None,
    to: Annotated[str | None, Option(metavar="TRACK", help="Lead smoothly to this one.")] = None,
    tracks: Annotated[int | None, Option(metavar="N", help="The length in tracks (default 20).")] = None,
    minutes: Annotated[float | None, Option(metavar="M", help="The length in minutes.")] = None,
    mix: Annotated[bool, Option("--mix", help="Order it so that tempo and key flow.")] = False,
    per_artist: Annotated[
        int | None, Option(metavar="N", help="At most N tracks by an artist, in place of the usual variety.")
    ] = None,
    repeats: Annotated[
        bool, Option("--repeats", help="Allow other copies, editions and versions of a song.")
    ] = False,
    *,
    filters: options.FilterOptions,
    without: options.WithoutOption = None,
    exclude: options.ExcludeOption = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write it to a .m3u8, .m3u or .xspf file.")
    ] = None,
    as_xspf: Annotated[bool, Option("--xspf", help="Print it as XSPF.")] = False,
    player: Annotated[
        Player | None,
        Option(help="Whose way to name a track of a cue sheet. Default: mpd with --root, or else vlc."),
    ] = None,
    printing: options.PrintOptions,
    library: options.LibraryOption = None,
) -> None:
    """Make a playlist of tracks that sound alike. With no TRACK, it starts from the filters.

    Without --output, --json or --paths, it is printed as M3U8.
    """
    from byear.cli.seeds import read_left_out, read_seeds
    from byear.media.m3u import m3u8, mpd_path
    from byear.media.saving import replacing
    from byear.media.xspf import xspf
    from byear.results import Track

    if output and output.suffix.lower() not in _SUFFIXES:
        raise UsageError(f"{output}: a playlist's name must end in .m3u8, .m3u or .xspf.")
    if output and not output.parent.is_dir():
        raise UsageError(f"{output.parent} isn't a folder. Make it first, or choose another.")
    if as_xspf and (printing.as_json or printing.paths or (output and output.suffix.lower() != ".xspf")):
        raise UsageError("--xspf doesn't go with --json, --paths or a file of another kind.")
    given = (seeds or [], unlike or [], [] if to is None else [to])
    if [*given[0], *given[1], to, *(without or [])].count("-") > 1:
        raise UsageError("`-` can be given once, since there is one standard input.")
    with open_library(library, job="similar", **filters) as opened:
        starts, shunned, ends = (read_seeds(opened, group, printing.root) for group in given)
        if len(ends) > 1:
            raise UsageError("--to takes one track.")
        chosen = opened.playlist(
            starts,
            unlike=shunned,
            to=ends[0] if ends else None,
            without=read_left_out(opened, without or [], printing.root),
            tracks=tracks,
            minutes=minutes,
            mix=mix,
            per_artist=per_artist,
            repeats=repeats,
            exclude=exclude or (),
            **filters,
        )
    if not chosen:
        raise QueryError("no track fits. Loosen the filters, leave less out, or allow more minutes.")

    player = player or (Player.mpd if printing.root else Player.vlc)
    root = printing.root or (output.parent if output else None)
    as_xspf = as_xspf or bool(output and output.suffix.lower() == ".xspf")
    content = xspf(chosen, root=root) if as_xspf else m3u8(chosen, root=root, player=player.value)
    if output:
        with replacing(output) as file:
            file.write(content)
    if printing.paths:
        print_paths([mpd_path(track) if player is Player.mpd else track.path for track in chosen], printing)
    elif printing.as_json:
        for track in chosen:
            print_json(track)
    elif output:
        for number, track in enumerate(chosen, 1):
            print_track(f"{number:4}", track, f"{clock(track.seconds)}{_for_mixing(track) if mix else ''}")
    else:
        sys.stdout.buffer.write(content)

    seconds = sum(track.seconds for track in chosen)
    is_short = len(chosen) < (tracks or 0) or seconds + seconds / len(chosen) < 60 * (minutes or 0)
    ending = ": the library has no more that fit." if is_short else "."
    say(f"{count(len(chosen), 'track')}, {clock(seconds)}{ending}")
    listed = {track.id for track in chosen}
    _say_unlisted([seed for seed in (*starts, *ends) if isinstance(seed, Track) and seed.id not in listed])


def _for_mixing(track: Track) -> str:
    key = camelot_code(track.musical_key) if track.musical_key else "?"
    return f"  {f'{track.bpm:.0f}' if track.bpm else '?'} bpm {key}"


def _say_unlisted(seeds: Sequence[Track]) -> None:
    if seeds:
        more = f" and {len(seeds) - _MOST_NAMED:,} more" if seeds[_MOST_NAMED:] else ""
        names = "; ".join(map(name, seeds[:_MOST_NAMED]))
        say(f"Not in it, for its length or its filters, but part of its sound: {names}{more}.")
