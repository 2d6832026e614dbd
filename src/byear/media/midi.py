"""Reads the pitched notes of a MIDI file, in seconds."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from byear.arrays import NOTE, Notes
from byear.errors import UnreadableError

MAX_BYTES = 16 << 20
MAX_NOTES = 500_000

_END_OF_TRACK, _EMPTY_TEXT = b"\xff\x2f\x00", b"\xff\x01\x00"
_RELEASE_ALL = b"".join(bytes([0, 0x80 | channel, key, 0]) for channel in range(16) for key in range(128))
_LAST_NOTE_SECONDS = 2.0


def is_midi(path: str | os.PathLike[str]) -> bool:
    """Whether the file begins as MIDI does, whatever its name."""
    with Path(path).open("rb") as file:
        return b"MThd\0\0\0\6" in file.read(256)


def read_notes(path: str | os.PathLike[str]) -> Notes:
    """Every note but the drums', with tempo changes applied.

    A note that the file never ends lasts until the next one in its part begins.
    """
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise UnreadableError(f"it is larger than the limit of {MAX_BYTES >> 20} MB for a MIDI file.")
    data = data[max(data.find(b"MThd"), 0) :]  # RMID and MacBinary files wrap a plain one
    score = _parse(data)
    complete, times = score.note_num(), 1
    # symusic drops a note that has no end, so end every key at the end of each track until none is left.
    while score.note_num() <= MAX_NOTES and (released := _release_keys(data, times)):
        if (fuller := _parse(released)).note_num() == score.note_num():
            break
        score, times = fuller, times * 4
    if score.note_num() > MAX_NOTES:
        raise UnreadableError(f"it has more than the limit of {MAX_NOTES:,} notes.")
    tracks = [track for track in score.tracks if not track.is_drum and track.note_num()]
    if not tracks:
        raise UnreadableError("it has only drums, and no tune." if score.note_num() else "it has no notes.")
    parts = [_part(track, number) for number, track in enumerate(tracks)]
    notes = np.concatenate(parts if score.note_num() == complete else [_end_hanging(part) for part in parts])
    if not np.isfinite(notes["end_seconds"]).all():
        raise UnreadableError("its tempo or time division is zero.")
    return notes[np.argsort(notes["start_seconds"], kind="stable")]


def _parse(data: bytes) -> Any:
    import symusic

    try:
        return symusic.Score.from_midi(data, ttype="second", sanitize_data=True)
    except (RuntimeError, ValueError) as error:
        cause = str(error).removeprefix("MiniMidi: ").removesuffix(": iostream error")
        raise UnreadableError(f"it can't be read as MIDI ({cause}).") from error


def _release_keys(data: bytes, times: int) -> bytes | None:
    """The file with every key released `times` over at each track's end; None if that is too large."""
    if data.count(_END_OF_TRACK) * times * len(_RELEASE_ALL) > MAX_BYTES:
        return None
    chunks, at = [], 0
    while at + 8 <= len(data):
        name, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8])
        body, at = data[at + 8 : at + 8 + size], at + 8 + size
        if name == b"MTrk" and body.endswith(_END_OF_TRACK):
            body = body[:-3] + _EMPTY_TEXT + _RELEASE_ALL * times + b"\0" + _END_OF_TRACK
        chunks.append(name + len(body).to_bytes(4) + body)
    return b"".join(chunks)


def _part(track: Any, number: int) -> Notes:
    columns = track.notes.numpy()
    notes = np.empty(len(columns["time"]), NOTE)
    notes["start_seconds"], notes["end_seconds"] = columns["time"], columns["time"] + columns["duration"]
    notes["pitch"], notes["velocity"] = columns["pitch"], columns["velocity"]
    notes["part"], notes["program"] = number, track.program
    return notes[np.argsort(notes["start_seconds"], kind="stable")]


def _end_hanging(part: Notes) -> Notes:
    """Cuts the notes that run to the part's end, or past their key's next stroke, at the next onset."""
    starts, ends = part["start_seconds"], part["end_seconds"]
    hanging = ends >= ends.max()
    by_key = np.argsort(part["pitch"], kind="stable")
    this, following = by_key[:-1], by_key[1:]
    hanging[this] |= (part["pitch"][this] == part["pitch"][following]) & (ends[this] > starts[following])
    onsets = np.append(starts, starts[-1] + _LAST_NOTE_SECONDS)
    ends[hanging] = onsets[np.searchsorted(starts, starts[hanging], side="right")]
    return part
