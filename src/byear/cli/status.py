"""`byear status`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from byear.cli.options import JsonOption, LibraryOption
from byear.cli.output import count, open_library, print_json, safe

if TYPE_CHECKING:
    from byear.results import Status


def command(
    failed: Annotated[bool, Option("--failed", help="List the files that were skipped, and why.")] = False,
    as_json: JsonOption = False,
    library: LibraryOption = None,
) -> None:
    """Show what the library holds."""
    with open_library(library) as opened:
        if failed:
            for failure in opened.failures():
                if as_json:
                    print_json(failure)
                else:
                    print(safe(f"{failure.path}: {failure.reason}"))
        elif as_json:
            print_json(opened.status())
        else:
            for label, text in _lines(opened.status()):
                print(f"{label:12} {safe(text)}")


def _lines(status: Status) -> list[tuple[str, object]]:
    from byear.cli.progress import duration

    tracks = f"{count(status.recordings, 'recording')} and {count(status.midi_files, 'MIDI file')}"
    lines: list[tuple[str, object]] = [
        ("Library", f"{status.path} ({status.size / 1e6:,.1f} MB)"),
        ("Tracks", f"{tracks}, {duration(status.seconds)} in all"),
        *(("Folder", folder) for folder in status.folders or ["none yet: byear add FOLDER"]),
        *(("Excluded", folder) for folder in status.excluded),
        *(("Pending", f"{count(n, 'track')} for {job}: byear add") for job, n in status.pending.items() if n),
    ]
    if status.unavailable:
        lines.append(
            ("Unavailable", f"{count(status.unavailable, 'track')}, deleted or on a disk that is away")
        )
    if status.failed:
        lines.append(("Skipped", f"{count(status.failed, 'file')}: byear status --failed"))
    return lines
