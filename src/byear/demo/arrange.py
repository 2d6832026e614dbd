"""Turns a tune into an arrangement in one of a few styles, and the arrangement into a recording."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from byear.arrays import NOTE, FloatArray, Notes
from byear.demo.tunes import Tune, read_score
from byear.media import synth

INTRO_BARS = 2
"""The accompaniment plays this long before the tune comes in."""

_Chord = tuple[int, int, int]
_Event = tuple[float, float, int, int, int]
"""A note's start and length in beats, its pitch, its velocity and its General MIDI program."""

_PIANO, _GUITAR, _BASS, _VIOLIN, _STRINGS, _TRUMPET = 0, 25, 33, 40, 48, 56


def _broken_chords(chord: _Chord, beat: int, bar: int) -> Iterator[_Event]:
    root, third, fifth = chord
    figure = (root - 12, fifth - 12, root, third, fifth, third, root, fifth - 12)
    for half in (0, 1):
        yield half / 2, 1.2, figure[2 * beat + half], 72 if beat == half == 0 else 54, _PIANO


def _held_chords(chord: _Chord, beat: int, bar: int) -> Iterator[_Event]:
    if beat == 0 or (bar, beat) == (4, 2):
        for pitch in (chord[0] - 12, *chord):
            yield 0, 2 if bar == 4 else bar, pitch, 44, _STRINGS


def _bass_and_offbeats(chord: _Chord, beat: int, bar: int) -> Iterator[_Event]:
    yield 0, 0.8, chord[(0, 2, 1, 2)[beat]] - 12, 88, _BASS
    for pitch in chord:
        yield 0.5, 0.3, pitch + 12 * (pitch < 52), 52, _GUITAR


@dataclass(frozen=True)
class Style:
    """A way to play any tune, and the made-up artist who does."""

    artist: str
    album: str
    genre: str
    lead_program: int
    backing: Callable[[_Chord, int, int], Iterator[_Event]]
    """The notes that start within a beat, given its chord, its place in the bar and the bar's length."""
    drums: bool = False


STYLES = {
    "piano": Style("The Parlour Piano", "Evening Pieces", "Piano", _PIANO, _broken_chords),
    "strings": Style("The Sine Quartet", "Old Airs", "Chamber", _VIOLIN, _held_chords),
    "band": Style(
        "The Wavetable Stompers", "Street Parade", "Brass band", _TRUMPET, _bass_and_offbeats, True
    ),
}


def melody(tune: Tune) -> Notes:
    """The tune alone, at the times that it has in every arrangement."""
    return _timed(tune, _lead(tune, _PIANO), part=0)


def arrangement(tune: Tune, style: Style) -> Notes:
    """The tune as part 0, over the style's accompaniment, which has a part for each instrument."""
    chords = read_score(tune).chords
    bar = tune.beats_per_bar
    backing = [
        (beat + event[0], *event[1:])
        for beat, chord in enumerate(chords[:1] * (INTRO_BARS * bar) + chords)
        for event in style.backing(chord, beat % bar, bar)
    ]
    parts = [_timed(tune, _lead(tune, style.lead_program), part=0)]
    for part, program in enumerate(sorted({event[4] for event in backing}), start=1):
        parts.append(_timed(tune, [event for event in backing if event[4] == program], part=part))
    return np.sort(np.concatenate(parts), order="start_seconds")


def recording(tune: Tune, style: Style, *, sample_rate: int) -> FloatArray:
    """The arrangement as sound, with drums where the style has them, and a little echo."""
    samples = synth.render(arrangement(tune, style), sample_rate=sample_rate)
    if style.drums:
        samples += _drums(tune, len(samples), sample_rate)
    dry = samples.copy()
    for seconds, gain in ((0.031, 0.18), (0.073, 0.12), (0.127, 0.08)):
        delay = round(seconds * sample_rate)
        samples[delay:] += gain * dry[:-delay]
    samples *= 0.8 / np.abs(samples).max()
    return samples


def _lead(tune: Tune, program: int) -> list[_Event]:
    intro = INTRO_BARS * tune.beats_per_bar
    return [(intro + at, beats * 0.92, pitch, 112, program) for at, beats, pitch in read_score(tune).notes]


def _timed(tune: Tune, events: list[_Event], *, part: int) -> Notes:
    """The events in seconds, each a little early or late and soft or loud, as a player's would be."""
    rng = np.random.default_rng([zlib.crc32(tune.title.encode()), part])
    at, beats, pitch, velocity, program = np.array(events).T
    beat_seconds = 60 / tune.beats_per_minute
    notes = np.zeros(len(events), NOTE)
    notes["start_seconds"] = at * beat_seconds + rng.uniform(0, 0.025, len(events))
    notes["end_seconds"] = notes["start_seconds"] + beats * beat_seconds
    notes["velocity"] = velocity + rng.integers(-9, 10, len(events))
    notes["part"], notes["pitch"], notes["program"] = part, pitch, program
    return notes


def _drums(tune: Tune, count: int, sample_rate: int) -> FloatArray:
    """Bass drum and snare by turns on the beats, and a hi-hat between them."""
    rng = np.random.default_rng(zlib.crc32(tune.title.encode()))
    t = np.arange(int(0.16 * sample_rate)) / sample_rate
    kick = 0.2 * np.sin(2 * np.pi * (52 * t + 2.2 * (1 - np.exp(-35 * t)))) * np.exp(-24 * t)
    out = np.zeros(count + len(t), np.float32)
    for half, at in enumerate(np.arange(0, count, 30 / tune.beats_per_minute * sample_rate).astype(int)):
        noise = rng.standard_normal(len(t) + 1)
        if half % 2:
            out[at : at + len(t)] += 0.02 * np.diff(noise) * np.exp(-70 * t)
        else:
            out[at : at + len(t)] += 0.07 * noise[1:] * np.exp(-30 * t) if half % 4 else kick
    return out[:count]
