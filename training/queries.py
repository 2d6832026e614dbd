"""Songs as people sing them, each beside its track: what the encoder and the reranker learn from.

A query is a real singer lent to the tune (singers.py), a simulated one (hums.py), real solo singing, or a
recording's line. songs.py makes the tracks.
"""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import singers
import stems
from hums import HOP_SECONDS, Random, out_of_key, sing, slack, tracked, varied, wander
from songs import (
    FEWEST_NOTES,
    Song,
    Songs,
    as_midi,
    as_recording,
    draw,
    line_of,
    moved,
    notes_of,
    produced,
    read_songs,
)
from stems import PITCH_RATE

from byear.arrays import FloatArray, IntArray, Notes
from byear.melody.hum import Hum
from byear.melody.salience import FRAME_RATE
from byear.melody.tune import FRAME_SECONDS, STEPS_PER_SEMITONE, Tune

PAIRS = 60_000
PAIR_FRAMES = 96
"""The shortest hum of a pair."""
_VOICE_FRAMES = 28 * PITCH_RATE
_HEARD_NUMBERS, _VOICE_NUMBERS = 10_000, 20_000
"""Added to a piece's number, to tell it from a written song's."""


@dataclass(frozen=True)
class Material:
    songs: Songs
    voices: list[FloatArray]
    """The pitch of real singing, 50 times a second."""
    singers: list[singers.Singer]


def read_material(data: Path, work: Path, songs: Songs) -> Material:
    voices = [
        piece["voice_pitch"].clip(0) for kind in ("solo", "karaoke") for piece in stems.load(work, kind)
    ]
    return Material(songs, voices, singers.read_singers(data, singers.real_hums(data)))


@dataclass(frozen=True)
class Pair:
    song: int
    tune: Tune
    hum: Hum
    place: FloatArray
    """The frame of the tune at each frame of the hum."""
    openings: IntArray
    """The frames of the hum at which a phrase begins."""


def read_pairs(data: Path, work: Path) -> list[Pair]:
    """`PAIRS` of them. They are kept in `work`."""
    if not (path := work / "pairs.pickle").exists():
        material, rng, pairs = read_material(data, work, read_songs(data, work)), np.random.default_rng(0), []
        while len(pairs) < PAIRS:
            if one := pair(material, rng):
                pairs.append(one)
        path.write_bytes(pickle.dumps(pairs))
    return pickle.loads(path.read_bytes())


def pair(material: Material, rng: Random) -> Pair | None:
    """None if too little came of the draw."""
    kind, songs, query = rng.random(), material.songs, None
    if kind < 0.34:
        which = rng.integers(len(songs.heard))
        number = _HEARD_NUMBERS + songs.pieces[which]
        song = moved(songs.heard[which], rng, np.exp(rng.normal(-0.05, 0.17)), 0.3)
    elif kind < 0.42:
        which = rng.integers(len(material.voices))
        pitch = material.voices[which]
        pitch = pitch[rng.integers(max(1, len(pitch) - 1000)) :][:_VOICE_FRAMES]
        if len(notes := notes_of(pitch)) < FEWEST_NOTES:
            return None
        number, song = _VOICE_NUMBERS + which, Song(varied(notes, rng, freedom=rng.uniform(0.2, 1)))
        pace = np.exp(rng.normal(-0.05, 0.17) + 0.1 * wander(rng, 2 * len(pitch), 60))
        at = (at := np.cumsum(pace).astype(int))[at < len(pitch)]
        query = tracked(pitch[at], at / PITCH_RATE, rng, hop_seconds=1 / PITCH_RATE)
    else:
        number, song = draw(songs, rng)
    if not query:
        contour, source, hop_seconds = contour_of(song, material, rng)
        query = tracked(contour, source, rng, hop_seconds=hop_seconds)
    recorded = song.heard is not None or rng.random() < 0.35
    if (
        not query
        or len(query[0]) < PAIR_FRAMES
        or not (tune := (as_recording if recorded else as_midi)(song, rng))
    ):
        return None
    hum, source = query
    place = np.interp(source, tune.seconds(np.arange(len(tune))), np.arange(len(tune)))
    if len(tune) <= 40 or np.ptp(place) <= 0.4 * len(hum):
        return None
    one = Pair(number, tune, hum, place, np.searchsorted(source, phrase_starts(song.melody)))
    band = songs.backings[rng.integers(len(songs.backings))] if recorded and rng.random() < 0.6 else tune
    if rng.random() < (0.25 if recorded else 0.05):
        one = replace(one, tune=_misled(tune, band, rng))
    return _with_fills(one, band, rng) if rng.random() < (0.45 if recorded else 0.15) else one


