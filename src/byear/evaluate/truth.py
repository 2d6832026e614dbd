"""What is right: queries with their answers, or tracks with their labels, matched to the library."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from byear.catalog.names import plain, real_path
from byear.errors import QueryError, UnreadableError, UsageError
from byear.evaluate.names import QueryFiles, TrackNames
from byear.evaluate.sheet import Row, read_sheet
from byear.library import Library
from byear.results import AnyPath, Track

_HEADINGS = {
    "query": ("query", "queries"),
    "answers": ("answers", "answer"),
    "ignore": ("ignore",),
    "group": ("group",),
    "file": ("file", "path", "filename", "file name"),
    "label": ("label",),
    "genre": ("genre",),
    "artist": ("artist",),
}
_COLUMNS = (("query", "answers"), ("file", "label"), ("file", "genre"))


@dataclass(frozen=True)
class Question:
    """Tracks are known by their `key`, so a copy of a right answer is right."""

    query: Path
    right: frozenset[int]
    ignored: frozenset[int] = frozenset()
    """Neither right nor wrong, even if in `right`: they are struck from the list before it is ranked."""
    group: str = ""
    track: Track | None = None
    """The query itself, where it is one track of the file."""


@dataclass(frozen=True)
class Truth:
    questions: tuple[Question, ...]
    notes: tuple[str, ...]
    """What was left out, and why."""
    labelled: frozenset[int] | None = None
    """Where the truth is labels, the tracks that have one. The others are struck from every list."""
    under: Path | None = None
    """A folder that holds all the labelled tracks."""

    def sample(self, count: int) -> Truth:
        """At most `count` of the questions, the same ones each time."""
        chosen = np.sort(np.random.default_rng(0).permutation(len(self.questions))[:count])
        return replace(self, questions=tuple(self.questions[i] for i in chosen))


@dataclass(frozen=True)
class _Labelled:
    track: Track
    label: str
    artist: str


def read_truth(
    library: Library, source: AnyPath, *, queries: AnyPath | None = None, keep_artist: bool = False
) -> Truth:
    """The truth in a CSV of answers, a CSV of labels, or a folder whose subfolders are the labels.

    Queries are looked for in the folder `queries`, or else beside the CSV and in `queries/` there. With
    labels, a query's own artist is left out of its list unless `keep_artist`.
    """
    source = Path(source)
    if not source.exists():
        raise UnreadableError(f"{source}: there is no such file or folder.")
    names = {heading: name for name, headings in _HEADINGS.items() for heading in headings}
    rows = [] if source.is_dir() else read_sheet(source, names=names, required=_COLUMNS)
    has_answers = bool(rows) and {"query", "answers"} <= set(rows[0].cells)
    if keep_artist if has_answers else queries:
        raise UsageError("--keep-artist goes only with labels, and --queries only with answers.")
    notes: list[str] = []
    if source.is_dir():
        truth = _from_labels(_folder_labels(library, real_path(source), notes), keep_artist, notes)
    elif has_answers:
        files = QueryFiles([Path(queries)] if queries else [source.parent, source.parent / "queries"])
        truth = _from_answers(rows, files, TrackNames(library.tracks(), folder=source.parent), notes)
    else:
        labels = _sheet_labels(rows, TrackNames(library.tracks(), folder=source.parent), notes)
        truth = _from_labels(labels, keep_artist, notes)
    if not truth.questions:
        causes = " ".join(notes[:3]) or "None of it is in the library. Add it first: byear add FOLDER"
        raise UnreadableError(f"{source}: there is nothing to score. {causes}")
    return truth


def _from_answers(rows: Iterable[Row], files: QueryFiles, tracks: TrackNames, notes: list[str]) -> Truth:
    def keys(row: Row, column: str) -> frozenset[int]:
        found = set()
        for name in filter(None, map(str.strip, row.cells.get(column, "").split("|"))):
            try:
                found.add(tracks.find(name).key)
            except QueryError as error:
                notes.append(f"Line {row.line}: {error}, so it isn't counted.")
        return frozenset(found)

    questions: dict[Path, Question] = {}
    for row in rows:
        if empty := [column for column in ("query", "answers") if not row.cells[column]]:
            notes.append(f"Line {row.line}: it has no {empty[0]}, so it isn't counted.")
            continue
        try:
            query = files.find(row.cells["query"])
        except QueryError as error:
            notes.append(f"Line {row.line}: {error}.")
            continue
        known = questions.get(query) or Question(query, frozenset(), group=plain(row.cells.get("group", "")))
        right = known.right | keys(row, "answers")
        questions[query] = replace(known, right=right, ignored=(known.ignored | keys(row, "ignore")) - right)
    return Truth(tuple(question for question in questions.values() if question.right), tuple(notes))


def _sheet_labels(rows: Iterable[Row], tracks: TrackNames, notes: list[str]) -> list[_Labelled]:
    labelled = []
    for row in rows:
        label = plain(row.cells.get("label", row.cells.get("genre", "")))
        try:
            if not (label and row.cells["file"]):
                raise QueryError("it has no label" if row.cells["file"] else "it names no file")
            track = tracks.find(row.cells["file"])
        except QueryError as error:
            notes.append(f"Line {row.line}: {error}, so it isn't counted.")
        else:
            labelled.append(_Labelled(track, label, plain(row.cells.get("artist") or track.artist)))
    return labelled


def _folder_labels(library: Library, folder: Path, notes: list[str]) -> list[_Labelled]:
    tracks = library.tracks(under=folder)
    inside = [t for t in tracks if t.path.parent != folder and t.path.is_relative_to(folder)]
    if len(inside) < len(tracks):
        notes.append(
            f"Tracks in no subfolder have no label, and aren't counted: {len(tracks) - len(inside)}."
        )
    return [_Labelled(t, t.path.relative_to(folder).parts[0], plain(t.artist)) for t in inside]


def _from_labels(labelled: Sequence[_Labelled], keep_artist: bool, notes: list[str]) -> Truth:
    """Each recording asks for those that share a label with it. A sound may have several labels."""
    if midi := sum(each.track.is_midi for each in labelled):
        notes.append(f"MIDI files have no sound to compare, and aren't counted: {midi}.")
    recordings = [each for each in labelled if not each.track.is_midi]
    sounds = {each.track.key: each for each in reversed(recordings)}
    labels_of, members, by_artist = defaultdict(set), defaultdict(set), defaultdict(set)
    for each in recordings:
        labels_of[each.track.key].add(each.label)
        members[each.label].add(each.track.key)
        by_artist[each.artist].add(each.track.key)
    if len(members) == 1:
        notes.append(f"Every track has the label {next(iter(members))!r}: give two labels or more.")
        return Truth((), tuple(notes))
    if not keep_artist and (unknown := len(by_artist.pop("", ()))):
        notes.append(f"Tracks with no artist may be matched with their own artist's others: {unknown}.")
    # The questions share their sets, which would otherwise take memory in the square of the tracks.
    own = {} if keep_artist else {artist: frozenset(keys) for artist, keys in by_artist.items()}
    alike = {
        labels: frozenset().union(*(members[label] for label in labels))
        for labels in set(map(frozenset, labels_of.values()))
    }
    questions, lonely = [], Counter[str]()
    for key, each in sorted(sounds.items(), key=lambda item: item[1].track.path):
        right, ignored = alike[frozenset(labels_of[key])], own.get(each.artist, frozenset({key}))
        if right <= ignored:
            lonely[each.label] += 1
        else:
            questions.append(
                Question(each.track.path, right, ignored, track=each.track if each.track.is_span else None)
            )
    others = "track" if keep_artist else "artist (see --keep-artist)"
    notes += [
        f"No other {others} has the label {label!r}. Queries left out: {n}." for label, n in lonely.items()
    ]
    paths = [each.track.path for each in recordings]
    under = Path(os.path.commonpath(paths)) if len({path.anchor for path in paths}) == 1 else None
    return Truth(tuple(questions), tuple(notes), frozenset(sounds), under)
