"""Endless random productions, each with the true pitch of its melody, from the stems."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import effects
import numpy as np
import stems
from effects import Random
from pitch_training import Example
from scipy.fft import irfft, rfft
from scipy.ndimage import uniform_filter1d
from stems import PITCH_RATE, SAMPLE_RATE, UNKNOWN, Stems

from byear.arrays import FloatArray, hz_to_pitch
from byear.melody.extraction.spectra import LONG_WINDOW
from byear.melody.salience import HOP, mix_levels

KINDS = ("karaoke", "pop", "game", "solo", "song", "rock")
_HARMONIES = (-12, -9, -8, -7, -5, -4, -3, 3, 3, 4, 4, 5, 7, 12)
_RECIPES = {
    # The lead's kind and stem, the backing's kind, and how often. A song counts once it has been labelled.
    ("karaoke", "voice", "own"): 12,
    ("karaoke", "voice", "game"): 7,
    ("karaoke", "voice", "rock"): 4,
    ("karaoke", "voice", "pop"): 3,
    ("karaoke", "voice", "song"): 5,
    ("solo", "voice", "karaoke"): 13,
    ("solo", "voice", "game"): 14,
    ("solo", "voice", "rock"): 6,
    ("solo", "voice", "pop"): 4,
    ("solo", "voice", "song"): 12,
    ("pop", "voice", "own"): 6,
    ("pop", "voice", "game"): 2,
    ("pop", "lead", "own"): 11,
    ("pop", "lead", "karaoke"): 3,
    ("pop", "lead", "game"): 3,
    ("rock", "lead", "own"): 4,
    ("rock", "lead", "game"): 2,
    ("song", "mix", "game"): 12,
    ("song", "mix", "rock"): 5,
    ("song", "mix", "karaoke"): 5,
    ("none", "", ""): 1,
}


class Mix(NamedTuple):
    samples: FloatArray
    pitch: FloatArray
    """This and the next two are an `Example`'s."""
    share: FloatArray
    weight: FloatArray
    piece: int
    """The number of the piece that leads."""


