"""The `add` loop: find what is new under the folders, and take it in."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from byear.catalog.database import Database
from byear.catalog.files import Failed, Files
from byear.catalog.folders import Folders
from byear.catalog.names import real_path, spellings
from byear.catalog.scan import Stamp, is_companion
from byear.catalog.sounds import Sounds
from byear.catalog.tracks import Tracks
from byear.errors import LibraryError, UsageError
from byear.features import Analysis, with_inputs
from byear.ingest.derive import derivable, derive
from byear.ingest.intake import FILE_COST_BYTES, Intake
from byear.ingest.plan import Readiness, Reading, encodings_by_file, plan
from byear.ingest.workers import LocalWorkers, Workers
from byear.media.text import known_encoding
from byear.progress import Meter, Reporter
from byear.results import AddReport, AnyPath
from byear.threads import cores

_TYPICAL_SPEED = 500  # times real time on a core: the estimate until the first file has been timed


def choose_roots(database: Database, paths: Sequence[AnyPath], exclude: Sequence[AnyPath]) -> list[Path]:
    """Records the folders to add and to leave out for good. Returns those to scan now."""
    files, folders = Files(database), Folders(database)
    roots, left_out = [real_path(path) for path in paths], [real_path(path) for path in exclude]
    known = folders.added()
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
            folders.put(root)
        for given, path in zip(exclude, left_out, strict=True):
            for spelling in spellings(given):
                files.forget_under(spelling)
            folders.put(path, excluded=True)
        folders.forget_covered()
    return roots if paths else list(dict.fromkeys(map(real_path, folders.added())))


def name_encoding(database: Database, paths: Sequence[AnyPath], encoding: str) -> None:
    """Records the encoding of the tags and cue sheets under `paths` that declare none, or "auto"."""
    if not paths:
        raise UsageError("an encoding goes with the folders that have it: byear add FOLDER --encoding NAME")
    name = "" if encoding == "auto" else known_encoding(encoding)
    for path in map(real_path, paths):
        Folders(database).put_encoding(path, name)


def add(
    database: Database,
    roots: Sequence[Path],
    analyses: Sequence[Analysis],
    *,
    start_workers: Callable[[], Workers],
    report: Reporter | None,
    is_ready: Readiness | None = None,
) -> AddReport:
    """Brings the catalog up to date with `roots`. No track is dropped for being absent."""
    files, sounds, analyses = Files(database), Sounds(database), with_inputs(analyses)
    for analysis in analyses:
        derive(sounds, analysis, derivable(sounds, analysis, outdated=True), report)
    lacking = {key for analysis in analyses for key in sounds.lacking(analysis, outdated=True)}
    work = plan(database, roots, lacking=files.with_sounds(lacking))
    with database.write():
        files.forget_failures(work.stale_failures)
        for path, reason in work.found.unreadable.items():
            files.put_failure(path, Failed(Stamp(0, 0), 1), reason)
    counts: Counter[str] = Counter()
    try:
        if todo := {path: each for path, each in work.todo.items() if not is_ready or is_ready(path, each)}:
            intake = Intake(database, start_workers(), analyses)
            counts = intake.run(todo, _meter(report, "Analysing", todo))
    finally:
        Folders(database).put_mounts(work.found.mounts)
    seen = work.found.files.keys() | work.found.unreadable.keys()
    return AddReport(
        analysed=counts["analysed"],
        recognised=counts["recognised"],
        unchanged=work.unchanged,
        skipped=tuple(each for each in files.failures() if str(each.path) in seen),
        away=tuple(work.away),
        warnings=tuple(each for each in files.warnings() if str(each.path) in seen),
    )


def complete(database: Database, analysis: Analysis, keys: Sequence[int], *, report: Reporter | None) -> None:
    """Analyses these sounds, from files that are there, readable, and as `add` left them."""
    files = Files(database)
    hopeless = {path for path, failure in files.failed().items() if not failure.retries}
    tracks = {
        track.key: track
        for track in Tracks(database).with_keys(keys)
        if str(track.path) not in hopeless and files.is_as_read(track)
    }
    if tracks:
        known, encoding_of = files.known(), encodings_by_file(Folders(database).encodings())
        paths = [str(track.path) for track in tracks.values()]
        todo = {path: Reading(known[path].stamp, known[path].context, encoding_of(path)) for path in paths}
        seconds = sum(track.seconds for track in tracks.values() if not track.is_midi)
        estimate = 2 + seconds / _TYPICAL_SPEED / cores()
        meter = _meter(report, "Analysing for this method, once", todo, estimate)
        Intake(database, LocalWorkers(), with_inputs([analysis])).run(todo, meter)


def _meter(
    report: Reporter | None, task: str, todo: Mapping[str, Reading], estimate: float | None = None
) -> Meter:
    cost = sum(reading.stamp.size + FILE_COST_BYTES for reading in todo.values())
    return Meter(report, task, len(todo), cost=cost, estimate_seconds=estimate)
