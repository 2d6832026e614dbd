"""From a hum and shelves of tunes to a ranking, with a score that says how far to believe it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from byear.arrays import BoolArray, FloatArray
from byear.melody.funnel import Effort, Finalists, finalists, numbered
from byear.melody.hum import Hum
from byear.melody.places import best
from byear.melody.refine import MARKS, WEIGHTS, reach
from byear.melody.shelf import Shelf
from byear.melody.tune import LOWEST_PITCH, REST, STEPS_PER_SEMITONE
from byear.melody.verdict import CONVINCING, chances, evidence

MOST_MATCHES = 1000


@dataclass(frozen=True, eq=False)
class Found:
    """A track that a hum matches."""

    track: int
    score: float
    """An estimate of the chance that the track has the tune."""
    convincing: bool
    seconds: FloatArray
    """For each frame of the hum, the moment of the track that it is matched to."""
    track_pitch: FloatArray
    """The track's pitch at that moment; 0 in a rest."""
    hum_pitch: FloatArray
    """The hum in the track's key and octave; 0 in a pause."""


def rank(
    hum: Hum, shelves: Sequence[Shelf], allowed: BoolArray, *, count: int, effort: Effort | None = None
) -> list[Found]:
    """The best `count` of the `allowed` tracks, which are numbered through all the shelves."""
    count = min(count, MOST_MATCHES)
    last = finalists(hum, shelves, allowed, effort or Effort.suited_to(hum, shelves, allowed, count=count))
    frames = np.concatenate([np.diff(shelf.bounds) for shelf in shelves])
    odds = evidence(hum, last, frames[last.places.track])
    # A passage that comes back, as a chorus does, is the likelier to be hummed: its places add up.
    leaders = best(last.places, odds, count=len(odds), each=1, apart=0)
    own = last.places.track[leaders, None] == last.places.track
    totals = np.logaddexp.reduce(np.where(own, odds, -np.inf), axis=1)
    order = np.argsort(-totals, kind="stable")
    scores = chances(hum, totals[order]).tolist()
    return [_found(hum, shelves, last, *pair) for pair in zip(leaders[order][:count], scores, strict=False)]


def _found(hum: Hum, shelves: Sequence[Shelf], last: Finalists, place: int, score: float) -> Found:
    track, columns = int(last.places.track[place]), last.fits.frames[place]
    shelf, tracks = next(pair for pair in numbered(shelves) if track < pair[1].stop)
    first, stop = shelf.bounds[track - tracks.start :][:2]
    frames = first + round(last.places.middle[place]) - reach(hum) + columns
    matched = last.excerpts[place][:, columns]
    pitch = matched[0] / STEPS_PER_SEMITONE + LOWEST_PITCH
    sounding = (matched[WEIGHTS] > 0) & (matched[MARKS] & REST == 0)
    moved = hum.pitch - np.median(hum.pitch) + last.fits.shift[place].mean() / STEPS_PER_SEMITONE
    moved += 12 * np.rint(np.median((pitch - moved)[sounding if sounding.any() else slice(None)]) / 12)
    seconds, half = shelf.tune.seconds(frames.clip(first, stop - 1)), len(hum) // 2
    # The parts of a MIDI file lie end to end, so a match may spill into one that starts the clock again.
    seconds[half::-1] = np.minimum.accumulate(seconds[half::-1])
    seconds[half:] = np.maximum.accumulate(seconds[half:])
    return Found(track, score, score >= CONVINCING, seconds, pitch * sounding, moved * (hum.voicing > 0.5))
