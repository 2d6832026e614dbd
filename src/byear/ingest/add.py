"""The `add` loop: find what is new under the folders, and take it in."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from byear.catalog.database import Database
from byear.catalog.files import Failed, Files, Stamp
from byear.catalog.names import real_path, spellings
from byear.catalog.scan import is_companion
from byear.catalog.sounds import Sounds
from byear.errors import LibraryError, UsageError
from byear.features import Kind
from byear.ingest.intake import FILE_COST_BYTES, Intake
from byear.ingest.plan import plan
from byear.ingest.workers import LocalWorkers, Workers, cores
from byear.progress import Meter, Reporter
from byear.results import AddReport, AnyPath

_TYPICAL_SPEED = 500  # times real time on a core: the estimate until the first file has been timed


def choose_roots(database: Database, paths: Sequence[AnyPath], exclude: Sequence[AnyPath]) -> list[Path]:
    """Records the folders to add and to leave out for good. Returns those to scan now."""
    files = Files(database)
    roots, left_out = [real_path(path) for path in paths], [real_path(path) for path in exclude]
    known = files.folders()
    for given, path in zip([*paths, *exclude], roots + left_out, strict=True):
        if not os.fspath(given):
            raise UsageError("an empty path names no folder.")
        if path not in known and not os.path.exists(path):  # noqa: PTH110
            raise LibraryError(f"{given}: there is no such file or folder.")
    if both := [root for root in roots if any(root.is_relative_to(path) for path in left_out)]:
        raise UsageError(f"{both[0]} can't be both added and excluded.")
    if not roots and not known and not left_out:
        raise UsageError("no folder has been added yet. Name one: byear add ~/Music")
    if database.path.parent in roots:
        raise UsageError(f"{database.path.parent} is the library's own folder. Keep the library elsewhere.")
    roots = [root for root in roots if not is_companion(root)]  # as `add ~/Music/*` brings them
    with database.write():
        for root in roots:
            files.put_folder(root)
        for given, path in zip(exclude, left_out, strict=True):
            for spelling in spellings(given):
                files.forget_under(spelling)
            files.put_folder(path, excluded=True)
    if exclude:
        Sounds(database).drop_unused()
    return roots if paths else list(dict.fromkeys(map(real_path, files.folders())))


def add(
    database: Database,
    roots: Sequence[Path],
    kinds: Sequence[Kind],
    *,
    start_workers: Callable[[], Workers],
    report: Reporter | None,
) -> AddReport:
    """Brings the catalog up to date with `roots`. No track is dropped for being absent."""
    files, sounds = Files(database), Sounds(database)
    lacking = {key for kind in kinds for key in sounds.lacking(kind)}
    work = plan(files, roots, lacking=lacking, excluded=[*files.folders(excluded=True), database.path.parent])
    with database.write():
        files.forget_failures(work.stale_failures)
        for path, reason in work.found.unreadable.items():
            files.put_failure(path, Failed(Stamp(0, 0), 1), reason)
    counts: Counter[str] = Counter()
    if work.todo:
        intake = Intake(database, start_workers(), kinds, work.vacated)
        counts = intake.run(work.todo, _meter(report, "Analysing", work.todo))
    seen = work.found.files.keys() | work.found.unreadable.keys()
    skipped = tuple(failure for failure in files.failures() if str(failure.path) in seen)
    return AddReport(counts["analysed"], counts["recognised"], work.unchanged, skipped, tuple(work.away))


def complete(database: Database, kind: Kind, keys: Sequence[int], *, report: Reporter | None) -> None:
    """Analyses these sounds for `kind`, from files that are there, readable, and as `add` left them."""
    files = Files(database)
    hopeless = {path for path, failure in files.failed().items() if not failure.retries}
    tracks = {t.key: t for t in files.with_keys(keys) if str(t.path) not in hopeless and files.is_as_read(t)}
    todo = {str(track.path): Stamp.of(track.path.stat()) for track in tracks.values()}
    if todo:
        seconds = sum(track.seconds for track in tracks.values() if not track.is_midi)
        estimate = 2 + seconds / _TYPICAL_SPEED / cores()
        meter = _meter(report, "Analysing for this method, once", todo, estimate)
        Intake(database, LocalWorkers(), [kind], {}).run(todo, meter)


def _meter(
    report: Reporter | None, task: str, todo: Mapping[str, Stamp], estimate: float | None = None
) -> Meter:
    cost = sum(stamp.size + FILE_COST_BYTES for stamp in todo.values())
    return Meter(report, task, len(todo), cost=cost, estimate_seconds=estimate)