class Mixer:
    def __init__(self, work: Path, *, frames: int, softer_db: float = 0) -> None:
        """Mixes are `frames` long, and their lead is `softer_db` below its usual level."""
        self._length, self._softer_db = (frames - 1) * HOP + LONG_WINDOW, softer_db
        self._centres = LONG_WINDOW // 2 + HOP * np.arange(frames)
        self._fft_size = 1 << self._length.bit_length()
        self.pieces = {kind: stems.load(work, kind) for kind in KINDS}
        for number, piece in enumerate(chain(*self.pieces.values())):
            piece["chroma"], piece["number"] = _chroma(piece.get("backing", piece.get("voice"))), number
        self.songs, self.pieces["song"] = self.pieces["song"], []
        self._rng = np.random.default_rng(0)
        self._wet = [self._response(wetness=1) for _ in range(300)]
        self._dry = [self._response(wetness=0.6) for _ in range(100)]

    def label_songs(self, pitches: list[FloatArray]) -> None:
        """Bring the songs in, given each one's melody: as leads where it is clear, and else as backings."""
        self.pieces["song"] = [
            song | {"mix": song["backing"], "mix_pitch": pitch}
            for song, pitch in zip(self.songs, pitches, strict=True)
        ]

    def examples(self, count: int, rng: Random) -> list[Example]:
        return [Example(mix_levels(mix.samples), *mix[1:4]) for mix in self.mixes(count, rng)]

    def mixes(self, count: int, rng: Random) -> Iterator[Mix]:
        self._rng = rng
        recipes = [recipe for recipe in _RECIPES if self.pieces["song"] or "song" not in recipe]
        often = np.array([_RECIPES[recipe] for recipe in recipes])
        return (self._mix(*recipes[i]) for i in rng.choice(len(recipes), count, p=often / often.sum()))

    def _mix(self, kind: str, stem: str, backing_kind: str) -> Mix:
        rng, share = self._rng, np.array([1.0, 0.0])
        if kind == "none":
            noise = rng.standard_normal(self._length, np.float32) * np.float32(rng.random() < 0.8)
            samples = irfft(self._filtered(noise, self._dry))[: self._length]
            return Mix(samples, np.zeros((2, len(self._centres))), share, np.ones(len(self._centres)), -1)
        shift = rng.integers(-4, 6) + rng.normal(0, 0.15)
        piece, start, labels = self._passage(kind, stem, shift, tuneful=True)
        lead = self._played(piece[stem], start, shift)
        pitch = second = np.where(labels > 0, labels + shift, 0)
        if stem == "voice":
            lead, pitch = self._sung(lead, pitch)
            lead, second, share[1] = self._produced(lead, pitch)
        elif stem == "lead" and rng.random() < 0.3:
            # A player's vibrato, which SoundFonts mostly lack, as a delay that swings.
            swing = np.sin(np.arange(self._length) * (2 * np.pi * rng.uniform(4.5, 7) / SAMPLE_RATE))
            lead = effects.delayed(lead, swing * rng.uniform(1, 5))
        chroma, detune = np.roll(piece["chroma"], round(shift)), shift - round(shift)
        own = backing_kind == "own"
        backing = (
            self._played(piece["backing"], start, shift)
            if own
            else self._backing(backing_kind, chroma, detune)
        )
        if stem != "mix" and rng.random() < 0.2:
            backing += self._backing(rng.choice(["pop", "rock"]), chroma, detune) * np.float32(rng.random())

        lead = self._filtered(lead, self._dry if stem == "mix" else self._wet)
        backing = self._filtered(backing, self._dry)
        mean_db, spread_db = {"voice": (-2.5, 4), "lead": (1.5 if own else 3, 3), "mix": (9, 4)}[stem]
        lead_db = rng.normal(mean_db - self._softer_db, spread_db) + 30 * (rng.random() < 0.03)
        gain = 10 ** (lead_db / 20) * np.sqrt(np.mean(labels != 0)) * _loudness(backing) / _loudness(lead)
        samples = irfft(lead * np.float32(gain) + backing)[: self._length]
        if rng.random() < 0.2:
            samples = effects.overdriven(samples, rng.uniform(0.25, 0.7))
        # A real backing may have a tune of its own, so a long rest over it teaches little or nothing.
        resting = uniform_filter1d((labels != 0).astype(float), SAMPLE_RATE // HOP) < 1e-6
        rendered = backing_kind in ("pop", "rock") or (own and kind != "karaoke")
        in_rests = 0.5 if rendered else 0 if backing_kind in ("game", "song") else 0.2
        weight = np.select([labels == UNKNOWN, labels > 0, resting], [0, 1, in_rests], 0.6)
        return Mix(samples, np.stack([pitch, second]), share, weight, piece["number"])

    def _passage(self, kind: str, stem: str, shift: float, *, tuneful: bool) -> tuple[Stems, int, FloatArray]:
        """A piece, a place in it, and its pitch from there. Of songs, the most or least tuneful of a few."""
        found = []
        for _ in range((3 if tuneful else 6) if kind == "song" else 1):
            piece = self.pieces[kind][self._rng.integers(len(self.pieces[kind]))]
            start = int(self._rng.integers(max(len(piece[stem]) - int(self._length * 2 ** (shift / 12)), 1)))
            frames = np.rint((start + self._centres * 2 ** (shift / 12)) * (PITCH_RATE / SAMPLE_RATE)).astype(
                int
            )
            labels = piece.get("mix_pitch" if kind == "song" else f"{stem}_pitch", np.zeros(1))
            found.append((piece, start, np.append(labels, 0).take(frames, mode="clip")))
        return (max if tuneful else min)(found, key=lambda passage: np.mean(passage[2] > 0))

    def _backing(self, kind: str, chroma: FloatArray, detune: float) -> FloatArray:
        """Another piece's backing, moved near the key of `chroma` so that partials collide as in a song."""
        piece, start, _ = self._passage(kind, "backing", 2, tuneful=False)
        shifts = self._rng.permutation(np.arange(-5, 6))[:6]
        shift = max(shifts, key=lambda semitones: np.roll(piece["chroma"], semitones) @ chroma)
        return self._played(piece["backing"], start, shift + detune)

    def _sung(self, voice: FloatArray, pitch: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The voice and its pitch, by chance less steady and rougher, as in rock and blues."""
        rng = self._rng
        if rng.random() < 0.35:
            bend = uniform_filter1d(rng.standard_normal(self._length // 40 + 1), rng.integers(12, 50))
            bend -= uniform_filter1d(bend, 80)
            bend = np.repeat(bend * rng.uniform(0.01, 0.035) / bend.std(), 40)[: self._length]
            voice = effects.delayed(voice, -np.cumsum(bend))
            pitch = np.where(pitch > 0, pitch + 12 * np.log2(1 + bend[self._centres]), 0)
        if rng.random() < 0.3:
            voice = effects.roughened(voice, pitch, rng, sample_rate=SAMPLE_RATE)
        return voice, pitch

    def _produced(self, voice: FloatArray, pitch: FloatArray) -> tuple[FloatArray, FloatArray, float]:
        """The voice, by chance, doubled, harmonised, compressed and overdriven; the harmony and its share."""
        rng, second, share = self._rng, pitch, 0.0
        if rng.random() < 0.6:
            voice = effects.compressed(voice, rng)
        if rng.random() < 0.2:
            voice = effects.overdriven(np.diff(voice, prepend=np.float32(0)), rng.uniform(0.5, 2))
        alone = voice
        for _ in range(rng.choice(4, p=[0.68, 0.2, 0.06, 0.06])):
            # Another take: the same one, early or late by an amount that wanders.
            lag = effects.wandering(rng, self._length, turns=20) * rng.uniform(10, 35) + rng.uniform(
                -150, 250
            )
            voice = voice + effects.delayed(alone, lag) * np.float32(rng.uniform(0.4, 1))
        for interval in rng.choice(_HARMONIES, rng.choice(3, p=[0.75, 0.18, 0.07])):
            level = rng.uniform(0.25, 0.85)
            voice = voice + effects.harmonised(alone, interval, grain=1200) * np.float32(level)
            second, share = np.where(pitch > 0, pitch + interval, 0), 0.5 * level**2
        return voice, second, share

    def _filtered(self, samples: FloatArray, responses: list[FloatArray]) -> FloatArray:
        return (
            rfft(samples.astype(np.float32), self._fft_size) * responses[self._rng.integers(len(responses))]
        )

    def _response(self, *, wetness: float) -> FloatArray:
        wetness = self._rng.uniform(0, wetness)
        return effects.response(self._rng, wetness=wetness, fft_size=self._fft_size, sample_rate=SAMPLE_RATE)

    def _played(self, stem: FloatArray, start: int, shift: float) -> FloatArray:
        return effects.played(stem, start, speed=2 ** (shift / 12), length=self._length)


def _loudness(spectrum: FloatArray) -> float:
    """The level above 150 Hz: the bass masks no melody."""
    return (
        float(np.linalg.norm(spectrum[150 * 2 * (len(spectrum) - 1) // SAMPLE_RATE :].view(np.float32)))
        + 1e-6
    )


def _chroma(stem: FloatArray) -> FloatArray:
    frames = stem[: len(stem) // 2048 * 2048].reshape(-1, 2048).astype(np.float32)
    spectrum = np.abs(rfft(frames * np.hanning(2048).astype(np.float32))).mean(axis=0)
    bins = np.arange(40, 400)
    classes = np.rint(hz_to_pitch(bins * SAMPLE_RATE / 2048)).astype(int) % 12
    return np.bincount(classes, spectrum[bins]) / np.bincount(classes)
