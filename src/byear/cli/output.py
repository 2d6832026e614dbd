"""How commands open the library and print. Tags and file names pass through `safe` on their way out."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from byear.cli.options import Printing
from byear.cli.pipes import print_paths, with_standard_input
from byear.errors import QueryError
from byear.serialise import to_json

if TYPE_CHECKING:
    from byear.library import Library
    from byear.results import Match, Track

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@contextmanager
def open_library(path: Path | None, *, job: str | None = None, **where: Any) -> Iterator[Library]:
    """The library, showing its progress. Given a search's `job` or filters, says what it won't reach."""
    from byear.cli.progress import Display
    from byear.library import Library

    with closing(Display()) as display, Library(path, progress=display) as library:
        if (job or where) and (away := library.away()):
            others = f", like {count(len(away) - 1, 'other')}" if len(away) > 1 else ""
            say(
                f"{away[0]} is empty or away{others}: its tracks are left out. If for good: byear remove PATH"
            )
        if any(where.values()) and not library.tracks(limit=1, **where):
            say("No track is within these filters. See what there is with: byear list")
            if where.get("style"):
                say(f"The style words here are: {', '.join(sorted(library.styles())) or 'none yet'}.")
        if job in ("similar", "identify") and library.is_all_midi():
            say(f"`{job}` compares recordings, and this library has only MIDI files.")
        if job and (pending := library.pending(job)):
            say(f"Not yet analysed for `{job}`, and left out: {count(pending, 'track')}. Run: byear add")
        yield library


def safe(text: object) -> str:
    """Text that can't move the cursor or begin a line: control characters and stray bytes are spelt out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1].replace("\\udc", "\\x"), str(text))


def say(message: str) -> None:
    """A message, on standard error."""
    print(safe(message), file=sys.stderr, flush=True)


def print_json(result: object, *, decimals: int = 4) -> None:
    """A result, or a dict with results in it, as one line."""
    print(json.dumps(to_json(result, sparse=True, decimals=decimals), allow_nan=False), flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def clock(seconds: float) -> str:
    """A time as m:ss, or h:mm:ss."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def name(track: Track) -> str:
    """The title and the artist, safe to print."""
    return safe(f"{track.title} – {track.artist}" if track.artist else track.title)


def print_track(lead: str, track: Track, note: str = "") -> None:
    """One line for a track: `lead`, its name, a note, and its path."""
    parts = [lead, typer.style(name(track), bold=True), note, typer.style(safe(track.path), dim=True)]
    typer.echo("  ".join(filter(None, parts)))


def print_matches(matches: Sequence[Match]) -> None:
    if not matches:
        print("  No match.")
    best = next((match for match in matches if not match.copy), None)
    for rank, match in enumerate(matches, 1):
        if match is best and match.convincing is False:
            print(f"  No {'other ' if rank > 1 else ''}match is convincing. These are the nearest:")
        place = "" if match.start is None else f"at {clock(match.start)}"
        notes = [place, change(match.tempo, match.semitones), "a copy" if match.copy else ""]
        print_track(f"{rank:4}  {match.score:.2f}", match, ", ".join(filter(None, notes)))


def change(tempo: float | None, semitones: float | None) -> str:
    """How a query's tempo and pitch differ from its track's, in words; "" if they hardly do."""
    faster, higher = round(100 * ((tempo or 1) - 1), 1), round(semitones or 0, 1)
    parts = []
    if abs(faster) >= 0.5:
        parts.append(f"{abs(faster):g}% {'faster' if faster > 0 else 'slower'}")
    if abs(higher) >= 0.1:
        unit = "semitone" if abs(higher) == 1 else "semitones"
        parts.append(f"{abs(higher):g} {unit} {'higher' if higher > 0 else 'lower'}")
    return ", ".join(parts)


def taken_for(library: Library, seed: object) -> str:
    """What words were taken to name, and how many others fit them; "" for a file."""
    if not isinstance(seed, str) or os.path.isfile(os.path.expanduser(seed)):
        return ""
    named = library.resolve(seed)
    others = f" ({count(named.fitting, named.kind)} fit these words)" if named.fitting > 1 else ""
    if named.kind == "track":
        return name(named.tracks[0]) + others
    return safe(f"the {named.kind} {named.name}, {count(len(named.tracks), 'track')}{others}")


def matches_as_json(matches: Sequence[Match]) -> dict[str, Any]:
    return {"matches": matches}


def _paths_of(matches: Sequence[Match]) -> list[Path]:
    return [match.path for match in matches]


def answer_each[Answer](
    arguments: Sequence[str],
    ask: Callable[[Any], Answer],
    *,
    printing: Printing,
    fields: Callable[[Any], Mapping[str, Any]] = matches_as_json,
    show: Callable[[Any], None] = print_matches,
    paths: Callable[[Any], list[Path]] = _paths_of,
    heading: Callable[[str], str] = safe,
) -> None:
    """Answers the queries on all cores, and prints the answers in order. Exits with 1 if any was refused."""
    from byear.threads import thread_pool

    def attempt(query: object) -> Answer | QueryError:
        try:
            return ask(query)
        except QueryError as error:
            return error

    queries = with_standard_input(arguments, printing.root)
    first = attempt(queries[0])  # here, so that Ctrl-C can stop whatever a method computes on first use
    refused = False
    with thread_pool() as pool:
        for query, answer in zip(queries, chain([first], pool.map(attempt, queries[1:])), strict=True):
            label = query if isinstance(query, str) else "-"
            refused |= isinstance(answer, QueryError)
            if printing.as_json:
                said = {"error": str(answer)} if isinstance(answer, QueryError) else fields(answer)
                print_json({"query": label, **said})
            elif isinstance(answer, QueryError):
                say(f"{label}: {answer}")
            elif printing.paths:
                print_paths(paths(answer), printing)
            else:
                print("standard input" if label == "-" else heading(label))
                show(answer)
    if refused:
        raise typer.Exit(1)