def _misled(tune: Tune, band: Tune, rng: Random) -> Tune:
    """For a second or two at a time, the track follows something else, and is sure of it."""
    for at in rng.integers(len(tune), size=1 + rng.poisson(len(tune) / 120)):
        frames = min(rng.integers(4, 20), len(tune) - at)
        tune = _spliced(tune, at, at + frames, band, frames, rng)
    return tune


def _with_fills(one: Pair, band: Tune, rng: Random) -> Pair:
    """The band plays between the lines. Some singers wait for it in silence, and others go straight on."""
    tune, place, seconds = one.tune, one.place.copy(), one.hum.seconds.copy()
    patience = rng.uniform(0.3, 1.1) * (rng.random() < 0.6)
    inner = np.unique(one.openings[(one.openings > 8) & (one.openings < len(place) - 8)])
    for at in inner[rng.random(len(inner)) < rng.uniform(0.2, 0.8)]:
        frames, there = int(np.exp(rng.uniform(np.log(4), np.log(28)))), round(place[at])
        tune = _spliced(tune, there, there, band, frames, rng)
        place[at:] += frames
        if one.hum.voicing[at - 3 : at].mean() < 0.4:
            seconds[at:] += patience * frames * FRAME_SECONDS
    return Pair(one.song, tune, replace(one.hum, seconds=seconds), place, one.openings)


def _spliced(tune: Tune, start: int, stop: int, other: Tune, frames: int, rng: Random) -> Tune:
    """`tune` with `frames` from anywhere in `other` in place of its own from `start` to `stop`."""
    taken = rng.integers(len(other) - frames) + np.arange(frames)
    shift = STEPS_PER_SEMITONE * rng.choice([0, 0, -7, -5, -3, 4, 5, 7])
    steps = (other.steps[:, taken].astype(int) + shift).clip(0, 239).astype(np.uint8)
    pieces = ((tune.steps, steps), (tune.weights, other.weights[:, taken]), (tune.marks, other.marks[taken]))
    return Tune(
        *(np.concatenate([own[..., :start], new, own[..., stop:]], -1) for own, new in pieces), tune.jumps
    )


def contour_of(song: Song, material: Material, rng: Random) -> tuple[FloatArray, FloatArray, float]:
    """Someone's pitch, the second of the song that each belongs to, and the seconds between two."""
    kind, tempo = rng.random(), np.exp(rng.normal(0, 0.17))
    if kind < 0.1:
        contour = line_of(produced(Song(song.notes), rng), 0.25)
        return contour, np.arange(len(contour)) / FRAME_RATE, 1 / FRAME_RATE / tempo
    melody = varied(song.melody, rng, freedom=rng.exponential(0.4)) if rng.random() < 0.4 else song.melody
    if kind < 0.55:
        singer = material.singers[rng.integers(len(material.singers))]
        (contour, source), hop_seconds = (
            singers.sing_as(singer, melody, rng, tempo=tempo),
            singers.HOP_SECONDS,
        )
    else:
        (contour, source), hop_seconds = sing(melody, rng, tempo=tempo), HOP_SECONDS
    if rng.random() < 0.2 and contour.any():
        contour = out_of_key(contour, rng, hop_seconds=hop_seconds)
    if rng.random() < 0.15 and contour.any():
        contour = slack(contour, rng, hop_seconds=hop_seconds)
    return contour, source, hop_seconds


def phrase_starts(melody: Notes) -> FloatArray:
    """The seconds of the first note, and of those that follow a rest or a long note."""
    starts = melody["start_seconds"]
    gaps = np.diff(starts)
    return starts[np.append(True, gaps >= 1.8 * np.median(gaps))]
