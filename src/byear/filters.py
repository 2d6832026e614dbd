"""The filters that every search, list and playlist takes, as users give them and as byear carries them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import TypedDict, Unpack

from byear.errors import UsageError
from byear.keys import parse_key
from byear.results import AnyPath

Range = tuple[float, float]

_RANGE = re.compile(r"(\d+(?:\.\d+)?)? *(?:(-|–|\.\.|to) *(\d+(?:\.\d+)?)?)?")
_DECADE = re.compile(r"(\d\d)?(\d0)'?s")
_BPM_ROUNDING = 0.5  # a track that is shown as 130 is within 120-130


class Filters(TypedDict, total=False):
    """Keywords that restrict a call to part of the library. None, or "", is no restriction."""

    artist: str | None
    """Whole words, in order, of an artist or album artist, whatever their case and accents."""
    artist_is: str | None
    """The whole name of one: "Queen" isn't "Queen Latifah"."""
    album: str | None
    genre: str | None
    album_id: int | None
    under: AnyPath | None
    bpm: str | float | Range | None
    """128, "120-130", "140-" or (120, 130)."""
    year: str | int | Range | None
    """As `bpm`, or a decade: "1980s"."""
    key: str | None
    """Names or Camelot codes, with commas between: "F# minor", "8A,9A"."""
    style: str | None
    """Style words, all of which a track must have: "mellow acoustic"."""


@dataclass(frozen=True)
class Where:
    """A part of the library: `Filters` that have been checked, and folders and tracks to leave out."""

    artist: str | None = None
    genre: str | None = None
    under: AnyPath | None = None
    exclude: Sequence[AnyPath] = ()
    artist_is: str | None = None
    album: str | None = None
    album_id: int | None = None
    bpm: Range | None = None
    year: Range | None = None
    key: tuple[str, ...] = ()
    style: str | None = None
    without: frozenset[int] = frozenset()
    """The ids of tracks to leave out."""

    @staticmethod
    def of(**filters: Unpack[Filters]) -> Where:
        if unknown := sorted(filters.keys() - Filters.__optional_keys__):
            raise UsageError(f"there is no filter or setting {unknown[0]!r}.")
        bpm = _range(filters.get("bpm"), "bpm is a number or a range, such as 128 or 120-130")
        return Where(
            artist=filters.get("artist"),
            genre=filters.get("genre"),
            under=filters.get("under"),
            artist_is=filters.get("artist_is"),
            album=filters.get("album"),
            album_id=filters.get("album_id"),
            bpm=bpm and (bpm[0] - _BPM_ROUNDING, bpm[1] + _BPM_ROUNDING),
            year=_years(filters.get("year")),
            key=tuple(_key(text) for text in (filters.get("key") or "").split(",") if text.strip()),
            style=filters.get("style"),
        )

    @property
    def everything(self) -> bool:
        return self.album_id is None and not any(getattr(self, field.name) for field in fields(self))


EVERYWHERE = Where()


def _key(text: str) -> str:
    if name := parse_key(text):
        return name
    raise UsageError(f'{text!r} isn\'t a key. Give a name or a Camelot code, such as "F# minor" or 11A.')


def _years(given: str | int | Range | None) -> Range | None:
    if isinstance(given, str) and (decade := _DECADE.fullmatch(given.strip())):
        first = int((decade[1] or ("20" if decade[2] < "30" else "19")) + decade[2])
        return first, first + 9
    return _range(given, "year is a year, a range or a decade, such as 1994, 1990-1995 or 1980s")


def _range(given: str | float | Range | None, expected: str) -> Range | None:
    if given is None or given == "":
        return None
    found = _RANGE.fullmatch(
        "-".join(map(str, given)) if isinstance(given, tuple | list) else str(given).strip()
    )
    if found and (found[1] or found[3]):
        low = float(found[1] or 0)
        high = float(found[3] or math.inf) if found[2] else low
        if low <= high:
            return low, high
    raise UsageError(f"{expected}, not {given!r}.")
