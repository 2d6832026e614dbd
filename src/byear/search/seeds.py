"""Which of the library's tracks a seed names, and their features."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np

from byear.arrays import Array
from byear.catalog.albums import album_title
from byear.catalog.names import fold, real_path
from byear.catalog.scan import is_there
from byear.collection import Collection
from byear.errors import QueryError
from byear.features import Analysis, with_inputs
from byear.filters import EVERYWHERE, Where
from byear.media.m3u import mpd_path
from byear.results import Album, Artist, Track
from byear.search.queries import Query, checked_rate, expanded, query_blocks, reading

Seed = Query | Track | Album | Artist
"""A query, or a track, album or artist of the library, or words that name one."""

_MOST_CANDIDATES = 5000
_MIDI_HAS_NO_SOUND = "it is a MIDI file, which has notes but no sound to compare. Choose a recording."
_LOOKS_LIKE_A_FILE = re.compile(
    r"^(\.{0,2}[/\\]|~/|\w:\\)|\.(mp[234]|m4a|flac|ogg|opus|wav|aiff?|wma|mid)$", re.I
)


@dataclass(frozen=True)
class Named:
    """What a seed names. A file outside the library, or an array, is a "track" with no `tracks`."""

    kind: Literal["track", "album", "artist"]
    tracks: Sequence[Track]
    name: str = ""
    """Of the album or artist."""
    fitting: int = 1
    """How many tracks, or albums, the words fit."""

    @property
    def first(self) -> Track | None:
        """The first recording, or else the first MIDI file."""
        return min(self.tracks, key=lambda track: track.is_midi, default=None)


def named_tracks(collection: Collection, seed: Seed) -> Named:
    """Words name a track with that very title, else an album or artist of that very name, else a track.

    They may begin with "album:" or "artist:". A file with a cue sheet is an album.
    """
    if isinstance(seed, Track):
        return Named("track", [seed])
    if isinstance(seed, Album):
        return Named("album", _present(collection, Where(album_id=seed.id)), seed.title)
    if isinstance(seed, Artist):
        return Named("artist", _present(collection, Where(artist_is=seed.name)), seed.name)
    if not isinstance(seed, str | os.PathLike):
        opened = getattr(seed, "name", None)
        tracks = collection.tracks.at(opened) if isinstance(opened, str) and is_there(opened) else []
        return Named("track", [track for track in tracks if not track.is_span])
    if is_there(path := expanded(seed)):
        tracks = collection.tracks.at(path)
        return (
            Named("album", tracks, tracks[0].album or tracks[0].path.name)
            if tracks[1:]
            else Named("track", tracks)
        )
    if is_there(sheet := Path(path).parent):  # MPD names a track "album.cue/track0002"
        beside = _present(collection, Where(under=sheet.parent))
        if tracks := [track for track in beside if mpd_path(track) == real_path(sheet) / Path(path).name]:
            return Named("track", tracks[:1])
    if os.path.isdir(path) and (not isinstance(seed, str) or os.sep in seed):
        raise QueryError("it is a folder. Name one file, or give words of a title, album or artist.")
    if not isinstance(seed, str) or not seed.strip():
        raise QueryError("there is no such file.")
    return _named_by_words(collection, seed)


def seed_features(
    collection: Collection, seed: Seed, sample_rate: int | None, analysis: Analysis
) -> tuple[bytes, Track | None]:
    """One track's features, from the catalog if it has them, and that track if it is in the library."""
    named = named_tracks(collection, seed)
    if track := named.first:
        features = track_features(collection, track, analysis)
    elif named.kind != "track":
        raise QueryError("none of its files is there.")
    elif isinstance(seed, str | os.PathLike):
        features = _analyse_file(collection, os.fspath(expanded(seed)), None, analysis)
    else:
        features = _analyse_stream(seed, sample_rate, analysis)  # type: ignore[arg-type]
    if not features:
        raise QueryError(
            _MIDI_HAS_NO_SOUND if track and track.is_midi else "it has too little sound to compare."
        )
    return features, track


def track_features(collection: Collection, track: Track, analysis: Analysis) -> bytes:
    """As they are stored; or afresh, if they aren't or the file has changed since."""
    unchanged = not is_there(track.path) or collection.files.is_as_read(track)
    stored = collection.features(analysis, track.key) if unchanged else None
    return _analyse_file(collection, str(track.path), track, analysis) if stored is None else stored


