"""`byear add`."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from byear.cli.options import ClassesOption, ClustersOption, LibraryOption, SegmentOption, VerboseOption
from byear.cli.output import count, open_library, say
from byear.cli.unattended import unattended
from byear.registry import jobs, share_settings

if TYPE_CHECKING:
    from byear.results import AddReport

_FAILURES_SHOWN = 5


def command(
    paths: Annotated[
        list[str] | None,
        Argument(metavar="[PATH]...", help="Folders or files. Default: all those added before."),
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="JOB", help=f"Prepare only for one of {', '.join(jobs())}. Repeatable."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="FOLDER", help="Remove this folder's tracks, and leave it out for good."),
    ] = None,
    encoding: Annotated[
        str | None,
        Option(
            metavar="NAME", help="From now on, read these folders' old tags as this, such as gbk; or auto."
        ),
    ] = None,
    method: Annotated[
        list[str] | None, Option(metavar="NAME", help="Prepare a published method too. Repeatable.")
    ] = None,
    clusters: ClustersOption = None,
    classes: ClassesOption = None,
    segment_seconds: SegmentOption = None,
    watch: Annotated[
        bool, Option("--watch", help="Keep running, and add files as they come or change.")
    ] = False,
    workers: Annotated[int | None, Option(min=1, metavar="N", help="Processes. Default: one a core.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Analyse on this Dask scheduler.")] = None,
    library: LibraryOption = None,
    verbose: VerboseOption = False,
) -> None:
    """Analyse the music that is new or changed."""
    given = {"clusters": clusters, "classes": classes, "segment_seconds": segment_seconds}
    methods = share_settings(method or [], given)
    with unattended(verbose=verbose) if watch else nullcontext(), open_library(library) as opened:
        try:
            _summarise(
                opened.add(
                    paths or (),
                    only=only or (),
                    exclude=exclude or (),
                    encoding=encoding,
                    workers=workers,
                    cluster=cluster,
                )
            )
            for name, settings in methods.items():
                opened.prepare(name, **settings)
            if watch:
                say("Watching for new and changed files. Ctrl-C stops.")
                opened.watch(on_report=_summarise, only=only or (), workers=workers, cluster=cluster)
        except KeyboardInterrupt:
            if watch:
                raise
            say("Stopped. What was analysed is kept: run this again to go on.")
            raise Exit(130) from None


def _summarise(report: AddReport) -> None:
    for folder in report.away:
        say(f"{folder} is empty or away. Any tracks that it had are kept.")
    for failure in report.skipped[:_FAILURES_SHOWN]:
        say(f"Skipped {failure.path}: {failure.reason}")
    for warning in report.warnings[:_FAILURES_SHOWN]:
        say(f"{warning.path}: {warning.reason}")
    parts = [f"{count(report.analysed, 'file')} analysed"]
    if report.recognised:
        parts.append(f"{report.recognised:,} moved, copied or retagged")
    if report.unchanged:
        parts.append(f"{report.unchanged:,} unchanged")
    if report.skipped:
        parts.append(f"{len(report.skipped):,} skipped (see: byear status --failed)")
    say(", ".join(parts) + ".")
