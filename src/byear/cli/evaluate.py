"""`byear evaluate`."""

from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from byear.cli import options
from byear.cli.output import open_library, print_json, safe, say
from byear.registry import METHODS, SEARCHES

if TYPE_CHECKING:
    from byear.evaluate.compare import Result

_MOST_NOTES = 10


def command(
    truth: Annotated[
        Path,
        Argument(
            metavar="TRUTH",
            help="A CSV with the columns query and answers, a CSV with file and label, "
            "or a folder whose subfolders are the labels.",
        ),
    ],
    method: Annotated[
        list[str] | None,
        Option(metavar="NAME", help=f"default, {', '.join(METHODS)} or package.module:name. Repeatable."),
    ] = None,
    rankings: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Score rankings made elsewhere: a CSV with query and match. Repeatable."),
    ] = None,
    search: Annotated[
        str | None,
        Option(metavar="NAME", help=f"{', '.join(SEARCHES)}. Default: hum, or similar for labels."),
    ] = None,
    at: Annotated[
        list[int] | None,
        Option("--at", "-k", metavar="K", help="Measure at this rank. Default: 1, 5, 10; for labels 10, 20."),
    ] = None,
    clusters: Annotated[
        list[int] | None, Option(metavar="N", help="For emd and kl. Repeat to compare.")
    ] = None,
    classes: Annotated[
        list[int] | None, Option(metavar="K", help="For Yang's methods. Repeat to compare.")
    ] = None,
    segment_seconds: Annotated[
        list[float] | None, Option(metavar="S", help="For Yang's methods. Repeat to compare.")
    ] = None,
    queries: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where the queries are. Default: beside the CSV.")
    ] = None,
    keep_artist: Annotated[
        bool, Option("--keep-artist", help="With labels, count tracks by the query's own artist too.")
    ] = False,
    sample: Annotated[
        int | None, Option(min=1, metavar="N", help="Use only N queries, drawn at random.")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the comparison in a .png, .svg or .pdf file.")
    ] = None,
    as_json: options.JsonOption = False,
    library: options.LibraryOption = None,
) -> None:
    """Score methods side by side on your own data."""
    from importlib.metadata import version

    from byear.cli.progress import Display
    from byear.evaluate import plot as picture
    from byear.evaluate.compare import DEFAULT, compare, contenders
    from byear.evaluate.rankings import read_rankings
    from byear.evaluate.truth import read_truth

    entries = contenders(
        [name.strip() for names in method or ([] if rankings else [DEFAULT]) for name in names.split(",")],
        clusters=clusters or (),
        classes=classes or (),
        segment_seconds=segment_seconds or (),
    )
    if plot:
        picture.check_plot(plot)
    with open_library(library) as opened, closing(Display()) as display:
        known = read_truth(opened, truth, queries=queries, keep_artist=keep_artist)
        notes = list(known.notes)
        for entry, left_out in (read_rankings(opened, known, file) for file in rankings or ()):
            entries.append(entry)
            notes += left_out
        for note in notes[:_MOST_NOTES]:
            say(note)
        if len(notes) > _MOST_NOTES:
            say(f"And {len(notes) - _MOST_NOTES:,} more, which --json lists.")
        known = known.sample(sample) if sample else known
        results = compare(opened, known, entries, search=search, at=at or (), progress=display)
    if as_json:
        answers = [result.as_json() for result in results]
        print_json({"version": version("byear"), "results": answers, "notes": notes}, decimals=15)
    else:
        print("\n\n".join(_table(list(group)) for _, group in groupby(results, lambda result: result.group)))
    if plot:
        picture.plot(results, plot)


def _table(results: Sequence[Result]) -> str:
    """One group's results, a method a column."""
    first = results[0]
    rows = [["", *(safe(result.contender) for result in results)]]
    for name in first.measures:
        estimates = (result.measures[name] for result in results)
        rows.append([name, *(f"{e.mean:.3f} ({e.low:.2f}-{e.high:.2f})" for e in estimates)])
    rows.append(["time", *(f"{1000 * result.seconds:.0f} ms" for result in results)])
    if any(refused := [sum(o.error is not None for o in result.outcomes) for result in results]):
        rows.append(["refused", *(f"{number}, as misses" if number else "0" for number in refused)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    count = f"{len(first.outcomes):,} {'query' if len(first.outcomes) == 1 else 'queries'}"
    title = f"{safe(first.group)}: {count}" if first.group else count
    lines = ["   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    return "\n".join([f"{title}, with 95% intervals", *lines])