def _present(collection: Collection, where: Where = EVERYWHERE, words: str = "") -> list[Track]:
    found = (track for track in collection.tracks.all(where, words) if is_there(track.path))
    return list(islice(found, _MOST_CANDIDATES))


def _named_by_words(collection: Collection, words: str) -> Named:
    kind, colon, rest = words.partition(":")
    kind, words = (kind, rest) if colon and kind in ("album", "artist") else ("", words)
    if not (wanted := fold(words)).strip():
        raise QueryError(f"give words of the {kind or 'track'}'s name.")
    candidates = _present(collection, words=words)
    titled = not kind and any(fold(track.title) == wanted for track in candidates)
    if not titled and kind != "album" and (own := _present(collection, Where(artist_is=words))):
        names = [name for tag in ("artist", "album_artist") for name in own[0].tags.get(tag, ())]
        return Named("artist", own, next(name for name in names if fold(name) == wanted))
    albums = {track.album_id: track for track in candidates if track.album_id is not None}
    fitting = [track for track in albums.values() if fold(album_title(track.album)) == wanted]
    if kind == "album" and not fitting:
        fitting = _albums_with_words(albums.values(), wanted)
    if not titled and kind != "artist" and fitting:
        tracks = _present(collection, Where(album_id=fitting[0].album_id))
        return Named("album", tracks, album_title(fitting[0].album), len(fitting))
    if kind:
        raise QueryError(f"no {kind} has this name. See what there is with: byear list")
    if not candidates and _LOOKS_LIKE_A_FILE.search(words):
        raise QueryError("there is no such file.")
    if not candidates:
        raise QueryError(
            "no file has this name, and no track these words. See what there is with: byear list"
        )
    return Named(
        "track", [min(candidates, key=lambda track: _misfit(track, wanted))], fitting=len(candidates)
    )


def _albums_with_words(albums: Iterable[Track], words: str) -> list[Track]:
    """Of a track from each album, those whose album's title and artist have the words, by the title first."""

    def has_them(text: str) -> bool:
        return all(word in fold(text) for word in words.split())

    fitting = (each for each in albums if has_them(f"{each.album} {each.album_artist} {each.artist}"))
    return sorted(fitting, key=lambda track: not has_them(track.album))


def _misfit(track: Track, words: str) -> tuple[bool, ...]:
    """Orders tracks that all have the words: a recording of that very title first."""
    title, both = fold(track.title), fold(f"{track.artist} {track.title}")
    whole = set(words.split())
    return (
        track.is_midi,
        title != words,
        whole != set(both.split()),
        words not in title,
        not whole <= set(both.split()),
    )


def _analyse_file(collection: Collection, path: str, track: Track | None, analysis: Analysis) -> bytes:
    """The features of a track of a cue sheet, or else of the whole file."""
    from byear.ingest.analyse import Request, analyse, describe

    with reading():
        description = describe(path)
        spans = [each for each in description.spans if track and track.is_span and each.start == track.offset]
        description = replace(description, spans=tuple(spans))
        (key,) = description.tracks
        if (features := collection.features(analysis, key)) is None:
            outcomes = analyse(path, description, {key: Request(with_inputs([analysis]))})[key].outcomes
            features = _unless_failed(outcomes[analysis.name])
    if not features and description.codec == "midi":
        raise QueryError(_MIDI_HAS_NO_SOUND)
    return features


def _analyse_stream(query: BinaryIO | Array, sample_rate: int | None, analysis: Analysis) -> bytes:
    from byear.ingest.analyse import Request, with_derived
    from byear.ingest.extract import MAX_SECONDS, SAMPLE_RATE, extract
    from byear.media.container import describe

    stream = query_blocks(query, sample_rate, to_rate=SAMPLE_RATE, max_seconds=MAX_SECONDS)
    request = Request(with_inputs([analysis]))
    with reading():
        if isinstance(query, np.ndarray):
            seconds = max(query.shape, default=0) / checked_rate(sample_rate)
        else:
            seconds = describe(query, max_seconds=MAX_SECONDS).seconds
        _, outcomes = extract(stream, seconds, request.analyses)
    return _unless_failed(with_derived(outcomes, request)[analysis.name])


def _unless_failed(outcome: bytes | Exception) -> bytes:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
